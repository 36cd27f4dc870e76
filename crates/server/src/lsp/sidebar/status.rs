//! The status bar: what a session has used of each limit.

use afterpass_protocol::{BudgetUse, Outcome, SessionState, Severity, Status, Tone};
use afterpass_wording::count;

use super::Sight;
use super::item::line;

const NEAR: f64 = 0.8;

struct Gauge {
    name: &'static str,
    used: f64,
    limit: Option<f64>,
    show: fn(f64) -> String,
    unit: &'static str,
}

impl Sight<'_> {
    pub(super) fn status(&self) -> Status {
        let open = self.open_findings().iter().filter(|it| it.severity > Severity::Low).count();
        let findings = match &self.analysis {
            None => "checking".to_owned(),
            Some(Err(_)) => "cannot check".to_owned(),
            Some(Ok(_)) if open == 0 => "no findings".to_owned(),
            Some(Ok(_)) => count(open, "finding"),
        };
        let Some((summary, (words, detail))) = self.summary().zip(self.standing()) else {
            return Status {
                tooltip: format!("Afterpass: {findings}"),
                text: findings,
                tone: Tone::Idle,
            };
        };
        let gauges = gauges(&summary.budget);
        let near = gauges.iter().find(|it| it.limit.is_some_and(|limit| it.used >= NEAR * limit));
        let usage = Vec::from_iter(gauges.iter().map(Gauge::text)).join(" · ");
        let awaits = summary.state == SessionState::Finished
            && summary.outcome != Some(Outcome::NothingToDo)
            && !self.is_stale();
        let (text, tone) = match near {
            _ if summary.pending_command.is_some() => {
                (format!("a command awaits you · {usage}"), Tone::NeedsYou)
            }
            Some(gauge) if self.is_running() => {
                (format!("near the {} limit · {usage}", gauge.name), Tone::NearLimit)
            }
            None if self.is_running() => (usage.clone(), Tone::Running),
            _ if awaits => (format!("{} · {usage}", words.to_lowercase()), Tone::NeedsYou),
            _ => (findings.clone(), Tone::Idle),
        };
        let standing = line(&if detail.is_empty() { words } else { format!("{words}: {detail}") });
        Status { text, tooltip: format!("Afterpass: {findings}\n{standing}\n{usage}"), tone }
    }
}

/// Those that have a limit, or any use.
fn gauges(BudgetUse { limits, attempts, spent }: &BudgetUse) -> Vec<Gauge> {
    let gauge = |name, used, limit, show, unit| Gauge { name, used, limit, show, unit };
    let all = [
        gauge(
            "token",
            spent.tokens as f64,
            limits.tokens.map(|it| it as f64),
            tokens as fn(f64) -> String,
            " tokens",
        ),
        gauge("cost", spent.cost_usd.unwrap_or(0.0), limits.cost_usd, |it| format!("${it:.2}"), ""),
        gauge(
            "attempt",
            f64::from(*attempts),
            limits.attempts.map(f64::from),
            |it| it.to_string(),
            " attempts",
        ),
        gauge("time", spent.seconds, limits.seconds, time, ""),
    ];
    all.into_iter().filter(|it| it.limit.is_some() || it.used > 0.0 || it.name == "time").collect()
}

impl Gauge {
    fn text(&self) -> String {
        let limit = self.limit.map(|it| format!("/{}", (self.show)(it))).unwrap_or_default();
        format!("{}{limit}{}", (self.show)(self.used), self.unit)
    }
}

fn tokens(count: f64) -> String {
    match count {
        ..1e3 => count.to_string(),
        ..1e6 => format!("{}k", (count / 100.0).floor() / 10.0),
        _ => format!("{}M", (count / 1e5).floor() / 10.0),
    }
}

fn time(seconds: f64) -> String {
    format!("{}:{:02}", seconds as u64 / 60, seconds as u64 % 60)
}
