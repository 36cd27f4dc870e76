//! From the name of a module to its files, and from a module to its members.

mod go;
mod javascript;
mod jvm;
mod layout;
mod python;
mod rust;

use std::sync::Arc;

use afterpass_syntax::{
    Access, DeclarationKind as Kind, Expression, ExpressionId, Family, Modifiers, ScopeId,
};

pub(crate) use layout::Layout;

use super::meaning::{Meaning, Module, Query, Want, declared, family_of};
use super::scopes::Doubts;
use super::{Container, Resolver, Symbol};
use crate::Document;
use crate::paths::join;

impl Resolver<'_> {
    pub(super) fn module_named(&self, from: &Arc<Document>, name: &str) -> Meaning {
        match family_of(from) {
            Family::Go => self.go_package(name),
            Family::JavaScript => self.javascript_module(from, name),
            Family::Jvm => Meaning::Module(Module::Package(String::new())),
            Family::Python => self.python_module(from, name),
            Family::Rust => self.rust_crate(from, name),
        }
    }

    /// The file, or in Go the folder, that a Go, JavaScript or Python file at `from` means by
    /// `module`. It parses nothing.
    pub fn module_path(&self, from: &str, family: Family, module: &str) -> Option<String> {
        let from = Arc::new(Document::empty(from));
        self.only_locates.set(true);
        let meaning = match family {
            Family::Go => self.go_package(module),
            Family::JavaScript => self.javascript_module(&from, module),
            Family::Python => self.python_module(&from, module),
            Family::Jvm | Family::Rust => Meaning::Unknown,
        };
        self.only_locates.set(false);
        if let Meaning::Module(found) = meaning { Some(found.name()) } else { None }
    }

    /// The module in the file at `path`, unless that is generated or cannot be read.
    fn module_at(&self, path: &str) -> Meaning {
        if self.only_locates.get() {
            return Meaning::Module(Module::Folder(path.to_owned()));
        }
        self.index
            .document(path)
            .filter(|it| it.language.is_some())
            .map(Meaning::file)
            .unwrap_or_default()
    }

    pub(super) fn in_module(&self, module: &Module, query: &Query<'_>) -> Meaning {
        match (module, query.family()) {
            (Module::Package(package), _) => self.below_package(package, query),
            (Module::Folder(folder), Family::Go) => self.in_go_package(folder, query),
            (Module::File(document, scope), Family::Rust) if query.name == "super" => self
                .rust_ancestors(document, *scope)
                .nth(1)
                .map(Meaning::Module)
                .unwrap_or_default(),
            (Module::File(document, _), Family::Jvm) => self.in_facade(document, query),
            (_, Family::Python) => self.in_python_module(module, query),
            (Module::File(document, scope), Family::JavaScript) => {
                self.in_javascript_module(document, *scope, query)
            }
            (Module::File(document, scope), _) => match self.in_file(document, *scope, query) {
                // `#[macro_export]` puts a macro at the crate's root.
                Meaning::Missing(_)
                    if matches!(query.want, Want::Macro | Want::Any)
                        && self.rust_macro(query).is_some() =>
                {
                    self.rust_macro(query).unwrap_or_default()
                }
                other => other,
            },
            (Module::Folder(_), _) => Meaning::Unknown,
        }
    }

    /// What a file, or a module inside one, declares or imports for others.
    pub(super) fn in_file(
        &self,
        document: &Arc<Document>,
        scope: ScopeId,
        query: &Query<'_>,
    ) -> Meaning {
        let absent = || Meaning::Missing(Container::Module(document.path.clone()));
        let work = || {
            let is_offered = |it: &Symbol| match it.family() {
                Family::JavaScript => {
                    !it.is(Modifiers::DEFAULT_EXPORT)
                        && (it.kind() != Kind::Import || it.is(Modifiers::REEXPORT))
                }
                _ => {
                    it.declaration().value != query.expression
                        || !Arc::ptr_eq(document, query.document)
                }
            };
            let mut own: Vec<Symbol> =
                declared(document, scope, query.name).filter(is_offered).collect();
            // What is not exported is only found so that a rule can say that it is hidden.
            let is_exported = |it: &Symbol| {
                it.family() != Family::JavaScript || it.declaration().access == Access::Public
            };
            let hidden: Vec<Symbol> = own.extract_if(.., |it| !is_exported(it)).collect();
            let mut doubts = Doubts::default();
            let outside = Query { expression: None, ..*query };
            let found = self
                .followed(own, query)
                .or_else(|| self.in_wildcards(document, scope, &outside, &mut doubts, false));
            let is_open = doubts.is_open
                || document.model()[scope].is_open
                || !document.facts.errors.is_empty();
            found
                .or_else(|| Meaning::of(hidden).filter(|_| !is_open))
                .unwrap_or_else(|| if is_open { Meaning::Unknown } else { absent() })
        };
        // Modules that import all of each other lead in a circle, which adds nothing.
        let key = (
            self.address(document),
            scope.0,
            query.name.to_owned(),
            query.want,
            self.address(query.document),
        );
        self.remembered(&self.exports, key, work)
            .unwrap_or_else(|| if self.spend() { absent() } else { Meaning::Unknown })
    }

    /// The project's files, and in Go folders, that `document` imports.
    pub fn imported_paths(&self, document: &Arc<Document>) -> Vec<String> {
        let model = document.model();
        let ids = (0..model.expressions.len() as u32).map(ExpressionId);
        let modules = ids.filter(|&id| matches!(model[id], Expression::Module(_)));
        let imports = model
            .declarations
            .iter()
            .filter(|it| it.kind == Kind::Import)
            .filter_map(|it| it.value);
        let has_module_names = !matches!(family_of(document), Family::Jvm | Family::Rust);
        let path = |id| match self.evaluate(document, id) {
            Meaning::Module(module @ (Module::File(..) | Module::Folder(_))) => Some(module.name()),
            Meaning::Found(found) if !has_module_names => {
                Some(found.symbols[0].document.path.clone())
            }
            _ => None,
        };
        let mut paths: Vec<String> =
            modules.chain(imports).filter_map(path).filter(|it| *it != document.path).collect();
        paths.sort();
        paths.dedup();
        paths
    }
}

/// The folders around a path, nearest first, and last the root.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(end, _)| &path[..end]).chain([""])
}
