//! A three-way merge of lines that never decodes them, so any encoding survives.

use std::borrow::Cow;
use std::ops::Range;

use similar::DiffTag;

use crate::content::{split_lines, with_line_ends};
use crate::patch::diff_lines;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Conflict {
    /// Of the file on disk, counted from 1.
    Lines(Vec<Range<usize>>),
    /// Why the file cannot be merged at all.
    Whole(&'static str),
}

/// Lines of the common version, and the lines of one side that replace them.
struct Replacement<'a> {
    old: Range<usize>,
    new: Range<usize>,
    lines: &'a [&'a [u8]],
}

/// Carries the step from `before` to `after` over to `current`. `None` is an absent file.
pub(super) fn merge(
    before: Option<&[u8]>,
    after: Option<&[u8]>,
    current: Option<&[u8]>,
) -> Result<Option<Vec<u8>>, Conflict> {
    if current == before || current == after {
        return Ok(after.map(<[u8]>::to_vec));
    }
    if before == after {
        return Ok(current.map(<[u8]>::to_vec));
    }
    let current = current.ok_or(Conflict::Whole("it is no longer in the working tree"))?;
    let before = before.ok_or(Conflict::Whole("another file now has that name"))?;
    let line_end = converted_line_end(before, current);
    let as_on_disk = |bytes| match line_end {
        Some(line_end) => Cow::Owned(with_line_ends(bytes, line_end)),
        None => Cow::Borrowed(bytes),
    };
    let (before, after) = (as_on_disk(before), after.map(as_on_disk));
    match after {
        _ if *before == *current => Ok(after.map(Cow::into_owned)),
        None => Err(Conflict::Whole("it was edited, and is to be deleted")),
        Some(after) if [&*before, &*after, current].into_iter().any(is_binary) => {
            Err(Conflict::Whole("it was edited, and is not text"))
        }
        Some(after) => merge_lines(&before, &after, current).map(Some),
    }
}

fn is_binary(bytes: &[u8]) -> bool {
    let is_utf16 = matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]);
    bytes.contains(&0) && !is_utf16
}

/// The line end on disk, if git or an editor has converted the file from the other one.
fn converted_line_end(before: &[u8], current: &[u8]) -> Option<&'static str> {
    let count = |bytes: &[u8]| {
        let crlf = bytes.windows(2).filter(|pair| pair == b"\r\n").count();
        (bytes.iter().filter(|&&byte| byte == b'\n').count() - crlf, crlf)
    };
    match (count(before), count(current)) {
        _ if current.contains(&0) => None,
        ((_, 0), (lf, crlf)) if crlf > lf => Some("\r\n"),
        ((_, 1..), (1.., 0)) => Some("\n"),
        _ => None,
    }
}

fn merge_lines(before: &[u8], after: &[u8], current: &[u8]) -> Result<Vec<u8>, Conflict> {
    let [before, after, current] = [before, after, current].map(split_lines);
    let (mut ours, theirs) = (replacements(&before, &after), replacements(&before, &current));
    let mut conflicts = Vec::new();
    ours.retain(|our| {
        let first = theirs.partition_point(|their| their.old.end < our.old.start);
        let near = || theirs[first..].iter().take_while(|their| their.old.start <= our.old.end);
        let is_made = near().any(|their| their.old == our.old && their.lines == our.lines);
        let clashing = near().filter(|their| !is_made && their.clashes_with(our));
        conflicts.extend(clashing.map(|their| their.new.start + 1..their.new.end + 1));
        !is_made
    });
    if !conflicts.is_empty() {
        conflicts.dedup();
        return Err(Conflict::Lines(conflicts));
    }

    let mut all: Vec<_> = ours.iter().chain(&theirs).collect();
    all.sort_by_key(|replacement| (replacement.old.start, replacement.old.end));
    let (mut merged, mut copied) = (Vec::<&[u8]>::new(), 0);
    for replacement in all {
        merged.extend(before[copied..replacement.old.start].iter().chain(replacement.lines));
        copied = replacement.old.end;
    }
    merged.extend(&before[copied..]);
    Ok(merged.concat())
}

fn replacements<'a>(old: &[&[u8]], new: &'a [&'a [u8]]) -> Vec<Replacement<'a>> {
    let steps = diff_lines(old, new);
    let runs = steps.split(|step| step.tag() == DiffTag::Equal);
    let joined = runs.filter_map(|run| {
        let (first, last) = (run.first()?, run.last()?);
        let range = first.new_range().start..last.new_range().end;
        let old = first.old_range().start..last.old_range().end;
        Some(Replacement { old, lines: &new[range.clone()], new: range })
    });
    joined.collect()
}

impl Replacement<'_> {
    /// For two that overlap or touch.
    fn clashes_with(&self, other: &Self) -> bool {
        let overlaps = self.old.start < other.old.end && other.old.start < self.old.end;
        if overlaps || self.old == other.old {
            return true;
        }
        let (first, second) =
            if self.old.end <= other.old.start { (self, other) } else { (other, self) };
        // An insertion that the other side made too, as part of a larger edit, would be doubled.
        let doubles = first.old.is_empty() && second.lines.starts_with(first.lines)
            || second.old.is_empty() && first.lines.ends_with(second.lines);
        let joins_lines = first.lines.last().is_some_and(|line| !line.ends_with(b"\n"));
        doubles || joins_lines && !second.lines.is_empty()
    }
}
