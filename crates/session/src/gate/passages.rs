//! The hunks that a person should read, and why.

use std::cmp::Reverse;

use afterpass_agent::review::{FileDiff, Row, changed_lines};
use afterpass_index::paths;
use afterpass_protocol::{GateRoute, Passage, Severity, SilencedBy};

use super::routing::Case;
use super::zones;

const MOST: usize = 20;
const SHOWN_ROWS: usize = 24;
/// For a look at a change that has nothing to point to.
const LARGEST: usize = 3;

/// The most important first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Critical,
    Loosening,
    Finding,
    Zone,
    Unreviewed,
    Untested,
    Large,
}

struct Marks<'a> {
    files: &'a [FileDiff],
    passages: Vec<(Weight, Passage)>,
}

/// Also says how many more there are.
pub(super) fn to_read(case: &Case, route: GateRoute, files: &[FileDiff]) -> (Vec<Passage>, usize) {
    let (report, mut marks) = (case.report, Marks { files, passages: Vec::new() });
    for it in report.findings.iter().filter(|it| it.severity > Severity::Low || it.needs_decision())
    {
        let weight =
            if it.severity == Severity::Critical { Weight::Critical } else { Weight::Finding };
        marks.line(&it.file, it.line, weight, &format!("{} finding {}", it.severity, it.id));
    }
    for it in &report.loosened {
        marks.line(&it.file, it.line, Weight::Loosening, "loosens a check");
    }
    for it in report.silenced.iter().filter(|it| it.by == SilencedBy::Comment) {
        marks.line(
            &it.file,
            it.line,
            Weight::Loosening,
            &format!("a comment silences {}", it.rule),
        );
    }
    for zone in case.zones {
        let why = format!("{} zone", zone.name);
        for file in &zone.files {
            let names = [Some(file), report.change.renamed.get(file)];
            if names.into_iter().flatten().any(|it| zones::holds(&zone.name, it, &case.config.gate))
            {
                marks.file(file, Weight::Zone, &why);
            }
            for added in
                report.additions.iter().filter(|it| it.file == *file && zone.name == "public-api")
            {
                marks.line(file, added.line, Weight::Zone, &format!("adds {}", added.name));
            }
        }
    }
    if matches!(route, GateRoute::QuickLook | GateRoute::Escalate) {
        for it in &case.reviewed.review.left_out {
            let line = hunks(files, &it.file).next().map_or(1, |rows| *changed_lines(rows).start());
            marks.line(
                &it.file,
                line,
                Weight::Unreviewed,
                &format!("not reviewed ({})", it.reason),
            );
        }
        let coverage = report.verification.iter().filter_map(|it| it.coverage.as_ref());
        for (file, lines) in coverage.flat_map(|it| &it.uncovered) {
            lines.iter().for_each(|&line| {
                marks.line(file, line, Weight::Untested, "has lines that no test ran")
            });
        }
        if marks.passages.is_empty() {
            marks.largest();
        }
    }
    marks.passages.sort_by_key(|it| it.0);
    let more = marks.passages.len().saturating_sub(MOST);
    (marks.passages.into_iter().take(MOST).map(|it| it.1).collect(), more)
}

fn hunks<'a>(files: &'a [FileDiff], path: &'a str) -> impl Iterator<Item = &'a Vec<Row>> {
    files.iter().filter(move |file| file.path() == path).flat_map(|file| &file.hunks)
}

impl Marks<'_> {
    fn file(&mut self, file: &str, weight: Weight, why: &str) {
        let starts =
            Vec::from_iter(hunks(self.files, file).map(|rows| *changed_lines(rows).start()));
        let starts = if starts.is_empty() { vec![1] } else { starts };
        starts.into_iter().for_each(|line| self.line(file, line, weight, why));
    }

    fn largest(&mut self) {
        let all = self
            .files
            .iter()
            .flat_map(|file| file.hunks.iter().map(move |rows| (file.path(), rows)));
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|(path, rows)| {
            (paths::is_prose(path), paths::is_test(path), Reverse(rows.len()))
        });
        let why =
            if all.len() > LARGEST { "among the largest edits" } else { "part of a small change" };
        for (file, rows) in all.into_iter().take(LARGEST) {
            self.line(file, *changed_lines(rows).start(), Weight::Large, why);
        }
    }

    /// Marks the hunk around the line, or else the line alone.
    fn line(&mut self, file: &str, line: u32, weight: Weight, why: &str) {
        let is_around =
            |rows: &&Vec<Row>| (rows[0].line..=rows[rows.len() - 1].line).contains(&line);
        let rows = hunks(self.files, file).find(is_around).map_or(&[][..], Vec::as_slice);
        let (first, last) =
            if rows.is_empty() { (line, line) } else { changed_lines(rows).into_inner() };
        let known = self.passages.iter_mut().find(|(_, it)| it.file == file && it.line == first);
        if let Some((heaviest, passage)) = known {
            *heaviest = weight.min(*heaviest);
            passage.why.extend(
                Some(why.to_owned())
                    .filter(|it| !passage.why.contains(it))
                    .into_iter()
                    .collect::<Vec<_>>(),
            );
            return;
        }
        let at = rows.iter().position(|row| row.line >= line).unwrap_or(0);
        let skipped = at.saturating_sub(SHOWN_ROWS / 2).min(rows.len().saturating_sub(SHOWN_ROWS));
        let shown = rows.iter().skip(skipped).take(SHOWN_ROWS);
        let hunk = shown.map(|row| format!("{}{:.300}\n", row.sign, row.text)).collect();
        let passage = Passage {
            file: file.to_owned(),
            line: first,
            end_line: last,
            why: vec![why.to_owned()],
            hunk,
        };
        self.passages.push((weight, passage));
    }
}
