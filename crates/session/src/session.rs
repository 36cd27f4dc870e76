//! One session's life: validated, logged from its first line to its last, and never left open.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{ChangeSpec, Error, ErrorKind, Result, SessionBudget, SessionSettings};
use afterpass_workspace::{Budget, Config, Scope, UserSettings};

use crate::clean::Cleaning;
use crate::event::{Ending, Event, FORMAT, Start};
use crate::log::Log;
use crate::project::Subject;
use crate::{Project, Work, store};

/// A session that is in its log as running.
pub struct Session {
    id: String,
    project: Project,
    subject: Subject,
    scope: Scope,
    runs: Vec<String>,
    run_logs: PathBuf,
    log: SharedLog,
    began: Instant,
    deadline: Option<Instant>,
}

/// Progress arrives on other threads than the loop's.
pub(crate) struct SharedLog(Mutex<Log>);

impl SharedLog {
    pub fn lock(&self) -> MutexGuard<'_, Log> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Session {
    /// Takes the snapshot and freezes the policy. A request that is refused leaves no session.
    pub fn start(
        project: Project,
        change: &ChangeSpec,
        mut settings: SessionSettings,
        work: Work,
    ) -> Result<Self> {
        let began = Instant::now();
        let subject = project.subject(change)?;
        let scope = Scope::new(&settings.scope, &subject.change, &subject.config)?;
        if settings.task.is_none() {
            let messages = project.repository.commit_messages(change, &subject.change)?;
            settings.task = (!messages.is_empty()).then(|| messages.join("\n\n"));
        }
        let user = UserSettings::load(&project.home)?;
        let Budget { attempts, tokens, time } =
            within_limits(&settings.budget, &user.budget, &subject.config)?;
        let seconds = time.map(|time| time.as_secs_f64());
        settings.budget = SessionBudget { seconds, attempts, tokens, ..settings.budget };
        let deadline = time.and_then(|time| began.checked_add(time));

        let stored = project.new_session();
        let run_logs = stored.folder.join("runs");
        if !settings.runs.is_empty() {
            // Only a verifier knows which names exist.
            project.verifier(&subject, &settings.runs, run_logs.clone(), None, work)?;
        }
        let runs = settings.runs.clone();
        let start = Start {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            session: stored.id.clone(),
            at: store::now(),
            worktree: project.worktree().to_owned(),
            change: subject.change.summary.clone(),
            tree: subject.change.head.tree_id(),
            settings,
        };
        let log = SharedLog(Mutex::new(Log::create(&stored.folder, &Event::Started(start))?));
        Ok(Self { id: stored.id, project, subject, scope, runs, run_logs, log, began, deadline })
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// Runs the loop. Whatever stops it is logged; the error is only for a log that took no more.
    pub fn run(self, work: Work) -> Result<()> {
        let result = catch_unwind(AssertUnwindSafe(|| self.clean(work)))
            .unwrap_or_else(|_| Err(Error::internal("the session panicked")));
        let ending = match result {
            Ok(()) => Ending::Completed,
            // Ctrl-C also reaches git, whose failure is then no news.
            Err(_) if work.cancel.is_cancelled() => Ending::Cancelled,
            Err(error) => Ending::Failed(error),
        };
        let seconds = self.began.elapsed().as_secs_f64();
        self.log.lock().append(&Event::Ended { ending, seconds })
    }

    fn clean(&self, work: Work) -> Result<()> {
        let unlogged = Mutex::new(Ok(()));
        let progress = |activity: Activity| {
            if let Activity::RunFinished { run } = &activity
                && let Err(error) = self.log.lock().append(&Event::Ran { run: (**run).clone() })
            {
                *unlogged.lock().unwrap_or_else(PoisonError::into_inner) = Err(error);
            }
            (work.progress)(activity);
        };
        let logged = Work { progress: &progress, ..work };
        store::create_private_folder(&self.run_logs)?;
        let logs = self.run_logs.clone();
        let verifier =
            self.project.verifier(&self.subject, &self.runs, logs, self.deadline, logged)?;
        Cleaning::new(&self.subject, &self.scope, verifier, &self.log, self.deadline, work)
            .run()?;
        unlogged.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What is asked for beats the user's usual limits. A repository may lower either, and never raise
/// them.
fn within_limits(asked: &SessionBudget, usual: &Budget, config: &Config) -> Result<Budget> {
    if [asked.seconds, asked.cost_usd].into_iter().flatten().any(|limit| limit < 0.0) {
        let remedy = "Give a limit of zero or more, or leave it out.";
        return Err(Error::new(ErrorKind::Usage, "a budget is negative", remedy));
    }
    let time = asked.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let own = Budget {
        attempts: asked.attempts.or(usual.attempts),
        tokens: asked.tokens.or(usual.tokens),
        time: time.or(usual.time),
    };
    Ok(own.lowered_by(&config.budget))
}
