//! Rust's crates and their trees of modules.

use std::sync::Arc;

use afterpass_syntax::{DeclarationKind as Kind, Family, ScopeId, ScopeKind};

use super::super::meaning::{Meaning, Module, Query, Want, declared};
use super::super::{Resolver, Symbol, library};
use super::{folders_above, join};
use crate::{Document, paths};

const MAX_MODULE_DEPTH: usize = 32;

impl Resolver<'_> {
    /// The library that code in `from` knows by that name.
    pub(super) fn rust_crate(&self, from: &Document, name: &str) -> Meaning {
        let (layout, snapshot) = (&self.index.layout, self.index.snapshot());
        let manifests = folders_above(&from.path)
            .filter_map(|it| layout.manifest(snapshot, &join(it, "Cargo.toml")));
        let renamed = manifests.into_iter().find_map(|manifest| {
            let tables = [
                &manifest["dependencies"],
                &manifest["dev-dependencies"],
                &manifest["workspace"]["dependencies"],
            ];
            let mut entries = tables.into_iter().filter_map(|table| table.as_object()).flatten();
            Some(
                entries.find(|(key, _)| key.replace('-', "_") == name)?.1["package"]
                    .as_str()?
                    .replace('-', "_"),
            )
        });
        let own =
            layout.crates(snapshot).iter().find(|(it, _)| it == renamed.as_deref().unwrap_or(name));
        let root = own.and_then(|(_, folder)| {
            let manifest = layout.manifest(snapshot, &join(folder, "Cargo.toml"))?;
            self.index
                .document(&join(folder, manifest["lib"]["path"].as_str().unwrap_or("src/lib.rs")))
        });
        root.filter(|it| it.language.is_some())
            .map_or_else(|| Meaning::External(name.to_owned()), Meaning::file)
    }

    /// The file of `mod name;`.
    pub(in super::super) fn rust_module_file(&self, module: &Symbol) -> Option<Arc<Document>> {
        let (home, name) = (&module.document, module.name());
        let folder = paths::folder(&home.path);
        let mut attributes =
            module.declaration().annotations.iter().filter(|it| home.slice(it.name) == "path");
        let guesses = match attributes.next().and_then(|it| home.slice(it.span).split('"').nth(1)) {
            Some(path) => vec![join(folder, path)],
            None => {
                let mut inline: Vec<String> =
                    std::iter::successors(module.parent(), Symbol::parent)
                        .map(|it| it.name().to_owned())
                        .collect();
                inline.reverse();
                // A crate's root keeps its modules beside it, whatever its name.
                let below = Some(join(folder, paths::stem(&home.path)))
                    .filter(|_| !is_folder_root(&home.path));
                let homes = below
                    .into_iter()
                    .chain([folder.to_owned()])
                    .map(|it| join(&it, &inline.join("/")));
                homes
                    .flat_map(|it| {
                        [join(&it, &format!("{name}.rs")), join(&it, &format!("{name}/mod.rs"))]
                    })
                    .collect()
            }
        };
        let path =
            guesses.into_iter().find(|it| *it != home.path && self.index.file(it).is_some())?;
        self.index.document(&path).filter(|it| it.language.is_some())
    }

    /// The `mod name;` that makes the file a module.
    fn rust_parent(&self, file: &Document) -> Option<Symbol> {
        if matches!(paths::file_name(&file.path), "lib.rs" | "main.rs" | "build.rs") {
            return None;
        }
        let name = paths::module_name(&file.path);
        let folder = paths::folder(if is_folder_root(&file.path) {
            paths::folder(&file.path)
        } else {
            &file.path
        });
        let usual = [
            format!("{folder}.rs"),
            join(folder, "mod.rs"),
            join(folder, "lib.rs"),
            join(folder, "main.rs"),
        ];
        let around = self
            .index
            .files_under(paths::folder(folder))
            .iter()
            .filter(|it| it.family == Family::Rust);
        let others = around.filter(|it| {
            paths::folder(it.path).len() <= folder.len() && !it.mention(name).is_empty()
        });
        let candidates = usual
            .iter()
            .map(String::as_str)
            .filter(|it| self.index.file(it).is_some())
            .chain(others.map(|it| it.path));
        candidates.filter_map(|path| self.index.document(path)).find_map(|parent| {
            let is_outlined =
                |it: &Symbol| it.kind() == Kind::Module && it.declaration().inner.is_none();
            let may_be_it =
                |it: &Symbol| it.name() == name || !it.declaration().annotations.is_empty();
            let mut modules = Symbol::all_in(&parent).filter(is_outlined).filter(may_be_it);
            modules.find(|it| self.rust_module_file(it).is_some_and(|it| it.path == file.path))
        })
    }

    /// The module around `scope`, and those above it up to the crate's root.
    pub(in super::super) fn rust_ancestors(
        &self,
        document: &Arc<Document>,
        scope: ScopeId,
    ) -> impl Iterator<Item = Module> {
        let module_at = |document: &Arc<Document>, scope| {
            let model = document.model();
            let module = model.outwards(scope).find(|&it| model[it].kind == ScopeKind::Module);
            (document.clone(), module.unwrap_or_default())
        };
        let parent = move |(document, scope): &(Arc<Document>, ScopeId)| match document
            .model()
            .outwards(*scope)
            .nth(1)
        {
            Some(outer) => Some(module_at(document, outer)),
            None => {
                self.rust_parent(document).map(|it| module_at(&it.document, it.declaration().scope))
            }
        };
        let mut next = Some(Ok(module_at(document, scope)));
        // `successors` would read each parent before it is asked for.
        let ancestors = std::iter::from_fn(move || {
            let current = next.take()?.or_else(|child| parent(&child).ok_or(())).ok()?;
            next = Some(Err(current.clone()));
            Some(Module::File(current.0, current.1))
        });
        ancestors.take(MAX_MODULE_DEPTH)
    }

    pub(in super::super) fn rust_root(&self, document: &Arc<Document>) -> Arc<Document> {
        match self.rust_ancestors(document, ScopeId::FILE).last() {
            Some(Module::File(root, _)) => root,
            _ => document.clone(),
        }
    }

    pub(in super::super) fn rust_keyword(&self, query: &Query<'_>) -> Option<Meaning> {
        let ancestor = |generations| {
            self.rust_ancestors(query.document, query.scope).nth(generations).map(Meaning::Module)
        };
        match query.name {
            _ if query.family() != Family::Rust => None,
            "self" => ancestor(0),
            "super" => Some(ancestor(1).unwrap_or_default()),
            "crate" => {
                let root = self.rust_root(query.document);
                // A file that a macro or `include!` brings in has no parent that can be seen.
                let is_root = !root.path.contains("src/")
                    || root.path.contains("src/bin/")
                    || is_folder_root(&root.path)
                    || root.path != query.document.path;
                Some(if is_root && paths::file_name(&root.path) != "mod.rs" {
                    Meaning::file(root)
                } else {
                    Meaning::Unknown
                })
            }
            _ => None,
        }
    }

    /// Crates, and macros, which need no import.
    pub(in super::super) fn in_rust_surroundings(&self, query: &Query<'_>) -> Option<Meaning> {
        match query.want {
            Want::Macro => Some(
                self.rust_macro(query).unwrap_or_else(|| Meaning::External(query.name.to_owned())),
            ),
            Want::Type | Want::Any
                if query.name.starts_with(char::is_lowercase) && !library::is_builtin(query) =>
            {
                let root = self.rust_root(query.document);
                let is_crate = |it: &Symbol| {
                    it.kind() == Kind::Import
                        && root.slice(it.declaration().span).contains("extern crate")
                };
                let declared =
                    declared(&root, ScopeId::FILE, query.name).filter(is_crate).collect();
                Some(
                    self.followed(declared, query)
                        .unwrap_or_else(|| self.rust_crate(query.document, query.name)),
                )
            }
            _ => None,
        }
    }

    /// The macros of that name in the asking crate.
    pub(super) fn rust_macro(&self, query: &Query<'_>) -> Option<Meaning> {
        let mut files = self.index.lookup(Family::Rust, crate::summary::macro_key(query.name));
        let crate_folder = folders_above(&query.document.path)
            .find(|it| self.index.snapshot().get(&join(it, "Cargo.toml")).is_some());
        files.retain(|(file, _)| file.path.starts_with(crate_folder.unwrap_or_default()));
        files.first()?;
        let documents = files.iter().filter_map(|(file, _)| self.index.document(file.path));
        let root = self.rust_root(query.document);
        let own = documents.filter(|it| self.rust_root(it).path == root.path);
        let macros = own.flat_map(|it| {
            Symbol::all_in(&it)
                .filter(|it| it.kind() == Kind::Macro && it.name() == query.name)
                .collect::<Vec<_>>()
        });
        Meaning::of(macros.collect())
    }
}

/// Whether the file stands for its whole folder.
fn is_folder_root(path: &str) -> bool {
    matches!(paths::file_name(path), "mod.rs" | "lib.rs" | "main.rs")
}
