//! Which dependencies a file of the project has: those of the nearest manifest.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use afterpass_formats::tree::{self, Node};
use afterpass_index::paths;
use afterpass_syntax::Family;
use afterpass_workspace::Snapshot;
use rustc_hash::FxHashMap;

use crate::locks::LOCKS;
use crate::{Shelf, disk};

/// Where installed things are looked for.
#[derive(Debug, Clone, Default)]
pub struct Machine {
    /// `None` in a bare repository.
    pub checkout: Option<PathBuf>,
    pub env: BTreeMap<String, String>,
}

pub struct Libraries<'a> {
    machine: &'a Machine,
    snapshot: &'a Snapshot,
    shelves: RefCell<FxHashMap<(Family, String), Rc<dyn Shelf + 'a>>>,
}

/// One module of the project.
#[derive(Clone)]
pub(crate) struct Unit<'a> {
    pub machine: &'a Machine,
    pub snapshot: &'a Snapshot,
    pub folder: String,
}

pub(crate) fn manifests(family: Family) -> &'static [&'static str] {
    match family {
        Family::Go => &["go.mod"],
        Family::JavaScript => &["package.json"],
        Family::Jvm => &["pom.xml", "build.gradle.kts", "build.gradle"],
        Family::Python => {
            &["pyproject.toml", "setup.cfg", "setup.py", "requirements.txt", "Pipfile"]
        }
        Family::Rust => &["Cargo.toml"],
    }
}

/// Nearest first, and last the root.
pub(crate) fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| (!it.is_empty()).then(|| paths::folder(it)))
}

impl Machine {
    pub(crate) fn path(&self, variable: &str) -> Option<PathBuf> {
        self.env.get(variable).filter(|it| !it.is_empty()).map(PathBuf::from)
    }

    /// The variable's folder, or else the usual one in the user's home.
    pub(crate) fn folder(&self, variable: &str, in_home: &str) -> Option<PathBuf> {
        self.path(variable).or_else(|| Some(self.path("HOME")?.join(in_home)))
    }

    pub(crate) fn program(&self, name: &str) -> Option<PathBuf> {
        std::env::split_paths(self.env.get("PATH")?)
            .map(|it| it.join(name))
            .find(|it| it.is_absolute() && it.is_file())
    }
}

impl<'a> Libraries<'a> {
    pub fn new(machine: &'a Machine, snapshot: &'a Snapshot) -> Self {
        Self { machine, snapshot, shelves: RefCell::default() }
    }

    /// For the code in `folder`.
    pub fn shelf(&self, family: Family, folder: &str) -> Rc<dyn Shelf + 'a> {
        let has_manifest = |folder: &&str| {
            manifests(family).iter().any(|it| self.snapshot.get(&paths::join(folder, it)).is_some())
        };
        let folder = upwards(folder).find(has_manifest).unwrap_or_default().to_owned();
        let unit = Unit { machine: self.machine, snapshot: self.snapshot, folder: folder.clone() };
        let open = || -> Rc<dyn Shelf + 'a> {
            match family {
                Family::Go => Rc::new(crate::go::Modules::of(unit)),
                Family::JavaScript => Rc::new(crate::npm::Packages::of(unit)),
                Family::Jvm => Rc::new(crate::jvm::Classpath::of(&unit)),
                Family::Python => Rc::new(crate::python::Environment::of(&unit)),
                Family::Rust => Rc::new(crate::cargo::Crates::of(unit)),
            }
        };
        self.shelves.borrow_mut().entry((family, folder)).or_insert_with(open).clone()
    }

    /// Whether the manifests and lock files for `folder` are those on disk.
    pub fn is_as_checked_out(&self, family: Family, folder: &str) -> bool {
        let Some(root) = &self.machine.checkout else { return false };
        let unit = Unit { machine: self.machine, snapshot: self.snapshot, folder: folder.into() };
        let locks = LOCKS.iter().filter(|it| manifests(family).contains(&it.0)).map(|it| &it.1);
        let mut files = manifests(family).iter().chain(locks).flat_map(|it| unit.around(it));
        files.all(|it| {
            unit.text(&it).unwrap_or_default().lines().eq(disk::text(&root.join(it)).lines())
        })
    }

    pub(crate) fn snapshot(&self) -> &'a Snapshot {
        self.snapshot
    }

    pub(crate) fn machine(&self) -> &'a Machine {
        self.machine
    }
}

impl Unit<'_> {
    pub fn text(&self, path: &str) -> Option<String> {
        let bytes = self.snapshot.get(path).and_then(|_| self.snapshot.read(path).ok())?;
        afterpass_workspace::decode_settings(&bytes).ok()
    }

    pub fn tree(&self, path: &str) -> Option<Node> {
        tree::parse(path, &self.text(path)?).ok()
    }

    /// The paths of the files of that name in its folder and above, nearest first.
    pub fn around(&self, name: &str) -> Vec<String> {
        upwards(&self.folder)
            .map(|it| paths::join(it, name))
            .filter(|it| self.snapshot.get(it).is_some())
            .collect()
    }

    /// Its folder in the checkout and those above, up to the root.
    pub fn folders(&self) -> Vec<PathBuf> {
        let root: Option<&Path> = self.machine.checkout.as_deref();
        root.iter().flat_map(|root| upwards(&self.folder).map(|it| root.join(it))).collect()
    }
}
