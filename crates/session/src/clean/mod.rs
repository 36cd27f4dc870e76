//! The loop.

mod bisect;
mod proposal;
mod reserved;
mod trial;

use std::cell::Cell;
use std::ops::Range;
use std::sync::MutexGuard;
use std::time::Instant;

use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{
    Finding, Impact, Report, Result, Revision, Route, Routing, Stop, StopReason, VerificationStatus,
};
use afterpass_verify::{Verdict, Verifier};
use afterpass_workspace::{Snapshot, Text, unified_diff};

pub use self::bisect::{Answer, sift};
use self::proposal::OnHead;
pub use self::trial::harm;
use crate::attempts::team::Team;
use crate::attempts::{Attempts, Past};
use crate::event::{Accepted, Discard, Event, PatchedFile};
use crate::fixer::{Candidate, Fixer, Refusal, safe_fix};
use crate::project::Subject;
use crate::scope::Permits;
use crate::steering::Shared;
use crate::{Steering, Work};

pub struct Cleaning<'a> {
    pub subject: &'a Subject,
    pub verifier: Verifier<'a>,
    pub steering: &'a Steering,
    /// Of the scope that the fixes are being chosen under.
    edition: Option<u64>,
    pub deadline: Option<Instant>,
    pub work: Work<'a>,
    on_head: OnHead,
    pub kept: Kept,
    /// While a model's earlier work is still to be restored, nothing less replaces it in the log.
    is_holding: bool,
    /// Under the present scope.
    pub has_stopped: Cell<bool>,
}

/// The clean-up so far.
#[derive(Clone)]
pub struct Kept {
    pub candidate: Candidate,
    pub verdict: Verdict,
}

impl<'a> Cleaning<'a> {
    pub fn new(
        subject: &'a Subject,
        verifier: Verifier<'a>,
        steering: &'a Steering,
        deadline: Option<Instant>,
        work: Work<'a>,
    ) -> Self {
        let head = &subject.change.head;
        let kept =
            Kept { candidate: Candidate::unchanged(head.clone()), verdict: Verdict::none(head) };
        let (edition, on_head, is_holding, has_stopped) = Default::default();
        Self {
            subject,
            verifier,
            steering,
            edition,
            deadline,
            work,
            on_head,
            kept,
            is_holding,
            has_stopped,
        }
    }

    /// The outcome is not decided here: it follows from what is logged.
    pub fn run(mut self, team: Option<&Team>, mut past: Past, proves: bool) -> Result<()> {
        let (mut report, impact) = self.check()?;
        if self.subject.change.files.is_empty() {
            return Ok(());
        }
        self.is_holding = past.accepted.is_some();
        let on_head = self.test_head()?;
        let of_rules = report.findings.len();
        self.inspect_head(&mut report)?;
        self.record(Event::Checked { report: report.clone(), impact })?;
        let findings = report.findings;
        // A change of scope starts the choice over. The verifier runs no tree twice.
        loop {
            let permits = self.present_scope()?;
            (self.kept, self.is_holding) = (on_head.clone(), past.accepted.is_some());
            let fixer = Fixer::new(self.subject, &permits, &findings[..of_rules], self.work);
            let fixes = self.set_aside_what_is_not_ours(&fixer, &findings)?;
            let fixes = self.keep_fixes_that_check_out(&fixer, &fixes)?;
            self.keep_fixes_that_pass_tests(&fixer, &fixes, on_head.verdict.clone())?;
            if let Some(team) = team {
                let (past, fixer, permits, findings) = (&mut past, &fixer, &permits, &findings[..]);
                Attempts { cleaning: &mut self, team, past, fixer, permits, findings }.run()?;
            }
            if let Some(mut shared) = self.under_same_scope() {
                shared.is_closed = true;
                break;
            }
        }
        if proves { self.prove(&on_head.verdict) } else { Ok(()) }
    }

    /// Last, so that it takes no time from the fixes.
    fn prove(&mut self, on_head: &Verdict) -> Result<()> {
        let left = self.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        let proved = self.subject.prove(&mut self.verifier, &on_head.verification, left, self.work);
        self.record(Event::Proved(proved?))
    }

    fn present_scope(&mut self) -> Result<Permits> {
        let shared = self.steering.lock();
        self.edition = Some(shared.edition);
        self.has_stopped.set(false);
        Permits::new(&shared.scope, self.subject)
    }

    fn check(&self) -> Result<(Report, Option<Impact>)> {
        let report = self.subject.check(&self.subject.change, self.work)?;
        let impact = Some(self.subject.impact(&self.subject.change, self.work));
        self.record(Event::Checked { report: report.clone(), impact: impact.clone() })?;
        Ok((report, impact))
    }

    fn test_head(&mut self) -> Result<Kept> {
        let head = Candidate::unchanged(self.subject.change.head.clone());
        let verdict = self.test(&head, Revision::Head)?;
        self.accept(&head, &verdict)?;
        Ok(self.kept.clone())
    }

