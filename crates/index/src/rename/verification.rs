//! Resolves the renamed code again: every name that was or is involved must mean what it did.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use afterpass_protocol::{RefusalKind, Result};
use afterpass_syntax::Span;
use afterpass_workspace::Snapshot;
use rayon::prelude::*;

use super::edits::Edits;
use super::{Refusals, Subject, described};
use crate::referee::{self, Ruling};
use crate::{
    Document, Index, Progress, Question, Reader, Referee, Resolution, Resolver, Spot, Symbol,
};

/// What the names that start at one offset mean.
#[derive(Default)]
struct Meaning {
    /// Each by the path and offset of its name before the rename.
    symbols: BTreeSet<(String, u32)>,
    is_missing: bool,
    description: Option<String>,
}

pub fn compare(
    subject: &Subject<'_>,
    edits: &Edits,
    candidate: &Snapshot,
    progress: Progress<'_>,
    referee: &mut Referee,
    refusals: &mut Refusals,
) -> Result<()> {
    let family = subject.target.family();
    let named = subject.with_old.sources.iter().chain(&subject.with_new.sources);
    let documents: BTreeMap<&str, &Arc<Document>> = (named.chain(edits.documents()))
        .filter(|it| it.language.is_some_and(|language| language.family == family))
        .map(|it| (&*it.path, it))
        .collect();
    // Parsed apart, so that text which may never be written is not stored.
    let cache = subject.reader.cache;
    let paths: Vec<&str> = documents.keys().map(|path| edits.new_path(path)).collect();
    let parsed = paths.par_iter().filter_map(|path| cache.document(candidate, path).ok());
    let reader = Reader { snapshot: candidate, ..subject.reader };
    let index = Index::build(reader, &[family], parsed.collect::<Vec<_>>(), progress)?;
    let resolver = Resolver::new(&index);

    for (path, before) in documents {
        let after = index.document(edits.new_path(path));
        let Some(after) = after.filter(|it| it.facts.errors.len() <= before.facts.errors.len())
        else {
            let message = format!("{path} would no longer parse");
            refusals.of(RefusalKind::InvalidName, &subject.target, message);
            continue;
        };
        compare_tests(before, &after, subject, refusals);
        let old_meanings = meanings(subject, subject.resolver, before, &Edits::default());
        let mut new_meanings = meanings(subject, &resolver, &after, edits);
        for (start, was) in old_meanings {
            if referee.rulings.contains_key(&Spot::of(before, Span { start, end: start })) {
                continue;
            }
            let is = new_meanings.remove(&start).unwrap_or_default();
            // A use that was renamed by hand beforehand comes to mean the symbol, as it should.
            if was.symbols != is.symbols && !was.is_missing {
                let message = match (was.description, is.description) {
                    (Some(was), Some(is)) => format!("this would mean {is} instead of {was}"),
                    (None, Some(is)) => format!("this would come to mean {is}"),
                    (was, None) => format!("this would no longer mean {}", was.unwrap_or_default()),
                };
                let names = before.model().references_in(Span { start, end: start + 1 });
                let name = names.first().map_or(Span { start, end: start }, |it| it.name);
                refusals.at(RefusalKind::Capture, before, name, message);
            }
        }
    }
    compare_rulings(subject, edits, (candidate, &resolver), referee, refusals)
}

/// Whoever settled a use must give the same answer about the renamed code.
fn compare_rulings(
    subject: &Subject<'_>,
    edits: &Edits,
    (candidate, resolver): (&Snapshot, &Resolver<'_>),
    referee: &mut Referee,
    refusals: &mut Refusals,
) -> Result<()> {
    let afterwards = |Ruling { usage, .. }: &Ruling| {
        let was = (&*usage.document.path, usage.reference.name.start);
        let after = resolver.index.document(edits.new_path(was.0))?;
        let mut names = after.model().references.iter().map(|it| it.name);
        Some(Spot::of(&after, names.find(|it| edits.origin(&after.path, it.start) == was)?))
    };
    let spots = Vec::from_iter(referee.rulings.values().map(afterwards));
    let asked = Vec::from_iter(spots.iter().flatten().cloned());
    let opinions = referee.ask(Some(candidate), Question::Definition, &asked)?;
    let place = |it: &Symbol| (it.document.path.clone(), it.declaration().name.start);
    let origin = |(path, start): (String, u32)| {
        let (path, start) = edits.origin(&path, start);
        (path.to_owned(), start)
    };
    for (Ruling { usage, source, meant, .. }, spot) in referee.rulings.values().zip(spots) {
        let opinion = spot.and_then(|spot| opinions.get(&spot));
        let now = opinion.and_then(|it| referee::symbols(resolver, it, &[]));
        let was = BTreeSet::from_iter(meant.iter().map(place));
        let (reason, message) = match now {
            Some(now) if was == now.iter().map(place).map(origin).collect() => continue,
            Some(now) => {
                let other = now.first().map_or("something of a library's".to_owned(), described);
                (
                    RefusalKind::Capture,
                    format!("{source} says that this would come to mean {other}"),
                )
            }
            None => (
                RefusalKind::UnknownUse,
                format!("{source} does not say what this would mean beside `{}`", subject.new),
            ),
        };
        refusals.at(reason, &usage.document, usage.reference.name, message);
    }
    Ok(())
}

/// By the offsets before `edits`.
fn meanings(
    subject: &Subject<'_>,
    resolver: &Resolver<'_>,
    document: &Arc<Document>,
    edits: &Edits,
) -> BTreeMap<u32, Meaning> {
    let mut meanings: BTreeMap<u32, Meaning> = BTreeMap::new();
    for reference in &document.model().references {
        let name = document.slice(reference.name);
        if !subject.with_old.is_spelling(name) && !subject.with_new.is_spelling(name) {
            continue;
        }
        let meaning = meanings.entry(edits.origin(&document.path, reference.name.start).1);
        let meaning = meaning.or_default();
        let symbols = match resolver.resolve(document, reference.expression) {
            Resolution::Resolved(symbol) => vec![symbol],
            Resolution::Ambiguous(symbols) => symbols,
            Resolution::External(name) | Resolution::Module(name) => {
                meaning.description = Some(format!("`{name}`"));
                continue;
            }
            Resolution::Missing(_) => {
                meaning.is_missing = true;
                continue;
            }
            Resolution::Unknown => continue,
        };
        for symbol in symbols {
            let (path, start) =
                edits.origin(&symbol.document.path, symbol.declaration().name.start);
            meaning.symbols.insert((path.to_owned(), start));
            meaning.description = Some(described(&symbol));
        }
    }
    meanings
}

/// Test runners go by names.
fn compare_tests(
    before: &Document,
    after: &Document,
    subject: &Subject<'_>,
    refusals: &mut Refusals,
) {
    for (was, is) in before.facts.definitions.iter().zip(&after.facts.definitions) {
        if was.is_test != is.is_test && before.is_test && before.slice(was.name) == subject.old() {
            let change = if was.is_test { "no longer" } else { "then" };
            let message = format!("it would {change} run as a test");
            refusals.at(RefusalKind::ImplicitUse, before, was.name, message);
        }
    }
}
