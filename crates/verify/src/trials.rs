//! Makes the runs that one plan's judgement asks for, and stores those that may be reused.

use afterpass_protocol::{Result, Revision, Run, RunKind, TestFailure, VerificationStatus};

use crate::coverage::Measured;
use crate::execution::{Outcome, Tested};
use crate::judgement::{Judgement, Trial, judge};
use crate::plan::{Plan, Runner};
use crate::results::Cause;
use crate::workshop::Job;
use crate::{Verifier, baseline};

#[derive(Clone, Debug)]
pub(crate) struct Judged {
    pub plan: Plan,
    pub judgement: Judgement,
    pub measured: Measured,
    pub has_strays: bool,
    /// The first run on the judged tree, if it started.
    pub run: Option<Run>,
}

impl Verifier<'_> {
    pub(crate) fn judge_job(
        &mut self,
        job: Job,
        previous: Option<&[TestFailure]>,
    ) -> Result<Judged> {
        let change = self.workshop.setup.change;
        let base = &change.base;
        let mut made: Vec<(Option<Run>, Tested)> = Vec::new();
        let mut testless = None;
        let mut judgement = judge(&job.plan.name, &mut |trial| {
            let one = match (trial, made.first()) {
                (Trial::Base, Some((Some(run), first))) => {
                    let job = Job { snapshot: base, revision: Revision::Base, ..job };
                    self.made(job, None, &|stored| run.reused || fails_alike(stored, first))?
                }
                (Trial::Again, Some((Some(first), _))) => {
                    let job = Job { kind: RunKind::Rerun, ..job };
                    self.made(job, Some(&first.failures), &|_| first.reused)?
                }
                _ => self.made(job, previous, &|_| true)?,
            };
            let mut outcome = one.1.outcome.clone();
            if let (Trial::Base, Outcome::Ran(results)) = (trial, &mut outcome) {
                baseline::follow_renames(&mut results.failures, change);
            }
            made.push(one);
            testless = job.plan.ran_no_test(&outcome).filter(|_| trial == Trial::First);
            Ok(testless.clone().map_or(outcome, Outcome::Unable))
        })?;
        if let Some(sentence) = testless {
            (judgement.has_no_tests, judgement.not_verified) = (true, vec![sentence]);
        }

        if judgement.status == VerificationStatus::Passed
            && let [(Some(here), _), (Some(on_base), _), ..] = &made[..]
            && let Some(doubt) = baseline::ends_otherwise(here, on_base)
        {
            judgement.status = VerificationStatus::NotRun;
            judgement.not_verified.push(doubt);
        }
        if judgement.status == VerificationStatus::Passed {
            judgement.not_verified.extend(baseline::hidden_by(
                &judgement.already,
                job.plan,
                change,
            ));
        }

        let is_settled =
            matches!(judgement.status, VerificationStatus::Passed | VerificationStatus::Failed)
                && judgement.flaky.is_empty()
                && made.iter().all(|(_, tested)| ran_to_its_end(tested) && !tested.has_strays);
        for (run, tested) in made.iter().filter_map(|(run, tested)| Some((run.as_ref()?, tested))) {
            if is_settled {
                self.workshop.memory.keep(run, tested);
            } else {
                self.workshop.memory.forget(&run.binding);
            }
        }
        let (run, first) = made.swap_remove(0);
        judgement.not_verified.splice(0..0, first.not_verified);
        Ok(Judged {
            plan: job.plan.clone(),
            judgement,
            measured: first.measured,
            has_strays: first.has_strays,
            run,
        })
    }

    pub(crate) fn made(
        &mut self,
        job: Job,
        previous: Option<&[TestFailure]>,
        accepts: &dyn Fn(&Tested) -> bool,
    ) -> Result<(Option<Run>, Tested)> {
        let Job { plan, snapshot, .. } = job;
        let key = (plan.name.clone(), plan.command.clone(), snapshot.tree_id(), job.kind);
        if let Some((run, tested)) = self.made.get(&key) {
            return Ok((Some(run.clone()), tested.clone()));
        }
        if let Some(why) = &plan.obstacle {
            return Ok((None, Outcome::Unable(why.clone()).into()));
        }
        // With nothing there, a tool would look for a project in the folders above.
        let is_there = snapshot.entries().any(|(path, _)| plan.is_rooted_by(path));
        if !is_there && plan.runner != Runner::Configured {
            let why = "its project is not among these files. Restore it, or choose another run.";
            return Ok((None, Outcome::Unable(why.to_owned()).into()));
        }
        let Some((run, tested)) = self.workshop.test(job, previous, accepts)? else {
            return Ok((None, Outcome::OutOfTime.into()));
        };
        if !matches!(tested.outcome, Outcome::OutOfTime) {
            self.made.insert(key, (run.clone(), tested.clone()));
        }
        Ok((Some(run), tested))
    }
}

fn ran_to_its_end(tested: &Tested) -> bool {
    match &tested.outcome {
        Outcome::Ran(results) => results.failures.iter().all(|it| it.cause != Cause::Timeout),
        Outcome::Unable(_) | Outcome::OutOfTime => false,
    }
}

/// Something that no binding holds, such as a service, may have changed since the base ran. So its
/// stored run excuses a fresh failure only if that is word for word the same.
fn fails_alike(stored: &Tested, first: &Tested) -> bool {
    let (Outcome::Ran(base), Outcome::Ran(head)) = (&stored.outcome, &first.outcome) else {
        return false;
    };
    head.failures.iter().all(|failure| {
        base.failures
            .iter()
            .any(|old| (&old.name, &old.message) == (&failure.name, &failure.message))
    })
}
