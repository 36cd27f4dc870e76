//! Flags, commands, variables, keys and targets that the change took away.

use std::collections::BTreeSet;
use std::sync::Arc;

use afterpass_index::{Document, Index, Symbol, paths};
use afterpass_syntax::Span;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::wording::{self, Programs};
use super::{Occurrence, bounded, code, files_naming, is_history, manifests};
use crate::context::{Context, FileChange};
use crate::phrases::name_parts;
use crate::problem::Problem;
use crate::rules::incomplete::tokens::{texts_in, unquoted};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// Its name has the dashes.
    Flag,
    Command,
    Variable,
    /// A configuration key that code reads.
    Key,
    /// A key that a configuration file sets.
    Setting,
    Target,
    Script,
}

pub struct Named {
    pub kind: Kind,
    pub name: String,
    pub span: Span,
}

pub struct Gone<'a> {
    pub named: Named,
    pub base: &'a Document,
    /// What took its place in the same lines.
    pub successor: Option<String>,
}

fn defined_in(document: &Document) -> Vec<Named> {
    if document.is_test || paths::is_sample(&document.path) || is_history(&document.path) {
        return Vec::new();
    }
    match document.language {
        Some(_) => code::defined_in(document),
        None => manifests::defined_in(document),
    }
}

pub fn stale_names(context: &Context<'_>) -> Vec<Problem> {
    let mut gone: Vec<Gone<'_>> = context.files.par_iter().flat_map_iter(gone_from).collect();
    let mut seen = FxHashSet::default();
    gone.retain(|it| seen.insert((it.named.kind, it.named.name.clone())));
    let Some(index) = (!gone.is_empty()).then(|| context.whole_index()).flatten() else {
        return Vec::new();
    };
    let gone = bounded(context, &gone, "more flag or key");
    gone.iter().flat_map(|gone| mentions_of(context, index, gone)).collect()
}

fn gone_from(file: &FileChange) -> Vec<Gone<'_>> {
    let lost_lines = file.hunks.iter().any(|hunk| !hunk.old.is_empty());
    let Some(base) = file.base.as_deref().filter(|it| lost_lines && !paths::is_example(&it.path))
    else {
        return Vec::new();
    };
    let old = defined_in(base);
    let head = file.head.as_deref().filter(|_| !old.is_empty());
    let new = head.map(defined_in).unwrap_or_default();
    let keys = |all: &[Named]| BTreeSet::from_iter(all.iter().map(|it| (it.kind, it.name.clone())));
    let (old_keys, new_keys) = (keys(&old), keys(&new));
    let successor = |named: &Named| {
        let hunk = &file.hunks[file.old_hunk(base.line_of(named.span))?];
        let mut added = new.iter().filter(|it| {
            it.kind == named.kind
                && head.is_some_and(|head| hunk.new.contains(&head.line_of(it.span)))
                && !old_keys.contains(&(it.kind, it.name.clone()))
        });
        added.next().filter(|_| added.next().is_none()).map(|it| it.name.clone())
    };
    // The name may now be a constant, or be put together from one.
    let is_respelled = |named: &Named| {
        let Some(head) = head else { return false };
        let added =
            file.hunks.iter().flat_map(|hunk| texts_in(head, head.span_of_lines(hunk.new.clone())));
        added.filter(|it| it.ends_with(['"', '\''])).map(unquoted).any(|string| match named.kind {
            Kind::Variable => string.len() > 3 && named.name.ends_with(string),
            _ => string == named.name.trim_start_matches('-'),
        })
    };
    let lost = old
        .into_iter()
        .filter(|it| !new_keys.contains(&(it.kind, it.name.clone())) && !is_respelled(it));
    lost.map(|named| Gone { successor: successor(&named), named, base }).collect()
}

fn mentions_of(context: &Context<'_>, index: &Index<'_>, gone: &Gone<'_>) -> Vec<Problem> {
    let Named { kind, name, .. } = &gone.named;
    let documents = files_naming(context, index, name);
    let programs = Programs::of(context, gone);
    let places = documents.iter().flat_map(|document| Occurrence::all(document, name));
    let places: Vec<_> = places.collect();
    let stale: Vec<_> = (places.iter())
        .filter(|place| wording::names(place, gone, &programs) && !place.is_knowing(context))
        .filter(|place| !wording::has_own_example(place, gone))
        .collect();
    if stale.is_empty() {
        return Vec::new();
    }

    // A field or function gives its name to a flag or key in another case style.
    let parts = name_parts(name);
    let camel: String = parts.iter().map(|part| capitalised(part)).collect();
    let spellings = [parts.join("_"), camel].into_iter().filter(|it| it != name);
    let respelled: Vec<Arc<Document>> =
        spellings.flat_map(|spelling| files_naming(context, index, &spelling)).collect();
    let defines_it = |document: &&Arc<Document>| {
        defined_in(document).iter().any(|it| it.kind == *kind && it.name == *name)
    };
    let is_alive = documents.iter().chain(&respelled).any(|it| defines_it(&it))
        || places.iter().any(|place| keeps_alive(place, gone));
    if is_alive {
        return Vec::new();
    }
    stale.into_iter().map(|place| report(place, gone)).collect()
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Whether this looks like another way to define or read the name.
fn keeps_alive(place: &Occurrence<'_>, gone: &Gone<'_>) -> bool {
    let (document, name) = (place.document, gone.named.name.as_str());
    let is_code = document.language.is_some() && !document.is_test_code(place.span);
    let string = place.string().map(unquoted).filter(|_| is_code);
    let is_token = is_code && string.is_none() && !place.is_in_comment();
    let is_spelled_out = string.is_some_and(|it| !it.contains(' '));
    let is_expanded = !place.is_in_prose() && place.before.trim_end_matches('{').ends_with('$');
    let is_defined = || {
        let mut symbols = document.model().named(name).map(|id| Symbol::new(document, id));
        symbols.any(|it| it.declaration().name == place.span && !it.is_local())
    };
    match gone.named.kind {
        Kind::Flag => {
            string == Some(name) && gone.successor.is_none() && !wording::is_foreign(place)
        }
        Kind::Command | Kind::Target | Kind::Script => false,
        Kind::Variable => is_spelled_out || is_expanded || is_token && gone.successor.is_none(),
        Kind::Key => is_spelled_out || gone.successor.is_none() && is_token && is_defined(),
        // Code may have a default for a key that is no longer set.
        Kind::Setting => {
            gone.successor.is_none() && (is_token || is_spelled_out && !wording::is_required(place))
        }
    }
}

fn report(place: &Occurrence<'_>, gone: &Gone<'_>) -> Problem {
    let (name, path) = (&gone.named.name, &gone.base.path);
    let (noun, verb) = match gone.named.kind {
        Kind::Flag => ("flag", "defined"),
        Kind::Command => ("command", "defined"),
        Kind::Variable => ("environment variable", "read"),
        Kind::Key => ("key", "read"),
        Kind::Setting => ("key", "set"),
        Kind::Target => ("target", "defined"),
        Kind::Script => ("script", "defined"),
    };
    let (fate, remedy) = match &gone.successor {
        Some(new) => (format!("replaced with {new}"), format!("Name {new} instead.")),
        None => ("removed".to_owned(), format!("Update or remove this, or restore the {noun}.")),
    };
    let line = gone.base.line_of(gone.named.span);
    place.problem().identified_by(name.as_str()).says(
        format!("This still names the {noun} {name}, which the change {fate}."),
        format!("Line {line} of the old {path} {verb} it, and nothing does now."),
        remedy,
    )
}
