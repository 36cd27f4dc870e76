//! The first line of a report, in words that every format shares.

use afterpass_protocol::{
    GateRoute, Gated, Outcome, Packet, Review, ReviewVerdict, Safety, SessionState, StopReason,
    Verification, VerificationStatus,
};

use super::evidence::runs::is_narrowed;
use super::{Origin, View, count};

pub struct Verdict {
    pub words: &'static str,
    pub detail: String,
    pub is_good: bool,
}

pub fn verdict(view: &View) -> Verdict {
    let report = view.report;
    let (words, detail, is_good) = match (view.origin, &report.verification) {
        (Origin::Clean(packet) | Origin::Show(packet), _) => return session_verdict(view, packet),
        (Origin::Review(reviewed, _), _) => return review_verdict(view, &reviewed.review),
        (Origin::Gate(gated), _) => return gate_verdict(view, gated),
        (_, Some(verification)) => return tested_verdict(view, verification),
        _ if report.change.files.is_empty() => {
            ("Nothing to check", "the change is empty".into(), true)
        }
        _ if report.findings.is_empty() => ("No findings", String::new(), true),
        _ if view.blocking() == 0 => ("Nothing that blocks", open(view).unwrap_or_default(), true),
        _ => ("Needs you", open(view).unwrap_or_default(), false),
    };
    Verdict { words, detail, is_good }
}

fn review_verdict(view: &View, review: &Review) -> Verdict {
    let words = match review.verdict {
        _ if view.blocking() > 0 => "Needs you",
        _ if review.incomplete.is_some() && review.reviewed_files.is_empty() => "Not reviewed",
        _ if review.incomplete.is_some() => "Reviewed only in part",
        _ if view.report.change.files.is_empty() => "Nothing to review",
        ReviewVerdict::Pass => "The reviewer has no findings",
        _ => "Nothing that blocks",
    };
    let is_good = view.blocking() == 0 && review.incomplete.is_none();
    Verdict {
        words,
        detail: Vec::from_iter(open(view).into_iter().chain(advice(view))).join(", "),
        is_good,
    }
}

fn gate_verdict(view: &View, gated: &Gated) -> Verdict {
    let (words, is_good) = match gated.route {
        GateRoute::AutoMergeEligible => ("Eligible for auto-merge", true),
        GateRoute::QuickLook => ("Ready for a quick look", true),
        GateRoute::ReturnToAuthor => ("Back to the author", false),
        GateRoute::Escalate => ("Needs a person", false),
        GateRoute::RestateTask => ("Restate the task", false),
    };
    let tests = gated.reviewed.report.verification.as_ref().map(|it| match it.status {
        VerificationStatus::Passed => "tests pass",
        VerificationStatus::Failed => "tests fail",
        VerificationStatus::Flaky => "a test is flaky",
        VerificationStatus::NotRun => unverified(view),
    });
    let zones = Some(gated.zones.len()).filter(|&it| it > 0).map(|it| count(it, "high-risk zone"));
    let parts = [zones, open(view), advice(view), tests.map(str::to_owned), unreviewed(view)];
    Verdict { words, detail: Vec::from_iter(parts.into_iter().flatten()).join(", "), is_good }
}

fn advice(view: &View) -> Option<String> {
    let advice = view.shown_and_folded().0.iter().filter(|it| it.advice).count();
    (advice > 0).then(|| format!("{} as advice", count(advice, "finding")))
}

fn unreviewed(view: &View) -> Option<String> {
    let review = view.review().filter(|it| it.incomplete.is_some())?;
    Some(
        if review.reviewed_files.is_empty() { "not reviewed" } else { "reviewed in part" }
            .to_owned(),
    )
}

fn tested_verdict(view: &View, verification: &Verification) -> Verdict {
    let is_narrowed = is_narrowed(verification);
    let (new, old) = (verification.new_failures.len(), verification.already_failing.len());
    let (words, parts) = match verification.status {
        VerificationStatus::Passed if view.blocking() > 0 => {
            let which = if is_narrowed { "affected " } else { "" };
            ("Needs you", [open(view), Some(format!("though the {which}tests pass"))])
        }
        VerificationStatus::Passed => {
            let old = (old > 0).then(|| format!("{} as on the base", count(old, "failure")));
            (if is_narrowed { "Affected tests pass" } else { "Tests pass" }, [open(view), old])
        }
        VerificationStatus::Failed => {
            ("Tests fail", [(new > 0).then(|| count(new, "new failure")), open(view)])
        }
        VerificationStatus::Flaky => ("Needs you", [Some("a test is flaky".into()), open(view)]),
        VerificationStatus::NotRun => ("Needs you", [Some(unverified(view).into()), open(view)]),
    };
    let is_good = verification.status == VerificationStatus::Passed && view.blocking() == 0;
    Verdict { words, detail: Vec::from_iter(parts.into_iter().flatten()).join(", "), is_good }
}

