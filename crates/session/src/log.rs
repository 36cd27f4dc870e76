//! The append-only log of a session, and the artifacts beside it.
//!
//! Whoever writes holds the file's lock, which the system frees when that process dies.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_workspace::write_atomically;
use sha2::{Digest, Sha256};

use crate::event::{Event, FORMAT};
use crate::store::create_private_folder;

pub const LOG_FILE: &str = "log.jsonl";
const READERS_TIME: Duration = Duration::from_secs(2);

/// The right to append.
pub struct Log {
    file: File,
    folder: PathBuf,
    /// The length of the whole lines.
    length: u64,
}

pub struct Contents {
    pub events: Vec<Event>,
    pub has_writer: bool,
}

impl Log {
    /// The folder appears with its first line written and its lock held, or not at all.
    pub fn create(folder: &Path, first: &Event) -> Result<Self> {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let draft = folder.with_file_name(format!(".{name}"));
        create_private_folder(&draft)?;
        let failed = |error| Error::io(format_args!("create {}", folder.display()), error);
        let mut options = OpenOptions::new();
        options.append(true).create_new(true).mode(0o600);
        let file = options.open(draft.join(LOG_FILE)).map_err(failed)?;
        file.lock().map_err(failed)?;
        let mut log = Self { file, folder: folder.to_owned(), length: 0 };
        log.append(first)?;
        fs::rename(&draft, folder).map_err(failed)?;
        Ok(log)
    }

    /// Waits for the lock, and returns the events so far.
    pub fn reopen(folder: &Path) -> Result<(Self, Vec<Event>)> {
        let file = open_to_append(folder)?;
        file.lock().map_err(|error| unopened(folder, error))?;
        Self::locked(file, folder)
    }

    /// Waits for readers, who are quick, and gives `None` if a writer stays.
    pub fn try_reopen(folder: &Path) -> Result<Option<(Self, Vec<Event>)>> {
        let (file, began) = (open_to_append(folder)?, Instant::now());
        while began.elapsed() < READERS_TIME {
            match file.try_lock() {
                Ok(()) => return Self::locked(file, folder).map(Some),
                Err(TryLockError::WouldBlock) => std::thread::sleep(READERS_TIME / 200),
                Err(TryLockError::Error(error)) => return Err(unopened(folder, error)),
            }
        }
        Ok(None)
    }

    fn locked(file: File, folder: &Path) -> Result<(Self, Vec<Event>)> {
        let (events, length) = parse(&file, &folder.join(LOG_FILE))?;
        Ok((Self { file, folder: folder.to_owned(), length }, events))
    }

    pub fn append(&mut self, event: &Event) -> Result<()> {
        let mut line = serde_json::to_vec(event).map_err(|e| Error::internal(e.to_string()))?;
        line.push(b'\n');
        // Cuts off what a crash or a full disk left of a line, which would spoil this one.
        self.file
            .set_len(self.length)
            .and_then(|()| self.file.write_all(&line))
            .and_then(|()| self.file.sync_data())
            .map_err(|error| {
                Error::io(format_args!("write to {}", self.folder.display()), error)
            })?;
        self.length += line.len() as u64;
        Ok(())
    }

    /// Returns the artifact's name.
    pub fn keep(&self, bytes: &[u8]) -> Result<String> {
        let (folder, name) = (self.folder.join("artifacts"), digest(bytes));
        if !folder.join(&name).exists() {
            create_private_folder(&folder)?;
            write_atomically(&folder.join(&name), bytes)?;
        }
        Ok(name)
    }
}

impl Drop for Log {
    /// Closing is not enough: a child that another thread is starting briefly shares the file.
    fn drop(&mut self) {
        self.file.unlock().ok();
    }
}

fn open_to_append(folder: &Path) -> Result<File> {
    let opened = OpenOptions::new().read(true).append(true).open(folder.join(LOG_FILE));
    opened.map_err(|error| unopened(folder, error))
}

