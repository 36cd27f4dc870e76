//! How far a change reaches: the symbols that it changed, their callers, and the tests above those.

mod changed;

use std::collections::BTreeSet;
use std::sync::Arc;

use afterpass_protocol::{
    self as protocol, CallingSymbol, ChangedSymbol, Impact, Result, SymbolChange,
};
use afterpass_syntax::{DeclarationId, Family, Language};
use afterpass_workspace::Change;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::describe::{self, Holder};
use crate::{Certainty, Index, Progress, Reader, Resolver, Symbol, references};

const MAX_FILES: usize = 500;
const MAX_SYMBOLS: usize = 200;
/// How many callers may lie between a symbol and a test.
const MAX_DEPTH: usize = 8;
/// All searches together look into this many files, each counted every time.
const MAX_FILE_VISITS: usize = 10_000;
/// A name in more files than this would take the others' share.
const MAX_FILES_PER_NAME: usize = 1_000;
/// Of one symbol's callers, and of its tests.
const MAX_LISTED: usize = 50;
const MAX_TESTS: usize = 1_000;

type Key = (String, DeclarationId);

fn key(symbol: &Symbol) -> Key {
    (symbol.document.path.clone(), symbol.id)
}

#[derive(Default)]
struct Users {
    callers: Vec<(Holder, CallingSymbol)>,
    unknown: usize,
}

/// `head` reads the change's head.
pub fn impact(change: &Change, head: Reader<'_>, progress: Progress<'_>) -> Result<Impact> {
    let mut limits = BTreeSet::new();
    let mut changed = changed_symbols(change, head, &mut limits);
    if changed.len() > MAX_SYMBOLS {
        let total = changed.len();
        limits.insert(format!("Only {MAX_SYMBOLS} of {total} changed symbols are listed."));
        changed.sort_by_key(|(it, change)| (it.is_test_code(), *change != SymbolChange::Modified));
        changed.truncate(MAX_SYMBOLS);
    }
    let present = changed.iter().filter(|(_, change)| *change != SymbolChange::Removed);
    let present: Vec<Symbol> = present.map(|(symbol, _)| symbol.clone()).collect();
    let families = Family::ALL.into_iter().filter(|&it| present.iter().any(|s| s.family() == it));
    let documents = present.iter().map(|symbol| Arc::clone(&symbol.document));
    let index = Index::build(head, &Vec::from_iter(families), documents, progress)?;
    let graph = users_above(&Resolver::new(&index), present, progress, &mut limits);

    let (mut symbols, mut all_tests) = (Vec::new(), Vec::new());
    for (symbol, change) in changed {
        let users = graph.get(&key(&symbol)).filter(|_| change != SymbolChange::Removed);
        let callers = users.iter().flat_map(|it| &it.callers).map(|(_, caller)| caller.clone());
        let mut callers: Vec<CallingSymbol> = callers.collect();
        let mut tests = users.map(|users| tests_above(&graph, users)).unwrap_or_default();
        all_tests.extend(tests.iter().cloned());
        if callers.len().max(tests.len()) > MAX_LISTED {
            limits.insert(format!("At most {MAX_LISTED} callers and tests are listed a symbol."));
            callers.truncate(MAX_LISTED);
            tests.truncate(MAX_LISTED);
        }
        let unknown_uses = users.map_or(0, |users| users.unknown);
        let symbol = describe::symbol(&symbol);
        symbols.push(ChangedSymbol { symbol, change, callers, tests, unknown_uses });
    }
    all_tests.sort_by(|a, b| (&a.file, a.line, a.column).cmp(&(&b.file, b.line, b.column)));
    all_tests.dedup();
    if all_tests.len() > MAX_TESTS {
        limits.insert(format!("Only {MAX_TESTS} of {} tests are listed.", all_tests.len()));
        all_tests.truncate(MAX_TESTS);
    }
    Ok(Impact { symbols, tests: all_tests, limits: limits.into_iter().collect() })
}

