//! The members of a type, its own and inherited.

use afterpass_syntax::{DeclarationKind as Kind, Family, Modifiers};

use super::lineage::{Lineage, bindings_of, is_foreign};
use super::meaning::{Bindings, Found, Meaning, Query, Want, declared, is_kotlin};
use super::types::substitute;
use super::{Resolution, Resolver, Symbol, Type, library};
use crate::{Mention, paths};

impl Resolver<'_> {
    /// A member of a type, its own or inherited. Overloads are ambiguous.
    pub fn member(&self, of: &Symbol, name: &str) -> Resolution {
        let whole = if of.kind() == Kind::Extension { self.extended(of) } else { None };
        let whole = self.own_type(whole.as_ref().unwrap_or(of));
        self.conclude(self.member_of(&whole, &Query::plain(&of.document, name)))
    }

    pub(super) fn member_of(&self, whole: &Type, query: &Query<'_>) -> Meaning {
        match whole {
            Type::Declared(variant, _)
                if variant.kind() == Kind::Variant && query.want == Want::Callee =>
            {
                self.member_of(&self.symbol_type(variant), query)
            }
            Type::Declared(symbol, arguments) => self.in_type(symbol, arguments, 0, query),
            Type::External(name, arguments) if library::hides_members(name, arguments, query) => {
                Meaning::Unknown
            }
            Type::External(name, _) => self.library_member(name, whole, query),
            Type::Union(parts, is_intersection) => {
                let members: Vec<Meaning> =
                    parts.iter().map(|part| self.member_of(part, query)).collect();
                // Once a check has narrowed it, only the parts that have the member count.
                let has_own = members.iter().any(|it| matches!(it, Meaning::Found(_)));
                let counts = |it: &Meaning| {
                    !has_own
                        || matches!(it, Meaning::Found(_))
                        || !is_intersection && matches!(it, Meaning::Unknown)
                };
                members.into_iter().filter(counts).reduce(Meaning::or).unwrap_or_default()
            }
            _ => Meaning::Unknown,
        }
    }

    /// `super.name`
    pub(super) fn inherited(&self, own: &Type, query: &Query<'_>) -> Meaning {
        match own {
            // With several bases, what comes next depends on the class of the instance.
            Type::Declared(symbol, arguments) => match self.in_type(symbol, arguments, 1, query) {
                Meaning::Missing(_)
                    if query.family() == Family::Python
                        && symbol.declaration().supertypes.is_empty() =>
                {
                    Meaning::Unknown
                }
                member => member,
            },
            _ => Meaning::Unknown,
        }
    }

    fn in_type(
        &self,
        of: &Symbol,
        arguments: &[Type],
        skipped: usize,
        query: &Query<'_>,
    ) -> Meaning {
        let of = &self.for_platform(of.clone(), query.document);
        let mut found = Found { bindings: bindings_of(of, arguments), ..Found::default() };
        // Most members are a type's own, and then nothing above it need be read.
        if skipped == 0
            && (query.family() != Family::Jvm
                || query.want == Want::Type
                || query.want == Want::Value)
        {
            found.symbols = self.own_members(of, arguments, query, &mut found.bindings);
            if !found.symbols.is_empty() {
                return Meaning::Found(found);
            }
        }
        let lineage = self.lineage(of);
        let own_bindings = found.bindings.clone();
        for supertype in lineage.types.iter().skip(skipped) {
            let Type::Declared(holder, arguments) = substitute(supertype, &own_bindings) else {
                found.is_partial |= is_foreign(supertype);
                found.is_uncertain |= is_foreign(supertype)
                    && found.symbols.is_empty()
                    && query.family() == Family::Python;
                continue;
            };
            let holder = self.for_platform(holder, query.document);
            found.bindings.extend(bindings_of(&holder, &arguments));
            for member in self.own_members(&holder, &arguments, query, &mut found.bindings) {
                let hides = |it: &Symbol| {
                    it.parent() != member.parent() && self.overrides(it, &member, &found.bindings)
                };
                if !found.symbols.iter().any(hides) {
                    found.symbols.push(member);
                }
            }
            let has_all = query.family() != Family::Jvm
                || found.symbols.iter().all(|it| it.kind() != Kind::Function);
            if !found.symbols.is_empty() && has_all {
                break;
            }
        }
        if !found.symbols.is_empty() {
            return Meaning::Found(found);
        }
        self.across_languages(&Type::Declared(of.clone(), arguments.to_vec()), &lineage, query)
            .unwrap_or_else(|| self.absent(of, &lineage, &own_bindings, query))
    }

    /// What `holder` itself has under that name.
    pub(super) fn own_members(
        &self,
        holder: &Symbol,
        arguments: &[Type],
        query: &Query<'_>,
        bindings: &mut Bindings,
    ) -> Vec<Symbol> {
        let inside = |holder: &Symbol| -> Vec<Symbol> {
            let scope = holder.declaration().inner.into_iter();
            let all = scope.flat_map(|scope| declared(&holder.document, scope, query.name));
            all.filter(|it| {
                !matches!(it.kind(), Kind::TypeParameter | Kind::Parameter) && query.admits(it)
            })
            .collect()
        };
        let mut members = inside(holder);
        let mut bind_receiver = |extension: &Symbol| {
            let written =
                extension.declaration().receiver.map(|it| self.type_named(&extension.document, it));
            self.unify(
                &written.unwrap_or_default(),
                &Type::Declared(holder.clone(), arguments.to_vec()),
                bindings,
            );
        };
        match holder.family() {
            Family::Go if members.is_empty() && !holder.is_local() => {
                members = self.go_methods(holder, query.name);
                members.iter().for_each(&mut bind_receiver);
                if members.is_empty()
                    && holder.is(Modifiers::DISTINCT)
                    && let Type::Declared(source, _) = self.underlying(self.own_type(holder))
                {
                    members = inside(&source);
                }
            }
            Family::Rust => {
                let wants_field = query.want == Want::Value && !query.is_static;
                members.retain(|it| {
                    query.want == Want::Any || (it.kind() == Kind::Field) == wants_field
                });
                if !wants_field
                    && members.is_empty()
                    && matches!(holder.kind(), Kind::Class | Kind::Enum)
                {
                    let mut impls = self.impls_for(holder);
                    impls.retain(|it| !inside(it).is_empty());
                    // An inherent method goes before a trait's.
                    let is_inherent = |it: &Symbol| it.declaration().supertypes.is_empty();
                    if impls.iter().any(is_inherent) {
                        impls.retain(is_inherent);
                    }
                    impls.iter().for_each(&mut bind_receiver);
                    members = impls.iter().flat_map(inside).collect();
                }
            }
            Family::Jvm => {
                members.retain(|it| it.declaration().receiver.is_none() || !query.is_kotlin());
                if query.is_static && is_kotlin(&holder.document) {
                    let companion = self.companion(holder);
                    let named = companion
                        .clone()
                        .filter(|it| it.name().is_empty() && query.name == "Companion");
                    let shared: Vec<Symbol> =
                        companion.iter().flat_map(inside).chain(named).collect();
                    if !shared.is_empty() && !query.is_function_reference() {
                        members.clear();
                    }
                    members.extend(shared);
                }
                // A record's own accessor takes the place of the one that it is given.
                if (query.want == Want::Callee
                    || !query.is_kotlin() && query.is_function_reference())
                    && members.iter().any(|it| it.kind() == Kind::Function)
                {
                    members.retain(|it| it.kind() != Kind::Field);
                }
            }
            Family::JavaScript
                if members.iter().any(|it| it.is(Modifiers::STATIC) == query.is_static) =>
            {
                members.retain(|it| it.is(Modifiers::STATIC) == query.is_static);
            }
            _ => {}
        }
        members
    }

    fn go_methods(&self, of: &Symbol, name: &str) -> Vec<Symbol> {
        let mut methods =
            self.in_go_folder(paths::folder(&of.document.path), name, Mention::DEFINED);
        methods.retain(|it| self.extended(it).is_some_and(|it| self.are_namesakes(&it, of)));
        methods
    }

    /// A Kotlin property as Java's accessors, a Java getter as a property, and an object's instance.
    fn across_languages(
        &self,
        whole: &Type,
        lineage: &Lineage,
        query: &Query<'_>,
    ) -> Option<Meaning> {
        let is_other = |it: &Symbol| is_kotlin(&it.document) != query.is_kotlin();
        if query.family() != Family::Jvm || !lineage.declared().any(is_other) {
            return None;
        }
        if query.name == "INSTANCE" && lineage.declared().next()?.is(Modifiers::SINGLETON) {
            return Some(Meaning::Value(whole.clone()));
        }
        let names = match (query.is_kotlin(), query.want) {
            (true, Want::Value) => library::accessors_of(query.name),
            (false, Want::Callee | Want::Value) => library::properties_of(query.name),
            _ => return None,
        };
        let kind = if query.is_kotlin() { Kind::Function } else { Kind::Field };
        let is_write = query
            .document
            .model()
            .references_in(afterpass_syntax::Span { start: query.offset, end: query.offset + 1 })
            .iter()
            .any(|it| it.is_write);
        let names =
            names.iter().filter(|name| !query.is_kotlin() || name.starts_with("set") == is_write);
        names.into_iter().find_map(|name| {
            let any = Query { name, want: Want::Any, call: None, ..*query };
            let holders = lineage.declared().filter(|it| is_other(it));
            let mut members =
                holders.flat_map(|it| self.own_members(it, &[], &any, &mut Vec::new()));
            let arity = usize::from(is_write);
            let member =
                members.find(|it| it.kind() == kind && it.parameters().count() == arity)?;
            Meaning::of(vec![member])
        })
    }
}
