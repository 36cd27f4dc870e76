//! The two duplicate rules, which share one search.

mod advice;
mod freshness;
mod kinship;
mod likeness;
mod replace;
mod search;
mod stamps;

use std::sync::Arc;

use afterpass_protocol::{Category, Severity};
use afterpass_syntax::Span;

use self::freshness::Freshness;
pub use self::likeness::BRANCHES;
pub use self::replace::{naming, replacement};
pub use self::search::is_standalone;
use self::search::{Copied, Place};
use super::{Detector, Rule};
use crate::context::Context;
use crate::phrases::counted;
use crate::problem::Problem;

pub static FUNCTION_RULE: Rule = Rule {
    name: "duplicate-function",
    category: Category::Duplicate,
    severity: Severity::Medium,
    summary: "A new function that repeats another.",
    explanation: "\
Two copies drift apart: the next fix reaches only one of them.

A function of five lines or more counts as a copy if it has the same structure and calls the same \
operations as another, whatever its variable names, literals and comments, and despite a few \
edited lines. The original may be anywhere in the repository, or in the change.

Not reported: moved and extracted code, tables, examples, migrations, and files for different \
platforms. These are `low`: a short, edited sibling in the same file; an override, or the reverse \
of an operation (`encode` beside `decode`), where each of the two calls something that the other \
does not; and two functions that were already copies and are edited in step. In tests, a pasted \
helper counts; a test body is `low` from 15 lines, and `medium` from 20 with the very same steps.

The advice is to call the original only if the copy's place can see it and import it without a \
cycle. A new private copy has a safe fix if it is exact but for the names of locals, and each of \
its free names resolves to the same thing as in the original: the fix deletes it, points its \
callers at the original, and adds and removes imports to match. There is none if nothing calls the \
copy, a string names it, either function is annotated or overridden, or the new import would run \
code.",
    detector: Detector::Change(|context| problems(context, true)),
};

pub static FRAGMENT_RULE: Rule = Rule {
    name: "duplicate-fragment",
    category: Category::Duplicate,
    severity: Severity::Medium,
    summary: "New lines that repeat part of other code.",
    explanation: "\
A pasted block is a function that nobody has named yet, and its copies drift apart.

Eight lines or more count (six, if they branch and are nearly word for word), on the same terms as \
for `duplicate-function`. In tests only 15 lines or more count, as `low`: a few like lines of \
arrangement keep a test readable.

A block of four lines or more that branches counts too if the change pastes it word for word five \
times, or eight times in tests.",
    detector: Detector::Change(|context| problems(context, false)),
};

/// In a larger change, later findings get general advice and no fix.
const MOST_ADVISED: usize = 40;
/// Copies this close together, on both sides, were pasted in one go.
const NEARBY_LINES: u32 = 8;

/// One act of copying: neighbouring pieces of one original, and the other places that repeat it.
pub struct Cause {
    first: Copied,
    pieces: usize,
    repeats: Vec<Place>,
}

