//! The types of values, and those that type expressions name.

use std::sync::Arc;

use afterpass_syntax::{
    DeclarationKind as Kind, Expression, ExpressionId, Family, LiteralKind, Modifiers,
};

use super::lineage::bindings_of;
use super::meaning::{Bindings, Meaning, family_of};
use super::{FunctionType, Resolver, Symbol, Type, library};
use crate::Document;

/// Aliases and initial values are followed this far.
const MAX_HOPS: u32 = 12;
/// A type with more parts than this is not worth knowing.
const MAX_PARTS: usize = 200;

impl Resolver<'_> {
    /// The type of a value.
    pub fn type_of(&self, document: &Arc<Document>, value: ExpressionId) -> Type {
        self.value_of(self.evaluate(document, value))
    }

    pub(super) fn value_of(&self, meaning: Meaning) -> Type {
        match meaning {
            Meaning::Value(known) => known,
            Meaning::Found(found) => self
                .the_one(&found)
                .map(|it| substitute(&self.symbol_type(&it), &found.bindings))
                .unwrap_or_default(),
            Meaning::LibraryMember(name, receiver) => library::property(&name, &receiver),
            _ => Type::Unknown,
        }
    }

    /// The type that a symbol's name has as a value.
    pub(super) fn symbol_type(&self, symbol: &Symbol) -> Type {
        let (document, declaration) = (&symbol.document, symbol.declaration());
        match declaration.kind {
            Kind::Variant => symbol.parent().map(|it| self.own_type(&it)).unwrap_or_default(),
            Kind::Class if symbol.is(Modifiers::SINGLETON) => self.own_type(symbol),
            // Kotlin reads a Java getter like a property.
            Kind::Function if symbol.is(Modifiers::ACCESSOR) || symbol.family() == Family::Jvm => {
                self.returned(symbol)
            }
            Kind::Variable | Kind::Parameter | Kind::Field => {
                let known = match (declaration.declared_type, declaration.value) {
                    (Some(written), _) => self.type_named(document, written),
                    _ if symbol.is(Modifiers::REASSIGNED)
                        && !document.language.is_some_and(|it| it.is_typed()) =>
                    {
                        Type::Unknown
                    }
                    // A default says little about what callers pass.
                    _ if symbol.is(Modifiers::OPTIONAL) && symbol.family() == Family::Python => {
                        Type::Unknown
                    }
                    (None, Some(value)) => self.hop(|| self.type_of(document, value)),
                    (None, None) => Type::Unknown,
                };
                library::gathered(known, symbol)
            }
            _ => Type::Unknown,
        }
    }

    /// What a call of the function gives.
    pub(super) fn returned(&self, function: &Symbol) -> Type {
        let (document, declaration) = (&function.document, function.declaration());
        match (declaration.declared_type, declaration.value) {
            (Some(written), _) => self.type_named(document, written),
            _ if function.is(Modifiers::REASSIGNED | Modifiers::DECORATED) => Type::Unknown,
            (None, Some(value)) => match self.hop(|| self.type_of(document, value)) {
                result
                    if function.is(Modifiers::ASYNC) && function.family() == Family::JavaScript =>
                {
                    Type::External("Promise".to_owned(), vec![result])
                }
                result => result,
            },
            (None, None) => Type::Unknown,
        }
    }

    /// Follows one declaration to another, which may lead in a circle.
    fn hop(&self, work: impl FnOnce() -> Type) -> Type {
        let hops = self.hops.get();
        if hops >= MAX_HOPS {
            self.cut_at.set(0);
            return Type::Unknown;
        }
        self.hops.set(hops + 1);
        let result = work();
        self.hops.set(hops);
        result
    }

    /// The type that a type expression names.
    pub fn type_named(&self, document: &Arc<Document>, named: ExpressionId) -> Type {
        let all = |parts: &[ExpressionId]| -> Vec<Type> {
            parts.iter().map(|&it| self.type_named(document, it)).collect()
        };
        let Some(expression) = document.model().expressions.get(named.0 as usize) else {
            return Type::Unknown;
        };
        match expression {
            Expression::Apply { base, arguments } => {
                self.applied(document, self.evaluate(document, *base), all(arguments))
            }
            Expression::Builtin { name, arguments } => {
                Type::External((*name).to_owned(), all(arguments))
            }
            Expression::Union { parts, is_intersection } => union(all(parts), *is_intersection),
            Expression::Tuple(parts) => Type::Tuple(all(parts)),
            Expression::FunctionType { receiver, parameters, result } => {
                Type::Function(Box::new(FunctionType {
                    receiver: receiver.map(|it| self.type_named(document, it)),
                    parameters: all(parameters),
                    result: result.map(|it| self.type_named(document, it)).unwrap_or_default(),
                }))
            }
            Expression::Literal { kind: LiteralKind::Null, .. } => {
                Type::External(library::NULL.to_owned(), Vec::new())
            }
            Expression::TypeOf(value) => self.type_of(document, *value),
            Expression::This { scope, .. } => self.this(document, *scope, None),
            Expression::Anonymous(_) | Expression::Literal { .. } => self.type_of(document, named),
            Expression::Name { name, scope, .. }
                if document.slice(*name) == "Self" && family_of(document) == Family::Python =>
            {
                self.this(document, *scope, None)
            }
            Expression::Name { .. } | Expression::Member { .. } | Expression::Default(_) => {
                self.applied(document, self.evaluate(document, named), Vec::new())
            }
            _ => Type::Unknown,
        }
    }

    /// The type that `generic` names, with these arguments.
    pub(super) fn applied(
        &self,
        document: &Document,
        generic: Meaning,
        arguments: Vec<Type>,
    ) -> Type {
        match generic {
            Meaning::External(name) => library::named(name, arguments, family_of(document)),
            Meaning::Found(found) => {
                let Some(symbol) = self.the_one(&found) else { return Type::Unknown };
                let declaration = symbol.declaration();
                let meant = match declaration.kind {
                    Kind::Alias => declaration.declared_type,
                    Kind::Variable
                        if symbol.family() == Family::Python
                            && !symbol.is(Modifiers::REASSIGNED) =>
                    {
                        declaration.value
                    }
                    Kind::Class
                    | Kind::Interface
                    | Kind::Enum
                    | Kind::TypeParameter
                    | Kind::Variant => {
                        return Type::Declared(symbol, arguments);
                    }
                    _ => None,
                };
                let Some(meant) = meant.filter(|_| self.spend()) else { return Type::Unknown };
                substitute(
                    &self.hop(|| self.type_named(&symbol.document, meant)),
                    &bindings_of(&symbol, &arguments),
                )
            }
            _ => Type::Unknown,
        }
    }

    /// What a Go type was defined from.
    pub(super) fn underlying(&self, whole: Type) -> Type {
        match &whole {
            Type::Declared(symbol, arguments) if symbol.is(Modifiers::DISTINCT) => {
                let written = symbol
                    .declaration()
                    .declared_type
                    .map(|it| self.type_named(&symbol.document, it));
                self.hop(|| {
                    self.underlying(substitute(
                        &written.unwrap_or_default(),
                        &bindings_of(symbol, arguments),
                    ))
                })
            }
            _ => whole,
        }
    }

    /// Learns what the type parameters in `pattern` stand for.
    pub(super) fn unify(&self, pattern: &Type, actual: &Type, bindings: &mut Bindings) {
        let pairs = match (pattern, actual) {
            (_, Type::Unknown) => return,
            (Type::Declared(parameter, _), _) if parameter.kind() == Kind::TypeParameter => {
                if !bindings.iter().any(|(known, _)| known == parameter) {
                    bindings.push((parameter.clone(), actual.clone()));
                }
                return;
            }
            (Type::Declared(one, these), Type::Declared(other, those)) if one == other => {
                these.iter().zip(those)
            }
            (Type::External(one, these), Type::External(other, those))
                if library::simple_name(one) == library::simple_name(other) =>
            {
                these.iter().zip(those)
            }
            _ => return,
        };
        pairs.for_each(|(pattern, actual)| self.unify(pattern, actual, bindings));
    }
}

