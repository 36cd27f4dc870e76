use std::ops::Range;

use afterpass_index::Document;
use afterpass_protocol::{Category, Severity};

use super::{Detector, Rule};
use crate::context::{Context, FileChange};
use crate::problem::Problem;

pub static RULE: Rule = Rule {
    name: "reordered-imports",
    category: Category::Leftover,
    severity: Severity::Low,
    summary: "A file that is in the change only because its imports were reordered.",
    explanation: "\
Such a file has nothing to do with the rest of the change, and a reviewer has to open it to find \
that out.

Not reported if the change does nothing else, or does it to more than five files. There is no mechanical fix, since the order of \
imports can matter.",
    detector: Detector::Change(detect),
};

const A_FEW_FILES: usize = 5;

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let problems: Vec<Problem> = context.sources().filter_map(|(file, _)| in_file(file)).collect();
    let is_the_purpose =
        problems.len() == context.sources().count() || problems.len() > A_FEW_FILES;
    if !is_the_purpose { problems } else { Vec::new() }
}

fn in_file(file: &FileChange) -> Option<Problem> {
    let (base, head) = (file.base.as_ref()?, file.head.as_ref()?);
    let old = import_lines(base, file.hunks.iter().map(|hunk| hunk.old.clone()))?;
    let new = import_lines(head, file.hunks.iter().map(|hunk| hunk.new.clone()))?;
    let first = file.hunks.iter().find(|hunk| !hunk.new.is_empty())?;
    (old == new && !new.is_empty() && file.hunks.len() > 1 && base.path == head.path).then(|| {
        Problem::at(head, head.span_of_lines(first.new.clone())).identified_by("").says(
            "Only the order of imports changed in this file.",
            "It imports the same names as before, and no other line differs.",
            "Restore the file, or sort imports in a change of their own.",
        )
    })
}

/// The lines, sorted, if each is blank or part of an import.
fn import_lines(
    document: &Document,
    ranges: impl Iterator<Item = Range<u32>>,
) -> Option<Vec<&str>> {
    let imports = &document.facts.imports;
    let is_import =
        |line| imports.iter().any(|it| document.lines_of(it.statement.span).contains(&line));
    let filled = ranges.flatten().filter(|&line| !document.text.line(line).trim().is_empty());
    let lines = filled.map(|line| is_import(line).then(|| document.text.line(line).trim()));
    let mut lines: Vec<&str> = lines.collect::<Option<_>>()?;
    lines.sort_unstable();
    Some(lines)
}
