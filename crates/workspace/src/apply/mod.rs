//! Writes a clean-up into the user's working tree: all of it, or none.

#[cfg(test)]
mod crash_tests;
mod journal;
mod merge;
mod receipts;
mod target;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, ErrorKind, Result};

use crate::disk::{self, failed_to};
use crate::{Home, Repository};
use journal::{Journal, Step};
use merge::Conflict;
use receipts::Receipts;
use target::{Version, bytes_of};

const JOURNAL_FILE: &str = "journal.json";

/// `None` is a file that does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdit {
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Applied {
    /// Every file that was changed, created or deleted.
    pub written: Vec<String>,
    /// Those of them that had other edits, which were kept.
    pub merged: Vec<String>,
}

/// Merges `edits` with whatever the user has done since. To undo, swap `before` and `after`.
pub fn apply_edits(home: &Home, repository: &Repository, edits: &[FileEdit]) -> Result<Applied> {
    let root = repository.require_root()?;
    let records = records_folder(home, repository);
    let journal_file = records.join(JOURNAL_FILE);
    let _lock = lock(&records)?;
    roll_back(root, &journal_file)?;

    let receipts = Receipts(records.join("receipts"));
    let (mut applied, mut steps) = (Applied::default(), Vec::new());
    for (edit, step) in plan(root, edits, &receipts)? {
        receipts.keep(edit, &step)?;
        let as_lf = |bytes: Option<&[u8]>| bytes.map(|it| crate::content::with_line_ends(it, "\n"));
        if as_lf(bytes_of(&step.old)) != as_lf(edit.before.as_deref()) {
            applied.merged.push(edit.path.clone());
        }
        applied.written.push(edit.path.clone());
        steps.push(step);
    }
    if !steps.is_empty()
        && let Err(error) =
            Journal::new(steps, head(repository)).commit(root, &journal_file, &mut || Ok(()))
    {
        return Err(match roll_back(root, &journal_file) {
            Ok(()) => error,
            Err(second) => Error { cause: format!("{error}; then {second}"), ..second },
        });
    }
    Ok(applied)
}

/// Rolls back an apply that was killed half-way, if there is one.
pub fn recover(home: &Home, repository: &Repository) -> Result<()> {
    let records = records_folder(home, repository);
    let journal_file = records.join(JOURNAL_FILE);
    let Some(root) = repository.root().filter(|_| journal_file.exists()) else { return Ok(()) };
    let _lock = lock(&records)?;
    roll_back(root, &journal_file)
}

/// The same unasked, so only where that can surprise nobody. It may also complete the apply.
pub fn recover_if_untouched(home: &Home, repository: &Repository) -> Result<()> {
    let records = records_folder(home, repository);
    let journal_file = records.join(JOURNAL_FILE);
    let Some(root) = repository.root().filter(|_| journal_file.exists()) else { return Ok(()) };
    let _lock = lock(&records)?;
    // A damaged journal is for the next write to report.
    let journal = Journal::load(&journal_file).unwrap_or_default();
    journal.map_or(Ok(()), |it| it.settle_if_untouched(root, &journal_file, head(repository)))
}

fn head(repository: &Repository) -> Option<String> {
    repository.git().ask(&["rev-parse", "--quiet", "--verify", "HEAD"]).ok()?
}

fn records_folder(home: &Home, repository: &Repository) -> PathBuf {
    home.state_dir().join("apply").join(repository.worktree_key())
}

fn lock(records: &Path) -> Result<File> {
    let path = records.join("lock");
    let file = disk::open_lock_file(&path)?;
    file.lock().map_err(failed_to("lock", &path))?;
    Ok(file)
}

fn roll_back(root: &Path, journal_file: &Path) -> Result<()> {
    let journal = Journal::load(journal_file)?;
    journal.map_or(Ok(()), |journal| journal.roll_back(root, journal_file, &mut || Ok(())))
}

/// Leaves out the edits that are already made.
fn plan<'a>(
    root: &Path,
    edits: &'a [FileEdit],
    receipts: &Receipts,
) -> Result<Vec<(&'a FileEdit, Step)>> {
    let (mut steps, mut conflicts, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for edit in edits {
        let path = &edit.path;
        if !seen.insert(path) {
            let cause = format!("the patch edits {path} twice");
            return Err(Error::new(ErrorKind::Refused, cause, "Join the two edits into one."));
        }
        let old = target::read(root, path)?;
        let mut mode = old.as_ref().and_then(|old| old.mode);
        let merged = match receipts.find(edit, bytes_of(&old)) {
            Some(earlier) => {
                mode = mode.or(earlier.mode);
                Ok(Some(earlier.bytes))
            }
            None => merge::merge(edit.before.as_deref(), edit.after.as_deref(), bytes_of(&old)),
        };
        match merged.map(|bytes| bytes.map(|bytes| Version { bytes, mode })) {
            Ok(new) if new == old => {}
            Ok(new) => steps.push((edit, Step { path: path.clone(), old, new })),
            Err(conflict) => conflicts.push(describe(path, &conflict)),
        }
    }
    if conflicts.is_empty() {
        return Ok(steps);
    }
    Err(Error::new(
        ErrorKind::Conflict,
        format!("nothing was written, as later edits conflict in {}", conflicts.join("; ")),
        "Take those edits back and try again, or run `afterpass clean` for a fresh patch.",
    ))
}

fn describe(path: &str, conflict: &Conflict) -> String {
    match conflict {
        Conflict::Whole(why) => format!("{path} ({why})"),
        Conflict::Lines(ranges) => {
            let places = ranges.iter().map(|lines| match lines.len() {
                0 | 1 => format!("{path}:{}", lines.start),
                _ => format!("{path}:{}-{}", lines.start, lines.end - 1),
            });
            places.collect::<Vec<_>>().join(", ")
        }
    }
}
