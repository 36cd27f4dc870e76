//! What a test expects is the developer's to change. The rules do not report a changed value.

use std::collections::HashMap;
use std::sync::LazyLock;

use afterpass_protocol::{Category, Finding};
use afterpass_workspace::{Change, Position, Snapshot, Text};
use regex::Regex;

use super::pieces::{Kind, Piece};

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
            || piece.kind == Kind::Import && piece.file == finding.file
    })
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
    if about_tests.iter().any(|it| LOSSES.contains(&&*it.rule)) {
        let on_base = text(&change.base, change.summary.renamed.get(file).unwrap_or(file));
        let lost = on_base.diff(&text(start, file)).into_iter().map(|hunk| on_base.lines(hunk.old));
        surplus(&VALUES, added, removed)?;
        let invented = surplus(&VALUES, added, &String::from_iter(lost))?;
        return Some(format!(
            "The patch puts {invented} into a test in {file}, which did not have it. Restore the test as it was."
        ));
    }
    if !about_tests.is_empty() || matches!(piece.kind, Kind::Import | Kind::Comment) {
        return None;
    }
    let at_fault = findings.iter().filter(|it| piece.holds(it));
    let at_fault = Vec::from_iter(at_fault.map(|it| code_at_fault(&text(start, file), file, it)));
    let pattern = if at_fault.is_empty() { &DEMANDS } else { &VALUES };
    surplus(pattern, removed, &format!("{added}\n{}", at_fault.join("\n")))?;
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
