//! Makes a candidate from safe fixes, or from a model's edits, and checks it again.

mod lineage;

use std::collections::{BTreeMap, BTreeSet};

use afterpass_protocol::{
    Category, Edit, Error, ErrorKind, Finding, Fix, Result, Safety, StopReason, TextEdit,
};
use afterpass_workspace::{ScopeRefusal, Snapshot, Text};

use self::lineage::Lineage;
use crate::Work;
use crate::attempts::pieces::{Content, Piece};
use crate::inspect::FORMATTING;
use crate::project::Subject;
use crate::scope::Permits;

/// Overlapping fixes wait a round, and one fix can expose another. Past this, they are circling.
const MAX_ROUNDS: usize = 12;

pub struct Fixer<'a> {
    subject: &'a Subject,
    scope: &'a Permits,
    /// Those of the rules, on head.
    findings: &'a [Finding],
    work: Work<'a>,
}

/// Head with fixes on top.
#[derive(Clone)]
pub struct Candidate {
    pub snapshot: Snapshot,
    pub files: BTreeSet<String>,
    pub edits: Vec<Edit>,
    /// With the lines that they have in head.
    pub fixed: Vec<Finding>,
    /// What the project's tools find on it and could not on head, with the lines of head.
    pub exposed: Vec<Finding>,
    /// The reviewer's and editors' findings that a model has made edits for, with the lines of head.
    pub answered: Vec<Finding>,
    pub not_verified: Vec<String>,
    /// The time ran out first.
    pub is_uninspected: bool,
    /// Whether a model or an agent wrote any of it.
    pub has_proposal: bool,
    lineage: Lineage,
}

pub struct Refusal {
    pub reason: String,
    pub outside_scope: Vec<String>,
    /// Set if it is for a person to decide.
    pub stop: Option<StopReason>,
}

pub fn safe_fix(finding: &Finding) -> Option<&Fix> {
    finding
        .fix
        .as_ref()
        .filter(|fix| fix.safety == Safety::Safe && !(fix.edits.is_empty() && fix.moves.is_empty()))
}

impl<'a> Fixer<'a> {
    pub fn new(
        subject: &'a Subject,
        scope: &'a Permits,
        findings: &'a [Finding],
        work: Work<'a>,
    ) -> Self {
        Self { subject, scope, findings, work: Work { progress: &|_| {}, ..work } }
    }

    pub fn scope_refusal(&self, finding: &Finding) -> Option<Refusal> {
        let unedited = Lineage::default();
        // Each of a formatter's edits can be made without the others.
        let is_partly_ours =
            finding.rule == FORMATTING && self.within_scope(finding, &unedited).is_some();
        self.scope_refusal_after(finding, &unedited).filter(|_| !is_partly_ours)
    }

    /// With only the edits that the scope permits, if there are any.
    fn within_scope(&self, finding: &Finding, lineage: &Lineage) -> Option<Finding> {
        let mut finding = finding.clone();
        let edits = &mut finding.fix.as_mut()?.edits;
        edits.retain(|it| self.scope.permits(&it.file, lineage.touched(it)).is_ok());
        (!edits.is_empty()).then_some(finding)
    }

    fn scope_refusal_after(&self, finding: &Finding, lineage: &Lineage) -> Option<Refusal> {
        let mut outside = Vec::new();
        for (file, edits) in edits_by_file(finding) {
            match edits.iter().try_for_each(|it| {
                self.scope.permits(lineage.path_in_head(file), lineage.touched(it))
            }) {
                Ok(()) => {}
                Err(ScopeRefusal::Outside) => outside.push(file.to_owned()),
                Err(ScopeRefusal::ReadOnly) => {
                    return Some(Refusal::because(format!("{file} is read-only.")));
                }
            }
        }
        for (from, to) in finding.fix.iter().flat_map(|fix| &fix.moves) {
            match self.scope.permits_move(lineage.path_in_head(from), to) {
                Ok(()) => {}
                Err(ScopeRefusal::Outside) => outside.extend([to.clone(), from.clone()]),
                Err(ScopeRefusal::ReadOnly) => {
                    return Some(Refusal::because(format!("{from} or {to} is read-only.")));
                }
            }
        }
        let reason = format!("{} is outside the edit scope.", outside.first()?);
        Some(Refusal { outside_scope: outside, ..Refusal::because(reason) })
    }

    /// Fixes `chosen`, and what that exposes, until a check shows them gone and nothing new.
    pub fn candidate(&self, chosen: &[&Finding]) -> Result<Result<Candidate, Refusal>> {
        let head = Candidate::unchanged(self.subject.change.head.clone());
        self.settled(head, self.findings.to_vec(), chosen)
    }

