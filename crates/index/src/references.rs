//! All that is known of one symbol's use.

use afterpass_protocol::{
    self as protocol, CallingSymbol, Reference, ReferenceKind, References, SCHEMA_VERSION,
};
use rustc_hash::FxHashMap;

use crate::describe::{self, Holder};
use crate::{Resolver, Symbol, Usage};

pub fn references(resolver: &Resolver<'_>, symbol: &Symbol) -> References {
    let usages = resolver.usages(symbol);
    let (above, below) = match symbol.kind().is_type() {
        true => (resolver.supertypes(symbol).known, resolver.subtypes(symbol)),
        false => (resolver.overridden(symbol), resolver.implementations(symbol)),
    };
    let mut calls = uses_with_dispatch(resolver, symbol, usages.clone());
    calls.retain(|(usage, _)| usage.reference.call.is_some());
    let definition = |it: &Symbol| describe::excerpt(&it.document, it.declaration().name);
    References {
        schema_version: SCHEMA_VERSION,
        symbol: describe::symbol(symbol),
        definitions: resolver.namesakes(symbol).iter().map(definition).collect(),
        references: usages.iter().map(reference).collect(),
        callers: callers(&calls).into_iter().map(|(_, caller)| caller).collect(),
        implementations: below.iter().map(describe::symbol).collect(),
        overrides: above.iter().map(describe::symbol).collect(),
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
    let mut callers: Vec<(Holder, CallingSymbol)> = Vec::new();
    let mut positions = FxHashMap::default();
    for (usage, through) in uses {
        let holder = Holder::of(&usage.document, usage.reference.name);
        let symbol = holder.describe();
        let key = (symbol.file.clone(), symbol.line, symbol.column, symbol.kind);
        let certainty = describe::certainty(usage.certainty);
        let caller = CallingSymbol { symbol, certainty, through: through.clone() };
        let position = *positions.entry(key).or_insert(callers.len());
        match callers.get_mut(position) {
            Some((_, known)) if certainty < known.certainty => *known = caller,
            Some(_) => {}
            None => callers.push((holder, caller)),
        }
    }
    callers
}

fn reference(usage: &Usage) -> Reference {
    let kind = match usage.reference {
        reference if reference.is_import => ReferenceKind::Import,
        reference if reference.call.is_some() => ReferenceKind::Call,
        reference if reference.is_write => ReferenceKind::Write,
        _ => ReferenceKind::Read,
    };
    let certainty: protocol::Certainty = describe::certainty(usage.certainty);
    Reference { excerpt: describe::excerpt(&usage.document, usage.reference.name), kind, certainty }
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
