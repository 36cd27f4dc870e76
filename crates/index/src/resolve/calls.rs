//! What a call runs, how its arguments meet the parameters, and what it gives.

use std::sync::Arc;

use afterpass_syntax::{
    Argument, DeclarationKind as Kind, Expression, ExpressionId, Family, Invocation, Modifiers,
    ScopeId,
};

use super::meaning::{Bindings, Found, Meaning, Query, Want, family_of, is_kotlin};
use super::types::substitute;
use super::{Container, Fit, FunctionType, Resolver, Symbol, Type, library};
use crate::Document;

impl Resolver<'_> {
    /// The project's function or constructor that `call` runs, as far as declared types tell.
    pub fn callee(&self, document: &Arc<Document>, call: ExpressionId) -> Option<Symbol> {
        self.target(document, call)
            .map(|(function, _)| function)
            .filter(|it| !is_call_signature(it))
    }

    fn target(&self, document: &Arc<Document>, id: ExpressionId) -> Option<(Symbol, Bindings)> {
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

    /// Of a TypeScript interface that can be called, the first signature that takes such arguments.
    fn call_signature(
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

    /// What stands before the brackets. To call a CommonJS module is to call what it exports.
    fn called(&self, document: &Arc<Document>, call: &Invocation) -> Meaning {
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

    /// `function` may be of another snapshot.
    pub fn fit(&self, document: &Arc<Document>, call: ExpressionId, function: &Symbol) -> Fit {
        let Some(call) = document.model().call(call) else { return Fit::Unknown };
        let (declaration, family) = (function.declaration(), function.family());
        let parameters: Vec<Symbol> = function.parameters().collect();
        let overloads = function.document.model().named_in(declaration.scope, function.name());
        let is_veiled = function.is(Modifiers::DECORATED)
            || !declaration.supertypes.is_empty()
            || family == Family::Jvm && function.is(Modifiers::ASYNC) && !is_kotlin(document)
            || family != Family::Jvm
                && overloads
                    .filter(|&it| {
                        !function.sibling(it).is(Modifiers::SIGNATURE) || family != Family::Python
                    })
                    .count()
                    > 1
            || family == Family::JavaScript
                && function.document.slice(declaration.span).contains("arguments");
        // In Go one call can supply all the arguments.
        let may_spread = family == Family::Go
            && parameters.len() > 1
            && matches!(call.arguments[..], [only] if document.model().call(only.value).is_some() && !is_single(&self.type_of(document, only.value)));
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
            Meaning::LibraryMember(name, receiver) => return library::result(&name, &receiver),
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
    fn inferred(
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

fn is_call_signature(member: &Symbol) -> bool {
    member.kind() == Kind::Function && member.name().is_empty() && member.is_member()
}
