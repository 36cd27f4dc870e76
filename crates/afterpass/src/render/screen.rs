//! The report in a terminal: the verdict, the findings, the facts and the next command.

use afterpass_protocol::Finding;

use super::escape::{plain, plain_lines};
use super::facts::{Fact, facts};
use super::next::next_commands;
use super::snippet::snippet;
use super::verdict::{extent, verdict};
use super::{Origin, Palette, View};

const LINES_OF_A_FACT: usize = 8;
const LISTED_PLACES: usize = 3;

pub fn screen(view: &View, palette: Palette) -> String {
    let verdict = verdict(view);
    let words =
        if verdict.is_good { palette.good(verdict.words) } else { palette.bad(verdict.words) };
    let extent = palette.faint(plain(&extent(view)));
    let mut blocks = vec![format!("{words}{}     {extent}", verdict.rest())];
    blocks.extend(view.shown_and_folded().0.into_iter().map(|it| {
        let why = view
            .discarded(it)
            .map(|why| format!("\n  {} {}", palette.strong("Not fixed:"), plain(why)));
        finding(it, palette) + &why.unwrap_or_default()
    }));
    blocks.push(table(&facts(view), palette));
    if let Origin::Show(packet) = view.origin {
        let patch = plain_lines(&packet.patch);
        blocks.push(Vec::from_iter(patch.lines().map(|line| palette.patch_line(line))).join("\n"));
    }
    blocks.push(next_commands(view).join(&palette.faint("   |   ")));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

pub fn finding(finding: &Finding, palette: Palette) -> String {
    let mut lines = vec![format!(
        "{}  {}  {}  {}",
        palette.severity(finding.severity, finding.severity),
        palette.strong(format_args!("{}:{}", plain(&finding.file), finding.line)),
        plain(&super::kind(finding)),
        palette.faint(plain(&finding.id)),
    )];
    lines.extend(snippet(finding, palette));
    lines.push(format!(
        "  {}",
        plain(format!("{} {}", finding.evidence, finding.suggested_fix).trim())
    ));
    let places =
        Vec::from_iter(finding.trace.iter().map(|it| plain(&format!("{}:{}", it.file, it.line))));
    let width = places.iter().map(|it| it.chars().count()).max().unwrap_or(0);
    let codes = finding.trace.iter().map(|it| plain(&it.code).chars().count());
    let code_width = codes.max().unwrap_or(0).min(60);
    for (number, (step, place)) in finding.trace.iter().zip(places).enumerate() {
        let (code, note) = (plain(&step.code), palette.faint(plain(&step.note)));
        lines.push(format!("  {:>2}. {place:width$}  {code:code_width$}  {note}", number + 1));
    }
    for related in finding.related.iter().take(LISTED_PLACES) {
        let place = format!("{}:{}", related.file, related.line);
        if !finding.evidence.contains(&place) && !finding.claim.contains(&place) {
            lines.push(format!("  See {}: {}", plain(&place), plain(&related.note)));
        }
    }
    lines.join("\n")
}

pub(super) fn table(facts: &[Fact], palette: Palette) -> String {
    let width = facts.iter().map(|fact| fact.label.len()).max().unwrap_or(0);
    let mut rows = Vec::new();
    for Fact { label, lines } in facts {
        let mut lines: Vec<String> = lines.iter().map(|line| plain(line)).collect();
        // Every loosening is shown: a reviewer must not have to ask for those.
        if lines.len() > LINES_OF_A_FACT + 1 && *label != "Loosened" {
            let hidden = lines.split_off(LINES_OF_A_FACT).len();
            lines.push(format!("and {hidden} more; listed with `--format markdown`"));
        }
        for (number, line) in lines.iter().enumerate() {
            let label = if number == 0 { label } else { "" };
            rows.push(format!("{}  {line}", palette.strong(format!("{label:width$}"))));
        }
    }
    rows.join("\n")
}
