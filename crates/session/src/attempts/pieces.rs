//! A proposal as pieces, each of which can be kept or dropped by itself.

use std::ops::Range;

use afterpass_index::{Document, paths};
use afterpass_protocol::{Finding, Result, TextEdit};
use afterpass_syntax::{Depth, Language, Names, Token};
use afterpass_workspace::{Hunk, Snapshot, Text};

use super::ties::Ties;

/// Where tests keep what they compare with.
const EXPECTED_FOLDERS: Names = Names("snapshots __snapshots__ golden goldens expected");
const EXPECTED_FILES: Names =
    Names("*.snap *.ambr *.golden *.approved.* *.verified.* *expected* *.stdout *.stderr");
/// Hunks of one definition that lie so close are one edit.
const NEAR: u32 = 3;

pub struct Piece {
    pub file: String,
    pub content: Content,
    /// The lines that it replaces.
    pub lines: Range<u32>,
    pub symbol: Option<String>,
    pub removed: String,
    pub added: String,
    pub is_in_tests: bool,
    pub kind: Kind,
    pub ties: Ties,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It leaves the code as it was.
    Comment,
    Import,
    Prose,
    Other,
}

pub enum Content {
    Edits(Vec<TextEdit>),
    /// `None` deletes the file.
    Whole(Option<Vec<u8>>),
}

/// A file that differs only in its line ends has none.
pub fn between(start: &Snapshot, draft: &Snapshot) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    for path in start.differences(draft) {
        let read = |side: &Snapshot| side.get(path).map(|_| side.read(path)).transpose();
        let (old, new) = (read(start)?, read(draft)?);
        let [before, after] = [&old, &new].map(|bytes| bytes.clone().and_then(Text::decode));
        let words = |text: &Option<Text>| text.as_ref().map_or("", Text::as_str).to_owned();
        let (removed, added) = (words(&before), words(&after));
        pieces.extend(
            before.zip(after).and_then(|(old, new)| of_text(path, old, new)).unwrap_or_else(|| {
                vec![Piece::plain(path, Content::Whole(new), 1..u32::MAX, (removed, added))]
            }),
        );
    }
    Ok(pieces)
}

/// `None` if the edits do not fit the old file's encoding.
fn of_text(path: &str, old: Text, new: Text) -> Option<Vec<Piece>> {
    let parsed = [&old, &new].map(|text| Document::parse(path, text.clone(), Depth::Full).ok());
    let code = parsed[0].as_ref().zip(parsed[1].as_ref()).filter(|(old, _)| old.language.is_some());
    let mut pieces: Vec<Piece> = Vec::new();
    for hunk in old.diff(&new) {
        let edit = edit(path, (&old, &new), &hunk);
        old.edited([&edit]).ok()?;
        let texts = (old.lines(hunk.old.clone()).to_owned(), edit.new_text.clone());
        let mut piece = Piece::plain(path, Content::Edits(vec![edit]), hunk.old.clone(), texts);
        if let Some((old, new)) = code {
            piece.read_as_code([(old, hunk.old), (new, hunk.new)]);
        }
        match pieces.last_mut() {
            Some(last)
                if last.symbol.is_some()
                    && last.symbol == piece.symbol
                    && piece.lines.start <= last.lines.end + NEAR =>
            {
                last.join(piece)
            }
            _ => pieces.push(piece),
        }
    }
    Some(pieces)
}

/// With the old file's line ends.
fn edit(path: &str, (old, new): (&Text, &Text), hunk: &Hunk) -> TextEdit {
    let is_crlf = |text: &Text| {
        text.as_str().matches("\r\n").count() * 2
            > text.line_count() as usize - usize::from(text.line_count() > 0)
    };
    let mut new_text = new.lines(hunk.new.clone()).to_owned();
    let ending = if is_crlf(old) { "\r\n" } else { "\n" };
    if is_crlf(old) != is_crlf(new) {
        new_text = new_text.replace("\r\n", "\n").replace('\n', ending);
    }
    let [start, end] =
        [hunk.old.start, hunk.old.end].map(|line| old.position(old.line_start(line)));
    if start.column > 1 {
        // It follows a last line that has no end.
        new_text.insert_str(0, ending);
    }
    let (line, column, end_line, end_column) = (start.line, start.column, end.line, end.column);
    TextEdit { file: path.to_owned(), line, column, end_line, end_column, new_text }
}

impl Piece {
    fn plain(
        path: &str,
        content: Content,
        lines: Range<u32>,
        (removed, added): (String, String),
    ) -> Self {
        let is_expected = Language::of_path(path).is_none()
            && (paths::is_under(path, EXPECTED_FOLDERS)
                || EXPECTED_FILES.has(paths::file_name(path)));
        let mut ties = Ties::of_words(&removed, &added);
        if matches!(content, Content::Whole(_)) {
            ties.name_file(path);
        }
        Self {
            file: path.to_owned(),
            content,
            lines,
            symbol: None,
            is_in_tests: paths::is_test(path) || paths::is_sample(path) || is_expected,
            kind: if paths::is_prose(path) && !path.ends_with(".txt") {
                Kind::Prose
            } else {
                Kind::Other
            },
            ties,
            removed,
            added,
        }
    }

