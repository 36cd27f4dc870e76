//! Verifies one snapshot after another, running nothing twice.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use afterpass_protocol::{Coverage, Result, Revision, Run, RunKind, VerificationStatus};
use afterpass_workspace::Snapshot;

use crate::copy::python;
use crate::execution::Tested;
use crate::inspections::Said;
use crate::judgement::some_of;
use crate::plan::{self, Choice};
use crate::trials::Judged;
use crate::workshop::Workshop;
use crate::{Affected, LanguageServers, Pace, Secrets, Setup, Verdict, coverage};

/// A plan's name and command, the tree, and the kind.
type RunKey = (String, Vec<String>, String, RunKind);
type FindAffected<'a> = Box<dyn FnOnce() -> Affected + 'a>;

pub struct Verifier<'a> {
    pub(crate) workshop: Workshop<'a>,
    pub servers: LanguageServers<'a>,
    pub(crate) said: Said,
    pub(crate) choice: Choice,
    pub(crate) made: HashMap<RunKey, (Run, Tested)>,
    /// Head's, with what it leaves unmeasured. Lines count in head, so a candidate has none of its own.
    coverage: (Option<Coverage>, Vec<String>),
    pub(crate) on_head: Vec<Judged>,
    /// Worked out when the first plan has a use for it.
    pub(crate) affected: Option<LazyCell<Affected, FindAffected<'a>>>,
    pub pace: Pace,
}

impl<'a> Verifier<'a> {
    /// Chooses the runs, from the change's head. Every snapshot gets the same ones.
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        crate::inspections::check_names(setup.config)?;
        let workshop = Workshop::new(setup)?;
        let setup = &workshop.setup;
        let has_pytest = |folder: &str| {
            let mut environment = workshop.environment.clone();
            python::activate(&mut environment, setup.repository.root(), folder, &setup.cancel);
            python::has_pytest(&environment, &setup.cancel)
        };
        let (snapshot, root) = (&setup.change.head, setup.repository.root());
        let (definitions, environment) = (setup.definitions, &workshop.environment);
        let checkout = plan::Checkout { snapshot, definitions, root, environment };
        let choice = plan::choose(setup.change, setup.config, setup.only, checkout, &has_pytest)?;
        let places = (setup.home, setup.repository);
        let mut servers =
            LanguageServers::new(setup.caller, places, setup.withheld, &setup.cancel)?;
        (servers.writable, servers.deadline) = (&setup.config.verify.writable, setup.deadline);
        Ok(Self {
            workshop,
            servers,
            said: Said::default(),
            choice,
            made: HashMap::new(),
            coverage: Default::default(),
            on_head: Vec::new(),
            affected: None,
            pace: Pace::default(),
        })
    }

    /// `find` gives the tests that reach the change, which then run first.
    pub fn prefer(&mut self, find: impl FnOnce() -> Affected + 'a) {
        self.affected = Some(LazyCell::new(Box::new(find)));
    }

    /// Every run so far, in order.
    pub fn runs(&self) -> &[Run] {
        &self.workshop.runs
    }

    /// Those of the caller and of the chosen runs, and the models' keys.
    pub fn secrets(&self) -> Secrets {
        let variables = self.workshop.environment.variables().clone();
        Secrets::with_keys(&self.choice.plans, variables, &self.workshop.keys)
    }

    /// The name and the command of each chosen run.
    pub fn configurations(&self) -> Vec<(String, String)> {
        let secrets = self.secrets();
        let plans = self.choice.plans.iter();
        plans.map(|it| (it.name.clone(), secrets.mask_words(&it.command).join(" "))).collect()
    }

    /// As `verify` for a candidate, with one of the chosen runs alone.
    pub fn verify_only(&mut self, name: &str, snapshot: &Snapshot) -> Result<Verdict> {
        let all = self.choice.plans.clone();
        self.choice.plans.retain(|plan| plan.name == name);
        let verdict = self.verify(snapshot, Revision::Candidate);
        self.choice.plans = all;
        verdict
    }

    /// Runs the tests on `snapshot`. Failures are compared with the base, and new ones tried again.
    pub fn verify(&mut self, snapshot: &Snapshot, revision: Revision) -> Result<Verdict> {
        self.workshop.setup.cancel.check()?;
        let mut not_verified = self.choice.not_verified.clone();
        let mut judged = Vec::new();
        for plan in self.choice.plans.clone() {
            not_verified.extend_from_slice(&plan.not_honoured);
            let one = self.judge(plan, snapshot, revision)?;
            not_verified.extend_from_slice(&one.judgement.not_verified);
            judged.push(one);
        }
        not_verified.extend(self.gaps(&judged));

        if revision == Revision::Head {
            let worked =
                judged.iter().filter(|it| it.judgement.status != VerificationStatus::NotRun);
            let measured: Vec<_> = worked.map(|it| (&it.plan, &it.measured)).collect();
            self.coverage = coverage::of_change(self.workshop.setup.change, &measured)?;
        }
        not_verified.extend_from_slice(&self.coverage.1);
        let has_run = !self.runs().is_empty();
        not_verified.extend(self.workshop.without_sandbox.filter(|_| has_run).map(str::to_owned));
        let (mut seen, secrets) = (HashSet::new(), self.secrets());
        not_verified.iter_mut().for_each(|sentence| *sentence = secrets.mask(sentence).into());
        not_verified.retain(|sentence| seen.insert(sentence.clone()));
        let mut verdict =
            Verdict::new(snapshot.tree_id(), self.runs().to_vec(), judged, not_verified);
        verdict.verification.chosen_runs = self.workshop.setup.only.to_vec();
        verdict.verification.coverage = self.coverage.0.clone();
        Ok(verdict)
    }

    /// What the runs that did work say nothing about.
    fn gaps(&self, judged: &[Judged]) -> Vec<String> {
        let worked =
            || judged.iter().filter(|it| it.judgement.status != VerificationStatus::NotRun);
        if worked().next().is_none() {
            return Vec::new();
        }
        let mut gaps = Vec::new();
        let covered: HashSet<&str> =
            worked().flat_map(|it| &it.plan.covers).map(String::as_str).collect();
        let changed = plan::changed_code(self.workshop.setup.change);
        let uncovered = some_of(changed.filter(|path| !covered.contains(path)));
        if !uncovered.is_empty() {
            gaps.push(format!(
                "No test run covers {uncovered}. Name a command that does in a [[run]] entry in \
                 afterpass.toml."
            ));
        }
        let compiled = some_of(self.workshop.compiled().into_iter());
        if !compiled.is_empty() {
            gaps.push(format!(
                "Compiled modules came from your checkout and were not rebuilt: {compiled}. To test \
                 their sources, build them in a [[run]] entry."
            ));
        }
        gaps
    }
}
