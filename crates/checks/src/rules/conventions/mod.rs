//! Where a change departs from what the rest of the project does.

pub mod choices;
mod comparisons;
pub mod competing;
pub mod constants;
mod copying;
pub mod cycles;
mod forwarding;
pub mod helpers;
mod hierarchies;
pub mod layers;
mod moving;
mod mutual;
mod registration;
mod renaming;
pub mod siblings;

use std::sync::Arc;

use afterpass_index::habits::{Sighting, Topic};
use afterpass_index::{Document, Load, paths};
use afterpass_protocol::ConventionKind;
use afterpass_syntax::Import;
use rustc_hash::FxHashMap;

use crate::context::{Context, FileChange};
use crate::conventions::corpus::is_handwritten;
use crate::conventions::declared::Declared;
use crate::conventions::of_paths;
use crate::novelty::take;
use crate::problem::Problem;

/// A choice that the change makes.
struct Site<'a> {
    file: &'a FileChange,
    document: &'a Arc<Document>,
    seen: Sighting,
}

fn judged<'a>(
    context: &'a Context<'a>,
) -> impl Iterator<Item = (&'a FileChange, &'a Arc<Document>)> {
    context.sources().filter(|(_, head)| is_handwritten(&head.path))
}

/// Each that the change removed, anywhere, excuses one that it added: that code has only moved.
fn new_sites<'a>(context: &'a Context<'a>, topics: &[Topic]) -> Vec<Site<'a>> {
    let key = |document: &Document, it: &Sighting| {
        let name =
            if matches!(it.topic, Topic::Case | Topic::Suffix | Topic::Prefix | Topic::Sibling) {
                document.slice(it.span)
            } else {
                ""
            };
        (it.topic, it.group.clone(), it.value.clone(), name.to_owned())
    };
    let mut removed: FxHashMap<_, usize> = FxHashMap::default();
    for (file, base) in context.files.iter().filter_map(|file| Some((file, file.base.as_ref()?))) {
        let is_removed =
            |it: &&Sighting| topics.contains(&it.topic) && file.is_removed(base.line_of(it.span));
        base.sightings()
            .iter()
            .filter(is_removed)
            .for_each(|it| *removed.entry(key(base, it)).or_default() += 1);
    }
    let mut sites = Vec::new();
    for (file, document) in judged(context) {
        let added = document
            .sightings()
            .iter()
            .filter(|it| topics.contains(&it.topic) && file.is_added(document.line_of(it.span)));
        let added = added.filter(|it| !take(&mut removed, &key(document, it))).cloned();
        let of_path = topics
            .iter()
            .filter(|_| file.base.is_none())
            .filter_map(|topic| of_paths::sighting(*topic, document));
        sites.extend(added.chain(of_path).map(|seen| Site { file, document, seen }));
    }
    sites
}

/// Those of production code, of modules that the file did not load so before.
fn new_imports<'a>(context: &'a Context<'a>) -> Vec<(&'a Arc<Document>, &'a Import, Load)> {
    let mut found = Vec::new();
    for (file, head) in judged(context).filter(|_| !context.change.base.is_empty()) {
        let added = head
            .facts
            .imports
            .iter()
            .filter(|it| file.is_added(head.line_of(it.item)) && !head.is_test_code(it.item));
        for import in added {
            let load = Load::of(head, import);
            let was_there = file.base.as_ref().is_some_and(|base| {
                base.facts
                    .imports
                    .iter()
                    .any(|it| it.module == import.module && Load::of(base, it) == load)
            });
            found.extend((!was_there).then_some((head, import, load)));
        }
    }
    found
}

/// Without what the team has switched off, or has a linter for.
fn ours(context: &Context<'_>, found: Vec<(ConventionKind, Problem)>) -> Vec<Problem> {
    let (head, mut declared) = (&context.change.head, FxHashMap::default());
    let settings = std::cell::LazyCell::new(|| Declared::settings(head));
    let mut is_ours = |kind, document: &Document| {
        let path = &document.path;
        let declared = declared
            .entry(paths::folder(path).to_owned())
            .or_insert_with(|| Declared::around(head, &settings, Some(path)));
        !context.config.conventions.is_off(kind, path)
            && document.language.is_some_and(|it| !declared.checks(it.family, kind))
    };
    found
        .into_iter()
        .filter(|(kind, problem)| is_ours(*kind, &problem.document))
        .map(|it| it.1)
        .collect()
}
