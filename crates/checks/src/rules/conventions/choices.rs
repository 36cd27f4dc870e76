//! The rules for choices of which a project makes one: an error type, a library, a name, a place.

use std::collections::BTreeMap;

use afterpass_index::habits::{
    CONSTRUCTED, INJECTED, STANDARD_WAY, Sighting, Topic, is_wrapper_name, last_word,
};
use afterpass_index::{Mention, Resolver, Symbol, paths};
use afterpass_protocol::{Category, ConventionKind, Related, Severity};
use afterpass_syntax::{Family, Names, hash_text};
use afterpass_workspace::CONFIG_FILE;

use super::{Site, moving, new_sites, ours, renaming};
use crate::context::Context;
use crate::conventions::competition::is_library;
use crate::conventions::corpus::{Corpus, Question, Row, is_standard_error};
use crate::conventions::migration::{Trend, trend};
use crate::conventions::of_paths::BESIDE;
use crate::conventions::phrasing::{self, Spelt, is_advisable};
use crate::conventions::tally::{Among, Tally, Way};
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
The jobs are logging, HTTP, JSON, time, configuration, assertions, mocks and the test framework. A \
library that is new to the project is reported once three files use another. A wrapper itself may use what it wraps.",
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

/// What a language or a protocol asks for by name.
const DEMANDED: Names = Names(
    "NotImplemented* Unsupported* Assertion* Stop* SystemExit KeyboardInterrupt *Cancel* Interrupted* AttributeError",
);
const WIRING: Names = Names(
    "main app config configuration factory factories container module wire setup bootstrap dependencies deps provider providers application",
);
const FEWEST_USERS: usize = 3;

