//! All that is known of one symbol's use.

use afterpass_protocol::{
    self as protocol, CallingSymbol, Implementation, Reference, ReferenceKind, References, Result,
    SCHEMA_VERSION,
};
use afterpass_syntax::{DeclarationKind, Family};
use afterpass_workspace::Snapshot;
use rustc_hash::FxHashMap;

use crate::describe::{self, Holder};
use crate::referee::symbol_at;
use crate::{Location, Question, Referee, Resolver, Spot, Symbol, Usage};

/// From the index alone.
pub fn references(resolver: &Resolver<'_>, symbol: &Symbol) -> References {
    let referee = Referee::new(None, &Snapshot::default());
    listed(resolver, symbol, resolver.usages(symbol), &referee)
}

/// The referee is asked only where the index is in doubt.
pub fn settled_references(
    resolver: &Resolver<'_>,
    symbol: &Symbol,
    referee: &mut Referee,
) -> Result<References> {
    let usages = referee.settle(resolver, &resolver.namesakes(symbol), resolver.usages(symbol))?;
    let mut found = listed(resolver, symbol, usages, referee);
    if is_met_by_shape(symbol) || !referee.rulings.is_empty() && is_of_interface(symbol) {
        let spot = Spot::of(&symbol.document, symbol.declaration().name);
        for opinion in referee.ask(None, Question::Implementations, &[spot])?.values() {
            let places = opinion.places.iter().filter_map(|place| match place {
                Location::Project(spot) => symbol_at(resolver, spot),
                Location::Library(_) | Location::Unclear => None,
            });
            // A server may also list the symbol itself, and the values that have its type.
            let is_like = |it: &Symbol| match symbol.kind().is_type() {
                true => it.kind().is_type(),
                false => it.name() == symbol.name(),
            };
            let others =
                places.filter(|it| is_like(it) && !resolver.namesakes(symbol).contains(it));
            for symbol in others.map(|it| describe::symbol(&it)) {
                let known = found.implementations.iter().map(|it| &it.symbol);
                if known.chain(&found.overrides).all(|it| *it != symbol) {
                    let source = Some(opinion.source.to_owned());
                    found.implementations.push(Implementation { symbol, source });
                }
            }
        }
    }
    found.not_verified.extend(referee.notes());
    Ok(found)
}

fn is_of_interface(symbol: &Symbol) -> bool {
    let owner = symbol.parent().filter(|_| symbol.kind().is_callable());
    owner.as_ref().unwrap_or(symbol).kind() == DeclarationKind::Interface
}

/// A Go type does not say which interfaces it implements, so the index only infers it.
fn is_met_by_shape(symbol: &Symbol) -> bool {
    symbol.family() == Family::Go && is_of_interface(symbol)
}

fn listed(
    resolver: &Resolver<'_>,
    symbol: &Symbol,
    usages: Vec<Usage>,
    referee: &Referee,
) -> References {
    let (above, below) = match symbol.kind().is_type() {
        true => (resolver.supertypes(symbol).known, resolver.subtypes(symbol)),
        false => (resolver.overridden(symbol), resolver.implementations(symbol)),
    };
    let mut calls = uses_with_dispatch(resolver, symbol, usages.clone());
    calls.extend(referee.rulings.values().filter_map(|ruling| {
        let through = ruling.meant.iter().find(|it| above.contains(it))?;
        Some((ruling.usage.clone(), Some(through.qualified_name())))
    }));
    calls.retain(|(usage, _)| usage.reference.call.is_some());
    let definition = |it: &Symbol| describe::excerpt(&it.document, it.declaration().name);
    let implementation = |it| Implementation { symbol: describe::symbol(it), source: None };
    let callers = callers_by(&calls, &|usage| referee.source_of(usage));
    References {
        schema_version: SCHEMA_VERSION,
        symbol: describe::symbol(symbol),
        definitions: resolver.namesakes(symbol).iter().map(definition).collect(),
        references: usages.iter().map(|it| reference(it, referee.source_of(it))).collect(),
        callers: callers.into_iter().map(|(_, caller)| caller).collect(),
        implementations: below.iter().map(implementation).collect(),
        overrides: above.iter().map(describe::symbol).collect(),
        settled: referee.settlements(),
        not_verified: unread(resolver, symbol),
    }
}

