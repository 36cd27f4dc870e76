//! What outlives a request: the cache, the subscribers and the running sessions.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{Error, Result};
use afterpass_session::{Cancel, FactCache, Inspections, Work};
use tokio_util::task::TaskTracker;

use crate::live::{Live, Worktrees};
use crate::lsp::Editors;
use crate::notifier::Notifier;
use crate::sessions::Sessions;
use crate::turns::Turns;

/// As much as a main thread has; the default for others is small for deep syntax trees.
const STACK_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct State {
    pub notifier: Notifier,
    pub check_turns: Turns,
    pub editors: Editors,
    cache: Arc<FactCache>,
    worktrees: Worktrees,
    pub inspections: Inspections,
    pub sessions: Sessions,
    jobs: Mutex<HashMap<u64, Job>>,
    last_job: AtomicU64,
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
        self.work_with(cancel, token, &progress, job)
    }

    pub fn work_with<T>(
        &self,
        cancel: &Cancel,
        token: Option<&str>,
        progress: &(dyn Fn(Activity) + Sync),
        job: impl FnOnce(Work) -> T,
    ) -> T {
        let number = self.last_job.fetch_add(1, Ordering::Relaxed);
        self.jobs().insert(number, Job { cancel: cancel.clone(), token: token.map(str::to_owned) });
        let _listed = Listed { state: self, number };
        if self.threads.is_closed() {
            cancel.cancel();
        }
        job(Work { cache: &self.cache, cancel, progress })
    }

    pub fn is_working(&self) -> bool {
        !self.threads.is_empty()
    }

    pub fn progress_tokens(&self) -> Vec<String> {
        self.jobs().values().filter_map(|job| job.token.clone()).collect()
    }

    pub async fn shut_down(&self) {
        self.threads.close();
        self.jobs().values().for_each(|job| job.cancel.cancel());
        self.threads.wait().await;
    }

    fn jobs(&self) -> MutexGuard<'_, HashMap<u64, Job>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Job {
    cancel: Cancel,
    token: Option<String>,
}

/// Takes a job off the list however it ends.
struct Listed<'a> {
    state: &'a State,
    number: u64,
}

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        self.state.jobs().remove(&self.number);
    }
}
