//! The rules for choices of which a project makes one: an error type, a library, a name, a place.

mod claims;
mod errors;
mod excuses;
mod judging;

use std::cell::RefCell;
use std::collections::BTreeMap;

use afterpass_index::habits::Topic;
use afterpass_protocol::{Category, ConventionKind, Severity};
use afterpass_syntax::hash_text;
use rustc_hash::{FxHashMap, FxHashSet};

use self::excuses::{drop_debug_prints, is_open};
use super::{Site, new_sites, ours};
use crate::context::Context;
use crate::conventions::census::{Census, Tallies};
use crate::conventions::corpus::{Corpus, Question};
use crate::conventions::migration::Trend;
use crate::conventions::phrasing;
use crate::conventions::tally::Among;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

const fn rule(
    name: &'static str,
    summary: &'static str,
    explanation: &'static str,
    detect: fn(&Context<'_>) -> Vec<Problem>,
) -> Rule {
    Rule {
        name,
        category: Category::Convention,
        severity: Severity::Medium,
        summary,
        explanation,
        detector: Detector::Change(detect),
    }
}

pub static ERROR_RULE: Rule = rule(
    "error-convention",
    "An error of another type than comparable code makes, or one that loses its cause.",
    "\
Callers catch the project's own errors, and this one passes them by. A subtype counts for the root \
of its hierarchy.

Not reported: tests, errors that the language asks for such as `NotImplementedError`, and one \
specific built-in error in place of another.",
    |context| detect(context, &[Topic::Raise, Topic::Cause]),
);
pub static LIBRARY_RULE: Rule = rule(
    "library-convention",
    "Another library than the project's for a job, a bypassed wrapper, or an untranslated text.",
    "\
The jobs are logging, HTTP, JSON, time, configuration, assertions, mocks and the test framework, and \
small ones such as printing, paths and reading the clock. A \
library that is new to the project is reported once three files use another. A wrapper itself may use what it wraps. A debug print is left to `debug-output`.",
    |context| detect(context, &[Topic::Job, Topic::Text]),
);
pub static NAMING_RULE: Rule = rule(
    "naming-convention",
    "A function, a type or a new file that is not named like its kind.",
    "\
It looks at the case of names that have several words, at the first and last words of \
definitions of one kind, and at Go's receivers. The fix renames all uses, unless the name may matter at run time.

Not reported: overrides, and names that the project used before.",
    |context| detect(context, &[Topic::Case, Topic::Suffix, Topic::Prefix, Topic::Receiver, Topic::FileCase]),
);
pub static TEST_RULE: Rule = rule(
    "test-placement",
    "A new file of tests that does not lie where the others do, or is not named like them.",
    "A runner may not even find it. The fix moves it, and mends its relative imports.",
    |context| detect(context, &[Topic::TestPlace, Topic::TestName]),
);
pub static MAKING_RULE: Rule = rule(
    "construction-convention",
    "A component that is constructed where others have it injected or use its factory.",
    "\
It then misses the settings, the life cycle and the test doubles that the others get. Injection by \
field among constructors, or the reverse, counts too.

Not reported: tests, and files that wire things up, such as `main` and `config`.",
    |context| detect(context, &[Topic::Making, Topic::Injection]),
);

/// One choice of the change, with those of comparable code.
struct Case<'a, 'r> {
    context: &'a Context<'a>,
    corpus: &'a Corpus<'a>,
    site: &'a Site<'a>,
    question: Question,
    tallies: Tallies<'a, 'r>,
    overview: &'r Overview<'a>,
}

/// What holds for the whole change, worked out once for all its choices.
#[derive(Default)]
struct Overview<'a> {
    /// What each error type of the changed files extends.
    error_parents: FxHashMap<&'a str, &'a str>,
    /// Whether the change replaces a way.
    migrations: RefCell<FxHashMap<(Question, u32), bool>>,
    trends: RefCell<FxHashMap<(Question, Among), Option<Trend>>>,
}

impl<'a> Overview<'a> {
    fn of(context: &'a Context<'a>) -> Self {
        let mut overview = Self::default();
        let seen = context.sources().flat_map(|it| it.1.sightings());
        for it in seen.filter(|it| it.topic == Topic::ErrorParent) {
            overview.error_parents.entry(&it.group).or_insert(&it.value);
        }
        overview
    }
}

fn detect(context: &Context<'_>, topics: &[Topic]) -> Vec<Problem> {
    let is_pinned = !context.config.conventions.pins.is_empty();
    let mut sites = if is_pinned || !context.change.base.is_empty() {
        new_sites(context, topics)
    } else {
        Vec::new()
    };
    sites.retain(is_open);
    drop_debug_prints(&mut sites);
    if sites.is_empty() {
        return Vec::new();
    }
    // One finding for a choice in a file, but one for each name.
    let mut alike: BTreeMap<_, Vec<&Site>> = BTreeMap::new();
    for site @ Site { document, seen, .. } in &sites {
        let name = matches!(seen.topic, Topic::Case | Topic::Suffix | Topic::Prefix)
            .then(|| document.slice(seen.span));
        // The narrowest kind speaks first.
        let is_general = seen.group == "type" || seen.group.starts_with(['*', '~']);
        alike
            .entry((&document.path, seen.topic, (is_general, &seen.group), &seen.value, name))
            .or_default()
            .push(site);
    }
    let (corpus, mut found) = (Corpus::of_base(context), Vec::<(ConventionKind, Problem)>::new());
    let (overview, mut told) = (Overview::of(context), FxHashSet::default());
    for &topic in topics {
        let groups = FxHashSet::from_iter(
            sites.iter().filter(|it| it.seen.topic == topic).map(|it| hash_text(&it.seen.group)),
        );
        let census = Census::new(&corpus, topic, groups);
        for sites in alike.values().filter(|it| it[0].seen.topic == topic) {
            let Site { document, seen, .. } = sites[0];
            let Some(question) = Question::of(document, seen) else { continue };
            if topic < Topic::FileCase && told.contains(&(document.path.as_str(), seen.span)) {
                continue;
            }
            let (tallies, overview) = (census.tallies(question), &overview);
            let case =
                Case { context, corpus: &corpus, site: sites[0], question, tallies, overview };
            let Some(mut problem) = case.judge().or_else(|| case.odd_error()) else { continue };
            told.insert((document.path.as_str(), problem.span));
            for more in sites[1..].iter().take(3) {
                problem = problem.see(document, more.seen.span, "here too");
            }
            found.push((phrasing::kind(seen), problem));
        }
    }
    // A file can move only once a round.
    let mut moved = std::collections::BTreeSet::new();
    for fix in found.iter_mut().map(|it| &mut it.1.fix) {
        fix.take_if(|it| it.moves.keys().any(|path| !moved.insert(path.clone())));
    }
    ours(context, found)
}
