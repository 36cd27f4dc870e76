//! What a test expects is the developer's to change. The rules do not report a changed value.

use std::collections::HashMap;
use std::sync::LazyLock;

use afterpass_index::paths;
use afterpass_protocol::{Category, Finding};
use afterpass_workspace::{Change, Position, Snapshot, Text};
use regex::Regex;

use super::pieces::{Content, Kind, Piece};

const VALUE: &str = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|-?\b\d[\w.]*|\b(?:True|False|None|true|false|null|nil|undefined)\b"#;
static VALUES: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(VALUE).ok());
static DEMANDS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"{VALUE}|\b(?:assert\w*|to[A-Z]\w*)\b|[=!<>]=")).ok());

/// The change took something from a test, which the fix is to put back.
const LOSSES: [&str; 3] = ["weakened-assertion", "deleted-test", "skipped-test"];

/// Whether a finding calls for this edit of a test.
pub fn is_called_for(piece: &Piece, findings: &[Finding]) -> bool {
    findings.iter().any(|finding| {
        finding.category == Category::TestIntegrity && piece.answers(finding)
            || piece.holds(finding)
            || piece.file == finding.file
                && (piece.kind == Kind::Import || replaces_name(piece, finding))
    })
}

/// As when the finding is on the import of a mistyped name, and the piece on its use.
fn replaces_name(piece: &Piece, finding: &Finding) -> bool {
    let is_in_name = |letter: &char| letter.is_alphanumeric() || *letter == '_';
    let name = finding.quote.chars().skip(finding.column.saturating_sub(1) as usize);
    let name = String::from_iter(name.take_while(is_in_name));
    let has = |text: &str| text.split(|it| !is_in_name(&it)).any(|word| word == name);
    finding.category == Category::IncompleteChange
        && !name.is_empty()
        && has(&piece.removed)
        && !has(&piece.added)
}

/// `findings` have the lines of `start`.
pub fn objection(
    piece: &Piece,
    findings: &[Finding],
    change: &Change,
    start: &Snapshot,
) -> Option<String> {
    let Piece { file, removed, added, .. } = piece;
    let text = |side: &Snapshot, path: &str| {
        side.read(path).ok().and_then(Text::decode).unwrap_or_default()
    };
    let about_tests =
        findings.iter().filter(|it| it.category == Category::TestIntegrity && piece.answers(it));
    let about_tests = Vec::from_iter(about_tests);
    // A test whose file is gone is reported elsewhere.
    let may_restore =
        findings.iter().any(|it| it.rule == "deleted-test") && !is_called_for(piece, findings);
    if may_restore || about_tests.iter().any(|it| LOSSES.contains(&&*it.rule)) {
        let lost = change.files.iter().filter_map(|changed| {
            let old =
                changed.old_path.as_ref().filter(|old| *old == file || paths::is_test(old))?;
            let (before, now) =
                (text(&change.base, old), text(start, changed.path.as_ref().unwrap_or(old)));
            Some(String::from_iter(
                before.diff(&now).into_iter().map(|hunk| before.lines(hunk.old)),
            ))
        });
        let invented =
            surplus(&VALUES, added, removed).and(surplus(&VALUES, added, &String::from_iter(lost)));
        let invented = match invented {
            None if may_restore => return lost_demand(file, (&DEMANDS, removed, added)),
            invented => invented?,
        };
        return Some(format!(
            "The patch puts {invented} into a test in {file}, which did not have it. Restore the test as it was."
        ));
    }
    let is_unwanted_file =
        matches!(piece.content, Content::Whole(None)) && findings.iter().any(|it| piece.holds(it));
    if !about_tests.is_empty()
        || is_unwanted_file
        || matches!(piece.kind, Kind::Import | Kind::Comment)
    {
        return None;
    }
    let at_fault = findings.iter().filter(|it| piece.holds(it));
    let at_fault = Vec::from_iter(at_fault.map(|it| code_at_fault(&text(start, file), file, it)));
    let pattern = if at_fault.is_empty() { &DEMANDS } else { &VALUES };
    lost_demand(file, (pattern, removed, &format!("{added}\n{}", at_fault.join("\n"))))
}

fn lost_demand(
    file: &str,
    (pattern, removed, kept): (&Option<Regex>, &str, &str),
) -> Option<String> {
    surplus(pattern, removed, kept)?;
    Some(format!("The patch changes what a test in {file} expects. That is for the developer."))
}

/// With the arguments, if it is the name of a call.
fn code_at_fault(text: &Text, file: &str, finding: &Finding) -> String {
    let places = finding.related.iter().filter(|it| it.file == file).map(|it| text.line(it.line));
    let offset =
        |line, column| text.offset(Position { line, column }).filter(|_| finding.file == file);
    let span =
        offset(finding.line, finding.column).zip(offset(finding.end_line, finding.end_column));
    let own = span.and_then(|(start, end)| {
        let mut depth = 0;
        let arguments = text.as_str()[end..].find(|letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth <= 0
        });
        text.as_str().get(start..end + arguments.unwrap_or(0))
    });
    Vec::from_iter(places.chain(own)).join("\n")
}

/// A match that `text` has more often than `other`. The kind of quotes makes no difference.
pub fn surplus<'t>(pattern: &Option<Regex>, text: &'t str, other: &str) -> Option<&'t str> {
    let (pattern, mut counts) = (pattern.as_ref()?, HashMap::<String, u32>::new());
    let key = |found: &str| found.trim().replace('\'', "\"");
    pattern.find_iter(other).for_each(|it| *counts.entry(key(it.as_str())).or_default() += 1);
    pattern.find_iter(text).map(|it| it.as_str().trim()).find(|found| {
        counts.get_mut(&key(found)).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
    })
}
