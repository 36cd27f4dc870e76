//! A session's state, as a fold over its log.

use std::path::{Path, PathBuf};

use afterpass_protocol::{
    Decision, Report, Result, Run, SessionState, TestFailure, VerificationStatus,
};

use crate::event::{Accepted, Discard, Ending, Event, Start};
use crate::log::{self, Contents};

pub struct History {
    pub folder: PathBuf,
    pub start: Start,
    pub state: SessionState,
    pub report: Option<Report>,
    pub runs: Vec<Run>,
    pub accepted: Option<Accepted>,
    pub discarded: Vec<Discard>,
    pub out_of_time: bool,
    /// Once a test has been flaky, a later pass proves little.
    pub flaky: Option<Vec<TestFailure>>,
    /// `None` while it runs, and if its process died.
    pub ending: Option<Ending>,
    pub seconds: f64,
    /// Where the patch was last written.
    pub written_in: Option<PathBuf>,
    /// An `apply` or `undo` that began to write and logged no result: the files may be either way.
    pub unfinished: Option<Decision>,
    /// The files of the patch that the last `apply` had no need to write.
    pub already_fixed: Vec<String>,
}

impl History {
    pub fn read(folder: &Path) -> Result<Self> {
        Self::fold(folder, log::read(folder)?)
    }

    pub fn fold(folder: &Path, contents: Contents) -> Result<Self> {
        let mut events = contents.events.into_iter();
        let Some(Event::Started(start)) = events.next() else {
            return Err(log::damaged(folder, "its log lacks the first line"));
        };
        let mut history = Self {
            folder: folder.to_owned(),
            start,
            state: if contents.has_writer { SessionState::Running } else { SessionState::Finished },
            report: None,
            runs: Vec::new(),
            accepted: None,
            discarded: Vec::new(),
            out_of_time: false,
            flaky: None,
            ending: None,
            seconds: 0.0,
            written_in: None,
            unfinished: None,
            already_fixed: Vec::new(),
        };
        let mut before_writing = (None, None);
        for event in events {
            match event {
                Event::Started(_) => return Err(log::damaged(folder, "its log starts twice")),
                Event::Checked { report } => history.report = Some(report),
                Event::Ran { run } => {
                    history.seconds += run.seconds;
                    history.runs.push(run);
                }
                Event::Accepted(accepted) => {
                    if accepted.verification.status == VerificationStatus::Flaky {
                        history.flaky = Some(accepted.verification.new_failures.clone());
                    }
                    history.accepted = Some(accepted);
                }
                Event::Discarded(discard) => history.discarded.push(discard),
                Event::OutOfTime => history.out_of_time = true,
                Event::Ended { ending, seconds } => {
                    (history.ending, history.seconds) = (Some(ending), seconds);
                    history.state = SessionState::Finished;
                }
                Event::Writing { decision, worktree } => {
                    before_writing = (
                        history.unfinished.replace(decision),
                        history.written_in.replace(worktree),
                    );
                }
                Event::NothingWritten => {
                    (history.unfinished, history.written_in) = before_writing.clone();
                }
                Event::Decided { decision, already_fixed, .. } => {
                    history.already_fixed = already_fixed;
                    (history.state, history.unfinished) = (state_after(decision), None);
                }
            }
        }
        Ok(history)
    }
}

pub fn state_after(decision: Decision) -> SessionState {
    match decision {
        Decision::Apply => SessionState::Applied,
        Decision::Reject => SessionState::Rejected,
        Decision::Undo => SessionState::Undone,
    }
}