    fn read_as_code(&mut self, sides: [(&Document, Range<u32>); 2]) {
        let has_import = sides.iter().any(|(document, lines)| {
            let mut imports =
                document.facts.imports.iter().map(|it| document.lines_of(it.statement.span));
            imports.any(|import| {
                import.start < lines.end && lines.start < import.end && !lines.is_empty()
            })
        });
        let between_tokens = (sides[0].0, sides[0].0.span_of_lines(sides[0].1.clone()));
        let sides = sides.map(|(document, lines)| (document, document.tokens_of_lines(lines)));
        let first =
            sides.iter().find_map(|(document, tokens)| Some((*document, tokens.first()?.span)));
        let (document, span) = first.unwrap_or(between_tokens);
        self.symbol = document.symbol_at(span);
        self.is_in_tests |= document.is_test_code(span);
        let [before, after] = sides.map(|(document, tokens): (&Document, &[Token])| {
            Vec::from_iter(tokens.iter().map(|token| document.slice(token.span).to_owned()))
        });
        let words = std::mem::replace(&mut self.ties, Ties::of_code(sides, first));
        if has_import {
            self.ties.join(words);
        }
        self.kind = match before == after {
            true if has_import => Kind::Import,
            // In some languages, indentation alone moves a statement into another block.
            true if before.is_empty() || indentation(&self.removed) == indentation(&self.added) => {
                Kind::Comment
            }
            _ => Kind::Other,
        };
    }

    fn join(&mut self, next: Self) {
        if let (Content::Edits(edits), Content::Edits(more)) = (&mut self.content, next.content) {
            edits.extend(more);
        }
        self.lines.end = next.lines.end;
        self.removed += &next.removed;
        self.added += &next.added;
        self.kind = if self.kind == next.kind { self.kind } else { Kind::Other };
        self.ties.join(next.ties);
    }

    /// Whether it replaces a line of the finding's, or one that the finding names.
    pub fn holds(&self, finding: &Finding) -> bool {
        let holds = |file: &str, first: u32, last: u32| {
            file == self.file && self.lines.start <= last && first < self.lines.end
        };
        holds(&finding.file, finding.line, finding.end_line)
            || finding.places().iter().any(|it| holds(&it.file, it.line, it.line))
    }

    /// Whether it lies at the finding, in the same definition, or at a place that the finding names.
    pub fn answers(&self, finding: &Finding) -> bool {
        let is_at = |file: &str, first: u32, last: u32| {
            file == self.file && self.lines.start <= last + 1 && first <= self.lines.end
        };
        is_at(&finding.file, finding.line, finding.end_line)
            || self.file == finding.file && self.symbol.is_some() && self.symbol == finding.symbol
            || finding.places().iter().any(|it| is_at(&it.file, it.line, it.line))
    }

    /// For a finding that no check can look for again: whether this rewrites its lines, or imports
    /// a name that it is about.
    pub fn mends(&self, finding: &Finding) -> bool {
        let is_there = self.lines.start <= finding.end_line && finding.line < self.lines.end;
        let names = finding.claim.split(['`', '\'', '"']).skip(1).step_by(2);
        let imports_it = self.kind == Kind::Import
            && names
                .into_iter()
                .any(|name| afterpass_index::words(&self.added).any(|it| it == name));
        self.file == finding.file && self.kind != Kind::Comment && (is_there || imports_it)
    }
}

fn indentation(text: &str) -> usize {
    text.len() - text.trim_start().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rebuilt(old: &str, new: &str) -> (String, usize) {
        let [old, new] = [old, new].map(|text| Text::decode(text.into()).unwrap());
        let pieces = of_text("a.py", old.clone(), new).unwrap();
        let edits = pieces.iter().flat_map(|piece| match &piece.content {
            Content::Edits(edits) => edits,
            Content::Whole(_) => unreachable!(),
        });
        (String::from_utf8(old.edited(edits).unwrap()).unwrap(), pieces.len())
    }

    #[test]
    fn pieces_rebuild_the_file_with_its_own_line_ends() {
        assert_eq!(rebuilt("a = 1", "a = 1\nb = 2"), ("a = 1\nb = 2".into(), 1));
        assert_eq!(
            rebuilt("a = 1\r\nb = 2\r\n", "a = 1\nb = 3\n"),
            ("a = 1\r\nb = 3\r\n".into(), 1)
        );
        assert_eq!(rebuilt("a = 1\r\n", "a = 1\n"), ("a = 1\r\n".into(), 0));
        let old = "def f():\n    a = 1\n    b = 2\n    c = 1\ndef g():\n    return 1\n";
        assert_eq!(rebuilt(old, &old.replace('1', "9")), (old.replace('1', "9"), 2));
    }
}
