//! A finding's source lines, with carets under the place.

use afterpass_protocol::Finding;
use unicode_width::UnicodeWidthStr;

use super::Palette;
use super::escape::{is_active, plain};

const MAX_LINES: usize = 4;
/// Columns of source in a line; the rest is cut.
const WIDTH: usize = 100;
/// Characters kept before the place, when a line is cut at its start.
const LEAD: usize = 20;
const TAB: &str = "    ";

pub fn snippet(finding: &Finding, palette: Palette) -> Vec<String> {
    let claim = plain(&finding.claim);
    let lines: Vec<&str> = finding.quote.lines().take(MAX_LINES).collect();
    let Some(first) = lines.first() else { return vec![format!("  {claim}")] };
    let indent = |line: &&str| line.chars().take_while(|c| matches!(c, ' ' | '\t')).count();
    let indent = lines.iter().filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
    let last_number = finding.line as usize + lines.len() - 1;
    let digits = last_number.to_string().len().max(3);
    let row = |number: &str, text: &str| {
        let gutter = palette.faint(format!("{number:>digits$} |"));
        format!("  {gutter} {text}").trim_end().to_owned()
    };

    if finding.end_line > finding.line {
        let numbered = lines.iter().zip(finding.line..);
        let mut rows: Vec<String> = numbered
            .map(|(line, number)| row(&number.to_string(), &window(line, indent, indent, indent).0))
            .collect();
        if finding.end_line as usize > last_number {
            rows.push(row("", &palette.faint(format!("… to line {}", finding.end_line))));
        }
        rows.push(format!("  {claim}"));
        return rows;
    }
    let index = |column: u32| (column as usize).saturating_sub(1);
    let (text, offset, length) =
        window(first, indent, index(finding.column), index(finding.end_column));
    let carets = palette.severity(finding.severity, "^".repeat(length));
    let marked = format!("{}{carets}", " ".repeat(offset));
    let source = row(&finding.line.to_string(), &text);
    if offset + length + claim.width() < WIDTH {
        vec![source, row("", &format!("{marked} {claim}"))]
    } else {
        vec![source, row("", &marked), format!("  {claim}")]
    }
}

/// The visible part of `line`, and the offset and width there of the characters `start..end`.
fn window(line: &str, indent: usize, start: usize, end: usize) -> (String, usize, usize) {
    let characters: Vec<char> = line.trim_end().chars().collect();
    let length = characters.len();
    let indent = indent.min(length);
    let start = start.clamp(indent, length);
    let end = end.clamp(start, length);
    let width = |from: usize, to: usize| visible(&characters[from..to]).width();

    let is_cut = width(indent, length) > WIDTH && width(indent, start) > WIDTH / 2;
    let from = if is_cut { start.saturating_sub(LEAD).max(indent) } else { indent };
    let mut to = length.min(from + WIDTH);
    while to > start + 1 && width(from, to) > WIDTH {
        to -= 1;
    }
    let (before, after) =
        (if from > indent { "…" } else { "" }, if to < length { "…" } else { "" });
    let text = format!("{before}{}{after}", visible(&characters[from..to]));
    (text, before.width() + width(from, start), width(start, end.min(to).max(start)).max(1))
}

fn visible(characters: &[char]) -> String {
    let mut text = String::new();
    for &character in characters {
        match character {
            '\t' => text.push_str(TAB),
            _ if is_active(character) => text.extend(character.escape_default()),
            _ => text.push(character),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The visible text, and the columns that the carets under `word` take.
    fn marked(line: &str, word: &str) -> (String, usize, usize) {
        let start = line[..line.find(word).unwrap()].chars().count();
        window(line, 0, start, start + word.chars().count())
    }

    #[test]
    fn carets_follow_the_width_on_screen() {
        assert_eq!(marked("\tx = y", "y"), ("    x = y".into(), 8, 1));
        assert_eq!(marked("'漢字' + 名前", "名前"), ("'漢字' + 名前".into(), 9, 4));
        assert_eq!(marked("'👨‍👩‍👧e\u{301}' + y", "y").1, 8);
        assert_eq!(marked("\x1b y", "y"), (r"\u{1b} y".into(), 7, 1));
    }

    #[test]
    fn a_long_line_is_cut_around_the_place() {
        let (text, offset, length) = marked(&format!("{0}here{0}", "x".repeat(5000)), "here");
        assert_eq!(text.chars().skip(offset).take(length).collect::<String>(), "here");
        assert!(text.starts_with('…') && text.ends_with('…') && text.width() <= WIDTH + 2);
    }

    #[test]
    fn a_place_outside_the_line_still_gets_a_caret() {
        assert_eq!(window("ab", 0, 7, 3), ("ab".into(), 2, 1));
        assert_eq!(window("", 4, 0, 0), (String::new(), 0, 1));
    }
}
