//! Declarations that are one symbol, and who may name it.

use std::sync::Arc;

use afterpass_syntax::{Access, DeclarationKind as Kind, Family, Modifiers, ScopeId};

use super::meaning::{Found, Module, declared, is_kotlin};
use super::{Resolver, Symbol};
use crate::{Document, Mention, paths};

impl Resolver<'_> {
    /// The symbol, if all the candidates are declarations of the same one.
    pub(super) fn the_one(&self, found: &Found) -> Option<Symbol> {
        let (first, others) = found.symbols.split_first().filter(|_| !found.is_uncertain)?;
        let with_body = found
            .symbols
            .iter()
            .find(|it| !it.is(Modifiers::SIGNATURE) || it.family() == Family::Jvm);
        others
            .iter()
            .all(|it| self.are_namesakes(first, it))
            .then(|| with_body.unwrap_or(first).clone())
    }

    pub(super) fn are_namesakes(&self, one: &Symbol, other: &Symbol) -> bool {
        if one == other {
            return true;
        }
        let is_import = one.kind() == Kind::Import || other.kind() == Kind::Import;
        if one.name() != other.name()
            || one.name().is_empty()
            || is_import
            || one.family() != other.family()
        {
            return false;
        }
        let (this, that) = (one.declaration(), other.declaration());
        let is_same_file = one.document.path == other.document.path;
        let is_same_scope = is_same_file && this.scope == that.scope;
        let is_same_package = one.document.facts.package == other.document.facts.package;
        let is_twin = || {
            one.kind() == other.kind()
                && !one.is_local()
                && one.qualified_name() == other.qualified_name()
        };
        match one.family() {
            Family::Python => is_same_scope,
            Family::JavaScript => {
                is_same_scope
                    && this.kind.is_type() == that.kind.is_type()
                    && one.is(Modifiers::STATIC) == other.is(Modifiers::STATIC)
            }
            Family::Go => {
                is_same_package
                    && paths::folder(&one.document.path) == paths::folder(&other.document.path)
                    && !is_same_file
                    && is_twin()
            }
            Family::Rust => is_same_scope && this.kind == that.kind && this.visible_from == 0,
            Family::Jvm => {
                let taken = |it: &Symbol| -> Vec<String> {
                    let written = |it: Symbol| {
                        it.declaration().type_span.map(|span| it.document.slice(span).to_owned())
                    };
                    it.parameters().filter_map(written).collect()
                };
                // `actual typealias` answers `expect class`.
                let is_alike = is_twin()
                    || this.kind.is_type()
                        && that.kind.is_type()
                        && one.qualified_name() == other.qualified_name();
                let is_shared = |it: &Symbol| {
                    is_kotlin(&it.document)
                        && it.declaration().access != Access::Private
                        && has_platforms(it)
                };
                is_same_package
                    && !is_same_file
                    && is_alike
                    && is_shared(one)
                    && is_shared(other)
                    && taken(one) == taken(other)
            }
        }
    }

    /// All declarations of the one symbol, itself included: overload signatures, getter and
    /// setter, `expect` and `actual`, variants for platforms. Not Java's or Kotlin's overloads.
    pub fn namesakes(&self, symbol: &Symbol) -> Vec<Symbol> {
        let (document, name) = (&symbol.document, symbol.name());
        let mut candidates: Vec<Symbol> = match symbol.family() {
            _ if symbol.is_local()
                && matches!(symbol.kind(), Kind::Variable | Kind::Parameter)
                && symbol.family() != Family::Python =>
            {
                Vec::new()
            }
            Family::Go => {
                let folder = paths::folder(&document.path);
                let outermost = std::iter::successors(Some(symbol.clone()), Symbol::parent).last();
                let homes = self.in_go_folder(
                    folder,
                    outermost.as_ref().map_or(name, Symbol::name),
                    Mention::DEFINED,
                );
                homes.iter().flat_map(|it| named_anywhere(&it.document, name)).collect()
            }
            Family::Jvm if has_platforms(symbol) => {
                let package = document.facts.package.as_deref().unwrap_or_default();
                let outermost = std::iter::successors(Some(symbol.clone()), Symbol::parent).last();
                let homes = self.top_level(package, outermost.as_ref().map_or(name, Symbol::name));
                homes.iter().flat_map(|it| named_anywhere(&it.document, name)).collect()
            }
            _ => declared(document, symbol.declaration().scope, name).collect(),
        };
        candidates.insert(0, symbol.clone());
        let mut namesakes: Vec<Symbol> = Vec::new();
        for candidate in candidates {
            if self.are_namesakes(symbol, &candidate) && !namesakes.contains(&candidate) {
                namesakes.push(candidate);
            }
        }
        namesakes
    }

    /// Whether access rules let the code at `offset` name `symbol`, given an import.
    pub fn is_accessible(&self, symbol: &Symbol, document: &Arc<Document>, offset: u32) -> bool {
        let (home, declaration) = (&symbol.document, symbol.declaration());
        let is_same_file = home.path == document.path;
        let is_inside = |scope: ScopeId| {
            let span = home.model()[scope].span;
            is_same_file && span.start <= offset && offset < span.end
        };
        let is_same_package = home.facts.package == document.facts.package;
        let is_heir = || {
            let model = document.model();
            let around = model.owners(model.scope_at(offset)).map(|id| Symbol::new(document, id));
            let owner = symbol.parent();
            around.filter(|it| it.kind().is_type()).any(|it| {
                self.lineage(&it)
                    .declared()
                    .any(|it| owner.as_ref().is_some_and(|owner| self.are_namesakes(it, owner)))
            })
        };
        match (symbol.family(), declaration.access) {
            _ if symbol.is_local() => is_inside(declaration.scope),
            (Family::Python, _) | (_, Access::Public) => true,
            (Family::Go, _) => {
                is_same_package && paths::folder(&home.path) == paths::folder(&document.path)
            }
            (Family::Rust, Access::Private) => {
                let own = self.rust_ancestors(home, declaration.scope).next();
                self.rust_ancestors(document, document.model().scope_at(offset)).any(|it| {
                    match (&it, &own) {
                        (Module::File(one, scope), Some(Module::File(other, own))) => {
                            one.path == other.path && scope == own
                        }
                        _ => false,
                    }
                })
            }
            (Family::Rust, _) => self.rust_root(home).path == self.rust_root(document).path,
            (_, Access::Private) => {
                let outermost = std::iter::successors(symbol.parent(), Symbol::parent).last();
                outermost.and_then(|it| it.declaration().inner).map_or(is_same_file, is_inside)
            }
            (_, Access::Package) => is_same_package,
            (Family::Jvm, Access::Protected) if !is_kotlin(home) => is_same_package || is_heir(),
            (_, Access::Protected) => is_same_file || is_heir(),
            (_, Access::Project) => module_folder(&home.path) == module_folder(&document.path),
        }
    }
}

fn named_anywhere(document: &Arc<Document>, name: &str) -> Vec<Symbol> {
    document.model().named(name).map(|id| Symbol::new(document, id)).collect()
}

/// Whether it is, or is inside, a Kotlin `expect` or `actual`.
fn has_platforms(symbol: &Symbol) -> bool {
    let says_so = |it: &Symbol| it.is(Modifiers::SIGNATURE | Modifiers::ACTUAL);
    is_kotlin(&symbol.document)
        && std::iter::successors(Some(symbol.clone()), Symbol::parent).any(|it| says_so(&it))
}

/// The folder of a Gradle or Maven module.
pub fn module_folder(path: &str) -> &str {
    path.find("/src/").map_or("", |end| &path[..end])
}
