//! Rust's crates, in the versions that `Cargo.lock` has.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use afterpass_formats::tree::{self, Node};
use afterpass_index::{Document, Symbol};
use afterpass_protocol::ApiKind;
use afterpass_syntax::{DeclarationKind, Modifiers, Names, ScopeId};

use crate::answer::{Answer, Home, Item, Package, Shelf};
use crate::project::Unit;
use crate::{disk, symbols};

const BUILT_IN: Names = Names("std core alloc proc_macro test crate self super");
/// Functions that a type can get from a derive, or from another crate's trait.
const COMMON: Names = Names(
    "from* into* try_* default clone* to_* as_* fmt eq ne cmp partial_cmp hash serialize deserialize parse* borrow* deref* builder new",
);
const DEEPEST: u32 = 16;

pub struct Crates<'a> {
    unit: Unit<'a>,
    manifests: Vec<(String, Node)>,
    lock: Option<Node>,
    depth: Cell<u32>,
}

/// From all of a manifest's sections, by the names that its code uses.
pub fn dependencies(manifest: &Node) -> Vec<&(String, Node)> {
    let targets = manifest.get("target").into_iter().flat_map(Node::entries).map(|it| &it.1);
    let tables = [manifest]
        .into_iter()
        .chain(manifest.get("workspace"))
        .chain(targets)
        .flat_map(Node::entries);
    tables.filter(|it| it.0.ends_with("dependencies")).flat_map(|it| it.1.entries()).collect()
}

/// The locked packages of that name.
pub fn locked<'l>(lock: &'l Node, name: &str) -> Vec<&'l Node> {
    lock.get("package")
        .iter()
        .flat_map(|it| it.items())
        .filter(|it| disk::value(it, &["name"]) == Some(name))
        .collect()
}

fn squashed(name: &str) -> String {
    name.replace(['-', '_'], "")
}

impl<'a> Crates<'a> {
    pub fn of(unit: Unit<'a>) -> Self {
        let manifests = unit
            .around("Cargo.toml")
            .into_iter()
            .filter_map(|it| Some((it.clone(), unit.tree(&it)?)))
            .collect();
        // A library's lock file is often ignored by git.
        let on_disk = || {
            unit.folders()
                .iter()
                .map(|it| disk::text(&it.join("Cargo.lock")))
                .find(|it| !it.is_empty())
        };
        let lock = unit.around("Cargo.lock").first().and_then(|it| unit.text(it)).or_else(on_disk);
        Self {
            lock: lock.and_then(|it| tree::parse("lock.toml", &it).ok()),
            unit,
            manifests,
            depth: Cell::new(0),
        }
    }

    /// The crate that the locked package `user` gets under that name.
    fn root(&self, user: &str, package: &str, name: &str) -> Answer {
        let Some(lock) = &self.lock else {
            return Answer::not_installed(package, "run `cargo fetch`");
        };
        let listed = locked(lock, user)
            .into_iter()
            .flat_map(|it| it.get("dependencies"))
            .flat_map(Node::items)
            .filter_map(Node::text);
        let versions = Vec::from_iter(
            listed.filter_map(|it| it.strip_prefix(package)?.strip_prefix(' ')?.split(' ').next()),
        );
        let mut all = locked(lock, package);
        all.retain(|it| {
            versions.is_empty()
                || disk::value(it, &["version"]).is_some_and(|it| versions.contains(&it))
        });
        let [entry] = all[..] else { return Answer::SILENT };
        let (Some(version), Some(source)) =
            (disk::value(entry, &["version"]), disk::value(entry, &["source"]))
        else {
            return Answer::SILENT;
        };
        let home = self.unit.machine.folder("CARGO_HOME", ".cargo").unwrap_or_default();
        let vendored = self.unit.folders().into_iter().map(|it| it.join("vendor"));
        let stores = Vec::from_iter(vendored.chain(disk::children(&home.join("registry/src"))));
        let mut folders = Vec::from_iter(
            stores
                .iter()
                .flat_map(|it| [it.join(format!("{package}-{version}")), it.join(package)]),
        );
        if let Some((_, commit)) = source.split_once('#') {
            let checkouts = disk::children(&home.join("git/checkouts"))
                .into_iter()
                .map(|it| it.join(commit.get(..7).unwrap_or(commit)));
            folders = checkouts
                .flat_map(|it| [it.join(package), it.join("crates").join(package), it])
                .collect();
        }
        let read = |folder: PathBuf| {
            Some((
                disk::tree(&folder.join("Cargo.toml"))
                    .filter(|it| disk::value(it, &["package", "name"]) == Some(package))?,
                folder,
            ))
        };
        let Some((manifest, location)) =
            folders.into_iter().filter(|it| it.is_dir()).find_map(read)
        else {
            return Answer::not_installed(&format!("{package} {version}"), "run `cargo fetch`");
        };
        let file = location.join(disk::value(&manifest, &["lib", "path"]).unwrap_or("src/lib.rs"));
        let declared =
            self.manifests.iter().flat_map(|it| dependencies(&it.1)).find(|it| it.0 == package);
        let wanted = declared.and_then(|it| {
            semver::VersionReq::parse(it.1.text().or(disk::value(&it.1, &["version"]))?).ok()
        });
        let is_doubtful = wanted
            .zip(semver::Version::parse(version).ok())
            .is_some_and(|(range, it)| !range.matches(&it));
        let package = Rc::new(Package {
            name: package.to_owned(),
            version: version.to_owned(),
            location,
            is_doubtful,
        });
        Answer::Found(Item::module(
            name,
            package,
            Home::Module(file.clone(), ScopeId::FILE, file.with_file_name("")),
        ))
    }

