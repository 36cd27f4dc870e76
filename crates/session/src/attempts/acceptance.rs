//! Whether a proposal is kept, and how little of it will do.

use afterpass_agent::{Job, Remark};
use afterpass_protocol::{
    Edit, Finding, Result, Revision, StopReason, TestFailure, VerificationStatus,
};
use afterpass_workspace::Snapshot;

use super::Attempts;
use super::conduct::Conduct;
use super::expectations::is_called_for;
use super::fence::Trespass;
use super::job::{failing, mended};
use super::pieces::{self, Kind, Piece};
use super::rounds::is_objection;
use super::ties::bundles;
use crate::clean::{Answer, Kept, harm, sift};
use crate::fixer::Refusal;

/// Each may cost a run of the tests.
const MOST_TRIMS: usize = 16;
const NOTHING_GAINED: &str = "The patch fixes none of the findings.";

#[derive(Default)]
pub(super) struct Rejection {
    pub reason: String,
    pub failures: Vec<TestFailure>,
    /// Set if no further attempt could get past it.
    pub stop: Option<StopReason>,
    pub trespasses: Vec<Trespass>,
}

pub(super) enum Trim {
    Needless,
    Nothing,
}

type Judged = Result<Result<Kept, Rejection>>;

impl Attempts<'_, '_> {
    pub(super) fn judge(
        &mut self,
        draft: &Snapshot,
        remarks: &[Remark],
        job: &Job,
        trim: Trim,
    ) -> Judged {
        let start = self.cleaning.kept.candidate.snapshot.clone();
        let mut trespasses = Vec::new();
        for path in start.differences(draft) {
            trespasses.extend(self.fence().check(draft, path)?);
        }
        if let Some(first) = trespasses.first() {
            let reason = first.why.clone();
            return Ok(Err(Rejection { reason, trespasses, ..Rejection::default() }));
        }
        let pieces = pieces::between(&start, draft)?;
        let all = Vec::from_iter(&pieces);
        if all.is_empty() {
            return Ok(Err(Rejection::because("It changed nothing.")));
        }
        let (subject, work) = (self.cleaning.subject, self.cleaning.work);
        let before = subject.check(&subject.change.with_head(start.clone())?, work)?;
        let conduct =
            Conduct { subject, work, start: &start, before: &before, findings: &job.findings };

        let whole = match self.try_pieces(&all, job, &conduct, 0)? {
            Ok(whole) => whole,
            rejected => return Ok(rejected),
        };
        if let Some(rejection) = self.mended_by_editing_tests(&all, &whole, job, &conduct)? {
            return Ok(Err(rejection));
        }
        let (needed, mut kept) = match trim {
            // No check tells which pieces a reviewer's finding needs.
            Trim::Needless if !job.findings.iter().any(is_objection) => {
                self.trim(&all, whole, job, &conduct)?
            }
            _ => (all, whole),
        };
        let dropped =
            pieces.iter().filter(|piece| !needed.iter().any(|it| std::ptr::eq(*it, *piece)));
        self.past.trimmed = dropped
            .map(|it| {
                it.symbol
                    .as_ref()
                    .map_or(it.file.clone(), |symbol| format!("{symbol} in {}", it.file))
            })
            .collect();
        let edits =
            Vec::from_iter(needed.iter().map(|piece| self.explain(piece, remarks, &kept, job)));
        for edit in edits {
            if !kept.candidate.edits.contains(&edit) {
                kept.candidate.edits.push(edit);
            }
        }
        Ok(Ok(kept))
    }

