//! Verifies one snapshot after another, running nothing twice.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Instant;

use afterpass_protocol::{Caller, Result, Revision, Run, RunKind, VerificationStatus};
use afterpass_workspace::{Change, Config, Home, Repository, Shadow, Snapshot};

use crate::copy::{Ignored, Site, python};
use crate::environment::Environment;
use crate::execution::{Execution, Outcome, Tool};
use crate::judgement::{Judgement, Trial, judge, some_of};
use crate::plan::{self, Choice, Plan};
use crate::{Cancel, Verdict};

pub struct Setup<'a> {
    pub caller: &'a Caller,
    pub home: &'a Home,
    pub repository: &'a Repository,
    pub change: &'a Change,
    pub config: &'a Config,
    /// The names of the runs to make, besides the required ones. Empty for all.
    pub only: &'a [String],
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

pub struct Verifier<'a> {
    setup: Setup<'a>,
    environment: Environment,
    choice: Choice,
    /// Opened by the first run, and locked until the verifier is dropped.
    shadow: Option<(Shadow, Ignored)>,
    tools: HashMap<String, Tool>,
    /// With what it left unverified, by plan, tree and whether it was the second try.
    outcomes: HashMap<(String, String, bool), (Outcome, Vec<String>)>,
    runs: Vec<Run>,
}

impl<'a> Verifier<'a> {
    /// Chooses the runs, from the change's head. Every snapshot gets the same ones.
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        let environment = Environment::of(setup.caller);
        let has_pytest = |folder: &str| {
            let mut environment = environment.clone();
            python::activate(&mut environment, setup.repository.root(), folder, &setup.cancel);
            python::has_pytest(&environment, &setup.cancel)
        };
        let choice = plan::choose(setup.change, setup.config, setup.only, &has_pytest)?;
        let (tools, outcomes, runs) = Default::default();
        Ok(Self { setup, environment, choice, shadow: None, tools, outcomes, runs })
    }

    /// Runs the tests on `snapshot`. Failures are compared with the base, and new ones tried again.
    pub fn verify(&mut self, snapshot: &Snapshot, revision: Revision) -> Result<Verdict> {
        self.setup.cancel.check()?;
        let base = &self.setup.change.base;
        let mut not_verified = self.choice.not_verified.clone();
        let mut judgements = Vec::new();
        for plan in self.choice.plans.clone() {
            let judgement = judge(&plan.name, &mut |trial| {
                if trial == Trial::Base {
                    return Ok(self.outcome(&plan, base, Revision::Base, false)?.0);
                }
                let (outcome, notes) =
                    self.outcome(&plan, snapshot, revision, trial == Trial::Again)?;
                not_verified.extend(notes);
                Ok(outcome)
            })?;
            not_verified.extend_from_slice(&judgement.not_verified);
            judgements.push((plan, judgement));
        }
        not_verified.extend(self.gaps(&judgements));
        let mut seen = HashSet::new();
        not_verified.retain(|sentence| seen.insert(sentence.clone()));
        Ok(Verdict::new(snapshot.tree_id(), self.runs.clone(), judgements, not_verified))
    }

    /// What the runs that did work say nothing about.
    fn gaps(&self, judgements: &[(Plan, Judgement)]) -> Vec<String> {
        let worked = || judgements.iter().filter(|(_, it)| it.status != VerificationStatus::NotRun);
        if worked().next().is_none() {
            return Vec::new();
        }
        let mut gaps = Vec::new();
        let covered: HashSet<&str> =
            worked().flat_map(|(plan, _)| &plan.covers).map(String::as_str).collect();
        let changed = plan::changed_code(self.setup.change);
        let uncovered = some_of(changed.filter(|path| !covered.contains(path)));
        if !uncovered.is_empty() {
            gaps.push(format!(
                "No test run covers {uncovered}. Name a command that does in a [[run]] entry in \
                 afterpass.toml."
            ));
        }
        let compiled = some_of(self.shadow.iter().flat_map(|(_, ignored)| ignored.compiled()));
        if !compiled.is_empty() {
            gaps.push(format!(
                "Compiled modules came from your checkout and were not rebuilt: {compiled}. To test \
                 their sources, build them in a [[run]] entry."
            ));
        }
        gaps
    }

    fn outcome(
        &mut self,
        plan: &Plan,
        snapshot: &Snapshot,
        revision: Revision,
        is_rerun: bool,
    ) -> Result<(Outcome, Vec<String>)> {
        let key = (plan.name.clone(), snapshot.tree_id(), is_rerun);
        if let Some(known) = self.outcomes.get(&key) {
            return Ok(known.clone());
        }
        let setup = &self.setup;
        setup.cancel.check()?;
        if setup.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Ok((Outcome::OutOfTime, Vec::new()));
        }
        // With nothing there, a tool would look for a project in the folders above.
        let is_there = snapshot.entries().any(|(path, _)| plan.is_rooted_by(path));
        if !is_there && plan.runner != plan::Runner::Configured {
            let why = "its project is not among these files. Restore it, or choose another run.";
            return Ok((Outcome::Unable(why.to_owned()), Vec::new()));
        }
        (setup.progress)(Progress::Started { name: plan.name.clone(), revision });

        let (shadow, ignored) = match &mut self.shadow {
            Some(open) => open,
            closed => {
                let shadow = Shadow::open(setup.home, setup.repository)?;
                let ignored = Ignored::of(setup.repository, &self.environment)?;
                closed.insert((shadow, ignored))
            }
        };
        // Also before a second try: the first may have changed the copy.
        shadow.sync(snapshot)?;
        let origin = shadow.origin().and_then(|origin| origin.canonicalize().ok());
        let site = Site {
            root: shadow.root(),
            side: shadow.side_dir(),
            origin: origin.as_deref(),
            snapshot,
            cancel: &setup.cancel,
        };
        let _lent = ignored.lend(&site)?;
        let environment = site.environment(plan, &self.environment)?;
        let execution = Execution {
            site: &site,
            plan,
            environment,
            logs: &setup.logs,
            deadline: setup.deadline,
        };
        let tool = self.tools.entry(plan.name.clone()).or_insert_with(|| execution.tool());
        setup.cancel.check()?;
        let kind = if is_rerun { RunKind::Rerun } else { RunKind::Tests };
        let executed = execution.run(tool, kind, revision)?;

        self.runs.push(executed.run.clone());
        (setup.progress)(Progress::Finished(executed.run));
        let known = (executed.outcome, executed.not_verified);
        self.outcomes.insert(key, known.clone());
        Ok(known)
    }
}