    fn own_root(holder: &Item) -> Item {
        let location = &holder.package.location;
        let manifest = disk::tree(&location.join("Cargo.toml"));
        let file = location.join(
            manifest
                .as_ref()
                .and_then(|it| disk::value(it, &["lib", "path"]))
                .unwrap_or("src/lib.rs"),
        );
        Item::module(
            &holder.name,
            holder.package.clone(),
            Home::Module(file.clone(), ScopeId::FILE, file.with_file_name("")),
        )
    }

    /// What a `use` in that module names.
    fn used(&self, holder: &Item, path: &str) -> Answer {
        let mut names =
            Vec::from_iter(path.split("::").filter(|it| !it.is_empty() && *it != "self"));
        let (root, Home::Module(_, _, folder)) = (Self::own_root(holder), &holder.home) else {
            return Answer::SILENT;
        };
        let mut start = Answer::Found(holder.clone());
        if let (Some(&("crate" | "super")), Home::Module(_, _, top)) = (names.first(), &root.home) {
            let mut above = Vec::from_iter(
                folder
                    .strip_prefix(top)
                    .iter()
                    .flat_map(|it| it.iter())
                    .filter_map(|it| it.to_str()),
            );
            let steps = names.iter().take_while(|it| matches!(**it, "crate" | "super")).count();
            above.truncate(if names[0] == "crate" { 0 } else { above.len().saturating_sub(steps) });
            names.splice(..steps, above);
            start = Answer::Found(root.clone());
        } else if let (Some(first), Some(lock)) = (names.first(), &self.lock) {
            let others = locked(lock, &holder.package.name)
                .into_iter()
                .flat_map(|it| it.get("dependencies"))
                .flat_map(Node::items);
            if let Some(other) = others
                .filter_map(|it| it.text()?.split(' ').next())
                .find(|it| it.replace('-', "_") == *first)
            {
                start = self.root(&holder.package.name, other, names.remove(0));
            }
        }
        self.depth.set(self.depth.get() + 1);
        let step = |answer: Answer, name: &&str| {
            answer
                .item()
                .filter(|_| self.depth.get() < DEEPEST)
                .map_or(Answer::SILENT, |it| self.declared_in(&it, name).0)
        };
        let answer = names.iter().fold(start, step);
        self.depth.set(self.depth.get() - 1);
        answer
    }

