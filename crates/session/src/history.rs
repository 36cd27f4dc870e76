//! A session's state, as a fold over its log.

use std::path::{Path, PathBuf};

use afterpass_protocol::{
    Attempt, CommandRequest, Decision, EditScope, Finding, Impact, Question, Report, Result,
    Routing, Run, SessionState, Silenced, Spent, Stop, TestFailure, VerificationStatus,
};

use crate::event::{Accepted, Discard, Ending, Event, Start};
use crate::limits::Earlier;
use crate::log::{self, Contents};
use crate::prove::Proved;
use crate::review::Reviewed;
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
    /// Every one, in order.
    pub reviews: Vec<Reviewed>,
    pub first_patch_at: Option<String>,
    pub decided_at: Option<String>,
    pub out_of_time: bool,
    /// Once a test has been flaky, a later pass proves little.
    pub flaky: Option<Vec<TestFailure>>,
    /// `None` while it runs, and if its process died.
    pub ending: Option<Ending>,
    pub spent: Spent,
    pub earlier: Earlier,
    pub models: ModelWork,
    /// Where the patch was last written.
    pub written_in: Option<PathBuf>,
    /// An `apply` or `undo` that began to write and logged no result: the files may be either way.
    pub unfinished: Option<Decision>,
    /// The files of the patch that the last `apply` had no need to write.
    pub already_fixed: Vec<String>,
}

/// What models and agents did.
#[derive(Default)]
pub struct ModelWork {
    pub is_configured: bool,
    pub routing: Vec<Routing>,
    pub attempts: Vec<Attempt>,
    pub questions: Vec<Question>,
    pub commands: Vec<CommandRequest>,
    pub recordings: Vec<afterpass_protocol::Recording>,
    pub notes: Vec<String>,
    /// How many of those are from before it last resumed.
    earlier_notes: usize,
    pub last_patch: Option<String>,
    pub stops: Vec<Stop>,
    pub outside_scope: Vec<String>,
    /// The last clean-up with any of their edits. It outlasts a change of scope.
    pub accepted: Option<Accepted>,
}

impl ModelWork {
    pub fn hear(&mut self, answer: String) {
        if self.questions.last().is_none_or(|last| last.answer.is_some()) {
            let question = "Is there anything that the next attempt should know?".to_owned();
            self.questions.push(Question { question, options: Vec::new(), answer: None });
        }
        if let Some(asked) = self.questions.last_mut() {
            let option = answer
                .trim()
                .parse()
                .ok()
                .and_then(|number: usize| asked.options.get(number.checked_sub(1)?));
            let option = option.filter(|_| !asked.options.contains(&answer));
            asked.answer = Some(option.cloned().unwrap_or(answer));
        }
    }
}

impl History {
    pub fn artifact(&self, name: &Option<String>) -> Result<Option<Vec<u8>>> {
        name.as_ref().map(|name| log::artifact(&self.folder, name)).transpose()
    }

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
            reviews: Vec::new(),
            first_patch_at: None,
            decided_at: None,
            out_of_time: false,
            flaky: None,
            ending: None,
            spent: Spent::default(),
            earlier: Earlier::default(),
            models: ModelWork::default(),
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
                Event::Resumed { settings, scope, answer, .. } => {
                    if scope != history.scope {
                        history.change_scope(scope);
                    }
                    history.discarded.clear();
                    (history.start.settings, history.state) = (settings, unended);
                    (history.ending, history.out_of_time) = (None, false);
                    history.earlier = history.so_far();
                    let models = &mut history.models;
                    (models.is_configured, models.stops, models.outside_scope) = Default::default();
                    models.earlier_notes = models.notes.len();
                    answer.into_iter().for_each(|answer| models.hear(answer));
                }
                Event::HasModels => history.models.is_configured = true,
                Event::Routed(routing) => history.models.routing.push(routing),
                Event::Attempted { number, attempt } => {
                    history.models.attempts.truncate(number.saturating_sub(1));
                    history.models.attempts.push(attempt);
                }
                Event::Spent(spent) => history.spent = spent,
                Event::Asked(question) => history.models.questions.push(question),
                Event::Commanded(command) => history.models.commands.push(command),
                Event::Recorded(recording) => history.models.recordings.push(recording),
                Event::ThrownAway { patch } => history.models.last_patch = Some(patch),
                Event::Noted { sentences } => {
                    history.models.notes.truncate(history.models.earlier_notes);
                    history.models.notes.extend(sentences);
                }
                Event::Stopped { stops, outside_scope } => {
                    (history.models.stops, history.models.outside_scope) = (stops, outside_scope);
                }
                Event::Ran { run } => {
                    history.spent.seconds += if run.reused { 0.0 } else { run.seconds };
                    history.runs.push(run);
                }
                Event::Accepted(accepted) => {
                    if accepted.verification.status == VerificationStatus::Flaky {
                        history.flaky = Some(accepted.verification.new_failures.clone());
                    }
                    if !accepted.files.is_empty() && history.first_patch_at.is_none() {
                        history.first_patch_at.clone_from(&accepted.at);
                    }
                    if accepted.has_proposal {
                        history.models.accepted = Some(accepted.clone());
                    } else if accepted.files.is_empty() {
                        history.on_head = Some(accepted.clone());
                    }
                    history.accepted = Some(accepted);
                }
                Event::Discarded(discard) => history.discarded.push(discard),
                Event::Reviewed(reviewed) => history.reviews.push(reviewed),
                Event::Proved(proved) => history.proved = Some(proved),
                Event::OutOfTime => history.out_of_time = true,
                Event::Ended { ending, seconds } => {
                    (history.ending, history.spent.seconds) = (Some(ending), seconds);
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
                Event::Decided { decision, already_fixed, at } => {
                    (history.already_fixed, history.decided_at) = (already_fixed, Some(at));
                    (history.state, history.unfinished) = (state_after(decision), None);
                }
            }
        }
        Ok(history)
    }

    pub fn so_far(&self) -> Earlier {
        Earlier { spent: self.spent, attempts: self.models.attempts.len() as u32 }
    }

    fn change_scope(&mut self, scope: EditScope) {
        (self.models.stops, self.models.outside_scope) = Default::default();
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
