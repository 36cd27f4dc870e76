//! The change with what is known of each line in its margin, and the clean-up with its reasons.

use afterpass_protocol::{Coverage, Finding, MutantFate, Packet};
use maud::{Markup, html};

use super::{MOST_ROWS, findings, left_out, sentence};
use crate::render::diff::{self, File, Line};
use crate::render::escape::plain;
use crate::render::evidence::proof::mutation;
use crate::render::{View, count, cut};

const MOST_LINES: usize = 6000;
const MOST_LINES_OF_A_FILE: usize = 1500;
const LINE_CHARACTERS: usize = 400;

pub struct Change<'a> {
    view: &'a View<'a>,
    /// `None` if the report has no diff.
    excerpt: Option<Excerpt<'a>>,
}

/// As much of a diff as a page can bear.
struct Excerpt<'a> {
    /// Each with how many of its lines are shown.
    files: Vec<(File<'a>, usize)>,
    all_files: usize,
}

impl<'a> Excerpt<'a> {
    /// Files of a lower `rank` get room first. The order of the page stays that of the diff.
    fn of(diff: &'a str, rank: impl Fn(&File) -> u8) -> Self {
        let mut files = diff::files(diff);
        let (all_files, mut room) = (files.len(), MOST_LINES);
        files.sort_by_cached_key(rank);
        let shown = files.into_iter().take(MOST_ROWS).map(|file| {
            let shown = file.lines.len().min(MOST_LINES_OF_A_FILE).min(room);
            room -= shown;
            (file, shown)
        });
        let mut files = Vec::from_iter(shown);
        files.sort_by(|one, other| one.0.path.cmp(&other.0.path));
        Self { files, all_files }
    }
}

impl<'a> Change<'a> {
    pub fn of(view: &'a View<'a>) -> Self {
        let coverage = view.report.verification.as_ref().and_then(|it| it.coverage.as_ref());
        let rank = |file: &File| match () {
            () if findings::shown(view).iter().any(|it| it.file == file.path) => 0,
            () if coverage.is_some_and(|it| it.uncovered.contains_key(&file.path)) => 1,
            () if file.remarks.contains(&"deleted") => 3,
            () => 2,
        };
        let diff = view
            .packet()
            .and_then(|it| it.diff.as_deref())
            .or(view.gate().and_then(|it| it.diff.as_deref()));
        Self { view, excerpt: diff.map(|diff| Excerpt::of(diff, rank)) }
    }

    pub fn has_diff(&self) -> bool {
        self.excerpt.is_some()
    }

    /// Whether the finding's line is on the page.
    pub fn holds(&self, finding: &Finding) -> bool {
        let files = self.excerpt.iter().flat_map(|excerpt| &excerpt.files);
        let mut lines =
            files.filter(|it| it.0.path == finding.file).flat_map(|it| &it.0.lines[..it.1]);
        lines.any(|line| line.new == Some(finding.line))
    }

    fn coverage(&self) -> Option<&'a Coverage> {
        self.view.report.verification.as_ref()?.coverage.as_ref()
    }

    pub fn section(&self) -> Option<Markup> {
        let paths = Some(&self.view.report.change.files).filter(|files| !files.is_empty())?;
        let Some(excerpt) = &self.excerpt else {
            return Some(html! {
                p.faint {
                    @if self.view.packet().is_some() { "This session did not keep the diff: it is too large, or the session is too old." }
                    @else if self.view.gate().is_some() { "The diff is too large to keep." }
                    @else { "The page of a session, from " code { "afterpass clean" } ", also has the diff." }
                }
                ul.files {
                    @for path in paths.iter().take(MOST_ROWS) { li { code { (plain(path)) } (self.share(path)) } }
                }
                (left_out(paths.len(), MOST_ROWS, "file"))
            });
        };
        Some(html! {
            @if self.coverage().is_some() {
                p.legend {
                    span { span.mark.ran { "✓" } " ran" }
                    span { span.mark.partly { "1/2" } " branches taken" }
                    span { span.mark.missed { "✗" } " did not run" }
                }
            }
            @for (file, shown) in &excerpt.files {
                @let old_path = self.view.report.change.renamed.get(&file.path);
                @let about = html! { @if let Some(old) = old_path { span.tag { "was " (plain(old)) } } (self.share(&file.path)) };
                (listing(file, *shown, about, &|number| self.margin(&file.path, number)))
            }
            (left_out(excerpt.all_files, MOST_ROWS, "file"))
        })
    }

    /// How many of the file's changed lines ran.
    fn share(&self, path: &str) -> Markup {
        let Some(coverage) = self.coverage() else { return html! {} };
        let [ran, missed] =
            [&coverage.covered, &coverage.uncovered].map(|it| it.get(path).map_or(0, Vec::len));
        html! {
            @if ran + missed > 0 { " " span.tag.(if missed == 0 { "ran" } else { "missed" }) { (ran) " of " (ran + missed) " ran" } }
            @if coverage.unreported.iter().any(|it| it == path) { " " span.tag { "in no coverage report" } }
        }
    }

    /// The mark beside a line of head, and the notes below it.
    fn margin(&self, path: &str, line: u32) -> (Markup, Vec<Markup>) {
        let is_here = |it: &&Finding| it.line == line && it.file == path;
        let open = findings::shown(self.view).iter().filter(is_here);
        let is_told = open.clone().any(|it| it.rule == "surviving-mutant");
        let mut notes = Vec::from_iter(open.map(|it| findings::card(self.view, it, false)));
        let fixed = self.view.packet().into_iter().flat_map(|it| it.fixed.iter().take(MOST_ROWS));
        notes.extend(fixed.filter(is_here).map(|it| html! {
            p.note.good { strong { "Fixed by the clean-up" } " " (it.rule) ": " (sentence(&it.claim)) }
        }));
        let proof = self.view.report.verification.iter().flat_map(|it| &it.proof);
        let mutants =
            proof.flat_map(|it| &it.mutants).filter(|it| it.line == line && it.file == path);
        notes.extend(mutants.filter(|it| it.fate == MutantFate::Survived && !is_told).map(|it| html! {
            p.note.doubt { strong { "Mutant survived" } " No test fails with " (sentence(&mutation(it))) "." }
        }));
        (self.coverage().map(|coverage| mark(coverage, path, line)).unwrap_or_default(), notes)
    }
}

