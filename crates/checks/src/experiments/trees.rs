//! Trees that have one revision's code and the other's tests.

use afterpass_index::{Document, paths};
use afterpass_syntax::{Names, Span};
use afterpass_workspace::Snapshot;

use crate::context::{Context, FileChange};

/// A change to these alone is taken to serve the tests.
const SETTINGS: Names = Names(
    ".* *.toml *.cfg *.ini pom.xml *.gradle *.gradle.kts package.json tsconfig*.json go.mod \
     requirements*.txt setup.py *.config.* Makefile Dockerfile* *compose*.y*ml mkdocs.yml *.mk \
     CHANGE* LICENSE*",
);

/// Whether the change does anything that a test could be about.
pub(super) fn has_code(context: &Context<'_>) -> bool {
    let changes_code = |file: &FileChange| {
        let Some(either) = file.head.as_ref().or(file.base.as_ref()) else { return false };
        let path = &either.path;
        let is_aside = paths::is_prose(path)
            || paths::is_example(path)
            || SETTINGS.has(paths::file_name(path));
        if is_for_tests(path) || is_aside || path.starts_with('.') {
            return false;
        }
        either.language.is_none() || code(file.base.as_deref()) != code(file.head.as_deref())
    };
    context.files.iter().any(changes_code)
}

fn is_for_tests(path: &str) -> bool {
    paths::is_test(path) || paths::is_sample(path) || path.contains("__snapshots__/")
}

/// Each line's indentation is there for the languages in which it matters.
fn code(document: Option<&Document>) -> Vec<(&str, u32)> {
    let Some(document) = document else { return Vec::new() };
    let (tests, facts) = (inline_tests(document), &document.facts);
    let indents = document.dialect().is_some_and(|dialect| dialect.indentation_matters);
    let spans = facts.tokens.iter().map(|it| it.span).chain(facts.imports.iter().map(|it| it.item));
    let spans = spans.filter(|&span| !tests.iter().any(|test| test.contains(span)));
    let depth = |span| {
        let line = document.text.line(document.line_of(span));
        if indents { (line.len() - line.trim_start().len()) as u32 } else { 0 }
    };
    spans.map(|span| (document.slice(span), depth(span))).collect()
}

pub(super) fn without_change(context: &Context<'_>) -> Snapshot {
    let change = context.change;
    let tree = change.head.with_paths_of(&change.base, &|path| !is_for_tests(path));
    tree.with_files(
        context.files.iter().filter_map(|it| graft(it.base.as_ref()?, it.head.as_ref()?)),
    )
}

pub(super) fn with_old_tests(context: &Context<'_>) -> Snapshot {
    let change = context.change;
    let tree = change.head.with_paths_of(&change.base, &is_for_tests);
    tree.with_files(
        context.files.iter().filter_map(|it| graft(it.head.as_ref()?, it.base.as_ref()?)),
    )
}

/// The file `code`, with the inline tests of `tests` in place of its own.
fn graft(code: &Document, tests: &Document) -> Option<(String, Option<Vec<u8>>)> {
    let (own, theirs) = (inline_tests(code), inline_tests(tests));
    if is_for_tests(&code.path) || own.is_empty() && theirs.is_empty() {
        return None;
    }
    let mut text = code.text.as_str().to_owned();
    for span in own.iter().rev() {
        text.replace_range(span.start as usize..span.end as usize, "");
    }
    text.extend(theirs.into_iter().flat_map(|span| ["\n", tests.slice(span), "\n"]));
    Some((code.path.clone(), Some(text.into_bytes())))
}

fn inline_tests(document: &Document) -> Vec<Span> {
    let outermost = document.facts.definitions.iter().filter(|it| it.parent.is_none());
    outermost.filter(|it| it.is_test || it.test_only).map(|it| it.span).collect()
}
