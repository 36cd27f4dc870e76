//! The files in which to look for the uses of a symbol, within bounds.

use std::collections::BTreeSet;
use std::sync::Arc;

use afterpass_index::{Document, IndexedFile, Mention, Symbol, paths};
use afterpass_syntax::{Access, DeclarationKind, Family, Modifiers};
use rayon::prelude::*;

use crate::context::Context;
use crate::phrases::{counted, listed};

const FILES_PER_NAME: usize = 120;
const FILES_PER_RULE: usize = 2500;

/// One rule's search of head. When it is dropped, it reports what it left out.
pub struct Search<'a> {
    context: &'a Context<'a>,
    read: BTreeSet<&'a str>,
    cut_short: BTreeSet<String>,
}

impl<'a> Search<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, read: BTreeSet::new(), cut_short: BTreeSet::new() }
    }

    /// The files that have `name` and could see `symbol`, which may be of either revision.
    pub fn users(&mut self, symbol: &Symbol, name: &str) -> Vec<Arc<Document>> {
        let (index, family, path) =
            (&self.context.index, symbol.family(), symbol.document.path.as_str());
        let mut files = self.mentioning(family, name);
        let is_changed = |file: &IndexedFile<'_>| self.context.changed(file.path).is_some();
        match symbol.declaration().access {
            _ if family == Family::Python && symbol.kind() == DeclarationKind::Import => {
                files.retain(|file| is_changed(file));
                files.extend(index.importers(family, path, name));
            }
            Access::Private
                if matches!(family, Family::Jvm) || symbol.kind() == DeclarationKind::Import =>
            {
                files.retain(|file| is_changed(file));
            }
            Access::Package if family == Family::Go => {
                files.retain(|file| paths::folder(file.path) == paths::folder(path));
            }
            _ => {}
        }
        if symbol.is(Modifiers::DEFAULT_EXPORT) {
            files.extend(index.importers(family, path, "default"));
        }
        let qualified = symbol.qualified_name();
        let container = qualified.rsplit('.').nth(1).unwrap_or(paths::module_name(path));
        // Those that name its type or module are the likeliest, should not all be read.
        files.sort_by_key(|file| {
            (file.path != path, file.mention(container).is_empty(), paths::is_test(file.path))
        });
        self.read(files, name)
    }

    pub fn mentioning(&self, family: Family, name: &str) -> Vec<&'a IndexedFile<'a>> {
        let mentions = self.context.index.mentions(family, name).into_iter();
        mentions.filter(|(_, how)| how.intersects(Mention::USED)).map(|(file, _)| file).collect()
    }

    /// Parses the first of `files`, on all cores.
    pub fn read(&mut self, files: Vec<&'a IndexedFile<'a>>, about: &str) -> Vec<Arc<Document>> {
        let mut wanted = BTreeSet::new();
        for file in files.into_iter().filter(|file| !paths::is_sample(file.path)) {
            let is_affordable = wanted.len() < FILES_PER_NAME && self.read.len() < FILES_PER_RULE;
            if is_affordable
                || self.read.contains(file.path)
                || self.context.changed(file.path).is_some()
            {
                self.read.insert(file.path);
                wanted.insert(file.path);
            } else {
                self.cut_short.insert(about.to_owned());
            }
        }
        wanted.into_par_iter().filter_map(|path| self.context.index.document(path)).collect()
    }
}

impl Drop for Search<'_> {
    fn drop(&mut self) {
        let names = Vec::from_iter(&self.cut_short);
        if !names.is_empty() {
            self.context.leave_unverified(format!(
                "Too many files mention {} to read them all, so some uses were not checked: {}.",
                counted(names.len(), "changed name"),
                listed(&names),
            ));
        }
    }
}

/// Places that have the name of a changed symbol, where it is not known what they mean.
#[derive(Default)]
pub struct Unresolved(BTreeSet<(String, u32, String)>);

impl Unresolved {
    pub fn add(&mut self, document: &Document, line: u32, name: &str) {
        self.0.insert((document.path.clone(), line, name.to_owned()));
    }

    pub fn report(self, context: &Context<'_>, noun: &str, what: &str) {
        let places = self.0.iter().map(|(path, line, name)| format!("{name} at {path}:{line}"));
        let places: Vec<_> = places.collect();
        if !places.is_empty() {
            let count = counted(places.len(), noun);
            context.leave_unverified(format!(
                "{count} could not be resolved, and may mean {what}: {}.",
                listed(&places)
            ));
        }
    }
}
