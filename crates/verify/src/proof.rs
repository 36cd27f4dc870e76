//! Tries chosen tests, and mutants, on variants of a head whose tests have passed.

use std::time::{Duration, Instant};

use afterpass_protocol::{
    MutantFate, Result, Revision, RunKind, TestFailure, Trial, VerificationStatus,
};
use afterpass_workspace::Snapshot;
use regex::Regex;

use crate::digest::published;
use crate::execution::Outcome;
use crate::framework::Framework;
use crate::judgement::split;
use crate::narrowing::title;
use crate::plan::Plan;
use crate::results::{Cause, Failure, Results};
use crate::trials::Judged;
use crate::workshop::Job;
use crate::{TestCase, Verifier};

/// A mutant's run has hung once it takes three times the usual, and this much more.
const SLACK: Duration = Duration::from_secs(5);
/// The usual time may be that of a warm build.
const SLACK_FOR_A_BUILD: Duration = Duration::from_secs(60);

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
            for (test, slot) in own.into_iter().zip(slots) {
                let is_old_news = head.judgement.already.iter().any(|it| names(it, test));
                match failure_of(test, &failures, &shown.results) {
                    Some(failure) => {
                        *slot = Tried {
                            result: Trial::Failed,
                            failure: Some(published(plan, failure, &shown.log)),
                        }
                    }
                    None if all_ran && !is_old_news => slot.result = Trial::Passed,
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
        let executed = |shown: &Shown| shown.results.executed().unwrap_or(0) as usize;
        if let Some(narrowed) = head.plan.narrowed(tree, tests)
            && let Some(shown) = self.show(&narrowed, tree, revision, stop_at)?
            && executed(&shown) >= tests.len()
        {
            return Ok(Some((shown, true)));
        }
        // A failure of the filter is told from one of the tests by running without it.
        let Some(shown) = self.show(&head.plan, tree, revision, stop_at)? else { return Ok(None) };
        let base = &self.workshop.setup.change.base;
        let is_new = |test: &&&TestCase| {
            let text = crate::plan::text(base, "", &test.file);
            test.name.as_ref().is_some_and(|name| !text.contains(name))
        };
        let added = tests.iter().filter(is_new).count();
        let before = self.show(&head.plan, base, Revision::Base, stop_at)?;
        let all_ran =
            executed(&shown) >= before.as_ref().map_or(0, executed) + added && executed(&shown) > 0;
        Ok(Some((shown, all_ran)))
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
            // The affected tests catch most. Only the full run can show that nothing does.
            let affected = self.affected_plan(&judged.plan, head);
            for plan in affected.iter().chain([&judged.plan]) {
                let Some(usual) = self.show(plan, head, Revision::Head, stop_at)? else { continue };
                if usual.results.counts.is_some_and(|counts| counts.passed == 0) {
                    continue;
                }
                let is_built = framework.is_none_or(|it| {
                    matches!(
                        it,
                        Framework::Cargo | Framework::Go | Framework::Maven | Framework::Gradle
                    )
                });
                let slowest = self.slowest_mutant.get(&plan.name).copied();
                let slack = if is_built && slowest.is_none() { SLACK_FOR_A_BUILD } else { SLACK };
                let usual_time =
                    Duration::from_secs_f64(usual.seconds.max(slowest.unwrap_or_default()));
                let has_hung_at = Instant::now() + usual_time * 3 + slack;
                let Some(shown) =
                    self.show(plan, mutant, Revision::Head, has_hung_at.min(stop_at))?
                else {
                    let has_hung = has_hung_at < stop_at && Instant::now() >= has_hung_at;
                    let caught_by = Some("the time limit".to_owned());
                    return Ok(if has_hung {
                        Mutated::Tried { fate: MutantFate::Caught, caught_by }
                    } else {
                        Mutated::OutOfTime
                    });
                };
                let (_, new) = split(&shown.results.failures, &usual.results.failures);
                if let Some(failure) = new.iter().find(|it| it.cause != Cause::Step) {
                    return Ok(Mutated::Tried {
                        fate: MutantFate::Caught,
                        caught_by: Some(failure.name.clone()),
                    });
                }
                if !new.is_empty() {
                    return Ok(Mutated::Tried { fate: MutantFate::Invalid, caught_by: None });
                }
                self.slowest_mutant
                    .insert(plan.name.clone(), shown.seconds.max(slowest.unwrap_or_default()));
            }
            if Instant::now() >= stop_at {
                return Ok(Mutated::OutOfTime);
            }
            answer = Mutated::Tried { fate: MutantFate::Survived, caught_by: None };
        }
        Ok(answer)
    }

    fn passed_on_head(&self) -> Vec<Judged> {
        let passed =
            self.on_head.iter().filter(|it| it.judgement.status == VerificationStatus::Passed);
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
        if run.kind == RunKind::Proof && run.exit_code.is_some() {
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
                    .any(|it| it.contains(crate::plan::file_name(&test.file)))
                || test.file.ends_with(".go")
                    && !folder.is_empty()
                    && failure.name.ends_with(folder))
    };
    failures.iter().find(|failure| names(failure, test)).or_else(|| failures.iter().find(concerns))
}

fn names(failure: &Failure, test: &TestCase) -> bool {
    let name =
        format!(r"(^|\W){}($|[^\w ]| [(\[>])", title(test.name.as_deref().unwrap_or_default()));
    failure.cause == Cause::Test
        && failure.file.as_ref().is_none_or(|file| *file == test.file)
        && Regex::new(&name).is_ok_and(|name| name.is_match(&failure.name))
}
