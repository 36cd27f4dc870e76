//! Python's modules, under the folders that are likely to be on its path.

use std::sync::Arc;

use afterpass_syntax::{Family, ScopeId};

use super::super::meaning::{Meaning, Module, Query, declared};
use super::super::{Container, Resolver, library};
use super::{folders_above, join};
use crate::{Document, paths};

impl Resolver<'_> {
    pub(super) fn python_module(&self, from: &Arc<Document>, name: &str) -> Meaning {
        let dotted = name.trim_start_matches('.');
        let top = dotted.split('.').next().unwrap_or(dotted);
        let root = match name.len() - dotted.len() {
            0 => self.python_root(from, top, dotted),
            dots => Some(join(paths::folder(&from.path), &"../".repeat(dots - 1))),
        };
        let Some(root) = root else { return Meaning::External(name.to_owned()) };
        let path = join(&root, &dotted.replace('.', "/"));
        self.python_module_at(&path).unwrap_or_else(|| self.absent_python_module(&path))
    }

    fn python_file(&self, module: &str) -> Option<String> {
        let files = [
            join(module, "__init__.py"),
            format!("{module}.py"),
            join(module, "__init__.pyi"),
            format!("{module}.pyi"),
        ];
        files.into_iter().find(|path| self.index.snapshot().get(path).is_some())
    }

    fn python_module_at(&self, module: &str) -> Option<Meaning> {
        let has_code =
            || self.index.files_under(module).iter().any(|file| file.family == Family::Python);
        let folder = || has_code().then(|| Meaning::Module(Module::Folder(module.to_owned())));
        self.python_file(module).map(|path| self.module_at(&path)).or_else(folder)
    }

    fn absent_python_module(&self, module: &str) -> Meaning {
        let is_built = ["pyx", "c", "cpp", "rs", "py.in"]
            .iter()
            .any(|it| self.index.snapshot().get(&format!("{module}.{it}")).is_some());
        let name = paths::file_name(module);
        // A build writes these, and another distribution can add to a package without `__init__.py`.
        let is_generated = name.starts_with('_') || name.contains("_pb2") || name == "version";
        let is_closed =
            self.python_file(paths::folder(module)).is_some_and(|it| it.contains("__init__"));
        match is_built || is_generated || !is_closed {
            true => Meaning::Unknown,
            false => Meaning::Missing(Container::Module(module.to_owned())),
        }
    }

    /// The folder in which the top-level module `top` lies, if it is the project's.
    fn python_root(&self, from: &Document, top: &str, dotted: &str) -> Option<String> {
        if library::PYTHON_MODULES.has(top) {
            return None;
        }
        let is_package = |folder: &str| {
            !folder.is_empty() && self.index.file(&join(folder, "__init__.py")).is_some()
        };
        let roots: Vec<String> = folders_above(&from.path)
            .filter(|folder| !is_package(folder))
            .flat_map(|folder| [folder.to_owned(), join(folder, "src"), join(folder, "lib")])
            .collect();
        let has = |root: &&String, module: &str| {
            self.python_file(&join(root, module))
                .is_some_and(|it| it != from.path || is_package(&join(root, module)))
        };
        let nearby = roots.iter().find(|root| has(root, top));
        let elsewhere = || {
            let tail = format!("/{top}/__init__.py");
            let packages = self.index.files.iter().filter_map(|file| file.path.strip_suffix(&tail));
            let mut roots = packages.filter(|root| {
                !is_package(root)
                    && !paths::is_test(&join(root, "_"))
                    && !paths::is_example(&join(root, "_"))
            });
            roots.next().filter(|_| roots.next().is_none()).map(str::to_owned)
        };
        // A folder without `__init__.py` gives way to an installed package of its name.
        let as_namespace = || {
            let path = dotted.replace('.', "/");
            let is_imported_from = |root: &&String| {
                from.facts.imports.iter().any(|it| {
                    let whole = format!(
                        "{}/{}",
                        it.module.replace('.', "/"),
                        it.member.as_deref().unwrap_or_default()
                    );
                    it.module.starts_with(dotted)
                        && (has(root, &whole) || has(root, &it.module.replace('.', "/")))
                })
            };
            roots.iter().find(|root| has(root, &path) || is_imported_from(root)).cloned()
        };
        nearby.cloned().or_else(elsewhere).or_else(as_namespace)
    }

    pub(super) fn in_python_module(&self, module: &Module, query: &Query<'_>) -> Meaning {
        let submodule = |folder: &str| self.python_module_at(&join(folder, query.name));
        let Module::File(document, _) = module else {
            return submodule(&module.name()).unwrap_or_default();
        };
        let folder = Some(paths::folder(&document.path))
            .filter(|_| paths::stem(&document.path) == "__init__");
        let is_dynamic = || {
            declared(document, ScopeId::FILE, "__getattr__").next().is_some()
                || document.text.as_str().contains("sys.modules[")
        };
        match self.in_file(document, ScopeId::FILE, query) {
            found if found.is_settled() => found,
            absent => folder.and_then(submodule).unwrap_or_else(|| {
                match folder.map(|it| self.absent_python_module(&join(it, query.name))) {
                    _ if query.name.starts_with("__") || is_dynamic() => Meaning::Unknown,
                    Some(Meaning::Unknown) => Meaning::Unknown,
                    _ => absent,
                }
            }),
        }
    }
}
