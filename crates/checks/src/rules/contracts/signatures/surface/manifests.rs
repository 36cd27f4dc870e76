//! The manifests of one snapshot, each read once.

use std::cell::RefCell;
use std::rc::Rc;

use afterpass_formats::tree::{self, Node};
use afterpass_workspace::{Snapshot, Text};
use rustc_hash::FxHashMap;

pub struct Manifests<'a> {
    snapshot: &'a Snapshot,
    texts: RefCell<FxHashMap<String, Option<Rc<str>>>>,
    trees: RefCell<FxHashMap<String, Option<Node>>>,
}

impl<'a> Manifests<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, texts: RefCell::default(), trees: RefCell::default() }
    }

    pub fn has(&self, path: &str) -> bool {
        self.snapshot.get(path).is_some()
    }

    pub fn text(&self, path: &str) -> Option<Rc<str>> {
        let read = || Some(Text::decode(self.snapshot.read(path).ok()?)?.as_str().into());
        self.has(path)
            .then(|| self.texts.borrow_mut().entry(path.into()).or_insert_with(read).clone())?
    }

    pub fn tree(&self, path: &str) -> Option<Node> {
        let parse = || tree::parse(path, &self.text(path)?).ok();
        self.trees.borrow_mut().entry(path.into()).or_insert_with(parse).clone()
    }

    /// The nearest folder above `path` that holds one of `names`.
    pub fn nearest<'p>(&self, path: &'p str, names: &[&str]) -> Option<&'p str> {
        folders_above(path).find(|folder| names.iter().any(|it| self.has(&format!("{folder}{it}"))))
    }
}

/// Nearest first, each with its closing slash, and the root as the empty string.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[..=at]).chain([""])
}
