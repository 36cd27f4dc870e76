//! Makes runs in one shadow copy, and keeps the record of them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Instant;

use afterpass_protocol::{Caller, Error, Result, Revision, Run, RunKind, Sandbox, TestFailure};
use afterpass_workspace::{
    Change, Config, EntryKind, Home, Repository, Shadow, Snapshot, UserSettings,
};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use crate::copy::{self, Ignored, Site};
use crate::environment::Environment;
use crate::execution::{Capture, Execution, Outcome, Tested, Tool};
use crate::plan::Plan;
use crate::process::Log;
use crate::reuse::{Memory, binding};
use crate::{Cancel, Secrets, digest, sandbox};

/// How many failures a `Run` lists. All are compared with the base.
const LISTED_FAILURES: usize = 200;

pub struct Setup<'a> {
    pub caller: &'a Caller,
    pub home: &'a Home,
    pub repository: &'a Repository,
    pub change: &'a Change,
    pub config: &'a Config,
    /// Where editors' run configurations and env files are read, if head may have no say.
    pub definitions: Option<&'a Snapshot>,
    /// Variables that no run may see, besides the models' keys.
    pub withheld: &'a [String],
    /// The names of the runs to make, besides the required ones. Empty for all.
    pub only: &'a [String],
    /// Whether to run again what an earlier verification has a result for.
    pub fresh: bool,
    /// The folder for the runs' output.
    pub logs: PathBuf,
    pub cancel: Cancel,
    pub deadline: Option<Instant>,
    pub progress: Box<dyn Fn(Progress) + Send + 'a>,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "two are made for each run, and none is kept")]
pub enum Progress {
    Started { name: String, revision: Revision },
    Finished(Run),
}

pub(crate) struct Workshop<'a> {
    pub setup: Setup<'a>,
    /// The caller's, without the models' keys.
    pub environment: Environment,
    pub keys: Vec<String>,
    pub memory: Memory,
    pub runs: Vec<Run>,
    sandbox: Sandbox,
    /// Says why, if there is no sandbox.
    pub without_sandbox: Option<&'static str>,
    /// Opened by the first run, and locked until the workshop is dropped.
    premises: Option<Premises>,
    /// What the copy was last made to hold.
    held: Option<Snapshot>,
    /// By plan, program and whether it is the base's, which may pin another version.
    tools: HashMap<(String, Option<String>, bool), Tool>,
    captures: HashMap<String, Capture>,
}

struct Premises {
    shadow: Shadow,
    ignored: Ignored,
    temp: TempDir,
}

/// One run to make.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub plan: &'a Plan,
    pub snapshot: &'a Snapshot,
    pub kind: RunKind,
    pub revision: Revision,
    /// Ends it before the verification's deadline would.
    pub stop_at: Option<Instant>,
}

