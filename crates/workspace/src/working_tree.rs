//! Takes a snapshot of the working tree, reading only the files that the index cannot vouch for.

use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use afterpass_protocol::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};

use crate::content::{ContentId, Entry, EntryKind};
use crate::disk::{self, Stamp, if_present};
use crate::git::{self, IndexEntry, quote_path};
use crate::snapshot::{Item, LARGE_FILE, Snapshot, Source};
use crate::{Repository, installed};

/// For all changed files together. Past it they stay on disk, and are checked when read.
const MEMORY_LIMIT: u64 = 96 << 20;

struct Scan<'a> {
    repository: &'a Repository,
    root: &'a Path,
    index_written: (i64, i64),
    trusts_modes: bool,
    trusts_change_times: bool,
    bytes_held: AtomicU64,
}

struct Found {
    item: Item,
    /// Git may store other bytes than those on disk.
    may_convert: bool,
}

impl From<Item> for Found {
    fn from(item: Item) -> Self {
        Self { item, may_convert: false }
    }
}

pub(crate) fn scan(repository: &Repository) -> Result<Snapshot> {
    let index_file = fs::metadata(repository.index_file());
    let scan = Scan {
        repository,
        root: repository.require_root()?,
        index_written: index_file.map_or((0, 0), |metadata| Stamp::from(&metadata).modified),
        trusts_modes: !repository.is_turned_off("core.filemode"),
        trusts_change_times: !repository.is_turned_off("core.trustctime"),
        bytes_held: AtomicU64::new(0),
    };
    let is_sparse = repository.has_sparse_index();
    let (untracked, tracked) = git::together(
        || repository.git().list_untracked(is_sparse),
        || repository.index().map(|index| (scan.examine_index(&index), index)),
    );
    let ((tracked, index), untracked) = (tracked?, untracked?);
    let is_untracked = |path: &&[u8]| {
        let path = path.strip_suffix(b"/").unwrap_or(path);
        !is_sparse || index.binary_search_by_key(&path, |file| &file.path).is_err()
    };
    let installed = installed::folders(scan.root, git::records(&untracked), &index);
    let (nested, untracked): (Vec<_>, Vec<_>) = git::records(&untracked)
        .filter(|path| !installed.iter().any(|folder| installed::holds(folder, path)))
        .filter(is_untracked)
        .partition(|path| path.ends_with(b"/"));
    let added: Vec<_> = untracked.par_iter().map(|path| scan.examine(path, None)).collect();

    let skipped = |path, why: &str| format!("{} was skipped: {why}.", quote_path(path));
    let mut notes: Vec<_> =
        nested.iter().map(|path| skipped(path, "it is a git repository of its own")).collect();
    let unignored = "it holds installed dependencies, and belongs in .gitignore";
    notes.extend(installed.iter().map(|folder| skipped(folder, unignored)));
    let paths = (index.iter().map(|file| (file.path.as_slice(), Some(file.entry))))
        .chain(untracked.iter().map(|&path| (path, None)));
    let mut files = Vec::with_capacity(index.len() + untracked.len());
    for ((path, staged), found) in paths.zip(tracked.into_iter().chain(added)) {
        let found = found.unwrap_or_else(|error| {
            notes.push(skipped(path, &format!("it could not be read ({})", error.kind())));
            staged.map(|entry| Item::stored(entry).into())
        });
        files.extend(found.map(|found| (path, staged, found)));
    }
    scan.note_conversions(&mut files)?;
    let items = files.into_iter().map(|(path, _, found)| (path.to_vec(), found.item));
    Ok(Snapshot::new(repository, items, notes))
}

