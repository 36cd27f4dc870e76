//! Python's packages, with their stubs.

mod classes;
mod discovery;
mod requirements;
mod standard;

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use afterpass_index::Document;
use afterpass_protocol::ApiKind;
use afterpass_syntax::{DeclarationKind, ScopeId};

use self::discovery::Sites;
use self::requirements::Requirements;
pub use self::requirements::{normalised, requirement_name};
pub use self::standard::is_standard_python;
use crate::answer::{Answer, Home, Item, Package, Shelf};
use crate::project::Unit;
use crate::{disk, symbols};

/// How many imports in a row are followed.
const DEEPEST: u32 = 24;
const MAKING_NAMES: [&str; 8] =
    ["globals()", "locals()", "vars()", "setattr(", "sys.modules", "exec(", "__path__", "__dict__"];

pub struct Environment {
    sites: Sites,
    requirements: Requirements,
    distributions: OnceCell<Vec<(Rc<Package>, PathBuf)>>,
    depth: Cell<u32>,
}

/// A module's files, stubs first.
fn files_of(module: &Path) -> Vec<PathBuf> {
    let beside = |extension| module.with_file_name(format!("{}.{extension}", disk::name(module)));
    let files =
        [module.join("__init__.pyi"), beside("pyi"), module.join("__init__.py"), beside("py")];
    files.into_iter().filter(|it| it.is_file()).collect()
}

fn is_compiled(module: &Path) -> bool {
    let start = format!("{}.", disk::name(module));
    let beside = disk::children(module.parent().unwrap_or(module));
    beside.iter().map(|it| disk::name(it)).any(|it| {
        it.starts_with(&start) && [".so", ".pyd", ".pyc"].iter().any(|end| it.ends_with(end))
    })
}

fn exists(module: &Path) -> bool {
    module.is_dir() || !files_of(module).is_empty() || is_compiled(module)
}

impl Environment {
    pub fn of(unit: &Unit<'_>) -> Self {
        Self {
            sites: Sites::of(unit),
            requirements: Requirements::of(unit),
            distributions: OnceCell::new(),
            depth: Cell::new(0),
        }
    }

    /// Each with the folder of its records.
    fn distributions(&self) -> &[(Rc<Package>, PathBuf)] {
        self.distributions.get_or_init(|| {
            let records = self.sites.packages.iter().flat_map(|it| disk::children(it));
            let read = |path: PathBuf| {
                let stem = disk::name(&path)
                    .strip_suffix(".dist-info")
                    .or(disk::name(&path).strip_suffix(".egg-info"))?;
                let mut parts = stem.split('-').map(str::to_owned);
                let package = Package {
                    name: parts.next()?,
                    version: parts.next().unwrap_or_default(),
                    location: path.parent()?.to_owned(),
                    is_doubtful: !self.sites.is_own,
                };
                Some((Rc::new(package), path))
            };
            records.filter_map(read).collect()
        })
    }

