//! What the reviewer and the gate did, as sentences that are not yet escaped.

use afterpass_protocol::{
    Approval, CalibrationState, DropReason, GateDecision, Gated, Passage, Review, Share, Standing,
};

use super::count;
use super::escape::plain;

const LISTED_FILES: usize = 3;

pub fn summary(review: &Review) -> Vec<String> {
    let reviewer = review.reviewer.as_ref().filter(|_| !review.reviewed_files.is_empty());
    let Some(reviewer) = reviewer else { return Vec::new() };
    let (files, model) = (count(review.reviewed_files.len(), "file"), &reviewer.setup.model);
    let mut lines = vec![format!(
        "{}: {model} read {files} twice, with seed {}",
        review.verdict, reviewer.seed
    )];
    lines.extend(reviewer.shares_author_model.then(|| {
        match reviewer.temperature {
            Some(temperature) => format!(
                "it is the model that writes the fixes, here at another temperature ({temperature})"
            ),
            None => {
                "it is the model that writes the fixes, and its API allows no other temperature"
                    .to_owned()
            }
        }
    }));
    lines
}

pub fn dropped(review: &Review) -> Vec<String> {
    let counts = DropReason::ALL.iter().filter_map(|reason| {
        let number = review.dropped.iter().filter(|it| it.reason == *reason).count();
        (number > 0).then(|| format!("{number} {reason}"))
    });
    let counts = Some(Vec::from_iter(counts).join(", ")).filter(|it| !it.is_empty());
    Vec::from_iter(counts.map(|it| format!("{it}; listed with `--format json`")))
}

pub fn standing(standing: &Standing) -> Vec<String> {
    let names = |blocks: bool| {
        let chosen = standing.categories.iter().filter(|it| it.blocks == blocks);
        let names = chosen.map(|it| format!("{} {}", it.category, share(it.precision)));
        Some(Vec::from_iter(names).join(", ")).filter(|it| !it.is_empty())
    };
    let bar = percent(standing.threshold);
    let mut lines = match (standing.state, names(true)) {
        (CalibrationState::None, _) => {
            vec!["none, so the reviewer's findings are advice".to_owned()]
        }
        (CalibrationState::Void, _) => Vec::new(),
        (_, Some(blocking)) => vec![format!("may block: {blocking}")],
        (_, None) => vec![format!(
            "no category is precise enough to block: its lower bound must reach {bar}"
        )],
    };
    lines.extend(names(false).map(|it| format!("advice: {it}")));
    [standing.warnings.clone(), lines].concat()
}

/// As in "9 of 10, 90% (60 to 98%)".
pub fn share(share: Share) -> String {
    match (share.value, share.low, share.high) {
        (Some(value), Some(low), Some(high)) => {
            format!(
                "{} of {}, {} ({:.0} to {})",
                share.hits,
                share.total,
                percent(value),
                low * 100.0,
                percent(high)
            )
        }
        _ => "-".to_owned(),
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn route(gated: &Gated) -> Vec<String> {
    vec![format!("{}: {}", gated.route, gated.reasons.join(" "))]
}

pub fn zones(gated: &Gated) -> Vec<String> {
    let lines = gated.zones.iter().map(|zone| {
        let (shown, rest) = zone.files.split_at(zone.files.len().min(LISTED_FILES));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        format!("{}: {}{more}", zone.name, shown.join(", "))
    });
    lines.collect()
}

pub fn passages(gated: &Gated) -> Vec<String> {
    let lines = gated.read.iter().map(|it| format!("{}: {}", place(it), it.why.join(", ")));
    lines.chain(more_to_read(gated)).collect()
}

pub fn more_to_read(gated: &Gated) -> Option<String> {
    (gated.more_to_read > 0).then(|| format!("and {}", count(gated.more_to_read, "more place")))
}

pub fn place(Passage { file, line, end_line, .. }: &Passage) -> String {
    if end_line > line { format!("{file}:{line}-{end_line}") } else { format!("{file}:{line}") }
}

pub fn decided_by(decided: &GateDecision) -> String {
    let verb = if decided.decision == Approval::Approve { "Approved" } else { "Rejected" };
    let by = decided.by.as_ref().map(|name| format!(" by {name}"));
    let why = decided.reason.as_ref().map(|reason| format!(": {reason}"));
    format!("{verb}{}{}", by.unwrap_or_default(), why.unwrap_or_default())
}

/// Escaped for a terminal.
pub fn decision(decided: &GateDecision) -> String {
    let place = format!("Recorded for report {} in {}", decided.report, decided.file.display());
    format!("{}\n{}\n", plain(&decided_by(decided)), plain(&place))
}
