//! Tries chosen tests, and mutants, on variants of a head whose tests have passed.

use std::time::{Duration, Instant};

use afterpass_protocol::{
    MutantFate, Result, Revision, RunKind, TestFailure, Trial, VerificationStatus,
};
use afterpass_workspace::Snapshot;
use regex::{Match, Regex};

use crate::digest::published;
use crate::execution::Outcome;
use crate::framework::Framework;
use crate::judgement::split;
use crate::narrowing::title;
use crate::plan::{Plan, file_name, text};
use crate::results::{Cause, Failure, Results, pattern};
use crate::trials::Judged;
use crate::workshop::Job;
use crate::{TestCase, Verifier};

/// A mutant's run has hung once it takes three times the usual, and this much more.
const SLACK: Duration = Duration::from_secs(5);

/// What became of one test.
#[derive(Clone)]
pub struct Tried {
    pub result: Trial,
    pub failure: Option<TestFailure>,
}

pub enum Mutated {
    Tried {
        fate: MutantFate,
        caught_by: Option<String>,
    },
    /// No run that passed can reach the file.
    Untested,
    OutOfTime,
}

struct Shown {
    results: Results,
    log: String,
    seconds: f64,
}

impl Verifier<'_> {
    /// A result for each of `tests`, on `tree`.
    pub fn try_tests(
        &mut self,
        tree: &Snapshot,
        revision: Revision,
        tests: &[TestCase],
        stop_at: Instant,
    ) -> Result<Vec<Tried>> {
        let mut tried = vec![Tried { result: Trial::NotRun, failure: None }; tests.len()];
        for head in self.passed_on_head() {
            let plan = &head.plan;
            let is_open = |(test, it): &(&TestCase, &mut Tried)| {
                it.result != Trial::Failed && plan.may_run(tree, &test.file)
            };
            let (own, slots): (Vec<_>, Vec<_>) =
                tests.iter().zip(&mut tried).filter(is_open).unzip();
            if own.is_empty() {
                continue;
            }
            let Some((shown, all_ran)) = self.run_chosen(&head, tree, revision, &own, stop_at)?
            else {
                continue;
            };
            let (_, failures) = split(&shown.results.failures, &head.judgement.already);
            // A runner may report a test under a display name, so a stranger's failure may be its own.
            let is_accounted_for = |failure| {
                own.iter().any(|test| {
                    failure_of(test, std::slice::from_ref(failure), &shown.results).is_some()
                })
            };
            let is_clear = all_ran && failures.iter().all(is_accounted_for);
            for (test, slot) in own.iter().zip(slots) {
                let is_old_news = head.judgement.already.iter().any(|it| names(it, test));
                match failure_of(test, &failures, &shown.results) {
                    Some(failure) => {
                        *slot = Tried {
                            result: Trial::Failed,
                            failure: Some(published(plan, failure, &shown.log)),
                        }
                    }
                    None if is_clear && !is_old_news => slot.result = Trial::Passed,
                    None => {}
                }
            }
        }
        Ok(tried)
    }

    /// Also says whether the counts show that all of `tests` ran.
    fn run_chosen(
        &mut self,
        head: &Judged,
        tree: &Snapshot,
        revision: Revision,
        tests: &[&TestCase],
        stop_at: Instant,
    ) -> Result<Option<(Shown, bool)>> {
        let base = &self.workshop.setup.change.base;
        let is_new = |test: &&&TestCase| {
            let name =
                format!(r"(^|\W){}($|\W)", regex::escape(test.name.as_deref().unwrap_or_default()));
            !Regex::new(&name).is_ok_and(|name| name.is_match(&text(base, "", &test.file)))
        };
        let added = tests.iter().filter(is_new).count();
        let executed = |shown: &Shown| shown.results.executed().unwrap_or(0) as usize;
        let mut answer = None;
        // A failure of the filter is told from one of the tests by running without it.
        for plan in head.plan.narrowed(tree, tests).iter().chain([&head.plan]) {
            let Some(shown) = self.show(plan, tree, revision, stop_at)? else { continue };
            let is_named =
                |test: &&TestCase| shown.results.failures.iter().any(|it| names(it, test));
            // Filters match parts of names, so only what the base does not run too is new.
            let all_ran = executed(&shown) >= tests.len()
                && (added == 0 || tests.iter().all(is_named) || {
                    let before = self.show(plan, base, Revision::Base, stop_at)?;
                    let before =
                        before.as_ref().map(executed).or((Instant::now() < stop_at).then_some(0));
                    before.is_some_and(|before| executed(&shown) >= before + added)
                });
            answer = Some((shown, all_ran));
            if all_ran {
                break;
            }
        }
        Ok(answer)
    }

    /// `mutant` is head with one mistake in `file`.
    pub fn try_mutant(
        &mut self,
        mutant: &Snapshot,
        file: &str,
        stop_at: Instant,
    ) -> Result<Mutated> {
        let head = &self.workshop.setup.change.head;
        let mut answer = Mutated::Untested;
        for judged in self.passed_on_head() {
            let framework = judged.plan.framework(head).map(|it| it.framework);
            if framework.is_some_and(|it| !it.reads(file)) {
                continue;
            }
            // A blank line costs the same build as a mistake, and so shows the usual time.
            let touched = head
                .with_files([(file.to_owned(), Some([head.read(file)?, b"\n".into()].concat()))]);
            let is_interpreted = matches!(framework, Some(Framework::Pytest | Framework::Unittest));
            let unmutated = if is_interpreted { head } else { &touched };
            // The affected tests catch most. Only the full run can show that nothing does.
            let affected = self.affected_plan(&judged.plan, head);
            for (plan, is_full) in
                affected.iter().map(|it| (it, false)).chain([(&judged.plan, true)])
            {
                match self.meet(plan, unmutated, mutant, stop_at)? {
                    survived @ Mutated::Tried { fate: MutantFate::Survived, .. } if is_full => {
                        answer = survived
                    }
                    Mutated::Untested | Mutated::Tried { fate: MutantFate::Survived, .. } => {}
                    settled => return Ok(settled),
                }
            }
        }
        Ok(answer)
    }

    fn meet(
        &mut self,
        plan: &Plan,
        unmutated: &Snapshot,
        mutant: &Snapshot,
        stop_at: Instant,
    ) -> Result<Mutated> {
        let fate = |fate, caught_by: Option<&str>| {
            Ok(Mutated::Tried { fate, caught_by: caught_by.map(str::to_owned) })
        };
        let works = |usual: &Shown| {
            usual.results.counts.map_or(usual.results.failures.is_empty(), |it| it.passed > 0)
        };
        let Some(usual) = self.show(plan, unmutated, Revision::Head, stop_at)?.filter(works) else {
            return Ok(if Instant::now() >= stop_at {
                Mutated::OutOfTime
            } else {
                Mutated::Untested
            });
        };
        let has_hung_at = Instant::now() + Duration::from_secs_f64(usual.seconds) * 3 + SLACK;
        let Some(shown) = self.show(plan, mutant, Revision::Head, has_hung_at.min(stop_at))? else {
            return match Instant::now() {
                now if has_hung_at < stop_at && now >= has_hung_at => {
                    fate(MutantFate::Caught, Some("the time limit"))
                }
                now if now >= stop_at => Ok(Mutated::OutOfTime),
                _ => fate(MutantFate::Invalid, None),
            };
        };
        let (_, new) = split(&shown.results.failures, &usual.results.failures);
        // Where tests are counted and none ran, the command failed before them.
        let has_begun =
            usual.results.counts.is_none() || shown.results.executed().is_some_and(|it| it > 0);
        let is_a_test = |failure: &&Failure| {
            failure.cause != Cause::Step && (has_begun || failure.cause != Cause::Unexplained)
        };
        match new.iter().find(is_a_test) {
            Some(failure) => fate(MutantFate::Caught, Some(&failure.name)),
            None if new.is_empty() => fate(MutantFate::Survived, None),
            None => fate(MutantFate::Invalid, None),
        }
    }

    fn passed_on_head(&self) -> Vec<Judged> {
        let passed = self
            .on_head
            .iter()
            .filter(|it| it.judgement.status == VerificationStatus::Passed && !it.has_strays);
        // One that ran only its affected tests stands for its whole configuration.
        let whole = |judged: &Judged| {
            let plan = self.choice.plans.iter().find(|plan| plan.name == judged.plan.name)?;
            Some(Judged { plan: plan.clone(), ..judged.clone() })
        };
        passed.filter_map(whole).collect()
    }

    fn show(
        &mut self,
        plan: &Plan,
        snapshot: &Snapshot,
        revision: Revision,
        stop_at: Instant,
    ) -> Result<Option<Shown>> {
        let job = Job { plan, snapshot, kind: RunKind::Proof, revision, stop_at: Some(stop_at) };
        let (Some(run), tested) = self.made(job, None, &|_| true)? else { return Ok(None) };
        let Outcome::Ran(results) = tested.outcome.clone() else { return Ok(None) };
        // A failure gets no second try here, so it is not stored.
        if run.exit_code == Some(0) && results.failures.is_empty() && !tested.has_strays {
            self.workshop.memory.keep(&run, &tested);
        }
        Ok(Some(Shown { results, log: run.log, seconds: run.seconds }))
    }
}

