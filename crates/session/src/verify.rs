//! Inspections, tests and proof of a change, without a session.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use afterpass_protocol::methods::Verify;
use afterpass_protocol::{Error, ErrorKind, Finding, Report, Result, Revision};
use afterpass_verify::Pace;
use afterpass_workspace::write_atomically;

use crate::{Project, Work, packet, store};

/// How many runs of `verify` keep their logs.
const KEPT_LOGS: usize = 50;
/// Beside the logs, so that `dismiss` knows the ids.
const FINDINGS: &str = "findings.json";
const NARROWED_RUN: &str = "narrowed-test-run";

impl Project {
    pub fn verify(&self, request: &Verify, work: Work) -> Result<Report> {
        let time = request.prove_seconds.map(Duration::try_from_secs_f64).transpose();
        let time = time.map_err(|_| {
            Error::new(
                ErrorKind::Usage,
                "the time to prove is no duration",
                "Give zero or more seconds.",
            )
        })?;
        let subject = self.subject(&request.change)?;
        let (change, logs) = (&subject.change, self.new_verify_logs()?);
        let choice = (&*request.runs, request.fresh);
        let mut verifier = self.verifier(&subject, choice, logs.clone(), None, work)?;
        verifier.pace = if request.affected { Pace::AffectedOnly } else { Pace::UntilFailure };

        let verdict = verifier.verify(&change.head, Revision::Head)?;
        let inspected = subject.inspect(&mut verifier, change, Revision::Head, work)?;
        let mut verification = verdict.verification;
        let mut report = packet::empty_report(change.summary.clone());
        (report.findings, report.silenced) = (inspected.findings, inspected.silenced);
        report.not_verified =
            [change.not_verified.clone(), verdict.not_verified, inspected.not_verified].concat();
        // A pass says little if the change has narrowed what runs.
        let checked = subject.check(change, work)?;
        report.findings.extend(checked.findings.into_iter().filter(|it| it.rule == NARROWED_RUN));
        report.silenced.extend(checked.silenced.into_iter().filter(|it| it.rule == NARROWED_RUN));
        report.loosened = checked.loosened;
        if request.prove {
            let proved = subject.prove(&mut verifier, &verification, time, work)?;
            verification.proof = Some(proved.proof);
            report.findings.extend(proved.findings);

            report.silenced.extend(proved.silenced);
            report.not_verified.extend(proved.not_verified);
        }
        report.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        verification.runs = verifier.runs().to_vec();
        report.verification = Some(verification);
        if !report.findings.is_empty() {
            let findings = serde_json::to_vec(&report.findings)
                .map_err(|it| Error::internal(it.to_string()))?;
            write_atomically(&logs.join(FINDINGS), &findings)?;
        }
        Ok(report)
    }

    /// Those of the runs of `verify` that still have their logs.
    pub(crate) fn verified_findings(&self) -> Vec<Finding> {
        let runs = store::subfolders(&self.verify_logs()).unwrap_or_default().into_iter();
        let files = runs.filter_map(|run| fs::read(run.join(FINDINGS)).ok());
        files
            .flat_map(|bytes| serde_json::from_slice::<Vec<_>>(&bytes).unwrap_or_default())
            .collect()
    }

    /// Holds a folder for each run of `verify`.
    pub(crate) fn verify_logs(&self) -> PathBuf {
        self.home.state_dir().join("verify-logs").join(self.repository.key())
    }

    /// Makes room by removing the oldest. What cannot be removed now is tried again next time.
    pub(crate) fn new_verify_logs(&self) -> Result<PathBuf> {
        let logs = self.verify_logs().join(store::new_folder_name().0);
        store::create_private_folder(&logs)?;
        let mut runs = store::subfolders(&self.verify_logs()).unwrap_or_default();
        runs.sort();
        for old in runs.iter().rev().skip(KEPT_LOGS) {
            fs::remove_dir_all(old).ok();
        }
        Ok(logs)
    }
}
