//! What a crate's modules and types declare, past its `use`s.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use afterpass_formats::tree::Node;
use afterpass_index::{Document, Symbol};
use afterpass_syntax::{DeclarationKind, Modifiers, Names, ScopeId};

use super::{Crates, library_file, locked};
use crate::answer::{Answer, Home, Item, Shelf};
use crate::{disk, symbols};

/// Functions that a type can get from a derive, or from another crate's trait.
const COMMON: Names = Names(
    "from* into* try_* default clone* to_* as_* fmt eq ne cmp partial_cmp hash serialize deserialize parse* borrow* deref* builder new",
);
const DEEPEST: u32 = 16;

impl Crates<'_> {
    fn own_root(&self, holder: &Item) -> Item {
        let location = &holder.package.location;
        let find = || library_file(location, disk::tree(&location.join("Cargo.toml")).as_ref());
        let file =
            self.library_files.borrow_mut().entry(location.clone()).or_insert_with(find).clone();
        Item::module(
            &holder.name,
            holder.package.clone(),
            Home::Module(file.clone(), ScopeId::FILE, file.with_file_name("")),
        )
    }

    /// What a `use` in that module names.
    fn used(&self, holder: &Item, path: &str) -> Answer {
        let Home::Module(file, scope, _) = &holder.home else { return Answer::SILENT };
        let key = (file.clone(), *scope, path.to_owned());
        if let Some(known) = self.paths.borrow().get(&key) {
            return known.clone();
        }
        self.paths.borrow_mut().insert(key.clone(), Answer::SILENT);
        let answer = self.follow(holder, path);
        self.paths.borrow_mut().insert(key, answer.clone());
        answer
    }

    fn follow(&self, holder: &Item, path: &str) -> Answer {
        let mut names =
            Vec::from_iter(path.split("::").filter(|it| !it.is_empty() && *it != "self"));
        let (root, Home::Module(_, _, folder)) = (self.own_root(holder), &holder.home) else {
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
                .find(|it| it.replace('-', "_") == *first && !has_module(holder, first))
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

    pub(super) fn in_module(
        &self,
        holder: &Item,
        (file, scope): (&Path, ScopeId),
        name: &str,
    ) -> Answer {
        let (answer, is_foreign) = self.declared_in(holder, name);
        if matches!(answer, Answer::Found(_) | Answer::Unknown(None)) {
            return answer;
        }
        // A macro is exported from wherever it stands, and one for items gets its name from its caller.
        let files = Self::naming(holder, name);
        let defines_it = |line: &str| line.contains("macro") && disk::has_word(line, name);
        let macros = files
            .iter()
            .filter(|it| disk::text(it).lines().any(defines_it))
            .filter_map(|it| disk::document(it))
            .flat_map(|it| Vec::from_iter(Symbol::all_in(&it)));
        let macros = Vec::from_iter(
            macros.filter(|it| it.kind() == DeclarationKind::Macro && it.name() == name),
        );
        let is_derived = files.iter().any(|it| disk::text(it).contains("proc_macro"));
        let is_generated = |it: &Document| {
            ["include!", "paste", "path ="].iter().any(|word| it.text.as_str().contains(word))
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
                holder.lacks(name, symbols::names_in(&document, scope))
            }
            (answer, _) => answer,
        }
    }

    pub(super) fn in_type(&self, holder: &Item, types: &[Symbol], name: &str) -> Answer {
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
            .filter(|it| may_extend(&disk::text(it), own))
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

/// Whether the head of an `impl` may name the type. It spares parsing most of a crate.
fn may_extend(source: &str, name: &str) -> bool {
    let mut heads =
        source.match_indices("impl").filter_map(|(at, _)| source[at..].split('{').next());
    heads.any(|head| disk::has_word(head, name))
}

/// One of its own goes before a crate of that name.
fn has_module(holder: &Item, name: &str) -> bool {
    let Home::Module(file, scope, _) = &holder.home else { return false };
    let named = disk::document(file).map(|it| symbols::declared(&it, *scope, name));
    named.iter().flatten().any(|it| it.kind() == DeclarationKind::Module)
}
