//! What outlives a request: the cache, the subscribers and the running sessions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{Error, ErrorKind, Result, SessionState};
use afterpass_session::{Cancel, FactCache, Session, Work};
use tokio_util::task::TaskTracker;

use crate::live::{Live, Worktrees};
use crate::lsp::Editors;
use crate::notifier::Notifier;

/// As much as a main thread has; the default for others is small for deep syntax trees.
const STACK_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct State {
    pub notifier: Notifier,
    pub editors: Editors,
    cache: Arc<FactCache>,
    worktrees: Worktrees,
    running: Mutex<HashMap<String, Cancel>>,
    threads: TaskTracker,
}

impl State {
    /// Runs `job` on a thread of its own, which `shut_down` waits for.
    pub fn spawn(&self, job: impl FnOnce() + Send + 'static) -> Result<()> {
        let token = self.threads.token();
        let spawned = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            job();
            drop(token);
        });
        spawned.map(drop).map_err(|error| Error::io("start a thread", error))
    }

    /// The caller's worktree, watched for as long as the result is held.
    pub fn live(&self, caller: &afterpass_protocol::Caller) -> Result<Arc<Live>> {
        self.worktrees.open(caller, &self.cache)
    }

    /// Gives `job` the cache, and sends its progress under `token`.
    pub fn work<T>(&self, cancel: &Cancel, token: Option<&str>, job: impl FnOnce(Work) -> T) -> T {
        let progress = |activity| self.notifier.progress(token, activity);
        job(Work { cache: &self.cache, cancel, progress: &progress })
    }

    pub fn run_session(self: &Arc<Self>, session: Session) -> Result<()> {
        let (id, cancel) = (session.id().to_owned(), Cancel::default());
        self.running().insert(id.clone(), cancel.clone());
        if self.threads.is_closed() {
            cancel.cancel();
        }
        let running = Running { state: Arc::clone(self), id };
        self.spawn(move || {
            let Running { state, id } = &running;
            let tell =
                |activity| state.notifier.session_changed(id, SessionState::Running, activity);
            let progress = |activity: Activity| tell(Some(activity));
            tell(None);
            // A session that cannot log its end reads as interrupted, which is the truth.
            session.run(Work { cache: &state.cache, cancel: &cancel, progress: &progress }).ok();
        })
    }

    pub fn cancel_session(&self, id: &str) -> Result<()> {
        self.running().get(id).map(Cancel::cancel).ok_or_else(|| {
            let cause = format!("session {id} is running in another process");
            Error::new(ErrorKind::Refused, cause, "Press Ctrl-C where it was started.")
        })
    }

    pub async fn shut_down(&self) {
        self.threads.close();
        self.running().values().for_each(Cancel::cancel);
        self.threads.wait().await;
    }

    fn running(&self) -> MutexGuard<'_, HashMap<String, Cancel>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Announces a session's end however its thread ends, so that no client waits for ever.
struct Running {
    state: Arc<State>,
    id: String,
}

impl Drop for Running {
    fn drop(&mut self) {
        self.state.running().remove(&self.id);
        self.state.notifier.session_changed(&self.id, SessionState::Finished, None);
    }
}
