use std::sync::Arc;

use afterpass_index::habits::{Sighting, Topic, literal_at, literal_key};
use afterpass_index::{Document, Mention, Place, Reach, Resolver, Symbol};
use afterpass_protocol::{Category, ConventionKind, Fix, Related, Safety, Severity};
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Names, Span, TokenClass, hash_text};
use rustc_hash::FxHashMap;

use super::{comparisons, judged, ours};
use crate::context::Context;
use crate::conventions::corpus::{Corpus, Question};
use crate::novelty::take;
use crate::phrases::name_parts;
use crate::problem::Problem;
use crate::rules::duplicates::naming;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "bare-literal",
    category: Category::Convention,
    severity: Severity::Medium,
    summary: "A string or a number that the project has a constant for, and uses it.",
    explanation: "\
When the constant changes, this place will not. The constant must be used three times or more, and \
the bare value hardly ever. The fix swaps it in, with its import.

Values can be equal by chance. So a plain word or a small number is reported only where the words of \
the constant's name stand near it, and is otherwise `low`, or not reported. Tests are held to what tests do.",
    detector: Detector::Change(detect),
};

const FEWEST_USES: u32 = 3;
const MOST_FILES_READ: usize = 6;
/// They say nothing of what a constant is for.
const FILLERS: Names =
    Names("default max min the name value key type id of ms millis seconds secs");

pub struct Usage {
    pub named: u32,
    pub total: u32,
    pub statement: String,
    pub examples: Vec<Related>,
}

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let literals = |document: &Arc<Document>, lines: &std::ops::Range<u32>| {
        let tokens = document.facts.token_range(document.span_of_lines(lines.clone()));
        let mut found = Vec::from_iter(tokens.filter_map(|at| literal_at(document, at)));
        // A product's factors are no values of their own.
        found.dedup_by(|next, product| product.1.contains(next.1));
        found
    };
    let mut removed: FxHashMap<String, usize> = FxHashMap::default();
    for (file, base) in context.files.iter().filter_map(|file| Some((file, file.base.as_ref()?))) {
        file.hunks
            .iter()
            .flat_map(|it| literals(base, &it.old))
            .for_each(|it| *removed.entry(it.0).or_default() += 1);
    }
    let mut added = Vec::new();
    for (file, head) in judged(context).filter(|_| !context.change.base.is_empty()) {
        let is_named = |span: Span| {
            head.sightings().iter().any(|it| {
                it.topic == Topic::Constant && head.line_of(it.span) == head.line_of(span)
            })
        };
        let new = file
            .hunks
            .iter()
            .flat_map(|it| literals(head, &it.new))
            .filter(|it| !take(&mut removed, &it.0) && !is_named(it.1));
        added.extend(new.map(|(value, span)| (head, value, span)));
    }
    let compared = comparisons::bare(context);
    added.retain(|(document, _, span)| {
        !compared.iter().any(|it| it.1.document.path == document.path && it.1.span == *span)
    });
    if added.is_empty() {
        return ours(context, compared);
    }
    let (corpus, values) = (
        Corpus::of_base(context),
        rustc_hash::FxHashSet::from_iter(added.iter().map(|it| hash_text(&it.1))),
    );
    let (survey, resolver) =
        (corpus.survey(Topic::Constant, &|it| values.contains(&it)), Resolver::new(&context.index));
    let problem = |(document, value, span): (&Arc<Document>, String, Span)| {
        let question = Question {
            family: document.language?.family,
            topic: Topic::Constant,
            group: hash_text(&value),
            in_test: document.is_test_code(span),
        };
        // Tests may have constants of their own, beside those of production code.
        let homes = [question]
            .into_iter()
            .chain(question.in_test.then_some(Question { in_test: false, ..question }));
        let rows = homes
            .flat_map(|home| survey.get(&home).into_iter().flatten().map(move |row| (home, *row)));
        let candidates = rows
            .take(MOST_FILES_READ)
            .filter_map(|(home, row)| corpus.sighting(home, row))
            .filter_map(|(home, seen)| {
                let (now, is_near) =
                    (context.index.document(&home.path)?, is_about(document, span, &seen));
                let name = now
                    .sightings()
                    .iter()
                    .find(|it| {
                        (it.topic, &it.group, &it.value) == (seen.topic, &seen.group, &seen.value)
                    })?
                    .span;
                let symbol = Symbol::named_at(&now, name).filter(|it| {
                    resolver.reach(it, document, span.start) == Reach::Open && !is_reassigned(it)
                })?;
                let is_at_home = value.len() >= 4
                    && !value.starts_with('"')
                    && document.uses_of(&seen.value).len() >= FEWEST_USES as usize;
                let is_telling = is_near
                    || is_at_home
                    || is_distinctive(&value)
                    || document.slice(span).contains('*')
                        && is_spelt_alike(&now, name, document.slice(span));
                (is_telling || value.starts_with('"') && !question.in_test).then_some(())?;
                Some((is_near, is_telling, symbol, usage(&corpus, &home, &seen, question.in_test)?))
            });
        let mut candidates = Vec::from_iter(candidates);
        candidates.sort_by_key(|it| (it.0, it.3.named));
        let (is_near, is_telling, symbol, usage) = candidates.pop()?;
        let (name, is_only) =
            (symbol.qualified_name(), candidates.iter().all(|it| is_near && !it.0));
        // A literal takes the type that is wanted of it, and a constant has its own.
        let is_typed = match symbol.family() {
            Family::Go => symbol.declaration().declared_type.is_some(),
            Family::Jvm | Family::Rust => !value.starts_with('"'),
            Family::Python | Family::JavaScript => false,
        };
        // A test may spell a value out to pin it.
        let is_pinned = question.in_test && !symbol.is_test_code();
        let safety = if is_telling && !is_pinned && is_only && !is_typed {
            Safety::Safe
        } else {
            Safety::Suggested
        };
        // A member of an enum is not its value.
        let is_enum = symbol.parent().is_some_and(|it| {
            it.kind() == DeclarationKind::Enum
                || it.family() == Family::Python && !it.declaration().supertypes.is_empty()
        });
        let edits = (is_a_value(document, span) && !is_enum)
            .then(|| naming(context, &resolver, document, span, &symbol))
            .flatten();
        let problem = Problem::at(document, span)
            .says(
                format!("{} is the value of {name}.", document.slice(span)),
                usage.statement,
                format!("Use {name}."),
            )
            .see(&symbol.document, symbol.declaration().name, "its definition")
            .rated(if is_telling && !is_pinned { Severity::Medium } else { Severity::Low })
            .with_fix(edits.map(|it| Fix::new(it, safety)));
        Some((
            ConventionKind::Constants,
            Problem { related: [problem.related.clone(), usage.examples].concat(), ..problem },
        ))
    };
    ours(context, added.into_iter().filter_map(problem).chain(compared).collect())
}