    /// With whether a glob of another crate's could bring the name.
    fn declared_in(&self, holder: &Item, name: &str) -> (Answer, bool) {
        let Home::Module(file, scope, folder) = &holder.home else {
            return (self.member(holder, name), false);
        };
        let Some(document) = disk::document(file) else { return (Answer::SILENT, true) };
        let (model, named) = (document.model(), symbols::declared(&document, *scope, name));
        let (imports, own): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|it| it.kind() == DeclarationKind::Import);
        let (modules, own): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|it| it.kind() == DeclarationKind::Module);
        if let Some(module) = modules.first().filter(|_| own.is_empty() && imports.is_empty()) {
            let files = [folder.join(format!("{name}.rs")), folder.join(name).join("mod.rs")];
            let home = match module.declaration().inner {
                Some(inner) => Some(Home::Module(file.clone(), inner, folder.join(name))),
                None => files
                    .into_iter()
                    .find(|it| it.is_file())
                    .map(|it| Home::Module(it, ScopeId::FILE, folder.join(name))),
            };
            let found = home
                .filter(|_| modules.len() == 1)
                .map(|it| Item::module(&holder.child_name(name), holder.package.clone(), it));
            return (found.map_or(Answer::SILENT, Answer::Found), false);
        }
        if !own.is_empty() {
            let item = holder.child(name, own);
            return (
                Answer::Found(Item {
                    is_exact: item.is_exact && imports.is_empty() && modules.is_empty(),
                    ..item
                }),
                false,
            );
        }
        let here =
            document.facts.imports.iter().filter(|it| model.scope_at(it.item.start) == *scope);
        let path_of = |it: &afterpass_syntax::Import| {
            format!("{}::{}", it.module, it.member.as_deref().unwrap_or_default())
        };
        let renamed = |item: Item| Answer::Found(Item { name: holder.child_name(name), ..item });
        if let Some(import) = here.clone().find(|it| it.binding.as_deref() == Some(name)) {
            let is_own_way = path_of(import).split("::").next() == Some(name);
            return (
                if is_own_way {
                    Answer::SILENT
                } else {
                    self.used(holder, &path_of(import)).item().map_or(Answer::SILENT, renamed)
                },
                false,
            );
        }
        let (mut names, mut is_open, mut is_foreign) = (
            symbols::names_in(&document, *scope),
            model[*scope].is_open || !document.facts.errors.is_empty() || !imports.is_empty(),
            false,
        );
        // A glob's own first name cannot come through it.
        for glob in
            here.filter(|it| it.binding.is_none() && !it.module.split("::").any(|it| it == name))
        {
            match self.used(holder, &format!("{}::{name}", glob.module)) {
                Answer::Found(item) => return (renamed(item), false),
                Answer::Lacks { names: more, .. } => names.extend(more),
                _ => (is_open, is_foreign) = (true, true),
            }
        }
        (if is_open { holder.is_dynamic() } else { holder.lacks(name, names) }, is_foreign)
    }

    fn naming(holder: &Item, word: &str) -> Vec<PathBuf> {
        let files = disk::files_below(&holder.package.location, "rs").into_iter();
        let is_code = |line: &&str| !line.trim_start().starts_with("//");
        let has_it = |text: String| {
            text.contains(word) && text.lines().filter(is_code).any(|it| disk::has_word(it, word))
        };
        files.filter(|it| has_it(disk::text(it))).collect()
    }

    fn in_type(&self, holder: &Item, types: &[Symbol], name: &str) -> Answer {
        let (own, files) = (types[0].name(), Self::naming(holder, name));
        let members = |document: &Arc<Document>| {
            let is_for_it = |it: &Symbol| {
                it.declaration()
                    .receiver
                    .and_then(|it| document.model().last_name(it))
                    .is_some_and(|it| document.slice(it) == own)
            };
            let blocks = Symbol::all_in(document)
                .filter(|it| it.kind() == DeclarationKind::Extension)
                .filter(is_for_it);
            Vec::from_iter(blocks.flat_map(|it| Vec::from_iter(it.members())))
        };
        let mut all = Vec::from_iter(
            types.iter().flat_map(Symbol::members).filter(|it| it.kind() != DeclarationKind::Field),
        );
        all.extend(members(&types[0].document));
        // Another file may have another type of that name.
        let has_own = all.iter().any(|it| it.name() == name);
        let others = files
            .iter()
            .filter(|it| !has_own && *it != Path::new(&types[0].document.path))
            .filter_map(|it| disk::document(it));
        all.extend(
            others
                .filter(|it| {
                    symbols::declared(it, ScopeId::FILE, own).iter().all(|it| !it.kind().is_type())
                })
                .flat_map(|it| members(&it)),
        );
        let named = Vec::from_iter(all.iter().filter(|it| it.name() == name).cloned());
        if !named.is_empty() {
            // Only a function without `self` is called in one way.
            let is_static = named.iter().all(|it| {
                it.declaration().parameters.len() == it.parameters().count()
                    && !it.is(Modifiers::OVERRIDE)
            });
            let item = holder.child(name, named);
            return Answer::Found(Item { is_exact: item.is_exact && is_static, ..item });
        }
        let is_closed = files.is_empty()
            && !COMMON.has(name)
            && types
                .iter()
                .all(|it| matches!(it.kind(), DeclarationKind::Class | DeclarationKind::Enum));
        if is_closed {
            holder.lacks(name, all.iter().map(|it| it.name().to_owned()).collect())
        } else {
            Answer::SILENT
        }
    }
}