/// Its own, or that of a step which kept it from running.
fn failure_of<'f>(
    test: &TestCase,
    failures: &'f [Failure],
    results: &Results,
) -> Option<&'f Failure> {
    let folder = test.file.rsplit_once('/').map_or("", |(folder, _)| folder);
    let concerns = |failure: &&Failure| {
        failure.cause != Cause::Test
            && failure.cause != Cause::Timeout
            && (results.executed().unwrap_or(0) == 0
                || failure.file.as_ref() == Some(&test.file)
                || [&failure.name, &failure.message]
                    .iter()
                    .any(|it| it.contains(file_name(&test.file)))
                || test.file.ends_with(".go")
                    && !folder.is_empty()
                    && failure.name.ends_with(folder))
    };
    failures.iter().find(|failure| names(failure, test)).or_else(|| failures.iter().find(concerns))
}

fn names(failure: &Failure, test: &TestCase) -> bool {
    let name =
        format!(r"(^|\W){}($|[^\w ]| [(\[>])", title(test.name.as_deref().unwrap_or_default()));
    let (word, whole) = (pattern!(r"\w+"), format!("{} {}", failure.suite, failure.name));
    let is_in_name =
        |wanted: Match| word.find_iter(&whole).any(|it| it.as_str() == wanted.as_str());
    failure.cause == Cause::Test
        && test.group.as_ref().is_none_or(|group| word.find_iter(group).all(is_in_name))
        && failure.file.as_ref().is_none_or(|file| *file == test.file)
        && Regex::new(&name).is_ok_and(|name| name.is_match(&failure.name))
}
