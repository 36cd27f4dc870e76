//! What all the runs on one tree add up to.

use afterpass_protocol::VerificationStatus::{Failed, Flaky, NotRun, Passed};
use afterpass_protocol::{Run, TestFailure, Verification};

use crate::digest::published;
use crate::judgement::{Judgement, split};
use crate::results::{Cause, Failure};
use crate::trials::Judged;

#[derive(Clone, Debug)]
pub struct Verdict {
    /// Its `runs` are all of this verifier's runs so far.
    pub verification: Verification,
    /// What is missing, each with its remedy.
    pub not_verified: Vec<String>,
    /// Whether the deadline cut a run short.
    pub out_of_time: bool,
    judgements: Vec<Judged>,
}

impl Verdict {
    pub(crate) fn new(
        tree: String,
        runs: Vec<Run>,
        judgements: Vec<Judged>,
        not_verified: Vec<String>,
    ) -> Self {
        let any = |status| judgements.iter().any(|it| it.judgement.status == status);
        // A detected project without tests leaves its code unverified, and the rest stands.
        let has_gap = judgements.iter().any(|Judged { plan, judgement: judged, .. }| {
            let is_excused = judged.has_no_tests && plan.may_have_no_tests();
            judged.status == NotRun && (judged.out_of_time || plan.essential && !is_excused)
        });
        let status = match [Failed, Flaky, Passed].into_iter().find(|&status| any(status)) {
            Some(Passed) if has_gap => NotRun,
            worst => worst.unwrap_or(NotRun),
        };
        let list = |pick: fn(&Judgement) -> &Vec<Failure>| -> Vec<TestFailure> {
            let each = judgements.iter();
            each.flat_map(|judged| pick(&judged.judgement).iter().map(|it| judged.digest(it)))
                .collect()
        };
        let new_failures = if status == Flaky { list(|it| &it.flaky) } else { list(|it| &it.new) };
        let already_failing = list(|it| &it.already);
        Self {
            verification: Verification {
                status,
                runs,
                tree,
                new_failures,
                already_failing,
                coverage: None,
                proof: None,
                stale: false,
                chosen_runs: Vec::new(),
            },
            not_verified,
            out_of_time: judgements.iter().any(|it| it.judgement.out_of_time),
            judgements,
        }
    }

    /// Before anything has run.
    pub fn none(snapshot: &afterpass_workspace::Snapshot) -> Self {
        Self::new(snapshot.tree_id(), Vec::new(), Vec::new(), Vec::new())
    }

    /// What fails here and did not in `earlier`, including tests that no longer run. A flaky
    /// failure is no regression, and neither is a run that the deadline cut short.
    pub fn regressions_from(&self, earlier: &Self) -> Vec<TestFailure> {
        let mut regressions = Vec::new();
        for now in &self.judgements {
            let before = earlier.judgements.iter().find(|other| other.plan.name == now.plan.name);
            let worse = match before {
                Some(before) => worsening(&before.judgement, &now.judgement),
                None => now.judgement.new.clone(),
            };
            regressions.extend(worse.iter().map(|failure| now.digest(failure)));
        }
        regressions
    }
}

impl Judged {
    /// As the run lists it, where that has been compared with the run before.
    fn digest(&self, failure: &Failure) -> TestFailure {
        let own = published(&self.plan, failure, self.run.as_ref().map_or("", |run| &run.log));
        let mut listed = self.run.iter().flat_map(|run| &run.failures);
        let is_same =
            |it: &&TestFailure| TestFailure { since_previous: None, ..(*it).clone() } == own;
        listed.find(is_same).cloned().unwrap_or(own)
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
