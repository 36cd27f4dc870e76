//! Python hides nothing, so what a project offers has to be read from what it says.

use std::sync::Arc;

use afterpass_index::{Document, Mention, paths};
use afterpass_syntax::{DeclarationKind, Family, Names, ScopeId};

use super::manifests::folders_above;
use super::{Address, Module, Surface};
use crate::rules::contracts::code::Code;
use crate::rules::contracts::is_shipped;
use crate::rules::contracts::signatures::declared::named_in;

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
const PRIVATE_MODULES: Names = Names("_* conftest migrations alembic internal");
/// At the top of a project, these are run and not imported.
const TOOLS: Names = Names("setup noxfile fabfile tasks manage scripts tools bin");
const NEVER_INSTALLED: [&str; 3] = ["package = false", "package-mode = false", "Private :: "];
const SERVES: [&str; 4] = ["django", "flask", "fastapi", "uvicorn"];

#[derive(PartialEq)]
enum Project {
    /// It is installed in order to be imported.
    Library,
    /// It offers only what it lists in `__all__` or passes on in an `__init__.py`.
    Program,
    /// It is not installed at all.
    Private,
}

impl Surface<'_> {
    pub(super) fn python_doors(&self, document: &Document) -> Vec<Address> {
        let root = self.import_root(&document.path);
        let dotted = dotted(&document.path[root.len()..]);
        let segments: Vec<&str> = dotted.split('.').collect();
        let public = segments.iter().take_while(|it| !PRIVATE_MODULES.has(it)).count();
        let is_not_imported =
            TOOLS.has(segments[0]) || document.path.ends_with(".pyi") || dotted.contains('-');
        let door = |length| Address::new(Family::Python, segments[..length].join("."), root);
        (1..=public).filter(|_| !is_not_imported).map(door).collect()
    }

    pub(super) fn python_module(&self, address: &Address) -> Option<Arc<Document>> {
        let stem = format!("{}{}", address.hint, address.root.replace('.', "/"));
        let in_place = [format!("{stem}/__init__.py"), format!("{stem}.py")];
        let has_that_name = |it: &&Arc<Document>| {
            it.path.ends_with(".py")
                && dotted(&it.path[self.import_root(&it.path).len()..]) == address.root
        };
        let found = in_place.iter().find_map(|path| self.source(path));
        found.or_else(|| self.changed.iter().find(has_that_name).cloned())
    }

    /// The folder that the file's dotted name starts from.
    fn import_root<'p>(&self, path: &'p str) -> &'p str {
        let is_package = |folder: &str| self.manifests.has(&format!("{folder}__init__.py"));
        let folders: Vec<&str> = folders_above(path).collect();
        let outermost = folders
            .iter()
            .rposition(|it| !it.is_empty() && is_package(it) && !it.ends_with("src/"));
        let project = self.manifests.nearest(path, &MANIFESTS).unwrap_or_default();
        match outermost {
            _ if path[project.len()..].starts_with("src/") => &path[..project.len() + "src/".len()],
            Some(at) => folders[at + 1],
            None => project,
        }
    }

    fn project_of(&self, path: &str) -> Project {
        let Some(folder) = self.manifests.nearest(path, &MANIFESTS) else {
            return Project::Program;
        };
        let texts = MANIFESTS.iter().filter_map(|it| self.manifests.text(&format!("{folder}{it}")));
        let text = Vec::from_iter(texts).concat();
        let says = |words: &[&str]| words.iter().any(|it| text.contains(it));
        let is_built = says(&["[build-system]", "setup(", "[metadata]"]);
        let is_site = self.manifests.has(&format!("{folder}manage.py"))
            || !is_built
                && SERVES.iter().any(|it| text.to_lowercase().contains(&format!("\"{it}")));
        let is_distribution = is_built || says(&["[project]", "[tool.poetry]"]);
        let has_commands = says(&[".scripts]", "console_scripts"]);
        let calls_itself_library = says(&["Libraries", "Typing :: Typed"]);
        if says(&NEVER_INSTALLED) || is_site && !calls_itself_library {
            Project::Private
        } else if is_distribution && (!has_commands || calls_itself_library) {
            Project::Library
        } else {
            Project::Program
        }
    }

    /// Whether `door`, which has `name`, means it to be imported from there.
    pub(super) fn promises(&self, door: &Module, name: &str) -> bool {
        let document = &door.document;
        let project = self.project_of(&document.path);
        if project == Project::Private {
            return false;
        }
        if let Some(listed) = listed_names(document) {
            return listed.iter().any(|it| it.0 == name);
        }
        let own = named_in(document, ScopeId::FILE, name);
        if own.iter().all(|it| it.kind() == DeclarationKind::Import) {
            return is_package(document) && (own.is_empty() || self.passes_on(document, name));
        }
        project == Project::Library
            && (!self.says_what_is_public(document) || !self.serves_itself(name))
    }

    /// Whether an `__init__.py` imports one of the project's own names for others to use.
    fn passes_on(&self, package: &Document, name: &str) -> bool {
        let root = self.import_root(&package.path);
        let top = package.path[root.len()..].split('/').next().unwrap_or_default();
        let mut imports =
            package.facts.imports.iter().filter(|it| it.binding.as_deref() == Some(name));
        imports.any(|import| {
            (import.module.starts_with('.') || import.module.split('.').next() == Some(top))
                && import.member.is_some()
                && (import.needs_no_use || package.uses_of(name).is_empty())
        })
    }

    /// It has a manual, or gathers its API in its top package.
    fn says_what_is_public(&self, document: &Document) -> bool {
        let root = self.import_root(&document.path);
        let top = document.path[root.len()..].split('/').next().unwrap_or_default();
        let project = self.manifests.nearest(&document.path, &MANIFESTS).unwrap_or_default();
        let manuals = ["docs/conf.py", "docs/source/conf.py", "doc/conf.py", "mkdocs.yml"];
        let gathers = |package: Arc<Document>| {
            let mut names = package.facts.imports.iter().filter_map(|it| it.binding.as_deref());
            package.path != document.path
                && (listed_names(&package).is_some()
                    || names.any(|it| self.passes_on(&package, it)))
        };
        manuals.iter().any(|it| self.manifests.has(&format!("{project}{it}")))
            || self.source(&format!("{root}{top}/__init__.py")).is_some_and(gathers)
    }

    /// The project uses the name, and no document speaks of it.
    fn serves_itself(&self, name: &str) -> bool {
        let mentions = self.index.mentions(Family::Python, name);
        mentions.iter().any(|(file, how)| how.contains(Mention::CODE) && is_shipped(file.path))
            && !self.index.other_files_naming(name).any(paths::is_prose)
    }
}

