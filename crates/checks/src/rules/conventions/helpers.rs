use std::collections::BTreeMap;

use afterpass_index::habits::{THROWING, Topic, call_key};
use afterpass_protocol::{Category, ConventionKind, Severity};
use afterpass_syntax::hash_text;

use super::{judged, new_sites, ours};
use crate::context::Context;
use crate::conventions::corpus::{Corpus, Question};
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "bypassed-helper",
    category: Category::Convention,
    severity: Severity::Medium,
    summary: "A call that the rest of the project makes only through a helper, a factory or a fixture.",
    explanation: "\
The helper adds something, such as a check, a pool or a set-up, and this call goes without it. A \
helper is a short function that is named after what it calls or makes, or one that only throws.

Not reported: the helper's own file, and a file that made the call before.",
    detector: Detector::Change(detect),
};

/// A call with more helpers than this is a building block.
const MOST_FRONTS: usize = 3;

fn detect(context: &Context<'_>) -> Vec<Problem> {
    if context.change.base.is_empty() {
        return Vec::new();
    }
    // The first of each kind in a file.
    let mut calls = BTreeMap::new();
    let mut removed = rustc_hash::FxHashSet::default();
    for (file, head) in judged(context) {
        for hunk in &file.hunks {
            for at in head.facts.token_range(head.span_of_lines(hunk.new.clone())) {
                if let Some(key) = call_key(head, at) {
                    calls.entry((&head.path, key)).or_insert((
                        file,
                        head,
                        head.facts.tokens[at].span,
                    ));
                }
            }
        }
    }
    for (file, base) in context.files.iter().filter_map(|it| Some((it, it.base.as_ref()?))) {
        let old = file
            .hunks
            .iter()
            .flat_map(|it| base.facts.token_range(base.span_of_lines(it.old.clone())));
        removed.extend(old.filter_map(|at| call_key(base, at)));
    }
    calls.retain(|(_, key), _| !removed.contains(key));
    for site in new_sites(context, &[Topic::Raise]) {
        let key = (&site.document.path, THROWING.to_owned());
        calls.entry(key).or_insert((site.file, site.document, site.seen.span));
    }
    if calls.is_empty() {
        return Vec::new();
    }
    let keys = rustc_hash::FxHashSet::from_iter(calls.keys().map(|it| hash_text(&it.1)));
    let corpus = Corpus::of_base(context);
    let survey = corpus.survey(Topic::Front, &|it| keys.contains(&it));
    let found = calls.into_iter().filter_map(|((path, key), (file, head, span))| {
        let (family, in_test) = (head.language?.family, head.is_test_code(span));
        let question = Question { family, topic: Topic::Front, group: hash_text(&key), in_test };
        let rows = survey
            .get(&question)
            .filter(|rows| rows.len() <= MOST_FRONTS && rows.iter().all(|it| it.path != path))?;
        let was_here = file.base.iter().any(|base| {
            (0..base.facts.tokens.len()).any(|at| call_key(base, at).is_some_and(|it| it == key))
        });
        let fronts =
            rows.iter().filter(|_| !was_here).filter_map(|it| corpus.front(question, *it, path));
        // An object's type is not known, so only a file that knows the helper can mean the same call.
        let is_known = |name: &str| !key.starts_with('.') || !head.uses_of(name).is_empty();
        let front = fronts.filter(|it| is_known(&it.seen.value)).max_by_key(|it| it.count)?;
        context.index.document(&front.document.path)?.model().named(&front.seen.value).next()?;
        let claim = match &*key {
            THROWING => format!("This throws by itself, past {}.", front.name),
            _ => format!("This calls {} itself, past {}.", head.slice(span), front.name),
        };
        let mut problem = Problem::at(head, span)
            .identified_by(&key)
            .says(claim, front.statement, format!("Use {}.", front.name))
            .see(&front.document, front.seen.span, "the helper");
        problem.related.extend(front.examples);
        Some((ConventionKind::Helpers, problem))
    });
    ours(context, found.collect())
}
