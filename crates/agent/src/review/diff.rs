//! A file's diff with the lines of head, as a reviewer reads it and as its quotes are looked up.

use std::ops::RangeInclusive;

use afterpass_workspace::{ChangedFile, Text};

const CONTEXT: u32 = 3;

#[derive(Clone)]
pub struct FileDiff {
    pub file: ChangedFile,
    pub hunks: Vec<Vec<Row>>,
}

#[derive(Clone)]
pub struct Row {
    /// `+`, `-` or a space.
    pub sign: char,
    /// In head. A removed line has that of the line after it.
    pub line: u32,
    /// In the base, for a removed line.
    pub old_line: Option<u32>,
    pub text: String,
}

impl FileDiff {
    /// `mask` keeps every line where it is. A line whose secret alone changed still shows as changed.
    pub fn new(
        file: &ChangedFile,
        (old, new): &(Text, Text),
        mask: &dyn Fn(&str) -> String,
    ) -> Self {
        let [before, after] =
            [old, new].map(|text| Text::decode(mask(text.as_str()).into()).unwrap_or_default());
        let row =
            |sign, line| Row { sign, line, old_line: None, text: after.line(line).to_owned() };
        let changes = old.diff(new);
        let groups = changes.chunk_by(|one, next| next.new.start - one.new.end <= 2 * CONTEXT);
        let hunks = groups.map(|group| {
            let (mut rows, mut next) =
                (Vec::new(), group[0].new.start.saturating_sub(CONTEXT).max(1));
            for change in group {
                rows.extend((next..change.new.start).map(|line| row(' ', line)));
                rows.extend(change.old.clone().map(|line| Row {
                    sign: '-',
                    line: change.new.start,
                    old_line: Some(line),
                    text: before.line(line).to_owned(),
                }));
                rows.extend(change.new.clone().map(|line| row('+', line)));
                next = change.new.end;
            }
            rows.extend((next..(next + CONTEXT).min(new.line_count() + 1)).map(|it| row(' ', it)));
            rows
        });
        Self { file: file.clone(), hunks: hunks.collect() }
    }

    pub fn path(&self) -> &str {
        self.file.name()
    }

    pub(super) fn render(&self) -> String {
        let fate = match (&self.file.old_path, &self.file.path) {
            (None, _) => " (new)".to_owned(),
            (_, None) => " (deleted)".to_owned(),
            (Some(old), Some(new)) if old != new => format!(" (was {old})"),
            _ if self.hunks.is_empty() => " (only its mode or its line ends changed)".to_owned(),
            _ => String::new(),
        };
        let hunks = self.hunks.iter().map(|rows| String::from_iter(rows.iter().map(Row::render)));
        format!("File: {}{fate}\n{}", self.path(), Vec::from_iter(hunks).join("...\n"))
    }
}

impl Row {
    pub(super) fn render(&self) -> String {
        format!("{}|{}{}\n", self.line, self.sign, self.text)
    }
}

/// The lines of head from the first row that changed to the last.
pub fn changed_lines(rows: &[Row]) -> RangeInclusive<u32> {
    let mut lines = rows.iter().filter(|row| row.sign != ' ').map(|row| row.line);
    let first = lines.next().unwrap_or(1);
    first..=lines.next_back().unwrap_or(first)
}
