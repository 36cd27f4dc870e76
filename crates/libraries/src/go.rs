//! Go's modules, in the versions that `go.mod` selects.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use afterpass_index::{Document, Symbol, paths};
use afterpass_protocol::ApiKind;
use afterpass_syntax::{DeclarationKind, Modifiers, ScopeId};

use crate::answer::{Answer, Home, Item, Package, Shelf};
use crate::project::Unit;
use crate::{disk, symbols};

pub struct Modules<'a> {
    unit: Unit<'a>,
    manifest: Option<String>,
    text: String,
}

/// The words of each entry under that directive.
pub fn directives<'t>(text: &'t str, wanted: &str) -> Vec<Vec<&'t str>> {
    let mut block = None;
    let entry = |line: &'t str| {
        let words = Vec::from_iter(
            line.split("//").next()?.split_whitespace().map(|it| it.trim_matches('"')),
        );
        match (&words[..], block) {
            ([name, "("], _) => block = Some(*name),
            ([")"], _) => block = None,
            ([_, ..], Some(name)) if name == wanted => return Some(words),
            ([name, rest @ ..], None) if *name == wanted => return Some(rest.to_vec()),
            _ => {}
        }
        None
    };
    text.lines().filter_map(entry).collect()
}

fn is_within(package: &str, module: &str) -> bool {
    package.strip_prefix(module).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn sources(folder: &Path) -> Vec<PathBuf> {
    disk::children(folder)
        .into_iter()
        .filter(|it| disk::name(it).ends_with(".go") && !disk::name(it).ends_with("_test.go"))
        .collect()
}

/// `None` if one that matters cannot be parsed.
fn naming(folder: &Path, name: &str) -> Option<Vec<Arc<Document>>> {
    let files = sources(folder)
        .into_iter()
        .filter(|it| name.is_empty() || disk::has_word(&disk::text(it), name));
    files.map(|it| disk::document(&it).filter(|it| it.facts.errors.is_empty())).collect()
}

impl<'a> Modules<'a> {
    pub fn of(unit: Unit<'a>) -> Self {
        let manifest = unit.around("go.mod").into_iter().next();
        Self {
            text: manifest.as_ref().and_then(|it| unit.text(it)).unwrap_or_default(),
            manifest,
            unit,
        }
    }

    fn standard(&self, name: &str) -> Option<Item> {
        let machine = self.unit.machine;
        let root = machine.path("GOROOT").or_else(|| {
            Some(machine.program("go")?.canonicalize().ok()?.parent()?.parent()?.to_owned())
        })?;
        let version = disk::text(&root.join("VERSION"))
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("go")
            .to_owned();
        let folder = Some(root.join("src").join(name)).filter(|it| it.is_dir())?;
        Some(Item::module(
            name,
            Rc::new(Package { name: "Go".into(), version, location: root, is_doubtful: true }),
            Home::Path(folder),
        ))
    }

    /// With the version that stands there.
    fn folder_of<'s>(&'s self, module: &'s str, version: &'s str) -> Option<(PathBuf, &'s str)> {
        let (machine, own) = (self.unit.machine, self.unit.folders().into_iter().next());
        if let Some(vendored) =
            own.as_ref().map(|it| it.join("vendor").join(module)).filter(|it| it.is_dir())
        {
            return Some((vendored, version));
        }
        let replacements = directives(&self.text, "replace");
        let replacement = replacements
            .iter()
            .find(|it| it[0] == module && it.get(1).is_some_and(|it| [version, "=>"].contains(it)));
        let (module, version) = match replacement.and_then(|it| it.rsplit(|it| *it == "=>").next())
        {
            Some([folder]) => return Some((own?.join(folder), "(replaced)")),
            Some([module, version]) => (*module, *version),
            _ => (module, version),
        };
        let in_path = || {
            Some(std::env::split_paths(&machine.folder("GOPATH", "go")?).next()?.join("pkg/mod"))
        };
        let escaped = format!("{module}@{version}")
            .chars()
            .map(|it| {
                if it.is_ascii_uppercase() {
                    format!("!{}", it.to_ascii_lowercase())
                } else {
                    it.to_string()
                }
            })
            .collect::<String>();
        Some((machine.path("GOMODCACHE").or_else(in_path)?.join(escaped), version))
    }

    fn in_type(&self, holder: &Item, types: &[Symbol], name: &str) -> Answer {
        let (own, folder) =
            (types[0].name(), Path::new(&types[0].document.path).with_file_name(""));
        let Some(documents) = naming(&folder, own) else { return holder.is_dynamic() };
        let is_method = |it: &Symbol| {
            let receiver =
                it.declaration().receiver.and_then(|id| it.document.model().last_name(id));
            receiver.is_some_and(|span| it.document.slice(span) == own)
        };
        let methods = documents.iter().flat_map(Symbol::all_in).filter(is_method);
        let members = Vec::from_iter(types.iter().flat_map(Symbol::members).chain(methods));
        let named = Vec::from_iter(members.iter().filter(|it| it.name() == name).cloned());
        let is_open = |it: &Symbol| {
            it.kind() == DeclarationKind::Alias
                || it.is(Modifiers::DISTINCT)
                || !it.declaration().supertypes.is_empty()
        };
        match named.is_empty() {
            false => Answer::Found(holder.child(name, named)),
            true if types.iter().any(is_open)
                || members.iter().any(|it| it.is(Modifiers::EMBEDDED)) =>
            {
                Answer::SILENT
            }
            true => holder.lacks(
                name,
                members
                    .iter()
                    .map(|it| it.name().to_owned())
                    .filter(|it| it.starts_with(char::is_uppercase))
                    .collect(),
            ),
        }
    }
}

