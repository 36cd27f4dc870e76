//! What all the runs on one tree add up to.

use afterpass_protocol::VerificationStatus::{Failed, Flaky, NotRun, Passed};
use afterpass_protocol::{Run, TestFailure, Verification};

use crate::execution::published;
use crate::judgement::{Judgement, split};
use crate::plan::{Plan, Runner};
use crate::results::{Cause, Failure};

#[derive(Clone, Debug)]
pub struct Verdict {
    /// Its `runs` are all of this verifier's runs so far.
    pub verification: Verification,
    /// What is missing, each with its remedy.
    pub not_verified: Vec<String>,
    /// Whether the deadline cut a run short.
    pub out_of_time: bool,
    judgements: Vec<(Plan, Judgement)>,
}

impl Verdict {
    pub(crate) fn new(
        tree: String,
        runs: Vec<Run>,
        judgements: Vec<(Plan, Judgement)>,
        not_verified: Vec<String>,
    ) -> Self {
        let any = |status| judgements.iter().any(|(_, judged)| judged.status == status);
        // A detected project without tests leaves its code unverified, and the rest stands.
        let has_gap = judgements.iter().any(|(plan, judged)| {
            let is_excused = judged.has_no_tests && plan.runner != Runner::Configured;
            judged.status == NotRun && (judged.out_of_time || plan.essential && !is_excused)
        });
        let status = match [Failed, Flaky, Passed].into_iter().find(|&status| any(status)) {
            Some(Passed) if has_gap => NotRun,
            worst => worst.unwrap_or(NotRun),
        };
        let list = |pick: fn(&Judgement) -> &Vec<Failure>| -> Vec<TestFailure> {
            let each = judgements.iter();
            each.flat_map(|(plan, judged)| pick(judged).iter().map(|it| published(plan, it)))
                .collect()
        };
        let new_failures = if status == Flaky { list(|it| &it.flaky) } else { list(|it| &it.new) };
        let already_failing = list(|it| &it.already);
        Self {
            verification: Verification { status, runs, tree, new_failures, already_failing },
            not_verified,
            out_of_time: judgements.iter().any(|(_, judged)| judged.out_of_time),
            judgements,
        }
    }

    /// What fails here and did not in `earlier`, including tests that no longer run. A flaky
    /// failure is no regression, and neither is a run that the deadline cut short.
    pub fn regressions_from(&self, earlier: &Self) -> Vec<TestFailure> {
        let mut regressions = Vec::new();
        for (plan, now) in &self.judgements {
            let before = earlier.judgements.iter().find(|(other, _)| other.name == plan.name);
            let worse = match before {
                Some((_, before)) => worsening(before, now),
                None => now.new.clone(),
            };
            regressions.extend(worse.iter().map(|failure| published(plan, failure)));
        }
        regressions
    }
}

fn worsening(before: &Judgement, now: &Judgement) -> Vec<Failure> {
    let Some(old) = &before.results else { return now.new.clone() };
    let vanished = |message: &str| vec![Failure::new(Cause::Step, "tests no longer run", message)];
    let Some(new) = &now.results else {
        return if now.out_of_time { Vec::new() } else { vanished(&now.not_verified.join(" ")) };
    };
    // A test that fails on the base counts too, if it had come to pass since.
    let (_, failing) = split(&new.failures, &now.flaky);
    let (_, worse) = split(&failing, &old.failures);
    let (had, has) = (old.executed().unwrap_or(0), new.executed().unwrap_or(0));
    // A run that failed by chance, or by the clock, stops at no particular test.
    let is_steady = now.flaky.is_empty() && failing.iter().all(|it| it.cause != Cause::Timeout);
    if worse.is_empty() && is_steady && has < had {
        return vanished(&format!("{had} ran before, and {has} now"));
    }
    worse
}
