//! When another try would add nothing.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use afterpass_agent::Allowance;
use afterpass_index::paths;
use afterpass_protocol::{
    AttemptResult, Revision, Stop, StopReason, TestFailure, VerificationStatus,
};
use afterpass_workspace::Snapshot;
use regex::Regex;

use super::Attempts;
use super::job::failing;

/// For the quickest of replies.
const LEAST_TIME: Duration = Duration::from_millis(500);

static ELSEWHERE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r"(?i)connection ?(refused|reset|aborted|timed out)|ECONN(REFUSED|RESET)|ENOTFOUND|EAI_AGAIN|dial tcp|no such host|no route to host|UnknownHostException|ConnectException|name or service not known|failure in name resolution|could not connect|failed to connect|bad gateway|service unavailable|gateway time-?out|code = (Unavailable|DeadlineExceeded)|StatusCode\.UNAVAILABLE",
    )
    .ok()
});

impl Attempts<'_, '_> {
    /// Tokens and money are reserved for each request, since only then is its size known.
    pub(super) fn reasons_not_to_try(&self) -> Vec<Stop> {
        let mut stops = Vec::new();
        if self.cleaning.kept.verdict.verification.status == VerificationStatus::Flaky {
            let detail = "No fix can be judged until the flaky test is mended.".to_owned();
            stops.push(Stop { reason: StopReason::FlakyTest, detail });
        }
        stops.extend(self.unobservable());
        let used = self.cleaning.steering.budget();
        if used.limits.attempts.is_some_and(|limit| used.attempts >= limit) {
            let detail = format!(
                "{} of {} used. `afterpass resume --max-attempts N` gives more.",
                used.attempts,
                used.limits.attempts.unwrap_or_default()
            );
            stops.push(Stop { reason: StopReason::Attempts, detail });
        }
        stops.extend(self.allowance().has_time_for(LEAST_TIME).err());
        // Findings can still be worked on.
        if stops.iter().all(|stop| stop.reason == StopReason::NoObservability) {
            Vec::new()
        } else {
            stops
        }
    }

    /// It leaves the time that the runs on head took, and a quarter more, for judging the patch.
    pub(super) fn allowance(&self) -> Allowance {
        let runs =
            self.cleaning.verifier.runs().iter().filter(|run| run.revision == Revision::Head);
        let judging =
            Duration::from_secs_f64(runs.map(|run| run.seconds).sum::<f64>().abs() * 1.25);
        let deadline =
            self.cleaning.deadline.map(|end| end.checked_sub(judging).unwrap_or_else(Instant::now));
        let limits = self.cleaning.steering.budget().limits;
        Allowance { tokens: limits.tokens, cost: limits.cost_usd, deadline }
    }

    /// Every failing test only says that another service did not answer. If that happens in the
    /// change's own code, such as by a wrong address, a model gets one try.
    pub(super) fn unobservable(&self) -> Option<Stop> {
        let failures = failing(&self.cleaning.kept);
        let is_elsewhere = |it: &TestFailure| {
            let words = format!("{} {}", it.exception.as_deref().unwrap_or_default(), it.message);
            ELSEWHERE.as_ref().is_some_and(|signs| signs.is_match(&words))
        };
        let changed = &self.cleaning.subject.change.summary.files;
        let mut places = failures.iter().filter_map(|it| Some(&it.frame.as_ref()?.file));
        let is_in_change = places.any(|file| changed.contains(file) && !paths::is_test(file));
        let own = &self.past.attempts[self.cleaning.steering.earlier.attempts as usize..];
        let has_tried = own.iter().any(|it| it.result != AttemptResult::Unfinished);
        let has_news = self.past.questions.last().is_some_and(|it| it.answer.is_some());
        let first = failures.first().filter(|_| has_tried || !(is_in_change || has_news))?;
        (self.team.chosen.can_fix() && failures.iter().all(is_elsewhere)).then(|| Stop {
            reason: StopReason::NoObservability,
            detail: format!(
                "{} fails on another service, of which no run shows anything. Start it in a \
                 [[run]] entry's `before`, or say what it did with `afterpass resume --answer TEXT`.",
                first.name
            ),
        })
    }

    pub(super) fn repetition(&mut self, draft: &Snapshot, symptom: Option<String>) -> Option<Stop> {
        let signs = [
            (Some(draft.tree_id()), "offered the same patch"),
            (symptom, "failed in the same way"),
        ];
        let seen = &mut self.past.seen;
        let repeated =
            signs.iter().find(|(sign, _)| sign.as_ref().is_some_and(|it| seen.contains(it)));
        let is_empty = draft.differences(&self.cleaning.kept.candidate.snapshot).is_empty();
        let stop = repeated.map(|(_, how)| Stop {
            reason: StopReason::RepeatedHypothesis,
            detail: format!(
                "Two attempts {}. `afterpass resume --answer TEXT` gives the next one a hint.",
                if is_empty { "changed nothing" } else { how }
            ),
        });
        seen.extend(signs.into_iter().filter_map(|(sign, _)| sign));
        stop
    }
}
