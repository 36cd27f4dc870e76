//! Rust's crates, in the versions that `Cargo.lock` has.

mod items;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use afterpass_formats::tree::{self, Node};
use afterpass_protocol::ApiKind;
use afterpass_syntax::{Names, ScopeId};

use crate::answer::{Answer, Home, Item, Package, Shelf};
use crate::disk;
use crate::project::Unit;

const BUILT_IN: Names = Names("std core alloc proc_macro test crate self super");

pub struct Crates<'a> {
    unit: Unit<'a>,
    manifests: Vec<(String, Node)>,
    lock: Option<Node>,
    depth: Cell<u32>,
    /// By the folder of their package.
    library_files: RefCell<HashMap<PathBuf, PathBuf>>,
    /// What a path names in a module. Globs lead in circles, and to one module by many ways.
    paths: RefCell<HashMap<(PathBuf, ScopeId, String), Answer>>,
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

fn library_file(package: &Path, manifest: Option<&Node>) -> PathBuf {
    package.join(manifest.and_then(|it| disk::value(it, &["lib", "path"])).unwrap_or("src/lib.rs"))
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
            library_files: RefCell::default(),
            paths: RefCell::default(),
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
        let file = library_file(&location, Some(&manifest));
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
        // A file beside a workspace's manifest belongs to whichever member names it.
        if own.is_empty() {
            return Answer::SILENT;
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
            Home::Module(file, scope, _) => self.in_module(holder, (file, *scope), name),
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
