//! A command that stays, and is spoken to over its standard streams.

use std::io::{self, PipeReader, PipeWriter};
use std::os::unix::process::ExitStatusExt;

use super::family::Family;
use super::{Ending, Process};

/// Dropping it ends the command and all that it started.
pub(crate) struct Resident(Family);

pub(crate) struct Streams {
    pub input: PipeWriter,
    pub output: PipeReader,
    pub errors: PipeReader,
}

impl Process<'_> {
    /// Whoever waits for its answers must heed `cancel` and `stop_at`.
    pub fn take_up_residence(&self) -> io::Result<(Resident, Streams)> {
        let ((stdin, input), (output, stdout)) = (io::pipe()?, io::pipe()?);
        let (errors, stderr) = io::pipe()?;
        let mut command = self.command();
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        let family = Family::start(command, &errors, self.environment.walls.as_deref())?;
        Ok((Resident(family), Streams { input, output, errors }))
    }
}

impl Resident {
    /// `None` while it runs.
    pub fn ending(&mut self) -> Option<Ending> {
        self.0.watch();
        let status = self.0.leader_status().ok()??;
        let signalled = || Ending::Signalled(status.signal().unwrap_or_default());
        Some(status.code().map_or_else(signalled, Ending::Exited))
    }
}
