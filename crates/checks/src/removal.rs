//! Edits that delete code and leave the lines around it tidy.

use std::ops::Range;

use afterpass_index::Document;
use afterpass_protocol::{Fix, Safety, TextEdit};
use afterpass_syntax::{Span, Statement};

const BLANKS: [char; 2] = [' ', '\t'];

pub fn replacement(document: &Document, span: Span, new_text: &str) -> TextEdit {
    let start = document.text.position(span.start as usize);
    let end = document.text.position(span.end as usize);
    TextEdit {
        file: document.path.clone(),
        line: start.line,
        column: start.column,
        end_line: end.line,
        end_column: end.column,
        new_text: new_text.to_owned(),
    }
}

/// A fix that would delete a comment too is never more than a suggestion.
pub fn deletion(document: &Document, span: Span, is_safe: bool) -> Fix {
    let is_safe = is_safe && document.facts.comments_in(span).is_empty();
    let safety = if is_safe { Safety::Safe } else { Safety::Suggested };
    Fix::new(vec![replacement(document, span, "")], safety)
}

pub fn statement_deletion(document: &Document, statement: Statement, is_safe: bool) -> Option<Fix> {
    statement
        .removable
        .then(|| deletion(document, with_separator(document, statement.span, ';'), is_safe))
}

/// `span` with the separator that joins it to its neighbours, or its whole lines if it has them to
/// itself.
pub fn with_separator(document: &Document, span: Span, separator: char) -> Span {
    let source = document.text.as_str();
    let before = source[..span.start as usize].trim_end_matches(BLANKS);
    let after = source[span.end as usize..].trim_start_matches(BLANKS);
    let had_separator = after.starts_with(separator);
    let after = after.strip_prefix(separator).unwrap_or(after).trim_start_matches(BLANKS);
    let end = source.len() - after.len();
    let ends_line = after.is_empty() || after.starts_with(['\r', '\n']);
    if ends_line && (before.is_empty() || before.ends_with('\n')) {
        return whole_lines(document, document.lines_of(span));
    }
    let ends_with_its_own = document.slice(span).ends_with(separator);
    match before.strip_suffix(separator) {
        Some(earlier) if !had_separator && !ends_with_its_own => {
            Span::new(earlier.len(), span.end as usize)
        }
        _ if ends_line => Span::new(before.len(), end),
        _ => Span::new(span.start as usize, end),
    }
}

/// With the blank lines that would otherwise pile up where `lines` stood.
pub fn whole_lines(document: &Document, lines: Range<u32>) -> Span {
    let text = &document.text;
    let is_blank = |line: &u32| text.line(*line).trim().is_empty();
    let above = (1..lines.start).rev().take_while(is_blank).count() as u32;
    let below = (lines.end..=text.line_count()).take_while(is_blank).count() as u32;
    let previous = (lines.start - above > 1).then(|| text.line(lines.start - above - 1).trim_end());
    let next = text.line(lines.end + below).trim_start();
    let (up, down) = match previous {
        None => (0, below),
        Some(_) if next.is_empty() || next.starts_with(['}', ')']) => (above, 0),
        Some(previous) if above == 0 && previous.ends_with(['{', '(', ':']) => (0, below),
        Some(_) => (0, above.min(below)),
    };
    let span = document.span_of_lines(lines.start - up..lines.end + down);
    // A file without a final line end stays without one.
    let source = text.as_str();
    if span.end as usize == source.len() && !source.ends_with('\n') {
        let kept = source[..span.start as usize].trim_end_matches(['\r', '\n']);
        return Span::new(kept.len(), source.len());
    }
    span
}