impl Shelf for Modules<'_> {
    fn module(&self, name: &str) -> Answer {
        if !name.split('/').next().is_some_and(|it| it.contains('.')) {
            return self.standard(name).map_or(Answer::SILENT, Answer::Found);
        }
        let required = directives(&self.text, "require");
        let providers = required.iter().filter(|it| it.len() > 1 && is_within(name, it[0]));
        let Some(entry) = providers.max_by_key(|it| it[0].len()) else {
            let is_own = directives(&self.text, "module")
                .iter()
                .any(|it| it.first().is_some_and(|it| is_within(name, it)));
            // Before Go 1.17, the file did not list every module.
            let sums =
                self.unit.text(&paths::join(&self.unit.folder, "go.sum")).unwrap_or_default();
            let is_summed =
                sums.lines().any(|it| it.split(' ').next().is_some_and(|it| is_within(name, it)));
            return match self
                .manifest
                .clone()
                .filter(|_| !is_own && !is_summed && self.unit.around("go.work").is_empty())
            {
                Some(manifest) => Answer::Undeclared {
                    module: name.to_owned(),
                    manifest,
                    declared: required.iter().map(|it| it[0].to_owned()).collect(),
                },
                None => Answer::SILENT,
            };
        };
        let Some((root, version)) = self.folder_of(entry[0], entry[1]).filter(|it| it.0.is_dir())
        else {
            return Answer::not_installed(
                &format!("{} {}", entry[0], entry[1]),
                "run `go mod download`",
            );
        };
        let (rest, is_vendored) =
            (name[entry[0].len()..].trim_start_matches('/'), root.iter().any(|it| it == "vendor"));
        let is_doubtful = !self.unit.around("go.work").is_empty();
        let package = Rc::new(Package {
            name: entry[0].to_owned(),
            version: version.to_owned(),
            location: root.clone(),
            is_doubtful,
        });
        if !sources(&root.join(rest)).is_empty() {
            return Answer::Found(Item::module(name, package, Home::Path(root.join(rest))));
        }
        let files = disk::files_below(&root, "go");
        let names = files
            .iter()
            .filter_map(|it| Some(it.parent()?.strip_prefix(&root).ok()?.to_str()?.to_owned()))
            .collect();
        if is_vendored {
            Answer::not_installed(name, "run `go mod vendor`")
        } else {
            Item::module(entry[0], package, Home::Path(root)).lacks(rest, names)
        }
    }

    fn member(&self, holder: &Item, name: &str) -> Answer {
        let folder = match &holder.home {
            Home::Path(folder) => folder,
            Home::Symbols(types) if holder.kind == ApiKind::Type => {
                return self.in_type(holder, types, name);
            }
            _ => return Answer::SILENT,
        };
        let Some(documents) = naming(folder, name) else { return holder.is_dynamic() };
        let declared = documents.iter().flat_map(|it| symbols::declared(it, ScopeId::FILE, name));
        let found = Vec::from_iter(
            declared.filter(|it| !it.is_member() && it.kind() != DeclarationKind::Import),
        );
        if !found.is_empty() {
            return Answer::Found(holder.child(name, found));
        }
        let all = naming(folder, "").unwrap_or_default();
        let names =
            all.iter().flat_map(Symbol::all_in).filter(|it| !it.is_member() && !it.is_local());
        holder.lacks(
            name,
            names
                .map(|it| it.name().to_owned())
                .filter(|it| it.starts_with(char::is_uppercase))
                .collect(),
        )
    }

    fn readings(&self, typed: &str) -> Vec<(String, Vec<String>)> {
        let start = typed.rfind('/').unwrap_or(0);
        let ends = typed[start..].match_indices('.').map(|it| start + it.0).chain([typed.len()]);
        let mut readings = Vec::from_iter(ends.map(|end| {
            (
                typed[..end].to_owned(),
                Vec::from_iter(typed[end..].split('.').skip(1).map(str::to_owned)),
            )
        }));
        // Code calls a package by its last name.
        let (short, names) = readings[0].clone();
        let modules = directives(&self.text, "require").into_iter().map(|it| it[0]);
        let is_it = |module: &&str| {
            module.rsplit('/').take(2).any(|it| it.split('.').next() == Some(&short))
        };
        readings.splice(0..0, modules.filter(is_it).map(|it| (it.to_owned(), names.clone())));
        readings
    }
}
