//! The part of the loop in which models and agents propose, and the machine accepts.

mod acceptance;
mod asking;
mod conduct;
mod debugging;
mod expectations;
mod fence;
mod host;
mod job;
pub(crate) mod pieces;
mod restoration;
mod rounds;
mod settlement;
mod stops;
pub(crate) mod team;
mod ties;

use std::collections::{BTreeSet, HashMap};

use afterpass_agent::prompt::Patch;
use afterpass_agent::{Proposal, Remark, route};
use afterpass_protocol::{Attempt, Edit, Finding, Question, Recording, Result, Spent};
use afterpass_workspace::Snapshot;

use self::fence::{Fence, Trespass};
use self::team::Team;
use crate::clean::{Cleaning, Kept};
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
    /// What editors had found on head when the session started.
    pub of_editors: Vec<Finding>,
    /// The reviewer's findings that may block, answered or not.
    pub objections: Vec<Finding>,
    /// An attempt that a change of scope kept from being judged.
    unjudged: Option<Offer>,
    /// The trees and the symptoms that have been turned down since the session last resumed.
    seen: Vec<String>,
    /// Where the hunks were that the last accepted proposal did not need.
    trimmed: BTreeSet<String>,
    /// The last one that was thrown away.
    pub last_patch: Option<Patch>,
    /// By tree and test, so that none is asked for twice.
    failing_frames: HashMap<String, Option<Recording>>,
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
        self.fix()?;
        self.team.reviewer.as_ref().map_or(Ok(()), |reviewer| self.review_and_fix(reviewer))
    }

    fn fix(&mut self) -> Result<()> {
        while !self.cleaning.has_scope_changed() {
            let mut job = self.job()?;
            job.findings.truncate(MOST_FINDINGS);
            if job.is_empty() && self.past.unjudged.is_none() {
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

    fn keep(&mut self, kept: Kept) -> Result<()> {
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
        attempt.spent = Spent {
            estimated: self.cleaning.steering.ledger.estimates()
                > self.team.estimates_before_attempt.get(),
            ..crate::review::since(self.team.spent_before_attempt.get(), now)
        };
        self.cleaning.steering.record_attempt(number, attempt)?;
        self.team.remember(&self.memory())
    }
}

pub fn remarks(edits: &[Edit]) -> Vec<Remark> {
    let remark = |edit: &Edit| Remark {
        file: edit.file.clone(),
        text: String::new(),
        reason: edit.reason.clone(),
        finding: edit.finding.clone(),
    };
    edits.iter().map(remark).collect()
}
