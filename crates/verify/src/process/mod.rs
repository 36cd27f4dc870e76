//! Runs one command within limits of time and memory, and leaves nothing of it behind.

mod family;
mod log;
mod resident;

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
pub(crate) use resident::{Resident, Streams};

/// The rest of a longer line is dropped.
const LONGEST_LINE: usize = 64 * 1024;
/// Of output that is kept whole.
pub(crate) const LARGEST_OUTPUT: usize = 64 << 20;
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

impl Ending {
    pub fn code(self) -> Option<i32> {
        if let Self::Exited(code) = self { Some(code) } else { None }
    }
}

impl Process<'_> {
    fn command(&self) -> Command {
        let mut command = Command::new(self.program);
        command
            .args(self.arguments)
            .current_dir(self.folder)
            .env_clear()
            .envs(self.environment.variables())
            .env("PWD", self.folder)
            .process_group(0);
        command
    }

    /// Gives each line of standard output and error to `on_line`. Every descendant is dead when
    /// this returns.
    pub fn run(&self, on_line: &mut dyn FnMut(&str)) -> io::Result<Ending> {
        self.run_apart(None, on_line)
    }

    /// With `stdout`, standard output goes there, up to just over `LARGEST_OUTPUT`.
    pub fn run_apart(
        &self,
        stdout: Option<&mut Vec<u8>>,
        on_line: &mut dyn FnMut(&str),
    ) -> io::Result<Ending> {
        let (pipe, writer) = io::pipe()?;
        let (apart, stdout_writer) = match stdout {
            Some(bytes) => io::pipe().map(|(pipe, writer)| (Some((pipe, bytes)), writer))?,
            None => (None, writer.try_clone()?),
        };
        let mut command = self.command();
        command.stdin(Stdio::null()).stdout(stdout_writer).stderr(writer);
        let mut family = Family::start(command, &pipe, self.environment.walls.as_deref())?;
        let mut output = Output { pipe: Some(pipe), apart, line: Vec::new(), on_line };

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
        while over.elapsed() < LAST_WORDS && output.read(Duration::ZERO)? {}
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

struct Output<'a, 'b> {
    /// `None` once it has closed, as is `apart`.
    pipe: Option<PipeReader>,
    apart: Option<(PipeReader, &'b mut Vec<u8>)>,
    line: Vec<u8>,
    on_line: &'a mut dyn FnMut(&str),
}

impl Output<'_, '_> {
    /// Whether anything came within `wait`.
    fn read(&mut self, wait: Duration) -> io::Result<bool> {
        let pipes = self.pipe.iter().chain(self.apart.iter().map(|(pipe, _)| pipe));
        let mut pipes: Vec<_> = pipes.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        if pipes.is_empty() {
            std::thread::sleep(wait / 4);
            return Ok(false);
        }
        let wait = Timespec::try_from(wait).map_err(io::Error::other)?;
        match poll(&mut pipes, Some(&wait)) {
            Ok(0) | Err(rustix::io::Errno::INTR) => return Ok(false),
            other => other?,
        };
        let is_first_ready = !pipes[0].revents().is_empty();
        let mut buffer = [0; 64 * 1024];
        if let Some(pipe) = self.pipe.as_mut().filter(|_| is_first_ready) {
            match pipe.read(&mut buffer)? {
                0 => self.pipe = None,
                length => self.split(&buffer[..length]),
            }
        } else if let Some((pipe, bytes)) = &mut self.apart {
            match pipe.read(&mut buffer)? {
                0 => self.apart = None,
                _ if bytes.len() > LARGEST_OUTPUT => {}
                length => bytes.extend_from_slice(&buffer[..length]),
            }
        }
        Ok(true)
    }

    fn split(&mut self, mut rest: &[u8]) {
        while let Some(end) = memchr::memchr(b'\n', rest) {
            self.extend_line(&rest[..end]);
            self.end_line();
            rest = &rest[end + 1..];
        }
        self.extend_line(rest);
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
