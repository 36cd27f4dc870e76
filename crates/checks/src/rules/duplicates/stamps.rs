//! Blocks too short to count as a copy, which the change pastes word for word many times.

use std::ops::Range;
use std::sync::Arc;

use afterpass_index::Document;
use afterpass_protocol::Severity;
use afterpass_syntax::{Span, TokenClass};
use rustc_hash::FxHashMap;

use super::freshness::Freshness;
use super::likeness::BRANCHES;
use super::search::{Copied, Place, is_standalone};
use crate::context::Context;

const LINES: Range<usize> = 4..9;
const FEWEST_TOKENS: usize = 26;
const FEWEST_COPIES: usize = 5;
/// Tests are alike by nature.
const FEWEST_COPIES_IN_TESTS: usize = 8;

/// For each such block its second copy, with the first as the original, and the further ones.
pub fn find(context: &Context<'_>, freshness: &Freshness<'_>) -> Vec<(Copied, Vec<Place>)> {
    let mut groups: FxHashMap<Vec<&str>, Vec<Place>> = FxHashMap::default();
    for (file, head) in context.sources().filter(|(_, head)| !is_standalone(&head.path)) {
        for line in file.hunks.iter().flat_map(|hunk| hunk.new.clone()) {
            let Some(tokens) = block_at(head, line) else { continue };
            let fresh = tokens.clone().filter(|&it| freshness.is_fresh(&head.path, it)).count();
            if fresh * 3 >= tokens.len() * 2 {
                let words = head.facts.tokens[tokens.clone()].iter().map(|it| head.slice(it.span));
                let span = head.span_of_tokens(tokens);
                let place = Place { document: Arc::clone(head), span, function: None };
                groups.entry(words.collect()).or_default().push(place);
            }
        }
    }
    let in_tests = |places: &[Place]| places.iter().any(|it| it.document.is_test_code(it.span));
    let mut groups: Vec<Vec<Place>> = groups.into_values().collect();
    groups
        .retain(|it| it.len() >= if in_tests(it) { FEWEST_COPIES_IN_TESTS } else { FEWEST_COPIES });
    groups.sort_by(|a, b| (&a[0].document.path, a[0].span).cmp(&(&b[0].document.path, b[0].span)));
    let stamp = |mut places: Vec<Place>| {
        let is_minor = in_tests(&places) || places[0].document.lines_of(places[0].span).len() < 5;
        let repeats = places.split_off(2);
        let copied = Copied {
            original: places.remove(1),
            copy: places.remove(0),
            original_is_new: true,
            same_percent: 100,
            is_verbatim: true,
            severity: if is_minor { Severity::Low } else { Severity::Medium },
        };
        (copied, repeats)
    };
    groups.into_iter().map(stamp).collect()
}

/// The tokens of a statement that starts on `line`, if it is short, branches and calls something.
fn block_at(document: &Document, line: u32) -> Option<Range<usize>> {
    let (text, facts) = (&document.text, &document.facts);
    let depth = |line| text.line(line).len() - text.line(line).trim_start().len();
    let closes = |line| text.line(line).trim_start().starts_with(['}', ')', ']']);
    let following = (line + 1..=text.line_count()).take(LINES.end);
    let mut end = following.take_while(|&it| depth(it) > depth(line)).last()? + 1;
    end += u32::from(end <= text.line_count() && closes(end));
    if closes(line) || !LINES.contains(&((end - line) as usize)) {
        return None;
    }
    let span: Span = document.span_of_lines(line..end);
    let tokens = facts.tokens_in(span);
    let branches = tokens
        .iter()
        .any(|it| it.class == TokenClass::Syntax && BRANCHES.has(document.slice(it.span)));
    let is_statement = || {
        facts
            .enclosing_function(tokens[0].span)
            .and_then(|it| it.body)
            .is_some_and(|body| body.contains(tokens[0].span))
    };
    (tokens.len() >= FEWEST_TOKENS && branches && facts.calls_in(span).len() >= 2 && is_statement())
        .then(|| facts.token_range(span))
}
