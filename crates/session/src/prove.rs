//! Whether the tests notice when the change is missing or wrong.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use afterpass_checks::{Case, Experiments, Mutation, Observation};
use afterpass_protocol::{
    Coverage, Finding, Mutant, MutantFate, Proof, Related, Result, Revision, Severity, Silenced,
    Trial, TriedTest, Verification, VerificationStatus,
};
use afterpass_verify::{Mutated, TestCase, Verifier};
use afterpass_workspace::Snapshot;
use serde::{Deserialize, Serialize};

use crate::Work;
use crate::project::Subject;

const USUAL_TIME: Duration = Duration::from_secs(300);
const LISTED_TESTS: usize = 5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Proved {
    pub proof: Proof,
    pub findings: Vec<Finding>,
    pub silenced: Vec<Silenced>,
    pub not_verified: Vec<String>,
}

struct Prover<'a, 'v> {
    verifier: &'a mut Verifier<'v>,
    head: &'a Snapshot,
    stop_at: Instant,
    proved: Proved,
    observations: Vec<Observation>,
}

impl Subject {
    /// `on_head` is what the same verifier found there.
    pub fn prove(
        &self,
        verifier: &mut Verifier,
        on_head: &Verification,
        time: Option<Duration>,
        work: Work,
    ) -> Result<Proved> {
        if on_head.status != VerificationStatus::Passed {
            let why = "Nothing was proved about the tests: they must pass first.".to_owned();
            return Ok(Proved { not_verified: vec![why], ..Proved::default() });
        }
        let now = Instant::now();
        let stop_at = now.checked_add(time.unwrap_or(USUAL_TIME)).unwrap_or(now + USUAL_TIME);
        let experiments = self.with_inputs(&self.change, work, afterpass_checks::experiments)?;
        let (proved, observations) = Default::default();
        let mut prover =
            Prover { verifier, head: &self.change.head, stop_at, proved, observations };
        prover.try_new_tests(&experiments)?;
        let (tree, edited) = (&experiments.with_old_tests, &experiments.edited);
        prover.proved.proof.old_tests = prover.tried(tree, Revision::Head, edited)?;
        prover.note_unrun("with its old text", &prover.proved.proof.old_tests.clone());
        if experiments.mutations.is_empty() && experiments.without_change.is_some() {
            prover.note("No changed line has code of which a mutant can be made.".into());
        }
        prover.try_mutants(experiments.mutations, on_head.coverage.as_ref())?;
        let (findings, silenced) = self.admit(&self.change, prover.observations, work)?;
        Ok(Proved { findings, silenced, ..prover.proved })
    }
}

impl Prover<'_, '_> {
    fn try_new_tests(&mut self, experiments: &Experiments) -> Result<()> {
        let cases = &experiments.written;
        let Some(tree) = experiments.without_change.as_ref().filter(|_| !cases.is_empty()) else {
            if !cases.is_empty() {
                self.note(
                    "The change alters no code besides tests, so there is nothing to try them without.".into(),
                );
            }
            return Ok(());
        };
        let tried = self.tried(tree, Revision::Base, cases)?;
        let (new, edited): (Vec<_>, Vec<_>) =
            cases.iter().zip(tried).partition(|(it, _)| it.is_new);
        let [new, edited] = [new, edited].map(|all| Vec::from_iter(all.into_iter().map(|it| it.1)));
        self.note_unrun("without the change", &new);
        if !new.is_empty() && new.iter().all(|test| test.result == Trial::Passed) {
            let biting = edited.iter().find(|test| test.result == Trial::Failed);
            self.observations.push(idle_tests(&new, biting));
        }
        self.proved.proof.new_tests = new;
        Ok(())
    }

    fn tried(
        &mut self,
        tree: &Snapshot,
        revision: Revision,
        cases: &[Case],
    ) -> Result<Vec<TriedTest>> {
        // A test inside a new source file goes with that file.
        let is_there = |case: &&Case| tree.get(&case.file).is_some();
        let test = |case: &Case| TestCase {
            file: case.file.clone(),
            name: Some(case.name.clone()),
            group: case.group.clone(),
        };
        let tests: Vec<TestCase> = cases.iter().filter(is_there).map(test).collect();
        let mut results =
            self.verifier.try_tests(tree, revision, &tests, self.stop_at)?.into_iter();
        let each = cases.iter().map(|case| {
            let tried = is_there(&case).then(|| results.next()).flatten();
            let (result, failure) =
                tried.map_or((Trial::NotRun, None), |it| (it.result, it.failure));
            let (file, line) = case.place.clone();
            TriedTest { name: case.name.clone(), file, line, result, failure }
        });
        Ok(each.collect())
    }

    fn note_unrun(&mut self, how: &str, tests: &[TriedTest]) {
        let unrun: Vec<_> = tests.iter().filter(|test| test.result == Trial::NotRun).collect();
        let why = match self.is_late() {
            true => "the time ran out. Raise `--time-budget`.",
            false => {
                "no run shows that it was reached. It may be skipped, outside the run configurations, or inside a new source file."
            }
        };
        if !unrun.is_empty() {
            self.note(format!("Not tried {how}: {}. For each, {why}", listed(&unrun)));
        }
    }

