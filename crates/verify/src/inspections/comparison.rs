//! Where the lines of a change's base went in its head.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use afterpass_workspace::{Change, Hunk, Snapshot, Text};

pub(super) struct Comparison<'a> {
    /// By their path in head, or in the base if they were deleted.
    files: HashMap<&'a str, Edited<'a>>,
    renamed: HashMap<&'a str, &'a str>,
}

pub(super) struct Edited<'a> {
    pub old_path: Option<&'a str>,
    pub old: Text,
    pub new: Text,
    pub hunks: Vec<Hunk>,
}

/// Empty where there is no such text file.
pub(super) fn text_of(snapshot: &Snapshot, path: &str) -> Text {
    let is_file = snapshot.get(path).is_some_and(|entry| entry.kind.is_file());
    is_file.then(|| Text::decode(snapshot.read(path).ok()?)).flatten().unwrap_or_default()
}

impl<'a> Comparison<'a> {
    pub fn of(change: &'a Change) -> Self {
        let (mut files, mut renamed) = (HashMap::new(), HashMap::new());
        for file in &change.files {
            let (old_path, path) = (file.old_path.as_deref(), file.path.as_deref());
            let old = old_path.map(|path| text_of(&change.base, path)).unwrap_or_default();
            let new = path.map(|path| text_of(&change.head, path)).unwrap_or_default();
            let edited = Edited { old_path, hunks: old.diff(&new), old, new };
            files.insert(path.or(old_path).unwrap_or_default(), edited);
            renamed.extend(old_path.zip(path).filter(|(old, new)| old != new));
        }
        Self { files, renamed }
    }

    /// `None` for a file that the change left alone.
    pub fn edited(&self, path: &str) -> Option<&Edited<'a>> {
        self.files.get(path)
    }

    pub fn path_in_head<'p>(&'p self, old_path: &'p str) -> &'p str {
        self.renamed.get(old_path).copied().unwrap_or(old_path)
    }

    pub fn path_in_base<'p>(&'p self, path: &'p str) -> Option<&'p str> {
        self.edited(path).map_or(Some(path), |edited| edited.old_path)
    }

    pub fn wrote(&self, path: &str, lines: RangeInclusive<u32>) -> bool {
        self.edited(path).is_some_and(|it| lines.into_iter().any(|line| it.wrote(line)))
    }

    /// Without their indentation. Code that was moved starts from one of these.
    pub fn removed_lines(&self) -> HashSet<&str> {
        let files = self.files.values();
        let hunks = files.flat_map(|it| it.hunks.iter().map(|hunk| it.old.lines(hunk.old.clone())));
        hunks.flat_map(str::lines).map(str::trim).collect()
    }
}

impl Edited<'_> {
    pub fn wrote(&self, line: u32) -> bool {
        let next = self.hunks.partition_point(|hunk| hunk.new.end <= line);
        self.hunks.get(next).is_some_and(|hunk| hunk.new.contains(&line))
    }

    /// Whether lines were only deleted before one of `lines`.
    pub fn deleted_before(&self, lines: RangeInclusive<u32>) -> bool {
        self.hunks.iter().any(|hunk| hunk.new.is_empty() && lines.contains(&hunk.new.start))
    }

    /// Where a line of the base is now, or else the hunk that took it away.
    pub fn fate(&self, old_line: u32) -> Result<u32, &Hunk> {
        let started = self.hunks.partition_point(|hunk| hunk.old.start <= old_line);
        match started.checked_sub(1).map(|index| &self.hunks[index]) {
            Some(hunk) if old_line < hunk.old.end => Err(hunk),
            Some(hunk) => Ok(hunk.new.end + (old_line - hunk.old.end)),
            None => Ok(old_line),
        }
    }
}
