//! The report as one page that needs no other file and runs no script.

mod change;
mod findings;
mod plots;
mod proof;
mod runs;

use afterpass_protocol::{Gated, Packet};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

pub use self::plots::stats;
pub use self::runs::{LOG_BYTES, Logs, wanted_logs};
use super::escape::{plain, plain_lines};
use super::facts::facts;
use super::next::next_commands;
use super::verdict::{extent, is_stale, verdict};
use super::{View, count, review};

const STYLE: &str = include_str!("page.css");
/// For any list that has no limit of its own.
const MOST_ROWS: usize = 300;

pub fn html(view: &View, logs: &Logs) -> String {
    let verdict = verdict(view);
    let (packet, verification) = (view.packet(), view.report.verification.as_ref());
    let change = change::Change::of(view);
    let sections = [
        ("read", "What to read", view.gate().and_then(passages)),
        (
            "findings",
            if change.has_diff() { "Findings outside the diff" } else { "Findings" },
            findings::list(view, &change),
        ),
        ("failures", "Failures", verification.and_then(runs::failures)),
        ("change", "Change", change.section()),
        ("patch", "Clean-up", packet.and_then(change::patch)),
        ("proof", "Proof", verification.and_then(|it| it.proof.as_ref()).map(proof::section)),
        ("runs", "Runs", verification.and_then(|it| runs::section(it, logs))),
        ("spend", "Attempts and spend", packet.map(spend)),
    ];
    let sections =
        Vec::from_iter(sections.iter().filter_map(|it| Some((it.0, it.1, it.2.as_ref()?))));
    let tone = if is_stale(view) {
        "doubt"
    } else if verdict.is_good {
        "good"
    } else {
        "bad"
    };
    let body = html! {
        header.(tone) {
            p.faint { "Afterpass · " (extent(view)) }
            h1 { strong { (verdict.words) } (verdict.rest()) }
            ul.commands { @for command in next_commands(view) { li { code { (command) } } } }
        }
        nav aria-label="Sections" {
            @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } " " }
        }
        main {
            (findings::index(view))
            (summary(view))
            @for (id, title, body) in &sections { section id=(id) { h2 { (title) } (body) } }
        }
    };
    page(&format!("{}{}", verdict.words, verdict.rest()), body)
}

fn page(title: &str, body: Markup) -> String {
    let policy = format!(
        "default-src 'none'; style-src 'sha256-{}'; base-uri 'none'; form-action 'none'",
        STANDARD.encode(Sha256::digest(STYLE))
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Afterpass" }
                style { (PreEscaped(STYLE)) }
            }
            body { (body) }
        }
    };
    // On the whole page, so that no text can be forgotten. The page's own has no such characters.
    plain_lines(&page.into_string()).replace("##[", "#&#35;[").replace("\n::", "\n&#58;:") + "\n"
}

fn passages(gated: &Gated) -> Option<Markup> {
    (!gated.read.is_empty()).then(|| {
        html! {
            @for passage in &gated.read {
                details open {
                    summary { code { (plain(&review::place(passage))) } " " (sentence(&passage.why.join(", "))) }
                    @for line in passage.hunk.lines() {
                        pre.line.added[line.starts_with('+')].removed[line.starts_with('-')] { (line) }
                    }
                }
            }
            @if let Some(more) = review::more_to_read(gated) { p.cut { (more) } }
        }
    })
}

fn summary(view: &View) -> Markup {
    html! {
        dl.facts #summary {
            // Low findings are listed like any other, and the rest have their own sections.
            @for fact in facts(view).iter().filter(|it| !matches!(it.label, "Low" | "Attempts" | "Read") && (it.label != "Spent" || view.packet().is_none())) {
                dt { (fact.label) }
                dd {
                    @for line in fact.lines.iter().take(MOST_ROWS) { p { (sentence(line)) } }
                    (left_out(fact.lines.len(), MOST_ROWS, "line"))
                }
            }
        }
    }
}

fn spend(packet: &Packet) -> Markup {
    let spent = &packet.spent;
    html! {
        @if packet.attempts.is_empty() {
            p { "No attempts: no model or agent was asked for a fix." }
        } @else {
            table.list {
                tr { th { "Attempt" } th { "Route" } th { "Context" } th { "Tokens" } th { "Time" } th { "Result" } th { "Why" } }
                @for (attempt, number) in packet.attempts.iter().zip(1..) {
                    tr {
                        td { (number) } td title=(plain(&attempt.routing.reason)) { (attempt.routing.route) ", " (plain(&attempt.model)) }
                        td { (attempt.context_tokens) } td { (attempt.spent.tokens) }
                        td { (seconds(attempt.spent.seconds)) } td { (attempt.result) } td { (sentence(&attempt.detail)) }
                    }
                }
            }
        }
        dl.facts {
            dt { "Started" } dd { (packet.started_at) }
            dt { "Time" } dd { (seconds(spent.seconds)) }
            dt { "Tokens" } dd { (spent.tokens) @if spent.cached_tokens > 0 { ", " (spent.cached_tokens) " of them cached" } @if spent.estimated { ", in part estimated" } }
            @if let Some(cost) = spent.cost_usd { dt { "Cost" } dd { (format!("${cost:.4}")) } }
        }
    }
}

/// With its `code spans` as code.
fn sentence(text: &str) -> Markup {
    let text = plain(text);
    let parts = Vec::from_iter(text.split('`'));
    html! {
        @if parts.len().is_multiple_of(2) || text.contains("``") {
            (text)
        } @else {
            @for (index, part) in parts.iter().enumerate() {
                @if index % 2 == 1 { code { (part) } } @else { (part) }
            }
        }
    }
}

fn place(file: &str, line: u32) -> Markup {
    html! { code.place { (plain(file)) ":" (line) } }
}

/// Says how many of `all` lie beyond the `shown` ones, if any do.
fn left_out(all: usize, shown: usize, noun: &str) -> Markup {
    let more = count(all.saturating_sub(shown), &format!("more {noun}"));
    html! { @if all > shown { p.cut { (more) " left out; see " code { "--format json" } "." } } }
}

fn seconds(seconds: f64) -> String {
    format!("{seconds:.1} s")
}
