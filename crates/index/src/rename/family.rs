//! The declarations that must share a name.

use afterpass_syntax::{DeclarationKind, Modifiers};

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
    let mut done = 0;
    while let Some(symbol) = family.get(done).cloned() {
        done += 1;
        let mut relatives = relatives(resolver, &symbol);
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

fn relatives(resolver: &Resolver<'_>, symbol: &Symbol) -> Vec<Symbol> {
    let mut relatives = resolver.namesakes(symbol);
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
