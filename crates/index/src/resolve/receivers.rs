//! `this`, and the members and extensions that Java and Kotlin reach without naming it.

use std::sync::Arc;

use afterpass_syntax::{DeclarationKind as Kind, Family, Modifiers, ScopeId, ScopeKind};

use super::meaning::{Found, Meaning, Query, Want, declared, family_of, is_kotlin};
use super::overloads::Grade;
use super::scopes::Doubts;
use super::{Resolver, Symbol, Type};
use crate::Document;

impl Resolver<'_> {
    pub(super) fn this(
        &self,
        document: &Arc<Document>,
        scope: ScopeId,
        label: Option<&str>,
    ) -> Type {
        let model = document.model();
        for scope in model.outwards(scope) {
            let is_kotlin_lambda = is_kotlin(document) && model[scope].argument_of.is_some();
            if model[scope].has_own_this
                || label.is_none()
                    && is_kotlin_lambda
                    && self.expected_of_lambda(document, scope).is_none()
            {
                break;
            }
            let name = model[scope].owner.map(|owner| document.slice(model[owner].name));
            if label.is_none_or(|label| name == Some(label))
                && let Some(receiver) = self.receiver_of(document, scope)
            {
                return receiver;
            }
        }
        Type::Unknown
    }

    /// The `this` that `scope` itself brings.
    fn receiver_of(&self, document: &Arc<Document>, scope: ScopeId) -> Option<Type> {
        let model = document.model();
        match model[scope].owner.map(|owner| Symbol::new(document, owner)) {
            Some(owner) => match owner.declaration().receiver {
                Some(written) if family_of(document) != Family::Go => {
                    Some(self.type_named(document, written))
                }
                _ => (model[scope].kind == ScopeKind::Members).then(|| self.own_type(&owner)),
            },
            None if is_kotlin(document) && model[scope].argument_of.is_some() => {
                self.expected_of_lambda(document, scope)?.receiver
            }
            None => None,
        }
    }

    /// A type as its own members see it.
    pub(super) fn own_type(&self, symbol: &Symbol) -> Type {
        let parameters = symbol.declaration().type_parameters.iter();
        let arguments = parameters.map(|&id| Type::Declared(symbol.sibling(id), Vec::new()));
        Type::Declared(symbol.clone(), arguments.collect())
    }

    /// Kotlin's `it`.
    pub(super) fn implicit_parameter(
        &self,
        document: &Arc<Document>,
        scope: ScopeId,
    ) -> Option<Meaning> {
        let lambda = &document.model()[scope];
        if lambda.kind != ScopeKind::Function || lambda.owner.is_some() {
            return None;
        }
        match self.expected_of_lambda(document, scope).map(|expected| expected.parameters) {
            Some(parameters) => {
                <[Type; 1]>::try_from(parameters).ok().map(|[only]| Meaning::Value(only))
            }
            None => Some(Meaning::Unknown),
        }
    }

    /// A member or extension of the `this` of `scope`.
    pub(super) fn in_receiver(
        &self,
        scope: ScopeId,
        query: &Query<'_>,
        doubts: &mut Doubts,
    ) -> Option<Meaning> {
        let model = query.document.model();
        let is_class = model[scope].kind == ScopeKind::Members;
        if query.want == Want::Type && !is_class {
            return None;
        }
        // A class's header sees what it declares, but not yet what it inherits.
        let owner = model[scope].owner.map(|owner| &model[owner]);
        if is_class
            && owner.is_some_and(|it| it.body.is_none_or(|body| query.offset < body.start))
            && query.want == Want::Type
        {
            return self.followed(declared(query.document, scope, query.name).collect(), query);
        }
        if !is_class
            && owner
                .and_then(|it| it.receiver)
                .and_then(|it| model.last_name(it))
                .is_some_and(|it| it.end > query.offset)
        {
            return None;
        }
        let Some(receiver) = self.receiver_of(query.document, scope) else {
            let is_lambda = model[scope].kind == ScopeKind::Function && owner.is_none();
            doubts.is_open |= is_lambda
                && query.is_kotlin()
                && self.expected_of_lambda(query.document, scope).is_none();
            return None;
        };
        let is_own =
            |found: &Found| found.symbols.iter().all(|it| it.declaration().receiver.is_none());
        for is_static in [false, true]
            .into_iter()
            .filter(|&is_static| !is_static || is_class && query.is_kotlin())
        {
            match self.member_of(&receiver, &Query { is_static, ..*query }) {
                Meaning::Found(found) if is_own(&found) => {
                    if let Some(member) = self.applicable(Meaning::Found(found), query, doubts) {
                        return Some(member);
                    }
                }
                Meaning::Missing(_) | Meaning::Found(_) => {}
                _ => doubts.is_open = true,
            }
        }
        let extension = (query.is_kotlin() && query.want != Want::Type)
            .then(|| self.extension(&receiver, query));
        let is_hidden = receiver == Type::Unknown
            && query.want != Want::Type
            && query.name.starts_with(char::is_lowercase);
        extension.flatten().or(is_hidden.then_some(Meaning::Unknown))
    }

    /// A member of a value; in Kotlin, else an extension for it.
    pub(super) fn member_of_value(&self, receiver: &Type, query: &Query<'_>) -> Meaning {
        let member = self.member_of(receiver, query);
        if !query.is_kotlin() || *receiver == Type::Unknown || query.want == Want::Type {
            return member;
        }
        let mut doubts = Doubts::default();
        let is_found = matches!(member, Meaning::Found(_));
        let own = is_found.then(|| self.applicable(member.clone(), query, &mut doubts)).flatten();
        own.or_else(|| self.extension(receiver, query)).unwrap_or_else(|| match member {
            // An import may be of a library's extension.
            Meaning::Missing(_) | Meaning::Found(_) if self.may_import(query) => Meaning::Unknown,
            Meaning::Found(found) if found.is_partial => Meaning::Unknown,
            member => member,
        })
    }

    fn may_import(&self, query: &Query<'_>) -> bool {
        let (document, model) = (query.document, query.document.model());
        let is_foreign = |&(source, _): &_| {
            !matches!(self.evaluate(document, source), Meaning::Module(_) | Meaning::Found(_))
        };
        model
            .named(query.name)
            .any(|id| !model[id].kind.is_callable() || model[id].receiver.is_some())
            || model[ScopeId::FILE].wildcards.iter().any(is_foreign)
    }

    /// The nearest Kotlin extension that takes `receiver` and the arguments.
    pub(super) fn extension(&self, receiver: &Type, query: &Query<'_>) -> Option<Meaning> {
        let (document, model) = (query.document, query.document.model());
        let scope = if query.call.is_some() { query.scope } else { model.scope_at(query.offset) };
        let any = Query { call: None, is_static: false, ..*query };
        let mut doubts = Doubts::default();
        let nearby = model
            .outwards(scope)
            .map(|scope| self.followed(declared(document, scope, query.name).collect(), &any));
        let package = document.facts.package.as_deref().unwrap_or_default();
        let in_package = std::iter::once_with(|| self.in_package(package, &any));
        let imported = std::iter::once_with(|| {
            self.in_wildcards(document, ScopeId::FILE, &any, &mut Doubts::default(), true)
        });
        let all = nearby
            .chain(in_package)
            .chain(imported)
            .flatten()
            .filter(|it| matches!(it, Meaning::Found(_)));
        let Meaning::Found(mut found) = all.reduce(Meaning::or)? else { return None };
        let grade = |symbol: &Symbol| match symbol.declaration().receiver {
            Some(written) => {
                self.grade(receiver, &self.type_named(&symbol.document, written), document)
            }
            // A value whose type is a function with a receiver is called like an extension.
            None if query.call.is_some() && !symbol.kind().is_callable() => {
                match self.symbol_type(symbol) {
                    Type::Function(function) => function
                        .receiver
                        .map_or(Grade::No, |it| self.grade(receiver, &it, document)),
                    _ => Grade::No,
                }
            }
            None => Grade::No,
        };
        found.symbols.retain(|symbol| grade(symbol) > Grade::No);
        let nonempty = Some(found).filter(|found| !found.symbols.is_empty())?;
        let Meaning::Found(mut found) =
            self.applicable(Meaning::Found(nonempty), query, &mut doubts)?
        else {
            return None;
        };
        let best = found.symbols.iter().map(grade).max()?;
        found.symbols.retain(|symbol| grade(symbol) == best);
        found.is_uncertain |= best == Grade::Maybe;
        for symbol in &found.symbols {
            let written =
                symbol.declaration().receiver.map(|it| self.type_named(&symbol.document, it));
            self.unify(&written.unwrap_or_default(), receiver, &mut found.bindings);
        }
        Some(Meaning::Found(found))
    }

    /// What lies around a Java or Kotlin file's classes, nearest first.
    pub(super) fn in_jvm_surroundings(
        &self,
        query: &Query<'_>,
        doubts: &mut Doubts,
    ) -> Option<Meaning> {
        let document = query.document;
        let receivers = document.model().outwards(query.scope).filter(|_| query.is_kotlin());
        if let Some(member) =
            receivers.into_iter().find_map(|it| self.in_receiver(it, query, doubts))
        {
            return Some(member);
        }
        let plain = |meaning: Option<Meaning>, doubts: &mut Doubts| match meaning? {
            Meaning::Found(mut found) => {
                let count = found.symbols.len();
                found.symbols.retain(|it| it.declaration().receiver.is_none());
                doubts.is_open |= found.symbols.len() < count;
                let nonempty = Some(found).filter(|found| !found.symbols.is_empty())?;
                self.applicable(Meaning::Found(nonempty), query, doubts)
            }
            other => Some(other),
        };
        let imports =
            declared(document, ScopeId::FILE, query.name).filter(|it| it.kind() == Kind::Import);
        let package = document.facts.package.as_deref().unwrap_or_default();
        plain(self.followed(imports.collect(), query), doubts)
            .or_else(|| plain(self.in_package(package, query), doubts))
            .or_else(|| {
                let imported = self.in_wildcards(document, ScopeId::FILE, query, doubts, true);
                plain(imported, doubts)
            })
            .or_else(|| self.package_root(query))
            .or_else(|| {
                doubts.is_open |= !doubts.is_open
                    && !super::library::is_builtin(query)
                    && self.may_be_unseen(query);
                None
            })
    }

    pub(super) fn companion(&self, of: &Symbol) -> Option<Symbol> {
        let find = || of.members().find(|member| member.is(Modifiers::COMPANION));
        self.companions.borrow_mut().entry(of.clone()).or_insert_with(find).clone()
    }
}
