//! Which of the project's modules import which. It parses nothing, so it can walk a whole graph.

use std::collections::VecDeque;

use afterpass_syntax::{Family, Import};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{Document, IndexedFile, Resolver, paths};

/// A module that a file loads, with the name taken from it if that may be a module too.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Load {
    module: Box<str>,
    member: Option<Box<str>>,
}

impl Load {
    fn of(import: &Import, family: Family) -> Self {
        let member = import.member.as_deref().filter(|_| family == Family::Python);
        Self { module: import.module.as_str().into(), member: member.map(Into::into) }
    }
}

/// Those that happen when the file itself loads, in the languages where a cycle does harm.
pub(crate) fn loads(document: &Document) -> Box<[Load]> {
    let family = document.language.map(|it| it.family);
    let Some(family @ (Family::Go | Family::JavaScript | Family::Python)) = family else {
        return Box::default();
    };
    let facts = &document.facts;
    let eager =
        facts.imports.iter().filter(|it| facts.enclosing_function(it.statement.span).is_none());
    let mut loads: Vec<Load> = eager.map(|import| Load::of(import, family)).collect();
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
        let (path, is_submodule) = self.loaded(&from.path, family, &Load::of(import, family))?;
        Some((self.index.file(&path)?, is_submodule || import.member.is_none()))
    }

    /// With whether it is the member that names a module.
    fn loaded(&self, from: &str, family: Family, load: &Load) -> Option<(String, bool)> {
        let module = self.module_path(from, family, &load.module)?;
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
            let loads = file.summary.loads.iter();
            loads.filter_map(move |load| Some(self.loaded(file.path, family, load)?.0))
        })
    }
}
