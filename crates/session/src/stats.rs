//! What sessions, reviews and gates have cost and done, as a fold over what they stored.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use afterpass_protocol::{
    Approval, AttemptResult, Error, ErrorKind, GateDecision, GetStats, Outcome, PrecisionPoint,
    Result, Review, SCHEMA_VERSION, Series, SessionState, Severity, Source, Spent, Stats,
};

use crate::calibration::book::{Book, of_judgements};
use crate::calibration::share;
use crate::history::History;
use crate::records::{self, REPORT, Record};
use crate::{Project, store};

const DAY: u64 = 24 * 60 * 60;
const DEEPEST: usize = 4;

type Decided = (Record, Option<GateDecision>);

impl Project {
    pub fn stats(&self, request: &GetStats) -> Result<Stats> {
        let span = request.seconds.and_then(|it| Duration::try_from_secs_f64(it).ok());
        let from = span.and_then(|span| SystemTime::now().checked_sub(span));
        let is_recent = |at: &str| from.is_none() || time(at) >= from;
        let mut not_verified = Vec::new();
        let mut unreadable = |error: Error| not_verified.push(format!("Not counted: {error}."));

        let stored = self.stored_sessions(true)?.into_iter().rev();
        let mut sessions = Vec::from_iter(
            stored.filter_map(|it| History::read(&it.folder).map_err(&mut unreadable).ok()),
        );
        sessions.retain(|it| is_recent(&it.start.at) && it.state != SessionState::Running);
        let mut reports: BTreeMap<(String, String), Decided> = BTreeMap::new();
        for folder in self.report_folders(&request.folders)? {
            let read =
                records::in_folder(&folder).and_then(|it| Ok((it, records::decision(&folder)?)));
            let Ok((record, decision)) = read.map_err(&mut unreadable) else { continue };
            let key = (record.reviewed.started_at.clone(), record.reviewed.id.clone());
            let decision = decision.filter(|it| it.report == key.1);
            if is_recent(&key.0) && (decision.is_some() || !reports.contains_key(&key)) {
                reports.insert(key, (record, decision));
            }
        }
        let mut trend = precision_trend(&self.book()?);
        trend.retain(|it| is_recent(&format!("{}T23:59:59Z", it.day)));
        Ok(fold(&sessions, &Vec::from_iter(reports.into_values()), trend, not_verified))
    }

    fn report_folders(&self, others: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut folders = self.record_folders()?;
        for other in others {
            let found = artifacts(&self.caller.cwd.join(other), DEEPEST);
            if found.is_empty() {
                let cause = format!("{} holds no {REPORT}", other.display());
                return Err(Error::new(
                    ErrorKind::Usage,
                    cause,
                    "Name a folder of `gate --artifacts`, or one above it.",
                ));
            }
            folders.extend(found);
        }
        Ok(folders)
    }
}

fn artifacts(folder: &Path, depth: usize) -> Vec<PathBuf> {
    if folder.join(REPORT).is_file() {
        return vec![folder.to_owned()];
    }
    let below = store::subfolders(folder).ok().filter(|_| depth > 0).unwrap_or_default();
    below.iter().flat_map(|folder| artifacts(folder, depth - 1)).collect()
}

