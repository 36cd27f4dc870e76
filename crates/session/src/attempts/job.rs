//! What is left for a model to do, and what is not its to do.

use afterpass_agent::Job;
use afterpass_protocol::{Finding, Result, TestFailure, VerificationStatus};

use super::Attempts;
use crate::clean::Kept;
use crate::event::{Discard, Event};
use crate::inspections;

impl Attempts<'_, '_> {
    pub(super) fn job(&mut self) -> Result<Job> {
        let kept = &self.cleaning.kept;
        let is_due = |it: &&Finding| {
            // No edit revokes a secret.
            it.blocks(self.team.settings.fail_on) && !it.needs_decision() && it.rule != "secret"
        };
        let mut findings = Vec::new();
        for finding in self.open(kept).filter(is_due) {
            let Some(trespass) = self.fence().around(finding) else {
                findings.push(kept.candidate.located(finding));
                continue;
            };
            let discard = Discard {
                finding: finding.id.clone(),
                reason: trespass.why,
                outside_scope: trespass.outside.into_iter().collect(),
                is_out_of_reach: true,
            };
            if self.team.chosen.can_fix() {
                self.cleaning.record_under_same_scope(Event::Discarded(discard))?;
            }
        }
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let failures = if self.unobservable().is_some() { &[] } else { failing(kept) };
        Ok(Job { findings, failures: failures.to_vec() })
    }

    pub(super) fn open<'k>(&'k self, kept: &'k Kept) -> impl Iterator<Item = &'k Finding> {
        let closed = || kept.candidate.fixed.iter().chain(&kept.candidate.answered);
        let is_open = move |finding: &&Finding| closed().all(|it| it.id != finding.id);
        let is_own = |it: &&Finding| {
            !inspections::is_known(it, self.findings) && !kept.candidate.has_lost(it)
        };
        self.findings
            .iter()
            .chain(&self.past.objections)
            .chain(self.past.of_editors.iter().filter(is_own))
            .filter(is_open)
            .chain(&kept.candidate.exposed)
    }

    /// Those of the job's findings that `kept` no longer has.
    pub(super) fn resolved<'j>(&self, kept: &Kept, job: &'j Job) -> Vec<&'j Finding> {
        job.findings.iter().filter(|it| self.open(kept).all(|open| open.id != it.id)).collect()
    }

    pub(super) fn is_all_done(&self, kept: &Kept, job: &Job) -> bool {
        self.resolved(kept, job).len() == job.findings.len() && failing(kept).is_empty()
    }

    /// In a sentence.
    pub(super) fn gains(&self, kept: &Kept, job: &Job) -> String {
        let fixed =
            self.resolved(kept, job).into_iter().map(|it| format!("{} in {}", it.rule, it.file));
        let gains = fixed.chain(mended(kept, job).into_iter().map(|it| it.name.clone()));
        let gains = Vec::from_iter(gains);
        let more = gains.len().checked_sub(5).filter(|&more| more > 0);
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        let trimmed =
            Vec::from_iter(self.past.trimmed.iter().take(5).map(String::as_str)).join(", ");
        let trimmed = if trimmed.is_empty() {
            trimmed
        } else {
            format!(" Its edits of {trimmed} were not needed, and are dropped.")
        };
        format!("It fixes {}{more}.{trimmed}", gains[..gains.len().min(5)].join(", "))
    }
}

pub(super) fn failing(kept: &Kept) -> &[TestFailure] {
    let verification = &kept.verdict.verification;
    if verification.status == VerificationStatus::Failed { &verification.new_failures } else { &[] }
}

/// Those of the job's failures that `kept` no longer has.
pub(super) fn mended<'j>(kept: &Kept, job: &'j Job) -> Vec<&'j TestFailure> {
    use VerificationStatus::{Failed, Passed};
    let has_run = matches!(kept.verdict.verification.status, Passed | Failed);
    let is_gone = |old: &&TestFailure| {
        failing(kept).iter().all(|it| (&it.run, &it.name) != (&old.run, &old.name))
    };
    job.failures.iter().filter(|_| has_run).filter(is_gone).collect()
}
