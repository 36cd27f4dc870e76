//! What the index keeps of one file.

use afterpass_syntax::{
    DefinitionKind, Family, Fingerprint, Token, TokenClass, fingerprints, hash_text,
};
use afterpass_workspace::Position;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::habits::{Habit, habits, literal_at, literal_key};
use crate::modules::{Load, loads};
use crate::sketches::{Sketch, sketches};
use crate::{Document, paths};

/// A longer string is prose, and names no symbol.
const LONGEST_NAMING_STRING: usize = 200;

bitflags::bitflags! {
    /// How a file mentions a name.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Mention: u8 {
        /// In production code, or its imports.
        const CODE = 1;
        /// In code that is compiled only for tests, inside a production file.
        const TEST = 1 << 1;
        /// In a string, or in a file that is not parsed.
        const TEXT = 1 << 2;
        const DEFINED = 1 << 3;
        /// Defined as a function that returns its failure as a value.
        const FALLIBLE = 1 << 4;
        const USED = Self::CODE.bits() | Self::TEST.bits() | Self::TEXT.bits();
    }
}

/// It holds no byte offsets: one blob can be checked out with either line end.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// By the name's hash, sorted. A collision can only hide an unused name.
    pub mentions: Box<[(u32, Mention)]>,
    pub fingerprints: Box<[Fingerprint]>,
    pub definitions: Box<[Outline]>,
    pub loads: Box<[Load]>,
    pub sketches: Box<[Sketch]>,
    pub habits: Box<[Habit]>,
    pub has_effects: bool,
    pub has_errors: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Outline {
    pub name: Box<str>,
    pub kind: DefinitionKind,
    pub parent: Option<u32>,
    pub line: u32,
    pub column: u32,
}

/// The runs of identifier characters in `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The key under which `member`, taken from a module with that last name, is mentioned.
pub(crate) fn member_key(module: &str, member: &str) -> u32 {
    hash_text(module).rotate_left(13).wrapping_mul(31) ^ hash_text(member)
}

/// The key of a top-level Java or Kotlin name. With an empty name, that of the package itself.
pub(crate) fn package_key(package: &str, name: &str) -> u32 {
    !member_key(package, name)
}

/// The key of a type or trait that is in the head of a Rust `impl`.
pub(crate) fn impl_key(name: &str) -> u32 {
    member_key("impl", name)
}

/// The key of `….name = …`.
pub(crate) fn assignment_key(name: &str) -> u32 {
    member_key("=", name)
}

pub(crate) fn macro_key(name: &str) -> u32 {
    member_key("macro_rules", name)
}

#[derive(Default)]
struct Mentions(FxHashMap<u32, Mention>);

impl Mentions {
    fn add(&mut self, key: u32, how: Mention) {
        *self.0.entry(key).or_default() |= how;
    }

    /// A dotted path in a string, such as a patch target, also names a module's member.
    fn add_string(&mut self, text: &str) {
        let mut previous = None;
        for word in words(text) {
            self.add(hash_text(word), Mention::TEXT);
            if let Some(module) = previous.replace(word).filter(|_| !text.contains(' ')) {
                self.add(member_key(module, word), Mention::TEXT);
            }
        }
    }

    /// What lets the resolver find a declaration without parsing every file that has its name.
    fn add_homes(&mut self, document: &Document) {
        let facts = &document.facts;
        match document.language.map(|language| language.family) {
            Some(Family::Jvm) => {
                let package = facts.package.as_deref().unwrap_or_default();
                for (end, _) in package.match_indices('.') {
                    self.add(package_key(&package[..end], ""), Mention::CODE);
                }
                self.add(package_key(package, ""), Mention::DEFINED);
                for definition in facts.definitions.iter().filter(|it| it.parent.is_none()) {
                    self.add(
                        package_key(package, document.slice(definition.name)),
                        Mention::DEFINED,
                    );
                }
            }
            Some(Family::Rust) => {
                let impls = facts.definitions.iter().filter(|it| document.slice(it.name) == "impl");
                for word in impls.flat_map(|it| words(document.slice(it.signature))) {
                    self.add(impl_key(word), Mention::CODE);
                }
                for pair in facts
                    .tokens
                    .windows(2)
                    .filter(|pair| document.slice(pair[0].span) == "macro_rules!")
                {
                    self.add(macro_key(document.slice(pair[1].span)), Mention::CODE);
                }
            }
            Some(Family::Python | Family::JavaScript) => {
                let assigns = |pair: &&[Token]| {
                    pair[0].class == TokenClass::Member && document.slice(pair[1].span) == "="
                };
                // What a class assigns to itself, its own declaration shows.
                let is_own = |token: &Token| matches!(document.slice(token.span), "self" | "this");
                for run in
                    facts.tokens.windows(4).filter(|run| assigns(&&run[2..]) && !is_own(&run[0]))
                {
                    self.add(assignment_key(document.slice(run[2].span)), Mention::CODE);
                }
            }
            _ => {}
        }
    }

