//! Go's packages: the files of one folder, under the path that `go.mod` gives it.

use afterpass_syntax::{DeclarationKind as Kind, Family, ScopeId};

use super::super::meaning::{Meaning, Module, Query, Want, declared};
use super::super::scopes::Doubts;
use super::super::{Container, Resolver, Symbol, library};
use super::join;
use crate::{IndexedFile, Mention, paths};

impl Resolver<'_> {
    pub(super) fn go_package(&self, path: &str) -> Meaning {
        let modules = self.index.layout.go_modules(self.index.snapshot());
        let below = modules.iter().filter_map(|(module, folder)| {
            let rest = path
                .strip_prefix(module.as_str())
                .filter(|it| it.is_empty() || it.starts_with('/'))?;
            Some((rest.len(), join(folder, rest)))
        });
        let has_files =
            |folder: &str| self.index.files_under(folder).iter().any(|it| is_in(it, folder));
        match below.min() {
            Some((_, folder)) if has_files(&folder) => Meaning::Module(Module::Folder(folder)),
            // It may be generated, or another module under the same path.
            Some(_) => Meaning::Unknown,
            // Without any `go.mod`, the end of the path is all there is to go by.
            None if modules.is_empty() && path.contains('/') && !library::is_standard_go(path) => {
                let mut tails = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
                let folder =
                    tails.find(|tail| has_files(tail)).map(|it| Module::Folder(it.to_owned()));
                folder.map_or_else(|| Meaning::External(path.to_owned()), Meaning::Module)
            }
            None => Meaning::External(path.to_owned()),
        }
    }

    fn go_files<'f>(
        &'f self,
        folder: &'f str,
        name: &'f str,
    ) -> impl Iterator<Item = (&'f IndexedFile<'f>, Mention)> {
        let files = self.index.files_under(folder).iter().filter(move |it| is_in(it, folder));
        files.map(move |file| (file, file.mention(name)))
    }

    /// The top-level declarations of that name, methods too, in the files that mention it so.
    pub(in super::super) fn in_go_folder(
        &self,
        folder: &str,
        name: &str,
        how: Mention,
    ) -> Vec<Symbol> {
        let files = self.go_files(folder, name).filter(|(_, mention)| mention.intersects(how));
        let documents = files.filter_map(|(file, _)| self.index.document(file.path));
        let all = documents.flat_map(|it| declared(&it, ScopeId::FILE, name).collect::<Vec<_>>());
        all.filter(|it| it.kind() != Kind::Import).collect()
    }

    /// Whether a generated or broken file may declare the name.
    pub(in super::super) fn unparsed_go_file_names(&self, folder: &str, name: &str) -> bool {
        let mut files = self.go_files(folder, name).filter(|(_, mention)| !mention.is_empty());
        files.any(|(file, _)| {
            self.index.document(file.path).is_none_or(|it| !it.facts.errors.is_empty())
        }) || self.index.skipped.iter().any(|(path, _)| paths::folder(path) == folder)
    }

    fn go_declarations(
        &self,
        folder: &str,
        query: &Query<'_>,
        is_seen: impl Fn(&Symbol) -> bool,
    ) -> Option<Meaning> {
        let find = |how| {
            let mut symbols = self.in_go_folder(folder, query.name, how);
            symbols.retain(|it| it.declaration().receiver.is_none() && is_seen(it));
            Meaning::of(symbols)
        };
        // The outline leaves out `var a, b = …`.
        find(Mention::DEFINED).or_else(|| find(Mention::CODE))
    }

    pub(super) fn in_go_package(&self, folder: &str, query: &Query<'_>) -> Meaning {
        let is_test = |path: &str| path.ends_with("_test.go");
        let is_seen = |it: &Symbol| {
            let is_own_test =
                is_test(&query.document.path) && paths::folder(&query.document.path) == folder;
            (!is_test(&it.document.path) || is_own_test)
                && !it
                    .document
                    .facts
                    .package
                    .as_deref()
                    .is_some_and(|it| it == "main" || it.ends_with("_test"))
        };
        self.go_declarations(folder, query, is_seen).unwrap_or_else(|| {
            match self.unparsed_go_file_names(folder, query.name) {
                true => Meaning::Unknown,
                false => Meaning::Missing(Container::Module(folder.to_owned())),
            }
        })
    }

    pub(in super::super) fn in_own_go_package(
        &self,
        query: &Query<'_>,
        doubts: &mut Doubts,
    ) -> Option<Meaning> {
        let (document, folder) = (query.document, paths::folder(&query.document.path));
        let is_seen = |it: &Symbol| it.document.facts.package == document.facts.package;
        if library::is_builtin(query)
            && !self.go_files(folder, query.name).any(|(_, how)| how.contains(Mention::DEFINED))
        {
            return None;
        }
        self.go_declarations(folder, query, is_seen).or_else(|| {
            // A package's name need not be its folder's.
            let is_qualifier = query.want != Want::Callee && query.is_qualifier();
            doubts.is_open |= is_qualifier || self.unparsed_go_file_names(folder, query.name);
            let imports =
                Symbol::all_in(document).filter(|it| is_qualifier && it.kind() == Kind::Import);
            imports.filter_map(|it| Some(self.evaluate(document, it.declaration().value?))).find(
                |it| match it {
                    Meaning::Module(Module::Folder(imported)) => {
                        let file = self
                            .go_files(imported, "")
                            .find(|(file, _)| !file.path.ends_with("_test.go"));
                        file.and_then(|(file, _)| self.index.document(file.path))
                            .is_some_and(|it| it.facts.package.as_deref() == Some(query.name))
                    }
                    _ => false,
                },
            )
        })
    }
}

fn is_in(file: &IndexedFile<'_>, folder: &str) -> bool {
    file.family == Family::Go && paths::folder(file.path) == folder
}
