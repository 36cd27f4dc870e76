//! Findings: an index at the top, and each in full beside its line or in a list.

use afterpass_protocol::Finding;
use maud::{Markup, html};

use super::change::Change;
use super::{MOST_ROWS, left_out, place, sentence};
use crate::render::{View, cut};

const INDEXED: usize = 12;
const QUOTED_CHARACTERS: usize = 2000;
const RELATED_PLACES: usize = 10;

pub fn shown<'a>(view: &View<'a>) -> &'a [Finding] {
    let all = &view.report.findings;
    &all[..all.len().min(MOST_ROWS)]
}

pub fn index(view: &View) -> Markup {
    let all = &view.report.findings;
    html! {
        @if !all.is_empty() {
            ul.index {
                @for finding in all.iter().take(INDEXED) {
                    li {
                        (severity(finding))
                        span {
                            a href={ "#finding-" (finding.id) } { (place(&finding.file, finding.line)) }
                            " " (sentence(&finding.claim))
                        }
                    }
                }
                @if all.len() > INDEXED { li.faint { "and " (all.len() - INDEXED) " more, below" } }
            }
        }
    }
}

/// Those that have no line of the diff to stand beside.
pub fn list(view: &View, change: &Change) -> Option<Markup> {
    let outside = Vec::from_iter(shown(view).iter().filter(|it| !change.holds(it)));
    let all = view.report.findings.len();
    (!outside.is_empty() || all > MOST_ROWS).then(|| {
        html! {
            @for finding in outside { (card(view, finding, true)) }
            (left_out(all, MOST_ROWS, "finding"))
        }
    })
}

pub fn card(view: &View, finding: &Finding, stands_alone: bool) -> Markup {
    html! {
        article.note.finding.(finding.severity) id={ "finding-" (finding.id) } {
            p {
                (severity(finding)) " "
                @if stands_alone { (place(&finding.file, finding.line)) " " }
                span.faint { (crate::render::kind(finding)) " · " (finding.id) }
            }
            @if stands_alone && !finding.quote.trim().is_empty() { pre { (cut(&finding.quote, QUOTED_CHARACTERS)) } }
            p { strong { (sentence(&finding.claim)) } }
            p { (sentence(&finding.evidence)) " " (sentence(&finding.suggested_fix)) }
            @if !finding.trace.is_empty() {
                ol.trace {
                    @for step in &finding.trace {
                        li { (place(&step.file, step.line)) " " code { (step.code) } " " span.faint { (step.note) } }
                    }
                }
            }
            @for related in finding.related.iter().take(RELATED_PLACES) {
                p { "See " (place(&related.file, related.line)) ": " (sentence(&related.note)) }
            }
            (left_out(finding.related.len(), RELATED_PLACES, "place"))
            @if let Some(reason) = view.discarded(finding) { p { strong { "Not fixed: " } (sentence(reason)) } }
        }
    }
}

fn severity(finding: &Finding) -> Markup {
    html! { span.tag.(finding.severity) { (finding.severity) } }
}