fn changed_symbols(
    change: &Change,
    head: Reader<'_>,
    limits: &mut BTreeSet<String>,
) -> Vec<(Symbol, SymbolChange)> {
    let mut files: Vec<_> = change.files.iter().collect();
    files.retain(|it| it.path.iter().chain(&it.old_path).any(|it| Language::of_path(it).is_some()));
    if files.len() > MAX_FILES {
        limits.insert(format!("Only {MAX_FILES} of {} changed files were compared.", files.len()));
        files.truncate(MAX_FILES);
    }
    let compared = files.par_iter().filter_map(|file| {
        let read = |snapshot, path: &Option<String>| {
            path.as_ref().map(|path| head.cache.document(snapshot, path)).transpose().ok()
        };
        let (before, after) =
            (read(&change.base, &file.old_path)?, read(&change.head, &file.path)?);
        Some(changed::symbols(before.as_ref(), after.as_ref()))
    });
    compared.flatten_iter().collect()
}

/// Level by level, so that every symbol has its direct callers before any budget runs out.
fn users_above(
    resolver: &Resolver<'_>,
    mut level: Vec<Symbol>,
    progress: Progress<'_>,
    limits: &mut BTreeSet<String>,
) -> FxHashMap<Key, Users> {
    let (mut graph, mut visits) = (FxHashMap::<Key, Users>::default(), 0);
    for _ in 0..=MAX_DEPTH {
        let mut next = Vec::new();
        for symbol in level {
            if graph.contains_key(&key(&symbol)) {
                continue;
            }
            let files = files_to_search(resolver, &symbol);
            if files > MAX_FILES_PER_NAME {
                limits.insert(format!("`{}` is too common a name to follow.", symbol.name()));
                continue;
            }
            visits += files;
            if visits > MAX_FILE_VISITS || !progress(0, 0) {
                limits.insert(format!("The search stopped after {} symbols.", graph.len()));
                return graph;
            }
            let users = users_of(resolver, &symbol);
            next.extend(users.callers.iter().filter_map(|(holder, _)| match holder {
                Holder::Symbol(caller) => Some(caller.clone()),
                _ => None,
            }));
            graph.insert(key(&symbol), users);
        }
        level = next;
    }
    if level.iter().any(|symbol| !graph.contains_key(&key(symbol))) {
        limits.insert(format!("Callers were followed only {MAX_DEPTH} levels up."));
    }
    graph
}

fn files_to_search(resolver: &Resolver<'_>, symbol: &Symbol) -> usize {
    let is_constructor = symbol.kind() == afterpass_syntax::DeclarationKind::Constructor;
    let named = symbol.parent().filter(|_| is_constructor).unwrap_or_else(|| symbol.clone());
    resolver.index.mentions(symbol.family(), named.name()).len()
}

fn users_of(resolver: &Resolver<'_>, symbol: &Symbol) -> Users {
    let mut uses = references::uses_with_dispatch(resolver, symbol, resolver.usages(symbol));
    uses.retain(|(usage, _)| !usage.reference.is_import);
    let all = uses.len();
    uses.retain(|(usage, _)| usage.certainty != Certainty::Unknown);
    let mut callers = references::callers(&uses);
    callers.retain(|(holder, _)| !matches!(holder, Holder::Symbol(caller) if caller == symbol));
    Users { callers, unknown: all - uses.len() }
}

/// Nearest first.
fn tests_above(graph: &FxHashMap<Key, Users>, start: &Users) -> Vec<protocol::Symbol> {
    let (mut tests, mut queue) = (Vec::new(), std::collections::VecDeque::from([start]));
    let mut seen = FxHashSet::default();
    while let Some(users) = queue.pop_front() {
        for (holder, CallingSymbol { symbol, .. }) in &users.callers {
            match holder {
                _ if !seen.insert((&symbol.file, symbol.line, symbol.column, symbol.kind)) => {}
                Holder::Test(test) => tests.push(test.clone()),
                Holder::Symbol(caller) => queue.extend(graph.get(&key(caller))),
                Holder::TopLevel(_) => {}
            }
        }
    }
    tests
}