/// `None` unless the project names it by habit.
pub fn usage(
    corpus: &Corpus,
    home: &Arc<Document>,
    constant: &Sighting,
    in_test: bool,
) -> Option<Usage> {
    let (family, name, value) = (home.language?.family, &constant.value, &constant.group);
    let files = |key| {
        let found =
            corpus.index.lookup(family, key).into_iter().filter(|it| it.1.contains(Mention::CODE));
        Vec::from_iter(found.map(|it| it.0.path).filter(|it| corpus.standing(it) == Some(in_test)))
    };
    // Past the first few files, each counts once, unread.
    let count = |paths: &[&str], within: &dyn Fn(&Document) -> Vec<Span>| {
        let read = paths.iter().take(MOST_FILES_READ).filter_map(|it| corpus.document(it));
        let places = read.flat_map(|it| {
            Vec::from_iter(
                within(&it)
                    .into_iter()
                    .filter(|span| it.is_test_code(*span) == in_test)
                    .map(|span| (it.path.clone(), it.line_of(span))),
            )
        });
        let places = Vec::from_iter(places);
        ((places.len() + paths.len().saturating_sub(MOST_FILES_READ)) as u32, places)
    };
    let (named, mut places) = count(&files(hash_text(name)), &|it| {
        it.uses_of(name)
            .iter()
            .filter(|it| matches!(it.place, Place::Code | Place::Member))
            .map(|it| it.span)
            .collect()
    });
    // Most small numbers and words in other code mean something else.
    let (bare, _) = count(&files(literal_key(value)), &|it| {
        let equal = (0..it.facts.tokens.len())
            .filter_map(|at| literal_at(it, at))
            .filter(|it| it.0 == *value);
        let is_own =
            |span: &Span| it.path == home.path && it.line_of(*span) == home.line_of(constant.span);
        equal
            .map(|it| it.1)
            .filter(|span| {
                !is_own(span) && (value.starts_with('"') || is_about(it, *span, constant))
            })
            .collect()
    });
    places.sort();
    places.dedup_by(|a, b| a.0 == b.0 && a.1 == b.1);
    let examples = places
        .into_iter()
        .take(2)
        .map(|(file, line)| Related { file, line, note: "an example".into() })
        .collect();
    let total = named + bare;
    let statement = format!("{named} of {total} places that need {value} write {name}.");
    (named >= FEWEST_USES && named * 5 >= total * 4).then_some(Usage {
        named,
        total,
        statement,
        examples,
    })
}

