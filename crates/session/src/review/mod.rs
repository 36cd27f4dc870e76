//! An independent review of a change, and what of it is let through.

mod command;
mod material;
mod refutation;

use std::cmp::Reverse;
use std::time::Instant;

use afterpass_agent::review::{Checklists, Claim, Opinion, Panel, Submission};
use afterpass_agent::{Allowance, Journal, Ledger, Model, Veil};
use afterpass_checks::{LOGIC_UNJUDGED, Observation};
use afterpass_protocol::{
    self as protocol, CalibrationState, DropReason, Dropped, Finding, LeftOut, Report, Result,
    Review, ReviewSetup, ReviewVerdict, Severity, Silenced, Spent, Standing, Stop, StopReason,
};
use afterpass_workspace::{Change, Level, Models, Snapshot};
use serde::{Deserialize, Serialize};

pub use self::material::diffs;
use crate::calibration::book::Book;
use crate::project::Subject;
use crate::references::Paths;
use crate::team_files::{TeamFile, Whose};
use crate::{Project, Work};

pub const NO_MODEL: &str = "No model is chosen. `afterpass doctor` says how to choose one.";
const MOST_FINDINGS: usize = 10;
const LISTED_FILES: usize = 5;

pub struct Reviewer {
    model: Model,
    is_author: bool,
    checklists: Checklists,
    pub setup: ReviewSetup,
    pub standing: Standing,
}

/// One change to review, and what may be spent on it.
pub(crate) struct Assignment<'a> {
    pub project: &'a Project,
    pub subject: &'a Subject,
    /// The subject's own, or the same with a candidate as its head.
    pub change: &'a Change,
    pub task: Option<&'a str>,
    pub seed: Option<u32>,
    /// The findings that need no second telling.
    pub known: &'a [Finding],
    pub veil: &'a Veil,
    pub ledger: &'a Ledger,
    pub allowance: Allowance,
    pub journal: &'a dyn Journal,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reviewed {
    pub review: Review,
    /// The files that were reviewed.
    pub tree: String,
    pub findings: Vec<Finding>,
    pub silenced: Vec<Silenced>,
    pub not_verified: Vec<String>,
    /// What cut it short.
    pub stop: Option<StopReason>,
}

impl Project {
    /// `None` if no model is chosen.
    pub(crate) fn reviewer(&self, models: &Models, subject: &Subject) -> Result<Option<Reviewer>> {
        let Some((role, settings)) = models.reviewing() else { return Ok(None) };
        let model = Model::new(role, settings, &self.caller.env)?;
        let checklists = Checklists::of(&subject.policy)?;
        let setup = afterpass_agent::review::setup(&model, &checklists);
        let mut book = Book::committed(&subject.policy)?;
        if subject.withheld.is_none() {
            book.add(self.load(Whose::Own)?);
        }
        let standing = book.standing(&setup, subject.config.gate.min_precision);
        Ok(Some(Reviewer {
            model,
            is_author: models.is_author(settings),
            checklists,
            setup,
            standing,
        }))
    }
}

