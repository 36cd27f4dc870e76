//! Cuts what a formatter did to a file into the smallest pieces that can be taken one by one.

use std::ops::{Add, Range};

use afterpass_protocol::TextEdit;
use afterpass_workspace::{Hunk, Text};

use crate::results::pattern;

/// What some lines hold, less what formatters add and drop. Lines with equal tallies can stand in
/// for each other without leaving a bracket or a string open, or losing a word.
#[derive(Clone, Copy, Default, PartialEq)]
struct Tally {
    /// Order does not count, since formatters sort imports.
    content: u64,
    depth: i64,
    /// One bit for each kind of quote that is open.
    quotes: u8,
}

impl Tally {
    fn of(text: &str) -> Self {
        let mut tally = Self::default();
        for letter in text.chars() {
            match letter {
                '(' | '[' | '{' => tally.depth += 1,
                ')' | ']' | '}' => tally.depth -= 1,
                '"' => tally.quotes ^= 1,
                '\'' => tally.quotes ^= 2,
                '`' => tally.quotes ^= 4,
                ',' | ';' | '\\' | '.' | '0' => {}
                _ if letter.is_whitespace() => {}
                _ => tally.content += u64::from(letter.to_ascii_lowercase()).pow(2) | 1 << 20,
            }
        }
        tally
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (content, depth) = (self.content + other.content, self.depth + other.depth);
        Self { content, depth, quotes: self.quotes ^ other.quotes }
    }
}

/// In order. Together they turn `text` into `formatted`, but for line ends.
pub(super) fn pieces(text: &Text, formatted: &Text) -> Vec<Hunk> {
    let hunks = text.diff(formatted);
    let tallies = |hunk: &Hunk| {
        (Tally::of(text.lines(hunk.old.clone())), Tally::of(formatted.lines(hunk.new.clone())))
    };
    let (mut pieces, mut rest) = (Vec::new(), &hunks[..]);
    while let Some(first) = rest.first() {
        // A diff may cut one rewrite in two, at a line that happens to stay.
        let sums = || {
            rest.iter().map(tallies).scan(<(Tally, Tally)>::default(), |sum, (old, new)| {
                *sum = (sum.0 + old, sum.1 + new);
                Some(*sum)
            })
        };
        let even = sums().position(|(old, new)| old == new);
        let closed = || sums().position(|(a, b)| (a.depth, a.quotes) == (b.depth, b.quotes));
        let last = even.or_else(closed).unwrap_or(rest.len() - 1);
        let whole = Hunk {
            old: first.old.start..rest[last].old.end,
            new: first.new.start..rest[last].new.end,
        };
        if even.is_some() {
            split(text, formatted, whole, &mut pieces);
        } else {
            pieces.push(whole);
        }
        rest = &rest[last + 1..];
    }
    pieces.retain(|it| {
        !text.lines(it.old.clone()).lines().eq(formatted.lines(it.new.clone()).lines())
    });
    let (end, new_end) = (text.line_count() + 1, formatted.line_count() + 1);
    if !text.as_str().ends_with('\n')
        && formatted.as_str().ends_with('\n')
        && end > 1
        && pieces.last().is_none_or(|last| last.old.end < end)
    {
        pieces.push(Hunk { old: end - 1..end, new: new_end - 1..new_end });
    }
    pieces
}

/// Cuts wherever both sides have said the same so far. Blank lines make pieces of their own.
fn split(text: &Text, formatted: &Text, whole: Hunk, pieces: &mut Vec<Hunk>) {
    let (mut old, mut new) = (whole.old.start, whole.new.start);
    let blanks = |text: &Text, lines: Range<u32>| {
        lines.take_while(|&line| text.line(line).trim().is_empty()).count() as u32
    };
    let runs_on = |text: &Text, next: u32| {
        text.line(next - 1).ends_with('\\') || text.line(next).trim_start().starts_with([',', ';'])
    };
    while old < whole.old.end || new < whole.new.end {
        let start = (old, new);
        old += blanks(text, old..whole.old.end);
        new += blanks(formatted, new..whole.new.end);
        let (mut said, mut now_said) = <(Tally, Tally)>::default();
        let mut is_cut = (old, new) != start;
        while !is_cut && (old < whole.old.end || new < whole.new.end) {
            let next =
                (said + Tally::of(text.line(old)), now_said + Tally::of(formatted.line(new)));
            let is_old_behind =
                (said.content, next.0.content) <= (now_said.content, next.1.content);
            if old < whole.old.end && (new == whole.new.end || is_old_behind) {
                (said, old) = (next.0, old + 1);
            } else {
                (now_said, new) = (next.1, new + 1);
            }
            is_cut = said == now_said
                && old > start.0
                && new > start.1
                && !runs_on(text, old)
                && !runs_on(formatted, new);
        }
        pieces.push(Hunk { old: start.0..old, new: start.1..new });
    }
}

