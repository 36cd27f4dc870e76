//! The evidence packet and its outcome, from a session's history.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use afterpass_protocol::{
    Category, ChangeSummary, DiscardedFix, Finding, Outcome, Packet, Report, Result, Review,
    ReviewVerdict, SCHEMA_VERSION, SessionState, SessionSummary, Source, StopReason, Verification,
    VerificationStatus,
};

use crate::event::{Discard, Ending};
use crate::fixer::safe_fix;
use crate::history::History;
use crate::limits::budget_use;
use crate::review::{Reviewed, is_same_problem};
use crate::transcript::TRANSCRIPT;
use crate::{inspections, log};

impl History {
    pub fn summary(&self) -> SessionSummary {
        let has_ended = self.state != SessionState::Running;
        SessionSummary {
            session: self.start.session.clone(),
            state: self.state,
            outcome: has_ended.then(|| self.outcome()),
            stop_reason: self.stop_reasons().first().copied(),
            started_at: self.start.at.clone(),
            worktree: self.start.worktree.clone(),
            base_name: self.start.change.base_name.clone(),
            task: self.start.settings.task.clone(),
            open: self.open().count(),
            fixed: self.fixed().count(),
            scope: self.scope.clone(),
            budget: budget_use(
                &self.start.settings.budget,
                self.earlier,
                self.spent,
                self.so_far().attempts,
            ),
            pending_command: None,
        }
    }

    pub fn packet(&self) -> Result<Packet> {
        let unchecked = || empty_report(self.start.change.clone());
        let mut report = self.report.clone().unwrap_or_else(unchecked);
        report.findings = self.open().cloned().collect();
        report.findings.sort_by_key(|finding| Reverse(finding.severity));
        report.silenced.extend(self.dismissed_inspections.iter().cloned());
        report.silenced.extend(self.proved.iter().flat_map(|proved| proved.silenced.clone()));
        report.verification = Some(self.verification());
        for sentence in self.not_verified() {
            if !report.not_verified.contains(&sentence) {
                report.not_verified.push(sentence);
            }
        }
        self.reviews.last().inspect(|reviewed| reviewed.annotate(&mut report));
        let patch = match self.accepted.as_ref().and_then(|accepted| accepted.patch.as_ref()) {
            Some(name) => String::from_utf8_lossy(&log::artifact(&self.folder, name)?).into_owned(),
            None => String::new(),
        };
        let (stop_reasons, transcript) = (self.stop_reasons(), self.folder.join(TRANSCRIPT));
        let mut stops = self.models.stops.clone();
        stops.sort_by(|a, b| (a.reason, &a.detail).cmp(&(b.reason, &b.detail)));
        stops.dedup();
        let discarded = self.open().filter_map(|finding| self.discard(finding));
        Ok(Packet {
            report,
            session: self.start.session.clone(),
            state: self.state,
            outcome: self.outcome(),
            stop_reason: stop_reasons.first().copied(),
            stop_reasons,
            suggested_scope: self.suggested_scope(),
            error: match &self.ending {
                Some(Ending::Failed(error)) => Some(error.clone()),
                _ => None,
            },
            patch_tested: self.has_patch() && self.tests_ran(),
            started_at: self.start.at.clone(),
            settings: self.start.settings.clone(),
            scope: self.scope.clone(),
            diff: self.start.diff.clone(),
            head_tree: self.start.tree.clone(),
            patch,
            edits: self.accepted.iter().flat_map(|accepted| accepted.edits.clone()).collect(),
            fixed: self.fixed().cloned().collect(),
            discarded: discarded
                .map(|it| DiscardedFix { finding: it.finding.clone(), reason: it.reason.clone() })
                .collect(),
            impact: self.impact.clone(),
            attempts: self.models.attempts.clone(),
            spent: self.spent,
            routing: self.models.routing.clone(),
            stops,
            questions: self.models.questions.clone(),
            commands: self.models.commands.clone(),
            recordings: self.models.recordings.clone(),
            transcript: transcript.exists().then(|| transcript.to_string_lossy().into_owned()),
            review: self.reviews.last().map(|reviewed| match self.present_review() {
                None if reviewed.review.verdict == ReviewVerdict::Pass => {
                    Review { verdict: ReviewVerdict::NotReviewed, ..reviewed.review.clone() }
                }
                _ => reviewed.review.clone(),
            }),
        })
    }

    pub fn has_patch(&self) -> bool {
        self.accepted.as_ref().is_some_and(|accepted| !accepted.files.is_empty())
    }

    /// Whether tests ran to a verdict on the tree that would be applied. A build error is none.
    pub fn tests_ran(&self) -> bool {
        self.accepted.as_ref().is_some_and(|accepted| match accepted.verification.status {
            VerificationStatus::Passed | VerificationStatus::Flaky => true,
            VerificationStatus::Failed => tests_executed(&accepted.verification) > 0,
            VerificationStatus::NotRun => false,
        })
    }