pub fn causes(context: &Context<'_>) -> Vec<Cause> {
    let overlap =
        |a: &Place, b: &Place| a.document.path == b.document.path && a.span.overlaps(b.span);
    let follows = |a: &Place, b: &Place| {
        let gap = || b.document.line_of(b.span).saturating_sub(a.document.lines_of(a.span).end);
        Arc::ptr_eq(&a.document, &b.document)
            && a.span.end <= b.span.end
            && a.span.start < b.span.start
            && gap() <= NEARBY_LINES
    };
    let mut causes: Vec<Cause> = Vec::new();
    let freshness = Freshness::of(context);
    for copied in search::copies(context, &freshness) {
        if let Some(last) = causes.last_mut()
            && follows(&last.first.copy, &copied.copy)
            && follows(&last.first.original, &copied.original)
            && !overlap(&last.first.copy, &copied.original)
        {
            last.first.copy.span.end = copied.copy.span.end;
            last.first.original.span.end = copied.original.span.end;
            last.first.severity = last.first.severity.max(copied.severity);
            last.first.same_percent = last.first.same_percent.min(copied.same_percent);
            last.first.is_verbatim &= copied.is_verbatim;
            last.pieces += 1;
            continue;
        }
        // Looking back only so far keeps thousands of causes linear.
        let same_cause = causes.iter_mut().rev().take(200).find(|cause| {
            let known = [&cause.first.original, &cause.first.copy].into_iter();
            known
                .chain(cause.repeats.iter().take(64))
                .chain(cause.repeats.last())
                .any(|it| overlap(it, &copied.original))
        });
        match same_cause {
            Some(cause) => {
                cause.first.severity = cause.first.severity.max(copied.severity);
                cause.repeats.push(copied.copy);
            }
            None => causes.push(Cause { first: copied, pieces: 1, repeats: Vec::new() }),
        }
    }
    for (first, repeats) in stamps::find(context, &freshness) {
        let Place { document, span, .. } = &first.copy;
        if !causes.iter().any(|cause| cause.covers(&document.path, *span)) {
            causes.push(Cause { first, pieces: 1, repeats });
        }
    }
    causes
}

impl Cause {
    /// Whether the code at `span` is part of what this cause reports.
    pub fn covers(&self, path: &str, span: Span) -> bool {
        let original = self.first.original_is_new.then_some(&self.first.original);
        let mut places = std::iter::once(&self.first.copy).chain(original).chain(&self.repeats);
        places.any(|place| place.span.overlaps(span) && place.document.path == path)
    }
}

fn problems(context: &Context<'_>, of_functions: bool) -> Vec<Problem> {
    let causes = context.duplicates.iter();
    causes
        .filter(|cause| cause.first.copy.function.is_some() == of_functions)
        .enumerate()
        .map(|(number, cause)| match number < MOST_ADVISED {
            true => advice::added(context, &cause.first, describe(cause)),
            false => describe(cause),
        })
        .collect()
}

fn describe(cause: &Cause) -> Problem {
    const LISTED_REPEATS: usize = 20;
    let Copied { copy, original, .. } = &cause.first;
    let name = |place: &Place| place.function.map(|name| place.document.slice(name).to_owned());
    let lines = counted(copy.document.lines_of(copy.span).len(), "line");
    let original_lines = original.document.lines_of(original.span);
    let at =
        format!("{}:{}-{}", original.document.path, original_lines.start, original_lines.end - 1);
    let source = name(original).or_else(|| original.document.symbol_at(original.span));
    let (claim, remedy) = match (name(copy), &source) {
        (Some(own), Some(source)) if cause.pieces == 1 => (
            format!("{own} repeats {source} ({at})."),
            "Keep one of the two, where both callers can reach it.".to_owned(),
        ),
        (None, Some(source)) => (
            format!("These {lines} repeat part of {source} ({at})."),
            "Extract one function, and call it from both places.".to_owned(),
        ),
        _ => (
            format!("These {lines} repeat {at}."),
            "Keep one version, and use it in both places.".to_owned(),
        ),
    };
    let mut evidence = match cause.first.same_percent {
        _ if cause.first.is_verbatim => {
            "The code is the same, apart from comments and layout.".to_owned()
        }
        100 => "Only names and literals differ.".to_owned(),
        percent => format!("Names and literals aside, {percent}% of the code is the same."),
    };
    if cause.first.original_is_new {
        evidence += " The change adds both.";
    }
    if !cause.repeats.is_empty() {
        evidence += &format!(" It stands in {} too.", counted(cause.repeats.len(), "more place"));
    }
    let problem = Problem::at(&copy.document, copy.span)
        .identified_by(name(copy).or(source).unwrap_or_default())
        .rated(cause.first.severity)
        .says(claim, evidence, remedy)
        .see(&original.document, original.span, "the original");
    let repeats = cause.repeats.iter().take(LISTED_REPEATS);
    repeats.fold(problem, |problem, place| problem.see(&place.document, place.span, "another copy"))
}
