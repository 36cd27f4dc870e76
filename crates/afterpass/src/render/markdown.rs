//! The report for a pull request or a ticket.

use afterpass_protocol::Finding;

use super::escape::{markdown_block as block, markdown_code as code, markdown_text as text};
use super::facts::facts;
use super::verdict::{extent, verdict};
use super::{View, kind, review};

const SHORTENED: &str = "*Some of the report is left out here for its length.*";

pub fn markdown(view: &View) -> String {
    blocks(view).join("\n\n") + "\n"
}

/// Blocks go whole, so that no fence is left open. The evidence stays if it can.
pub fn markdown_within(view: &View, bytes: usize) -> String {
    let mut blocks = blocks(view);
    let mut size: usize = blocks.iter().map(|block| block.len() + 2).sum();
    let is_too_long = size > bytes;
    while size > bytes && blocks.len() > 2 {
        let is_last_large = blocks.last().is_some_and(|last| last.len() > bytes / 2);
        size -= blocks
            .remove(blocks.len() - if is_last_large || blocks.len() == 3 { 1 } else { 2 })
            .len()
            + 2;
    }
    blocks.extend(is_too_long.then(|| SHORTENED.to_owned()));
    blocks.join("\n\n") + "\n"
}

/// It stands beside its code, and so needs neither place nor quote.
pub fn line_comment(view: &View, finding: &Finding) -> String {
    let heading = format!("**{}: {}**", finding.severity, text(&kind(finding)));
    [heading, text(&finding.claim), details(view, finding)].join("\n\n")
}

fn blocks(view: &View) -> Vec<String> {
    let verdict = verdict(view);
    let mut blocks = vec![format!("## {}{}", verdict.words, verdict.rest()), text(&extent(view))];
    let gate = view.gate();
    blocks.extend(gate.map(|gated| text(&gated.reasons.join(" "))));
    blocks.extend(view.shown_and_folded().0.into_iter().map(|shown| finding(view, shown)));
    blocks.extend(gate.filter(|it| !it.read.is_empty()).map(|_| "### What to read".to_owned()));
    blocks.extend(gate.iter().flat_map(|it| &it.read).map(|passage| {
        let hunk = Some(&passage.hunk)
            .filter(|it| !it.is_empty())
            .map(|it| format!("\n\n{}", block("diff", it)));
        format!(
            "{}: {}{}",
            code(&review::place(passage)),
            text(&passage.why.join(", ")),
            hunk.unwrap_or_default()
        )
    }));
    blocks.extend(gate.and_then(review::more_to_read));
    let facts = facts(view).into_iter().filter(|fact| !matches!(fact.label, "Read" | "Route"));
    let facts = facts.map(|fact| match &fact.lines[..] {
        [only] => format!("- **{}:** {}", fact.label, text(only)),
        lines => {
            let items = lines.iter().map(|line| format!("\n  - {}", text(line)));
            format!("- **{}:**{}", fact.label, String::from_iter(items))
        }
    });
    blocks.push(format!("### Evidence\n\n{}", Vec::from_iter(facts).join("\n")));
    if let Some(packet) = view.packet().filter(|packet| !packet.patch.is_empty()) {
        blocks.push(format!("### Patch\n\n{}", block("diff", &packet.patch)));
    }
    blocks
}

fn place(file: &str, line: u32) -> String {
    code(&format!("{file}:{line}"))
}

fn finding(view: &View, finding: &Finding) -> String {
    let (severity, kind) = (finding.severity, text(&kind(finding)));
    let mut blocks = vec![
        format!("### {severity}: {kind} at {}", place(&finding.file, finding.line)),
        text(&finding.claim),
    ];
    if !finding.quote.trim().is_empty() {
        blocks.push(block("", &finding.quote));
    }
    blocks.push(details(view, finding));
    blocks.join("\n\n")
}

fn details(view: &View, finding: &Finding) -> String {
    let mut items = vec![format!("- Why: {}", text(&finding.evidence))];
    let related = finding.places().into_iter();
    items.extend(
        related.map(|it| format!("- See {}: {}", place(&it.file, it.line), text(&it.note))),
    );
    items.extend(
        Some(&finding.suggested_fix)
            .filter(|it| !it.is_empty())
            .map(|it| format!("- Fix: {}", text(it))),
    );
    items.extend(view.discarded(finding).map(|reason| format!("- Not fixed: {}", text(reason))));
    items.push(format!("- Id: {}", code(&finding.id)));
    items.join("\n")
}