impl<'a> Workshop<'a> {
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        let UserSettings { sandbox: is_wanted, models, .. } =
            UserSettings::load(setup.home, &setup.caller.env)?;
        let mut environment = Environment::of(setup.caller);
        let keys = environment.withhold(&[&models.key_variables(), setup.withheld].concat());
        let sandbox = if is_wanted { sandbox::available() } else { Sandbox::None };
        let why = if is_wanted { sandbox::ABSENT } else { sandbox::TURNED_OFF };
        Ok(Self {
            environment,
            keys,
            memory: Memory::open(setup.home, setup.repository),
            setup,
            runs: Vec::new(),
            sandbox,
            without_sandbox: (sandbox == Sandbox::None).then_some(why),
            premises: None,
            held: None,
            tools: HashMap::new(),
            captures: HashMap::new(),
        })
    }

    /// The compiled modules that the copy has from the checkout.
    pub fn compiled(&self) -> Vec<&str> {
        self.premises.iter().flat_map(|premises| premises.ignored.compiled()).collect()
    }

    /// Makes the copy hold `snapshot`, whatever an earlier run did to it, and lends it to `work`
    /// with the caller's environment.
    pub fn with_site<T>(
        &mut self,
        snapshot: &Snapshot,
        work: impl FnOnce(&Site, &Environment) -> Result<T>,
    ) -> Result<T> {
        self.open(snapshot)?;
        self.on_site(snapshot, work)
    }

    fn on_site<T>(
        &self,
        snapshot: &Snapshot,
        work: impl FnOnce(&Site, &Environment) -> Result<T>,
    ) -> Result<T> {
        let Some(premises) = &self.premises else { return Err(Error::internal("no copy is open")) };
        let origin = premises.shadow.origin().and_then(|origin| origin.canonicalize().ok());
        let site = Site {
            root: premises.shadow.root(),
            side: premises.shadow.side_dir(),
            origin: origin.as_deref(),
            temp: premises.temp.path(),
            sandbox: self.sandbox,
            writable: &self.setup.config.verify.writable,
            snapshot,
            cancel: &self.setup.cancel,
            lent: &premises.ignored,
        };
        let _lent = premises.ignored.lend(&site)?;
        work(&site, &self.environment)
    }

    /// As `with_site`, for a program whose ignored files must have no say in any later run.
    pub fn with_disposable_site<T>(
        &mut self,
        snapshot: &Snapshot,
        work: impl FnOnce(&Site, &Environment) -> Result<T>,
    ) -> Result<T> {
        self.open(snapshot)?;
        // Beforehand, since this process may not live to see the end.
        self.premises.iter().try_for_each(|premises| premises.shadow.distrust())?;
        self.on_site(snapshot, work)
    }

    fn open(&mut self, snapshot: &Snapshot) -> Result<()> {
        self.setup.cancel.check()?;
        let premises = match &mut self.premises {
            Some(open) => open,
            closed => {
                let shadow = Shadow::open(self.setup.home, self.setup.repository)?;
                let ignored = Ignored::of(self.setup.repository, &self.environment)?;
                let temp = copy::temporary_folder(&self.environment, &shadow.side_dir())?;
                closed.insert(Premises { shadow, ignored, temp })
            }
        };
        self.held = Some(snapshot.clone());
        premises.shadow.sync(snapshot)
    }

    /// `None` if there was no time left to start. A stored result is reused if `accepts` it.
    pub fn test(
        &mut self,
        job: Job,
        previous: Option<&[TestFailure]>,
        accepts: &dyn Fn(&Tested) -> bool,
    ) -> Result<Option<(Run, Tested)>> {
        let change = (job.kind != RunKind::Proof).then_some(self.setup.change);
        let measured = change.map(|change| (&change.summary.base, &change.summary.files));
        let made =
            self.make(job, &format!("{measured:?}"), accepts, |execution, tool, run, log| {
                execution.test(tool, change, run, log)
            })?;
        let Some((mut run, tested)) = made else { return Ok(None) };
        if let Outcome::Ran(results) = &tested.outcome {
            let listed = results.failures.iter().take(LISTED_FAILURES);
            run.failures = listed.map(|it| digest::published(job.plan, it, &run.log)).collect();
            previous.inspect(|previous| digest::compare(&mut run.failures, previous));
        }
        self.publish(&run);
        Ok(Some((run, tested)))
    }

    /// Runs `plan` as an inspection, unless it has run on these files. `files` is a glob from the
    /// plan's folder, for the reports that it writes. The run is stored only if `read` finds a
    /// result in it.
    pub fn capture<T>(
        &mut self,
        plan: &Plan,
        snapshot: &Snapshot,
        revision: Revision,
        files: Option<&str>,
        read: impl Fn(&Capture) -> Result<T, String>,
    ) -> Result<(Capture, Result<T, String>)> {
        let key = format!("{plan:?}{files:?}{}", snapshot.tree_id());
        if let Some(known) = self.captures.get(&key) {
            return Ok((known.clone(), read(known)));
        }
        let job = Job { plan, snapshot, kind: RunKind::Inspection, revision, stop_at: None };
        let more = format!("{files:?}");
        let made = self.make(job, &more, &|_| true, |execution, tool, run, log| {
            execution.capture(tool, files, run, log)
        })?;
        let Some((run, capture)) = made else {
            return Ok((Capture::out_of_time(), read(&Capture::out_of_time())));
        };
        let result = read(&capture);
        // Tools agree on these for "fine" and "found something". Any other may be a passing fault.
        let has_tsc_errors = capture.ending == Ok(2) && capture.stdout.contains("error TS");
        if result.is_ok() && (matches!(capture.ending, Ok(0 | 1)) || has_tsc_errors) {
            self.memory.keep(&run, &capture);
        }
        self.publish(&run);
        self.captures.insert(key, capture.clone());
        Ok((capture, result))
    }

    fn make<T: DeserializeOwned>(
        &mut self,
        job: Job,
        more: &str,
        accepts: &dyn Fn(&T) -> bool,
        work: impl FnOnce(&Execution, &Tool, &mut Run, &mut Log) -> Result<T>,
    ) -> Result<Option<(Run, T)>> {
        let Job { plan, snapshot, kind, revision, stop_at } = job;
        self.setup.cancel.check()?;
        let deadline = self.setup.deadline.into_iter().chain(stop_at).min();
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Ok(None);
        }
        (self.setup.progress)(Progress::Started { name: plan.name.clone(), revision });
        let memory = self.memory_for(snapshot);
        let recall = |execution: &Execution, run: &mut Run| {
            run.binding = binding(execution, run, more);
            let stored = memory.as_ref().and_then(|memory| memory.recall::<T>(&run.binding));
            let Some((stored, result, text)) = stored.filter(|(_, it, _)| accepts(it)) else {
                return Ok(None);
            };
            execution.logged(run, |_, log| {
                text.lines().for_each(|line| log.line(line));
                Ok(())
            })?;
            Ok(Some((Run { revision, log: run.log.clone(), reused: true, ..stored }, result)))
        };
        // Turning the copy to the base and back would make build tools start over. Unless the
        // base pins other tools, its binding is the same from head.
        let head = &self.setup.change.head;
        let holds_head = self.held.as_ref().is_some_and(|held| held.differences(head).is_empty());
        if revision == Revision::Base && holds_head && memory.is_some() {
            let from_head = Job { snapshot: head, revision: Revision::Head, ..job };
            let recalled = self.with_execution(from_head, deadline, |execution, tool| {
                let run = execution.record(tool, kind, revision);
                recall(execution, &mut Run { tree: snapshot.tree_id(), ..run })
            })?;
            if recalled.is_some() {
                return Ok(recalled);
            }
        }
        self.with_execution(job, deadline, |execution, tool| {
            let mut run = execution.record(tool, kind, revision);
            if let Some(recalled) = recall(execution, &mut run)? {
                return Ok(Some(recalled));
            }
            let result = execution.logged(&mut run, |run, log| work(execution, tool, run, log))?;
            Ok(Some((run, result)))
        })
    }

    /// `None` if no stored run may stand for one on `snapshot`.
    pub fn memory_for(&self, snapshot: &Snapshot) -> Option<Memory> {
        // A submodule's uncommitted edits reach the copy, and are in no tree's id.
        let has_submodule = snapshot.entries().any(|(_, it)| it.kind == EntryKind::Submodule);
        (!self.setup.fresh && !has_submodule).then(|| self.memory.clone())
    }

    pub fn with_execution<T>(
        &mut self,
        Job { plan, snapshot, revision, .. }: Job,
        deadline: Option<Instant>,
        work: impl FnOnce(&Execution, &Tool) -> Result<T>,
    ) -> Result<T> {
        let logs = self.setup.logs.clone();
        let key = (plan.name.clone(), plan.command.first().cloned(), revision == Revision::Base);
        let mut tool = self.tools.get(&key).cloned();
        let result = self.with_site(snapshot, |site, inherited| {
            let execution = Execution {
                site,
                plan,
                environment: site.environment(plan, inherited)?,
                inherited,
                secrets: &Secrets::of([plan], inherited.variables()),
                logs: &logs,
                deadline,
            };
            let tool = tool.get_or_insert_with(|| execution.tool());
            site.cancel.check()?;
            work(&execution, tool)
        })?;
        self.tools.extend(tool.map(|tool| (key, tool)));
        Ok(result)
    }

    pub fn publish(&mut self, run: &Run) {
        self.runs.push(run.clone());
        (self.setup.progress)(Progress::Finished(run.clone()));
    }
}
