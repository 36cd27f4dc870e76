//! Settles what the resolver cannot, by asking someone who knows the types: a language server.

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_protocol::{Result, Settlement};
use afterpass_syntax::{DeclarationKind, Span};
use afterpass_workspace::{Position, Snapshot};

use crate::{Certainty, Document, Resolution, Resolver, Symbol, Usage, describe, paths};

/// The start of a name. Lines and columns count from 1, in characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy)]
pub enum Question {
    Definition,
    Implementations,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Project(Spot),
    /// Its path or URI.
    Library(String),
    /// Neither, as in generated code.
    Unclear,
}

#[derive(Clone)]
pub struct Opinion {
    /// Whose it is.
    pub source: &'static str,
    /// Empty if it does not know.
    pub places: Vec<Location>,
}

pub trait Adviser {
    /// `notes` gets a sentence for whoever could not be asked, or gave no answer.
    fn ask(
        &mut self,
        snapshot: &Snapshot,
        question: Question,
        spots: &[Spot],
        notes: &mut Vec<String>,
    ) -> Result<BTreeMap<Spot, Opinion>>;
}

/// One that could not be set up says why, when it is first needed.
impl<A: Adviser> Adviser for Result<A> {
    fn ask(
        &mut self,
        snapshot: &Snapshot,
        question: Question,
        spots: &[Spot],
        notes: &mut Vec<String>,
    ) -> Result<BTreeMap<Spot, Opinion>> {
        match self {
            Ok(adviser) => adviser.ask(snapshot, question, spots, notes),
            Err(error) => {
                notes.push(format!("No language server was asked: {error}. {}", error.remedy));
                Ok(BTreeMap::new())
            }
        }
    }
}

/// What an adviser has said that a doubtful use means.
pub(crate) struct Ruling {
    pub usage: Usage,
    pub source: &'static str,
    /// Empty for something of a library's.
    pub meant: Vec<Symbol>,
    pub is_use: bool,
}

/// Serves one question about one snapshot.
pub struct Referee<'a> {
    adviser: Option<&'a mut dyn Adviser>,
    snapshot: Snapshot,
    notes: Vec<String>,
    pub(crate) rulings: BTreeMap<Spot, Ruling>,
}

impl Spot {
    pub(crate) fn of(document: &Document, name: Span) -> Self {
        let Position { line, column } = document.text.position(name.start as usize);
        Self { file: document.path.clone(), line, column }
    }
}

impl<'a> Referee<'a> {
    /// Without an adviser, it settles nothing.
    pub fn new(adviser: Option<&'a mut dyn Adviser>, snapshot: &Snapshot) -> Self {
        Self { adviser, snapshot: snapshot.clone(), notes: Vec::new(), rulings: BTreeMap::new() }
    }

    /// Sentences that say who could not be asked, each once.
    pub fn notes(&self) -> Vec<String> {
        Vec::from_iter(std::collections::BTreeSet::from_iter(self.notes.iter().cloned()))
    }

    pub(crate) fn ask(
        &mut self,
        snapshot: Option<&Snapshot>,
        question: Question,
        spots: &[Spot],
    ) -> Result<BTreeMap<Spot, Opinion>> {
        match self.adviser.as_mut().filter(|_| !spots.is_empty()) {
            Some(adviser) => {
                adviser.ask(snapshot.unwrap_or(&self.snapshot), question, spots, &mut self.notes)
            }
            None => Ok(BTreeMap::new()),
        }
    }

    /// The project's symbols that the name at `name` means, if the adviser knows.
    pub(crate) fn meaning(
        &mut self,
        resolver: &Resolver<'_>,
        document: &Arc<Document>,
        name: Span,
    ) -> Result<Vec<Symbol>> {
        let opinions = self.ask(None, Question::Definition, &[Spot::of(document, name)])?;
        Ok(opinions.values().filter_map(|it| symbols(resolver, it, &[])).flatten().collect())
    }