fn fold(
    sessions: &[History],
    reports: &[Decided],
    trend: Vec<PrecisionPoint>,
    mut not_verified: Vec<String>,
) -> Stats {
    let gates = Vec::from_iter(reports.iter().filter(|it| it.0.route.is_some()));
    let applied = sessions.iter().filter(|it| it.state == SessionState::Applied);
    let approved = gates.iter().filter_map(|(record, decision)| {
        Some((
            &record.rounds.since,
            &decision.as_ref().filter(|it| it.decision == Approval::Approve)?.at,
        ))
    });
    let accepted = applied.filter_map(|it| {
        Some((it.first_patch_at.as_ref().unwrap_or(&it.start.at), it.decided_at.as_ref()?))
    });
    let mut accepted = Vec::from_iter(accepted.chain(approved));
    accepted.sort_by_key(|(_, end)| *end);

    let spent = sessions
        .iter()
        .map(|it| it.spent)
        .chain(reports.iter().map(|it| it.0.reviewed.review.spent));
    let spent: Vec<Spent> = spent.filter(|it| it.tokens > 0).collect();
    let tokens = spent.iter().map(|it| it.tokens).fold(0, u64::saturating_add);
    let cost_usd = spent.iter().try_fold(0.0, |sum, it| Some(sum + it.cost_usd?));
    not_verified.extend(
        cost_usd.is_none().then(|| "The cost is unknown, since a model has no `price`.".into()),
    );
    not_verified.extend(
        spent.iter().any(|it| it.estimated).then(|| "Some tokens were charged by estimate.".into()),
    );
    let per_change = |sum: f64| (!accepted.is_empty()).then(|| sum / accepted.len() as f64);

    let attempts = || sessions.iter().flat_map(|it| &it.models.attempts);
    let with_result = |result| attempts().filter(|it| it.result == result).count() as u32;
    let (kept, discarded) =
        (with_result(AttemptResult::Accepted), with_result(AttemptResult::Discarded));
    let handoffs = sessions.iter().filter(|it| it.outcome() == Outcome::Handoff);
    let in_sessions = sessions.iter().flat_map(|history| {
        history.reviews.iter().map(|it| (&history.start.at, &it.review, it.findings.len()))
    });
    let alone = reports.iter().map(|(Record { reviewed, .. }, _)| {
        let own = reviewed.report.findings.iter().filter(|it| it.source == Source::Reviewer);
        (&reviewed.started_at, &reviewed.review, own.count())
    });
    let mut reviews: Vec<(&String, &Review, usize)> = in_sessions.chain(alone).collect();
    reviews.retain(|it| !it.1.reviewed_files.is_empty());
    reviews.sort_by_key(|it| it.0);
    Stats {
        schema_version: SCHEMA_VERSION,
        sessions: sessions.len(),
        reviews: reports.len() - gates.len(),
        gates: gates.len(),
        accepted_changes: accepted.len(),
        tokens,
        cost_usd,
        tokens_per_accepted_change: per_change(tokens as f64),
        cost_per_accepted_change: cost_usd.and_then(per_change),
        patches_passed: share(kept, kept + discarded),
        pushes_passed: share(
            gates.iter().filter(|it| !it.0.red).count() as u32,
            gates.len() as u32,
        ),
        retries_before_handoff: series(
            handoffs.filter_map(|it| Some(it.models.attempts.len().checked_sub(1)? as f64)),
        ),
        context_tokens: series(
            attempts().map(|it| it.context_tokens as f64).filter(|&it| it > 0.0),
        ),
        findings_after_review: series(reviews.iter().map(|it| it.2 as f64)),
        dropped_findings: reviews.iter().map(|it| it.1.dropped.len()).sum(),
        seconds_to_accept: series(accepted.iter().filter_map(|(start, end)| {
            Some(time(end)?.duration_since(time(start)?).ok()?.as_secs_f64())
        })),
        precision_trend: trend,
        not_verified,
    }
}

fn series(values: impl Iterator<Item = f64>) -> Series {
    let values = Vec::from_iter(values);
    let mut sorted = values.clone();
    sorted.sort_by(f64::total_cmp);
    let (count, highest) = (sorted.len(), sorted.last().copied());
    let median = highest.map(|_| sorted[(count - 1) / 2].midpoint(sorted[count / 2]));
    Series {
        mean: highest.map(|_| values.iter().sum::<f64>() / count as f64),
        median,
        highest,
        values,
    }
}

fn precision_trend(book: &Book) -> Vec<PrecisionPoint> {
    let measured = book.measurements.iter().map(|it| PrecisionPoint {
        day: it.at.chars().take(10).collect(),
        from_feedback: false,
        model: it.setup.as_ref().map(|setup| setup.model.clone()),
        precision: it.precision(),
    });
    let mut weeks: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for judgement in book.judgements.iter().filter(|it| it.severity > Severity::Low) {
        let model = judgement.setup.as_ref().map(|setup| setup.model.clone());
        weeks
            .entry((monday(&judgement.at).unwrap_or_default(), model))
            .or_default()
            .push(judgement);
    }
    let judged = weeks.into_iter().map(|((day, model), all)| PrecisionPoint {
        day,
        from_feedback: true,
        model,
        precision: of_judgements(all.into_iter()),
    });
    let mut points = Vec::from_iter(measured.chain(judged).filter(|it| it.precision.total > 0));
    points.sort_by(|a, b| a.day.cmp(&b.day));
    points
}

fn time(at: &str) -> Option<SystemTime> {
    humantime::parse_rfc3339(at).ok()
}

/// The epoch began on a Thursday.
fn monday(at: &str) -> Option<String> {
    let days = time(at)?.duration_since(UNIX_EPOCH).ok()?.as_secs() / DAY;
    let start = UNIX_EPOCH + Duration::from_secs(days.checked_sub((days + 3) % 7)? * DAY);
    Some(humantime::format_rfc3339_seconds(start).to_string()[..10].to_owned())
}
