//! The sessions that this process runs, and the requests that steer them.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use afterpass_protocol::methods::{ScopeSet, SessionStarted, SetEditScope};
use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{
    CommandRequest, Error, ErrorKind, Packet, Result, SessionState, SessionSummary, StopReason,
};
use afterpass_session::{Cancel, Project, Session, Steering};
use dashmap::DashMap;

use crate::state::State;

const BUDGET_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Sessions {
    running: DashMap<String, Handle>,
    /// Why a session could not log its end, as on a full disk. It reads as interrupted.
    unlogged: DashMap<String, Error>,
}

#[derive(Clone)]
struct Handle {
    cancel: Cancel,
    steering: Arc<Steering>,
}

impl Sessions {
    pub fn ids(&self) -> Vec<String> {
        self.running.iter().map(|entry| entry.key().clone()).collect()
    }

    /// The log knows the time only up to the last test run; the running session knows it now.
    pub fn with_present_budget(&self, mut summary: SessionSummary) -> SessionSummary {
        let handle = self.get(&summary.session).filter(|_| summary.state == SessionState::Running);
        if let Some(Handle { steering, .. }) = handle {
            (summary.budget, summary.pending_command) =
                (steering.budget(), steering.pending_command());
        }
        summary
    }

    pub fn with_unlogged_error(&self, mut packet: Packet) -> Packet {
        if packet.stop_reason == Some(StopReason::Interrupted) {
            packet.error =
                packet.error.or_else(|| Some(self.unlogged.get(&packet.session)?.clone()));
        }
        packet
    }

    fn get(&self, id: &str) -> Option<Handle> {
        self.running.get(id).map(|handle| handle.clone())
    }
}

impl State {
    pub fn run_session(self: &Arc<Self>, session: Session) -> Result<SessionStarted> {
        let id = session.id().to_owned();
        let handle = Handle { cancel: Cancel::default(), steering: session.steering() };
        self.sessions.unlogged.remove(&id);
        self.sessions.running.insert(id.clone(), handle.clone());
        let running = Running { state: Arc::clone(self), id: id.clone(), handle };
        self.spawn(move || running.run(session)).map(|()| SessionStarted { session: id })
    }

    pub fn cancel_session(&self, project: &Project, id: Option<String>) -> Result<SessionSummary> {
        let id = if id.is_some() { id } else { project.running_session()? };
        let id = project.session(id.as_deref())?.session;
        let handle = self.sessions.get(&id).inspect(|handle| handle.cancel.cancel());
        let summary = project.session(Some(&id))?;
        if summary.state == SessionState::Running && handle.is_none() {
            return Err(elsewhere(&summary));
        }
        Ok(self.sessions.with_present_budget(summary))
    }

    pub fn approve_command(
        &self,
        project: &Project,
        id: Option<String>,
        number: u32,
        approved: bool,
    ) -> Result<CommandRequest> {
        let id = if id.is_some() { id } else { project.running_session()? };
        let id = project.session(id.as_deref())?.session;
        self.sessions.get(&id).and_then(|it| it.steering.approve(number, approved)).ok_or_else(
            || {
                let cause = format!("session {id} is not waiting for command {number}");
                Error::new(
                    ErrorKind::Refused,
                    cause,
                    "`afterpass/getSession` gives its `pendingCommand`.",
                )
            },
        )
    }

    pub fn set_edit_scope(&self, project: &Project, request: &SetEditScope) -> Result<ScopeSet> {
        let SetEditScope { session: named, add, remove, keep_changed_files, .. } = request;
        let is_named = named.is_some();
        if let Some(id) = if is_named { named.clone() } else { project.running_session()? } {
            let id = project.session(Some(&id))?.session;
            if let Some(handle) = self.sessions.get(&id)
                && let Some(scope) = handle.steering.edit_scope(add, remove)?
            {
                if !add.is_empty() || !remove.is_empty() {
                    self.notifier.session_changed(&id, SessionState::Running, None);
                }
                return Ok(ScopeSet { session: Some(id), scope });
            }
            let is_ending_here = self.sessions.get(&id).is_some();
            let summary = project.session(Some(&id))?;
            if summary.state == SessionState::Running && !is_ending_here {
                return Err(elsewhere(&summary));
            }
            if is_named {
                let remedy =
                    format!("`afterpass resume {id} --scope GLOB` gives it another scope.");
                let cause = format!("session {id} is not running");
                return Err(Error::new(ErrorKind::Refused, cause, remedy));
            }
        }
        Ok(ScopeSet {
            session: None,
            scope: project.edit_next_scope(add, remove, *keep_changed_files)?,
        })
    }
}

fn elsewhere(SessionSummary { session, worktree, .. }: &SessionSummary) -> Error {
    let cause = format!("session {session} is running in another process");
    let remedy = format!(
        "Ask in {} with the Afterpass that started it, or press Ctrl-C where it was started.",
        worktree.display()
    );
    Error::new(ErrorKind::Refused, cause, remedy)
}

/// Announces a session's end however its thread ends, so that no client waits for ever. Until
/// then its handle keeps the log locked, so that no resumption is announced before that end.
struct Running {
    state: Arc<State>,
    id: String,
    handle: Handle,
}

impl Running {
    fn run(&self, session: Session) {
        let Self { state, id, handle } = self;
        let tell = |activity| state.notifier.session_changed(id, SessionState::Running, activity);
        let progress = |activity: Activity| tell(Some(activity));
        tracing::info!(session = id, "session began");
        tell(None);
        self.tell_budget();
        std::thread::scope(|scope| {
            let (_alive, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                while ended.recv_timeout(BUDGET_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    self.tell_budget();
                }
            });
            let logged = state.work_with(&handle.cancel, None, &progress, |work| {
                session.run(&state.inspections, work)
            });
            tracing::info!(session = id, is_logged = logged.is_ok(), "session ended");
            if let Err(error) = logged {
                state.sessions.unlogged.insert(id.clone(), error);
            }
        });
    }

    fn tell_budget(&self) {
        self.state.notifier.budget_changed(&self.id, self.handle.steering.budget());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.state.sessions.running.remove(&self.id);
        self.tell_budget();
        self.state.notifier.session_changed(&self.id, SessionState::Finished, None);
    }
}