    /// `kept` with a model's edits, not yet checked. `on_head` are all the findings there.
    pub fn edited(
        &self,
        kept: &Candidate,
        pieces: &[&Piece],
        on_head: &[Finding],
    ) -> Result<Result<Candidate, Refusal>> {
        let (exposed, not_verified) = Default::default();
        let mut candidate = Candidate { exposed, not_verified, has_proposal: true, ..kept.clone() };
        candidate.fixed.retain(|fixed| on_head.iter().all(|it| it.id != fixed.id));
        let mut round = Round::default();
        for Piece { file, content, .. } in pieces {
            match content {
                Content::Edits(edits) => {
                    let text = Text::decode(kept.snapshot.read(file)?).unwrap_or_default();
                    round.files.entry(file).or_insert((text, Vec::new())).1.extend(edits);
                }
                Content::Whole(bytes) => {
                    let text = bytes.clone().and_then(Text::decode).unwrap_or_default();
                    if afterpass_checks::breaks_syntax(file, &Text::default(), &text) {
                        return Ok(Err(Refusal::because(format!(
                            "The syntax of {file} is broken."
                        ))));
                    }
                    candidate.snapshot =
                        candidate.snapshot.with_files([(file.clone(), bytes.clone())]);
                    candidate.files.insert(file.clone());
                }
            }
        }
        Ok(round.finish(&mut candidate)?.map_or(Ok(candidate), Err))
    }

    /// Makes the safe fixes that `candidate` calls for. None of `fixed` may have come back.
    pub fn settle(
        &self,
        candidate: Candidate,
        fixed: &[&Finding],
    ) -> Result<Result<Candidate, Refusal>> {
        let current = self.check(&candidate)?;
        self.settled(candidate, current, fixed)
    }

    /// Makes the formatter's edits that lie in scope. Each of `due` is a finding on `candidate`,
    /// with the one of head that it is.
    pub fn formatted(
        &self,
        mut candidate: Candidate,
        due: &[(&Finding, Option<&Finding>)],
        chosen: &[&Finding],
    ) -> Result<Result<Candidate, Refusal>> {
        let due = due
            .iter()
            .filter_map(|&(it, origin)| Some((self.within_scope(it, &candidate.lineage)?, origin)));
        let (due, mut round) = (Vec::from_iter(due), Round::default());
        for (finding, origin) in &due {
            if round.take(finding, &candidate.snapshot)? {
                candidate.note(finding, *origin);
            }
        }
        if let Some(refusal) = round.finish(&mut candidate)? {
            return Ok(Err(refusal));
        }
        candidate.fixed.retain(|fixed| !self.findings.contains(fixed));
        self.settle(candidate, chosen)
    }

    fn check(&self, candidate: &Candidate) -> Result<Vec<Finding>> {
        if self.work.cancel.is_cancelled() {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled", "Run it again."));
        }
        let change = self.subject.change.with_head(candidate.snapshot.clone())?;
        Ok(self.subject.check(&change, self.work)?.findings)
    }

    /// `current` are the findings on `candidate`.
    fn settled(
        &self,
        mut candidate: Candidate,
        mut current: Vec<Finding>,
        chosen: &[&Finding],
    ) -> Result<Result<Candidate, Refusal>> {
        let chosen: BTreeSet<&str> = chosen.iter().map(|finding| &*finding.id).collect();
        for _ in 0..MAX_ROUNDS {
            let origins = candidate.lineage.origins(&current, self.findings);
            let due: Vec<(&Finding, Option<&Finding>)> = current
                .iter()
                .zip(origins.iter().copied())
                .filter(|(_, origin)| origin.is_none_or(|origin| chosen.contains(&*origin.id)))
                .collect();
            let Some(&(stuck, origin)) = due.first() else {
                let open: BTreeSet<&str> = origins.iter().flatten().map(|it| &*it.id).collect();
                let gone = self.findings.iter().filter(|finding| !open.contains(&*finding.id));
                candidate.fixed.splice(0..0, gone.cloned());
                return Ok(Ok(candidate));
            };

            let mut round = Round::default();
            let mut refusal = None;
            for &(finding, origin) in due.iter().filter(|(it, _)| safe_fix(it).is_some()) {
                if let Some(out_of_scope) = self.scope_refusal_after(finding, &candidate.lineage) {
                    refusal = Some(out_of_scope);
                } else if round.take(finding, &candidate.snapshot)? {
                    candidate.note(finding, origin);
                }
            }
            if round.files.is_empty() && round.moves.is_empty() {
                return Ok(Err(refusal.unwrap_or_else(|| remains(stuck, origin.is_some()))));
            }
            if let Some(refusal) = round.finish(&mut candidate)? {
                return Ok(Err(refusal));
            }
            current = self.check(&candidate)?;
        }
        Ok(Err(Refusal::because("The fix never settles: each check asks for another edit.")))
    }
}

fn remains(finding: &Finding, is_from_head: bool) -> Refusal {
    if is_from_head {
        return Refusal::because("The fix does not resolve the finding.");
    }
    let Finding { rule, file, claim, .. } = finding;
    let stop = match finding.category {
        Category::ContractChange => Some(StopReason::PublicContract),
        Category::Migration => Some(StopReason::Migration),
        _ => None,
    };
    Refusal {
        stop,
        ..Refusal::because(format!("The fix would leave a new {rule} finding in {file}: {claim}"))
    }
}

