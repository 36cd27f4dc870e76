//! The part of the loop in which models and agents propose, and the machine accepts.

mod acceptance;
mod asking;
mod conduct;
mod expectations;
mod fence;
mod host;
mod job;
pub(crate) mod pieces;
mod stops;
pub(crate) mod team;
mod ties;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use afterpass_agent::prompt::Patch;
use afterpass_agent::{Ending, Job, Proposal, Remark, route};
use afterpass_protocol::{
    Attempt, AttemptResult, Finding, Question, Result, Spent, Stop, StopReason, TestFailure,
};
use afterpass_workspace::Snapshot;

use self::acceptance::{Rejection, Trim};
use self::fence::{Fence, Trespass};
use self::team::Team;
use crate::clean::Cleaning;
use crate::event::Event;
use crate::fixer::Fixer;
use crate::scope::Permits;

/// The rest wait for the next attempt.
const MOST_FINDINGS: usize = 12;

/// What lasts from one attempt to the next, and through a change of scope.
#[derive(Default)]
pub struct Past {
    pub attempts: Vec<Attempt>,
    pub questions: Vec<Question>,
    pub commands: u32,
    /// The last clean-up that had a model's edits in it, with their reasons.
    pub accepted: Option<(Snapshot, Vec<Remark>)>,
    /// An attempt that a change of scope kept from being judged.
    unjudged: Option<Offer>,
    /// The trees and the symptoms that have been turned down since the session last resumed.
    seen: Vec<String>,
    /// Where the hunks were that the last accepted proposal did not need.
    trimmed: BTreeSet<String>,
    /// The last one that was thrown away.
    pub last_patch: Option<Patch>,
}

/// A proposal, with the writes that it was refused.
struct Offer {
    proposal: Proposal,
    trespasses: Vec<Trespass>,
}

pub struct Attempts<'a, 'c> {
    pub cleaning: &'a mut Cleaning<'c>,
    pub team: &'a Team<'a>,
    pub past: &'a mut Past,
    pub fixer: &'a Fixer<'a>,
    pub permits: &'a Permits,
    /// All those on head.
    pub findings: &'a [Finding],
}

