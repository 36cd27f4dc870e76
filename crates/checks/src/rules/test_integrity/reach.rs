//! Follows the calls of a test into its helpers, to see whether any of them asserts.

use std::rc::Rc;
use std::sync::Arc;

use afterpass_index::{Document, Index, Mention, Resolution, Resolver, Symbol, paths};
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Names, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::assertions::{self, Kind};
use super::reading::{Chain, Code, Words};
use crate::phrases::has_part;

const MOST_HELPERS: usize = 40;
const MOST_NAMESAKES: usize = 6;
/// A call with such a word may check something, for all that can be seen of it.
const CHECK_WORDS: Names = Names(
    "assert* check* verif* expect* validate ensure require must should compare snapshot golden \
     approve raises warns deprecated throws fail fails wait await eventually test tests tester",
);
/// Testing Library's queries and Playwright's actions fail if nothing is there.
const QUERIES: Names = Names("getBy* getAllBy* findBy* findAllBy* raise_for_status");

const PLAIN_MACROS: Names =
    Names("vec format* print* eprint* write* dbg json concat include_* todo matches");

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Asserts {
    No,
    Maybe,
    Yes,
}

pub struct Reach<'a> {
    index: &'a Index<'a>,
    resolver: Resolver<'a>,
    codes: FxHashMap<String, Rc<Code>>,
    visited: FxHashSet<(String, Span)>,
}

impl<'a> Reach<'a> {
    pub fn new(index: &'a Index<'a>) -> Self {
        Self {
            index,
            resolver: Resolver::new(index),
            codes: FxHashMap::default(),
            visited: FxHashSet::default(),
        }
    }

    /// What the name at `at` means. `code` must be of head.
    pub fn resolve(&self, code: &Code, at: usize) -> Resolution {
        let found = self.resolver.resolve_at(&code.document, code.span(at..at + 1).start);
        found.map_or(Resolution::Unknown, |(_, resolution)| resolution)
    }

    pub fn resolver(&self) -> &Resolver<'a> {
        &self.resolver
    }

    /// Whether running `words` of head gets to an assertion.
    pub fn asserts(&mut self, code: &Code, words: Words) -> Asserts {
        self.visited.clear();
        self.search(code, words)
    }

    /// The same for the function that one link calls, whatever its arguments do.
    pub fn call_asserts(&mut self, chain: &Chain<'_>, link: usize) -> Asserts {
        self.visited.clear();
        self.follow(chain, link)
    }

    /// The same for any test code of head that has this name.
    pub fn namesake_asserts(&mut self, family: Family, name: &str) -> Asserts {
        self.visited.clear();
        self.follow_name(family, name).unwrap_or(Asserts::No)
    }

    fn search(&mut self, code: &Code, words: Words) -> Asserts {
        if assertions::find(code, words.clone()).iter().any(|it| it.kind() != Kind::Delegated) {
            return Asserts::Yes;
        }
        let mut best = Asserts::No;
        for chain in code.chains(words) {
            for link in 0..chain.links.len() {
                best = best.max(self.follow(&chain, link));
                if best == Asserts::Yes {
                    return best;
                }
            }
        }
        best
    }

    fn follow(&mut self, chain: &Chain<'_>, link: usize) -> Asserts {
        let (code, name) = (chain.code, chain.name(link));
        let (at, is_called) = (chain.links[link].name, chain.links[link].is_called());
        let is_declared = matches!(code.before(at, 1), "def" | "fun" | "fn" | "func" | "void");
        // `test("adds", …)` declares one, for all that its name suggests a check.
        let is_test = code.family == Family::JavaScript
            && (link, name) == (0, "test")
            && chain.arguments(link).len() > 1
            && chain.arguments(link).last().is_some_and(|it| it.len() > 1);
        if is_declared || is_test || !is_called && link < chain.last() {
            return Asserts::No;
        }
        let hands_over = code.family == Family::Go
            && chain.arguments(link).iter().any(|it| it.len() == 1 && code.text(it.start) == "t");
        let is_macro =
            code.family == Family::Rust && code.text(at + 1) == "!" && !PLAIN_MACROS.has(name);
        let is_likely = is_called
            && (hands_over || is_macro || has_part(name, CHECK_WORDS) || QUERIES.has(name));
        let guess = if is_likely { Asserts::Maybe } else { Asserts::No };
        let symbols = match self.resolve(code, at) {
            Resolution::Resolved(symbol) => vec![symbol],
            Resolution::Ambiguous(symbols) => symbols,
            Resolution::External(_) | Resolution::Module(_) => return guess,
            _ if !is_called => return Asserts::No,
            _ => {
                let is_inherited = link == 1 && matches!(chain.name(0), "self" | "super");
                let guess = if is_inherited { Asserts::Maybe } else { guess };
                return self.follow_name(code.family, name).unwrap_or(guess);
            }
        };
        let mut follow = |symbol: &Symbol| match symbol.kind() {
            DeclarationKind::Parameter | DeclarationKind::Variable | DeclarationKind::Field => {
                // What it holds is anyone's guess, unless it was written out in the test itself.
                if is_called && symbol.is_test_code() { Asserts::Maybe } else { Asserts::No }
            }
            _ if symbol.is_test_code()
                && symbol.is(Modifiers::ABSTRACT)
                && symbol.kind().is_callable() =>
            {
                Asserts::Maybe
            }
            _ if symbol.is_test_code() || hands_over || is_likely && is_test_support(symbol) => {
                self.enter(&symbol.document, symbol.declaration().span)
            }
            _ => Asserts::No,
        };
        symbols.iter().map(&mut follow).max().unwrap_or(guess)
    }

    /// `None` if no test code has that name.
    fn follow_name(&mut self, family: Family, name: &str) -> Option<Asserts> {
        let index = self.index;
        let mut files = index.mentions(family, name);
        files.retain(|(file, how)| {
            how.contains(Mention::DEFINED)
                && (paths::is_test(file.path) || how.contains(Mention::TEST))
        });
        if files.len() > MOST_NAMESAKES {
            return Some(Asserts::Maybe);
        }
        let mut best = None;
        for document in files.iter().filter_map(|(file, _)| index.document(file.path)) {
            for it in &document.facts.definitions {
                if document.slice(it.name) == name && document.is_test_code(it.name) {
                    best = best.max(Some(self.enter(&document, it.span)));
                }
            }
        }
        best
    }

    fn enter(&mut self, document: &Arc<Document>, span: Span) -> Asserts {
        if !self.visited.insert((document.path.clone(), span)) {
            return Asserts::No;
        }
        let code = self.code_of(document).filter(|_| self.visited.len() <= MOST_HELPERS);
        code.map_or(Asserts::Maybe, |code| self.search(&code, code.words_in(span)))
    }

    pub fn code_of(&mut self, document: &Arc<Document>) -> Option<Rc<Code>> {
        if !self.codes.contains_key(&document.path) {
            self.codes.insert(document.path.clone(), Rc::new(Code::new(document)?));
        }
        self.codes.get(&document.path).cloned()
    }
}

/// A project may ship its test helpers as production code.
fn is_test_support(symbol: &Symbol) -> bool {
    symbol.document.path.to_lowercase().contains("test")
        || has_part(symbol.name(), Names("assert* expect"))
}
