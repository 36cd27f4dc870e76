//! Runs the tests that reach the change before the others, and stops there when that says enough.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use afterpass_protocol::VerificationStatus::{Failed, Flaky, Passed};
use afterpass_protocol::{Result, Revision, RunKind};
use afterpass_workspace::Snapshot;

use crate::execution::Outcome;
use crate::framework::Framework;
use crate::judgement::{some_of, split};
use crate::plan::{Plan, inside};
use crate::results::Cause;
use crate::reuse::Experience;
use crate::trials::Judged;
use crate::workshop::Job;
use crate::{TestCase, Verifier};

/// Once affected tests have failed, the full run is waited for only this long.
const PATIENCE: Duration = Duration::from_secs(20);
const FEW_FILES: usize = 3;

/// How much of the test suite a verification needs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Pace {
    /// Head is tested in full, since candidates are held against it.
    #[default]
    Whole,
    UntilFailure,
    AffectedOnly,
}

#[derive(Clone, Default)]
pub struct Affected {
    /// Those in the files of the change.
    pub written: Vec<TestCase>,
    pub reaching: Vec<TestCase>,
    /// Every file that holds tests.
    pub all_files: Vec<String>,
}

impl Verifier<'_> {
    pub(crate) fn judge(
        &mut self,
        plan: Plan,
        snapshot: &Snapshot,
        revision: Revision,
    ) -> Result<Judged> {
        let mut experience = self.workshop.memory.experience(&plan.name);
        let full = Job { plan: &plan, snapshot, kind: RunKind::Tests, revision, stop_at: None };
        let wants_affected = self.pace == Pace::AffectedOnly || experience.favours_affected();
        let narrowed = wants_affected.then(|| self.affected_plan(&plan, snapshot)).flatten();
        let judged = match &narrowed {
            Some(plan) => self.affected_first(
                Job { plan, kind: RunKind::AffectedTests, ..full },
                full,
                &mut experience,
            )?,
            None => self.judge_job(full, experience.failures.as_deref())?,
        };
        if let Some(run) = judged.run.as_ref().filter(|_| judged.judgement.results.is_some()) {
            experience.failures = Some(run.failures.clone());
            experience.full_seconds =
                (run.kind == RunKind::Tests).then_some(run.seconds).or(experience.full_seconds);
            self.workshop.memory.learn(&plan.name, &experience);
        }
        if revision == Revision::Head {
            self.on_head.push(judged.clone());
        }
        Ok(judged)
    }

    /// `None` if that would be none of its tests, or too many to save time. If it would, the
    /// change's own tests stand in, unless the affected ones are all that will run.
    pub(crate) fn affected_plan(&self, plan: &Plan, snapshot: &Snapshot) -> Option<Plan> {
        let framework = plan.framework(snapshot)?.framework;
        let is_its_own = |file: &str| framework.reads(file) && inside(&plan.folder, file).is_some();
        let Affected { written, reaching, all_files } = &**self.affected.as_ref()?;
        let all = all_files.iter().filter(|file| is_its_own(file)).count();
        let is_last = self.pace == Pace::AffectedOnly;
        // Most runners start a file as fast as one test of it, and so any case in it is kept.
        let by_name = matches!(framework, Framework::Cargo | Framework::Go);
        let narrowed = |tests: &[TestCase]| {
            let tests =
                tests.iter().filter(|it| is_its_own(&it.file) && (it.name.is_some() || !by_name));
            let tests = tests
                .map(|it| TestCase { name: it.name.clone().filter(|_| by_name), ..it.clone() });
            let tests: Vec<TestCase> = tests.collect();
            let files = BTreeSet::from_iter(tests.iter().map(|test| &test.file)).len();
            let saves_time = files < all && (is_last || files <= (all / 2).max(FEW_FILES));
            saves_time.then(|| plan.narrowed(snapshot, &Vec::from_iter(&tests)))?
        };
        narrowed(&[&written[..], reaching].concat())
            .or_else(|| narrowed(written).filter(|_| !is_last))
    }

    fn affected_first(
        &mut self,
        part: Job,
        full: Job,
        experience: &mut Experience,
    ) -> Result<Judged> {
        let previous = experience.failures.clone();
        let previous = previous.as_deref();
        let (run, tested) = self.made(part, previous, &|_| true)?;
        let (Some(run), Outcome::Ran(results)) = (run, &tested.outcome) else {
            return self.judge_job(full, previous);
        };
        experience.affected_seconds = Some(run.seconds);
        let has_failed = !results.failures.is_empty();
        if !has_failed && !tested.has_strays {
            self.workshop.memory.keep(&run, &tested);
        }
        let is_enough = |judged: &Judged, pace| match judged.judgement.status {
            Failed => true,
            status => pace == Pace::AffectedOnly && matches!(status, Passed | Flaky),
        };
        let passed_on_head =
            |it: &Judged| it.plan.name == part.plan.name && it.judgement.status == Passed;
        let may_stop = self.pace != Pace::Whole || self.on_head.iter().any(passed_on_head);
        if self.pace == Pace::AffectedOnly
            || has_failed && may_stop && !self.is_quick(full, experience)?
        {
            let mut judged = self.judge_job(part, previous)?;
            if is_enough(&judged, self.pace) {
                judged
                    .judgement
                    .not_verified
                    .push(partial(&part.plan.name, judged.judgement.status == Failed));
                return Ok(judged);
            }
        }

        let mut judged = self.judge_job(full, previous)?;
        let Some(whole) =
            judged.judgement.results.as_ref().filter(|_| judged.judgement.status == Passed)
        else {
            return Ok(judged);
        };
        let (_, mut recovered) = split(&results.failures, &whole.failures);
        recovered.retain(|failure| failure.cause == Cause::Test);
        if recovered.is_empty() {
            return Ok(judged);
        }
        let may_have_stopped = !whole.failures.is_empty();
        let mut alone = self.judge_job(part, previous)?;
        if matches!(alone.judgement.status, Failed | Flaky) {
            // On its own, the full run's result would come back as a pass.
            judged.run.iter().for_each(|run| self.workshop.memory.forget(&run.binding));
            experience.affected_seconds = Some(0.0);
        }
        // A test that is not among the failures of a run that failed may never have been reached.
        if alone.judgement.status == Failed && may_have_stopped {
            alone.judgement.already = judged.judgement.already;
            return Ok(alone);
        }
        let names = some_of(recovered.iter().map(|failure| failure.name.as_str()));
        judged.judgement.not_verified.push(format!(
            "In `{}`, {names} failed among the affected tests, and not in the full run of the same \
             files. Make that deterministic, and independent of other tests.",
            part.plan.name
        ));
        if matches!(alone.judgement.status, Failed | Flaky) {
            (judged.judgement.status, judged.judgement.flaky) = (Flaky, recovered);
            judged.run = Some(run);
        }
        Ok(judged)
    }

    /// Whether the full run ends soon. If that is not known, it is tried.
    fn is_quick(&mut self, full: Job, experience: &mut Experience) -> Result<bool> {
        let patience = PATIENCE.as_secs_f64();
        if let Some(seconds) = experience.full_seconds {
            return Ok(seconds < patience);
        }
        let tried = Job { stop_at: Some(Instant::now() + PATIENCE), ..full };
        let (_, tested) = self.made(tried, experience.failures.as_deref(), &|_| true)?;
        let is_slow = matches!(tested.outcome, Outcome::OutOfTime);
        experience.full_seconds = is_slow.then_some(patience);
        Ok(!is_slow)
    }
}

impl Experience {
    /// The affected tests run twice when they pass, which must cost little.
    fn favours_affected(&self) -> bool {
        match (self.affected_seconds, self.full_seconds) {
            (Some(part), Some(full)) => {
                part <= full / 20.0 + 0.25
                    || self.failures.as_ref().is_some_and(|it| !it.is_empty())
                        && full >= PATIENCE.as_secs_f64()
            }
            (None, Some(full)) => full >= PATIENCE.as_secs_f64(),
            (_, None) => true,
        }
    }
}

fn partial(name: &str, has_failed: bool) -> String {
    let remedy =
        if has_failed { "It runs once these pass." } else { "Leave out `--affected` for that." };
    format!("Only the affected tests of `{name}` were run, not the full configuration. {remedy}")
}