    fn package(&self, top: &str, site: &Path) -> Rc<Package> {
        let all = self.distributions();
        let by_name = all.iter().find(|it| normalised(&it.0.name) == normalised(top));
        let lists_it = |records: &Path| {
            let text =
                disk::text(&records.join("RECORD")) + &disk::text(&records.join("top_level.txt"));
            text.lines().any(|it| {
                it.strip_prefix(top)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '.']))
            })
        };
        let found = by_name.or_else(|| all.iter().find(|it| lists_it(&it.1))).map(|it| &it.0);
        let package = found.map_or((top, ""), |it| (&it.name, &it.version));
        // The machine's own packages count only where the project asks for that very version.
        let is_doubtful = match self.requirements.pin(package.0) {
            Some(pin) => pin != package.1,
            None => !self.sites.is_own,
        };
        Rc::new(Package {
            name: package.0.to_owned(),
            version: package.1.to_owned(),
            location: site.to_owned(),
            is_doubtful,
        })
    }

    fn absent(&self, top: &str) -> Answer {
        let is_installed =
            |name: &String| self.distributions().iter().any(|it| normalised(&it.0.name) == *name);
        // What is declared and missing might bring it along.
        let is_whole = self.requirements.required.iter().all(is_installed);
        let has_finder = self.sites.packages.iter().flat_map(|it| disk::children(it)).any(|it| {
            disk::name(&it).starts_with("__editable__") && disk::has_word(&disk::text(&it), top)
        });
        match &self.requirements.manifest {
            _ if has_finder => Answer::SILENT,
            _ if self.requirements.names(top) || !is_whole => Answer::not_installed(
                top,
                "install the project's requirements into .venv, or activate their environment",
            ),
            Some(manifest) => Answer::Undeclared {
                module: top.to_owned(),
                manifest: manifest.clone(),
                declared: self.requirements.all.clone(),
            },
            None => Answer::SILENT,
        }
    }

    fn deeper(&self, work: impl FnOnce() -> Answer) -> Answer {
        self.depth.set(self.depth.get() + 1);
        let answer = if self.depth.get() > DEEPEST { Answer::SILENT } else { work() };
        self.depth.set(self.depth.get() - 1);
        answer
    }

    /// What `module` means in that file.
    fn imported(&self, from: &Document, holder: &Item, module: &str) -> Answer {
        let rest = module.trim_start_matches('.');
        let mut names = rest.split('.').filter(|it| !it.is_empty());
        let start = match Path::new(&from.path).ancestors().nth(module.len() - rest.len()) {
            Some(folder) if rest.len() < module.len() => Answer::Found(Item::module(
                &holder.name,
                holder.package.clone(),
                Home::Path(folder.to_owned()),
            )),
            _ => self.module(names.next().unwrap_or_default()),
        };
        // In a module's name, each part is a file.
        names.fold(start, |answer, name| {
            answer
                .item()
                .and_then(|it| self.submodule(&it, name))
                .map_or(Answer::SILENT, Answer::Found)
        })
    }

    fn submodule(&self, holder: &Item, name: &str) -> Option<Item> {
        let Home::Path(folder) = &holder.home else { return None };
        let path = Some(folder.join(name)).filter(|it| folder.is_dir() && exists(it))?;
        Some(Item::module(&holder.child_name(name), holder.package.clone(), Home::Path(path)))
    }

    /// `None` if the file has nothing of that name. `names` gets those that it has.
    fn in_file(
        &self,
        document: &Arc<Document>,
        holder: &Item,
        name: &str,
        names: &mut Vec<String>,
    ) -> Option<Answer> {
        let (imports, own): (Vec<_>, Vec<_>) = symbols::declared(document, ScopeId::FILE, name)
            .into_iter()
            .partition(|it| it.kind() == DeclarationKind::Import);
        if !own.is_empty() {
            let item = self.with_constructor(holder.child(name, own));
            return Some(Answer::Found(Item {
                is_exact: item.is_exact && imports.is_empty(),
                ..item
            }));
        }
        let renamed = |answer: Answer| {
            answer.item().map(|it| Answer::Found(Item { name: holder.child_name(name), ..it }))
        };
        if let Some(import) = document
            .facts
            .imports
            .iter()
            .find(|it| it.binding.as_deref() == Some(name))
            .filter(|_| !imports.is_empty())
        {
            let found = self.deeper(|| {
                match (self.imported(document, holder, &import.module), &import.member) {
                    (Answer::Found(module), Some(member))
                        if import.module.ends_with('.')
                            && let Some(file) = self.submodule(&module, member) =>
                    {
                        Answer::Found(file)
                    }
                    (Answer::Found(module), Some(member)) => self.member(&module, member),
                    _ if import.module.contains('.') => Answer::SILENT,
                    (other, _) => other,
                }
            });
            return renamed(found)
                .map(|it| match it {
                    Answer::Found(item) => Answer::Found(Item {
                        is_exact: item.is_exact && imports.len() == 1,
                        ..item
                    }),
                    other => other,
                })
                .or(Some(Answer::SILENT));
        }
        names.extend(symbols::names_in(document, ScopeId::FILE));
        let mut doubt = None;
        for wildcard in document.facts.imports.iter().filter(|it| it.binding.is_none()) {
            let found = self.deeper(|| {
                self.imported(document, holder, &wildcard.module)
                    .item()
                    .map_or(Answer::SILENT, |it| self.member(&it, name))
            });
            match found {
                Answer::Lacks { names: more, .. } => names.extend(more),
                Answer::Found(_) => return renamed(found),
                _ => doubt = Some(holder.is_dynamic()),
            }
        }
        doubt
    }

    fn in_module(&self, holder: &Item, module: &Path, name: &str) -> Answer {
        let (files, mut names, mut is_open) = (files_of(module), Vec::new(), false);
        let mut doubt = None;
        for file in &files {
            let Some(document) = disk::document(file) else { return holder.is_dynamic() };
            match self.in_file(&document, holder, name, &mut names) {
                Some(found @ Answer::Found(_)) => return found,
                other => doubt = doubt.or(other),
            }
            let text = document.text.as_str();
            is_open |= !document.facts.errors.is_empty()
                || names.iter().any(|it| it == "__getattr__")
                || MAKING_NAMES.iter().any(|it| text.contains(it))
                || text
                    .lines()
                    .any(|it| it.trim_start().starts_with("global ") && disk::has_word(it, name));
        }
        if let Some(found) = self.submodule(holder, name).map(Answer::Found).or(doubt) {
            return found;
        }
        // Other distributions can add to a folder without `__init__.py`.
        if is_open
            || files.is_empty()
            || name.starts_with("__")
            || !files.iter().any(|it| disk::name(it).ends_with(".py")) && !is_compiled(module)
        {
            return holder.is_dynamic();
        }
        names.extend(
            disk::children(module)
                .iter()
                .filter_map(|it| Some(disk::name(it).split('.').next()?.to_owned())),
        );
        holder.lacks(name, names)
    }
}

