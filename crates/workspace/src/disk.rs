//! File operations that follow no symbolic link and leave nothing half-written.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use afterpass_protocol::{Error, ErrorKind, Result};
use rustix::fs::{Mode, OFlags};
use serde::{Deserialize, Serialize};

/// What changes when a file is written. Times are seconds and nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    pub modified: (i64, i64),
    pub changed: (i64, i64),
    pub inode: u64,
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
            inode: metadata.ino(),
        }
    }
}

/// For `map_err`: "could not `verb` `path`".
pub(crate) fn failed_to<'a>(verb: &'a str, path: &'a Path) -> impl Fn(io::Error) -> Error + 'a {
    move |error| Error::io(format_args!("{verb} {}", path.display()), error)
}

/// Turns "there is no such file" into `None`.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// Refuses a symbolic link, and does not wait on a named pipe.
pub(crate) fn open_regular(path: &Path) -> io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("not a regular file")) }
}

/// The bytes, and the metadata once they were read.
pub(crate) fn read_regular(path: &Path) -> io::Result<(Vec<u8>, Metadata)> {
    let mut file = open_regular(path)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok((bytes, file.metadata()?))
}

/// Creates the file and its folder if need be. The caller locks it.
pub(crate) fn open_lock_file(path: &Path) -> Result<File> {
    let open = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        File::options().create(true).append(true).open(path)
    };
    open().map_err(failed_to("open", path))
}

/// The folders that hold `path`, outermost first.
pub(crate) fn folders_of(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..slash])
}

/// Refuses a path that leaves the root or enters git's folder.
pub(crate) fn require_inside(path: &str) -> Result<()> {
    let escapes = |part: &str| matches!(part, "" | "." | "..") || part.eq_ignore_ascii_case(".git");
    if path.contains('\0') || path.split('/').any(escapes) {
        return Err(Error::new(
            ErrorKind::Refused,
            format!("{path:?} is not a path inside the working tree"),
            "Use a path from the repository's root, without `..` or `.git`.",
        ));
    }
    Ok(())
}

/// A reader, or a crash, sees the old bytes or the new. Creates missing folders, and keeps the
/// mode of a file that exists; a new file is private to the user.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    let write = || {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        if let Some(existing) = if_present(fs::metadata(path))? {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(path)?;
        sync_folder(folder);
        Ok(())
    };
    write().map_err(failed_to("write", path))
}

/// Housekeeping: removes the files in `folder` that were last written over `age` ago, and whose
/// names hold `part`. What cannot be removed now is left for the next time.
pub fn remove_old_files(folder: &Path, part: &str, age: Duration) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let modified = entry.metadata().and_then(|metadata| metadata.modified());
        let is_old = modified.is_ok_and(|modified| modified.elapsed().is_ok_and(|it| it > age));
        if is_old && entry.file_name().to_string_lossy().contains(part) {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Makes a rename outlast a power cut, on the file systems that can.
pub(crate) fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_old_files_with_the_name_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let day = Duration::from_secs(24 * 3600);
        for (name, age) in [("old.log", 2 * day), ("new.log", day / 2), ("old.lock", 2 * day)] {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_modified(std::time::SystemTime::now() - age).unwrap();
        }
        remove_old_files(folder.path(), ".log", day);
        let exists = ["old.log", "new.log", "old.lock"].map(|it| folder.path().join(it).exists());
        assert_eq!(exists, [false, true, true]);
    }
}