/// A use, with the overridden member that it names instead of the symbol.
pub(crate) type Dispatch = (Usage, Option<String>);

/// `direct`, and the uses of what `symbol` overrides, which may end up in it.
pub(crate) fn uses_with_dispatch(
    resolver: &Resolver<'_>,
    symbol: &Symbol,
    direct: Vec<Usage>,
) -> Vec<Dispatch> {
    let mut uses: Vec<Dispatch> = direct.into_iter().map(|usage| (usage, None)).collect();
    for overridden in resolver.overridden(symbol) {
        let usages = resolver.usages(&overridden).into_iter();
        let usages = usages
            .filter(|usage| usage.certainty == crate::Certainty::Resolved && !is_super_call(usage));
        uses.extend(usages.map(|usage| (usage, Some(overridden.qualified_name()))));
    }
    uses
}

/// It runs the very member that it names.
fn is_super_call(usage: &Usage) -> bool {
    use afterpass_syntax::Expression::{Member, Super};
    let model = usage.document.model();
    matches!(model[usage.reference.expression], Member { base, .. } if matches!(model[base], Super(_)))
}

/// Each once, with its surest use.
pub(crate) fn callers(uses: &[Dispatch]) -> Vec<(Holder, CallingSymbol)> {
    callers_by(uses, &|_| None)
}

fn callers_by(
    uses: &[Dispatch],
    source: &dyn Fn(&Usage) -> Option<String>,
) -> Vec<(Holder, CallingSymbol)> {
    let mut callers: Vec<(Holder, CallingSymbol)> = Vec::new();
    let mut positions = FxHashMap::default();
    for (usage, through) in uses {
        let holder = Holder::of(&usage.document, usage.reference.name);
        let symbol = holder.describe();
        let key = (symbol.file.clone(), symbol.line, symbol.column, symbol.kind);
        let certainty = describe::certainty(usage.certainty);
        let caller =
            CallingSymbol { symbol, certainty, through: through.clone(), source: source(usage) };
        let position = *positions.entry(key).or_insert(callers.len());
        match callers.get_mut(position) {
            Some((_, known)) if certainty < known.certainty => *known = caller,
            Some(_) => {}
            None => callers.push((holder, caller)),
        }
    }
    callers
}

fn reference(usage: &Usage, source: Option<String>) -> Reference {
    let kind = match usage.reference {
        reference if reference.is_import => ReferenceKind::Import,
        reference if reference.call.is_some() => ReferenceKind::Call,
        reference if reference.is_write => ReferenceKind::Write,
        _ => ReferenceKind::Read,
    };
    let certainty: protocol::Certainty = describe::certainty(usage.certainty);
    Reference {
        excerpt: describe::excerpt(&usage.document, usage.reference.name),
        kind,
        certainty,
        source,
    }
}

/// Where a reference could be without being seen.
fn unread(resolver: &Resolver<'_>, symbol: &Symbol) -> Vec<String> {
    let (index, name) = (resolver.index, symbol.name());
    if symbol.is_local() {
        return Vec::new();
    }
    let mut sentences = Vec::new();
    for (file, _) in index.mentions(symbol.family(), name) {
        match index.document(file.path) {
            None => sentences.push(format!("{} names it, but is not handwritten.", file.path)),
            Some(document) => {
                let holds_name = |span| crate::words(document.slice(span)).any(|it| it == name);
                let broken = document.facts.errors.iter().find(|&&error| holds_name(error));
                sentences.extend(broken.map(|&error| {
                    let line = document.line_of(error);
                    format!("{}:{line} names it, but could not be parsed.", file.path)
                }));
            }
        }
    }
    let skipped = index.skipped.iter().filter(|(path, _)| {
        afterpass_syntax::Language::of_path(path).is_some_and(|it| it.family == symbol.family())
    });
    sentences.extend(skipped.map(|(path, why)| format!("{path} was not read: {why}.")));
    sentences
}
