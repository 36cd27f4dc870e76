//! The first line of a report, in words that every format shares.

use afterpass_protocol::{
    Outcome, Packet, Safety, SessionState, StopReason, Verification, VerificationStatus,
};

use super::evidence::runs::is_narrowed;
use super::{Origin, View, count};

pub struct Verdict {
    pub words: &'static str,
    pub detail: String,
    pub is_good: bool,
}

pub fn verdict(view: &View) -> Verdict {
    let report = view.report;
    let (words, detail, is_good) = match (view.origin, &report.verification) {
        (Origin::Clean(packet) | Origin::Show(packet), _) => return session_verdict(view, packet),
        (_, Some(verification)) => return tested_verdict(view, verification),
        _ if report.change.files.is_empty() => {
            ("Nothing to check", "the change is empty".into(), true)
        }
        _ if report.findings.is_empty() => ("No findings", String::new(), true),
        _ if view.blocking() == 0 => ("Nothing that blocks", open(view).unwrap_or_default(), true),
        _ => ("Needs you", open(view).unwrap_or_default(), false),
    };
    Verdict { words, detail, is_good }
}

fn tested_verdict(view: &View, verification: &Verification) -> Verdict {
    let is_narrowed = is_narrowed(verification);
    let (new, old) = (verification.new_failures.len(), verification.already_failing.len());
    let (words, parts) = match verification.status {
        VerificationStatus::Passed if view.blocking() > 0 => {
            let which = if is_narrowed { "affected " } else { "" };
            ("Needs you", [open(view), Some(format!("though the {which}tests pass"))])
        }
        VerificationStatus::Passed => {
            let old = (old > 0).then(|| format!("{} as on the base", count(old, "failure")));
            (if is_narrowed { "Affected tests pass" } else { "Tests pass" }, [open(view), old])
        }
        VerificationStatus::Failed => {
            ("Tests fail", [(new > 0).then(|| count(new, "new failure")), open(view)])
        }
        VerificationStatus::Flaky => ("Needs you", [Some("a test is flaky".into()), open(view)]),
        VerificationStatus::NotRun => ("Needs you", [Some(unverified(view).into()), open(view)]),
    };
    let is_good = verification.status == VerificationStatus::Passed && view.blocking() == 0;
    Verdict { words, detail: Vec::from_iter(parts.into_iter().flatten()).join(", "), is_good }
}

/// Some tests may have run, and yet a run or its report be missing.
fn unverified(view: &View) -> &'static str {
    let mut runs = view.report.verification.iter().flat_map(Verification::verdict_runs);
    if runs.any(|run| run.tests.is_some_and(|tests| tests.passed > 0 || tests.failed > 0)) {
        "the tests do not verify the change"
    } else {
        "no test ran"
    }
}

pub fn is_stale(view: &View) -> bool {
    view.report.verification.as_ref().is_some_and(|verification| verification.stale)
}

fn open(view: &View) -> Option<String> {
    let (shown, folded) = view.shown_and_folded();
    match (shown.len(), folded.len()) {
        (0, 0) => None,
        (0, low) => Some(count(low, "low finding")),
        (shown, _) => Some(count(shown, "finding")),
    }
}

fn session_verdict(view: &View, packet: &Packet) -> Verdict {
    let status = packet.report.verification.as_ref().map(|verification| verification.status);
    let passed = status == Some(VerificationStatus::Passed);
    let mut parts = Vec::new();
    parts.extend(packet.stop_reasons.iter().filter_map(|reason| match reason {
        StopReason::Interrupted | StopReason::Cancelled => Some(reason.to_string()),
        StopReason::TimeBudget => Some("out of time".into()),
        StopReason::ProviderError => Some("the model failed".into()),
        StopReason::BusinessRule => Some("a question".into()),
        StopReason::TokenBudget | StopReason::CostBudget => Some("out of budget".into()),
        StopReason::FlakyTest => Some("a test is flaky".into()),
        StopReason::TestsFailed => Some("the change fails tests".into()),
        StopReason::Unverified => Some(unverified(view).into()),
        _ => None,
    }));
    parts.extend(open(view).map(|open| format!("{open} open")));
    if !packet.fixed.is_empty() {
        let proof = if passed { " and verified" } else { "" };
        parts.push(format!("{} fixed{proof}", packet.fixed.len()));
    }
    if passed && packet.edits.iter().any(|edit| edit.finding.is_none()) {
        parts.push("the tests now pass".into());
    }
    if packet.report.change.files.is_empty() {
        parts.push("the change is empty".into());
    } else if parts.is_empty() && passed {
        parts.push("no findings, and the tests pass".into());
    }
    let words = match (packet.state, packet.outcome) {
        (SessionState::Running, _) => "Still running",
        (SessionState::Applied, _) => "Applied",
        (SessionState::Rejected, _) => "Rejected",
        (_, Outcome::NothingToDo) => "Nothing to do",
        (_, Outcome::NeedsApproval) => "Ready for your approval",
        (_, Outcome::Handoff) => "Needs you",
    };
    let verdict =
        Verdict { words, detail: parts.join(", "), is_good: packet.outcome != Outcome::Handoff };
    match packet.state {
        _ if !is_stale(view) => verdict,
        SessionState::Applied | SessionState::Rejected => {
            parts.push("now stale".into());
            Verdict { detail: parts.join(", "), ..verdict }
        }
        _ => {
            let detail = format!("the files have changed since \"{words}{}\"", verdict.rest());
            Verdict { words: "Stale", detail, is_good: false }
        }
    }
}

impl Verdict {
    /// What follows `words`.
    pub fn rest(&self) -> String {
        if self.detail.is_empty() { String::new() } else { format!(": {}", self.detail) }
    }
}

/// As in "4 files +80 -26 against main".
pub fn extent(view: &View) -> String {
    let change = &view.report.change;
    let files = count(change.files.len(), "file");
    format!(
        "{files} +{} -{} against {}",
        change.lines_added, change.lines_removed, change.base_name
    )
}

pub fn safe_fixes(view: &View) -> usize {
    let fixes = view.report.findings.iter().filter_map(|finding| finding.fix.as_ref());
    fixes.filter(|fix| fix.safety == Safety::Safe).count()
}