impl Shelf for Crates<'_> {
    fn module(&self, name: &str) -> Answer {
        let Some((path, manifest)) = self
            .manifests
            .first()
            .filter(|_| !BUILT_IN.has(name) && name.starts_with(char::is_lowercase))
        else {
            return Answer::SILENT;
        };
        let (own, all) = (
            disk::value(manifest, &["package", "name"]).unwrap_or_default(),
            Vec::from_iter(self.manifests.iter().flat_map(|it| dependencies(&it.1))),
        );
        let entries = Vec::from_iter(all.iter().filter(|it| squashed(&it.0) == squashed(name)));
        if let Some(first) = entries.first() {
            return self.root(
                own,
                entries.iter().find_map(|it| disk::value(&it.1, &["package"])).unwrap_or(&first.0),
                name,
            );
        }
        // A package may give its library a shorter name.
        let names =
            all.iter().map(|it| &*it.0).chain([own]).chain(disk::value(manifest, &["lib", "name"]));
        match names.map(squashed).any(|it| it.contains(&squashed(name))) {
            true => Answer::SILENT,
            false => Answer::Undeclared {
                module: name.to_owned(),
                manifest: path.clone(),
                declared: all.iter().map(|it| it.0.clone()).collect(),
            },
        }
    }

    fn member(&self, holder: &Item, name: &str) -> Answer {
        match &holder.home {
            Home::Symbols(types) if holder.kind == ApiKind::Type => {
                self.in_type(holder, types, name)
            }
            Home::Module(file, scope, _) => {
                let (answer, is_foreign) = self.declared_in(holder, name);
                if matches!(answer, Answer::Found(_) | Answer::Unknown(None)) {
                    return answer;
                }
                // A macro is exported from wherever it stands, and one for items gets its name from its caller.
                let files = Self::naming(holder, name);
                let macros = files
                    .iter()
                    .filter_map(|it| disk::document(it))
                    .flat_map(|it| Vec::from_iter(Symbol::all_in(&it)));
                let macros = Vec::from_iter(
                    macros.filter(|it| it.kind() == DeclarationKind::Macro && it.name() == name),
                );
                let is_derived = files.iter().any(|it| disk::text(it).contains("proc_macro"));
                let is_generated = |it: &Document| {
                    ["include!", "paste", "path ="]
                        .iter()
                        .any(|word| it.text.as_str().contains(word))
                };
                match (answer, disk::document(file)) {
                    _ if !macros.is_empty() => Answer::Found(holder.child(name, macros)),
                    _ if is_derived => Answer::SILENT,
                    (Answer::Unknown(_), Some(document))
                        if files.is_empty()
                            && !is_foreign
                            && !is_generated(&document)
                            && !document.text.as_str().contains("::*") =>
                    {
                        holder.lacks(name, symbols::names_in(&document, *scope))
                    }
                    (answer, _) => answer,
                }
            }
            _ => Answer::SILENT,
        }
    }

    fn readings(&self, typed: &str) -> Vec<(String, Vec<String>)> {
        let mut names = typed
            .trim_end_matches('!')
            .split("::")
            .flat_map(|it| it.split('.'))
            .map(|it| it.replace('-', "_"));
        names.next().map(|first| (first, names.collect())).into_iter().collect()
    }
}