impl Shelf for Environment {
    fn module(&self, top: &str) -> Answer {
        let site = self.sites.packages.iter().find(|it| exists(&it.join(top)));
        // Libraries have private modules too, and export what those define.
        if is_standard_python(top) && !(top.starts_with('_') && site.is_some()) {
            let Some(folder) = self.sites.standard.as_ref().filter(|it| exists(&it.join(top)))
            else {
                return Answer::SILENT;
            };
            let version = disk::name(folder).trim_start_matches("python").to_owned();
            let package = Package {
                name: discovery::STANDARD.into(),
                version,
                location: folder.clone(),
                is_doubtful: true,
            };
            return Answer::Found(Item::module(
                top,
                Rc::new(package),
                Home::Path(folder.join(top)),
            ));
        }
        let Some(site) = site else {
            return if self.sites.standard.as_ref().is_some_and(|it| exists(&it.join(top))) {
                Answer::SILENT
            } else {
                self.absent(top)
            };
        };
        // Stubs may be of another version, so they speak only for what has no source.
        let stubs = Some(site.join(format!("{top}-stubs")))
            .filter(|it| it.is_dir() && files_of(&site.join(top)).is_empty());
        Answer::Found(Item::module(
            top,
            self.package(top, site),
            Home::Path(stubs.unwrap_or(site.join(top))),
        ))
    }

    fn member(&self, holder: &Item, name: &str) -> Answer {
        match &holder.home {
            Home::Path(module) => self.in_module(holder, module, name),
            Home::Symbols(classes) if holder.kind == ApiKind::Type => {
                self.in_class(holder, classes, name)
            }
            _ => Answer::SILENT,
        }
    }
}