fn detect(context: &Context<'_>, topics: &[Topic]) -> Vec<Problem> {
    let is_pinned = !context.config.conventions.pins.is_empty();
    let mut sites = if is_pinned || !context.change.base.is_empty() {
        new_sites(context, topics)
    } else {
        Vec::new()
    };
    sites.retain(is_open);
    if sites.is_empty() {
        return Vec::new();
    }
    // One finding for a choice in a file, but one for each name.
    let mut alike: BTreeMap<_, Vec<&Site>> = BTreeMap::new();
    for site @ Site { document, seen, .. } in &sites {
        let name = matches!(seen.topic, Topic::Case | Topic::Suffix | Topic::Prefix)
            .then(|| document.slice(seen.span));
        // The narrowest kind speaks first.
        let is_general = seen.group == "type" || seen.group.starts_with('*');
        alike
            .entry((&document.path, seen.topic, (is_general, &seen.group), &seen.value, name))
            .or_default()
            .push(site);
    }
    let (corpus, mut found) = (Corpus::of_base(context), Vec::<(ConventionKind, Problem)>::new());
    for &topic in topics {
        let groups = rustc_hash::FxHashSet::from_iter(
            sites.iter().filter(|it| it.seen.topic == topic).map(|it| hash_text(&it.seen.group)),
        );
        let survey = if groups.is_empty() {
            continue;
        } else {
            corpus.survey(topic, &|it| groups.contains(&it))
        };
        for sites in alike.values().filter(|it| it[0].seen.topic == topic) {
            let Site { document, seen, .. } = sites[0];
            let Some(question) = Question::of(document, seen) else { continue };
            let rows = survey.get(&question).map_or(&[][..], Vec::as_slice);
            let is_told = found.iter().any(|(_, it)| {
                it.document.path == document.path && it.span == seen.span && topic < Topic::FileCase
            });
            let Some(mut problem) = (!is_told)
                .then(|| {
                    let case = Case { context, corpus: &corpus, site: sites[0], question, rows };
                    case.judge().or_else(|| case.broad_error())
                })
                .flatten()
            else {
                continue;
            };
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

/// Whether the choice was the author's to make at all.
fn is_open(Site { document, seen, .. }: &Site) -> bool {
    let (in_test, stem) = (seen.in_test || document.is_test, paths::module_name(&document.path));
    match seen.topic {
        Topic::Raise => !in_test && !DEMANDED.has(&seen.value),
        Topic::Cause | Topic::Text => !in_test && !is_advisable(seen),
        Topic::Job => {
            let is_for_tests = matches!(&*seen.group, "assertions" | "mocks" | "testing");
            is_for_tests == in_test
                && !is_wrapper_name(&seen.group, stem)
                && !is_wrapper_name(&seen.group, last_word(stem))
        }
        Topic::Making => {
            let is_wiring = WIRING.has(&last_word(paths::stem(&document.path)).to_lowercase());
            !in_test && seen.value == CONSTRUCTED && !is_wiring
        }
        Topic::Injection => !in_test,
        _ => true,
    }
}

struct Case<'a, 'r> {
    context: &'a Context<'a>,
    corpus: &'a Corpus<'a>,
    site: &'a Site<'a>,
    question: Question,
    rows: &'r [Row<'a>],
}

impl Case<'_, '_> {
    fn judge(&self) -> Option<Problem> {
        let Site { document, seen, .. } = self.site;
        let (value, kind) = (self.value(&seen.value), phrasing::kind(seen));
        let mut pins = self.context.config.conventions.pins.iter();
        if let Some(pin) = pins.rfind(|it| it.kind == kind && it.covers(&document.path)) {
            let usual = Sighting { value: pin.way.clone(), ..seen.clone() };
            let is_kept = self.value(&pin.way) == value
                || pin.way.eq_ignore_ascii_case(&seen.value)
                || self.is_imposed();
            let reason = pin.reason.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
            let place =
                Related { file: CONFIG_FILE.into(), line: pin.line, note: "the setting".into() };
            let is_about_it = seen.topic != Topic::Suffix
                || pin
                    .among
                    .as_ref()
                    .is_none_or(|it| seen.group.ends_with(it.trim_start_matches(['@', ':'])));
            return (!is_kept && is_about_it).then(|| {
                self.problem(
                    &usual,
                    format!("{CONFIG_FILE} pins {}.{reason}", pin.way),
                    vec![place],
                )
            });
        }
        let nearest = Tally::nearest(self.rows, seen.topic, &document.path, value);
        let Some(tally) = nearest.filter(|it| it.majority().is_some() || it.count(value) > 0)
        else {
            return self.newcomer(value);
        };
        let (way, note) = match trend(self.corpus, self.question, &tally) {
            Some(Trend::Towards(new)) if value == tally.ways[0].value => {
                (tally.way(new)?, " Recent commits have been moving to that.")
            }
            Some(Trend::Towards(new) | Trend::Beside(new)) if new == value => return None,
            _ => (tally.majority().filter(|it| it.value != value)?, ""),
        };
        let usual = Spelt::of(self.corpus, self.question, way, &document.path)
            .filter(|it| is_advisable(&it.seen))?;
        if self.is_excused(&usual.seen, way, &tally) || self.is_imposed() {
            return None;
        }
        let problem =
            self.problem(&usual.seen, usual.statement(way.count, &tally) + note, usual.examples);
        let is_files_habit =
            self.rows.iter().any(|it| it.path == document.path && it.value == value);
        // Nothing calls a test, and its name is read as a sentence.
        let is_a_tests = seen.group == "test" && seen.topic == Topic::Prefix;
        Some(if is_files_habit || is_a_tests {
            problem.rated(Severity::Low).with_fix(None)
        } else {
            problem
        })
    }

    /// The broadest error there is, where comparable code has several types and avoids that one.
    fn broad_error(&self) -> Option<Problem> {
        let Site { document, seen, .. } = self.site;
        if seen.topic != Topic::Raise
            || is_advisable(seen)
            || self
                .context
                .config
                .conventions
                .pins
                .iter()
                .any(|it| it.kind == ConventionKind::Errors)
        {
            return None;
        }
        let among =
            [Among::File(document.path.clone())].into_iter().chain(Among::around(&document.path));
        let tally = among
            .map(|it| Tally::of(self.rows, it))
            .find(Tally::has_enough)
            .filter(|it| !it.is_elsewhere(&document.path))?;
        let broad: u32 = ["Error", "Exception", "RuntimeException", "Throwable"]
            .map(|it| tally.count(hash_text(it)))
            .iter()
            .sum();
        let is_files_habit = self
            .rows
            .iter()
            .any(|it| it.path == document.path && it.value == hash_text(&seen.value));
        let usual = Spelt::of(self.corpus, self.question, &tally.ways[0], &document.path)
            .filter(|_| broad * 10 <= tally.total && !is_files_habit)?;
        let evidence = format!(
            "{} of {} errors made{} are of a specific type.",
            tally.total - broad,
            tally.total,
            phrasing::place(&tally)
        );
        let (claim, remedy) = (
            format!("This error is a bare {}, where the project's are specific.", seen.value),
            format!("Use one such as {}.", usual.seen.value),
        );
        Some(Problem { claim, remedy, ..self.problem(&usual.seen, evidence, usual.examples) })
    }

    /// An error that the change declares counts for its root too.
    fn value(&self, word: &str) -> u32 {
        if self.question.topic != Topic::Raise {
            return hash_text(word);
        }
        let parent = |name: &&str| {
            let mut declared = self.context.sources().flat_map(|it| it.1.sightings());
            let parent = declared.find(|it| it.topic == Topic::ErrorParent && it.group == *name);
            parent.map(|it| &*it.value).filter(|it| !is_standard_error(hash_text(it)))
        };
        self.corpus.root_of(hash_text(
            std::iter::successors(Some(word), parent).take(12).last().unwrap_or(word),
        ))
    }

    /// A library that no file used, for a job that has one. If it has several, a person chooses.
    fn newcomer(&self, value: u32) -> Option<Problem> {
        let Site { document, seen, .. } = self.site;
        let tally = Tally::of(self.rows, Among::Folder(String::new()));
        let way = tally.ways.first().filter(|it| {
            seen.topic == Topic::Job
                && is_library(seen)
                && tally.count(value) == 0
                && it.rows.len() >= FEWEST_USERS - 1
        })?;
        let (choice, ways) = phrasing::choice(self.corpus, self.question, &tally, &document.path)?;
        let usual = ways.iter().find(|it| is_advisable(&it.seen))?;
        if tally.total < FEWEST_USERS as u32 || self.is_migrating(way) {
            return None;
        }
        if way.count * 4 >= tally.total * 3 && way.value == hash_text(&usual.seen.value) {
            return Some(self.problem(
                &usual.seen,
                usual.statement(way.count, &tally),
                usual.examples.clone(),
            ));
        }
        let examples = ways.iter().filter_map(|it| {
            Some(Related { note: it.seen.value.clone(), ..it.examples.first()?.clone() })
        });
        let problem = self.problem(&usual.seen, choice, examples.collect());
        Some(Problem {
            claim: format!(
                "{} is one more way for {}, where the project is split already.",
                seen.value, seen.group
            ),
            remedy: format!("Choose one of them, and pin it in {CONFIG_FILE}."),
            ..problem.rated(Severity::Low)
        })
    }

    /// Whether the change itself replaces the usual way.
    fn is_migrating(&self, usual: &Way) -> bool {
        let has = |document: &Option<std::sync::Arc<afterpass_index::Document>>| {
            let seen = document.iter().flat_map(|it| it.sightings());
            let seen = seen.filter(|it| {
                (it.topic, hash_text(&it.group)) == (self.question.topic, self.question.group)
            });
            seen.filter(|it| self.value(&it.value) == usual.value).count()
        };
        self.context
            .files
            .iter()
            .filter(|it| it.head.is_some() && has(&it.head) < has(&it.base))
            .count()
            >= 2
    }

    fn is_excused(&self, usual: &Sighting, way: &Way, tally: &Tally) -> bool {
        let Site { document, seen, .. } = self.site;
        let is_standard = |it: &Sighting| is_standard_error(hash_text(&it.value));
        self.is_migrating(way)
            || match seen.topic {
                // A type of its own is for callers that have to tell it apart.
                Topic::Raise if usual.value == STANDARD_WAY => {
                    !matches!(&*seen.value, "errors" | "xerrors" | "anyhow")
                }
                Topic::Raise if is_standard(usual) => {
                    let is_files_rule =
                        matches!(tally.among, Among::File(_)) && way.count == tally.total;
                    !is_files_rule && is_advisable(seen)
                }
                // Namesakes share a name, not a prefix.
                Topic::Prefix
                    if (usual.span.end - usual.span.start) as usize == usual.value.len() =>
                {
                    true
                }
                // Any function or type is of these kinds, so only the closest are comparable.
                Topic::Prefix if seen.group == "function" => {
                    !matches!(tally.among, Among::File(_)) || way.count < tally.total
                }
                Topic::Suffix if seen.group == "type" => {
                    tally.among != Among::Folder(paths::folder(&document.path).to_owned())
                        || way.count < tally.total
                        || document.is_test
                        || document.slice(seen.span) != paths::stem(&document.path)
                }
                // It may wrap the usual one.
                Topic::Job => !is_library(seen) && is_wrapper_name(&seen.group, &seen.value),
                Topic::Making => {
                    let mut definers = self
                        .context
                        .index
                        .mentions(self.question.family, document.slice(seen.span))
                        .into_iter();
                    let is_own = definers.any(|it| it.1.contains(Mention::DEFINED));
                    let factory = usual.value.trim_end_matches("()").rsplit(['.', ':']).next();
                    !is_own
                        || usual.value != INJECTED
                            && document
                                .facts
                                .definitions
                                .iter()
                                .any(|it| Some(document.slice(it.name)) == factory)
                }
                Topic::Suffix | Topic::Prefix if !matches!(tally.among, Among::File(_)) => {
                    way.rows.iter().all(|it| it.path == way.rows[0].path)
                        || tally.total < 8 && way.count < tally.total
                }
                _ => false,
            }
    }

    /// Whether the name was chosen elsewhere: by a supertype, a library, or older code.
    fn is_imposed(&self) -> bool {
        let Site { document, seen, file } = self.site;
        if seen.topic == Topic::FileCase {
            let older = self
                .context
                .index
                .files
                .iter()
                .filter(|it| self.context.changed(it.path).is_none());
            let mut loads = older.flat_map(|it| &it.summary.loads);
            return loads.any(|it| paths::last_segment(&it.module) == paths::stem(&document.path));
        }
        if !matches!(seen.topic, Topic::Case | Topic::Suffix | Topic::Prefix) {
            return false;
        }
        let name = document.slice(seen.span);
        let mut around = document.facts.enclosing(seen.span);
        let (own, owner) = (around.next(), around.next());
        let is_hook = Names("setUp* tearDown* asyncSetUp asyncTearDown visit_* do_* findBy* findAllBy* countBy* existsBy* deleteBy*").has(name);
        let may_override = own
            .is_some_and(|it| it.is_callable() && it.used_implicitly && !it.is_test)
            && owner.is_some_and(|it| it.inherits || it.used_implicitly);
        // A Python method does not say that it overrides one of a library.
        let class = owner
            .filter(|_| self.question.family == Family::Python)
            .and_then(|it| Symbol::named_at(document, it.name));
        let is_foreign =
            |it: &_| Resolver::new(&self.context.index).resolve(document, *it).symbol().is_none();
        let may_override = may_override
            || own.is_some_and(|it| !it.is_test)
                && class.is_some_and(|it| it.declaration().supertypes.iter().any(is_foreign));
        let was_here = file.base.iter().any(|it| {
            !it.uses_of(name).is_empty()
                || it.facts.definitions.iter().any(|old| it.slice(old.name) == name)
        });
        let mut elsewhere = self.context.index.mentions(self.question.family, name).into_iter();
        is_hook
            || may_override
            || was_here
            || elsewhere.any(|(file, how)| {
                how != Mention::TEXT && self.context.changed(file.path).is_none()
            })
    }

    fn problem(&self, usual: &Sighting, evidence: String, related: Vec<Related>) -> Problem {
        let Site { document, seen, .. } = self.site;
        let (own, way, name) = (&*seen.value, &*usual.value, document.slice(seen.span));
        let file = paths::file_name(&document.path);
        let (renamed, target) = (
            renaming::new_name(seen, name, way),
            moving::destination(self.corpus, document, seen.topic, way, self.rows),
        );
        let (claim, remedy) = match seen.topic {
            Topic::Raise => (
                format!("This error is {own}, where the project's are {way}."),
                format!("Use {way}."),
            ),
            Topic::Cause => (
                "This error loses the one that caused it.".to_owned(),
                "Pass the cause on, as the examples do.".to_owned(),
            ),
            Topic::Job => (
                format!("This uses {own} for {}, where the project uses {way}.", seen.group),
                format!("Use {way}."),
            ),
            Topic::Text => (
                "This text is not translated.".to_owned(),
                "Give it a key and translate it, as the examples do.".to_owned(),
            ),
            Topic::Case => (
                format!("{name} is not in {way}."),
                format!("Rename it to {}.", renamed.as_deref().unwrap_or(way)),
            ),
            Topic::Suffix => (
                format!("{name} does not end in {way}, as its kind does."),
                format!("Give it a name that ends in {way}."),
            ),
            Topic::Prefix => (
                format!("{name} does not start with {way}, as its kind does."),
                format!("Give it a name that starts with {way}."),
            ),
            Topic::Receiver => (
                format!("This receiver is {name}, where the other methods say {way}."),
                format!("Rename it to {way}."),
            ),
            Topic::Making if way == INJECTED => (
                format!("{name} is constructed here, where the project injects it."),
                "Have it injected, as the examples do.".to_owned(),
            ),
            Topic::Making => {
                (format!("{name} is constructed here, past its factory."), format!("Use {way}."))
            }
            Topic::Injection => (
                format!("This is injected by {own}, where the project injects by {way}."),
                format!("Inject it by {way}."),
            ),
            _ => {
                let claim = match seen.topic {
                    Topic::FileCase => format!("The name {file} is not in {way}."),
                    Topic::TestName => {
                        format!("{file} is not named {way}, as the other tests are.")
                    }
                    _ if way == BESIDE => {
                        format!("{file} does not lie beside its code, as the other tests do.")
                    }
                    _ => format!("{file} does not lie under {way}, as the other tests do."),
                };
                (
                    claim,
                    target.as_ref().map_or("Follow the examples.".to_owned(), |it| {
                        format!("Move it to {it}.")
                    }),
                )
            }
        };
        let fix = match (renamed, target) {
            (Some(new), _) => renaming::fix(self.context, document, seen.span, &new),
            (_, Some(target)) => moving::fix(self.context, document, &target),
            _ => None,
        };
        let subject =
            if matches!(seen.topic, Topic::Case | Topic::Suffix | Topic::Prefix | Topic::Making) {
                name
            } else {
                own
            };
        let problem = Problem::at(document, seen.span)
            .identified_by(format!("{} {subject}", phrasing::kind(seen)));
        Problem { related, ..problem.says(claim, evidence, remedy).with_fix(fix) }
    }
}