    /// Cheapest check first. It must resolve at least `wanted` findings.
    fn try_pieces(
        &mut self,
        pieces: &[&Piece],
        job: &Job,
        conduct: &Conduct,
        wanted: usize,
    ) -> Judged {
        let before = self.cleaning.kept.clone();
        let fixed = Vec::from_iter(&before.candidate.fixed);
        let edited = match self.fixer.edited(&before.candidate, pieces, self.findings)? {
            Ok(edited) => edited,
            Err(refusal) => return Ok(Err(refusal.into())),
        };
        if let Some(objection) = conduct.objection(pieces, &edited.snapshot)? {
            return Ok(Err(Rejection::because(objection)));
        }
        let polished = match self.fixer.settle(edited, &fixed)? {
            Ok(settled) => self.cleaning.polish(self.fixer, settled, &fixed)?,
            refused => refused,
        };
        let mut kept = match polished {
            Ok(candidate) => Kept { candidate, verdict: before.verdict.clone() },
            Err(refusal) => return Ok(Err(refusal.into())),
        };
        // Only the next review can tell whether these are resolved.
        if pieces.iter().any(|piece| piece.kind != Kind::Comment) {
            let given = |it: &&Finding| job.findings.iter().any(|given| given.id == it.id);
            kept.candidate.answered.extend(self.past.objections.iter().filter(given).cloned());
        }
        let edited = job.findings.iter().filter(|it| pieces.iter().any(|piece| piece.mends(it)));
        let of_editors =
            edited.filter_map(|given| self.past.of_editors.iter().find(|it| it.id == given.id));
        kept.candidate.answered.extend(of_editors.cloned());
        let was_fixed = |it: &&Finding| fixed.iter().any(|old| old.id == it.id);
        if let Some(Finding { rule, file, .. }) = self.open(&kept).find(was_fixed) {
            return Ok(Err(Rejection::because(format!(
                "The patch brings the {rule} in {file} back."
            ))));
        }
        let resolved = self.resolved(&kept, job).len();
        if resolved < wanted || resolved == 0 && job.failures.is_empty() {
            return Ok(Err(Rejection::because(NOTHING_GAINED)));
        }

        kept.verdict = self.cleaning.test(&kept.candidate, Revision::Candidate)?;
        let stopped = |stop, reason: &str, failures: &[TestFailure]| {
            let (reason, failures) = (reason.to_owned(), failures.to_vec());
            Ok(Err(Rejection { reason, failures, stop, trespasses: Vec::new() }))
        };
        let found = &kept.verdict.verification;
        if kept.verdict.out_of_time || kept.candidate.is_uninspected {
            return stopped(
                Some(StopReason::TimeBudget),
                "The time ran out before the patch was verified.",
                &[],
            );
        }
        if found.status == VerificationStatus::Flaky {
            let reason = "With the patch, a test both failed and passed on the same files.";
            return stopped(Some(StopReason::FlakyTest), reason, &found.new_failures);
        }
        if let Some(refusal) = harm(&kept.verdict, &before.verdict) {
            let regressions = kept.verdict.regressions_from(&before.verdict);
            return stopped(
                None,
                &refusal.reason,
                if regressions.is_empty() { failing(&kept) } else { &regressions },
            );
        }
        if resolved == 0 && mended(&kept, job).is_empty() {
            return stopped(None, "The same tests still fail.", failing(&kept));
        }
        Ok(Ok(kept))
    }

    /// A failing test must come to pass without the edits to tests, unless a finding asks for those.
    fn mended_by_editing_tests(
        &mut self,
        all: &[&Piece],
        whole: &Kept,
        job: &Job,
        conduct: &Conduct,
    ) -> Result<Option<Rejection>> {
        let is_fair = |piece: &&Piece| !piece.is_in_tests || is_called_for(piece, &job.findings);
        let (fair, others): (Vec<&Piece>, Vec<&Piece>) = all.iter().copied().partition(is_fair);
        let Some(other) = others.first().filter(|_| !mended(whole, job).is_empty()) else {
            return Ok(None);
        };
        Ok(match self.try_pieces(&fair, job, conduct, 0)? {
            Ok(kept) if mended(&kept, job).len() >= mended(whole, job).len() => None,
            Err(rejection) if rejection.stop.is_some() => Some(rejection),
            _ => Some(Rejection::because(format!(
                "A failing test passes only because the patch edits {}. That is for the developer.",
                other.file
            ))),
        })
    }

