//! What becomes of an attempt, and whether another follows.

use std::ops::ControlFlow;

use afterpass_agent::prompt::Patch;
use afterpass_agent::{Ending, Job, Proposal};
use afterpass_protocol::{AttemptResult, Result, Stop, StopReason, TestFailure};

use super::acceptance::{Rejection, Trim};
use super::fence::Trespass;
use super::{Attempts, Offer};
use crate::event::Event;

const AWAITS_ANSWER: &str =
    "The code does not settle it. `afterpass resume --answer TEXT` goes on.";

struct Outcome {
    result: AttemptResult,
    detail: String,
    failures: Vec<TestFailure>,
    stops: Vec<Stop>,
    trespasses: Vec<Trespass>,
}

impl Attempts<'_, '_> {
    pub(super) fn settle(&mut self, offer: Offer, job: &Job) -> Result<ControlFlow<()>> {
        let mut outcome = self.keep_or_throw_away(&offer.proposal, offer.trespasses, job)?;
        let has_work = !self.job()?.is_empty();
        self.heed(offer.proposal.ending, &mut outcome, has_work)?;
        let Outcome { result, detail, failures, mut stops, mut trespasses } = outcome;
        self.update_attempt(|it| (it.result, it.detail, it.failures) = (result, detail, failures))?;

        trespasses.retain(|_| has_work);
        stops
            .extend(trespasses.iter().map(|it| Stop { reason: it.reason, detail: it.why.clone() }));
        if stops.is_empty() {
            return Ok(ControlFlow::Continue(()));
        }
        if stops.iter().all(|it| it.reason == StopReason::RepeatedHypothesis) {
            stops.extend(self.reasons_not_to_try());
        }
        stops.extend(self.unobservable());
        let outside = Vec::from_iter(trespasses.into_iter().filter_map(|it| it.outside));
        self.cleaning.record_stops(stops, &outside).map(ControlFlow::Break)
    }

    fn keep_or_throw_away(
        &mut self,
        proposal: &Proposal,
        mut trespasses: Vec<Trespass>,
        job: &Job,
    ) -> Result<Outcome> {
        let Proposal { draft, remarks, ending, .. } = proposal;
        let start = self.cleaning.kept.candidate.snapshot.clone();
        let is_unchanged = start.differences(draft).is_empty();
        let rejection = match (self.judge(draft, remarks, job, Trim::Needless)?, trespasses.first())
        {
            (_, Some(refused)) if is_unchanged => Rejection::because(&refused.why),
            // With nothing left open, the answer could change nothing.
            (Ok(kept), _)
                if matches!(ending, Ending::Asked(..)) && self.is_all_done(&kept, job) =>
            {
                Rejection::because("Its edits await the developer's answer.")
            }
            (Ok(kept), _) => {
                let (result, detail) = (AttemptResult::Accepted, self.gains(&kept, job));
                self.keep(kept)?;
                return Ok(Outcome {
                    result,
                    detail,
                    failures: Vec::new(),
                    stops: Vec::new(),
                    trespasses,
                });
            }
            (Err(rejection), _) => rejection,
        };
        let patch = Patch::between(&start, draft, &self.team.veil)?;
        self.cleaning.record(Event::ThrownAway { patch: patch.0.clone() })?;
        self.past.last_patch = Some(patch);

        let has_finished = matches!(ending, Ending::Done | Ending::CutShort(_));
        let repetition =
            has_finished.then(|| self.repetition(draft, rejection.symptom())).flatten();
        let Rejection { reason: detail, failures, stop, .. } = rejection;
        let stops = repetition
            .into_iter()
            .chain(stop.map(|reason| Stop { reason, detail: detail.clone() }))
            .collect();
        let is_idle = is_unchanged && trespasses.is_empty();
        trespasses.extend(rejection.trespasses);
        let result = if is_idle { AttemptResult::NoChange } else { AttemptResult::Discarded };
        Ok(Outcome { result, detail, failures, stops, trespasses })
    }

    /// Adds how the attempt itself ended.
    fn heed(&mut self, ending: Ending, outcome: &mut Outcome, has_work: bool) -> Result<()> {
        match ending {
            Ending::Done => {}
            Ending::CutShort(why) => outcome.detail = format!("{why} {}", outcome.detail),
            Ending::Asked(question, reason) => {
                if outcome.result != AttemptResult::Accepted {
                    outcome.result = AttemptResult::Asked;
                }
                outcome.stops.push(Stop { reason, detail: AWAITS_ANSWER.to_owned() });
                self.cleaning.record(Event::Asked(question.clone()))?;
                self.past.questions.push(question);
            }
            Ending::Stopped(stop) if !has_work => self.team.note(format!(
                "The last attempt was cut short, and its edits until then were enough. {}",
                stop.detail
            ))?,
            Ending::Stopped(stop) => {
                if outcome.result == AttemptResult::NoChange {
                    (outcome.result, outcome.detail) =
                        (AttemptResult::Stopped, stop.detail.clone());
                }
                outcome.stops.push(stop);
            }
        }
        Ok(())
    }
}
