//! The declarations that must share a name.

use afterpass_syntax::{DeclarationKind, Modifiers};

use super::naming;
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
        let has_labels = naming(&symbol.document).has_named_arguments;
        let function = symbol.parent().filter(|it| {
            has_labels
                && it.kind() == DeclarationKind::Function
                && it.parameters().any(|parameter| parameter == *symbol)
        });
        for function in function.iter().flat_map(|it| self::relatives(resolver, it)) {
            relatives.extend(function.parameters().filter(has_same_name));
        }
    } else if symbol.is_member() && symbol.kind() != DeclarationKind::Constructor {
        relatives.extend(resolver.overridden(symbol));
        relatives.extend(resolver.implementations(symbol));
    }
    relatives
}

fn embedded_field(usage: &Usage) -> Option<Symbol> {
    let (model, name) = (usage.document.model(), usage.reference.name);
    let mut declared = model.named(usage.document.slice(name));
    let field = declared.find(|&id| model[id].name == name && model[id].is(Modifiers::EMBEDDED))?;
    (usage.certainty == Certainty::Resolved).then(|| Symbol::new(&usage.document, field))
}
