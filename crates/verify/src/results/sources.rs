//! From the ways in which runners name a file to the project's file, or to none.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use afterpass_workspace::Snapshot;

use crate::locations::{is_installed, normal};
use crate::plan::{file_name, join};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Found<'a> {
    File(&'a str),
    /// One of several of the project's files.
    Ambiguous,
    /// A library's, or generated.
    Foreign,
}

impl<'a> Found<'a> {
    pub fn file(self) -> Option<&'a str> {
        if let Self::File(file) = self { Some(file) } else { None }
    }
}

pub(super) struct Sources<'a> {
    pub snapshot: &'a Snapshot,
    copy: &'a Path,
    /// The copy's folder and the checkout's, each with a closing slash.
    pub roots: Vec<String>,
    /// The run's folder.
    pub folder: &'a str,
    by_name: HashMap<&'a str, Vec<&'a str>>,
    texts: RefCell<HashMap<&'a str, Rc<str>>>,
}

impl<'a> Sources<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        copy: &'a Path,
        origin: Option<&Path>,
        folder: &'a str,
    ) -> Self {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (path, _) in snapshot.entries().filter(|(path, _)| !is_library(path)) {
            by_name.entry(file_name(path)).or_default().push(path);
        }
        let real = copy.canonicalize().ok();
        let roots = [real.as_deref(), Some(copy), origin].into_iter().flatten();
        let roots = roots.map(|root| format!("{}/", root.display())).collect();
        Self { snapshot, copy, roots, folder, by_name, texts: RefCell::default() }
    }

    pub fn named(&self, name: &str) -> &[&'a str] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = &'a str> {
        self.by_name.values().flatten().copied()
    }

    /// The file at `path` from `folder`.
    pub fn at(&self, folder: &str, path: &str) -> Option<&'a str> {
        let path = normal(&join(folder, path))?;
        self.named(file_name(&path)).iter().copied().find(|it| *it == path)
    }

    pub fn text(&self, file: &'a str) -> Rc<str> {
        let read = || {
            String::from_utf8_lossy(&std::fs::read(self.copy.join(file)).unwrap_or_default()).into()
        };
        self.texts.borrow_mut().entry(file).or_insert_with(read).clone()
    }

    /// An absolute path as one from the repository's root, if it lies there.
    pub fn within<'p>(&self, path: &'p str) -> Option<&'p str> {
        let inner =
            |root: &String| path.strip_prefix(root).or((*root == format!("{path}/")).then_some(""));
        self.roots.iter().find_map(inner)
    }

    /// `home` is the folder of the module that failed, if that is known.
    pub fn path(&self, written: &str, home: Option<&str>) -> Found<'a> {
        let path = match written.strip_prefix("file://") {
            Some(url) => {
                let url = url.split(['?', '#']).next().unwrap_or(url);
                percent_encoding::percent_decode_str(url).decode_utf8_lossy().into_owned()
            }
            None => written.replace('\\', "/"),
        };
        if let Some(inner) = self.within(&path) {
            return self.at("", inner).map_or(Found::Foreign, Found::File);
        }
        if is_library(&path) {
            return Found::Foreign;
        }
        if pattern!(r"^(/|[A-Za-z]:/)").is_match(&path) {
            return self.elsewhere(&path);
        }
        let mut bases = home.into_iter().chain([self.folder]);
        match bases.find_map(|base| self.at(base, &path)) {
            Some(file) => Found::File(file),
            // A script may have moved to any folder first.
            None => self.ending_in(path.trim_start_matches("./"), home),
        }
    }

    /// A path from a container or another machine. One that exists here is someone else's file.
    fn elsewhere(&self, path: &str) -> Found<'a> {
        let is_toolchain = pattern!(r"^/rustc/|/lib/python\d|/go(lang)?[\d.-]*/src/|/pkg/mod/");
        if is_toolchain.is_match(path) || Path::new(path).exists() {
            return Found::Foreign;
        }
        let endings =
            self.named(file_name(path)).iter().filter(|it| path.ends_with(&format!("/{it}")));
        endings.max_by_key(|it| it.len()).map_or(Found::Foreign, |file| Found::File(file))
    }

    pub fn ending_in(&self, path: &str, home: Option<&str>) -> Found<'a> {
        let files = self.named(file_name(path)).iter().copied();
        self.choose(
            files.filter(|it| *it == path || it.ends_with(&format!("/{path}"))).collect(),
            home,
        )
    }

    /// A JVM source file, which need not lie in its package's folder.
    pub fn class_file(&self, package: &str, name: &str, home: Option<&str>) -> Found<'a> {
        let usual = format!("/{}/{name}", package.replace('.', "/"));
        let is_in_package = |file: &&'a str| {
            let text = self.text(file);
            match pattern!(r"(?m)^\u{feff}?[ \t]*package +([\w.`]+)").captures(&text) {
                Some(found) => found[1].replace('`', "") == package,
                None => package.is_empty() || format!("/{file}").ends_with(&usual),
            }
        };
        self.choose(self.named(name).iter().copied().filter(is_in_package).collect(), home)
    }

    /// A module finds its own file before another module's.
    fn choose(&self, mut files: Vec<&'a str>, home: Option<&str>) -> Found<'a> {
        for folder in [Some(self.folder), home].into_iter().flatten().filter(|it| !it.is_empty()) {
            let is_inside = |file: &&str| file.starts_with(&format!("{folder}/"));
            if files.iter().any(is_inside) {
                files.retain(is_inside);
            }
        }
        match files[..] {
            [] => Found::Foreign,
            [file] => Found::File(file),
            _ => Found::Ambiguous,
        }
    }
}

fn is_library(path: &str) -> bool {
    is_installed(path) || path.split('/').any(|part| part == "vendor")
}