    fn sorted(self) -> Box<[(u32, Mention)]> {
        let mut mentions: Box<[_]> = self.0.into_iter().collect();
        mentions.sort_unstable_by_key(|&(key, _)| key);
        mentions
    }
}

impl Summary {
    pub fn of_text(text: &str) -> Self {
        let mut mentions = Mentions::default();
        words(text).for_each(|word| mentions.add(hash_text(word), Mention::TEXT));
        Self { mentions: mentions.sorted(), ..Self::default() }
    }

    pub fn of_source(document: &Document) -> Self {
        let facts = &document.facts;
        let mut mentions = Mentions::default();
        let mut modules = FxHashMap::default();
        for import in &facts.imports {
            let module = paths::last_segment(&import.module);
            let member = import.member.as_deref();
            mentions.add(member_key(module, member.unwrap_or("*")), Mention::CODE);
            for name in words(&import.module).chain(member) {
                mentions.add(hash_text(name), Mention::CODE);
            }
            modules.extend(import.binding.as_deref().map(|it| (it, member.unwrap_or(module))));
        }

        let mut defined: Vec<u32> = Vec::with_capacity(facts.definitions.len());
        for definition in &facts.definitions {
            let result = if definition.fallible { Mention::FALLIBLE } else { Mention::empty() };
            if definition.defines_name() {
                mentions.add(hash_text(document.slice(definition.name)), Mention::DEFINED | result);
                defined.push(definition.name.start);
            }
        }
        defined.sort_unstable();
        mentions.add_homes(document);

        let has_test_module = facts.definitions.iter().any(|definition| definition.test_only);
        for (index, token) in facts.tokens.iter().enumerate() {
            let text = || document.slice(token.span);
            if let Some((value, _)) = literal_at(document, index) {
                let in_test = has_test_module && facts.in_test_code(token.span);
                mentions
                    .add(literal_key(&value), if in_test { Mention::TEST } else { Mention::CODE });
            }
            if token.class == TokenClass::Text && text().len() <= LONGEST_NAMING_STRING {
                mentions.add_string(text());
            } else if token.is_name() && defined.binary_search(&token.span.start).is_err() {
                let in_test = has_test_module && facts.in_test_code(token.span);
                let how = if in_test { Mention::TEST } else { Mention::CODE };
                mentions.add(hash_text(text()), how);
                if token.class == TokenClass::Member
                    && let Some(qualifier) = index.checked_sub(2).map(|it| facts.tokens[it].span)
                    && let Some(module) = modules.get(document.slice(qualifier))
                {
                    mentions.add(member_key(module, text()), how);
                }
            }
        }
        for error in &facts.errors {
            mentions.add_string(document.slice(*error));
        }
        Self {
            mentions: mentions.sorted(),
            fingerprints: fingerprints(&facts.tokens).into(),
            definitions: outlines(document),
            loads: loads(document),
            sketches: sketches(document),
            habits: habits(document),
            has_effects: facts.has_effects,
            has_errors: !facts.errors.is_empty(),
        }
    }

    pub fn mention(&self, key: u32) -> Mention {
        let found = self.mentions.binary_search_by_key(&key, |&(key, _)| key);
        found.map_or(Mention::empty(), |index| self.mentions[index].1)
    }
}

/// The definitions that have a name of their own.
fn outlines(document: &Document) -> Box<[Outline]> {
    let mut outlines = Vec::new();
    let mut numbers: Vec<Option<u32>> = Vec::new();
    for definition in &document.facts.definitions {
        let name = document.slice(definition.name);
        let is_named = definition.defines_name() && !name.starts_with(['"', '\'', '`']);
        numbers.push(is_named.then_some(outlines.len() as u32));
        if is_named {
            let Position { line, column } = document.text.position(definition.name.start as usize);
            let parent = definition.parent.and_then(|parent| numbers[parent]);
            outlines.push(Outline {
                name: name.into(),
                kind: definition.kind,
                parent,
                line,
                column,
            });
        }
    }
    outlines.into()
}
