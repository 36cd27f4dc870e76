//! Who has to look at a change next, and why.

use afterpass_protocol::{
    DropReason, FailOn, Finding, GateRoute, Report, ReviewVerdict, Rounds, Severity, Silenced,
    SilencedBy, VerificationStatus, Zone,
};
use afterpass_workspace::Config;

use crate::review::Reviewed;

pub(super) struct Case<'a> {
    /// With the reviewer's findings.
    pub report: &'a Report,
    pub reviewed: &'a Reviewed,
    pub zones: &'a [Zone],
    pub config: &'a Config,
    pub fail_on: FailOn,
    pub has_broken_tool: bool,
}

/// A critical finding is, whatever `fail_on` says.
pub(super) fn is_red(report: &Report, fail_on: FailOn) -> bool {
    let is_bad = |it: &Finding| it.blocks(fail_on) || it.severity == Severity::Critical;
    status(report) == VerificationStatus::Failed
        || report.findings.iter().any(|it| is_bad(it) && !it.needs_decision())
}

fn status(report: &Report) -> VerificationStatus {
    report.verification.as_ref().map_or(VerificationStatus::NotRun, |it| it.status)
}

impl Case<'_> {
    /// `earlier` pushes have gone back to the author.
    pub fn route(&self, earlier: u32) -> (GateRoute, Vec<String>) {
        let (for_person, mut for_author) = (self.for_a_person(), self.for_the_author());
        if !for_person.is_empty() {
            return (GateRoute::Escalate, [for_person, for_author].concat());
        }
        if for_author.is_empty() {
            return match self.against_auto_merge() {
                reasons if reasons.is_empty() => {
                    let why = "Every stage passed, and the team allows such changes to merge.";
                    (GateRoute::AutoMergeEligible, vec![why.to_owned()])
                }
                reasons => (GateRoute::QuickLook, reasons),
            };
        }
        if earlier < Rounds::MOST {
            for_author.push(format!("This is round {} of {}.", earlier + 1, Rounds::MOST));
            return (GateRoute::ReturnToAuthor, for_author);
        }
        let why = "Two rounds have not settled it, so the task itself may be unclear or too large.";
        (GateRoute::RestateTask, [vec![why.to_owned()], for_author].concat())
    }

    fn for_a_person(&self) -> Vec<String> {
        let runs = self.report.verification.as_ref().map(|it| it.verdict_runs().count());
        let expects_tests = runs > Some(0)
            || !self.config.runs.is_empty()
            || !self.config.verify.required.is_empty();
        let is_untested = status(self.report) == VerificationStatus::NotRun && expects_tests;
        let zones = Vec::from_iter(self.zones.iter().map(|zone| &*zone.name)).join(", ");
        holding([
            self.counted(|it| it.severity == Severity::Critical, "critical"),
            (!zones.is_empty()).then(|| format!("It touches a high-risk zone: {zones}.")),
            (status(self.report) == VerificationStatus::Flaky).then(|| "A test is flaky.".into()),
            is_untested.then(|| "The project's tests gave no result.".into()),
            self.silenced_in_code()
                .any(|it| it.rule == "secret")
                .then(|| "A comment silences a secret.".into()),
            self.reviewed.stop.map(|_| "The review was cut short.".into()),
        ])
    }

    fn for_the_author(&self) -> Vec<String> {
        holding([
            (status(self.report) == VerificationStatus::Failed).then(|| "Tests fail.".into()),
            self.counted(
                |it| it.blocks(self.fail_on) && !it.needs_decision(),
                "for the author to fix",
            ),
        ])
    }

    fn against_auto_merge(&self) -> Vec<String> {
        let (review, change) = (&self.reviewed.review, &self.report.change);
        let mut paths = change.files.iter().chain(change.renamed.values());
        let is_allowed =
            paths.all(|it| self.config.gate.allows_auto_merge(it)) && !change.files.is_empty();
        let is_unreviewed = review.verdict == ReviewVerdict::NotReviewed;
        let garbled =
            [DropReason::Malformed, DropReason::FileNotInDiff, DropReason::QuoteNotInDiff];
        let is_garbled = review.dropped.iter().any(|it| garbled.contains(&it.reason));
        let is_open = |it: &Finding| it.advice || it.severity > Severity::Low;
        let reasons = holding([
            is_unreviewed.then(|| "No model reviewed it.".into()),
            (status(self.report) == VerificationStatus::NotRun).then(|| "No test ran.".into()),
            self.counted(is_open, "worth a look"),
            (!review.left_out.is_empty() && !is_unreviewed)
                .then(|| "The review left files out.".into()),
            is_garbled
                .then(|| "One of the reviewer's findings could not be read or placed.".into()),
            self.silenced_in_code().next().map(|_| "A comment silences a finding.".into()),
            self.has_broken_tool.then(|| "An inspection gave no result.".into()),
        ]);
        if reasons.is_empty() && !is_allowed {
            return vec!["Every stage passed, and it touches no high-risk zone.".to_owned()];
        }
        reasons
    }

    /// An old comment covers whatever is written under it.
    fn silenced_in_code(&self) -> impl Iterator<Item = &Silenced> {
        self.report.silenced.iter().filter(|it| it.by == SilencedBy::Comment)
    }

    /// `what` completes "2 findings are …".
    fn counted(&self, is_one: impl Fn(&Finding) -> bool, what: &str) -> Option<String> {
        match self.report.findings.iter().filter(|it| is_one(it)).count() {
            0 => None,
            1 => Some(format!("1 finding is {what}.")),
            many => Some(format!("{many} findings are {what}.")),
        }
    }
}

fn holding<const N: usize>(reasons: [Option<String>; N]) -> Vec<String> {
    reasons.into_iter().flatten().collect()
}
