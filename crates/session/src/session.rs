//! One session's life: validated, logged from its first line to its last, and never left open.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use afterpass_agent::Tool;
use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{
    ChangeSpec, Error, Finding, Result, SessionSettings, Silenced, SilencedBy,
};
use afterpass_verify::Secrets;
use afterpass_workspace::{Change, Models, UserSettings, unified_diff};

use crate::attempts::Past;
use crate::attempts::team::Team;
use crate::clean::Cleaning;
use crate::event::{Ending, Event, FORMAT, Start};
use crate::limits::{self, Earlier};
use crate::log::Log;
use crate::masking::Masking;
use crate::project::Subject;
use crate::scope::{self, Permits};
use crate::store::{self, Stored};
use crate::{Inspections, Project, Steering, Work};

pub(crate) const RUN_LOGS: &str = "runs";
const MOST_DIFF_LINES: u32 = 50_000;
const LARGEST_DIFF: usize = 4 << 20;

/// A session that is in its log as running.
pub struct Session {
    id: String,
    project: Project,
    subject: Subject,
    settings: SessionSettings,
    /// Empty under `--no-model`.
    models: Models,
    past: Past,
    folder: PathBuf,
    steering: Arc<Steering>,
    deadline: Option<Instant>,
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
        let is_prepared = settings.scope.is_empty();
        let scope = if is_prepared { project.next_scope()? } else { scope::of(&settings.scope) };
        Permits::new(&scope, &subject)?;
        settings.scope = scope.entries.clone();
        if settings.task.is_none() {
            settings.task = project.task(change, &subject.change)?;
        }
        Tool::allowed(&settings.tools)?;
        let models = project.freeze(&mut settings, &subject)?;

