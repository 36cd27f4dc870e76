//! Reads objects through a few long-lived `git cat-file` processes.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use super::Git;
use crate::content::ContentId;

const READERS: usize = 4;

pub(crate) struct Objects {
    git: Git,
    contents: [Mutex<Option<Reader>>; READERS],
    sizes: [Mutex<Option<Reader>>; READERS],
}

struct Reader {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Objects {
    pub fn new(git: Git) -> Self {
        Self { git, contents: Default::default(), sizes: Default::default() }
    }

    pub fn size(&self, id: ContentId) -> io::Result<u64> {
        self.with_reader(&self.sizes, "--batch-check", id, |_, size| Ok(size))
    }

    pub fn copy(&self, id: ContentId, destination: &mut dyn Write) -> io::Result<()> {
        self.with_reader(&self.contents, "--batch", id, |replies, size| {
            io::copy(&mut replies.take(size), destination)?;
            replies.read_exact(&mut [0])
        })
    }

    fn with_reader<T>(
        &self,
        pool: &[Mutex<Option<Reader>>],
        mode: &str,
        id: ContentId,
        take_reply: impl FnOnce(&mut dyn BufRead, u64) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut slot = pool.iter().find_map(|slot| slot.try_lock().ok()).unwrap_or_else(|| {
            let slot = &pool[usize::from(id.as_bytes()[0]) % pool.len()];
            slot.lock().unwrap_or_else(PoisonError::into_inner)
        });
        // A reader goes back only after a whole reply, so the next one never starts mid-stream.
        let mut reader = slot.take().map_or_else(|| Reader::start(&self.git, mode), Ok)?;
        let size = reader.request(id)?;
        let reply = take_reply(&mut reader.replies, size)?;
        *slot = Some(reader);
        Ok(reply)
    }
}

impl Reader {
    fn start(git: &Git, mode: &str) -> io::Result<Self> {
        let mut command = git.command(&["cat-file", mode]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let requests = child.stdin.take().expect("stdin is piped");
        let replies = BufReader::new(child.stdout.take().expect("stdout is piped"));
        Ok(Self { child, requests, replies })
    }

    /// The object's size; `NotFound` if git does not have it.
    fn request(&mut self, id: ContentId) -> io::Result<u64> {
        self.requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let size = header.split_ascii_whitespace().nth(2).and_then(|size| size.parse().ok());
        size.ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