impl Reviewer {
    pub(crate) fn review(&self, job: &Assignment, work: Work) -> Result<Reviewed> {
        let Assignment { project, subject, change, task, veil, ledger, allowance, journal, .. } =
            *job;
        let (began, before, tree) = (Instant::now(), ledger.spent(), change.head.tree_id());
        let (files, mut left_out) = material::for_review(change, &subject.config, veil)?;
        let seed = job.seed.unwrap_or_else(|| u32::from_str_radix(&tree[..6], 16).unwrap_or(0));
        let references = |files: &Snapshot, symbol: &str| {
            project.references_in((files, Paths::OfSnapshot), symbol, None, work)
        };
        let (Self { model, is_author, checklists, .. }, cancel) = (self, work.cancel);
        let panel = Panel {
            model,
            is_author: *is_author,
            checklists,
            veil,
            ledger,
            allowance,
            journal,
            cancel,
        };
        let (head, impact) = (&change.head, &subject.impact(change, work));
        let Opinion { claims, mut dropped, not_verified: doubts, unread, stop, temperature } =
            panel.review(&Submission {
                task,
                head,
                guides: &change.base,
                files: &files,
                impact,
                seed,
                references: &references,
            })?;

        let claims = refutation::sift(claims, subject.reader(head, work), &mut dropped, work)?;
        let (findings, silenced) = self.admit(claims, job, &mut dropped, work)?;
        let reason = stop.as_ref().map_or("", |stop| match stop.reason {
            StopReason::ProviderError => "the model failed",
            StopReason::TimeBudget => "out of time",
            _ => "over the budget",
        });
        left_out.extend(
            unread.iter().map(|file| LeftOut { file: file.clone(), reason: reason.into() }),
        );
        let is_unreadable = files.is_empty() && !left_out.is_empty();
        let incomplete = stop.as_ref().map(explained);
        let incomplete = incomplete
            .or(is_unreadable.then(|| "The change has no file that can be reviewed.".into()));
        let read = files.iter().map(|it| it.path().to_owned()).filter(|it| !unread.contains(it));
        let review = Review {
            verdict: verdict(&findings, incomplete.is_some()),
            dropped,
            reviewer: Some(protocol::Reviewer {
                setup: self.setup.clone(),
                shares_author_model: *is_author,
                temperature,
                seed,
                checklists: checklists.names(),
                standing: self.standing.clone(),
            }),
            reviewed_files: read.collect(),
            left_out,
            incomplete,
            spent: Spent {
                seconds: began.elapsed().as_secs_f64(),
                ..since(before, ledger.spent())
            },
        };
        let not_verified = sentences(&review, &doubts);
        Ok(Reviewed {
            review,
            tree,
            findings,
            silenced,
            not_verified,
            stop: stop.map(|it| it.reason),
        })
    }

    /// Under the team's levels and dismissals, like any other finding.
    fn admit(
        &self,
        mut claims: Vec<Claim>,
        job: &Assignment,
        dropped: &mut Vec<Dropped>,
        work: Work,
    ) -> Result<(Vec<Finding>, Vec<Silenced>)> {
        claims.sort_by_key(|claim| Reverse(claim.severity));
        let policy = &job.subject.config.policy;
        let is_off =
            |it: &mut Claim| policy.level("review", it.category, &it.file) == Some(Level::Off);
        let why = "afterpass.toml turns it off there.";
        dropped.extend(
            claims.extract_if(.., is_off).map(|it| it.dropped(DropReason::TurnedOff, why.into())),
        );
        let observations = claims.iter().map(observation).collect();
        let (admitted, silenced) = job.subject.admit(job.change, observations, work)?;
        let mut findings: Vec<Finding> = Vec::new();
        for mut finding in admitted {
            let is_it = |it: &&Claim| (&it.file, &it.claim) == (&finding.file, &finding.claim);
            let alike = claims.iter().filter(is_it);
            let Some(claim) = alike.min_by_key(|it| it.line.abs_diff(finding.line)) else {
                continue;
            };
            let twin = job
                .known
                .iter()
                .find(|it| is_same_problem(it, &finding) && it.severity >= finding.severity);
            if let Some(Finding { rule, id, .. }) = twin {
                let detail = format!("The {rule} finding {id} says the same.");
                dropped.push(claim.clone().dropped(DropReason::Duplicate, detail));
            } else if findings.len() == MOST_FINDINGS {
                let detail = format!("{MOST_FINDINGS} others are at least as bad.");
                dropped.push(claim.clone().dropped(DropReason::OverLimit, detail));
            } else {
                if claim.quotes_removal {
                    finding.evidence =
                        format!("The change removes the quoted code. {}", finding.evidence);
                }
                let mut earned = self.standing.categories.iter().filter(|it| it.blocks);
                let advice = !earned.any(|it| it.category == finding.category);
                findings.push(Finding { quote: claim.quote.clone(), advice, ..finding });
            }
        }
        Ok((findings, silenced))
    }
}

