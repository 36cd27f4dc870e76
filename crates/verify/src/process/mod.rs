//! Runs one command within limits of time and memory, and leaves nothing of it behind.

mod family;
mod log;

use std::io::{self, PipeReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::Cancel;
use crate::environment::Environment;
use family::Family;
pub(crate) use log::Log;

/// The rest of a longer line is dropped.
const LONGEST_LINE: usize = 64 * 1024;
const TICK: Duration = Duration::from_millis(20);
/// How long output is still read once the command is over, if something keeps writing.
const LAST_WORDS: Duration = Duration::from_secs(5);

pub(crate) struct Process<'a> {
    pub program: &'a Path,
    pub arguments: &'a [String],
    pub folder: &'a Path,
    pub environment: &'a Environment,
    pub cancel: &'a Cancel,
    pub stop_at: Option<Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Cancelled,
}

impl Process<'_> {
    /// Gives each line of standard output and error to `on_line`. Every descendant is dead when
    /// this returns.
    pub fn run(&self, on_line: &mut dyn FnMut(&str)) -> io::Result<Ending> {
        let (pipe, writer) = io::pipe()?;
        let mut command = Command::new(self.program);
        command
            .args(self.arguments)
            .current_dir(self.folder)
            .env_clear()
            .envs(self.environment.variables())
            .env("PWD", self.folder)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .process_group(0);
        let mut family = Family::start(command, &pipe)?;
        let mut output = Output { pipe, open: true, line: Vec::new(), on_line };

        let ending = loop {
            output.read(TICK)?;
            if let Some(status) = family.leader_status()? {
                let signalled = || Ending::Signalled(status.signal().unwrap_or_default());
                break status.code().map_or_else(signalled, Ending::Exited);
            }
            if self.cancel.is_cancelled() {
                break Ending::Cancelled;
            }
            if self.stop_at.is_some_and(|limit| Instant::now() >= limit) {
                break Ending::TimedOut;
            }
            family.watch();
        };
        drop(family);

        let over = Instant::now();
        while output.open && over.elapsed() < LAST_WORDS && output.read(Duration::ZERO)? {}
        if !output.line.is_empty() {
            output.end_line();
        }
        Ok(ending)
    }

    /// The first lines that a short command prints, if it succeeds.
    pub fn answer(&self) -> Option<Vec<String>> {
        let mut lines = Vec::new();
        let mut keep = |line: &str| {
            if lines.len() < 100 {
                lines.push(line.to_owned());
            }
        };
        matches!(self.run(&mut keep), Ok(Ending::Exited(0))).then_some(lines)
    }
}

struct Output<'a> {
    pipe: PipeReader,
    open: bool,
    line: Vec<u8>,
    on_line: &'a mut dyn FnMut(&str),
}

impl Output<'_> {
    /// Whether anything came within `wait`.
    fn read(&mut self, wait: Duration) -> io::Result<bool> {
        if !self.open {
            std::thread::sleep(wait / 4);
            return Ok(false);
        }
        let wait = Timespec::try_from(wait).map_err(io::Error::other)?;
        match poll(&mut [PollFd::new(&self.pipe, PollFlags::IN)], Some(&wait)) {
            Ok(0) | Err(rustix::io::Errno::INTR) => return Ok(false),
            other => other?,
        };
        let mut buffer = [0; 64 * 1024];
        let length = self.pipe.read(&mut buffer)?;
        self.open = length > 0;
        let mut rest = &buffer[..length];
        while let Some(end) = memchr::memchr(b'\n', rest) {
            self.extend_line(&rest[..end]);
            self.end_line();
            rest = &rest[end + 1..];
        }
        self.extend_line(rest);
        Ok(self.open)
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        let room = LONGEST_LINE - self.line.len();
        self.line.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    fn end_line(&mut self) {
        (self.on_line)(&String::from_utf8_lossy(&self.line));
        self.line.clear();
    }
}
