//! A file's bytes as text, such that an edit changes no other byte.

use std::ops::Range;
use std::time::{Duration, Instant};

use afterpass_protocol::{Error, ErrorKind, Result, TextEdit};

const BOM: &[u8] = b"\xEF\xBB\xBF";
/// Past this, the diff gives up on being minimal and reports larger hunks.
const DIFF_PATIENCE: Duration = Duration::from_secs(2);
const DIFF_CONTEXT: usize = 32;

/// Line ends are kept as they are. Bytes that are not UTF-8 are read as one character each, which
/// restores any single-byte encoding exactly.
#[derive(Debug, Clone, Default)]
pub struct Text {
    content: String,
    line_starts: Vec<usize>,
    has_bom: bool,
    single_byte: bool,
}

/// Counted from 1, in characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Lines that differ, counted from 1. Either range may be empty.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl Text {
    /// `None` for a binary file.
    pub fn decode(mut bytes: Vec<u8>) -> Option<Self> {
        if bytes.contains(&0) {
            return None;
        }
        let has_bom = bytes.starts_with(BOM);
        if has_bom {
            bytes.drain(..BOM.len());
        }
        let (content, single_byte) = match String::from_utf8(bytes) {
            Ok(content) => (content, false),
            Err(error) => (error.as_bytes().iter().copied().map(char::from).collect(), true),
        };
        let after_newlines = content.match_indices('\n').map(|(offset, _)| offset + 1);
        let line_starts = std::iter::once(0).chain(after_newlines).collect();
        Some(Self { content, line_starts, has_bom, single_byte })
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.partition_point(|&start| start < self.content.len()) as u32
    }

    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset).max(1) as u32
    }

    /// The end of the text for a line past the last.
    pub fn line_start(&self, line: u32) -> usize {
        let index = line.saturating_sub(1) as usize;
        self.line_starts.get(index).copied().unwrap_or(self.content.len())
    }

    /// Without its line end.
    pub fn line(&self, line: u32) -> &str {
        self.lines(line..line + 1).trim_end_matches(['\r', '\n'])
    }

    /// With their line ends.
    pub fn lines(&self, lines: Range<u32>) -> &str {
        &self.content[self.line_start(lines.start)..self.line_start(lines.end)]
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_of(offset);
        let column = self.content[self.line_start(line)..offset].chars().count() as u32 + 1;
        Position { line, column }
    }

    /// `None` if the text has no such place.
    pub fn offset(&self, position: Position) -> Option<usize> {
        let start = *self.line_starts.get(position.line.checked_sub(1)? as usize)?;
        let line = self.lines(position.line..position.line + 1);
        let line = line.strip_suffix('\n').unwrap_or(line);
        let mut boundaries = line.char_indices().map(|(offset, _)| offset).chain([line.len()]);
        Some(start + boundaries.nth(position.column.checked_sub(1)? as usize)?)
    }

    /// The hunks that turn `self` into `new`. Line ends do not count, so git's line-end
    /// conversion has no effect.
    pub fn diff(&self, new: &Text) -> Vec<Hunk> {
        let (old, new): (Vec<_>, Vec<_>) =
            (self.content.lines().collect(), new.content.lines().collect());
        // Most edits leave most of a file alone, and the diff hashes every line that it gets.
        let same_start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let ends = old[same_start..].iter().rev().zip(new[same_start..].iter().rev());
        let same_end = ends.take_while(|(old, new)| old == new).count();
        // Some context stays, for the diff to slide hunks into.
        let [skipped, same_end] = [same_start, same_end].map(|it| it.saturating_sub(DIFF_CONTEXT));
        let (old, new) = (&old[skipped..old.len() - same_end], &new[skipped..new.len() - same_end]);
        let deadline = Some(Instant::now() + DIFF_PATIENCE);
        let algorithm = similar::Algorithm::Patience;
        let mut hunks: Vec<Hunk> = Vec::new();
        let (mut old_line, mut new_line) = (1 + skipped as u32, 1 + skipped as u32);
        for step in similar::capture_diff_slices_deadline(algorithm, old, new, deadline) {
            let old = old_line..old_line + step.old_range().len() as u32;
            let new = new_line..new_line + step.new_range().len() as u32;
            (old_line, new_line) = (old.end, new.end);
            if step.tag() == similar::DiffTag::Equal {
                continue;
            }
            match hunks.last_mut() {
                Some(last) if last.old.end == old.start && last.new.end == new.start => {
                    (last.old.end, last.new.end) = (old.end, new.end);
                }
                _ => hunks.push(Hunk { old, new }),
            }
        }
        hunks
    }

    /// The file's bytes after `edits`, which are refused whole if any overlap or do not fit.
    pub fn edited<'a>(&self, edits: impl IntoIterator<Item = &'a TextEdit>) -> Result<Vec<u8>> {
        let refuse = |edit: &TextEdit, why: &str| {
            let cause = format!("the edit at {}:{} {why}", edit.file, edit.line);
            Error::new(ErrorKind::Refused, cause, "Check the file again for a fresh fix.")
        };
        let mut ranges = Vec::new();
        for edit in edits {
            let start = self.offset(Position { line: edit.line, column: edit.column });
            let end = self.offset(Position { line: edit.end_line, column: edit.end_column });
            if self.single_byte && edit.new_text.chars().any(|c| u8::try_from(c).is_err()) {
                return Err(refuse(edit, "has characters that the file's encoding lacks"));
            }
            match start.zip(end) {
                Some((start, end)) if start <= end => ranges.push((start, end, edit)),
                _ => return Err(refuse(edit, "lies outside the file")),
            }
        }
        ranges.sort_by_key(|&(start, end, _)| (start, end));

        let mut content = String::with_capacity(self.content.len());
        let mut copied = 0;
        for (start, end, edit) in ranges {
            let kept = self.content.get(copied..start);
            content.push_str(kept.ok_or_else(|| refuse(edit, "overlaps another"))?);
            content.push_str(&edit.new_text);
            copied = end;
        }
        content.push_str(&self.content[copied..]);

        let mut bytes = if self.has_bom { BOM.to_vec() } else { Vec::new() };
        if self.single_byte {
            bytes.extend(content.chars().map(|character| character as u8));
        } else {
            bytes.extend(content.bytes());
        }
        Ok(bytes)
    }
}