fn edits_by_file(finding: &Finding) -> BTreeMap<&str, Vec<&TextEdit>> {
    let mut files: BTreeMap<&str, Vec<&TextEdit>> = BTreeMap::new();
    for edit in finding.fix.iter().flat_map(|fix| &fix.edits) {
        files.entry(&edit.file).or_default().push(edit);
    }
    files
}

/// The fixes that are made together, on one version of each file.
#[derive(Default)]
struct Round<'a> {
    files: BTreeMap<&'a str, (Text, Vec<&'a TextEdit>)>,
    moves: BTreeMap<&'a String, &'a String>,
}

impl<'a> Round<'a> {
    /// Takes the whole fix, unless part of it does not fit among those already taken.
    fn take(&mut self, finding: &'a Finding, snapshot: &Snapshot) -> Result<bool> {
        let (mut taken, moves) = (Vec::new(), finding.fix.iter().flat_map(|fix| &fix.moves));
        let clashes = |(from, to): (&String, &String)| {
            snapshot.get(to).is_some() || self.moves.iter().any(|it| *it.0 == from || *it.1 == to)
        };
        if moves.clone().any(clashes) {
            return Ok(false);
        }
        for (file, new) in edits_by_file(finding) {
            let (text, mut edits) = match self.files.get(file) {
                Some(known) => known.clone(),
                None => match Text::decode(snapshot.read(file)?) {
                    Some(text) => (text, Vec::new()),
                    None => return Ok(false),
                },
            };
            // Two findings may ask for the very same edit, which is made once.
            let new: Vec<&TextEdit> = new.into_iter().filter(|it| !edits.contains(it)).collect();
            edits.extend(new);
            if text.edited(edits.iter().copied()).is_err() {
                return Ok(false);
            }
            taken.push((file, (text, edits)));
        }
        self.files.extend(taken);
        self.moves.extend(moves);
        Ok(true)
    }

    fn finish(self, candidate: &mut Candidate) -> Result<Option<Refusal>> {
        let mut written = Vec::new();
        for (file, (text, edits)) in self.files {
            let bytes = text.edited(edits.iter().copied())?;
            let after = Text::decode(bytes.clone());
            if after.is_none_or(|after| afterpass_checks::breaks_syntax(file, &text, &after)) {
                return Ok(Some(Refusal::because(format!("The fix breaks the syntax of {file}."))));
            }
            candidate.lineage.follow(file, text.line_count(), &edits);
            candidate.files.insert(file.to_owned());
            written.push((file.to_owned(), Some(bytes)));
        }
        candidate.snapshot = candidate.snapshot.with_files(written);
        for (from, to) in self.moves {
            let moved = [(to.clone(), Some(candidate.snapshot.read(from)?)), (from.clone(), None)];
            candidate.snapshot = candidate.snapshot.with_files(moved);
            candidate.lineage.follow_move(from, to);
            candidate.files.extend([from.clone(), to.clone()]);
        }
        Ok(None)
    }
}

impl Candidate {
    pub fn unchanged(head: Snapshot) -> Self {
        let (files, edits, fixed, exposed, answered, not_verified, lineage) = Default::default();
        Self {
            snapshot: head,
            files,
            edits,
            fixed,
            exposed,
            answered,
            not_verified,
            is_uninspected: false,
            has_proposal: false,
            lineage,
        }
    }

    /// A finding of head, with the candidate's lines.
    pub fn located(&self, finding: &Finding) -> Finding {
        self.lineage.now(finding)
    }

    /// Whether the lines of a finding of head are deleted.
    pub fn has_lost(&self, finding: &Finding) -> bool {
        self.in_head(&self.located(finding)).line > finding.end_line
    }

    /// The reverse of `located`.
    pub fn in_head(&self, finding: &Finding) -> Finding {
        self.lineage.in_head(finding)
    }

    /// `finding` has the candidate's own lines.
    pub fn expose(&mut self, finding: &Finding) {
        self.exposed.push(self.lineage.in_head(finding));
    }

    /// Records that `finding` is being fixed. Without an `origin` in head, another fix exposed it.
    fn note(&mut self, finding: &Finding, origin: Option<&Finding>) {
        if origin.is_none() {
            self.fixed.push(self.lineage.in_head(finding));
        }
        let moves =
            finding.fix.iter().flat_map(|fix| &fix.moves).flat_map(|(from, to)| [&**from, to]);
        for file in BTreeSet::from_iter(edits_by_file(finding).into_keys().chain(moves)) {
            self.edits.push(Edit {
                file: file.to_owned(),
                symbol: finding.symbol.clone().filter(|_| file == finding.file),
                reason: finding.claim.clone(),
                finding: Some(origin.unwrap_or(finding).id.clone()),
            });
        }
    }
}

impl Refusal {
    pub fn because(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), outside_scope: Vec::new(), stop: None }
    }
}
