//! Two snapshots, and the files that differ between them.

mod attributes;
mod base;
mod branches;
mod past;
mod renames;

use std::collections::HashSet;

use afterpass_protocol::{ChangeSpec, ChangeSummary, Result};
use rayon::prelude::*;

use crate::Repository;
use crate::snapshot::LARGE_FILE;
use crate::{Snapshot, Text};

pub(crate) use base::{commit_messages, select};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChangedFile {
    /// `None` if the file was added.
    pub old_path: Option<String>,
    /// `None` if the file was deleted.
    pub path: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Change {
    pub base: Snapshot,
    pub head: Snapshot,
    /// Sorted by path, or by old path if deleted.
    pub files: Vec<ChangedFile>,
    pub summary: ChangeSummary,
    /// Sentences about differences that are not in `files`.
    pub not_verified: Vec<String>,
    /// Set if the working tree was clean, and the last commit was taken in its place.
    clean_at: Option<ChangeSummary>,
    /// Where to find its commits.
    pub(crate) origin: Option<(Repository, ChangeSpec)>,
}

impl ChangedFile {
    /// Its path, or the one that it had.
    pub fn name(&self) -> &str {
        self.path.as_deref().or(self.old_path.as_deref()).unwrap_or_default()
    }
}

impl Change {
    /// Keeps what `summary` says about the two revisions, and works out the rest.
    pub fn between(base: Snapshot, head: Snapshot, summary: ChangeSummary) -> Result<Self> {
        let (mut deleted, mut added, mut files) = (Vec::new(), Vec::new(), Vec::new());
        let file = |old: Option<&str>, new: Option<&str>| ChangedFile {
            old_path: old.map(str::to_owned),
            path: new.map(str::to_owned),
        };
        for path in base.differences(&head) {
            match (base.get(path), head.get(path)) {
                (None, _) => added.push(path),
                (_, None) => deleted.push(path),
                _ => files.push(file(Some(path), Some(path))),
            }
        }
        let renamed = renames::find(&base, &deleted, &head, &added)?;
        let moved_away: HashSet<_> = renamed.values().collect();
        deleted.retain(|path| !moved_away.contains(path));
        files.extend(added.iter().map(|&path| file(renamed.get(path).copied(), Some(path))));
        files.extend(deleted.iter().map(|&path| file(Some(path), None)));
        files.sort_by(|one, other| one.name().cmp(other.name()));

        let counts = files.par_iter().map(|file| count_lines(&base, &head, file));
        let (lines_added, lines_removed) = counts.try_reduce(
            || (0, 0),
            |a: (u32, u32), b| Ok((a.0.saturating_add(b.0), a.1.saturating_add(b.1))),
        )?;
        let summary = ChangeSummary {
            files: files.iter().map(|file| file.name().to_owned()).collect(),
            renamed: renamed.iter().map(|(&new, &old)| (new.into(), old.into())).collect(),
            deleted: deleted.iter().map(|&path| path.into()).collect(),
            lines_added,
            lines_removed,
            ..summary
        };
        let not_verified = base.unseen_differences(&head);
        Ok(Self { base, head, files, summary, not_verified, clean_at: None, origin: None })
    }

    /// Whether it has commits, and `git revert` made them all. It runs git.
    pub fn is_revert(&self) -> bool {
        self.all_messages(|it| it.contains("This reverts commit "))
    }

    /// Whether it has commits, and that holds for the message of each. It runs git.
    pub fn all_messages(&self, holds: impl Fn(&str) -> bool) -> bool {
        let Some((repository, spec)) = &self.origin else { return false };
        let messages = repository.commit_messages(spec, self).unwrap_or_default();
        !messages.is_empty() && messages.iter().all(|it| holds(it))
    }

    /// The same base, against another head.
    pub fn with_head(&self, head: Snapshot) -> Result<Self> {
        let change = Self::between(self.base.clone(), head, self.summary.clone())?;
        Ok(Self { origin: self.origin.clone(), ..change })
    }

    /// The change that there would be if these files were saved.
    pub fn with_unsaved(&self, files: Vec<(String, Vec<u8>)>) -> Result<Self> {
        if files.is_empty() {
            return Ok(self.clone());
        }
        let head = self.head.with_files(files.into_iter().map(|(path, bytes)| (path, Some(bytes))));
        match &self.clean_at {
            Some(summary) => Self::between(self.head.clone(), head, summary.clone()),
            None => self.with_head(head),
        }
    }

    /// Both versions of a file; one that is absent is empty. `None` if either is a link, a
    /// submodule, binary or very large.
    pub fn texts(&self, file: &ChangedFile) -> Result<Option<(Text, Text)>> {
        let side = |snapshot, path: &Option<String>| match path {
            Some(path) => text_of(snapshot, path),
            None => Ok(Some(Text::default())),
        };
        Ok(side(&self.base, &file.old_path)?.zip(side(&self.head, &file.path)?))
    }

    /// Those of `paths` that head's `.gitattributes` files mark as generated or vendored.
    pub fn marked_generated(&self, paths: &[&str]) -> Result<HashSet<String>> {
        attributes::marked_generated(&self.head, paths)
    }
}

/// `None` for a link, a submodule, and a binary or large file.
fn text_of(snapshot: &Snapshot, path: &str) -> Result<Option<Text>> {
    let is_file = snapshot.get(path).is_some_and(|entry| entry.kind.is_file());
    if !is_file || snapshot.size(path)? > LARGE_FILE {
        return Ok(None);
    }
    Ok(Text::decode(snapshot.read(path)?))
}

/// Added and removed.
fn count_lines(base: &Snapshot, head: &Snapshot, file: &ChangedFile) -> Result<(u32, u32)> {
    let (old_path, path) = (file.old_path.as_deref(), file.path.as_deref());
    if old_path.and_then(|path| base.get(path)) == path.and_then(|path| head.get(path)) {
        return Ok((0, 0));
    }
    let side = |snapshot, path: Option<&str>| path.map(|path| text_of(snapshot, path)).transpose();
    Ok(match (side(base, old_path)?, side(head, path)?) {
        (Some(Some(old)), Some(Some(new))) => old.diff(&new).iter().fold((0, 0), |sum, hunk| {
            (sum.0 + hunk.new.len() as u32, sum.1 + hunk.old.len() as u32)
        }),
        (None, Some(Some(new))) => (new.line_count(), 0),
        (Some(Some(old)), None) => (0, old.line_count()),
        _ => (0, 0),
    })
}
