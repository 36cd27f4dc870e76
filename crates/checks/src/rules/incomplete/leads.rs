//! Where a stale reference may be: the files of head, and the names in them, worth resolving.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use afterpass_index::{Document, Symbol, paths, words};
use afterpass_syntax::{DeclarationKind, Family, Modifiers};

use super::edits::Edits;
use super::revisions::{Site, wildcards};
use super::search::Search;
use crate::context::{Context, FileChange};

/// What to look at in one file of head.
#[derive(Default)]
pub struct Leads {
    names: BTreeSet<String>,
    /// A module is gone, so its imports are in doubt.
    imports: bool,
    /// The file moved or lost a wildcard import, so every name is.
    everything: bool,
}

impl Leads {
    pub fn include(&self, site: &Site) -> bool {
        self.everything
            || self.imports && site.reference.is_import
            || self.names.contains(site.name())
    }
}

/// Whether the name is a lead wherever it stood before.
pub fn is_followed(context: &Context<'_>, site: &Site) -> bool {
    let edits = Edits::of(context);
    let changed = edits.changed.iter().map(|edit| &edit.before);
    edits.removed.iter().chain(changed).any(|it| it.name() == site.name())
        || site.reference.is_import
            && context.files.iter().any(|file| left_its_place(file).is_some())
        || context
            .changed(&site.document.path)
            .is_some_and(|file| own_leads(file).names.contains(site.name()))
}

/// The base's version of a source file that was deleted, moved or put into another package.
pub fn left_its_place(file: &FileChange) -> Option<&Arc<Document>> {
    let base =
        file.base.as_ref().filter(|it| it.language.is_some() && !paths::is_sample(&it.path))?;
    let stays =
        |head: &Arc<Document>| head.path == base.path && head.facts.package == base.facts.package;
    (!file.head.as_ref().is_some_and(stays)).then_some(base)
}

pub fn leads<'a>(
    context: &'a Context<'a>,
    search: &mut Search<'a>,
) -> BTreeMap<String, (Arc<Document>, Leads)> {
    let mut leads = BTreeMap::new();
    for (file, head) in context.sources().filter(|(file, _)| file.base.is_some()) {
        let own = own_leads(file);
        if own.everything || !own.names.is_empty() {
            leads.insert(head.path.clone(), (head.clone(), own));
        }
    }
    let mut note = |documents: Vec<Arc<Document>>, name: Option<&str>| {
        for document in documents {
            let entry = leads.entry(document.path.clone()).or_insert((document, Leads::default()));
            entry.1.names.extend(name.map(str::to_owned));
            entry.1.imports |= name.is_none();
        }
    };

    let edits = Edits::of(context);
    let narrowed = edits.changed.iter().filter(|edit| {
        edit.after.declaration().access < edit.before.declaration().access
            || edit.after.kind() != edit.before.kind()
            || edit.after.kind() == DeclarationKind::Import
            || edit.before.is(Modifiers::DEFAULT_EXPORT) != edit.after.is(Modifiers::DEFAULT_EXPORT)
    });
    let mut lost: Vec<Symbol> =
        edits.removed.iter().chain(narrowed.map(|edit| &edit.before)).cloned().collect();
    for base in context.files.iter().filter_map(left_its_place) {
        let Some(family) = base.language.map(|it| it.family) else { continue };
        if matches!(family, Family::Go | Family::Jvm) {
            let is_shared = |it: &Symbol| {
                !it.is_local() && it.parent().is_none() && it.kind() != DeclarationKind::Import
            };
            lost.extend(Symbol::all_in(base).filter(is_shared));
        }
        let module = paths::module_name(&base.path);
        let mut files = words(module)
            .max_by_key(|it| it.len())
            .map_or_else(Vec::new, |it| search.mentioning(family, it));
        if module != paths::stem(&base.path) && family == Family::JavaScript {
            files.extend(context.index.files_under(paths::folder(&base.path)));
        }
        files.sort_by_key(|file| !file.path.starts_with(paths::folder(&base.path)));
        note(search.read(files, module), None);
    }
    for symbol in
        lost.iter().filter(|it| !it.name().is_empty() && !paths::is_sample(&it.document.path))
    {
        let users = search.users(symbol, symbol.name());
        if symbol.is(Modifiers::DEFAULT_EXPORT) {
            note(users.clone(), None);
        }
        note(users, Some(symbol.name()));
    }
    leads
}

/// Locals, parameters and imports concern only their own file.
fn own_leads(file: &FileChange) -> Leads {
    let (Some(base), Some(head)) = (&file.base, &file.head) else { return Leads::default() };
    let is_removed = |line| file.is_removed(line);
    let removed = Symbol::all_in(base).filter(|it| is_removed(it.line()));
    Leads {
        names: removed.map(|it| it.name().to_owned()).collect(),
        imports: false,
        everything: left_its_place(file).is_some() || wildcards(head) < wildcards(base),
    }
}
