//! A new error type that starts a hierarchy beside the project's.

use afterpass_index::habits::Topic;
use afterpass_protocol::Related;
use afterpass_syntax::{Names, hash_text};

use super::Site;
use crate::context::Context;
use crate::conventions::competition::Rival;
use crate::conventions::corpus::{Corpus, Question, Row, is_standard_error};
use crate::conventions::phrasing::{Spelt, is_advisable};
use crate::conventions::tally::{Among, Tally};
use crate::phrases::name_parts;
use crate::problem::Problem;

/// In the name of an error that is meant for everything.
const GENERAL: Names = Names("app application api base business custom domain http service");
const FEWEST_ERRORS: usize = 3;

pub fn parallel(context: &Context<'_>, base: &Corpus, root: &Site) -> Option<Problem> {
    outside_the_hierarchy(base, root)
        .or_else(|| second_root(context, base, root))
        .or_else(|| restated(context, base, root))
}

/// A new error that extends the language's own, where the project's extend one root.
fn outside_the_hierarchy(base: &Corpus, Site { document, seen, .. }: &Site) -> Option<Problem> {
    let is_comparable = |row: &Row| {
        afterpass_syntax::Language::of_path(row.path).map(|it| it.family)
            == document.language.map(|it| it.family)
    };
    let mut errors = Vec::from_iter(
        base.error_parents()
            .iter()
            .filter(|it| is_comparable(it.1))
            .map(|(name, row)| (base.root_of(*name), *name, row)),
    );
    errors.sort_by_key(|it| (it.0, it.2.path, it.2.line));
    let family = errors.chunk_by(|a, b| a.0 == b.0).max_by_key(|it| it.len())?;
    if family.len() < FEWEST_ERRORS || family.len() * 4 < errors.len() * 3 {
        return None;
    }
    let (root, name) = (base.error_name(family[0].0)?, &seen.group);
    let examples = family.iter().filter(|it| it.0 != it.1).take(2).map(|it| Related {
        file: it.2.path.into(),
        line: it.2.line,
        note: "an example".into(),
    });
    let problem = Problem::at(document, seen.span).says(
        format!("{name} starts an error hierarchy beside {root}."),
        format!(
            "{} of {} error types of the project are {root} or extend it.",
            family.len(),
            errors.len()
        ),
        format!("Extend {root}, or use one of its subtypes."),
    );
    Some(Problem { related: examples.collect(), ..problem })
}

/// A new general error, or one with subtypes, where the project has a general one in use.
fn second_root(
    context: &Context<'_>,
    base: &Corpus,
    Site { document, seen, .. }: &Site,
) -> Option<Problem> {
    let is_general = |name: &str| {
        let stem = name.trim_end_matches("Error").trim_end_matches("Exception");
        !stem.is_empty() && name_parts(stem).iter().all(|it| GENERAL.has(it))
    };
    let mut declared = context.sources().flat_map(|it| it.1.sightings());
    let is_a_root = is_general(&seen.group)
        || declared.any(|it| it.topic == Topic::ErrorParent && it.value == seen.group);
    let roots = base.error_parents().iter().filter(|it| is_a_root && is_standard_error(it.1.value));
    let roots = roots
        .filter_map(|(name, row)| base.hierarchy(*name, row))
        .filter(|it| is_general(&it.name) && it.name != seen.group);
    let is_comparable = |it: &Rival| {
        it.document.language.map(|it| it.family) == document.language.map(|it| it.family)
    };
    let old = roots
        .filter(|it| it.users.len() >= 2 && is_comparable(it))
        .max_by_key(|it| (it.users.len(), it.name.clone()))?;
    let problem =
        Problem::at(document, seen.span).see(&old.document, old.seen.span, "the project's root");
    Some(problem.says(
        format!("{} starts an error hierarchy beside {}.", seen.group, old.name),
        format!(
            "{} files use {}, and what catches that will not catch this.",
            old.users.len(),
            old.name
        ),
        format!("Extend {}, or use it.", old.name),
    ))
}

/// A new root with subtypes, where the project has an error for one of those cases, or makes
/// mostly one specific error that the root does not extend.
fn restated(
    context: &Context<'_>,
    base: &Corpus,
    Site { document, seen, .. }: &Site,
) -> Option<Problem> {
    let declared = context.sources().flat_map(|it| it.1.sightings());
    let subtypes = Vec::from_iter(
        declared.filter(|it| it.topic == Topic::ErrorParent && it.value == seen.group),
    );
    let family = document.language.filter(|_| subtypes.len() >= 2)?.family;
    let stem = |name: &str| name.trim_end_matches("Error").trim_end_matches("Exception").to_owned();
    let twin = subtypes.iter().find_map(|new| {
        let names = ["", "Error", "Exception"].map(|end| stem(&new.group) + end);
        let row = names.iter().find_map(|it| base.error_parents().get_key_value(&hash_text(it)))?;
        let question =
            Question { family, topic: Topic::ErrorParent, group: *row.0, in_test: false };
        Some((new, base.sighting(question, *row.1)?))
    });
    let (problem, root) = (Problem::at(document, seen.span), &seen.group);
    if let Some((new, (home, old))) = twin {
        return Some(problem.see(&home, old.span, "the project's own").says(
            format!("{root} starts an error hierarchy for cases that have their errors."),
            format!("Its {} restates {}.", new.group, old.group),
            format!("Use {} and the errors beside it.", old.group),
        ));
    }
    let question = Question { family, topic: Topic::Raise, group: hash_text(""), in_test: false };
    let rows = base.survey(Topic::Raise, &|_| true).remove(&question)?;
    let tally =
        Among::around(&document.path).map(|it| Tally::of(&rows, it)).find(Tally::has_enough)?;
    let way = tally
        .ways
        .first()
        .filter(|it| it.count * 2 > tally.total && it.value != hash_text(&seen.value))?;
    let usual =
        Spelt::of(base, question, way, &document.path).filter(|it| is_advisable(&it.seen))?;
    let problem = problem.says(
        format!("{root} starts an error hierarchy beside {}.", usual.seen.value),
        usual.statement(way.count, &tally),
        format!("Extend {}, or use it.", usual.seen.value),
    );
    Some(Problem { related: usual.examples, ..problem })
}