impl Scan<'_> {
    fn location(&self, path: &[u8]) -> PathBuf {
        self.root.join(OsStr::from_bytes(path))
    }

    fn examine_index(&self, index: &[IndexEntry]) -> Vec<io::Result<Option<Found>>> {
        fn folders(path: &[u8]) -> impl Iterator<Item = &[u8]> {
            (0..path.len()).filter(|&end| path[end] == b'/').map(|end| &path[..end])
        }
        // What lies behind a link is not in the working tree.
        let all: FxHashSet<_> = index.iter().flat_map(|file| folders(&file.path)).collect();
        let links: FxHashSet<_> =
            all.into_par_iter().filter(|folder| self.location(folder).is_symlink()).collect();
        let examine = |file: &IndexEntry| {
            let is_behind_link =
                !links.is_empty() && folders(&file.path).any(|folder| links.contains(folder));
            let found = if is_behind_link { None } else { self.examine(&file.path, Some(file))? };
            Ok(found.or_else(|| file.may_be_absent.then(|| Item::stored(file.entry).into())))
        };
        index.par_iter().map(examine).collect()
    }

    /// `None` if there is nothing that git could track.
    fn examine(&self, path: &[u8], staged: Option<&IndexEntry>) -> io::Result<Option<Found>> {
        let location = self.location(path);
        let Some(metadata) = if_present(location.symlink_metadata())? else { return Ok(None) };
        let staged_entry = staged.map(|file| file.entry);
        if metadata.is_dir() {
            let submodule = staged_entry.filter(|entry| entry.kind == EntryKind::Submodule);
            return Ok(submodule.map(|entry| self.submodule(&location, entry).into()));
        }
        if metadata.is_symlink() {
            let target = fs::read_link(&location)?.into_os_string().into_vec();
            let id = self.repository.format().blob_id(&target);
            let (entry, source) =
                (Entry { id, kind: EntryKind::Symlink }, Source::Memory(target.into()));
            return Ok(Some(Item { entry, source, converted: None }.into()));
        }
        if !metadata.is_file() {
            return Ok(None);
        }
        let kind = self.kind_of(&metadata, staged_entry.map(|entry| entry.kind));
        let stamp = Stamp::from(&metadata);
        match staged.filter(|file| self.is_as_staged(file, &stamp)) {
            Some(file) => {
                let (entry, source) =
                    (Entry { id: file.entry.id, kind }, Source::Disk { stamp, settled: true });
                Ok(Some(Item { entry, source, converted: None }.into()))
            }
            None => if_present(self.read(&location, kind, stamp, staged_entry.map(|it| it.id))),
        }
    }

    fn kind_of(&self, metadata: &Metadata, staged: Option<EntryKind>) -> EntryKind {
        match staged {
            Some(EntryKind::Symlink) if self.repository.is_turned_off("core.symlinks") => {
                EntryKind::Symlink
            }
            Some(EntryKind::Executable) if !self.trusts_modes => EntryKind::Executable,
            _ if self.trusts_modes && metadata.mode() & 0o100 != 0 => EntryKind::Executable,
            _ => EntryKind::File,
        }
    }

    fn is_as_staged(&self, file: &IndexEntry, now: &Stamp) -> bool {
        let then = &file.stamp;
        // Some writers of the index keep whole seconds, or no inode.
        let same_time = |then: (i64, i64), now: (i64, i64)| then == now || then == (now.0, 0);
        let same_inode = then.inode == 0 || then.inode as u32 == now.inode as u32;
        // Git sets the size to zero when it distrusts a stamp, and a file that is as young as the
        // index may have been written again within the clock's tick.
        let is_reliable = then.size != 0 && now.modified < self.index_written;
        is_reliable
            && !file.unmerged
            && !file.intent_to_add
            && then.size as u32 == now.size as u32
            && same_time(then.modified, now.modified)
            && (!self.trusts_change_times || same_inode && same_time(then.changed, now.changed))
    }

    fn read(
        &self,
        location: &Path,
        kind: EntryKind,
        stamp: Stamp,
        staged: Option<ContentId>,
    ) -> io::Result<Found> {
        let format = self.repository.format();
        let mut source = Source::Disk { stamp, settled: false };
        let (id, may_convert) = if stamp.size > LARGE_FILE {
            let id = format.streamed_blob_id(disk::open_regular(location)?, stamp.size)?;
            (id, staged.is_some())
        } else {
            let (bytes, _) = disk::read_regular(location)?;
            let id = format.blob_id(&bytes);
            let may_convert = bytes.contains(&b'\r')
                || str::from_utf8(&bytes).map_or(staged.is_some(), |text| text.contains("$Id:"));
            if staged != Some(id)
                && self.bytes_held.fetch_add(stamp.size, Ordering::Relaxed) < MEMORY_LIMIT
            {
                source = Source::Memory(bytes.into());
            }
            (id, may_convert)
        };
        let mut item = Item { entry: Entry { id, kind }, source, converted: None };
        if let Some(staged) = staged.filter(|&staged| staged != id)
            && self.is_lfs_pointer_to(staged, location, stamp.size)?
        {
            item.entry.id = staged;
            if let Source::Disk { settled, .. } = &mut item.source {
                *settled = true;
            }
        }
        Ok(Found { may_convert: may_convert && staged != Some(item.entry.id), item })
    }

    /// Filters are never run, but the result of this one is easy to work out.
    fn is_lfs_pointer_to(&self, blob: ContentId, location: &Path, size: u64) -> io::Result<bool> {
        if self.repository.setting("filter.lfs.clean").is_none() {
            return Ok(false);
        }
        let mut hasher = Sha256::new();
        io::copy(&mut disk::open_regular(location)?, &mut hasher)?;
        let digest = hex::encode(hasher.finalize());
        let pointer = format!(
            "version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {size}\n"
        );
        Ok(self.repository.format().blob_id(pointer.as_bytes()) == blob)
    }

    fn submodule(&self, location: &Path, staged: Entry) -> Item {
        let ask = || self.repository.git().for_nested(location).ask(&["rev-parse", "HEAD"]).ok()?;
        let checked_out = location.join(".git").exists().then(ask).flatten();
        let id = checked_out.and_then(ContentId::from_hex).unwrap_or(staged.id);
        Item::stored(Entry { id, ..staged })
    }

    /// Asks git what it would store, as only git knows every attribute and setting involved.
    fn note_conversions(&self, files: &mut [(&[u8], Option<Entry>, Found)]) -> Result<()> {
        let doubtful: Vec<_> = files.iter_mut().filter(|(.., found)| found.may_convert).collect();
        if doubtful.is_empty() {
            return Ok(());
        }
        let list: String = doubtful.iter().map(|(path, ..)| quote_path(path) + "\n").collect();
        // If a file has just vanished git stops early, and the rest count by their bytes.
        let git = self.repository.git();
        let output = git.output(&["hash-object", "--stdin-paths"], list.as_bytes())?;
        let ids = output.stdout.split(|&byte| byte == b'\n').map_while(ContentId::from_hex);
        for ((_, staged, Found { item, .. }), id) in doubtful.into_iter().zip(ids) {
            item.converted = Some(id).filter(|&id| id != item.entry.id);
            if staged.is_some_and(|staged| staged.id == id) {
                item.entry.id = id;
            }
        }
        Ok(())
    }
}