/// Some tests may have run, and yet a run or its report be missing.
fn unverified(view: &View) -> &'static str {
    let mut runs = view.report.verification.iter().flat_map(Verification::verdict_runs);
    if runs.any(|run| run.tests.is_some_and(|tests| tests.passed > 0 || tests.failed > 0)) {
        "the tests do not verify the change"
    } else {
        "no test ran"
    }
}

pub fn is_stale(view: &View) -> bool {
    view.report.verification.as_ref().is_some_and(|verification| verification.stale)
}

fn open(view: &View) -> Option<String> {
    let (shown, folded) = view.shown_and_folded();
    match (shown.iter().filter(|it| !it.advice).count(), folded.len()) {
        (0, 0) => None,
        (0, low) => Some(count(low, "low finding")),
        (shown, _) => Some(count(shown, "finding")),
    }
}

fn session_verdict(view: &View, packet: &Packet) -> Verdict {
    let status = packet.report.verification.as_ref().map(|verification| verification.status);
    let passed = status == Some(VerificationStatus::Passed);
    let mut parts = Vec::new();
    parts.extend(packet.stop_reasons.iter().filter_map(|reason| match reason {
        StopReason::Interrupted | StopReason::Cancelled => Some(reason.to_string()),
        StopReason::TimeBudget => Some("out of time".into()),
        StopReason::ProviderError => Some("the model failed".into()),
        StopReason::BusinessRule => Some("a question".into()),
        StopReason::TokenBudget | StopReason::CostBudget => Some("out of budget".into()),
        StopReason::ReviewRounds => Some("the reviewer still objects".into()),
        StopReason::FlakyTest => Some("a test is flaky".into()),
        StopReason::TestsFailed => Some("the change fails tests".into()),
        StopReason::Unverified => Some(unverified(view).into()),
        _ => None,
    }));
    parts.extend(open(view).map(|open| format!("{open} open")));
    parts.extend(advice(view));
    if !packet.fixed.is_empty() {
        let proof = if passed { " and verified" } else { "" };
        parts.push(format!("{} fixed{proof}", packet.fixed.len()));
    }
    if passed && packet.edits.iter().any(|edit| edit.finding.is_none()) {
        parts.push("the tests now pass".into());
    }
    if packet.report.change.files.is_empty() {
        parts.push("the change is empty".into());
    } else if parts.is_empty() && passed {
        parts.push("no findings, and the tests pass".into());
    }
    parts.extend(unreviewed(view).filter(|_| packet.outcome != Outcome::Handoff));
    let words = match (packet.state, packet.outcome) {
        (SessionState::Running, _) => "Still running",
        (SessionState::Applied, _) => "Applied",
        (SessionState::Rejected, _) => "Rejected",
        (_, Outcome::NothingToDo) => "Nothing to do",
        (_, Outcome::NeedsApproval) => "Ready for your approval",
        (_, Outcome::Handoff) => "Needs you",
    };
    let verdict =
        Verdict { words, detail: parts.join(", "), is_good: packet.outcome != Outcome::Handoff };
    match packet.state {
        _ if !is_stale(view) => verdict,
        SessionState::Applied | SessionState::Rejected => {
            parts.push("now stale".into());
            Verdict { detail: parts.join(", "), ..verdict }
        }
        _ => {
            let detail = format!("the files have changed since \"{words}{}\"", verdict.rest());
            Verdict { words: "Stale", detail, is_good: false }
        }
    }
}

impl Verdict {
    /// What follows `words`.
    pub fn rest(&self) -> String {
        if self.detail.is_empty() { String::new() } else { format!(": {}", self.detail) }
    }
}

/// As in "4 files +80 -26 against main".
pub fn extent(view: &View) -> String {
    let change = &view.report.change;
    let files = count(change.files.len(), "file");
    format!(
        "{files} +{} -{} against {}",
        change.lines_added, change.lines_removed, change.base_name
    )
}

pub fn safe_fixes(view: &View) -> usize {
    let fixes = view.report.findings.iter().filter_map(|finding| finding.fix.as_ref());
    fixes.filter(|fix| fix.safety == Safety::Safe).count()
}
