//! The report for a pull request or a ticket.

use afterpass_protocol::Finding;

use super::View;
use super::escape::{markdown_block as block, markdown_code as code, markdown_text as text};
use super::facts::facts;
use super::verdict::{extent, verdict};

pub fn markdown(view: &View) -> String {
    let verdict = verdict(view);
    let mut blocks = vec![format!("## {}{}", verdict.words, verdict.rest()), text(&extent(view))];
    for shown in view.shown_and_folded().0 {
        blocks.extend(finding(view, shown));
    }
    blocks.push("### Evidence".to_owned());
    let facts = facts(view).into_iter().map(|fact| match &fact.lines[..] {
        [only] => format!("- **{}:** {}", fact.label, text(only)),
        lines => {
            let items = lines.iter().map(|line| format!("\n  - {}", text(line)));
            format!("- **{}:**{}", fact.label, String::from_iter(items))
        }
    });
    blocks.push(Vec::from_iter(facts).join("\n"));
    if let Some(packet) = view.packet().filter(|packet| !packet.patch.is_empty()) {
        blocks.extend(["### Patch".to_owned(), block("diff", &packet.patch)]);
    }
    blocks.join("\n\n") + "\n"
}

fn finding(view: &View, finding: &Finding) -> Vec<String> {
    let place = |file: &str, line: u32| code(&format!("{file}:{line}"));
    let (severity, rule) = (finding.severity, text(&finding.rule));
    let mut blocks = vec![
        format!("### {severity}: {rule} at {}", place(&finding.file, finding.line)),
        text(&finding.claim),
    ];
    if !finding.quote.trim().is_empty() {
        blocks.push(block("", &finding.quote));
    }
    let mut items = vec![format!("- Why: {}", text(&finding.evidence))];
    let related = finding.related.iter();
    items.extend(
        related.map(|it| format!("- See {}: {}", place(&it.file, it.line), text(&it.note))),
    );
    items.push(format!("- Fix: {}", text(&finding.suggested_fix)));
    items.extend(view.discarded(finding).map(|reason| format!("- Not fixed: {}", text(reason))));
    items.push(format!("- Id: {}", code(&finding.id)));
    blocks.push(items.join("\n"));
    blocks
}
