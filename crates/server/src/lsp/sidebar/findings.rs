//! The findings of the text as it is now, and those that only the latest session has.

use std::cmp::Reverse;

use afterpass_protocol::{Finding, Icon, Item, SessionState, Severity, Source};
use afterpass_wording::kind;

use super::item::{Row, items};
use super::{Sight, Step};

impl Sight<'_> {
    pub(super) fn open_findings(&self) -> Vec<&Finding> {
        let live = self.analysis().into_iter().flat_map(|it| &it.findings);
        let packet =
            self.packet().filter(|it| it.state != SessionState::Rejected && !self.is_stale());
        let of_session = packet.into_iter().flat_map(|it| &it.report.findings);
        let of_session = of_session
            .filter(|it| it.source != Source::Rule && !self.known.dismissed.contains(&it.id));
        let mut all = Vec::from_iter(live.chain(of_session));
        all.sort_by_key(|it| (Reverse(it.severity), it.advice));
        all
    }

    pub(super) fn findings(&self) -> Vec<Item> {
        let mut rows = Vec::from_iter(self.open_findings().into_iter().map(|it| self.finding(it)));
        match &self.analysis {
            None => rows.push(Row::new("Checking the change").icon(Icon::Running)),
            Some(Err(error)) => rows.insert(0, Row::error(error)),
            Some(Ok(analysis)) if rows.is_empty() => {
                let label = if analysis.change.files.is_empty() {
                    "The change is empty"
                } else {
                    "No findings"
                };
                rows.push(
                    Row::new(label)
                        .description(format!("against {}", analysis.change.base_name))
                        .icon(Icon::Passed),
                );
            }
            Some(Ok(_)) => {}
        }
        items(rows)
    }

    fn finding(&self, finding: &Finding) -> Row {
        let Finding { id, file, line, claim, evidence, suggested_fix, severity, .. } = finding;
        let steps = [
            finding
                .fix
                .as_ref()
                .filter(|fix| finding.source == Source::Rule && fix.moves.is_empty())
                .map(|_| Step::Fix(id.clone())),
            (finding.source == Source::Reviewer).then(|| Step::Confirm(id.clone())),
            Some(Step::Dismiss(id.clone())),
        ];
        let name = file.rsplit('/').next().unwrap_or(file);
        let advice = if finding.advice { ", advice" } else { "" };
        Row::new(claim)
            .id(id)
            .description(format!("{name}:{line}{advice}"))
            .tooltip(format!(
                "{severity} {} at {file}:{line}\n\n{claim}\n{evidence}\n{suggested_fix}",
                kind(finding)
            ))
            .icon(match severity {
                Severity::Critical | Severity::High if !finding.advice => Icon::Error,
                Severity::Low => Icon::Info,
                _ => Icon::Warning,
            })
            .place(self.view.uri(file), *line)
            .actions(steps.into_iter().flatten().map(|step| self.action(step)))
    }
}
