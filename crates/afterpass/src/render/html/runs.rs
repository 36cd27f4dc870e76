//! Each run with all that is needed to repeat it, and the digests of the failures.

use std::collections::BTreeMap;

use afterpass_protocol::{LogExcerpt, Result, Run, RunKind, Sandbox, TestFailure, Verification};
use maud::{Markup, html};

use super::{left_out, seconds};
use crate::render::View;
use crate::render::escape::plain;
use crate::render::evidence::{digests, runs};

pub const LOG_BYTES: u32 = 12 << 10;
const MOST_RUNS: usize = 100;
const MOST_DIGESTS: usize = 50;
const DIGESTS_OF_A_RUN: usize = 10;

/// By path.
pub type Logs = BTreeMap<String, Result<LogExcerpt>>;

pub fn wanted_logs<'a>(view: &View<'a>) -> impl Iterator<Item = &'a String> {
    view.report.verification.iter().flat_map(shown).map(|run| &run.log)
}

/// Mutants can make hundreds of runs, which must not crowd out the others.
fn shown(verification: &Verification) -> Vec<&Run> {
    let mut runs = Vec::from_iter(&verification.runs);
    runs.sort_by_key(|run| run.kind == RunKind::Proof);
    runs.truncate(MOST_RUNS);
    runs
}

pub fn failures(verification: &Verification) -> Option<Markup> {
    let groups = [
        ("New with the change", "bad", &verification.new_failures),
        ("Failing on the base too", "doubt", &verification.already_failing),
    ];
    groups.iter().any(|group| !group.2.is_empty()).then(|| {
        html! {
            @for (title, tone, failures) in groups.iter().filter(|group| !group.2.is_empty()) {
                h3 { (title) }
                @for failure in failures.iter().take(MOST_DIGESTS) { (digest(failure, tone)) }
                (left_out(failures.len(), MOST_DIGESTS, "failure"))
            }
            @if let Some(remark) = digests::shifted(verification) { p.faint { (remark) } }
        }
    })
}

fn digest(failure: &TestFailure, tone: &str) -> Markup {
    html! {
        article.note.digest.(tone) {
            p { strong { (failure.name) } }
            @if !failure.message.is_empty() { pre { (failure.message) } }
            dl.facts { @for (label, value) in digests::particulars(failure) { dt { (label) } dd { (plain(&value)) } } }
        }
    }
}

pub fn section(verification: &Verification, logs: &Logs) -> Option<Markup> {
    (!verification.runs.is_empty()).then(|| {
        html! {
            @for run in shown(verification) {
                @let decides = verification.verdict_runs().any(|it| std::ptr::eq(it, run));
                details.run open[decides && runs::has_failed(run)] {
                    summary {
                        strong { (plain(&run.name)) } " " (runs::result(run)) " "
                        span.tag { (run.kind) " on " (run.revision) } " "
                        @if run.reused { span.tag { "reused" } " " }
                        span.faint { (seconds(run.seconds)) }
                    }
                    (record(run))
                    @match logs.get(&run.log) {
                        Some(Ok(log)) => (excerpt(log)),
                        Some(Err(error)) => p.cut { "The log cannot be shown: " (error.cause) "." },
                        None => {},
                    }
                }
            }
            (left_out(verification.runs.len(), MOST_RUNS, "run"))
        }
    })
}

fn record(run: &Run) -> Markup {
    html! {
        dl.facts {
            dt { "Command" } dd { code { (runs::command(run)) } }
            dt { "Folder" } dd { code { (plain(&run.folder)) } }
            dt { "Tree" } dd { code { (run.tree) } }
            @if !run.tool_versions.is_empty() {
                dt { "Tools" } dd { @for (tool, version) in &run.tool_versions { p { (tool) " " (version) } } }
            }
            @if !run.env.is_empty() {
                dt { "Variables" } dd { @for (name, value) in &run.env { p { code { (name) "=" (plain(value)) } } } }
            }
            dt { "Sandbox" }
            dd {
                @match run.sandbox {
                    Sandbox::Landlock => "Landlock limited where it could write",
                    Sandbox::None => "none: it could write wherever its user can",
                }
            }
            @if let Some(code) = run.exit_code { dt { "Exit status" } dd { (code) } }
            @if !run.started_at.is_empty() {
                dt { "Started" }
                dd { (run.started_at) @if run.reused { "; its result is reused, and " code { "--fresh" } " runs it again" } }
            }
            @if !run.failures.is_empty() {
                dt { "Failures" }
                dd {
                    @for failure in run.failures.iter().take(DIGESTS_OF_A_RUN) { p { (digests::short(failure)) } }
                    (left_out(run.failures.len(), DIGESTS_OF_A_RUN, "failure"))
                }
            }
            dt { "Log" } dd { code { (plain(&run.log)) } }
        }
    }
}

fn excerpt(log: &LogExcerpt) -> Markup {
    html! {
        @if log.start.is_empty() && log.end.is_empty() { p.cut { "It printed nothing." } } @else { pre.log { (log.start) } }
        @if log.left_out > 0 {
            p.cut { (log.left_out) " bytes left out; the log has them." }
            pre.log { (log.end) }
        }
    }
}
