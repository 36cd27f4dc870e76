//! How the arguments of a call meet the parameters.

use super::meaning::{Meaning, Query, declared, is_kotlin};
use super::{Container, Fit, Resolver, Symbol, Type, library};
use crate::Document;
use afterpass_syntax::{
    DeclarationKind as Kind, Expression, ExpressionId, Family, Invocation, Modifiers,
};
use std::sync::Arc;

impl Resolver<'_> {
    /// `function` may be of another snapshot.
    pub fn fit(&self, document: &Arc<Document>, call: ExpressionId, function: &Symbol) -> Fit {
        let Some(call) = document.model().call(call) else { return Fit::Unknown };
        let family = function.family();
        let parameters: Vec<Symbol> = function.parameters().collect();
        let is_veiled = self.has_veiled_signature(function)
            || family == Family::Jvm && function.is(Modifiers::ASYNC) && !is_kotlin(document);
        // In Go one call can supply all the arguments.
        let gives_several = |value| {
            document.model().call(value).is_some() && !is_single(&self.type_of(document, value))
        };
        let may_spread = family == Family::Go
            && parameters.len() > 1
            && matches!(call.arguments[..], [only] if gives_several(only.value));
        if is_veiled
            || may_spread
            || call.is_element
            || call.arguments.iter().any(|it| it.is_spread)
        {
            return Fit::Unknown;
        }

        let mut given: Vec<Option<usize>> = vec![None; parameters.len()];
        let takes_position = |it: &Symbol| !it.is(Modifiers::KEYWORD_ONLY | Modifiers::KEYWORDS);
        let mut next = 0;
        let arguments = call.arguments.iter().enumerate();
        for (position, argument) in
            arguments.skip(usize::from(self.passes_receiver(document, call, function)))
        {
            let slot = match argument.name.map(|name| document.slice(name)) {
                Some(name) => {
                    let by_name = !Modifiers::POSITIONAL_ONLY;
                    let has_name = |it: &Symbol| {
                        it.name() == name && by_name.contains(it.declaration().modifiers)
                    };
                    let named = parameters.iter().position(has_name);
                    next += usize::from(named == Some(next));
                    match named.or(parameters.iter().position(|it| it.is(Modifiers::KEYWORDS))) {
                        Some(slot) => slot,
                        None => return Fit::NoSuchName(position),
                    }
                }
                None if argument.is_trailing && !parameters.is_empty() => parameters.len() - 1,
                None if parameters.get(next).is_some_and(takes_position) => {
                    let slot = next;
                    next += usize::from(!parameters[slot].is(Modifiers::VARIADIC));
                    slot
                }
                None => {
                    return Fit::TooMany {
                        takes: parameters.iter().filter(|it| takes_position(it)).count(),
                    };
                }
            };
            if given[slot].is_some()
                && !parameters[slot].is(Modifiers::VARIADIC | Modifiers::KEYWORDS)
            {
                return Fit::TooMany { takes: parameters.len() };
            }
            given[slot].get_or_insert(position);
        }
        let may_lack = Modifiers::OPTIONAL | Modifiers::VARIADIC | Modifiers::KEYWORDS;
        match parameters
            .into_iter()
            .zip(&given)
            .find(|(it, given)| given.is_none() && !it.is(may_lack))
        {
            Some(_) if takes_defaults_from_elsewhere(function) => Fit::Unknown,
            Some((lacking, _)) => Fit::Lacks(lacking),
            None => Fit::Fits(given),
        }
    }

    /// Whether it can be called in other ways than its parameters say.
    fn has_veiled_signature(&self, function: &Symbol) -> bool {
        let (document, declaration) = (&function.document, function.declaration());
        let is_rival = |other: &Symbol| {
            let is_stub = other.is(Modifiers::SIGNATURE) && other.family() == Family::Python;
            other != function && !is_stub && self.are_namesakes(function, other)
        };
        let mut references = document.model().references_in(declaration.span).iter();
        function.is(Modifiers::DECORATED)
            || !declaration.supertypes.is_empty()
            || declared(document, declaration.scope, function.name()).any(|it| is_rival(&it))
            || function.family() == Family::JavaScript
                && references.any(|it| document.slice(it.name) == "arguments")
    }

    /// As in `Type::method(value)`.
    pub(super) fn passes_receiver(
        &self,
        document: &Arc<Document>,
        call: &Invocation,
        function: &Symbol,
    ) -> bool {
        let (model, declaration) = (document.model(), function.declaration());
        if function.family() == Family::Jvm {
            return declaration.receiver.is_some() && !is_kotlin(document);
        }
        let own = declaration.parameters.first().map(|&id| function.sibling(id));
        let has_receiver = own
            .is_some_and(|it| it.is(Modifiers::RECEIVER) && !it.is(Modifiers::STATIC))
            || function.family() == Family::Go && function.is_member();
        let callee = match model[call.callee] {
            Expression::Apply { base, .. } => base,
            _ => call.callee,
        };
        let names_it =
            model.last_name(callee).is_some_and(|name| document.slice(name) == function.name());
        has_receiver
            && names_it
            && match model[callee] {
                Expression::Member { name, .. } if function.family() == Family::Rust => {
                    document.text.as_str()[..name.start as usize].ends_with("::")
                }
                Expression::Member { base, .. } => {
                    matches!(self.evaluate(document, base), Meaning::Found(it) if it.symbols[0].kind().is_type())
                }
                _ => true,
            }
    }

    /// The parameter, field or property that a named argument sets.
    pub(super) fn label(&self, id: ExpressionId, query: &Query<'_>) -> Meaning {
        let document = query.document;
        let Some(call) = document.model().call(id) else { return Meaning::Unknown };
        let field_of = |whole: &Type| match self.member_of(whole, query) {
            Meaning::Missing(_) => Meaning::Unknown,
            member => member,
        };
        match (self.callee(document, id), self.called(document, call)) {
            (Some(component), _) if call.is_element => {
                let props = component.parameters().next().map(|it| self.symbol_type(&it));
                let declared = component
                    .declaration()
                    .supertypes
                    .first()
                    .map(|&it| self.type_named(&component.document, it));
                match declared {
                    Some(Type::External(_, arguments)) => {
                        field_of(arguments.first().unwrap_or(&Type::Unknown))
                    }
                    _ => field_of(&props.unwrap_or_default()),
                }
            }
            (Some(function), _) => {
                let named = function
                    .parameters()
                    .filter(|it| it.name() == query.name && !it.is(Modifiers::KEYWORDS));
                Meaning::of(named.collect()).unwrap_or_else(|| {
                    match self.fit(document, id, &function) {
                        Fit::NoSuchName(_) => Meaning::Missing(Container::Type(function)),
                        _ => Meaning::Unknown,
                    }
                })
            }
            // A data class's constructor, or its `copy`.
            (None, Meaning::Found(found))
                if found.symbols[0].kind().is_type()
                    || found.symbols[0].is(Modifiers::RECEIVER) =>
            {
                field_of(&self.result_of(document, id))
            }
            (None, Meaning::LibraryMember(_, own @ Type::Declared(..))) => field_of(&own),
            (None, Meaning::External(name) | Meaning::LibraryMember(name, _))
                if !library::forwards_names(&name) =>
            {
                Meaning::External(format!("{name}.{}", query.name))
            }
            _ => Meaning::Unknown,
        }
    }
}

fn is_single(result: &Type) -> bool {
    !matches!(result, Type::Tuple(_) | Type::Unknown)
}

/// A Kotlin `override` or `actual` repeats no default.
fn takes_defaults_from_elsewhere(function: &Symbol) -> bool {
    let is_inside_actual = function.kind() == Kind::Constructor
        && function.parent().is_some_and(|it| it.is(Modifiers::ACTUAL));
    is_kotlin(&function.document)
        && (function.is(Modifiers::OVERRIDE | Modifiers::ACTUAL) || is_inside_actual)
}
