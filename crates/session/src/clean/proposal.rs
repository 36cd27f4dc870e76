//! From chosen fixes to a candidate that is formatted, and that the project's tools accept.

use afterpass_protocol::{Finding, Report, Result, Revision};
use afterpass_workspace::Change;

use super::Cleaning;
use crate::causes;
use crate::event::Event;
use crate::fixer::{Candidate, Fixer, Refusal, safe_fix};
use crate::inspect::{FORMATTING, Inspected};

/// What the project's tools say about head.
#[derive(Default)]
pub(super) struct OnHead {
    inspected: Inspected,
    /// The findings that the report has from them.
    shown: Vec<Finding>,
    /// Those that a rule's finding stands for, with its id.
    absorbed: Vec<(String, Finding)>,
}

impl OnHead {
    pub fn formatting(&self) -> impl Iterator<Item = &Finding> {
        self.shown.iter().filter(|finding| finding.rule == FORMATTING)
    }
}

impl Cleaning<'_> {
    /// Adds the tools' findings to `report`.
    pub(super) fn inspect_head(&mut self, report: &mut Report) -> Result<()> {
        let (subject, of_rules) = (self.subject, report.findings.len());
        let inspected =
            subject.inspect(&mut self.verifier, &subject.change, Revision::Head, self.work)?;
        if inspected.out_of_time {
            self.record(Event::OutOfTime)?;
        }
        let absorbed = causes::merge(report, &inspected);
        self.on_head = OnHead { inspected, shown: report.findings[of_rules..].to_vec(), absorbed };
        Ok(())
    }

    pub(super) fn propose(
        &mut self,
        fixer: &Fixer,
        chosen: &[&Finding],
    ) -> Result<Result<Candidate, Refusal>> {
        match fixer.candidate(chosen)? {
            Ok(candidate) => self.polish(fixer, candidate, chosen),
            refused => Ok(refused),
        }
    }

    /// Formats and inspects a candidate that fixes `chosen`.
    pub fn polish(
        &mut self,
        fixer: &Fixer,
        mut candidate: Candidate,
        chosen: &[&Finding],
    ) -> Result<Result<Candidate, Refusal>> {
        let mut formatting = self.formatting_of(&candidate)?;
        // Without a finding on head, it is the fixes that have left the file unformatted.
        let due =
            formatting.findings.iter().filter(|it| safe_fix(it).is_some()).filter_map(|finding| {
                let origin = self.on_head.formatting().find(|it| is_same_formatting(it, finding));
                let is_chosen =
                    origin.is_none_or(|origin| chosen.iter().any(|it| it.id == origin.id));
                is_chosen.then_some((finding, origin))
            });
        let due: Vec<_> = due.collect();
        if !due.is_empty() {
            candidate = match fixer.formatted(candidate, &due, chosen)? {
                Ok(candidate) => candidate,
                refused => return Ok(refused),
            };
            formatting = self.formatting_of(&candidate)?;
        }
        if let Some(refusal) = self.breakage(&formatting)? {
            return Ok(Err(refusal));
        }
        if !formatting.out_of_time {
            let is_among =
                |it: &Finding, all: &[Finding]| all.iter().any(|one| is_same_formatting(it, one));
            let gone = self.on_head.formatting().filter(|it| !is_among(it, &formatting.findings));
            let gone: Vec<Finding> =
                gone.filter(|it| candidate.files.contains(&it.file)).cloned().collect();
            candidate.fixed.extend(gone);
            let new = formatting.findings.iter().filter(|it| !is_among(it, &self.on_head.shown));
            new.for_each(|finding| candidate.expose(finding));
        }
        Ok(self.inspect(&mut candidate)?.map_or(Ok(candidate), Err))
    }

    fn formatting_of(&mut self, candidate: &Candidate) -> Result<Inspected> {
        let change = self.change_with(candidate)?;
        self.subject.as_findings(&change, self.verifier.inspect_formatting(&change)?, self.work)
    }

    /// Notes in `candidate` which findings it resolves. It is refused if it brings one.
    fn inspect(&mut self, candidate: &mut Candidate) -> Result<Option<Refusal>> {
        let (change, head) = (self.change_with(candidate)?, &self.on_head.inspected);
        let watched = head.findings.iter().flat_map(|it| head.diagnostics_of(it)).cloned();
        let mut seen =
            self.verifier.inspect_patch(&candidate.snapshot, &Vec::from_iter(watched))?;
        let (resolved, uncompared) =
            (std::mem::take(&mut seen.resolved), std::mem::take(&mut seen.uncompared));
        let brought = self.subject.as_findings(&change, seen, self.work)?;
        if let Some(Finding { file, claim, .. }) = brought.findings.first() {
            return Ok(Some(Refusal::because(format!(
                "The fix brings a new diagnostic in {file}: {claim}"
            ))));
        }
        if let Some(refusal) = self.breakage(&brought)? {
            return Ok(Some(refusal));
        }
        candidate.is_uninspected = brought.out_of_time;
        if brought.out_of_time {
            candidate
                .not_verified
                .push("The time budget ran out before the patch was inspected.".to_owned());
        }

        let is_resolved = |finding: &Finding| {
            let diagnostics = head.diagnostics_of(finding);
            !diagnostics.is_empty() && diagnostics.iter().all(|it| resolved.contains(it))
        };
        candidate.fixed.extend(self.on_head.shown.iter().filter(|it| is_resolved(it)).cloned());
        for (id, finding) in &self.on_head.absorbed {
            if candidate.fixed.iter().any(|it| it.id == *id)
                && !is_resolved(finding)
                && !brought.out_of_time
            {
                candidate.exposed.push(finding.clone());
            }
        }
        // Once the code builds, the tools see more. Only the base can tell whose doing that is.
        if !uncompared.is_empty() {
            let mut seen = self.verifier.inspect(&change, Revision::Candidate)?;
            seen.new.retain(|it| uncompared.contains(it));
            seen.unformatted.clear();
            let revealed = self.subject.as_findings(&change, seen, self.work)?;
            revealed.findings.iter().for_each(|finding| candidate.expose(finding));
            candidate.not_verified.extend(revealed.not_verified);
        }
        Ok(None)
    }

    /// Refuses a candidate on which a tool fails that works on head.
    fn breakage(&self, inspected: &Inspected) -> Result<Option<Refusal>> {
        if inspected.out_of_time {
            return self.record(Event::OutOfTime).map(|()| None);
        }
        let broken = inspected
            .failed
            .intersection(&self.on_head.inspected.worked)
            .find(|name| !self.on_head.inspected.failed.contains(*name));
        Ok(broken.map(|name| Refusal::because(format!("With the fix, `{name}` no longer works."))))
    }

    fn change_with(&self, candidate: &Candidate) -> Result<Change> {
        self.subject.change.with_head(candidate.snapshot.clone())
    }
}

/// A file has at most one finding on formatting with a safe fix, and one without.
fn is_same_formatting(a: &Finding, b: &Finding) -> bool {
    (&a.rule, &a.file, safe_fix(a).is_some()) == (&b.rule, &b.file, safe_fix(b).is_some())
}
