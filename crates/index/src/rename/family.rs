//! The declarations that must share a name.

use afterpass_syntax::{DeclarationKind, Family, Modifiers};

use super::forwarding::labelled_function;
use super::spelling;
use crate::{Certainty, Resolver, Symbol, Usage};

/// The type, for a constructor or an embedded field that only borrows its name.
pub fn principal(resolver: &Resolver<'_>, symbol: &Symbol) -> Symbol {
    let lender = match symbol.kind() {
        DeclarationKind::Constructor => symbol.parent(),
        _ if symbol.is(Modifiers::EMBEDDED) => {
            let named = symbol.document.model().references_in(symbol.declaration().name).first();
            named.and_then(|it| resolver.resolve(&symbol.document, it.expression).symbol())
        }
        _ => None,
    };
    lender.filter(|it| it.name() == symbol.name()).unwrap_or_else(|| symbol.clone())
}

/// `target` first, and the uses of them all.
pub fn of(resolver: &Resolver<'_>, target: &Symbol) -> (Vec<Symbol>, Vec<Usage>) {
    let (mut family, mut usages) = (vec![target.clone()], Vec::new());
    let same_named = members_named_like(resolver, target);
    let mut done = 0;
    while let Some(symbol) = family.get(done).cloned() {
        done += 1;
        let mut relatives = relatives(resolver, &symbol);
        let overriding = same_named.iter().filter(|(_, above)| above.contains(&symbol));
        relatives.extend(overriding.map(|(member, _)| member.clone()));
        // The calls of a constructor are uses of its class already.
        if symbol.kind() != DeclarationKind::Constructor {
            let own = resolver.usages(&symbol);
            relatives.extend(own.iter().filter_map(embedded_field));
            usages.extend(own);
        }
        for relative in relatives {
            if !family.contains(&relative) {
                family.push(relative);
            }
        }
    }
    (family, usages)
}

/// Each with what it overrides. Asking upwards also finds those in types that have no name.
fn members_named_like(resolver: &Resolver<'_>, target: &Symbol) -> Vec<(Symbol, Vec<Symbol>)> {
    let (index, name) = (resolver.index, target.name());
    let files = if target.is_member() { index.mentions(target.family(), name) } else { Vec::new() };
    let mut members = Vec::new();
    for document in files.iter().filter_map(|(file, _)| index.document(file.path)) {
        let named = document.model().named(name).map(|id| Symbol::new(&document, id));
        let named = named.filter(|it| it.is_member() && it.name() == name);
        members.extend(named.map(|it| (it.clone(), resolver.overridden(&it))));
    }
    members
}

/// A TypeScript type and value that are imported as one, or a member of each part of a union.
fn twins(symbol: &Symbol) -> Vec<Symbol> {
    let alias = |it: &Symbol| {
        let mut around = std::iter::successors(it.parent(), Symbol::parent);
        let named = around.find(|it| !it.name().is_empty());
        named.filter(|it| it.kind() == DeclarationKind::Alias)
    };
    let is_twin = |other: &Symbol| match symbol.is_member() {
        true => {
            other.is_member()
                && alias(symbol).is_some()
                && alias(other) == alias(symbol)
                && other.qualified_name() == symbol.qualified_name()
        }
        false => {
            !symbol.is_local()
                && other.kind() != DeclarationKind::Import
                && other.declaration().scope == symbol.declaration().scope
        }
    };
    let named = symbol.document.model().named(symbol.name()).map(|id| symbol.sibling(id));
    named.filter(|other| other.name() == symbol.name() && is_twin(other)).collect()
}

fn relatives(resolver: &Resolver<'_>, symbol: &Symbol) -> Vec<Symbol> {
    let mut relatives = resolver.namesakes(symbol);
    if symbol.family() == Family::JavaScript {
        relatives.extend(twins(symbol));
    }
    let has_same_name = |other: &Symbol| other.name() == symbol.name();
    if symbol.kind().is_type() {
        let constructors = symbol.members().filter(|it| it.kind() == DeclarationKind::Constructor);
        relatives.extend(constructors.filter(has_same_name));
    } else if symbol.kind() == DeclarationKind::Parameter {
        // A named argument must fit whichever override the call ends up in.
        let function =
            labelled_function(symbol).filter(|it| it.kind() == DeclarationKind::Function);
        for function in function.iter().flat_map(|it| self::relatives(resolver, it)) {
            relatives.extend(function.parameters().filter(has_same_name));
        }
    } else if symbol.is_member() && symbol.kind() != DeclarationKind::Constructor {
        relatives.extend(resolver.overridden(symbol));
        relatives.extend(resolver.implementations(symbol));
        relatives.extend(overriding_accessors(resolver, symbol));
    }
    relatives
}

/// The Java methods that override a Kotlin property.
fn overriding_accessors(resolver: &Resolver<'_>, property: &Symbol) -> Vec<Symbol> {
    let accessors = spelling::all(property, property.name()).split_off(1);
    let owner =
        property.parent().filter(|_| !accessors.is_empty() && !property.kind().is_callable());
    let heirs = owner.map(|it| resolver.subtypes(&it)).unwrap_or_default();
    let members = heirs.iter().flat_map(Symbol::members).filter(|it| it.kind().is_callable());
    let is_accessor = |it: &Symbol| {
        accessors.iter().position(|name| name == it.name()) == Some(it.parameters().count())
    };
    members.filter(is_accessor).collect()
}

fn embedded_field(usage: &Usage) -> Option<Symbol> {
    let (model, name) = (usage.document.model(), usage.reference.name);
    let mut declared = model.named(usage.document.slice(name));
    let field = declared.find(|&id| model[id].name == name && model[id].is(Modifiers::EMBEDDED))?;
    (usage.certainty == Certainty::Resolved).then(|| Symbol::new(&usage.document, field))
}