/// One product is hardly written like another by chance.
fn is_spelt_alike(home: &Document, name: Span, product: &str) -> bool {
    home.text.line(home.line_of(name)).replace(' ', "").contains(&product.replace(' ', ""))
}

fn is_distinctive(value: &str) -> bool {
    match value.strip_prefix('"') {
        Some(text) => {
            text.len() > 5
                && text.contains(['.', '/', '-', '_', ':', ' '])
                && !text.eq_ignore_ascii_case("utf-8\"")
        }
        None => {
            value.trim_end_matches('0').len() > 3
                && !value.starts_with("0x")
                && !value
                    .parse()
                    .is_ok_and(|it: u64| it.is_power_of_two() || (it + 1).is_power_of_two())
        }
    }
}

/// Whether the line, or its function's name, has every telling word of the constant's name.
fn is_about(document: &Document, span: Span, constant: &Sighting) -> bool {
    let own = name_parts(&constant.group);
    let words = Vec::from_iter(
        name_parts(&constant.value).into_iter().filter(|it| !FILLERS.has(it) && !own.contains(it)),
    );
    let near = document
        .tokens_of_lines(document.lines_of(span))
        .iter()
        .filter(|it| it.is_name())
        .map(|it| it.span);
    let near = near.chain(document.facts.enclosing_function(span).map(|it| it.name));
    let near = Vec::from_iter(near.flat_map(|it| name_parts(document.slice(it))));
    !words.is_empty()
        && words.iter().all(|word| {
            near.iter().any(|it| word.trim_end_matches('s') == it.trim_end_matches('s'))
        })
}

/// Whether it is given another value somewhere in its file.
fn is_reassigned(constant: &Symbol) -> bool {
    let (document, name) = (&constant.document, constant.name());
    let mut references = document.model().references.iter();
    constant.is(Modifiers::REASSIGNED)
        || document.model().named_in(constant.declaration().scope, name).count() > 1
        || references.any(|it| it.is_write && document.slice(it.name) == name)
}

/// As opposed to a key, a pattern, a type or a format, where a name would mean something else.
fn is_a_value(document: &Document, span: Span) -> bool {
    let (tokens, at) = (&document.facts.tokens, document.facts.token_range(span).start);
    let text = |at: usize| tokens.get(at).map_or("", |it| document.slice(it.span));
    let (before, line) =
        (text(at.wrapping_sub(1)), document.text.line(document.line_of(span)).trim_start());
    let is_attribute =
        before == "=" && tokens[at - 1].span.end == span.start && document.path.ends_with('x');
    let is_special = ["case ", "type ", "export type ", "#["].iter().any(|it| line.starts_with(it))
        || line.contains("Literal[")
        || text(at.wrapping_sub(2)) == "!";
    let is_key = text(at + 1) == ":" && matches!(before, "," | "{")
        || tokens.get(at + 1).is_some_and(|it| it.class == TokenClass::Text);
    Names("( [ , = := == != === !== < > <= >= return + - / :").has(before)
        && !(is_attribute || is_special || is_key)
}
