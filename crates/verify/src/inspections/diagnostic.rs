//! One thing that a tool reported.

use afterpass_protocol::Severity;
use afterpass_workspace::Text;

use crate::results::pattern;

/// Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// The line and column after it, if the tool tells.
    pub end: Option<(u32, u32)>,
    pub tool: String,
    /// Empty if the tool has none for it.
    pub code: String,
    pub message: String,
    /// What the tool advises.
    pub help: Option<String>,
    pub severity: Severity,
    /// Its first line, without spaces.
    pub quote: String,
    /// The inspection that reported it. A build runs several tools.
    pub(super) source: String,
    pub(super) hides: Hides,
    pub(super) columns: Columns,
}

/// Where an error keeps its tool from looking further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hides {
    Nothing,
    File,
    Project,
}

/// What a tool counts for a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Columns {
    Characters,
    Utf16,
    Bytes,
    /// Characters, with a tab stop at every eighth.
    TabStops,
}

/// Tools word one problem differently. Reports of one topic at one place have one cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Unused,
    Print,
    Debugger,
    IgnoredError,
    CommentedOut,
    /// The code does not compile, or cannot work.
    Broken,
}

impl Diagnostic {
    /// `file` is as the tool spells it, or empty.
    pub(super) fn new(file: &str, (line, column): (u32, u32), code: &str, message: &str) -> Self {
        Self {
            file: file.to_owned(),
            line,
            column,
            end: None,
            tool: String::new(),
            code: code.to_owned(),
            message: message.trim().to_owned(),
            help: None,
            quote: String::new(),
            severity: Severity::Medium,
            source: String::new(),
            hides: Hides::Nothing,
            columns: Columns::Characters,
        }
    }

    /// By the word that the tool has for its level.
    pub(super) fn rated(self, level: &str) -> Self {
        let severity = match level {
            "error" if self.lint_topic().is_none() => Severity::High,
            "error" | "warning" => Severity::Medium,
            _ => Severity::Low,
        };
        Self { severity, ..self }
    }

    pub(super) fn hiding(self, hides: Hides) -> Self {
        Self { hides, severity: Severity::High, ..self }
    }

    pub fn last_line(&self) -> u32 {
        self.end.map_or(self.line, |(line, _)| line.max(self.line))
    }

    pub fn topic(&self) -> Option<Topic> {
        self.lint_topic().or((self.severity == Severity::High).then_some(Topic::Broken))
    }

    /// One such error brings others after it.
    pub fn is_syntax_error(&self) -> bool {
        match &*self.tool {
            "mypy" => self.code == "syntax",
            "pyright" | "pyright-langserver" => {
                self.code.is_empty() && self.severity == Severity::High
            }
            "tsc" => self.hides == Hides::Project && self.code.starts_with("TS1"),
            _ => self.hides == Hides::File || self.message.starts_with("syntax error"),
        }
    }

    fn lint_topic(&self) -> Option<Topic> {
        let codes = [
            (
                Topic::IgnoredError,
                pattern!(r"^(E722|S11[02]|SIM105|BLE001|no-empty|unused_must_use|errcheck)$"),
            ),
            (Topic::Print, pattern!(r"^(T20[13]|no-console|clippy::(print_std...|dbg_macro))$")),
            (Topic::Debugger, pattern!(r"^(T100|no-debugger)$")),
            (Topic::CommentedOut, pattern!(r"^ERA001$")),
            (
                Topic::Unused,
                pattern!(r"(?i:unused.?(import|var|class|func|priv))|^dead_code$|^ARG"),
            ),
        ];
        let says_unused = pattern!(
            r"\b(but|and) (\w+ ){0,3}(unused|not used|never (used|read))\b|is not accessed|is never used|are unused"
        );
        let by_code = codes.into_iter().find(|(_, codes)| codes.is_match(&self.code));
        by_code.map(|it| it.0).or(says_unused.is_match(&self.message).then_some(Topic::Unused))
    }

    /// The message without numbers, which may be lines, lengths or counts.
    pub fn gist(&self) -> String {
        pattern!(r"\b\d+\b").replace_all(&self.message, "#").into_owned()
    }

    /// With columns in characters, and inside `text`.
    pub(super) fn within(self, text: &Text) -> Self {
        let last = text.line_count().max(1);
        let place = |(line, column): (u32, u32)| {
            let column = if line > last { u32::MAX } else { column };
            let line = line.clamp(1, last);
            let mut counted = 1;
            let before = text.line(line).chars().take_while(|&letter| {
                counted += match self.columns {
                    Columns::Utf16 => letter.len_utf16() as u32,
                    Columns::Bytes => letter.len_utf8() as u32,
                    Columns::TabStops if letter == '\t' => 8 - (counted - 1) % 8,
                    Columns::Characters | Columns::TabStops => 1,
                };
                counted <= column
            });
            (line, before.count() as u32 + 1)
        };
        let (line, column) = place((self.line, self.column));
        let end = self.end.map(place).filter(|end| *end > (line, column));
        let quote = text.line(line).split_whitespace().collect();
        Self { line, column, end, quote, columns: Columns::Characters, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_become_characters_and_stay_inside_the_text() {
        let text = Text::decode("\té😀 x\r\n".into()).unwrap();
        let place = |columns, at| {
            let placed = Diagnostic { columns, ..Diagnostic::new("a", at, "", "") }.within(&text);
            (placed.line, placed.column)
        };
        assert_eq!(place(Columns::Characters, (1, 5)), (1, 5));
        assert_eq!(place(Columns::Utf16, (1, 6)), (1, 5));
        assert_eq!(place(Columns::Bytes, (1, 9)), (1, 5));
        assert_eq!(place(Columns::TabStops, (1, 12)), (1, 5));
        assert_eq!(place(Columns::Bytes, (0, 0)), (1, 1));
        assert_eq!(place(Columns::Bytes, (9, 1)), (1, 6));
    }
}
