//! Which of the project's modules import which. It parses nothing, so it can walk a whole graph.

use std::collections::VecDeque;

use afterpass_syntax::{Family, Import};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{Document, IndexedFile, Resolver, paths};

/// A module that a file imports, with the name taken from it if that may be a module too.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Load {
    pub module: Box<str>,
    pub member: Option<Box<str>>,
    /// It happens when the file itself loads.
    pub is_eager: bool,
    /// Only a type checker follows it.
    pub is_for_types: bool,
}

impl Load {
    pub fn of(document: &Document, import: &Import) -> Self {
        let family = document.language.map(|it| it.family);
        let (span, text) = (import.statement.span, &document.text);
        let may_be_module = |it: &&str| {
            family == Some(Family::Python)
                || family == Some(Family::Rust) && it.starts_with(char::is_lowercase)
        };
        let is_for_types = match family {
            Some(Family::JavaScript) => {
                let statement = document.slice(span);
                ["import type ", "export type "].iter().any(|it| statement.starts_with(it))
                    || document.slice(import.item).starts_with("type ")
            }
            Some(Family::Python) => {
                let mut above = (1..=document.line_of(span)).rev().map(|line| text.line(line));
                above
                    .find(|it| it.starts_with(char::is_alphabetic))
                    .is_some_and(|it| it.contains("TYPE_CHECKING:"))
            }
            _ => false,
        };
        Self {
            module: import.module.as_str().into(),
            member: import.member.as_deref().filter(may_be_module).map(Into::into),
            is_eager: document.facts.enclosing_function(span).is_none(),
            is_for_types,
        }
    }
}

/// Without those of a Rust file's tests, and of the standard libraries that are known by their names.
pub(crate) fn loads(document: &Document) -> Box<[Load]> {
    let is_standard = |it: &Import| {
        ["java.", "javax.", "kotlin.", "std::"].iter().any(|start| it.module.starts_with(start))
    };
    let is_rust = document.language.is_some_and(|it| it.family == Family::Rust);
    let imports = document.facts.imports.iter();
    let imports = imports.filter(|it| {
        !(is_standard(it) || is_rust && document.facts.in_test_code(it.statement.span))
    });
    let mut loads = Vec::from_iter(imports.map(|import| Load::of(document, import)));
    loads.dedup();
    loads.into()
}

impl<'a> Resolver<'a> {
    /// The project file that `import` loads, and whether the import binds that file as a whole.
    pub fn imported_file(
        &self,
        from: &Document,
        import: &Import,
    ) -> Option<(&'a IndexedFile<'a>, bool)> {
        let family = from.language?.family;
        let (path, is_submodule) = self.loaded(&from.path, family, &Load::of(from, import))?;
        Some((self.index.file(&path)?, is_submodule || import.member.is_none()))
    }

    /// The file, or in Go the folder, with whether it is the member that names a module.
    pub fn loaded(&self, from: &str, family: Family, load: &Load) -> Option<(String, bool)> {
        let Some(module) = self.module_path(from, family, &load.module) else {
            // A folder without `__init__.py` is known only by what is in it.
            let whole = format!("{}.{}", load.module, load.member.as_ref()?);
            return Some((self.module_path(from, family, &whole)?, true));
        };
        let submodule = load.member.as_ref().and_then(|member| {
            let package = module.strip_suffix("__init__.py").unwrap_or(&module);
            let files = [format!("{member}.py"), format!("{member}/__init__.py")];
            files
                .map(|it| paths::join(package, &it))
                .into_iter()
                .find(|it| self.index.file(it).is_some())
        });
        Some(submodule.map_or((module, false), |path| (path, true)))
    }

    /// Whether an import of the file `to` in the file `from` would close a cycle.
    pub(crate) fn closes_cycle(&self, family: Family, from: &str, to: &str) -> bool {
        if matches!(family, Family::Jvm | Family::Rust) {
            return false;
        }
        let unit = |path| if family == Family::Go { paths::folder(path) } else { path };
        let (goal, start) = (unit(from), unit(to));
        if goal == start || self.imported_by(family, goal).any(|it| it == start) {
            return false;
        }
        // Python first runs the packages around a module, unless it is inside them already.
        let folders = to.match_indices('/').map(|(end, _)| &to[..=end]);
        let packages = folders.filter(|it| family == Family::Python && !from.starts_with(it));
        let mut pending: VecDeque<String> = packages.map(|it| format!("{it}__init__.py")).collect();
        pending.push_back(start.to_owned());
        let mut seen = FxHashSet::default();
        while let Some(next) = pending.pop_front() {
            for imported in self.imported_by(family, &next) {
                if imported == goal {
                    return true;
                }
                if seen.insert(imported.clone()) {
                    pending.push_back(imported);
                }
            }
        }
        false
    }

    /// `unit` is a file, or the folder of a Go package.
    fn imported_by(&self, family: Family, unit: &str) -> impl Iterator<Item = String> {
        let files: Vec<&IndexedFile<'_>> = match family {
            Family::Go => (self.index.files_under(unit).iter())
                .filter(|it| it.family == family && paths::folder(it.path) == unit)
                .filter(|it| !it.path.ends_with("_test.go"))
                .collect(),
            _ => self.index.file(unit).into_iter().collect(),
        };
        files.into_iter().flat_map(move |file| {
            let loads = file.summary.loads.iter().filter(|it| it.is_eager);
            loads.filter_map(move |load| Some(self.loaded(file.path, family, load)?.0))
        })
    }
}
