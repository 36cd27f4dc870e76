//! Where to report what is no longer there.

use std::sync::Arc;

use afterpass_index::Document;
use afterpass_syntax::Span;

use crate::context::{Context, FileChange};
use crate::problem::Problem;

/// The text of a line, without its indentation.
pub fn line_span(document: &Document, line: u32) -> Span {
    let line = line.clamp(1, document.text.line_count().max(1));
    let (start, text) = (document.text.line_start(line), document.text.line(line));
    let start = start + text.len() - text.trim_start().len();
    Span::new(start, start + text.trim().len())
}

pub fn at_line(document: &Arc<Document>, line: u32) -> Problem {
    Problem::at(document, line_span(document, line))
}

/// The change to the file that had `path` in the base.
pub fn change_of<'a>(context: &'a Context<'_>, path: &str) -> Option<&'a FileChange> {
    let had_path = |file: &&FileChange| file.base.as_ref().is_some_and(|base| base.path == path);
    context.changed(path).filter(had_path).or_else(|| context.files.iter().find(had_path))
}

/// Whether a line of head was written in the place of a line of the base.
pub fn replaces(file: &FileChange, old_line: u32, new_line: u32) -> bool {
    file.old_hunk(old_line).is_some_and(|at| file.hunks[at].new.contains(&new_line))
}

/// The code of head that is nearest to where a line of the base stood. Only for a file that is
/// gone is it that line itself.
pub fn where_it_stood(context: &Context<'_>, base: &Arc<Document>, line: u32) -> Problem {
    let file = change_of(context, &base.path);
    let Some((file, head)) = file.and_then(|file| Some((file, file.head.as_ref()?))) else {
        return at_line(base, line);
    };
    let place = match file.hunks.iter().rfind(|hunk| hunk.old.start <= line) {
        Some(hunk) if line < hunk.old.end => {
            (hunk.new.start + (line - hunk.old.start)).min(hunk.new.end.max(hunk.new.start + 1) - 1)
        }
        Some(hunk) => hunk.new.end + (line - hunk.old.end),
        None => line,
    };
    let last = head.text.line_count();
    let mut nearby = (place..=last).chain((1..place.min(last + 1)).rev());
    at_line(head, nearby.find(|&it| !head.text.line(it).trim().is_empty()).unwrap_or(1))
}

/// A sentence that quotes a line of the base.
pub fn base_had(base: &Document, line: u32) -> String {
    base_had_code(base, line, base.slice(line_span(base, line)))
}

pub fn base_had_code(base: &Document, line: u32, code: &str) -> String {
    format!("The base had `{}` at {}:{line}.", on_one_line(code), base.path)
}

pub fn on_one_line(code: &str) -> String {
    const LONGEST: usize = 160;
    let flat = code.split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(");
    let flat = flat.replace(", )", ")").replace(" )", ")");
    let flat = flat.trim_end_matches([' ', '{', ':', ';', ',', '=']);
    match flat.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &flat[..end]),
        None => flat.to_owned(),
    }
}
