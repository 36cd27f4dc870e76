//! Brings back the files that a packet speaks of, from a commit and diffs.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use afterpass_protocol::{Error, Result};

use crate::disk::{failed_to, require_inside};
use crate::{EntryKind, Repository, Snapshot, git};

impl Repository {
    /// `None` if this clone has no commit or tree with that id.
    pub fn snapshot_of(&self, id: &str) -> Option<Snapshot> {
        let is_id = id.len() >= 40 && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        is_id.then(|| self.commit_tree(id).ok())?
    }

    /// `None` if the diff does not fit. It is applied in a temporary folder.
    pub fn patched(&self, snapshot: &Snapshot, diff: &str) -> Result<Option<Snapshot>> {
        if diff.is_empty() {
            return Ok(Some(snapshot.clone()));
        }
        let folder =
            tempfile::tempdir().map_err(|it| Error::io("create a temporary folder", it))?;
        let git = self.git().outside_any_repository(folder.path());
        let listing = git.output(&["apply", "--numstat", "-z"], diff.as_bytes())?;
        let paths = git::records(&listing.stdout).flat_map(str::from_utf8);
        let paths: Vec<&str> = paths.filter_map(|row| row.splitn(3, '\t').nth(2)).collect();
        for &path in &paths {
            require_inside(path)?;
            if let Some(entry) = snapshot.get(path).filter(|it| it.kind != EntryKind::Submodule) {
                let place = folder.path().join(path);
                write(&place, entry.kind, &snapshot.read(path)?)
                    .map_err(failed_to("write", &place))?;
            }
        }
        if !git.output(&["apply", "--whitespace=nowarn"], diff.as_bytes())?.status.success() {
            return Ok(None);
        }
        let files = paths.iter().map(|&path| (path.to_owned(), read(&folder.path().join(path))));
        Ok(Some(snapshot.with_entries(files)))
    }
}

fn write(place: &Path, kind: EntryKind, bytes: &[u8]) -> std::io::Result<()> {
    place.parent().map(fs::create_dir_all).transpose()?;
    if kind == EntryKind::Symlink {
        // A file that becomes a link, or the reverse, is listed twice.
        return if place.is_symlink() { Ok(()) } else { symlink(OsStr::from_bytes(bytes), place) };
    }
    fs::write(place, bytes)?;
    let mode = if kind == EntryKind::Executable { 0o755 } else { 0o644 };
    fs::set_permissions(place, fs::Permissions::from_mode(mode))
}

fn read(place: &Path) -> Option<(EntryKind, Vec<u8>)> {
    if let Ok(target) = fs::read_link(place) {
        return Some((EntryKind::Symlink, target.into_os_string().into_vec()));
    }
    let is_executable = place.metadata().ok()?.permissions().mode() & 0o100 != 0;
    let kind = if is_executable { EntryKind::Executable } else { EntryKind::File };
    Some((kind, fs::read(place).ok()?))
}
