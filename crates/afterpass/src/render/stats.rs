//! The figures of `stats` in words, and as a table.

use std::time::Duration;

use afterpass_protocol::{PrecisionPoint, Series, Share, Stats};

use super::facts::Fact;
use super::review::share;
use super::{Palette, count, lists, screen};

const NO_DATA: &str = "nothing to measure yet";
const LISTED_POINTS: usize = 12;

pub fn table(stats: &Stats, palette: Palette) -> String {
    let mut blocks = vec![palette.strong(heading(stats)), screen::table(&figures(stats), palette)];
    let newest = stats
        .precision_trend
        .iter()
        .skip(stats.precision_trend.len().saturating_sub(LISTED_POINTS));
    blocks.push(match newest.len() {
        0 => "No precision is measured yet; `afterpass calibrate` does that.".to_owned(),
        _ => lists::table(POINT_HEADING, newest.map(point), palette).trim_end().to_owned(),
    });
    blocks.join("\n\n") + "\n"
}

pub fn heading(stats: &Stats) -> String {
    format!(
        "{}, {} and {} of the gate; {}",
        count(stats.sessions, "session"),
        count(stats.reviews, "review"),
        count(stats.gates, "run"),
        count(stats.accepted_changes, "accepted change")
    )
}

pub fn figures(stats: &Stats) -> Vec<Fact> {
    let of = |it: Share| (it.total > 0).then(|| share(it));
    let cost =
        stats.tokens_per_accepted_change.map(|tokens| match stats.cost_per_accepted_change {
            Some(cost) => format!("${cost:.4}, {tokens:.0} tokens"),
            None => format!("{tokens:.0} tokens"),
        });
    let total = format!(
        "{} tokens{}",
        stats.tokens,
        stats.cost_usd.map(|it| format!(", ${it:.4}")).unwrap_or_default()
    );
    let kept = spread(&stats.findings_after_review, "review", number);
    let figures = [
        ("Cost per accepted change", cost),
        ("Spent in all", Some(total)),
        ("Patches that passed the checks", of(stats.patches_passed)),
        ("Pushes that passed machine gates", of(stats.pushes_passed)),
        ("Retries before a handoff", spread(&stats.retries_before_handoff, "handoff", number)),
        ("Context per attempt, in tokens", spread(&stats.context_tokens, "attempt", number)),
        (
            "Findings after review",
            kept.map(|it| format!("{it}; {} dropped", stats.dropped_findings)),
        ),
        ("From first patch to accepted", spread(&stats.seconds_to_accept, "change", time)),
    ];
    let figures =
        figures.map(|(label, value)| Fact { label, lines: vec![value.unwrap_or(NO_DATA.into())] });
    let unverified = Some(stats.not_verified.clone()).filter(|it| !it.is_empty());
    figures
        .into_iter()
        .chain(unverified.map(|lines| Fact { label: "Not checked", lines }))
        .collect()
}

pub const POINT_HEADING: [&str; 4] = ["Day", "Of", "From", "Precision"];

pub fn point(point: &PrecisionPoint) -> [String; 4] {
    let from = if point.from_feedback { "that week's feedback" } else { "a calibration" };
    [
        point.day.clone(),
        point.model.clone().unwrap_or("the rules".into()),
        from.into(),
        share(point.precision),
    ]
}

fn spread(series: &Series, noun: &str, show: fn(f64) -> String) -> Option<String> {
    let (median, highest) = (show(series.median?), show(series.highest?));
    Some(format!("median {median}, at most {highest}, over {}", count(series.values.len(), noun)))
}

pub fn number(value: f64) -> String {
    ((value * 10.0).round() / 10.0).to_string()
}

/// In its two largest units.
pub fn time(seconds: f64) -> String {
    let whole = humantime::format_duration(Duration::from_secs(seconds as u64)).to_string();
    Vec::from_iter(whole.split(' ').take(2)).join(" ")
}
