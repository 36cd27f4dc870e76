//! The daemon's log. It names methods, times and kinds of errors, and never what a request held.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use afterpass_protocol::{Error, Result};
use afterpass_workspace::remove_old_files;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Of the log, and of the one before it.
const LARGEST: u64 = 1 << 20;
/// Every build and worktree has a log of its own, so those no longer written are removed.
const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 60 * 60);

pub fn start(path: &Path) -> Result<()> {
    if let Some(folder) = path.parent() {
        remove_old_files(folder, ".log", KEPT_FOR);
    }
    let log = Rotating::open(path, LARGEST)
        .map_err(|error| Error::io(format_args!("open {}", path.display()), error))?;
    // Libraries log whole messages, and those carry the caller's environment.
    let ours = Targets::new().with_target("afterpass", Level::INFO);
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(Mutex::new(log));
    tracing_subscriber::registry().with(lines).with(ours).init();
    // A panic's message may quote the user's text; its place is enough to find it.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "panicked");
    }));
    Ok(())
}

struct Rotating {
    path: PathBuf,
    file: File,
    length: u64,
    largest: u64,
}

impl Rotating {
    fn open(path: &Path, largest: u64) -> io::Result<Self> {
        let file = OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
        Ok(Self { path: path.to_owned(), length: file.metadata()?.len(), file, largest })
    }
}

impl Write for Rotating {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.length + line.len() as u64 > self.largest {
            // It fails if the log was deleted, and then there is nothing to keep.
            fs::rename(&self.path, self.path.with_extension("log.1")).ok();
            *self = Self::open(&self.path, self.largest)?;
        }
        self.file.write_all(line)?;
        self.length += line.len() as u64;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_newest_lines_are_kept_also_across_restarts() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("0.1.0-a.log");
        for lines in [&["1\n", "2\n", "3\n"][..], &["4\n", "5\n"]] {
            let mut log = Rotating::open(&path, 4).unwrap();
            lines.iter().for_each(|line| log.write_all(line.as_bytes()).unwrap());
        }
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        assert_eq!([read("0.1.0-a.log.1"), read("0.1.0-a.log")], ["3\n4\n", "5\n"]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
