//! A kept copy of a snapshot, in which the project's own commands can run.

mod expiry;
mod manifest;
mod sweep;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use afterpass_protocol::Result;
use rayon::prelude::*;

use crate::disk::{self, Stamp, failed_to, folders_of};
use crate::snapshot::Item;
use crate::{EntryKind, Home, Repository, Snapshot};
use manifest::{Manifest, Written};

const LOCK: &str = "lock";
const MANIFEST: &str = "manifest.json";

#[derive(Debug)]
pub struct Shadow {
    repository: Repository,
    slot: PathBuf,
    root: PathBuf,
    lock: File,
}

/// A file for the copy: the snapshot that has it, which may be a submodule's, and its path there.
struct Wanted<'a> {
    snapshot: &'a Snapshot,
    path: &'a str,
    item: &'a Item,
}

impl Shadow {
    /// Takes this worktree's first copy that nobody else is using.
    pub fn open(home: &Home, repository: &Repository) -> Result<Self> {
        Self::open_for("", home, repository)
    }

    /// The copies for one `purpose` never serve another.
    pub fn open_for(purpose: &str, home: &Home, repository: &Repository) -> Result<Self> {
        let shadows = home.cache_dir().join("shadows");
        let slots = shadows.join(repository.worktree_key());
        let mut number = 0;
        let (slot, lock) = loop {
            let slot = slots.join(format!("{purpose}{number}"));
            let lock = disk::open_lock_file(&slot.join(LOCK))?;
            match lock.try_lock() {
                Ok(()) => break (slot.canonicalize().map_err(failed_to("open", &slot))?, lock),
                Err(TryLockError::WouldBlock) => number += 1,
                Err(TryLockError::Error(error)) => return Err(failed_to("lock", &slot)(error)),
            }
        };
        expiry::note_use(&lock);
        expiry::remove_unused(&shadows);
        // Some tools take a project's name from its folder's.
        let name = repository.root().and_then(Path::file_name).unwrap_or(OsStr::new("repository"));
        let root = slot.join("tree").join(name);
        fs::create_dir_all(slot.join("tree")).map_err(failed_to("create", &slot))?;
        sweep::make_folder(&root)?;
        Ok(Self { repository: repository.clone(), slot, root, lock })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// A folder outside the copy that is kept and locked with it, for private build output.
    pub fn side_dir(&self) -> PathBuf {
        self.slot.join("side")
    }

    /// The user's checkout.
    pub fn origin(&self) -> Option<&Path> {
        self.repository.root()
    }

    /// Has the next `sync` start from nothing, so that no ignored file stays.
    pub fn distrust(&self) -> Result<()> {
        sweep::remove(&self.slot.join(MANIFEST))
    }

    /// Makes the copy equal to `snapshot`, whatever has happened in it. Ignored files stay.
    pub fn sync(&mut self, snapshot: &Snapshot) -> Result<()> {
        let mut parts = Vec::new();
        with_submodules(&self.repository, snapshot, String::new(), &mut parts)?;
        let (mut files, mut folders) = (BTreeMap::new(), BTreeSet::new());
        for (prefix, snapshot) in &parts {
            for (path, item) in snapshot.items() {
                let place = format!("{prefix}{path}");
                disk::require_inside(&place)?;
                if item.entry.kind == EntryKind::Submodule {
                    folders.insert(place);
                } else {
                    files.insert(place, Wanted { snapshot, path, item });
                }
            }
        }
        let holders: BTreeSet<_> =
            files.keys().chain(&folders).flat_map(|path| folders_of(path)).collect();
        let folders: BTreeSet<_> = folders.iter().map(String::as_str).chain(holders).collect();

        let manifest_file = self.slot.join(MANIFEST);
        let mut manifest = match Manifest::load(&manifest_file) {
            Some(manifest) => manifest,
            // Without it, a file of an earlier snapshot could pass for ignored build output.
            None => sweep::remove(&self.root).map(|()| Manifest::default())?,
        };
        // Outermost first, so that nothing below goes through a link.
        sweep::make_folder(&self.root)?;
        for folder in &folders {
            sweep::make_folder(&self.root.join(folder))?;
        }
        let obsolete = manifest.retire(|path| files.contains_key(path));
        for path in obsolete.iter().filter(|path| !folders.contains(path.as_str())) {
            sweep::remove_obsolete(&self.root, path, &folders)?;
        }

        let outdated = files.par_iter().filter_map(|(path, wanted)| {
            let stamp = self.root.join(path).symlink_metadata().ok().map(|it| Stamp::from(&it));
            (!manifest.vouches_for(path, wanted.item, stamp)).then_some((path, wanted, stamp))
        });
        let outdated: Vec<_> = outdated.collect();
        if !outdated.is_empty() || !obsolete.is_empty() {
            manifest.prepare(outdated.iter().map(|&(path, _, stamp)| (path.as_str(), stamp)));
            manifest.save(&manifest_file)?;
            let written = outdated.par_iter().map(|&(path, wanted, _)| {
                Ok((path.clone(), write(&self.root.join(path), wanted)?))
            });
            manifest.record(written.collect::<Result<_>>()?);
            manifest.save(&manifest_file)?;
        }
        let git = self.repository.git().with_work_tree(&self.root);
        sweep::remove_strays(&git, &self.root, &folders, &|path| files.contains_key(path))
    }
}

impl Drop for Shadow {
    /// Closing alone is not enough while a child that is just starting shares the descriptor.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

/// Adds `snapshot` and, below it, each submodule that the user has checked out.
fn with_submodules(
    repository: &Repository,
    snapshot: &Snapshot,
    prefix: String,
    parts: &mut Vec<(String, Snapshot)>,
) -> Result<()> {
    for (path, entry) in snapshot.entries().filter(|(_, it)| it.kind == EntryKind::Submodule) {
        let Some(submodule) = repository.submodule(path) else { continue };
        let commit = entry.id.to_string();
        let is_checked_out = submodule.git().ask(&["rev-parse", "HEAD"])?.as_ref() == Some(&commit);
        let content = if is_checked_out {
            submodule.working_tree()?
        } else {
            // A shallow submodule may lack that commit.
            submodule.commit_tree(&commit).or_else(|_| submodule.working_tree())?
        };
        with_submodules(&submodule, &content, format!("{prefix}{path}/"), parts)?;
    }
    parts.push((prefix, snapshot.clone()));
    Ok(())
}

/// Always a new file: the old one may be a link, soft or hard, to something else.
fn write(location: &Path, wanted: &Wanted) -> Result<Written> {
    let failed = failed_to("write", location);
    let entry = wanted.item.entry;
    sweep::remove(location)?;
    if entry.kind == EntryKind::Symlink {
        let target = wanted.snapshot.read(wanted.path)?;
        std::os::unix::fs::symlink(OsStr::from_bytes(&target), location).map_err(&failed)?;
    } else {
        let mode = if entry.kind == EntryKind::Executable { 0o777 } else { 0o666 };
        let file = File::options().write(true).create_new(true).mode(mode).open(location);
        let mut file = file.map_err(&failed)?;
        wanted.snapshot.copy(wanted.path, &mut file)?;
        // The kernel's own clock is coarse: it can lag, and give the next write the same time.
        file.set_modified(SystemTime::now()).map_err(&failed)?;
    }
    Ok(Written { entry, stamp: Stamp::from(&location.symlink_metadata().map_err(&failed)?) })
}