        project.remove_old_run_logs();
        let stored = project.new_session();
        // Only a verifier knows which names exist, and which values are secret.
        let (choice, logs) = ((&*settings.runs, true), stored.folder.join(RUN_LOGS));
        let verifier = project.verifier(&subject, choice, logs, None, work)?;
        let secrets = verifier.secrets();
        let reviews = !settings.no_review && project.reviewer(&models, &subject)?.is_some();
        if models.can_fix() || reviews {
            project.veil(&subject, secrets.clone())?;
        }
        drop(verifier);
        let start = Start {
            format: FORMAT,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            session: stored.id.clone(),
            at: store::now(),
            worktree: project.worktree().to_owned(),
            spec: change.clone(),
            change: subject.change.summary.clone(),
            tree: subject.change.head.tree_id(),
            settings: settings.clone(),
            excluded: scope.excluded.clone(),
            diff: diff(&subject.change, &secrets)?,
        };
        let mut log = Log::create(&stored.folder, &Event::Started(start))?;
        if scope.changed_files && !scope.entries.is_empty() {
            log.append(&Event::ScopeChanged { scope: scope.clone() })?;
        }
        if is_prepared {
            project.use_up_next_scope(&scope)?;
        }
        let steering =
            Arc::new(Steering::new(log, scope, settings.budget.clone(), began, Earlier::default()));
        Ok(Self::new(
            stored,
            project,
            subject,
            (settings, models, Past::default()),
            steering,
            began,
        ))
    }

    pub(crate) fn new(
        stored: Stored,
        project: Project,
        subject: Subject,
        (settings, models, past): (SessionSettings, Models, Past),
        steering: Arc<Steering>,
        began: Instant,
    ) -> Self {
        let deadline = limits::allowance(&settings.budget, began).deadline;
        let Stored { id, folder } = stored;
        Self { id, project, subject, settings, models, past, folder, steering, deadline }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// The session's log stays locked while this is held.
    pub fn steering(&self) -> Arc<Steering> {
        Arc::clone(&self.steering)
    }

    /// Runs the loop. Whatever stops it is logged; the error is only for a log that took no more.
    pub fn run(mut self, inspections: &Inspections, work: Work) -> Result<()> {
        let past = std::mem::take(&mut self.past);
        let result = catch_unwind(AssertUnwindSafe(|| self.clean(past, inspections, work)))
            .unwrap_or_else(|_| Err(Error::internal("the session panicked")));
        let ending = match result {
            Ok(()) => Ending::Completed,
            // Ctrl-C also reaches git, whose failure is then no news.
            Err(_) if work.cancel.is_cancelled() => Ending::Cancelled,
            Err(error) => Ending::Failed(error),
        };
        let mut shared = self.steering.lock();
        shared.is_closed = true;
        shared.log.append(&Event::Ended { ending, seconds: self.steering.seconds() })
    }

    fn clean(&self, mut past: Past, inspections: &Inspections, work: Work) -> Result<()> {
        let unlogged = Mutex::new(Ok(()));
        let progress = |activity: Activity| {
            if let Activity::RunFinished { run } = &activity
                && let Err(error) = self.steering.record(&Event::Ran { run: (**run).clone() })
            {
                *unlogged.lock().unwrap_or_else(PoisonError::into_inner) = Err(error);
            }
            (work.progress)(activity);
        };
        let logged = Work { progress: &progress, ..work };
        let logs = self.folder.join(RUN_LOGS);
        store::create_private_folder(&logs)?;
        let verifier = self.project.verifier(
            &self.subject,
            (&self.settings.runs, self.settings.fresh),
            logs,
            self.deadline,
            logged,
        )?;
        past.of_editors = self.inspect(inspections)?;
        if self.models.can_fix() {
            self.steering.record(&Event::HasModels)?;
        }
        let reviews = !self.settings.no_review && self.models.reviewing().is_some();
        let team = (self.models.can_fix() || reviews || past.accepted.is_some()).then(|| {
            let subject = (&self.project, &self.subject, &verifier);
            Team::new(
                subject,
                (&self.settings, self.models.clone()),
                (&self.folder, &self.steering, work),
            )
        });
        let team = team.transpose()?;
        Cleaning::new(&self.subject, verifier, &self.steering, self.deadline, work).run(
            team.as_ref(),
            past,
            self.settings.prove,
        )?;
        // An editor's inspections are often slower than the start of a session.
        self.inspect(inspections)?;
        unlogged.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn inspect(&self, inspections: &Inspections) -> Result<Vec<Finding>> {
        let found = inspections.findings(self.project.worktree(), &self.subject)?;
        if found.is_empty() {
            return Ok(found);
        }
        let dismissals = &self.subject.dismissals;
        let (dismissed, findings) = found
            .into_iter()
            .partition::<Vec<_>, _>(|it| dismissals.iter().any(|dismissal| dismissal.id == it.id));
        let silenced = dismissed.into_iter().map(|it| Silenced {
            reason: dismissals.iter().find(|one| one.id == it.id).and_then(|it| it.reason.clone()),
            id: it.id,
            rule: it.rule,
            file: it.file,
            line: it.line,
            by: SilencedBy::Dismissal,
        });
        let event = Event::Inspected { findings: findings.clone(), silenced: silenced.collect() };
        self.steering.record(&event).map(|()| findings)
    }
}

impl Project {
    /// Settles the limits in `settings`, and gives the models that may be asked.
    pub(crate) fn freeze(
        &self,
        settings: &mut SessionSettings,
        subject: &Subject,
    ) -> Result<Models> {
        let UserSettings { budget, models, .. } = UserSettings::load(&self.home, &self.caller.env)?;
        let models = if settings.no_model { Models::default() } else { models };
        let asked = (&models, !settings.no_review);
        settings.budget = limits::within(&settings.budget, budget, &subject.config.budget, asked)?;
        Ok(models)
    }
}

/// `None` for a change that is too large to keep.
pub(crate) fn diff(change: &Change, secrets: &Secrets) -> Result<Option<String>> {
    if change.summary.lines_added.saturating_add(change.summary.lines_removed) > MOST_DIFF_LINES {
        return Ok(None);
    }
    let diff = Some(unified_diff(&change.base, &change.head)?);
    let diff = diff.filter(|diff| diff.len() <= LARGEST_DIFF);
    diff.map(|diff| Ok(Masking::of(change, secrets)?.diff(&diff))).transpose()
}