impl Attempts<'_, '_> {
    /// Returns early when the scope changes.
    pub fn run(mut self) -> Result<()> {
        if self.restore()?.is_break() {
            return Ok(());
        }
        while !self.cleaning.has_scope_changed() {
            let mut job = self.job()?;
            job.findings.truncate(MOST_FINDINGS);
            if job.is_empty() {
                return self.cleaning.record_stops(self.unobservable().into_iter().collect(), &[]);
            }
            let offer = match self.past.unjudged.take() {
                Some(offer) => offer,
                None => {
                    let Some(routing) = route(&job, &self.past.attempts, &self.team.chosen) else {
                        break;
                    };
                    let stops = self.reasons_not_to_try();
                    if !stops.is_empty() {
                        return self.cleaning.record_stops(stops, &[]);
                    }
                    match self.ask(routing, &job)? {
                        Ok(offer) => offer,
                        Err(stop) => return self.cleaning.record_stops(vec![stop], &[]),
                    }
                }
            };
            if self.cleaning.has_scope_changed() {
                self.past.unjudged = Some(Offer { trespasses: Vec::new(), ..offer });
            } else if self.settle(offer, &job)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Keeps the proposal or throws it away, records that, and says whether to go on.
    fn settle(&mut self, offer: Offer, job: &Job) -> Result<ControlFlow<()>> {
        let Offer { proposal: Proposal { draft, remarks, ending, .. }, mut trespasses } = offer;
        let start = self.cleaning.kept.candidate.snapshot.clone();
        let is_unchanged = start.differences(&draft).is_empty() && trespasses.is_empty();
        let mut judged = self.judge(&draft, &remarks, job, Trim::Needless)?;
        if let (Some(refused), true) = (trespasses.first(), start.differences(&draft).is_empty()) {
            judged = Err(Rejection::because(&refused.why));
        }
        // With nothing left open, the answer could change nothing.
        if let (Ending::Asked(..), Ok(kept)) = (&ending, &judged)
            && self.is_all_done(kept, job)
        {
            judged = Err(Rejection::because("Its edits await the developer's answer."));
        }

        let (mut stops, mut failures) = (Vec::new(), Vec::<TestFailure>::new());
        let (mut result, mut detail) = (AttemptResult::Accepted, String::new());
        match judged {
            Ok(kept) => {
                detail = self.gains(&kept, job);
                self.keep(kept)?;
            }
            Err(rejection) => {
                result =
                    if is_unchanged { AttemptResult::NoChange } else { AttemptResult::Discarded };
                if matches!(ending, Ending::Done | Ending::CutShort(_)) {
                    stops.extend(self.repetition(&draft, rejection.symptom()));
                }
                let patch = Patch::between(&start, &draft, &self.team.veil)?;
                self.cleaning.record(Event::ThrownAway { patch: patch.0.clone() })?;
                self.past.last_patch = Some(patch);
                detail += &rejection.reason;
                failures = rejection.failures;
                stops.extend(rejection.stop.map(|reason| Stop { reason, detail: detail.clone() }));
                trespasses.extend(rejection.trespasses);
            }
        }
        let has_work = !self.job()?.is_empty();
        match ending {
            Ending::Done => {}
            Ending::CutShort(why) => detail = format!("{why} {detail}"),
            Ending::Asked(question, reason) => {
                result =
                    if result == AttemptResult::Accepted { result } else { AttemptResult::Asked };
                let detail =
                    "The code does not settle it. `afterpass resume --answer TEXT` goes on.";
                stops.push(Stop { reason, detail: detail.to_owned() });
                self.cleaning.record(Event::Asked(question.clone()))?;
                self.past.questions.push(question);
            }
            Ending::Stopped(stop) => {
                if is_unchanged {
                    (result, detail) = (AttemptResult::Stopped, stop.detail.clone());
                }
                match has_work {
                    true => stops.push(stop),
                    false => self.team.note(format!(
                        "The last attempt was cut short, and its edits until then were enough. {}",
                        stop.detail
                    ))?,
                }
            }
        }
        self.update_attempt(|attempt| {
            (attempt.result, attempt.detail, attempt.failures) = (result, detail, failures);
        })?;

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

    /// What models did before a resumption or a change of scope faces the checks again, for free.
    fn restore(&mut self) -> Result<ControlFlow<()>> {
        let Some((earlier, remarks)) = self.past.accepted.clone() else {
            return Ok(ControlFlow::Continue(()));
        };
        let start = self.cleaning.kept.candidate.snapshot.clone();
        let mut permitted = Vec::new();
        for path in start.differences(&earlier) {
            permitted.extend(self.fence().check(&earlier, path)?.is_none().then_some(path));
        }
        let draft = start.with_paths_of(&earlier, &|path| permitted.contains(&path));
        let job = self.job()?;
        match self.judge(&draft, &remarks, &job, Trim::Nothing)? {
            Ok(kept) => self.keep(kept),
            // It could not be judged, and stays in the packet as it was.
            Err(Rejection {
                stop: Some(reason @ (StopReason::TimeBudget | StopReason::FlakyTest)),
                reason: detail,
                ..
            }) => {
                return self
                    .cleaning
                    .record_stops(vec![Stop { reason, detail }], &[])
                    .map(ControlFlow::Break);
            }
            Err(rejection) => {
                let why = if permitted.is_empty() {
                    "They lie outside the scope."
                } else {
                    &rejection.reason
                };
                self.team.note(format!("A model's earlier edits were left out. {why}"))?;
                self.cleaning.release()
            }
        }
        .map(ControlFlow::Continue)
    }

    fn keep(&mut self, kept: crate::clean::Kept) -> Result<()> {
        let remarks = remarks(&kept.candidate.edits);
        self.past.accepted = Some((kept.candidate.snapshot.clone(), remarks));
        self.cleaning.kept = kept;
        self.cleaning.release()
    }

    fn fence(&self) -> Fence<'_> {
        Fence {
            head: &self.cleaning.subject.change.head,
            start: &self.cleaning.kept.candidate.snapshot,
            permits: self.permits,
            veil: &self.team.veil,
            findings: self.findings,
        }
    }

    /// Logs the newest attempt again, with what it has spent by now.
    fn update_attempt(&mut self, change: impl FnOnce(&mut Attempt)) -> Result<()> {
        let (number, now) = (self.past.attempts.len(), self.cleaning.steering.spent());
        let Some(attempt) = self.past.attempts.last_mut() else { return Ok(()) };
        change(attempt);
        let before = self.team.spent_before_attempt.get();
        attempt.spent = Spent {
            tokens: now.tokens - before.tokens,
            cached_tokens: now.cached_tokens - before.cached_tokens,
            cost_usd: now.cost_usd.map(|cost| cost - before.cost_usd.unwrap_or(0.0)),
            seconds: now.seconds - before.seconds,
            estimated: self.cleaning.steering.ledger.estimates()
                > self.team.estimates_before_attempt.get(),
        };
        self.cleaning.steering.record_attempt(number, attempt)?;
        self.team.remember(&self.memory())
    }
}

pub fn remarks(edits: &[afterpass_protocol::Edit]) -> Vec<Remark> {
    let remark = |edit: &afterpass_protocol::Edit| Remark {
        file: edit.file.clone(),
        text: String::new(),
        reason: edit.reason.clone(),
        finding: edit.finding.clone(),
    };
    edits.iter().map(remark).collect()
}
