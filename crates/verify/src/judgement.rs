//! What one plan's runs mean: on a tree, on the base, and on that tree once more.

use std::collections::HashMap;

use afterpass_protocol::{Result, VerificationStatus};

use crate::baseline;
use crate::execution::Outcome;
use crate::results::{Cause, Failure, MOST_FAILURES, Results};

/// The runs that a judgement may ask for. Each is asked for only if it can change the answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trial {
    First,
    Base,
    Again,
}

#[derive(Clone, Debug)]
pub(crate) struct Judgement {
    pub status: VerificationStatus,
    pub new: Vec<Failure>,
    pub already: Vec<Failure>,
    /// New failures that passed the second time.
    pub flaky: Vec<Failure>,
    /// `None` if the command could not run.
    pub results: Option<Results>,
    /// The command worked, and found nothing to run.
    pub has_no_tests: bool,
    pub out_of_time: bool,
    pub not_verified: Vec<String>,
}

pub(crate) fn judge(
    name: &str,
    run: &mut dyn FnMut(Trial) -> Result<Outcome>,
) -> Result<Judgement> {
    let mut judgement = Judgement {
        status: VerificationStatus::NotRun,
        new: Vec::new(),
        already: Vec::new(),
        flaky: Vec::new(),
        results: None,
        has_no_tests: false,
        out_of_time: false,
        not_verified: Vec::new(),
    };
    let results = match run(Trial::First)? {
        Outcome::Ran(results) => results,
        Outcome::Unable(why) => return Ok(judgement.noting(format!("`{name}` did not run: {why}"))),
        Outcome::OutOfTime => return Ok(judgement.unfinished(name)),
    };
    if !results.failures.is_empty() {
        let on_base = match run(Trial::Base)? {
            Outcome::Ran(base) => base.failures,
            Outcome::Unable(_) => Vec::new(),
            Outcome::OutOfTime => return Ok(judgement.unfinished(name)),
        };
        let (already, new, altered) = baseline::compare(name, &results.failures, &on_base);
        (judgement.already, judgement.new) = (already, new);
        judgement.not_verified.extend(altered);
        if !judgement.new.is_empty() && on_base.iter().any(|failure| failure.cause != Cause::Test) {
            judgement.not_verified.push(format!(
                "`{name}` does not run completely on the base, so some of its failures may be \
                 older than the change."
            ));
        }
    }
    judgement.results = Some(results.clone());
    if judgement.new.is_empty() {
        return Ok(judgement.without_new_failures(name, &results));
    }

    judgement.status = VerificationStatus::Failed;
    // A build fails the same way again, and a second time limit is too long to wait.
    let is = |cause| judgement.new.iter().any(|failure| failure.cause == cause);
    if is(Cause::Timeout) || !(is(Cause::Test) || is(Cause::Unexplained)) {
        return Ok(judgement);
    }
    match run(Trial::Again)? {
        Outcome::Ran(again) if went_as_far(&again, &results) => {
            let (_, still_new) = split(&again.failures, &judgement.already);
            (judgement.new, judgement.flaky) = split(&judgement.new, &still_new);
        }
        Outcome::OutOfTime => judgement.out_of_time = true,
        Outcome::Ran(_) | Outcome::Unable(_) => {}
    }
    if judgement.new.is_empty() {
        judgement.status = VerificationStatus::Flaky;
    }
    if !judgement.flaky.is_empty() {
        let flaky = some_of(judgement.flaky.iter().map(|failure| failure.name.as_str()));
        judgement.not_verified.push(format!(
            "`{name}` is flaky: {flaky} failed, then passed on the same files. Make that \
             deterministic."
        ));
    }
    Ok(judgement)
}

/// A test that did not fail the second time has passed only if it was reached.
fn went_as_far(again: &Results, first: &Results) -> bool {
    let (_, other) = split(&again.failures, &first.failures);
    again.executed() >= first.executed() && other.iter().all(|failure| failure.cause == Cause::Test)
}

impl Judgement {
    fn noting(mut self, sentence: String) -> Self {
        self.not_verified.push(sentence);
        self
    }

    fn unfinished(self, name: &str) -> Self {
        Self { out_of_time: true, ..self }.noting(format!(
            "`{name}` did not finish within the time budget. Raise the budget, or name a quicker \
             command in a [[run]] entry."
        ))
    }

    fn without_new_failures(mut self, name: &str, results: &Results) -> Self {
        let first = |cause| self.already.iter().find(|failure| failure.cause == cause);
        let described = |failure: &Failure| match failure.message.as_str() {
            "" => failure.name.clone(),
            message => format!("{}: {message}", failure.name),
        };
        let none_passed = results.counts.is_none_or(|counts| counts.passed == 0);
        let obstacle = if let Some(timeout) = first(Cause::Timeout) {
            format!(
                "`{name}` was {}, on the base too. Raise `timeout` in a [[run]] entry.",
                timeout.message
            )
        } else if let Some(failure) =
            first(Cause::Unexplained).or(self.already.first().filter(|_| none_passed))
        {
            format!(
                "`{name}` shows nothing, since it fails in the same way on the base ({}). Install \
                 the project's dependencies, or name a command that works in a [[run]] entry.",
                described(failure)
            )
        } else if let Some(flaw) = &results.report_flaw {
            flaw.clone()
        } else if results.failures.len() >= MOST_FAILURES {
            format!("`{name}` has too many failures to compare with the base. Fix those first.")
        } else if let Some(counts) = results.counts.filter(|_| none_passed) {
            self.has_no_tests = true;
            match counts.skipped {
                0 => format!(
                    "`{name}` found no tests, or ended before it reported any. Add some, or see its log."
                ),
                all => format!("`{name}` skipped all its tests ({all}). Give them what they need."),
            }
        } else {
            let steps = self.already.iter().filter(|failure| failure.cause == Cause::Step);
            let steps = some_of(steps.map(|failure| failure.name.as_str()));
            self.status = VerificationStatus::Passed;
            if !steps.is_empty() {
                return self.noting(format!(
                    "Some tests of `{name}` did not run, because a step fails here and on the \
                     base: {steps}."
                ));
            }
            if results.counts.is_some() {
                return self;
            }
            format!(
                "`{name}` succeeded, but its output does not say how many tests ran. Have it write \
                 JUnit XML, and set `junit` in a [[run]] entry."
            )
        };
        self.noting(obstacle)
    }
}

/// Those of `failures` that `others` has too, and the rest. A name that repeats is matched only as
/// often as it occurs.
pub(crate) fn split(failures: &[Failure], others: &[Failure]) -> (Vec<Failure>, Vec<Failure>) {
    let mut unmatched: HashMap<_, usize> = HashMap::new();
    for other in others {
        *unmatched.entry(other.identity()).or_default() += 1;
    }
    let (mut shared, mut rest) = (Vec::new(), Vec::new());
    for failure in failures {
        match unmatched.get_mut(&failure.identity()).filter(|left| **left > 0) {
            Some(left) => {
                *left -= 1;
                shared.push(failure.clone());
            }
            None => rest.push(failure.clone()),
        }
    }
    (shared, rest)
}

/// The first few, and how many more.
pub(crate) fn some_of<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let shown = names.by_ref().take(5).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
