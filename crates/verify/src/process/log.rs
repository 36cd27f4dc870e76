//! A log file that keeps the start and the end of any amount of output.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::Secrets;

/// How much of each end is kept.
const KEPT: usize = 2 * 1024 * 1024;

pub(crate) struct Log {
    path: PathBuf,
    file: File,
    written: usize,
    tail: Vec<u8>,
    dropped: u64,
    error: Option<io::Error>,
    secrets: Secrets,
}

impl Log {
    /// A new file in `folder`, numbered so that no earlier log is overwritten.
    pub fn create(folder: &Path, label: &str, secrets: &Secrets) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let safe = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '-' };
        let label: String = label.chars().map(safe).take(80).collect();
        let mut number = fs::read_dir(folder)?.count();
        loop {
            number += 1;
            let path = std::path::absolute(folder.join(format!("{number:03}-{label}.log")))?;
            let file = match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                other => other?,
            };
            let (tail, secrets) = (Vec::new(), secrets.clone());
            return Ok(Self { path, file, written: 0, tail, dropped: 0, error: None, secrets });
        }
    }

    /// The start is written at once, so that it can be followed.
    pub fn line(&mut self, line: &str) {
        if self.written < KEPT {
            self.written += line.len() + 1;
            if let Err(error) =
                self.file.write_all(format!("{}\n", self.secrets.mask(line)).as_bytes())
            {
                self.error = Some(error);
            }
            return;
        }
        self.tail.extend_from_slice(line.as_bytes());
        self.tail.push(b'\n');
        if self.tail.len() > 2 * KEPT {
            self.trim();
        }
    }

    pub fn mask(&self, text: &str) -> String {
        self.secrets.mask(text).into_owned()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn trim(&mut self) {
        let Some(excess) = self.tail.len().checked_sub(KEPT) else { return };
        let cut = excess + memchr::memchr(b'\n', &self.tail[excess..]).map_or(0, |end| end + 1);
        self.tail.drain(..cut);
        self.dropped += cut as u64;
    }

    pub fn finish(mut self) -> io::Result<PathBuf> {
        self.trim();
        if self.dropped > 0 {
            writeln!(self.file, "[afterpass: {} bytes of output left out]", self.dropped)?;
        }
        self.file.write_all(self.secrets.mask(&String::from_utf8_lossy(&self.tail)).as_bytes())?;
        self.error.map_or(Ok(self.path), Err)
    }
}
