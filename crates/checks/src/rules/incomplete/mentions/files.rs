//! Paths that led to a file in the base, and lead nowhere now.

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::{Document, Index, paths};
use afterpass_syntax::{Language, Names, Span};
use afterpass_workspace::Snapshot;

use super::code::is_distinctive;
use super::{Occurrence, bounded, files_naming, is_history};
use crate::context::Context;
use crate::problem::Problem;

/// By itself, such a name may as well mean a file of the reader's, or of another project.
const EVERYDAY_FILES: Names = Names(
    "README* LICENSE* Makefile Dockerfile setup.py setup.cfg pyproject.toml requirements.txt \
     tox.ini MANIFEST.in package.json tsconfig.json *.lock *-lock.* go.mod go.sum Cargo.toml \
     pom.xml build.gradle* settings.gradle* module-info.java __init__.py __main__.py conftest.py \
     index.* main.* app.* mod.rs lib.rs config.* settings.* test.* tests.* models.py .*",
);

struct GonePath<'a> {
    path: &'a str,
    is_folder: bool,
    successor: Option<&'a str>,
}

pub fn stale_paths(context: &Context<'_>) -> Vec<Problem> {
    let gone = gone_paths(context);
    let Some(index) = (!gone.is_empty()).then(|| context.whole_index()).flatten() else {
        return Vec::new();
    };
    let mut problems = Vec::new();
    for gone in bounded(context, &gone, "more deleted file") {
        let found = mentions_of(context, index, gone);
        if !found.is_empty() && !is_ignored(context, gone.path) {
            problems.extend(found);
        }
    }
    problems
}

fn gone_paths<'a>(context: &'a Context<'_>) -> Vec<GonePath<'a>> {
    let mut gone = BTreeMap::new();
    for file in &context.change.files {
        let Some(path) = file.old_path.as_deref() else { continue };
        if context.change.head.get(path).is_none()
            && !paths::is_vendored(path)
            && !paths::is_generated(path)
        {
            gone.insert(path, GonePath { path, is_folder: false, successor: file.path.as_deref() });
            for (end, _) in path.match_indices('/') {
                let path = &path[..end];
                gone.entry(path).or_insert(GonePath { path, is_folder: true, successor: None });
            }
        }
    }
    let mut gone: Vec<_> = gone.into_values().collect();
    gone.retain(|it| !it.is_folder || !exists(&context.change.head, it.path));
    gone
}

fn mentions_of(context: &Context<'_>, index: &Index<'_>, gone: &GonePath<'_>) -> Vec<Problem> {
    let name = paths::file_name(gone.path);
    let kept = context.change.head.entries().map(|(path, _)| path);
    let namesakes: Vec<&str> = kept.filter(|path| path.contains(name)).collect();
    let mut problems = Vec::new();
    for document in files_naming(context, index, name) {
        for place in Occurrence::all(&document, name) {
            let is_text =
                document.language.is_none() || place.is_in_comment() || is_in_a_path(&place, gone);
            if is_text && leads_only_to(&place, gone, &namesakes) && !place.is_knowing(context) {
                problems.push(report(&place, gone));
            }
        }
    }
    problems
}

/// In a string, or in the import of an asset. That of a module is a stale reference.
fn is_in_a_path(place: &Occurrence<'_>, gone: &GonePath<'_>) -> bool {
    let imports = &place.document.facts.imports;
    match imports.iter().any(|import| import.statement.span.contains(place.span)) {
        true => !gone.is_folder && Language::of_path(gone.path).is_none(),
        false => place.string().is_some() && !Names("*assert* *expect*").has(place.before),
    }
}

