//! A caller's repository, and the work on it that needs no session.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;

use afterpass_checks::{Inputs, Observation};
use afterpass_index::{FactCache, Reader};
use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{
    Caller, ChangeSpec, Dismissal, Error, Finding, Impact, Report, Result, Silenced,
};
use afterpass_verify::{Cancel, Progress, Setup, Verifier};
use afterpass_workspace::{Change, Config, Home, Repository};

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
    dismissals: Vec<Dismissal>,
    cache_folder: PathBuf,
}

impl Project {
    pub fn open(caller: Caller) -> Result<Self> {
        let repository = Repository::discover(&caller)?;
        Ok(Self { home: Home::locate(&caller)?, repository, caller })
    }

    pub fn check(&self, change: &ChangeSpec, work: Work) -> Result<Report> {
        let subject = self.subject(change)?;
        subject.check(&subject.change, work)
    }

    pub(crate) fn subject(&self, change: &ChangeSpec) -> Result<Subject> {
        self.subject_of(self.repository.change(change)?)
    }

    pub(crate) fn subject_of(&self, change: Change) -> Result<Subject> {
        let config = Config::load(&change.head, &afterpass_checks::rule_names())?;
        Ok(Subject {
            change,
            config,
            dismissals: self.dismissals()?,
            cache_folder: self.home.cache_dir(),
        })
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
        self.with_inputs(change, work, afterpass_checks::check)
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
        })
    }

    /// A fault here costs the impact, not the session.
    pub fn impact(&self, work: Work) -> Impact {
        let (snapshot, cache_folder) = (&self.change.head, Some(&*self.cache_folder));
        let head = Reader { snapshot, cache: work.cache, cache_folder };
        let goes_on = |_, _| !work.cancel.is_cancelled();
        let impact = AssertUnwindSafe(|| afterpass_index::impact(&self.change, head, &goes_on));
        let impact = catch_unwind(impact).unwrap_or_else(|_| Err(Error::internal("that is a bug")));
        impact.unwrap_or_else(|error| Impact {
            limits: vec![format!("The impact was not worked out: {error}.")],
            ..Impact::default()
        })
    }
}