    pub fn status(&self) -> Option<VerificationStatus> {
        self.accepted.as_ref().map(|accepted| match accepted.verification.status {
            VerificationStatus::Passed if self.flaky.is_some() => VerificationStatus::Flaky,
            status => status,
        })
    }

    /// The open findings at or above the session's threshold.
    pub fn blocking(&self) -> impl Iterator<Item = &Finding> {
        self.open().filter(|finding| finding.blocks(self.start.settings.fail_on))
    }

    /// A finding that is not looked for in the patch is fixed only if its lines are gone, or
    /// were edited for it.
    fn fixed(&self) -> impl Iterator<Item = &Finding> {
        self.accepted.iter().flat_map(|accepted| {
            let is_gone = |finding: &&Finding| {
                let files = accepted.files.iter().filter(|file| file.path == finding.file);
                let mut deleted = files.flat_map(|file| &file.deleted);
                deleted.any(|lines| lines.contains(&finding.line) && finding.end_line < lines.end)
                    || accepted.answered.iter().any(|it| it.id == finding.id)
            };
            let agreed = self.answered().filter(|_| self.is_review_complete());
            accepted.fixed.iter().chain(self.of_head_alone().filter(is_gone)).chain(agreed)
        })
    }

    /// The last one, unless the patch has changed since.
    fn present_review(&self) -> Option<&Reviewed> {
        let tree = self.accepted.as_ref().map(|accepted| &accepted.verification.tree);
        self.reviews.last().filter(|reviewed| Some(&reviewed.tree) == tree)
    }

    fn is_review_complete(&self) -> bool {
        self.present_review().is_some_and(|reviewed| reviewed.review.incomplete.is_none())
    }

    fn of_reviewer(&self) -> impl Iterator<Item = &Finding> {
        self.reviews.last().into_iter().flat_map(|reviewed| &reviewed.findings)
    }

    /// Those with edits in the patch that the last review does not have.
    fn answered(&self) -> impl Iterator<Item = &Finding> {
        let answered = self.accepted.iter().flat_map(|accepted| &accepted.answered);
        let answered = answered.filter(|it| it.source == Source::Reviewer);
        answered.filter(|old| !self.of_reviewer().any(|new| is_same_problem(old, new)))
    }

    fn open(&self) -> impl Iterator<Item = &Finding> {
        let fixed: BTreeSet<&str> = self.fixed().map(|finding| &*finding.id).collect();
        let found = self.report.iter().flat_map(|report| &report.findings);
        let exposed = self.accepted.iter().flat_map(|accepted| &accepted.exposed);
        let is_open = move |finding: &&Finding| !fixed.contains(&*finding.id);
        let found = found.chain(self.of_head_alone()).chain(self.answered());
        found.filter(is_open).chain(exposed).chain(self.of_reviewer())
    }

    fn of_head_alone(&self) -> impl Iterator<Item = &Finding> {
        self.of_editors().chain(self.proved.iter().flat_map(|proved| &proved.findings))
    }

    /// Less those that an editor has from a tool which ran here too.
    fn of_editors(&self) -> impl Iterator<Item = &Finding> {
        let ours = self.report.as_ref().map_or(&[][..], |report| &report.findings);
        self.inspections.iter().filter(move |theirs| !inspections::is_known(theirs, ours))
    }

    fn discard(&self, finding: &Finding) -> Option<&Discard> {
        self.discarded.iter().rfind(|discard| discard.finding == finding.id)
    }

    pub fn outcome(&self) -> Outcome {
        if self.state == SessionState::Running || !self.stop_reasons().is_empty() {
            Outcome::Handoff
        } else if self.has_patch() {
            Outcome::NeedsApproval
        } else {
            Outcome::NothingToDo
        }
    }

    fn stop_reasons(&self) -> Vec<StopReason> {
        if self.state == SessionState::Running {
            return Vec::new();
        }
        let mut reasons = BTreeSet::new();
        reasons.extend(match self.ending {
            None | Some(Ending::Failed(_)) => Some(StopReason::Interrupted),
            Some(Ending::Cancelled) => Some(StopReason::Cancelled),
            Some(Ending::Completed) => None,
        });
        reasons.extend(self.out_of_time.then_some(StopReason::TimeBudget));
        reasons.extend(self.models.stops.iter().map(|stop| stop.reason));
        let cut_short = !reasons.is_empty();
        reasons.extend(self.flaky.as_ref().map(|_| StopReason::FlakyTest));
        reasons.extend(self.status().and_then(|status| match status {
            VerificationStatus::Passed => None,
            VerificationStatus::Flaky => Some(StopReason::FlakyTest),
            VerificationStatus::Failed => Some(StopReason::TestsFailed),
            VerificationStatus::NotRun => Some(StopReason::Unverified),
        }));
        reasons.extend(self.blocking().filter_map(|finding| match self.discard(finding) {
            _ if finding.category == Category::Migration => Some(StopReason::Migration),
            _ if finding.category == Category::ContractChange => Some(StopReason::PublicContract),
            Some(discard) if discard.is_out_of_reach || !discard.outside_scope.is_empty() => {
                Some(StopReason::Scope)
            }
            _ if cut_short && self.models.is_configured => None,
            None if cut_short && safe_fix(finding).is_some() => None,
            _ => Some(StopReason::NoModel),
        }));
        reasons.into_iter().collect()
    }

