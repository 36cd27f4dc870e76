//! What the latest session's runs and review showed, and what they did not.

use afterpass_protocol::{
    Coverage, Icon, Item, Packet, ReviewVerdict, Run, RunKind, SessionState, TestFailure,
    Uncovered, Verification, VerificationStatus,
};
use afterpass_wording::evidence::{coverage, digests, runs};
use afterpass_wording::facts::facts;
use afterpass_wording::{count, review};
use lsp_types::Url;

use super::Sight;
use super::item::{Row, items};
use super::session::patched_files;

/// Facts that need no more than their sentences.
const AS_THEY_ARE: [&str; 6] = ["Fixed", "Loosened", "Failed before", "Proof", "Impact", "Spent"];

impl Sight<'_> {
    pub(super) fn evidence(&self) -> Vec<Item> {
        let Some((packet, wording)) = self.packet().zip(self.wording()) else {
            return items([Row::new("No session yet")]);
        };
        let stale = self.is_stale().then(|| {
            Row::new("Stale").description("the files have changed since").icon(Icon::Warning)
        });
        let mut rows = Vec::from_iter(stale);
        if let Some(verification) = packet
            .report
            .verification
            .as_ref()
            .filter(|it| !it.runs.is_empty() || !self.is_running())
        {
            rows.push(self.tests(verification));
            rows.extend(verification.coverage.as_ref().map(|it| self.coverage(it)));
            let all = verification.runs.iter().map(run);
            rows.extend(
                (all.len() > 0)
                    .then(|| Row::new("Runs").description(all.len().to_string()).children(all)),
            );
        }
        rows.extend(reviewed(packet));
        rows.extend(
            facts(&wording)
                .into_iter()
                .filter(|it| {
                    AS_THEY_ARE.contains(&it.label) && !(self.is_running() && it.label == "Spent")
                })
                .map(|fact| {
                    let row = Row::new(fact.label)
                        .description(&fact.lines[0])
                        .tooltip(fact.lines.join("\n"));
                    row.children(fact.lines.iter().filter(|_| fact.lines.len() > 1).map(Row::new))
                }),
        );
        let gaps = &packet.report.not_verified;
        rows.extend((!gaps.is_empty() && !self.is_running()).then(|| {
            Row::new("Not verified")
                .description(gaps.len().to_string())
                .icon(Icon::Info)
                .children(gaps.iter().map(Row::new))
                .expanded()
        }));
        rows.extend(rows.is_empty().then(|| Row::new("No run has ended yet")));
        items(rows)
    }

    fn tests(&self, verification: &Verification) -> Row {
        let (label, icon) = match verification.status {
            VerificationStatus::Passed => ("Tests pass", Icon::Passed),
            VerificationStatus::Failed => ("Tests fail", Icon::Error),
            VerificationStatus::Flaky => ("A test is flaky", Icon::Warning),
            VerificationStatus::NotRun if self.is_running() => ("Tests are running", Icon::Running),
            VerificationStatus::NotRun => ("No test ran", Icon::Warning),
        };
        let failure = |it: &TestFailure| {
            let row = Row::new(digests::short(it))
                .tooltip(format!("{}\n{}", it.name, digests::error(it)))
                .icon(Icon::Error);
            match &it.frame {
                Some(frame) => row.place(self.view.uri(&frame.file), frame.line),
                None => row,
            }
        };
        let (row, results) = (Row::new(label).id("tests").icon(icon), runs::tests(verification));
        let row = row.description(results.join("; ")).tooltip(results.join("\n"));
        row.children(verification.new_failures.iter().map(failure)).expanded()
    }

    fn coverage(&self, coverage: &Coverage) -> Row {
        let missed = coverage.uncovered.iter().flat_map(|(file, lines)| {
            lines.chunk_by(|one, next| one + 1 == *next).map(move |lines| {
                let last = lines.last().filter(|_| lines.len() > 1).map(|it| format!("-{it}"));
                let label = format!("{file}:{}{}", lines[0], last.unwrap_or_default());
                Row::new(label).description("did not run").place(self.view.uri(file), lines[0])
            })
        });
        let icon = if coverage.uncovered.values().all(Vec::is_empty) {
            Icon::Passed
        } else {
            Icon::Warning
        };
        let summary = coverage::summary(coverage);
        Row::new("Coverage")
            .description(&summary)
            .tooltip(&summary)
            .icon(icon)
            .children(missed)
            .expanded()
    }

    /// Lines count in head, so they hold only in files that are still as they were there.
    pub(super) fn uncovered(&self) -> Vec<Uncovered> {
        let Some(packet) = self.packet().filter(|_| !self.is_stale()) else { return Vec::new() };
        let patched =
            if packet.state == SessionState::Applied { patched_files(packet) } else { Vec::new() };
        let unsaved =
            Vec::from_iter(self.view.documents.dirty().iter().filter_map(|it| self.view.file(it)));
        let coverage = packet.report.verification.iter().filter_map(|it| it.coverage.as_ref());
        let files = coverage
            .flat_map(|it| &it.uncovered)
            .filter(|(file, _)| !patched.contains(file) && !unsaved.contains(file));
        files
            .map(|(file, lines)| Uncovered {
                uri: self.view.uri(file).into(),
                lines: lines.clone(),
            })
            .collect()
    }
}

/// A click opens its log.
fn run(run: &Run) -> Row {
    let result = match run.exit_code {
        Some(code) if run.kind == RunKind::Inspection => format!("exit status {code}"),
        _ => runs::result(run),
    };
    let reused = if run.reused { ", reused" } else { "" };
    let row = Row::new(format!("{} on {}", run.name, run.revision))
        .description(format!("{result}{reused}"));
    let row = row.tooltip(runs::command(run)).icon(if runs::has_failed(run) {
        Icon::Warning
    } else {
        Icon::Passed
    });
    match Url::from_file_path(&run.log) {
        Ok(log) => row.place(log, 1),
        Err(()) => row,
    }
}

fn reviewed(packet: &Packet) -> Option<Row> {
    let made = packet.review.as_ref()?;
    let kept = packet
        .report
        .findings
        .iter()
        .filter(|it| it.source == afterpass_protocol::Source::Reviewer)
        .count();
    let (words, icon) = match made.verdict {
        ReviewVerdict::Pass => ("no findings".to_owned(), Icon::Passed),
        ReviewVerdict::NotReviewed => ("not reviewed".to_owned(), Icon::Warning),
        ReviewVerdict::Findings | ReviewVerdict::Critical => {
            (count(kept, "finding"), Icon::Warning)
        }
    };
    let standing = made
        .reviewer
        .iter()
        .flat_map(|it| review::standing(&it.standing))
        .map(|it| format!("Calibration: {it}"));
    let dropped = made
        .dropped
        .iter()
        .map(|it| format!("Dropped: {} {}", it.claim.as_deref().unwrap_or_default(), it.detail));
    let lines = made
        .incomplete
        .clone()
        .into_iter()
        .chain(review::summary(made))
        .chain(standing)
        .chain(dropped);
    Some(Row::new("Review").description(words).icon(icon).children(lines.map(Row::new)))
}
