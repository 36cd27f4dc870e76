//! What a call runs, and what it gives.

use std::sync::Arc;

use afterpass_syntax::{
    DeclarationKind as Kind, Expression, ExpressionId, Family, Invocation, Modifiers,
};

use super::expectations::is_call_signature;
use super::meaning::{Bindings, Found, Meaning, Query, Want, family_of, is_kotlin};
use super::types::substitute;
use super::{Fit, Resolver, Symbol, Type, library};
use crate::Document;

impl Resolver<'_> {
    /// The project's function or constructor that `call` runs, as far as declared types tell.
    pub fn callee(&self, document: &Arc<Document>, call: ExpressionId) -> Option<Symbol> {
        self.target(document, call)
            .map(|(function, _)| function)
            .filter(|it| !is_call_signature(it))
    }

    pub(super) fn target(
        &self,
        document: &Arc<Document>,
        id: ExpressionId,
    ) -> Option<(Symbol, Bindings)> {
        let call = document.model().call(id)?;
        let class = match (&document.model()[call.callee], self.called(document, call)) {
            (Expression::Super(scope), _) => {
                let Type::Declared(own, _) = self.this(document, *scope, None) else { return None };
                self.lineage(&own).declared().nth(1).filter(|it| it.kind() == Kind::Class)?.clone()
            }
            (Expression::This { .. }, Meaning::Value(Type::Declared(own, _)))
                if family_of(document) == Family::Jvm =>
            {
                own
            }
            (_, Meaning::Found(found)) => match self.the_one(&found)? {
                function if function.kind().is_callable() && !function.is(Modifiers::ACCESSOR) => {
                    return Some((function, found.bindings));
                }
                class if class.kind().is_type() => class,
                own if own
                    .declaration()
                    .modifiers
                    .contains(Modifiers::RECEIVER | Modifiers::STATIC) =>
                {
                    own.parent()?.parent()?
                }
                _ => {
                    return self.call_signature(
                        document,
                        id,
                        &self.value_of(Meaning::Found(found)),
                    );
                }
            },
            _ => return None,
        };
        let constructors = Found { symbols: self.constructors(&class)?, ..Found::default() };
        let query = Query { want: Want::Callee, call: Some(id), ..Query::plain(document, "") };
        match self.choose(Meaning::Found(constructors), &query) {
            Meaning::Found(found) => Some((self.the_one(&found)?, Vec::new())),
            _ => None,
        }
    }

    /// What stands before the brackets. To call a CommonJS module is to call what it exports.
    pub(super) fn called(&self, document: &Arc<Document>, call: &Invocation) -> Meaning {
        match self.evaluate(document, call.callee) {
            module @ Meaning::Module(_) => self.default_export(module),
            other => other,
        }
    }

    /// Never empty.
    pub(super) fn constructors(&self, class: &Symbol) -> Option<Vec<Symbol>> {
        // A companion's `invoke` is called the same way.
        let is_invoked =
            self.companion(class).is_some_and(|it| it.members().any(|it| it.name() == "invoke"));
        if is_invoked || !matches!(class.kind(), Kind::Class | Kind::Enum) {
            return None;
        }
        let is_inherited = matches!(class.family(), Family::Python | Family::JavaScript);
        for holder in
            self.lineage(class).types.iter().take(if is_inherited { usize::MAX } else { 1 })
        {
            let Type::Declared(holder, _) = holder else {
                if super::lineage::is_foreign(holder) {
                    return None;
                }
                continue;
            };
            let own: Vec<Symbol> =
                holder.members().filter(|it| it.kind() == Kind::Constructor).collect();
            if !own.is_empty() {
                return Some(own);
            }
            // A decorator, such as `dataclass`, writes one.
            if !holder.declaration().annotations.is_empty() {
                return None;
            }
        }
        None
    }

    pub(super) fn result_of(&self, document: &Arc<Document>, id: ExpressionId) -> Type {
        let model = document.model();
        let Some(call) = model.call(id).filter(|call| !call.is_element) else {
            return Type::Unknown;
        };
        let explicit: Vec<Type> = match &model[call.callee] {
            Expression::Apply { arguments, .. } => {
                arguments.iter().map(|&it| self.type_named(document, it)).collect()
            }
            _ => Vec::new(),
        };
        let first = || {
            call.arguments.first().map(|it| self.type_of(document, it.value)).unwrap_or_default()
        };
        let found = match self.called(document, call) {
            Meaning::Found(found) => found,
            Meaning::External(name) => {
                return library::constructed(
                    &name,
                    explicit,
                    &first,
                    document.slice(call.span),
                    family_of(document),
                );
            }
            Meaning::LibraryMember(name, receiver) => {
                return library::result(&name, &receiver, family_of(document));
            }
            other => return self.result_of_value(self.value_of(other)),
        };
        let Some(symbol) = self.the_one(&found) else {
            // Overloads often agree on what they give.
            let mut results =
                found.symbols.iter().map(|it| substitute(&self.returned(it), &found.bindings));
            let first = results.next().filter(|_| !found.is_uncertain).unwrap_or_default();
            return if results.all(|result| result == first) { first } else { Type::Unknown };
        };
        let takes_class =
            symbol.declaration().modifiers.contains(Modifiers::RECEIVER | Modifiers::STATIC);
        match symbol.kind() {
            Kind::Function if !symbol.is(Modifiers::ACCESSOR) => {
                let result = self.returned(&symbol);
                substitute(&result, &self.inferred(document, id, &symbol, found.bindings, explicit))
            }
            kind if kind.is_type() => self.applied(document, Meaning::Found(found), explicit),
            // A record's component, a Kotlin property's getter, a variant and `cls`.
            Kind::Field if family_of(document) == Family::Jvm && !is_kotlin(document) => {
                self.value_of(Meaning::Found(found))
            }
            Kind::Variant => self.symbol_type(&symbol),
            _ if takes_class => self.symbol_type(&symbol),
            _ => self.result_of_value(self.value_of(Meaning::Found(found))),
        }
    }

    fn result_of_value(&self, called: Type) -> Type {
        match self.underlying(called) {
            Type::Function(function) => function.result,
            _ => Type::Unknown,
        }
    }

    /// Adds what the function's own type parameters stand for in this call.
    pub(super) fn inferred(
        &self,
        document: &Arc<Document>,
        id: ExpressionId,
        function: &Symbol,
        mut bindings: Bindings,
        explicit: Vec<Type>,
    ) -> Bindings {
        if function.declaration().type_parameters.is_empty() {
            return bindings;
        }
        bindings.extend(super::lineage::bindings_of(function, &explicit));
        if let (Fit::Fits(given), Some(call)) =
            (self.fit(document, id, function), document.model().call(id))
        {
            for (parameter, position) in function.parameters().zip(given) {
                let argument = position.map(|at| self.type_of(document, call.arguments[at].value));
                self.unify(
                    &self.symbol_type(&parameter),
                    &argument.unwrap_or_default(),
                    &mut bindings,
                );
            }
        }
        let unbound = function
            .declaration()
            .type_parameters
            .iter()
            .map(|&id| (function.sibling(id), Type::Unknown));
        bindings.extend(unbound.filter(|(it, _)| it.declaration().supertypes.is_empty()));
        bindings
    }
}