fn unopened(folder: &Path, error: std::io::Error) -> Error {
    Error::io(format_args!("open {}", folder.join(LOG_FILE).display()), error)
}

/// Without reading the log.
pub fn has_writer(folder: &Path) -> bool {
    let lock = File::open(folder.join(LOG_FILE)).map(|file| file.try_lock_shared());
    matches!(lock, Ok(Err(TryLockError::WouldBlock)))
}

pub fn read(folder: &Path) -> Result<Contents> {
    let path = folder.join(LOG_FILE);
    let failed = |error| Error::io(format_args!("read {}", path.display()), error);
    let file = File::open(&path).map_err(failed)?;
    // The lock comes first: a writer that ends in between has by then logged its end.
    let has_writer = match file.try_lock_shared() {
        Ok(()) => false,
        Err(TryLockError::WouldBlock) => true,
        Err(TryLockError::Error(error)) => return Err(failed(error)),
    };
    Ok(Contents { events: parse(&file, &path)?.0, has_writer })
}

pub fn artifact(folder: &Path, name: &str) -> Result<Vec<u8>> {
    let path = folder.join("artifacts").join(name);
    let bytes = fs::read(&path).map_err(|error| damaged(&path, error))?;
    if digest(&bytes) != name {
        return Err(damaged(&path, "its content is not what was stored"));
    }
    Ok(bytes)
}

pub fn damaged(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("{} is damaged: {why}", path.display()),
        "Run `afterpass clean` for a new session. The damaged session's folder can be deleted.",
    )
}

/// Refuses a file whose `format` this version does not know.
pub fn require_known_format(json: &[u8], known: u64, path: &Path) -> Result<()> {
    let header: Option<serde_json::Value> = serde_json::from_slice(json).ok();
    match header.and_then(|header| header.get("format")?.as_u64()) {
        Some(format) if format > known => Err(Error::new(
            ErrorKind::Refused,
            format!("{} has format {format}, and this version reads {known}", path.display()),
            "A newer Afterpass wrote it. Upgrade to use it; it was left as it is.",
        )),
        _ => Ok(()),
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// The events, and how many bytes they take. A last line without its end was never logged.
fn parse(mut file: &File, path: &Path) -> Result<(Vec<Event>, u64)> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)
        .map_err(|error| Error::io(format_args!("read {}", path.display()), error))?;
    let (mut events, mut length) = (Vec::new(), 0);
    for line in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
        if events.is_empty() {
            require_known_format(line, FORMAT, path)?;
        }
        let event = serde_json::from_slice(line)
            .map_err(|_| damaged(path, format_args!("line {} is no event", events.len() + 1)))?;
        events.push(event);
        length += line.len() as u64;
    }
    Ok((events, length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_is_ignored_and_does_not_spoil_the_next() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("session");
        let mut log = Log::create(&folder, &Event::OutOfTime).unwrap();
        log.file.write_all(br#"{"event":"deci"#).unwrap();
        assert!(read(&folder).unwrap().has_writer);
        drop(log);
        assert!(!read(&folder).unwrap().has_writer);

        let (mut log, events) = Log::reopen(&folder).unwrap();
        assert_eq!(events, [Event::OutOfTime]);
        log.append(&Event::NothingWritten).unwrap();
        assert_eq!(read(&folder).unwrap().events, [Event::OutOfTime, Event::NothingWritten]);
    }

    #[test]
    fn an_altered_artifact_is_refused() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("session");
        let name = Log::create(&folder, &Event::OutOfTime).unwrap().keep(b"\xFF\r\n").unwrap();
        assert_eq!(artifact(&folder, &name).unwrap(), b"\xFF\r\n");
        fs::write(folder.join("artifacts").join(&name), "other").unwrap();
        assert!(artifact(&folder, &name).unwrap_err().cause.contains("damaged"));
    }
}