    fn set_aside_what_is_not_ours<'f>(
        &self,
        fixer: &Fixer,
        findings: &'f [Finding],
    ) -> Result<Vec<&'f Finding>> {
        let mut permitted = Vec::new();
        for finding in findings.iter().filter(|finding| safe_fix(finding).is_some()) {
            match reserved::refusal(finding, findings).or_else(|| fixer.scope_refusal(finding)) {
                Some(refusal) => self.discard(finding, refusal)?,
                None => permitted.push(finding),
            }
        }
        Ok(permitted)
    }

    /// Checks are cheap, so they thin the fixes out before any test is spent on them.
    fn keep_fixes_that_check_out<'f>(
        &self,
        fixer: &Fixer,
        fixes: &[&'f Finding],
    ) -> Result<Vec<&'f Finding>> {
        (self.work.progress)(Activity::Fixing { fixes: fixes.len() });
        if !fixes.is_empty() {
            let findings = fixes.iter().map(|finding| finding.id.clone()).collect();
            let reason = "Each has a safe fix.".to_owned();
            self.record(Event::Routed(Routing { route: Route::Tool, reason, findings }))?;
        }
        let sifted = sift(Vec::new(), fixes, |chosen| {
            if self.has_scope_changed() || chosen.len() < fixes.len() && self.is_out_of_time()? {
                return Ok(Answer::Stop);
            }
            Ok(fixer.candidate(chosen)?.map_or_else(Answer::No, |_| Answer::Yes))
        })?;
        for (finding, refusal) in sifted.dropped {
            self.discard(finding, refusal)?;
        }
        Ok(sifted.kept)
    }

    pub fn test(&mut self, candidate: &Candidate, revision: Revision) -> Result<Verdict> {
        let verdict = self.verifier.verify(&candidate.snapshot, revision)?;
        if verdict.out_of_time {
            self.record(Event::OutOfTime)?;
        }
        Ok(verdict)
    }

    fn is_out_of_time(&self) -> Result<bool> {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late {
            self.record(Event::OutOfTime)?;
        }
        Ok(is_late)
    }

    fn accept(&mut self, candidate: &Candidate, verdict: &Verdict) -> Result<()> {
        self.kept = Kept { candidate: candidate.clone(), verdict: verdict.clone() };
        if self.is_holding { Ok(()) } else { self.release() }
    }

    /// Logs what is kept.
    pub fn release(&mut self) -> Result<()> {
        self.is_holding = false;
        let Kept { candidate, verdict } = &self.kept;
        let Some(mut shared) = self.under_same_scope() else { return Ok(()) };
        let (head, log) = (&self.subject.change.head, &mut shared.log);
        let mut files = Vec::new();
        for path in head.differences(&candidate.snapshot) {
            let read = |side: &Snapshot| side.get(path).map(|_| side.read(path)).transpose();
            let (old, new) = (read(head)?, read(&candidate.snapshot)?);
            let [before, after] =
                [&old, &new].map(|it| it.as_ref().map(|it| log.keep(it)).transpose());
            let deleted = deleted(old.unwrap_or_default(), new.unwrap_or_default());
            files.push(PatchedFile {
                path: path.to_owned(),
                before: before?,
                after: after?,
                deleted,
            });
        }
        let mut patch = None;
        if !files.is_empty() {
            patch = Some(log.keep(unified_diff(head, &candidate.snapshot)?.as_bytes())?);
        }
        let mut verification = verdict.verification.clone();
        verification.runs.retain(|run| run.tree == verdict.verification.tree);
        log.append(&Event::Accepted(Accepted {
            patch,
            files,
            edits: candidate.edits.clone(),
            fixed: candidate.fixed.clone(),
            exposed: candidate.exposed.clone(),
            answered: candidate.answered.clone(),
            at: Some(crate::store::now()),
            has_proposal: candidate.has_proposal,
            verification,
            not_verified: [&verdict.not_verified[..], &candidate.not_verified].concat(),
        }))
    }

    fn discard(&self, finding: &Finding, refusal: Refusal) -> Result<()> {
        let (Refusal { reason, outside_scope, .. }, finding) = (refusal, finding.id.clone());
        let discard = Discard { finding, reason, outside_scope, is_out_of_reach: false };
        self.record_under_same_scope(Event::Discarded(discard))
    }

    /// `outside_scope` are the files that a wider scope would have to hold.
    pub fn record_stops(&self, mut stops: Vec<Stop>, outside_scope: &[String]) -> Result<()> {
        let capped = self.subject.config.budget;
        for stop in &mut stops {
            let cap = match stop.reason {
                StopReason::TokenBudget => capped.tokens.map(|it| it.to_string()),
                StopReason::CostBudget => capped.cost.map(|it| format!("${it}")),
                StopReason::TimeBudget => {
                    capped.time.map(|it| humantime::format_duration(it).to_string())
                }
                _ => None,
            };
            stop.detail
                .extend(cap.map(|cap| format!(" afterpass.toml allows at most {cap} at a time.")));
        }
        if stops.is_empty() {
            return Ok(());
        }
        self.has_stopped.set(true);
        self.record_under_same_scope(Event::Stopped {
            stops,
            outside_scope: outside_scope.to_vec(),
        })
    }

    pub fn record_under_same_scope(&self, event: Event) -> Result<()> {
        self.under_same_scope().map_or(Ok(()), |mut shared| shared.log.append(&event))
    }

    /// Keeps the scope as it is while held. `None` if it has changed under the present fixes.
    fn under_same_scope(&self) -> Option<MutexGuard<'a, Shared>> {
        let shared = self.steering.lock();
        self.edition.is_none_or(|edition| edition == shared.edition).then_some(shared)
    }

    pub fn has_scope_changed(&self) -> bool {
        self.under_same_scope().is_none()
    }

    pub fn record(&self, event: Event) -> Result<()> {
        self.steering.record(&event)
    }
}

fn deleted(old: Vec<u8>, new: Vec<u8>) -> Vec<Range<u32>> {
    let hunks = Text::decode(old).zip(Text::decode(new)).map(|(old, new)| old.diff(&new));
    hunks.into_iter().flatten().filter(|hunk| hunk.new.is_empty()).map(|hunk| hunk.old).collect()
}

fn status(verdict: &Verdict) -> VerificationStatus {
    verdict.verification.status
}
