//! Makes a packet's runs again, on the files that it speaks of, and compares the results.

mod comparison;

use afterpass_protocol::{
    ChangeSpec, Error, ErrorKind, Replay, Replayed, Report, Result, Revision, RunKind,
    SCHEMA_VERSION, Verification,
};
use afterpass_verify::Pace;
use afterpass_workspace::{Change, REPORT_MIB, Snapshot, decode_loosely, read_at_most};
use serde::Deserialize;

use crate::{Project, Work, packet};

const EXPORT: &str = "Export one with `afterpass show --format json > packet.json`.";

/// The part of a packet that a replay needs. A report of `verify` has only `report`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Recorded {
    #[serde(flatten)]
    report: Report,
    session: Option<String>,
    diff: Option<String>,
    #[serde(default)]
    head_tree: String,
    #[serde(default)]
    patch: String,
}

impl Project {
    pub fn replay(&self, request: &Replay, work: Work) -> Result<Replayed> {
        let recorded = self.recorded(request)?;
        let claimed = recorded.report.verification.as_ref().filter(|it| !it.runs.is_empty());
        let claimed = claimed.ok_or_else(|| {
            let remedy =
                "Replay a packet of `clean`, or a report of `verify`, in which something ran.";
            Error::new(ErrorKind::Usage, "it records no run, so there is nothing to replay", remedy)
        })?;
        let (base, head, last) = self.trees(&recorded, claimed)?;
        let subject =
            self.subject_of(Change::between(base, head, recorded.report.change.clone())?)?;

        let mut verifier = self.verifier(
            &subject,
            (&claimed.chosen_runs, true),
            self.new_verify_logs()?,
            None,
            work,
        )?;
        let is_partial = |run: &afterpass_protocol::Run| run.kind == RunKind::AffectedTests;
        if claimed.verdict_runs().any(is_partial) {
            verifier.pace = Pace::AffectedOnly;
        }
        let mut verdict = verifier.verify(&subject.change.head, Revision::Head)?;
        let mut inspected =
            subject.inspect(&mut verifier, &subject.change, Revision::Head, work)?;
        let proved = claimed
            .proof
            .as_ref()
            .map(|_| subject.prove(&mut verifier, &verdict.verification, None, work));
        let proved = proved.transpose()?;
        if last.tree_id() != verdict.verification.tree {
            verdict = verifier.verify(&last, Revision::Candidate)?;
            let candidate = subject.change.with_head(last)?;
            inspected = subject.inspect(&mut verifier, &candidate, Revision::Candidate, work)?;
        }

        let mut report = packet::empty_report(subject.change.summary.clone());
        report.not_verified = [verdict.not_verified, inspected.not_verified].concat();
        let trees = [subject.change.head.tree_id(), claimed.tree.clone()];
        let found = Verification {
            runs: verifier.runs().to_vec(),
            proof: proved.map(|proved| proved.proof),
            stale: self.is_stale(&recorded.report.change.head, &trees),
            ..verdict.verification
        };
        Ok(comparison::compare(claimed, found, &trees, report, recorded.session.clone()))
    }

    fn recorded(&self, request: &Replay) -> Result<Recorded> {
        let Some(file) = &request.file else {
            let packet = self.evidence(request.session.as_deref())?;
            let (report, session, diff) = (packet.report, Some(packet.session), packet.diff);
            return Ok(Recorded {
                report,
                session,
                diff,
                head_tree: packet.head_tree,
                patch: packet.patch,
            });
        };
        let bytes = read_at_most(&self.caller.cwd.join(file), REPORT_MIB);
        let bytes = bytes.map_err(|error| {
            Error::new(ErrorKind::Usage, format!("could not read {file}: {error}"), EXPORT)
        })?;
        let text = decode_loosely(&bytes).unwrap_or_default();
        let unfit = |why: &dyn std::fmt::Display, remedy: &str| {
            Error::new(ErrorKind::Usage, format!("{file} is no evidence packet: {why}"), remedy)
        };
        let value: serde_json::Value =
            serde_json::from_str(&text).map_err(|it| unfit(&it, EXPORT))?;
        if let Some(version) =
            value["schemaVersion"].as_u64().filter(|&it| it > SCHEMA_VERSION.into())
        {
            return Err(unfit(
                &format!("its schema version, {version}, is newer than this one's"),
                "Upgrade Afterpass.",
            ));
        }
        serde_json::from_value(value).map_err(|error| unfit(&error, EXPORT))
    }

    /// The base, head, and the tree that the verdict is about. Only their ids vouch for them.
    fn trees(
        &self,
        recorded: &Recorded,
        claimed: &Verification,
    ) -> Result<(Snapshot, Snapshot, Snapshot)> {
        let (repository, change) = (&self.repository, &recorded.report.change);
        let base = repository.snapshot_of(&change.base).ok_or_else(|| {
            let cause = format!("this clone lacks the packet's base commit, {}", change.base);
            Error::new(
                ErrorKind::Refused,
                cause,
                "Fetch it with `git fetch`, or replay in a clone that has it.",
            )
        })?;
        let wanted =
            if recorded.head_tree.is_empty() { &claimed.tree } else { &recorded.head_tree };
        let at_hand = [
            recorded
                .diff
                .as_ref()
                .map(|diff| repository.patched(&base, diff))
                .transpose()?
                .flatten(),
            repository.working_tree().ok(),
            repository.snapshot_of(&change.head),
            repository.snapshot_of(wanted),
            repository.change(&ChangeSpec::Staged).ok().map(|staged| staged.head),
        ];
        let head = at_hand.into_iter().flatten().find(|tree| tree.tree_id() == *wanted).ok_or_else(|| {
            let cause = format!("neither this clone nor the packet has the files that were tested, the tree {wanted}");
            Error::new(ErrorKind::Refused, cause, "Check that change out here, or run `afterpass verify` for new evidence.")
        })?;
        let last =
            repository.patched(&head, &recorded.patch)?.filter(|it| it.tree_id() == claimed.tree);
        let last = last.ok_or_else(|| {
            let cause = "the packet's patch does not give the files that it says were tested";
            Error::new(ErrorKind::Refused, cause, "It was altered or damaged. Export it again.")
        })?;
        Ok((base, head, last))
    }

    /// Whether the files are none of `trees` any more. A commit's never change.
    pub(crate) fn is_stale(&self, head: &str, trees: &[String]) -> bool {
        let present = match head {
            "working-tree" => self.repository.working_tree(),
            "index" => self.repository.change(&ChangeSpec::Staged).map(|staged| staged.head),
            _ => return false,
        };
        let is_on_disk = |it: Snapshot| trees.contains(&it.tree_id());
        !present.is_ok_and(is_on_disk)
    }
}
