//! What models did in a session, as sentences that are not yet escaped.

use afterpass_protocol::{AttemptResult, Outcome, Packet, Route, Spent};

use super::cut;

/// The one that awaits an answer, with its options.
pub fn question(packet: &Packet) -> Vec<String> {
    let open = packet
        .questions
        .last()
        .filter(|it| it.answer.is_none() && packet.outcome == Outcome::Handoff);
    let lines = open.into_iter().flat_map(|asked| {
        let options =
            asked.options.iter().zip(1..).map(|(option, number)| format!("{number}. {option}"));
        [asked.question.clone()].into_iter().chain(options)
    });
    lines.collect()
}

/// The others are safe fixes, whose rule is their reason.
pub fn edits(packet: &Packet) -> Vec<String> {
    let asked =
        packet.routing.iter().filter(|it| it.route != Route::Tool).flat_map(|it| &it.findings);
    let theirs = packet
        .edits
        .iter()
        .filter(|edit| edit.finding.as_ref().is_none_or(|id| asked.clone().any(|it| it == id)));
    let line = |edit: &afterpass_protocol::Edit| {
        let symbol = edit.symbol.as_ref().map(|symbol| format!(" in {symbol}"));
        format!("{}{}: {}", edit.file, symbol.unwrap_or_default(), edit.reason)
    };
    theirs.map(line).collect()
}

pub fn history(packet: &Packet) -> Vec<String> {
    let lines = packet.attempts.iter().zip(1..).map(|(attempt, number)| {
        let detail = match attempt.result {
            // The stop says the same.
            AttemptResult::Stopped | AttemptResult::Unfinished | AttemptResult::Asked => {
                String::new()
            }
            AttemptResult::NoChange if !attempt.summary.is_empty() => {
                format!(". It said: {}", cut(&attempt.summary, 160))
            }
            _ => format!(". {}", attempt.detail),
        };
        format!(
            "{number}. {} ({}): {}{detail}",
            attempt.model, attempt.routing.route, attempt.result
        )
    });
    lines.collect()
}

pub fn commands(packet: &Packet) -> Vec<String> {
    let lines = packet.commands.iter().map(|it| {
        format!(
            "{}: {}",
            if it.approved == Some(true) { "ran" } else { "denied" },
            cut(&it.command, 160)
        )
    });
    lines.collect()
}

pub fn spent(spent: Spent) -> Option<String> {
    let spent = Some(spent).filter(|spent| spent.tokens > 0)?;
    let parts = [
        Some(format!("{}{} tokens", if spent.estimated { "about " } else { "" }, spent.tokens)),
        (spent.cached_tokens > 0).then(|| format!("{} of them cached", spent.cached_tokens)),
        spent.cost_usd.map(|cost| format!("${cost:.4}")),
    ];
    Some(Vec::from_iter(parts.into_iter().flatten()).join(", "))
}
