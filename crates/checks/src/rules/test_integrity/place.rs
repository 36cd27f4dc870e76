//! Where a finding about something that is gone can stand.

use afterpass_index::Document;
use afterpass_syntax::Span;

use crate::context::FileChange;

/// The line of head that stands where a line of the base stood, kept inside `within`.
pub fn scar(file: &FileChange, head: &Document, base_line: u32, within: Span) -> Span {
    let hunk = file.hunks.iter().rfind(|hunk| hunk.old.start <= base_line);
    let line = hunk.map_or(base_line, |hunk| match base_line.checked_sub(hunk.old.end) {
        Some(beyond) => hunk.new.end + beyond,
        None => (hunk.new.start + (base_line - hunk.old.start))
            .min(hunk.new.end.saturating_sub(1).max(hunk.new.start)),
    });
    let lines = head.lines_of(within);
    let line = line.clamp(lines.start, lines.end - 1);
    let has_text = |line: &u32| !head.text.line(*line).trim().is_empty();
    let line = (line..lines.end).find(has_text).or((lines.start..line).rfind(has_text));
    span_of_line(head, line.unwrap_or(lines.start))
}

/// Without its indentation.
pub fn span_of_line(document: &Document, line: u32) -> Span {
    let (text, start) = (document.text.line(line), document.text.line_start(line));
    let indentation = text.len() - text.trim_start().len();
    Span::new(start + indentation, start + text.trim_end().len().max(indentation))
}