    fn try_mutants(
        &mut self,
        mut mutations: Vec<Mutation>,
        coverage: Option<&Coverage>,
    ) -> Result<()> {
        let is_unreached = |mutation: &Mutation| {
            let lines = coverage.and_then(|coverage| coverage.uncovered.get(&mutation.edit.file));
            lines.is_some_and(|lines| lines.contains(&mutation.edit.line))
        };
        mutations.sort_by_key(is_unreached);
        // One survivor speaks for its line, and for all that its function leaves unreached.
        let cause = |it: &Mutation| {
            (it.edit.file.clone(), it.symbol.clone(), (!is_unreached(it)).then_some(it.edit.line))
        };
        let (mut reported, mut is_late) = (BTreeSet::new(), false);
        for mutation in &mutations {
            let file = &mutation.edit.file;
            if reported.contains(&cause(mutation)) {
                continue;
            }
            if is_late {
                self.proved.proof.untried_mutants += 1;
                continue;
            }
            let Some(bytes) = mutation.applied() else { continue };
            let mutant = self.head.with_files([(file.clone(), Some(bytes))]);
            match self.verifier.try_mutant(&mutant, file, self.stop_at)? {
                Mutated::Untested => {}
                Mutated::OutOfTime => (is_late, self.proved.proof.untried_mutants) = (true, 1),
                Mutated::Tried { fate, caught_by } => {
                    if fate == MutantFate::Survived {
                        reported.insert(cause(mutation));
                        self.observations.push(survivor(mutation, is_unreached(mutation)));
                    }
                    let (line, column) = (mutation.edit.line, mutation.edit.column);
                    let (original, replacement) =
                        (mutation.original.clone(), mutation.edit.new_text.clone());
                    let mutant = Mutant {
                        file: file.clone(),
                        line,
                        column,
                        original,
                        replacement,
                        fate,
                        caught_by,
                    };
                    self.proved.proof.mutants.push(mutant);
                }
            }
        }
        match self.proved.proof.untried_mutants {
            0 => {}
            untried => self.note(format!(
                "The time ran out with {untried} of the mutants untried. Raise `--time-budget`."
            )),
        }
        Ok(())
    }

    fn is_late(&self) -> bool {
        Instant::now() >= self.stop_at
    }

    fn note(&mut self, sentence: String) {
        self.proved.not_verified.push(sentence);
    }
}

fn idle_tests(tests: &[TriedTest], biting: Option<&TriedTest>) -> Observation {
    let related = tests.iter().skip(1).take(LISTED_TESTS).map(|test| Related {
        file: test.file.clone(),
        line: test.line,
        note: "passes without the change too".to_owned(),
    });
    let edited = biting.map(|test| format!(" The edited `{}` does fail there.", test.name));
    Observation {
        rule: "tests-pass-without-change",
        file: tests[0].file.clone(),
        line: tests[0].line,
        severity: biting.map(|_| Severity::Low),
        identity: tests[0].name.clone(),
        claim: match tests.len() {
            1 => "The change's only new test passes without the change.".to_owned(),
            all => format!("All {all} new tests pass without the change."),
        },
        evidence: format!(
            "On the code of the base, {} passed.{}",
            listed(&Vec::from_iter(tests)),
            edited.unwrap_or_default()
        ),
        remedy: "Assert what the change does differently.".to_owned(),
        related: related.collect(),
        ..Observation::default()
    }
}

fn survivor(mutation: &Mutation, is_unreached: bool) -> Observation {
    let (edit, original) = (&mutation.edit, mutation.original.trim());
    let (claim, evidence) = match (edit.new_text.as_str(), mutation.line()) {
        (_, line) if line.is_empty() => (
            "The tests pass without this line.".to_owned(),
            "It was taken out, and no test failed.".to_owned(),
        ),
        ("", line) => (
            format!("The tests pass without `{original}`."),
            format!("With the line as `{line}`, no test failed."),
        ),
        (new, line) => (
            format!("The tests pass with `{new}` in place of `{original}`."),
            format!("With the line as `{line}`, no test failed."),
        ),
    };
    Observation {
        rule: "surviving-mutant",
        file: edit.file.clone(),
        line: edit.line,
        column: Some(edit.column),
        end: Some((edit.end_line, edit.end_column)),
        identity: format!("{original} {}", mutation.line().replace(char::is_whitespace, "")),
        claim,
        evidence: if is_unreached {
            format!("{evidence} No test runs this line.")
        } else {
            evidence
        },
        remedy: "Add a test that tells the two apart.".to_owned(),
        ..Observation::default()
    }
}

fn listed(tests: &[&TriedTest]) -> String {
    let names = Vec::from_iter(tests.iter().take(LISTED_TESTS).map(|it| format!("`{}`", it.name)));
    match tests.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
