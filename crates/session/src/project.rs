//! A caller's repository, and the work on it that needs no session.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;

use afterpass_checks::{Inputs, Observation};
use afterpass_index::{FactCache, Reader};
use afterpass_libraries::Machine;
use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{
    Caller, ChangeSpec, Dismissal, Error, Finding, Impact, Report, Result, Silenced,
};
use afterpass_verify::{Cancel, Progress, Setup, Verifier};
use afterpass_workspace::{Change, Config, Home, Repository, Snapshot, recover_if_untouched};

use crate::dismissals;

pub struct Project {
    pub(crate) caller: Caller,
    pub(crate) home: Home,
    pub(crate) repository: Repository,
}

/// What long work needs from whoever asked for it.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    pub cache: &'a FactCache,
    pub cancel: &'a Cancel,
    pub progress: &'a (dyn Fn(Activity) + Sync),
}

impl Work<'_> {
    /// Reports how far the index is, and says whether to go on.
    pub(crate) fn indexing(&self) -> impl Fn(usize, usize) -> bool + Sync {
        move |done, total| {
            if done.is_multiple_of(total / 100 + 1) || done == total {
                (self.progress)(Activity::Indexing { done, total });
            }
            !self.cancel.is_cancelled()
        }
    }
}

/// A change with the policy that applies to it. Later edits on disk affect neither.
pub(crate) struct Subject {
    pub change: Change,
    pub config: Config,
    /// Where the team's own files are read: head, unless the change may have no say.
    pub policy: Snapshot,
    /// Set if it may have none. No run sees these variables.
    pub withheld: Option<Vec<String>>,
    pub dismissals: Vec<Dismissal>,
    cache_folder: PathBuf,
    pub machine: Machine,
}

impl Project {
    pub fn open(caller: Caller) -> Result<Self> {
        let repository = Repository::discover(&caller)?;
        let home = Home::locate(&caller)?;
        // Nobody is to see, check or test half a patch.
        recover_if_untouched(&home, &repository)?;
        Ok(Self { home, repository, caller })
    }

    pub fn check(&self, change: &ChangeSpec, work: Work) -> Result<Report> {
        let subject = self.subject(change)?;
        subject.check(&subject.change, work)
    }

    pub(crate) fn subject(&self, change: &ChangeSpec) -> Result<Subject> {
        self.subject_of(self.repository.change(change)?)
    }

    pub(crate) fn subject_of(&self, change: Change) -> Result<Subject> {
        let policy = change.head.clone();
        let mut subject = self.subject_under(change, policy)?;
        subject.dismissals.extend(self.own_dismissals()?);
        Ok(subject)
    }

    /// With only what the team has committed.
    pub(crate) fn subject_under(&self, change: Change, policy: Snapshot) -> Result<Subject> {
        Ok(Subject {
            change,
            config: Config::load(&policy, &afterpass_checks::rule_names())?,
            dismissals: dismissals::shared(&policy)?,
            policy,
            withheld: None,
            cache_folder: self.home.cache_dir(),
            machine: self.machine(),
        })
    }

    /// What the change was meant to do, if nobody has said.
    pub(crate) fn task(&self, spec: &ChangeSpec, change: &Change) -> Result<Option<String>> {
        let messages = self.repository.commit_messages(spec, change)?;
        Ok((!messages.is_empty()).then(|| messages.join("\n\n")))
    }

    pub(crate) fn verifier<'a>(
        &'a self,
        subject: &'a Subject,
        (only, fresh): (&'a [String], bool),
        logs: PathBuf,
        deadline: Option<Instant>,
        work: Work<'a>,
    ) -> Result<Verifier<'a>> {
        let report = work.progress;
        let mut verifier = Verifier::new(Setup {
            caller: &self.caller,
            home: &self.home,
            repository: &self.repository,
            change: &subject.change,
            config: &subject.config,
            definitions: subject.withheld.as_ref().map(|_| &subject.policy),
            withheld: subject.withheld.as_deref().unwrap_or_default(),
            only,
            fresh,
            logs,
            cancel: work.cancel.clone(),
            deadline,
            progress: Box::new(move |progress| {
                report(match progress {
                    Progress::Started { name, revision } => Activity::RunStarted { name, revision },
                    Progress::Finished(run) => Activity::RunFinished { run: run.into() },
                });
            }),
        })?;
        verifier.prefer(move || subject.affected(work));
        Ok(verifier)
    }
}

impl Subject {
    /// `change` is the subject's own, or the same with a candidate as its head.
    pub fn check(&self, change: &Change, work: Work) -> Result<Report> {
        let mut report = self.with_inputs(change, work, afterpass_checks::check)?;
        report.loosened.extend(dismissals::added(change));
        Ok(report)
    }

    pub fn reader<'a>(&'a self, snapshot: &'a Snapshot, work: Work<'a>) -> Reader<'a> {
        Reader { snapshot, cache: work.cache, cache_folder: Some(&self.cache_folder) }
    }

    /// What runs showed on the head of `change`, as findings to show and silenced ones.
    pub fn admit(
        &self,
        change: &Change,
        observations: Vec<Observation>,
        work: Work,
    ) -> Result<(Vec<Finding>, Vec<Silenced>)> {
        self.with_inputs(change, work, |inputs| afterpass_checks::admit(inputs, observations))
    }

    pub fn with_inputs<T>(&self, change: &Change, work: Work, ask: impl FnOnce(&Inputs) -> T) -> T {
        ask(&Inputs {
            change,
            config: &self.config,
            dismissals: &self.dismissals,
            cache: work.cache,
            cache_folder: Some(&self.cache_folder),
            progress: &work.indexing(),
            machine: &self.machine,
        })
    }

    /// A fault here costs the impact, not the session.
    pub fn impact(&self, change: &Change, work: Work) -> Impact {
        let head = self.reader(&change.head, work);
        let goes_on = |_, _| !work.cancel.is_cancelled();
        let impact = AssertUnwindSafe(|| afterpass_index::impact(change, head, &goes_on));
        let impact = catch_unwind(impact).unwrap_or_else(|_| Err(Error::internal("that is a bug")));
        impact.unwrap_or_else(|error| Impact {
            limits: vec![format!("The impact was not worked out: {error}.")],
            ..Impact::default()
        })
    }
}
