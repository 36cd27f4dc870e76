//! The review after the fixes, and at most two rounds of fixes for what it may block on.

use afterpass_agent::Allowance;
use afterpass_protocol::{Finding, Result, Rounds, Source, Stop, StopReason, VerificationStatus};

use super::Attempts;
use crate::event::Event;
use crate::review::{Assignment, Reviewed, Reviewer, is_same_problem};

impl Attempts<'_, '_> {
    pub(super) fn review_and_fix(&mut self, reviewer: &Reviewer) -> Result<()> {
        for round in 0.. {
            if let Some(why) = self.reason_not_to_review() {
                let unmade = Reviewed::not_made(why, &self.cleaning.subject.change);
                // What an earlier round found stays in the packet.
                let event = (round == 0).then_some(Event::Reviewed(unmade));
                return event.map_or(Ok(()), |it| self.cleaning.record_under_same_scope(it));
            }
            let reviewed = self.review(reviewer)?;
            let awaits_its_word = self.cleaning.kept.candidate.answered.iter().any(is_objection);
            if let Some((reason, detail)) = reviewed.stop.zip(reviewed.review.incomplete.clone())
                && awaits_its_word
            {
                return self.cleaning.record_stops(vec![Stop { reason, detail }], &[]);
            }
            self.take_up(reviewed.findings)?;
            if !self.team.chosen.can_fix() || !self.job()?.findings.iter().any(is_objection) {
                break;
            }
            if round == Rounds::MOST {
                let detail = "The reviewer still objects after two rounds of fixes. Judge its \
                              findings, and `afterpass dismiss` those that are wrong.";
                let stop = Stop { reason: StopReason::ReviewRounds, detail: detail.to_owned() };
                return self.cleaning.record_stops(vec![stop], &[]);
            }
            self.fix()?;
        }
        Ok(())
    }

    fn reason_not_to_review(&self) -> Option<&'static str> {
        let verdict = &self.cleaning.kept.verdict;
        match verdict.verification.status {
            _ if self.cleaning.has_scope_changed() => Some("The scope changed."),
            VerificationStatus::Failed => {
                Some("The change fails tests, so no review was spent on it.")
            }
            _ if self.cleaning.has_stopped.get() || verdict.out_of_time => {
                Some("The session stopped first.")
            }
            _ => None,
        }
    }

    /// Its findings have the lines of head.
    fn review(&self, reviewer: &Reviewer) -> Result<Reviewed> {
        let (cleaning, team) = (&*self.cleaning, self.team);
        let (subject, candidate) = (cleaning.subject, &cleaning.kept.candidate);
        let open = self.open(&cleaning.kept).filter(|it| !is_objection(it));
        let job = Assignment {
            project: team.project,
            subject,
            change: &subject.change.with_head(candidate.snapshot.clone())?,
            task: team.settings.task.as_deref(),
            seed: None,
            known: &Vec::from_iter(open.map(|it| candidate.located(it))),
            veil: &team.veil,
            ledger: &cleaning.steering.ledger,
            allowance: Allowance { deadline: cleaning.deadline, ..self.allowance() },
            journal: team,
        };
        let mut reviewed = reviewer.review(&job, cleaning.work)?;
        reviewed.findings.iter_mut().for_each(|it| *it = candidate.in_head(it));
        cleaning.record_under_same_scope(Event::Reviewed(reviewed.clone()))?;
        Ok(reviewed)
    }

    /// An answer to a finding holds unless the reviewer brings that finding again.
    fn take_up(&mut self, mut findings: Vec<Finding>) -> Result<()> {
        let answered = &mut self.cleaning.kept.candidate.answered;
        let before = answered.len();
        answered.retain(|old| !findings.iter().any(|new| is_same_problem(old, new)));
        findings.retain(|it| it.blocks(self.team.settings.fail_on));
        let earlier = answered.iter().filter(|it| is_objection(it)).cloned();
        self.past.objections = earlier.chain(findings).collect();
        if answered.len() < before { self.cleaning.release() } else { Ok(()) }
    }
}

pub(super) fn is_objection(finding: &Finding) -> bool {
    finding.source == Source::Reviewer
}
