//! `dismiss` and `confirm`: a person's word on a finding, which calibration counts.

use std::collections::BTreeSet;
use std::path::Path;

use afterpass_protocol::methods::Dismiss;
use afterpass_protocol::{
    ChangeSpec, Confirm, Confirmed, Dismissal, Error, ErrorKind, Finding, FindingSample, Result,
    Review, ReviewSetup, SCHEMA_VERSION, Severity, Source,
};

use crate::calibration::book::{Book, Judgement};
use crate::history::History;
use crate::team_files::Whose;
use crate::{Project, Work, prefix, records, store};

const REPORTS_SEARCHED: usize = 50;
const SESSIONS_SEARCHED: usize = 20;
const SAMPLE: std::ops::RangeInclusive<usize> = 5..=10;

/// With the reviewer that made it, if one did.
type Made = (Finding, Option<ReviewSetup>);

impl Project {
    /// Dismissing a finding again replaces its reason, if one is given.
    pub fn dismiss(&self, request: &Dismiss, work: Work) -> Result<Dismissal> {
        let Dismiss { change, finding: id, share, report, .. } = request;
        let made = self.find_finding((change, report.as_deref()), id, work)?;
        let dismissal = match made.clone() {
            Some((Finding { id, fingerprint, rule, file, claim, severity, .. }, _)) => {
                let (severity, reason, at, shared) = (Some(severity), None, store::now(), false);
                Dismissal { id, fingerprint, rule, file, claim, severity, reason, at, shared }
            }
            None => {
                prefix::find(self.dismissals()?, id, |it| &it.id)?.ok_or_else(|| unknown(id))?
            }
        };
        let reason = request.reason.clone();
        let dismissal = self.store_dismissal(Dismissal { reason, shared: *share, ..dismissal })?;
        made.iter().try_for_each(|made| self.judge(made, false, dismissal.shared))?;
        Ok(dismissal)
    }

    pub fn undo_dismissal(&self, id: &str) -> Result<Dismissal> {
        let dismissal = prefix::find(self.dismissals()?, id, |it| &it.id)?.ok_or_else(|| {
            let remedy = "`afterpass dismiss --list` shows the ids.";
            Error::new(ErrorKind::Usage, format!("no finding `{id}` is dismissed"), remedy)
        })?;
        for whose in [Whose::Own, Whose::Team] {
            self.lift(whose, &dismissal.id)?;
        }
        Ok(dismissal)
    }

    pub fn confirm(&self, request: &Confirm, work: Work) -> Result<Confirmed> {
        let Confirm { change, finding: id, share, report, .. } = request;
        let made = self.find_finding((change, report.as_deref()), id, work)?;
        let made = made.ok_or_else(|| unknown(id))?;
        self.lift(Whose::Own, &made.0.id)?;
        if *share {
            self.repository.require_root()?;
            self.lift(Whose::Team, &made.0.id)?;
        }
        self.judge(&made, true, *share)?;
        Ok(Confirmed { finding: made.0, shared: *share })
    }

    /// Drawn at random, so that what a person says of them holds for the others too.
    pub fn sample_findings(&self, count: Option<usize>) -> Result<FindingSample> {
        let count = count.unwrap_or(*SAMPLE.end());
        if !SAMPLE.contains(&count) {
            let cause = format!("a sample cannot have {count} findings");
            return Err(Error::new(ErrorKind::Usage, cause, "Ask for 5 to 10."));
        }
        let judged = self.book()?.judgements.into_iter().map(|it| it.id);
        let mut seen =
            BTreeSet::from_iter(judged.chain(self.dismissals()?.into_iter().map(|it| it.id)));
        let mut findings = Vec::from_iter(self.recent_findings()?.into_iter().map(|it| it.0));
        findings.retain(|it| it.severity > Severity::Low && seen.insert(it.id.clone()));
        fastrand::shuffle(&mut findings);
        findings.sort_by_key(|it| it.source != Source::Reviewer);
        findings.truncate(count);
        Ok(FindingSample { schema_version: SCHEMA_VERSION, findings })
    }

    fn lift(&self, whose: Whose, id: &str) -> Result<()> {
        self.remove_dismissal(whose, id)?;
        self.update(whose, |book: &mut Book| {
            book.judgements.retain(|it| it.id != id || it.real);
            Ok(())
        })
    }

    /// Only what a reviewer said goes into the team's file, since nothing else decides anything.
    fn judge(&self, (finding, setup): &Made, real: bool, shares: bool) -> Result<()> {
        let Finding { id, category, severity, .. } = finding.clone();
        let judgement =
            Judgement { id, at: store::now(), category, severity, setup: setup.clone(), real };
        let books = [Some(Whose::Own), (shares && setup.is_some()).then_some(Whose::Team)];
        books.into_iter().flatten().try_for_each(|whose| {
            self.update(whose, |book: &mut Book| {
                book.add(Book { judgements: vec![judgement.clone()], ..Book::default() });
                Ok(())
            })
        })
    }

    fn find_finding(
        &self,
        (change, report): (&ChangeSpec, Option<&Path>),
        id: &str,
        work: Work,
    ) -> Result<Option<Made>> {
        let find = |all: Vec<Made>| prefix::find(all, id, |it| &it.0.id);
        if let Some(file) = report {
            let reviewed = records::read(&self.caller.cwd.join(file))?.reviewed;
            return find(made(reviewed.report.findings, Some(&reviewed.review)));
        }
        match find(made(self.check(change, work)?.findings, None))? {
            None => find(self.recent_findings()?),
            found => Ok(found),
        }
    }

    /// What is damaged has no findings to offer, and `sessions` and `stats` report it.
    fn recent_findings(&self) -> Result<Vec<Made>> {
        let reports = self.record_folders()?.into_iter().take(REPORTS_SEARCHED);
        let reports = reports.filter_map(|it| Some(records::in_folder(&it).ok()?.reviewed));
        let sessions = self.stored_sessions(true)?.into_iter().take(SESSIONS_SEARCHED);
        let packets = sessions.filter_map(|it| History::read(&it.folder).ok()?.packet().ok());
        let mut all = Vec::from_iter(
            reports.map(|it| (it.started_at, made(it.report.findings, Some(&it.review)))).chain(
                packets.map(|it| {
                    (
                        it.started_at,
                        made([it.report.findings, it.fixed].concat(), it.review.as_ref()),
                    )
                }),
            ),
        );
        all.sort_by(|a, b| b.0.cmp(&a.0));
        Ok(all
            .into_iter()
            .flat_map(|it| it.1)
            .chain(made(self.verified_findings(), None))
            .collect())
    }
}

fn made(findings: Vec<Finding>, review: Option<&Review>) -> Vec<Made> {
    let setup = review.and_then(|it| Some(&it.reviewer.as_ref()?.setup));
    let with_setup = |it: Finding| {
        let setup = setup.filter(|_| it.source == Source::Reviewer).cloned();
        (it, setup)
    };
    findings.into_iter().map(with_setup).collect()
}

fn unknown(id: &str) -> Error {
    Error::new(
        ErrorKind::Usage,
        format!("neither the change nor a recent run has a finding `{id}`"),
        "`afterpass check` shows the ids; give the same change flags here. For a finding from CI, \
         name its report.json with --report.",
    )
}
