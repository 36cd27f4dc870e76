//! One file of the user's working tree.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use afterpass_protocol::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::disk::{self, failed_to, folders_of, if_present};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Version {
    #[serde(with = "hex")]
    pub bytes: Vec<u8>,
    /// `None` for a new file, which gets the usual mode.
    pub mode: Option<u32>,
}

pub(super) fn bytes_of(version: &Option<Version>) -> Option<&[u8]> {
    version.as_ref().map(|version| version.bytes.as_slice())
}

/// `None` if it does not exist. Refuses all but a plain file in plain folders under `root`.
pub(super) fn read(root: &Path, path: &str) -> Result<Option<Version>> {
    disk::require_inside(path)?;
    for part in folders_of(path).chain([path]) {
        let location = root.join(part);
        let metadata = if_present(location.symlink_metadata());
        let problem = match metadata.map_err(failed_to("read", &location))? {
            None => return Ok(None),
            Some(it) if it.is_symlink() => "is a symbolic link",
            Some(it) if part == path && !it.is_file() => "is not a regular file",
            Some(it) if part != path && !it.is_dir() => "is not a folder",
            Some(_) => continue,
        };
        let cause = format!("{path} cannot be written: {part} {problem}");
        return Err(Error::new(ErrorKind::Refused, cause, "Make this edit by hand."));
    }
    let location = root.join(path);
    let (bytes, metadata) = disk::read_regular(&location).map_err(failed_to("read", &location))?;
    Ok(Some(Version { bytes, mode: Some(metadata.mode() & 0o7777) }))
}

/// Writes `version` to `spare`, from where a rename can put it at `location`.
pub(super) fn stage(spare: &Path, location: &Path, version: &Version) -> io::Result<()> {
    fs::create_dir_all(spare.parent().unwrap_or(spare))?;
    let mode = version.mode.map_or(0o666, |_| 0o600);
    let mut file = File::options().write(true).create_new(true).mode(mode).open(spare)?;
    file.write_all(&version.bytes)?;
    if let Ok(old) = location.symlink_metadata() {
        // Only root can give a file away, and root in a container is who needs to.
        let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
    }
    if let Some(mode) = version.mode {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    file.sync_all()
}

/// Removes the folders around `path` that are empty, as git does.
pub(super) fn prune_folders(root: &Path, path: &str) {
    for folder in folders_of(path).rev() {
        if if_present(fs::remove_dir(root.join(folder))).is_err() {
            break;
        }
    }
}
