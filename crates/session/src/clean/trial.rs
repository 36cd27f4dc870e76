//! Which fixes the tests allow.

use afterpass_protocol::{Finding, Result, Revision, TestFailure, VerificationStatus};
use afterpass_verify::Verdict;

use super::bisect::{Answer, sift};
use super::{Cleaning, status};
use crate::fixer::{Fixer, Refusal};
use crate::packet::tests_executed;

impl Cleaning<'_> {
    /// Each set of fixes is held against the last accepted one, so failures that the change
    /// brought along cost no fix its place.
    pub(super) fn keep_fixes_that_pass_tests(
        &mut self,
        fixer: &Fixer,
        fixes: &[&Finding],
        on_head: Verdict,
    ) -> Result<()> {
        let (repairs, mut accepted) = match self.build_repairs(fixer, fixes, &on_head)? {
            Some(repaired) => repaired,
            None => (Vec::new(), on_head),
        };
        let others = without(fixes, &repairs);
        let sifted = sift(repairs, &others, |chosen| {
            let is_everything = chosen.len() == fixes.len();
            if self.has_scope_changed() || !is_everything && self.is_out_of_time()? {
                return Ok(Answer::Stop);
            }
            let candidate = match self.propose(fixer, chosen)? {
                Ok(candidate) => candidate,
                Err(refusal) => return Ok(Answer::No(refusal)),
            };
            let verdict = self.test(&candidate, Revision::Candidate)?;
            if verdict.out_of_time {
                // With nothing known against it, the patch is still worth offering, as unverified.
                if is_everything && status(&verdict) == VerificationStatus::NotRun {
                    self.accept(&candidate, &verdict)?;
                }
                return Ok(Answer::Stop);
            }
            if let Some(refusal) = harm(&verdict, &accepted) {
                return Ok(Answer::No(refusal));
            }
            self.accept(&candidate, &verdict)?;
            accepted = verdict;
            Ok(Answer::Yes)
        })?;
        sifted.dropped.into_iter().try_for_each(|(finding, refusal)| self.discard(finding, refusal))
    }

    /// When head does not build, as with an unused import in Go, the fix that mends the build lets
    /// tests fail that never ran before. So that it is not blamed for them, the fewest fixes that
    /// get those tests running are accepted first, and become what the others are held against.
    fn build_repairs<'f>(
        &mut self,
        fixer: &Fixer,
        fixes: &[&'f Finding],
        on_head: &Verdict,
    ) -> Result<Option<(Vec<&'f Finding>, Verdict)>> {
        if fixes.is_empty()
            || self.has_scope_changed()
            || status(on_head) != VerificationStatus::Failed
        {
            return Ok(None);
        }
        let Ok(everything) = self.propose(fixer, fixes)? else { return Ok(None) };
        let with_everything = self.test(&everything, Revision::Candidate)?;
        let reveals_tests = |verdict: &Verdict| {
            tests_executed(&verdict.verification) > tests_executed(&on_head.verification)
        };
        let needs_blame = !with_everything.out_of_time && harm(&with_everything, on_head).is_some();
        if !needs_blame || !reveals_tests(&with_everything) {
            return Ok(None);
        }

        let wanted = tests_executed(&with_everything.verification);
        let mut fewest = (everything, with_everything);
        let spare = sift(Vec::new(), fixes, |left_out| {
            let chosen = without(fixes, left_out);
            if chosen.is_empty() {
                return Ok(Answer::No(()));
            }
            let Ok(candidate) = self.propose(fixer, &chosen)? else { return Ok(Answer::No(())) };
            let verdict = self.test(&candidate, Revision::Candidate)?;
            if verdict.out_of_time {
                return Ok(Answer::Stop);
            }
            if tests_executed(&verdict.verification) < wanted {
                return Ok(Answer::No(()));
            }
            fewest = (candidate, verdict);
            Ok(Answer::Yes)
        })?;
        if spare.stopped {
            return Ok(None);
        }
        self.accept(&fewest.0, &fewest.1)?;
        Ok(Some((without(fixes, &spare.kept), fewest.1)))
    }
}

fn without<'f>(fixes: &[&'f Finding], left_out: &[&Finding]) -> Vec<&'f Finding> {
    fixes.iter().copied().filter(|fix| left_out.iter().all(|out| out.id != fix.id)).collect()
}

/// What is worse in `verdict` than it was `before`.
pub fn harm(verdict: &Verdict, before: &Verdict) -> Option<Refusal> {
    use VerificationStatus::{Failed, Flaky, NotRun, Passed};
    let regressions = verdict.regressions_from(before);
    let broken: &[TestFailure] = match (status(before), status(verdict)) {
        _ if !regressions.is_empty() => &regressions,
        (Passed | Flaky, Failed) => &verdict.verification.new_failures,
        (Passed | Flaky, NotRun) => &[],
        _ => return None,
    };
    Some(Refusal::because(match broken {
        [] => "With the fix, the tests no longer pass.".to_owned(),
        [only] => format!("The fix fails the tests: {}.", only.name),
        [first, rest @ ..] => {
            format!("The fix fails the tests: {} and {} more.", first.name, rest.len())
        }
    }))
}