    fn suggested_scope(&self) -> Vec<String> {
        let discards = self.blocking().filter_map(|finding| self.discard(finding));
        let mut files: BTreeSet<&String> =
            discards.flat_map(|it| &it.outside_scope).chain(&self.models.outside_scope).collect();
        if files.is_empty() {
            return Vec::new();
        }
        let given = &self.scope.entries;
        if self.scope.changed_files {
            // Any glob replaces the default scope, so the files that it allowed need naming too.
            files.extend(self.accepted.iter().flat_map(|it| &it.files).map(|file| &file.path));
            if self.models.is_configured {
                let is_changed = |file: &&String| self.start.change.files.contains(file);
                let tried = self.models.attempts.iter().flat_map(|attempt| &attempt.files);
                let failing = self.status() == Some(VerificationStatus::Failed);
                files.extend(self.blocking().map(|it| &it.file).chain(tried).filter(is_changed));
                files.extend(self.start.change.files.iter().filter(|_| failing));
            }
        }
        given.iter().cloned().chain(files.into_iter().map(|file| globset::escape(file))).collect()
    }

    fn verification(&self) -> Verification {
        let verdict = self.accepted.as_ref().map(|accepted| accepted.verification.clone());
        let untested = || not_run(self.start.tree.clone());
        let mut verification =
            Verification { runs: self.runs.clone(), ..verdict.unwrap_or_else(untested) };
        verification.proof = self.proved.as_ref().map(|proved| proved.proof.clone());
        if let (Some(status @ VerificationStatus::Flaky), Some(flaky)) =
            (self.status(), &self.flaky)
        {
            (verification.status, verification.new_failures) = (status, flaky.clone());
        }
        verification
    }

    fn not_verified(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if self.start.change.files.is_empty() {
            sentences.push("The change is empty, so no test was run.".to_owned());
        } else if let Some(accepted) = &self.accepted {
            sentences.extend(accepted.not_verified.iter().cloned());
        } else if self.report.is_some() {
            sentences.push("The session did not get as far as a test result.".to_owned());
        } else {
            sentences.push("The session did not get as far as checking the change.".to_owned());
        }
        sentences.extend(self.proved.iter().flat_map(|proved| proved.not_verified.clone()));
        if self.reviews.last().is_some_and(|it| it.review.reviewer.is_some())
            && self.present_review().is_none()
        {
            sentences.push("The patch has changed since the review.".to_owned());
        }
        if self
            .accepted
            .iter()
            .flat_map(|it| &it.answered)
            .any(|it| it.source == Source::Inspection)
        {
            sentences.push("The editor has not inspected the patch, so its findings count as fixed because their lines were edited.".to_owned());
        }
        sentences.extend(self.models.notes.iter().cloned());
        if self.accepted.as_ref().is_some_and(|accepted| accepted.has_proposal) {
            sentences.push(
                "A model wrote part of the patch. No check can tell for sure \
                 whether it does what the author meant."
                    .to_owned(),
            );
        }
        sentences.extend(self.unfinished.map(|decision| {
            format!(
                "An `afterpass {decision}` has not finished, so the working tree may or may not \
                 hold the patch. Run `afterpass apply` or `afterpass undo` to settle it."
            )
        }));
        sentences
    }
}

pub fn empty_report(change: ChangeSummary) -> Report {
    Report {
        schema_version: SCHEMA_VERSION,
        change,
        findings: Vec::new(),
        silenced: Vec::new(),
        loosened: Vec::new(),
        additions: Vec::new(),
        not_verified: Vec::new(),
        verification: None,
    }
}

pub fn not_run(tree: String) -> Verification {
    Verification {
        status: VerificationStatus::NotRun,
        runs: Vec::new(),
        tree,
        new_failures: Vec::new(),
        already_failing: Vec::new(),
        coverage: None,
        proof: None,
        stale: false,
        chosen_runs: Vec::new(),
    }
}

/// How many tests passed or failed on the tree that `verification` speaks of.
pub fn tests_executed(verification: &Verification) -> u32 {
    let counts = verification.verdict_runs().filter_map(|run| run.tests);
    counts.map(|counts| counts.passed + counts.failed).sum()
}