fn mark(coverage: &Coverage, path: &str, line: u32) -> Markup {
    let [ran, missed] = [&coverage.covered, &coverage.uncovered]
        .map(|files| files.get(path).is_some_and(|lines| lines.contains(&line)));
    let mut branches = coverage.branches.get(path).into_iter().flatten();
    html! {
        @if missed {
            span.mark.missed role="img" aria-label="did not run" { "✗" }
        } @else if let Some(it) = branches.find(|it| it.line == line && it.covered < it.total) {
            span.mark.partly title="branches taken" { (it.covered) "/" (it.total) }
        } @else if ran {
            span.mark.ran role="img" aria-label="ran" { "✓" }
        }
    }
}

pub fn patch(packet: &Packet) -> Option<Markup> {
    let excerpt = Some(Excerpt::of(&packet.patch, |_| 0)).filter(|it| it.all_files > 0)?;
    Some(html! {
        p { @if packet.patch_tested { "The tests ran on the change with this patch on top." } @else { "No test has run on this patch." } }
        @for (file, shown) in &excerpt.files {
            @let edits = Vec::from_iter(packet.edits.iter().filter(|edit| edit.file == file.path));
            ul.reasons {
                @for edit in edits.iter().take(MOST_ROWS) {
                    li { @if let Some(symbol) = &edit.symbol { "In " code { (plain(symbol)) } ": " } (sentence(&edit.reason)) }
                }
            }
            (left_out(edits.len(), MOST_ROWS, "reason"))
            (listing(file, *shown, html! {}, &|_| Default::default()))
        }
        (left_out(excerpt.all_files, MOST_ROWS, "file"))
    })
}

fn listing(
    file: &File,
    shown: usize,
    about: Markup,
    margin: &dyn Fn(u32) -> (Markup, Vec<Markup>),
) -> Markup {
    let signed = |sign| file.lines.iter().filter(|line| line.sign == sign).count();
    html! {
        details.file open[shown > 0 && !file.remarks.contains(&"deleted")] {
            summary {
                code { (plain(&file.path)) } " "
                span.faint { "+" (signed('+')) " −" (signed('-')) } " "
                @for remark in &file.remarks { span.tag { (remark) } " " }
                (about)
            }
            @for line in &file.lines[..shown] {
                @let (mark, notes) = line.new.map(margin).unwrap_or_default();
                (row(line, mark))
                @if !notes.is_empty() { div.notes { @for note in notes { (note) } } }
            }
            @if shown < file.lines.len() {
                p.cut { (count(file.lines.len() - shown, "more line")) " left out; see " code { "--format json" } "." }
            }
        }
    }
}

fn row(line: &Line, mark: Markup) -> Markup {
    let kind = match line.sign {
        '@' => return html! { div.hunk { (cut(line.text, LINE_CHARACTERS)) } },
        '+' => "added",
        '-' => "removed",
        _ => "same",
    };
    html! {
        div.row.(kind) {
            span.number { @if let Some(old) = line.old { (old) } }
            span.number { @if let Some(new) = line.new { (new) } }
            span.margin { (mark) }
            span.sign { (line.sign) }
            code { (cut(line.text, LINE_CHARACTERS)) }
        }
    }
}