pub fn union(parts: Vec<Type>, is_intersection: bool) -> Type {
    let mut distinct: Vec<Type> = Vec::new();
    for part in parts {
        let is_null = matches!(&part, Type::External(name, _) if name == library::NULL);
        if !is_null && !distinct.contains(&part) {
            distinct.push(part);
        }
    }
    match distinct.len() {
        0 => Type::Unknown,
        1 => distinct.remove(0),
        _ => Type::Union(distinct, is_intersection),
    }
}

pub fn substitute(whole: &Type, bindings: &Bindings) -> Type {
    fn within(whole: &Type, bindings: &Bindings, room: &mut usize) -> Type {
        if *room == 0 {
            return Type::Unknown;
        }
        *room -= 1;
        let mut all = |parts: &[Type]| -> Vec<Type> {
            parts.iter().map(|it| within(it, bindings, room)).collect()
        };
        match whole {
            Type::Declared(symbol, arguments) => match bindings.iter().find(|(it, _)| it == symbol)
            {
                Some((_, bound)) => within(bound, &Vec::new(), room),
                None => Type::Declared(symbol.clone(), all(arguments)),
            },
            Type::External(name, arguments) => Type::External(name.clone(), all(arguments)),
            Type::Tuple(parts) => Type::Tuple(all(parts)),
            Type::Union(parts, is_intersection) => union(all(parts), *is_intersection),
            Type::Function(function) => Type::Function(Box::new(FunctionType {
                parameters: all(&function.parameters),
                receiver: function.receiver.as_ref().map(|it| within(it, bindings, room)),
                result: within(&function.result, bindings, room),
            })),
            Type::Unknown => Type::Unknown,
        }
    }
    within(whole, bindings, &mut { MAX_PARTS })
}