fn is_package(document: &Document) -> bool {
    paths::file_name(&document.path) == "__init__.py"
}

fn dotted(relative_path: &str) -> String {
    let stem = relative_path.trim_end_matches(".pyi").trim_end_matches(".py");
    stem.trim_end_matches("/__init__").replace('/', ".")
}

/// The names in `__all__` with their lines, if the module has one.
pub fn listed_names(document: &Document) -> Option<Vec<(&str, u32)>> {
    document.model().named("__all__").next()?;
    let text = document.text.as_str();
    let mut names = Vec::new();
    for (start, _) in text.match_indices("__all__") {
        let end = text[start..].find([']', ')']).map_or(text.len(), |at| start + at);
        let end = match text[start..end].contains("list[") || text[start..end].contains("tuple[") {
            true => text[end + 1..].find([']', ')']).map_or(text.len(), |at| end + 1 + at),
            false => end,
        };
        let code = Code::within(document, afterpass_syntax::Span::new(start, end));
        names.extend(
            code.all().filter_map(|at| Some((code.string(at)?, document.line_of(code.span(at))))),
        );
    }
    Some(names)
}

/// Whether a wildcard import takes `name` from `document`, if that has it.
pub fn stars(document: &Document, name: &str) -> bool {
    listed_names(document).is_none_or(|listed| listed.iter().any(|it| it.0 == name))
}
