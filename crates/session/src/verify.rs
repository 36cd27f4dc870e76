//! Inspections, tests and proof of a change, without a session.

use std::fs;
use std::path::{Path, PathBuf};

use afterpass_protocol::methods::Verify;
use afterpass_protocol::{Report, Result, Revision};

use crate::{Project, Work, packet, store};

/// How many runs of `verify` keep their logs. A session's logs are never removed.
const KEPT_LOGS: usize = 50;

impl Project {
    pub fn verify(&self, request: &Verify, work: Work) -> Result<Report> {
        let subject = self.subject(&request.change)?;
        let (change, logs) = (&subject.change, self.verify_logs().join(store::new_folder_name().0));
        let choice = (&*request.runs, request.fresh);
        let mut verifier = self.verifier(&subject, choice, logs.clone(), None, work)?;
        store::create_private_folder(&logs)?;
        remove_old_logs(&self.verify_logs());

        let mut verdict = verifier.verify(&change.head, Revision::Head)?;
        let inspected = subject.inspect(&mut verifier, change, Revision::Head, work)?;
        verdict.verification.runs = verifier.runs().to_vec();

        let mut report = packet::empty_report(change.summary.clone());
        (report.findings, report.silenced) = (inspected.findings, inspected.silenced);
        report.not_verified =
            [change.not_verified.clone(), verdict.not_verified, inspected.not_verified].concat();
        report.verification = Some(verdict.verification);
        Ok(report)
    }

    /// Holds a folder for each run of `verify`.
    pub(crate) fn verify_logs(&self) -> PathBuf {
        self.home.state_dir().join("verify-logs").join(self.repository.key())
    }
}

/// Housekeeping: what cannot be removed now is tried again by the next run.
fn remove_old_logs(folder: &Path) {
    let mut runs = store::subfolders(folder).unwrap_or_default();
    runs.sort();
    for old in runs.iter().rev().skip(KEPT_LOGS) {
        fs::remove_dir_all(old).ok();
    }
}