/// Where indentation has a meaning, a block is indented anew whole or not at all. Gives those of
/// `taken` that would tear one.
pub(super) fn tearing(text: &Text, formatted: &Text, taken: &[Hunk], left: &[Hunk]) -> Vec<Hunk> {
    let reindents = |piece: &&Hunk| {
        let (old, new) = (text.line(piece.old.start), formatted.line(piece.new.start));
        let indentation = |line: &str| line[..line.len() - line.trim_start().len()].to_owned();
        let is_code = !piece.old.is_empty() && !piece.new.is_empty() && !old.trim().is_empty();
        is_code && indentation(old) != indentation(new)
    };
    let starts_block = pattern!(r"^((async|def|class|if|for|while|try|with|match)\b|[\w-]+:)");
    let block =
        |piece: &Hunk| (1..=piece.old.start).rfind(|&it| starts_block.is_match(text.line(it)));
    let fixed: Vec<_> = left.iter().filter(reindents).map(block).collect();
    taken.iter().filter(reindents).filter(|piece| fixed.contains(&block(piece))).cloned().collect()
}

/// With the line ends that the file has there.
pub(super) fn edit(file: &str, text: &Text, formatted: &Text, piece: &Hunk) -> TextEdit {
    let nearby = [piece.old.start, piece.old.start - 1].map(|line| text.lines(line..line + 1));
    let is_crlf =
        nearby.iter().find(|it| it.ends_with('\n')).is_some_and(|it| it.ends_with("\r\n"));
    let ending = if is_crlf { "\r\n" } else { "\n" };
    let lines = formatted.lines(piece.new.clone()).lines();
    let (start, end) = (text.line_start(piece.old.start), text.line_start(piece.old.end));
    let (from, to) = (text.position(start), text.position(end));
    // After a last line without an end, a new line needs one first.
    let lead = if from.column > 1 { ending } else { "" };
    TextEdit {
        file: file.to_owned(),
        line: from.line,
        column: from.column,
        end_line: to.line,
        end_column: to.column,
        new_text: [lead].into_iter().chain(lines.flat_map(|line| [line, ending])).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(content: &str) -> Text {
        Text::decode(content.into()).unwrap()
    }

    /// The old lines of each piece. All of them together must give the formatted text.
    fn cuts(old: &str, new: &str) -> Vec<(u32, u32)> {
        let (old, new) = (text(old), text(new));
        let pieces = pieces(&old, &new);
        let edits: Vec<_> = pieces.iter().map(|piece| edit("a", &old, &new, piece)).collect();
        assert_eq!(String::from_utf8(old.edited(&edits).unwrap()).unwrap(), new.as_str());
        pieces.iter().map(|piece| (piece.old.start, piece.old.end)).collect()
    }

    #[test]
    fn neighbours_are_told_apart() {
        assert_eq!(cuts("a=1\nb='x'\n", "a = 1\nb = \"x\"\n"), [(1, 2), (2, 3)]);
        assert_eq!(cuts("f(a,b)\nc=1\n", "f(\n  a,\n  b,\n)\nc = 1\n"), [(1, 2), (2, 3)]);
        assert_eq!(cuts("a=1\nb=2\n", "a = 1\n\n\nb = 2\n"), [(1, 2), (2, 2), (2, 3)]);
        assert_eq!(cuts("if(a){\nb()}\nc=1\n", "if (a) {\n  b();\n}\nc = 1;\n").len(), 3);
        assert_eq!(cuts("a\r\nb", "a\r\nb\r\n"), [(2, 3)]);
    }

    #[test]
    fn one_rewrite_stays_one_piece() {
        assert_eq!(cuts("f(a,\n  b)\n", "f(a, b)\n"), [(1, 3)]);
        assert_eq!(cuts("x = a +\n  b\n", "x = a\n  + b\n"), [(1, 3)]);
        assert_eq!(cuts("x = a \\\n  + b\n", "x = (\n  a\n  + b\n)\n"), [(1, 3)]);
        assert_eq!(cuts("'''a\nb\nc'''\n", "\"\"\"a\nb\nc\"\"\"\n"), [(1, 4)]);
        assert_eq!(cuts("use c;\nuse a;\nuse b;\n", "use a;\nuse b;\nuse c;\n"), [(1, 4)]);
        assert_eq!(cuts("[ a\n, b ]\n", "[a,\nb]\n"), [(1, 3)]);
        assert_eq!(cuts("T = a |\n  b\n", "T =\n  | a\n  | b\n"), [(1, 3)]);
    }

    #[test]
    fn a_block_is_not_indented_in_part() {
        let old = text("def f():\n  a\n  b\ndef g():\n  c\n");
        let new = text("def f():\n    a\n    b\ndef g():\n    c\n");
        let all = pieces(&old, &new);
        assert_eq!(tearing(&old, &new, &all[1..], &all[..1]), all[1..2]);
    }
}
