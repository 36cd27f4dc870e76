//! The type that a function expects of an argument, which gives meaning to lambdas and literals.

use super::meaning::{Bindings, Meaning, family_of, is_kotlin};
use super::types::substitute;
use super::{Fit, FunctionType, Resolver, Symbol, Type, library};
use crate::Document;
use afterpass_syntax::{
    Argument, DeclarationKind as Kind, Expression, ExpressionId, Family, ScopeId,
};
use std::sync::Arc;

impl Resolver<'_> {
    pub(super) fn parameter_type(
        &self,
        document: &Arc<Document>,
        call: ExpressionId,
        position: usize,
    ) -> Type {
        let Some((function, bindings)) = self.target(document, call) else { return Type::Unknown };
        let given = match self.fit(document, call, &function) {
            Fit::Fits(given) => given,
            _ if is_call_signature(&function) => (0..=position).map(Some).collect(),
            _ => return Type::Unknown,
        };
        let parameter =
            function.parameters().zip(given).find(|(_, given)| *given == Some(position));
        let written = parameter.and_then(|(it, _)| it.declaration().declared_type);
        let bindings = self.inferred(document, call, &function, bindings, Vec::new());
        written
            .map(|it| substitute(&self.type_named(&function.document, it), &bindings))
            .unwrap_or_default()
    }

    /// What the function that a lambda is passed to expects of it.
    pub(super) fn expected_of_lambda(
        &self,
        document: &Arc<Document>,
        lambda: ScopeId,
    ) -> Option<FunctionType> {
        let (id, position) = document.model()[lambda].argument_of?;
        let call = document.model().call(id)?;
        match self.called(document, call) {
            Meaning::LibraryMember(name, receiver) => {
                library::lambda(&name, &receiver, family_of(document))
            }
            Meaning::Found(_) => self.as_function(&self.parameter_type(document, id, position)),
            _ if is_kotlin(document) => {
                let name = document.slice(document.model().last_name(call.callee)?);
                let subject = match document.model()[call.callee] {
                    Expression::Member { base, .. } => Some(self.type_of(document, base)),
                    _ if name == "with" => {
                        Some(self.type_of(document, call.arguments.first()?.value))
                    }
                    _ => None,
                };
                match subject {
                    Some(subject) => library::lambda(name, &subject, Family::Jvm),
                    None => library::takes_plain_block(name).then(FunctionType::default),
                }
            }
            _ => None,
        }
    }

    /// Of a TypeScript interface that can be called, the first signature that takes such arguments.
    pub(super) fn call_signature(
        &self,
        document: &Arc<Document>,
        id: ExpressionId,
        called: &Type,
    ) -> Option<(Symbol, Bindings)> {
        let (Type::Declared(interface, arguments), Some(call)) =
            (called, document.model().call(id))
        else {
            return None;
        };
        let suits = |(argument, parameter): (&Argument, Symbol)| {
            let is_function = matches!(document.model()[argument.value], Expression::Lambda(_));
            let is_literal = matches!(document.model()[argument.value], Expression::Literal { .. });
            let takes_function = self.as_function(&self.symbol_type(&parameter)).is_some();
            if takes_function { !is_literal } else { !is_function }
        };
        let takes_them = |it: &Symbol| {
            it.parameters().count() == call.arguments.len()
                && call.arguments.iter().zip(it.parameters()).all(suits)
        };
        let signature = interface.members().filter(is_call_signature).find(takes_them)?;
        Some((signature, super::lineage::bindings_of(interface, arguments)))
    }

    /// The function that a type is, is bounded by, or of whose likes it is a union.
    fn as_function(&self, whole: &Type) -> Option<FunctionType> {
        match whole {
            Type::Function(function) => Some((**function).clone()),
            Type::Declared(bounded, _) if bounded.kind() == Kind::TypeParameter => {
                let bounds = self.lineage(bounded);
                bounds
                    .types
                    .iter()
                    .filter(|it| !matches!(it, Type::Declared(..)))
                    .find_map(|it| self.as_function(it))
            }
            Type::Union(parts, _) => {
                let head = |it: &Type| {
                    if let Type::Declared(symbol, _) = it {
                        Type::Declared(symbol.clone(), Vec::new())
                    } else {
                        it.clone()
                    }
                };
                parts.iter().filter_map(|it| self.as_function(it)).reduce(|mut one, other| {
                    for (this, that) in one
                        .parameters
                        .iter_mut()
                        .zip(&other.parameters)
                        .filter(|(this, that)| this != that)
                    {
                        *this = if head(this) == head(that) { head(this) } else { Type::Unknown };
                    }
                    one
                })
            }
            _ => None,
        }
    }
}

pub fn is_call_signature(member: &Symbol) -> bool {
    member.kind() == Kind::Function && member.name().is_empty() && member.is_member()
}
