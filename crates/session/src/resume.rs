//! Takes up a session that stopped short, in its own log and on the change that it saw.

use std::sync::Arc;
use std::time::Instant;

use afterpass_protocol::methods::ResumeSession;
use afterpass_protocol::{
    ChangeSpec, Error, ErrorKind, Outcome, Result, SessionBudget, SessionSettings, SessionState,
    Source,
};

use crate::attempts::{Past, remarks};
use crate::event::{Event, Start};
use crate::history::{History, ModelWork};
use crate::log::{Contents, Log};
use crate::project::Subject;
use crate::scope::{self, Permits};
use crate::{Project, Session, Steering, store};

const START_ANOTHER: &str = "Run `afterpass clean` for a new session.";

impl Session {
    /// Time and attempts start anew. Tokens and money do so only as far as they are given.
    pub fn resume(request: ResumeSession) -> Result<Self> {
        let ResumeSession { caller, session: id, scope: entries, answer, .. } = request;
        let (project, id) = (Project::open(caller)?, id.as_deref());
        let answer = answer.filter(|answer| !answer.trim().is_empty());
        let began = Instant::now();
        let stored = project.find_session(id)?;
        let seen = History::read(&stored.folder)?;
        require_resumable(&seen, &project)?;
        let subject = same_subject(&project, &seen.start)?;

        let (log, events) = Log::try_reopen(&stored.folder)?.ok_or_else(|| running(&stored.id))?;
        let mut history = History::fold(&stored.folder, Contents { events, has_writer: false })?;
        require_resumable(&history, &project)?;
        let (earlier, limits) = (history.so_far(), history.summary().budget.limits);
        let mut settings: SessionSettings = history.start.settings.clone();
        let (spent, given) = (earlier.spent, &settings.budget);
        settings.budget = SessionBudget {
            seconds: request.seconds.or(given.seconds),
            attempts: request.attempts.or(given.attempts),
            tokens: request.tokens.or(limits.tokens.map(|it| it.saturating_sub(spent.tokens))),
            cost_usd: request
                .cost_usd
                .or(limits.cost_usd.map(|it| (it - spent.cost_usd.unwrap_or(0.0)).max(0.0))),
        };
        settings.attended = request.attended;
        let models = project.freeze(&mut settings, &subject)?;
        if settings.budget.cost_usd.is_some()
            && spent.tokens > 0
            && spent.cost_usd.is_none()
            && models.agent.is_none()
        {
            let cause = "has spent tokens without a price, so no cost budget can hold";
            return Err(refusal(&stored.id, cause, START_ANOTHER));
        }
        answer.iter().for_each(|answer| history.models.hear(answer.clone()));
        let past = past(&history, &subject)?;
        let mut scope = history.scope;
        if !entries.is_empty() {
            (scope, settings.scope) = (scope::of(&entries), entries);
        }
        Permits::new(&scope, &subject)?;

        let limits = settings.budget.clone();
        let steering = Arc::new(Steering::new(log, scope.clone(), limits, began, earlier));
        steering.record(&Event::Resumed {
            at: store::now(),
            settings: settings.clone(),
            scope,
            answer,
        })?;
        Ok(Self::new(stored, project, subject, (settings, models, past), steering, began))
    }
}

fn past(history: &History, subject: &Subject) -> Result<Past> {
    let ModelWork { attempts, questions, commands, accepted, .. } = &history.models;
    let mut past = Past::default();
    (past.attempts, past.questions) = (attempts.clone(), questions.clone());
    past.last_patch = history.models.last_patch.clone().map(afterpass_agent::prompt::Patch);
    past.commands = commands.last().map_or(0, |command| command.number);
    if let Some(accepted) = accepted {
        let files =
            accepted.files.iter().map(|it| Ok((it.path.clone(), history.artifact(&it.after)?)));
        let snapshot = subject.change.head.with_files(files.collect::<Result<Vec<_>>>()?);
        let objections = accepted.answered.iter().filter(|it| it.source == Source::Reviewer);
        past.objections = objections.cloned().collect();
        past.accepted = Some((snapshot, remarks(&accepted.edits)));
    }
    Ok(past)
}

fn require_resumable(history: &History, project: &Project) -> Result<()> {
    let Start { session: id, worktree, .. } = &history.start;
    let refuse = |cause: &str, remedy: &str| Err(refusal(id, cause, remedy));
    let undo = format!("Run `afterpass undo {id}` first, or `afterpass clean` for a new session.");
    match history.state {
        SessionState::Running => Err(running(id)),
        SessionState::Applied => refuse("is already applied", &undo),
        SessionState::Rejected => refuse("was rejected", START_ANOTHER),
        _ if history.unfinished.is_some() => refuse("may be applied", &undo),
        _ if history.outcome() != Outcome::Handoff => {
            refuse("has nothing left to do", &format!("`afterpass show {id}` prints its result."))
        }
        _ if project.repository.root().is_some_and(|root| root != worktree) => {
            let cause = format!("was started in {}", worktree.display());
            refuse(&cause, "Run the command in that worktree.")
        }
        SessionState::Finished | SessionState::Undone => Ok(()),
    }
}

/// The base is named by its id, so a commit of the same files since then makes no difference.
fn same_subject(project: &Project, start: &Start) -> Result<Subject> {
    let pinned = match (&start.spec, start.change.head.as_str()) {
        (ChangeSpec::Commit { .. }, head) => ChangeSpec::Commit { revision: head.to_owned() },
        (ChangeSpec::Auto | ChangeSpec::Base { .. }, _) => {
            ChangeSpec::Base { revision: start.change.base.clone() }
        }
        (spec, _) => spec.clone(),
    };
    let mut subject = project.subject(&pinned).or_else(|_| project.subject(&start.spec))?;
    let change = &mut subject.change;
    if change.head.tree_id() != start.tree || change.summary.base != start.change.base {
        let cause = "saw another change: its files or its base have changed since";
        return Err(refusal(&start.session, cause, START_ANOTHER));
    }
    change.summary = start.change.clone();
    Ok(subject)
}

fn running(id: &str) -> Error {
    refusal(id, "is still running", &format!("Wait for it to end, or run `afterpass cancel {id}`."))
}

fn refusal(id: &str, cause: &str, remedy: &str) -> Error {
    Error::new(ErrorKind::Refused, format!("session {id} {cause}"), remedy)
}