/// `namesakes` are the paths of head that hold the name.
fn leads_only_to(place: &Occurrence<'_>, gone: &GonePath<'_>, namesakes: &[&str]) -> bool {
    let is_in_path = |c: char| c.is_alphanumeric() || "_-./@".contains(c);
    let start = place.before.trim_end_matches(is_in_path);
    let name = place.document.slice(place.span);
    let written = format!("{}{name}", place.before[start.len()..].trim_start_matches('@'));
    let rest = place.after.split(|c| !is_in_path(c)).next().unwrap_or_default();
    let rest = rest.trim_end_matches('.');
    let is_plain_word = !written.contains('/') && (gone.is_folder || !name.contains('.'));
    let is_link = start.ends_with("](") || start.ends_with("]: ") || start.ends_with("href=\"");
    let ends_here = rest.is_empty() || gone.is_folder && rest == "/";
    if !ends_here || is_plain_word && rest.is_empty() && !is_link {
        return false;
    }
    if written.starts_with("//") {
        let in_repository = |branch| written.ends_with(&format!("/{branch}/{}", gone.path));
        return gone.path.contains('/')
            && ["main", "master", "HEAD"].into_iter().any(in_repository);
    }

    let from_here = paths::join(paths::folder(&place.document.path), &written);
    let from_root = paths::join("", &written);
    let ends_as_written = |path: &str| format!("/{path}/").contains(&format!("/{from_root}/"));
    let is_exact = from_here == gone.path || from_root == gone.path;
    let is_test_data = place.document.is_test_code(place.span) && !paths::is_test(gone.path);
    if is_link {
        let is_there = |path: &&str| format!("{path}/").starts_with(&format!("{from_here}/"));
        return is_exact && !namesakes.iter().any(is_there);
    }
    if start.ends_with(['~', '*', '>']) || is_test_data && !written.contains('/') {
        return false;
    }
    if !written.contains('/') && (EVERYDAY_FILES.has(name) || gone.is_folder) {
        let is_run = place.document.language.is_none() && !place.is_in_prose();
        let is_own = gone.is_folder || is_run && !name.starts_with('.') || is_command(start);
        return is_exact && is_own && !namesakes.iter().any(|it| ends_as_written(it));
    }
    let is_there = |path: &&str| match is_exact && written.contains('/') {
        true => [&from_here, &from_root]
            .iter()
            .any(|it| format!("{path}/").starts_with(&format!("{it}/"))),
        false => ends_as_written(path),
    };
    // A guide shows the files of the reader's project too.
    let is_generic = Names("*xample* *your*").has(place.before)
        || !written.contains('/')
            && !is_distinctive(paths::stem(name))
            && Language::of_path(name).is_some();
    let is_tail = !gone.is_folder && !is_generic && gone.path.ends_with(&format!("/{from_root}"));
    (is_exact || is_tail) && !namesakes.iter().any(is_there)
}

fn is_command(before: &str) -> bool {
    ["python ", "python3 ", "node ", "bash ", "install -r "].iter().any(|it| before.ends_with(it))
}

/// A file that left the repository for an ignore list is still made, or kept, by each user.
pub fn is_ignored(context: &Context<'_>, path: &str) -> bool {
    let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
    std::iter::once("").chain(folders).any(|folder| {
        let list = context.index.document(&format!("{folder}.gitignore"));
        let below = format!("/{}/", &path[folder.len()..]);
        let covers = |pattern: &str| match pattern.trim().trim_matches('/').split_once('*') {
            Some(("", end)) => !end.is_empty() && path.ends_with(end.trim_start_matches('*')),
            Some((start, end)) => below.contains(&format!("/{start}")) && path.ends_with(end),
            None => below.contains(&format!("/{}/", pattern.trim().trim_matches('/'))),
        };
        list.is_some_and(|list| list.text.as_str().lines().any(covers))
    })
}

fn report(place: &Occurrence<'_>, gone: &GonePath<'_>) -> Problem {
    let (path, kind) = (gone.path, if gone.is_folder { "folder" } else { "file" });
    let (fate, remedy) = match gone.successor {
        Some(new) => (format!("moved to {new}"), "Name the new path.".to_owned()),
        None => ("deleted".to_owned(), format!("Update or remove this, or restore the {kind}.")),
    };
    place.problem().identified_by(path).says(
        format!("This still names {path}, which the change {fate}."),
        format!("The base had that {kind}, and nothing in head answers to the path written here."),
        remedy,
    )
}

/// The relative links that a document's move to another folder broke.
pub fn links_of_moved_documents(context: &Context<'_>) -> Vec<Problem> {
    let versions = context.files.iter().filter_map(|it| it.base.as_ref().zip(it.head.as_ref()));
    let moved = versions.filter(|(base, head)| {
        paths::folder(&base.path) != paths::folder(&head.path)
            && paths::is_prose(&head.path)
            && !is_history(&head.path)
    });
    moved.flat_map(|(base, head)| broken_links(context, base, head)).collect()
}

fn broken_links(context: &Context<'_>, base: &Document, head: &Arc<Document>) -> Vec<Problem> {
    let (text, snapshot) = (head.text.as_str(), &context.change.head);
    let broken = |(opening, _): (usize, &str)| {
        let start = opening + 2;
        let target = text[start..].split([')', '#', ' ', '\n']).next()?;
        let from = |document: &Document| paths::join(paths::folder(&document.path), target);
        let is_relative = !target.is_empty() && !target.starts_with('/') && !target.contains(':');
        let is_broken = is_relative
            && base.text.as_str().contains(&format!("]({target}"))
            && exists(snapshot, &from(base))
            && !exists(snapshot, &from(head));
        let problem = Problem::at(head, Span::new(start, start + target.len()));
        is_broken.then(|| {
            problem.identified_by(base.path.as_str()).says(
                format!("The link to {target} broke when this document moved."),
                format!("From {} it led to {}.", base.path, from(base)),
                "Write the link relative to the new folder.",
            )
        })
    };
    text.match_indices("](").filter_map(broken).collect()
}

fn exists(snapshot: &Snapshot, path: &str) -> bool {
    snapshot.get(path).is_some() || snapshot.has_folder(path)
}