    /// `usages`, less those that mean none of `sought`. Those that do are now resolved.
    pub(crate) fn settle(
        &mut self,
        resolver: &Resolver<'_>,
        sought: &[Symbol],
        mut usages: Vec<Usage>,
    ) -> Result<Vec<Usage>> {
        let spot = |it: &Usage| Spot::of(&it.document, it.reference.name);
        // A shorthand is two names in one place, and no answer says which it is about.
        let is_open =
            |it: &Usage| it.certainty != Certainty::Resolved && !it.reference.is_shorthand;
        let spots = Vec::from_iter(usages.iter().filter(|it| is_open(it)).map(spot));
        let opinions = self.ask(None, Question::Definition, &spots)?;
        usages.retain_mut(|usage| {
            let opinion = opinions.get(&spot(usage)).filter(|_| is_open(usage));
            let Some(ruling) = opinion.and_then(|it| rule(resolver, usage, it, sought)) else {
                return true;
            };
            usage.certainty = Certainty::Resolved;
            let is_use = ruling.is_use;
            self.rulings.insert(spot(usage), ruling);
            is_use
        });
        Ok(usages)
    }

    pub(crate) fn source_of(&self, usage: &Usage) -> Option<String> {
        let ruling = self.rulings.get(&Spot::of(&usage.document, usage.reference.name))?;
        Some(ruling.source.to_owned())
    }

    pub(crate) fn settlements(&self) -> Vec<Settlement> {
        let each =
            self.rulings.values().map(|Ruling { usage, source, meant, is_use }| Settlement {
                excerpt: describe::excerpt(&usage.document, usage.reference.name),
                source: (*source).to_owned(),
                is_use: *is_use,
                means: meant.first().map(describe::symbol),
            });
        each.collect()
    }
}

/// `None` unless the opinion is clear, one way or the other.
fn rule(
    resolver: &Resolver<'_>,
    usage: &Usage,
    opinion: &Opinion,
    sought: &[Symbol],
) -> Option<Ruling> {
    let mut meant = symbols(resolver, opinion, sought)?;
    let is_constructor = |it: &Symbol| it.kind() == DeclarationKind::Constructor;
    // A server may name the class, its constructor, or both.
    if sought.iter().all(is_constructor) && meant.iter().any(|it| it.kind().is_type()) {
        meant.retain(is_constructor);
        meant.first()?;
    }
    let is_sought = |it: &Symbol| {
        sought.contains(it)
            || is_constructor(it) && it.parent().is_some_and(|class| sought.contains(&class))
    };
    let is_use = meant.iter().any(is_sought);
    let has_library = opinion.places.iter().any(|it| matches!(it, Location::Library(_)));
    let is_mixed = is_use && (has_library || !meant.iter().all(is_sought));
    (!is_mixed).then(|| Ruling { usage: usage.clone(), source: opinion.source, meant, is_use })
}

/// The project's symbols among the places. `None` if there is no place, or one that is unclear.
pub(crate) fn symbols(
    resolver: &Resolver<'_>,
    opinion: &Opinion,
    sought: &[Symbol],
) -> Option<Vec<Symbol>> {
    let mut symbols = Vec::new();
    opinion.places.first()?;
    for place in &opinion.places {
        match place {
            Location::Project(spot) => symbols.push(symbol_at(resolver, spot)?),
            Location::Library(path) if !sought.iter().any(|it| may_be_copy(path, it)) => {}
            Location::Library(_) | Location::Unclear => return None,
        }
    }
    Some(symbols)
}

/// The project itself may be installed as a library, from an earlier build.
fn may_be_copy(path: &str, symbol: &Symbol) -> bool {
    let module = |path| paths::module_name(path).split('.').next();
    module(path) == module(&symbol.document.path)
}

pub(crate) fn symbol_at(resolver: &Resolver<'_>, spot: &Spot) -> Option<Symbol> {
    let document = resolver.index.document(&spot.file)?;
    let offset = document.text.offset(Position { line: spot.line, column: spot.column })?;
    match resolver.resolve_at(&document, offset as u32)? {
        (_, Resolution::Resolved(symbol)) => Some(symbol),
        _ => None,
    }
}