impl Reviewed {
    /// `why` is a sentence.
    pub fn not_made(why: &str, change: &Change) -> Self {
        let (dropped, reviewer, reviewed_files, left_out, spent) = Default::default();
        let (verdict, incomplete) = (ReviewVerdict::NotReviewed, Some(why.to_owned()));
        let review =
            Review { verdict, dropped, reviewer, reviewed_files, left_out, incomplete, spent };
        let (findings, silenced, stop) = Default::default();
        Self {
            not_verified: sentences(&review, &[]),
            review,
            tree: change.head.tree_id(),
            findings,
            silenced,
            stop,
        }
    }

    /// All but its findings.
    pub fn annotate(&self, report: &mut Report) {
        if self.review.incomplete.is_none() {
            report.not_verified.retain(|sentence| sentence != LOGIC_UNJUDGED);
        }
        report.silenced.extend_from_slice(&self.silenced);
        report.not_verified.splice(0..0, self.not_verified.iter().cloned());
    }
}

pub fn is_same_problem(one: &Finding, other: &Finding) -> bool {
    let overlap = one.line <= other.end_line && other.line <= one.end_line;
    one.id == other.id || (&one.file, one.category) == (&other.file, other.category) && overlap
}

/// Its id follows from its category and its code, since a model words it anew each time.
fn observation(claim: &Claim) -> Observation {
    Observation {
        rule: "review",
        file: claim.file.clone(),
        line: claim.line,
        end: Some((claim.end_line, u32::MAX)),
        severity: Some(claim.severity),
        category: Some(claim.category),
        identity: format!("{} {}", claim.category, claim.landmark),
        claim: claim.claim.clone(),
        evidence: claim.evidence.clone(),
        remedy: claim.suggested_fix.clone(),
        ..Observation::default()
    }
}

fn verdict(findings: &[Finding], is_incomplete: bool) -> ReviewVerdict {
    let may_block = |it: &Finding| !it.advice && it.severity > Severity::Low;
    match findings.first() {
        _ if is_incomplete && !findings.iter().any(may_block) => ReviewVerdict::NotReviewed,
        Some(worst) if worst.severity == Severity::Critical => ReviewVerdict::Critical,
        Some(_) => ReviewVerdict::Findings,
        None => ReviewVerdict::Pass,
    }
}

fn explained(stop: &Stop) -> String {
    let flag = match stop.reason {
        StopReason::TokenBudget => "token",
        StopReason::CostBudget => "cost",
        StopReason::TimeBudget => "time",
        _ => return stop.detail.clone(),
    };
    format!(
        "The {flag} budget ran out. `--{flag}-budget` raises it, up to any limit in afterpass.toml."
    )
}

fn sentences(review: &Review, doubts: &[String]) -> Vec<String> {
    let extent =
        if review.reviewed_files.is_empty() { "Not reviewed" } else { "Reviewed only in part" };
    let mut sentences =
        Vec::from_iter(review.incomplete.iter().map(|why| format!("{extent}: {why}")));
    let mut left_out = Vec::from_iter(&review.left_out);
    left_out.sort_by_key(|it| &it.reason);
    for alike in left_out.chunk_by(|a, b| a.reason == b.reason) {
        let files = Vec::from_iter(alike.iter().take(LISTED_FILES).map(|it| &*it.file)).join(", ");
        let more = alike.len().checked_sub(LISTED_FILES).filter(|&more| more > 0);
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        sentences.push(format!("Left out of the review ({}): {files}{more}.", alike[0].reason));
    }
    sentences.extend(doubts.iter().map(|doubt| format!("The reviewer could not verify: {doubt}")));
    if let Some(reviewer) = review.reviewer.as_ref().filter(|_| !review.reviewed_files.is_empty()) {
        sentences.push(match reviewer.standing.state {
            CalibrationState::Valid => "The reviewer only read the code, and can miss defects.".to_owned(),
            _ => "How often this reviewer is right has not been measured; `afterpass calibrate` does that.".to_owned(),
        });
    }
    sentences
}

pub fn since(before: Spent, now: Spent) -> Spent {
    Spent {
        tokens: now.tokens - before.tokens,
        cached_tokens: now.cached_tokens - before.cached_tokens,
        cost_usd: now.cost_usd.map(|cost| cost - before.cost_usd.unwrap_or(0.0)),
        seconds: now.seconds - before.seconds,
        estimated: now.estimated,
    }
}
