//! Named arguments that reach a parameter by way of `**options`, or of a function as a value.

use afterpass_protocol::RefusalKind;
use afterpass_syntax::{DeclarationKind, Expression, Modifiers};

use super::occurrences::{string_around, whole_words};
use super::{Refusals, Subject, naming};
use crate::{Resolution, Symbol};

/// The function of a parameter that a named argument can be for.
pub fn labelled_function(symbol: &Symbol) -> Option<Symbol> {
    let takes_labels = naming(&symbol.document).has_named_arguments
        && !symbol.is(Modifiers::POSITIONAL_ONLY | Modifiers::VARIADIC | Modifiers::KEYWORDS);
    symbol.parent().filter(|it| takes_labels && it.parameters().any(|it| it == *symbol))
}

pub fn find(subject: &Subject<'_>, refusals: &mut Refusals) {
    let resolver = subject.resolver;
    // Only a language without declared types passes names along unchecked.
    let untyped =
        subject.family.iter().filter(|it| it.document.language.is_some_and(|it| !it.is_typed()));
    let callee = |symbol: &Symbol| match symbol.kind() {
        DeclarationKind::Field if naming(&symbol.document).has_named_arguments => symbol.parent(),
        _ => labelled_function(symbol),
    };
    let (mut is_spread_into, mut is_passed_on) = (false, false);
    for (symbol, callee) in untyped.filter_map(|it| Some((it, callee(it)?))) {
        let is_field = symbol.kind() == DeclarationKind::Field;
        if is_field && callee.members().any(|it| it.kind() == DeclarationKind::Constructor) {
            continue;
        }
        for usage in resolver.usages(&callee).iter().filter(|it| !it.reference.is_import) {
            let call = usage.reference.call.and_then(|it| usage.document.model().call(it));
            let mut arguments = call.iter().flat_map(|it| &it.arguments);
            is_spread_into |= arguments.any(|it| usage.document.slice(it.span).starts_with("**"));
            is_passed_on |= call.is_none() && !is_field;
        }
    }
    if !is_spread_into && !is_passed_on {
        return;
    }
    let how =
        if is_spread_into { "through a `**` argument" } else { "as its function is passed on" };
    let message = format!("this may reach it {how}");
    for document in &subject.with_old.sources {
        let model = document.model();
        for name in whole_words(document.text.as_str(), subject.old()) {
            let is_stray_label = model.references_in(name).iter().any(|it| {
                let Expression::Label { .. } = model[it.expression] else { return false };
                match resolver.resolve(document, it.expression) {
                    Resolution::Resolved(parameter) => parameter.is(Modifiers::KEYWORDS),
                    resolution => !subject.includes(&resolution),
                }
            });
            let is_key = string_around(document, name).is_some_and(|string| {
                let after = &document.text.as_str()[string.end as usize..];
                string.start + 1 == name.start
                    && string.end == name.end + 1
                    && after.starts_with([':', ']', ','])
            });
            if is_stray_label || is_key && is_spread_into {
                refusals.at(RefusalKind::UnknownUse, document, name, message.clone());
            }
        }
    }
}
