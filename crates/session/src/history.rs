//! A session's state, as a fold over its log.

use std::path::{Path, PathBuf};

use afterpass_protocol::{
    Decision, EditScope, Finding, Impact, Report, Result, Run, SessionState, Silenced, TestFailure,
    VerificationStatus,
};

use crate::event::{Accepted, Discard, Ending, Event, Start};
use crate::log::{self, Contents};
use crate::prove::Proved;
use crate::scope;

pub struct History {
    pub folder: PathBuf,
    pub start: Start,
    pub state: SessionState,
    pub report: Option<Report>,
    pub impact: Option<Impact>,
    pub inspections: Vec<Finding>,
    pub dismissed_inspections: Vec<Silenced>,
    pub scope: EditScope,
    pub runs: Vec<Run>,
    /// Head without any fix.
    on_head: Option<Accepted>,
    pub accepted: Option<Accepted>,
    pub discarded: Vec<Discard>,
    pub proved: Option<Proved>,
    pub out_of_time: bool,
    /// Once a test has been flaky, a later pass proves little.
    pub flaky: Option<Vec<TestFailure>>,
    /// `None` while it runs, and if its process died.
    pub ending: Option<Ending>,
    pub seconds: f64,
    /// Those spent before it was last resumed.
    pub earlier_seconds: f64,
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
        let unended =
            if contents.has_writer { SessionState::Running } else { SessionState::Finished };
        let mut history = Self {
            folder: folder.to_owned(),
            scope: EditScope {
                excluded: start.excluded.clone(),
                ..scope::of(&start.settings.scope)
            },
            start,
            state: unended,
            report: None,
            impact: None,
            inspections: Vec::new(),
            dismissed_inspections: Vec::new(),
            runs: Vec::new(),
            on_head: None,
            accepted: None,
            discarded: Vec::new(),
            proved: None,
            out_of_time: false,
            flaky: None,
            ending: None,
            seconds: 0.0,
            earlier_seconds: 0.0,
            written_in: None,
            unfinished: None,
            already_fixed: Vec::new(),
        };
        let mut before_writing = (None, None);
        for event in events {
            match event {
                Event::Started(_) => return Err(log::damaged(folder, "its log starts twice")),
                Event::Checked { report, impact } => {
                    (history.report, history.impact) = (Some(report), impact);
                }
                Event::Inspected { findings, silenced } => {
                    (history.inspections, history.dismissed_inspections) = (findings, silenced);
                }
                Event::ScopeChanged { scope } => history.change_scope(scope),
                Event::Resumed { settings, scope, .. } => {
                    if scope != history.scope {
                        history.change_scope(scope);
                    }
                    history.discarded.clear();
                    (history.start.settings, history.state) = (settings, unended);
                    (history.ending, history.out_of_time) = (None, false);
                    history.earlier_seconds = history.seconds;
                }
                Event::Ran { run } => {
                    history.seconds += if run.reused { 0.0 } else { run.seconds };
                    history.runs.push(run);
                }
                Event::Accepted(accepted) => {
                    if accepted.verification.status == VerificationStatus::Flaky {
                        history.flaky = Some(accepted.verification.new_failures.clone());
                    }
                    if accepted.files.is_empty() {
                        history.on_head = Some(accepted.clone());
                    }
                    history.accepted = Some(accepted);
                }
                Event::Discarded(discard) => history.discarded.push(discard),
                Event::Proved(proved) => history.proved = Some(proved),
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

    fn change_scope(&mut self, scope: EditScope) {
        (self.scope, self.accepted) = (scope, self.on_head.clone());
        self.discarded.clear();
    }
}

pub fn state_after(decision: Decision) -> SessionState {
    match decision {
        Decision::Apply => SessionState::Applied,
        Decision::Reject => SessionState::Rejected,
        Decision::Undo => SessionState::Undone,
    }
}
