//! When a member that no known type declares is surely missing, and when it may be elsewhere.

use super::lineage::Lineage;
use super::meaning::{Bindings, Meaning, Query, Want};
use super::types::substitute;
use super::{Container, Resolver, Symbol, Type, library};
use crate::{Mention, paths};
use afterpass_syntax::{DeclarationKind as Kind, Family, ScopeId, hash_text};

impl Resolver<'_> {
    /// What it means that no known type has the member.
    pub(super) fn absent(
        &self,
        of: &Symbol,
        lineage: &Lineage,
        bindings: &Bindings,
        query: &Query<'_>,
    ) -> Meaning {
        let underlying = self.underlying(self.own_type(of));
        let mut foreign = lineage.foreign().chain(
            Some(&underlying)
                .filter(|it| matches!(it, Type::External(name, _) if name.contains('.'))),
        );
        if let Some(supertype) = foreign.next() {
            return match substitute(supertype, bindings) {
                Type::External(name, arguments)
                    if !lineage.types.contains(&Type::Unknown)
                        && !library::hides_members(&name, &arguments, query) =>
                {
                    self.library_member(&name, &Type::External(name.clone(), arguments), query)
                }
                _ => Meaning::Unknown,
            };
        }
        if library::every_type_has(of, query) {
            return self.library_member(of.name(), &self.own_type(of), query);
        }
        let is_open = |it: &Symbol| {
            let model = it.document.model();
            let scope = it.declaration().inner.unwrap_or(ScopeId::FILE);
            it.kind() == Kind::TypeParameter
                || !it.document.facts.errors.is_empty()
                || model.outwards(scope).any(|scope| model[scope].is_open)
                || library::gains_members(it, query)
                || self.namesakes(it).len() > 1
                || self.may_be_augmented(it)
        };
        let is_elsewhere = match query.family() {
            Family::Go => self.unparsed_go_file_names(paths::folder(&of.document.path), query.name),
            Family::Rust => {
                query.want != Want::Value
                    && (self.is_in_some_trait(query.name) || self.imports_foreign_traits(query))
            }
            Family::Jvm if !query.is_kotlin() => false,
            _ => self.is_below(of, query),
        };
        match is_elsewhere || lineage.declared().any(is_open) {
            true => Meaning::Unknown,
            false => Meaning::Missing(Container::Type(of.clone())),
        }
    }

    /// Another file can add to a TypeScript interface by declaring it again.
    fn may_be_augmented(&self, of: &Symbol) -> bool {
        let is_interface = of.family() == Family::JavaScript && of.kind() == Kind::Interface;
        let definers = || {
            self.index
                .mentions(Family::JavaScript, of.name())
                .into_iter()
                .filter(|(_, how)| how.contains(Mention::DEFINED))
                .count()
        };
        is_interface && definers() > 1
    }

    /// Whether a subtype may have the member: a check can narrow a value, and a mixin can count on
    /// the class that it joins.
    fn is_below(&self, of: &Symbol, query: &Query<'_>) -> bool {
        // Unqualified Kotlin names pass every class around them, so this must stay cheap there.
        let is_qualified =
            query.document.text.as_str()[..query.offset as usize].trim_end().ends_with('.');
        if query.is_static || query.is_kotlin() && !is_qualified {
            return false;
        }
        self.subtypes(of).iter().any(|subtype| {
            let lineage = self.lineage(subtype);
            let has_it =
                |it: &Symbol| !self.own_members(it, &[], query, &mut Vec::new()).is_empty();
            lineage.foreign().next().is_some() || lineage.declared().any(has_it)
        })
    }

    fn imports_foreign_traits(&self, query: &Query<'_>) -> bool {
        let (document, model) = (query.document, query.document.model());
        let is_foreign = |source| match self.evaluate(document, source) {
            Meaning::External(name) => !library::is_standard_rust(&name),
            other => !other.is_settled(),
        };
        let may_be_trait =
            |it: &Symbol| it.kind() == Kind::Import && !it.name().starts_with(char::is_lowercase);
        Symbol::all_in(document)
            .filter(may_be_trait)
            .filter_map(|it| it.declaration().value)
            .any(is_foreign)
            || model
                .scopes
                .iter()
                .flat_map(|scope| &scope.wildcards)
                .any(|&(source, _)| is_foreign(source))
    }

    fn is_in_some_trait(&self, name: &str) -> bool {
        let mut definers = self.index.lookup(Family::Rust, hash_text(name));
        definers.retain(|(_, how)| how.contains(Mention::DEFINED));
        definers
            .iter()
            .filter(|(file, _)| file.defines_in_type(name))
            .filter_map(|(file, _)| self.index.document(file.path))
            .any(|document| {
                let named = document.model().named(name).map(|id| Symbol::new(&document, id));
                named.filter_map(|it| it.parent()).any(|it| it.kind() == Kind::Interface)
            })
    }

    pub(super) fn library_member(&self, owner: &str, whole: &Type, query: &Query<'_>) -> Meaning {
        // A trait of the project can give any type a method.
        let may_be_own = query.family() == Family::Rust
            && query.want != Want::Value
            && self.is_in_some_trait(query.name);
        match may_be_own {
            true => Meaning::Unknown,
            false => Meaning::LibraryMember(format!("{owner}.{}", query.name), whole.clone()),
        }
    }
}