    /// Without tests, nothing would tell that a piece is needed.
    fn trim<'p>(
        &mut self,
        all: &[&'p Piece],
        whole: Kept,
        job: &Job,
        conduct: &Conduct,
    ) -> Result<(Vec<&'p Piece>, Kept)> {
        let has_tests = whole.verdict.verification.status != VerificationStatus::NotRun;
        let (wanted, mut fewest, mut trials) = (self.resolved(&whole, job).len(), whole.clone(), 0);
        let bundles = bundles(all);
        let without = |dropped: &[usize]| {
            let is_dropped = |piece: &Piece| {
                dropped.iter().flat_map(|&it| &bundles[it]).any(|it| std::ptr::eq(*it, piece))
            };
            Vec::from_iter(all.iter().copied().filter(|piece| !is_dropped(piece)))
        };
        let spare = sift(Vec::new(), &Vec::from_iter(0..bundles.len()), |dropped| {
            trials += 1;
            if dropped.len() == bundles.len() {
                return Ok(Answer::No(()));
            }
            if !has_tests
                || trials > MOST_TRIMS
                || self.allowance().has_time_for(Default::default()).is_err()
            {
                return Ok(Answer::Stop);
            }
            Ok(match self.try_pieces(&without(dropped), job, conduct, wanted)? {
                // That also keeps a test which the patch adds.
                Ok(kept) if harm(&kept.verdict, &whole.verdict).is_none() => {
                    fewest = kept;
                    Answer::Yes
                }
                _ => Answer::No(()),
            })
        })?;
        Ok((without(&spare.kept), fewest))
    }

    fn explain(&self, piece: &Piece, remarks: &[Remark], kept: &Kept, job: &Job) -> Edit {
        let (resolved, mended) = (self.resolved(kept, job), mended(kept, job));
        let finding = resolved.iter().find(|it| piece.answers(it)).or_else(|| {
            let in_file = resolved.iter().find(|it| it.file == piece.file);
            in_file.or(resolved.first()).filter(|_| mended.is_empty())
        });
        let id = finding.map(|it| it.id.clone());
        let in_file =
            || remarks.iter().rev().filter(|it| it.file == piece.file && !it.reason.is_empty());
        let wrote_it = |it: &&Remark| {
            let mut lines = piece.added.lines().map(str::trim).filter(|line| line.len() > 3);
            lines.any(|line| it.text.contains(line)) || it.text.is_empty() && it.finding == id
        };
        let remark =
            in_file().find(wrote_it).or(in_file().next().filter(|_| in_file().count() == 1));
        let own = || match (finding, mended.first()) {
            (Some(finding), _) => finding.claim.clone(),
            (None, test) => format!("{} fails without it.", test.map_or("A test", |it| &it.name)),
        };
        let reason = remark.map_or_else(own, |it| self.team.veil.mask(&it.reason));
        Edit { file: piece.file.clone(), symbol: piece.symbol.clone(), reason, finding: id }
    }
}

impl Rejection {
    pub fn because(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..Self::default() }
    }

    /// What went wrong, without what changes by itself. That a patch did not help is no symptom.
    pub fn symptom(&self) -> Option<String> {
        let failures = self.failures.iter().map(|it| {
            let message = it
                .message
                .split_whitespace()
                .filter(|word| !word.contains("0x") && !word.contains('/'));
            format!("{} {:?} {}", it.name, it.exception, String::from_iter(message))
        });
        (self.reason != NOTHING_GAINED)
            .then(|| format!("{}{}", self.reason, String::from_iter(failures)))
    }
}

impl From<Refusal> for Rejection {
    fn from(Refusal { reason, outside_scope, stop }: Refusal) -> Self {
        let trespass =
            |file| Trespass { outside: Some(file), ..Trespass::of_scope(reason.clone()) };
        let trespasses = outside_scope.into_iter().map(trespass).collect();
        Self { reason, failures: Vec::new(), stop, trespasses }
    }
}
