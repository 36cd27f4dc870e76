//! Between a finding's lines and columns and an editor's positions.

use lsp_types::{Position, PositionEncodingKind, Range};

pub const BOM: &str = "\u{feff}";

/// The unit in which an editor counts along a line.
#[derive(Clone, Copy, Default)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// The first that the client offers, as it lists them by preference.
    pub fn negotiate(offered: &[PositionEncodingKind]) -> Self {
        let known =
            |kind| [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|it| it.kind() == kind);
        offered.iter().cloned().find_map(known).unwrap_or_default()
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    fn width(self, character: char) -> u32 {
        match self {
            Self::Utf8 => character.len_utf8() as u32,
            Self::Utf16 => character.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }
}

/// A text as the editor holds it. Places beyond a line's or the text's end mean that end.
pub struct Lines {
    text: String,
    encoding: Encoding,
    /// An editor also ends a line at a lone carriage return.
    editor_starts: Vec<usize>,
    /// A finding does not, and never counts a byte order mark.
    finding_starts: Vec<usize>,
}

impl Lines {
    pub fn new(text: String, encoding: Encoding) -> Self {
        let first = if text.starts_with(BOM) { BOM.len() } else { 0 };
        let (mut editor_starts, mut finding_starts) = (vec![0], vec![first]);
        for (at, end) in text.match_indices(['\n', '\r']) {
            if end == "\n" {
                finding_starts.push(at + 1);
            }
            if !text[at..].starts_with("\r\n") {
                editor_starts.push(at + 1);
            }
        }
        Self { text, encoding, editor_starts, finding_starts }
    }

    pub fn replace(mut self, range: Range, new_text: &str) -> String {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        self.text.replace_range(start.min(end)..start.max(end), new_text);
        self.text
    }

    /// From a finding's (line, column) pairs.
    pub fn range(&self, start: (u32, u32), end: (u32, u32)) -> Range {
        Range::new(self.position(start), self.position(end))
    }

    /// The first and last line that a selection touches, as a finding counts them.
    pub fn selected(&self, range: Range) -> (usize, usize) {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        let line = |offset| self.finding_starts.partition_point(|start| *start <= offset).max(1);
        let (start, end) = (start.min(end), start.max(end));
        (line(start), line(end.saturating_sub(1).max(start)))
    }

    fn position(&self, (line, column): (u32, u32)) -> Position {
        let (start, content) = self.line(&self.finding_starts, line.saturating_sub(1));
        let within = content.char_indices().nth(column.saturating_sub(1) as usize);
        let offset = start + within.map_or(content.len(), |(at, _)| at);
        let line = self.editor_starts.partition_point(|start| *start <= offset) - 1;
        let before = self.text[self.editor_starts[line]..offset].chars();
        Position::new(line as u32, before.map(|it| self.encoding.width(it)).sum())
    }

    fn offset(&self, position: Position) -> usize {
        let (start, content) = self.line(&self.editor_starts, position.line);
        let mut passed = 0;
        let within = content.char_indices().find(|(_, character)| {
            passed += self.encoding.width(*character);
            passed > position.character
        });
        start + within.map_or(content.len(), |(at, _)| at)
    }

    /// Its start, and its content without the line end.
    fn line(&self, starts: &[usize], index: u32) -> (usize, &str) {
        let start = |index: usize| starts.get(index).copied().unwrap_or(self.text.len());
        let (start, end) = (start(index as usize), start(index as usize + 1));
        (start, self.text[start..end].trim_end_matches(['\n', '\r']))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(line: u32, character: u32, end_line: u32, end_character: u32) -> Range {
        Range::new(Position::new(line, character), Position::new(end_line, end_character))
    }

    #[test]
    fn each_encoding_counts_in_its_own_unit() {
        for (encoding, bom, x) in
            [(Encoding::Utf8, 3, 7), (Encoding::Utf16, 1, 3), (Encoding::Utf32, 1, 2)]
        {
            let lines = Lines::new("\u{feff}a\r\n🙂字x\r\n".into(), encoding);
            assert_eq!(lines.range((1, 1), (2, 3)), range(0, bom, 1, x));
            assert_eq!(lines.replace(range(1, x, 1, 99), "y"), "\u{feff}a\r\n🙂字y\r\n");
        }
    }

    #[test]
    fn only_an_editor_ends_a_line_at_a_lone_carriage_return() {
        let lines = Lines::new("a\rb\nc\n".into(), Encoding::Utf16);
        assert_eq!(lines.range((1, 3), (2, 1)), range(1, 0, 2, 0));
        assert_eq!(lines.selected(range(1, 0, 3, 0)), (1, 2));
    }

    #[test]
    fn places_outside_the_text_or_inside_a_character_are_clamped() {
        let lines = || Lines::new("🙂".into(), Encoding::Utf16);
        assert_eq!(lines().range((0, 0), (u32::MAX, u32::MAX)), range(0, 0, 0, 2));
        assert_eq!(lines().replace(range(u32::MAX, 0, 0, 1), "a"), "a");
    }
}
