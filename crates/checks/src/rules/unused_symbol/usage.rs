//! Whether anything uses a definition, judged by its name alone.

use afterpass_index::{Mention, Place, paths};
use afterpass_syntax::{Definition, DefinitionKind, Family, Names, Span, Visibility};

use crate::rules::Source;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    Unused,
    /// Only tests or documents name it.
    Indirect,
    Used,
}

pub fn can_be_dead(source: &Source<'_>, definition: &Definition) -> bool {
    let (facts, path) = (source.facts, source.document.path.as_str());
    let parent = definition.parent.map(|parent| &facts.definitions[parent]);
    let is_file_private = visibility(source, definition) == Visibility::File;
    let is_member = parent.is_some_and(|parent| !parent.is_callable());
    let may_override = parent.is_some_and(|parent| parent.inherits)
        || source.dialect.structural_interfaces
            && definition.kind == DefinitionKind::Method
            && definition.visibility == Visibility::Public;
    let is_loaded_by_tool = source.dialect.entry_files.has(paths::file_name(path))
        || paths::is_example(path)
        || paths::is_under(path, Names("migrations pages routes locale"));
    let holds_entry_point = || {
        let first = facts.definitions.partition_point(|it| it.span.start < definition.span.start);
        let mut inner =
            facts.definitions[first..].iter().take_while(|it| it.span.start < definition.span.end);
        inner.any(|it| {
            it.is_test && source.document.is_test_code(it.span) || source.text(it.name) == "main"
        })
    };
    // Declaring a type is often the very thing that a test tries.
    let is_test_subject =
        (is_member || definition.kind == DefinitionKind::Type || !is_file_private)
            && source.document.is_test_code(definition.span)
            && !definition.is_callable();
    definition.kind != DefinitionKind::Module
        && !definition.used_implicitly
        && !parent.is_some_and(|parent| parent.used_implicitly && !definition.is_callable())
        && !definition.is_test
        && !is_test_subject
        && source.text(definition.name) != "_"
        && (is_file_private || !may_override && !is_loaded_by_tool)
        && !holds_entry_point()
}

pub fn visibility(source: &Source<'_>, definition: &Definition) -> Visibility {
    let parent = definition.parent.map(|parent| &source.facts.definitions[parent]);
    if parent.is_some_and(Definition::is_callable) {
        Visibility::File
    } else {
        definition.visibility
    }
}

pub fn can_see(source: &Source<'_>, definition: &Definition, path: &str) -> bool {
    match visibility(source, definition) {
        Visibility::File => path == source.document.path,
        Visibility::Folder => paths::folder(path) == paths::folder(&source.document.path),
        Visibility::Project | Visibility::Public => true,
    }
}

pub fn usage(source: &Source<'_>, definition: &Definition) -> Usage {
    let (index, document) = (&source.context.index, source.document);
    let name = source.text(definition.name);
    if definition.kind == DefinitionKind::DefaultExport {
        let named_in_text = || {
            let mentions = index.mentions(source.family, paths::module_name(&document.path));
            mentions
                .iter()
                .any(|(file, how)| how.contains(Mention::TEXT) && file.path != document.path)
        };
        let imported = |member| !index.importers(source.family, &document.path, member).is_empty();
        // Without a named import either, the file is an entry point or unused as a whole.
        let is_spare = imported(name) && !imported("default") && !imported("*") && !named_in_text();
        return if is_spare { Usage::Unused } else { Usage::Used };
    }

    let is_for_tests = document.is_test_code(definition.span) || supports_tests(&document.path);
    let from_tests =
        |in_tests: bool| if in_tests && !is_for_tests { Usage::Indirect } else { Usage::Used };
    let own = source
        .document
        .uses_of(name)
        .iter()
        .filter(|it| it.place != Place::Comment && !definition.span.contains(it.span));
    let own = own.map(|it| from_tests(source.facts.in_test_code(it.span))).max();
    let imports_it = source.facts.imports.iter().any(|it| it.member.as_deref() == Some(name));
    if own == Some(Usage::Used) || imports_it {
        return Usage::Used;
    }
    let mut usage = own.unwrap_or(Usage::Unused);
    for (file, how) in index.mentions(source.family, name) {
        let is_twin = how.contains(Mention::DEFINED) && definition.kind == DefinitionKind::Method;
        let visible = can_see(source, definition, file.path);
        if file.path == document.path {
            continue;
        } else if visible && (is_twin || how.intersects(Mention::CODE))
            || how.contains(Mention::TEXT) && (visible || definition.kind == DefinitionKind::Method)
        {
            usage = usage.max(from_tests(paths::is_test(file.path)));
        } else if visible && how.contains(Mention::TEST) {
            usage = usage.max(from_tests(true));
        }
    }
    // A name may be put together at run time, as in `"visit_" + kind`.
    let mut prefixes = name.char_indices().skip(2).filter_map(|(at, character)| match character {
        '_' => Some(&name[..=at]),
        _ => character.is_uppercase().then(|| &name[..at]),
    });
    if prefixes.any(|prefix| {
        source
            .document
            .uses_of(prefix)
            .iter()
            .any(|it| it.place == Place::Text && !source.text(it.span).contains(' '))
    }) && definition.is_callable()
    {
        return Usage::Used;
    }
    if usage != Usage::Used
        && !matches!(visibility(source, definition), Visibility::File | Visibility::Folder)
    {
        for path in index.other_files_naming(name) {
            usage = usage.max(if paths::is_prose(path) { Usage::Indirect } else { Usage::Used });
        }
    }
    usage
}

/// A module that exists for the tests of others.
fn supports_tests(path: &str) -> bool {
    paths::is_under(
        path,
        Names("testing testutil* testhelper* *test-support *testing-support *test-util*"),
    )
}

/// Kept on purpose for callers outside the repository, until a later release.
pub fn is_deprecated(source: &Source<'_>, definition: &Definition) -> bool {
    let document = source.document;
    let lines = document.lines_of(definition.span);
    let is_comment = |line: &u32| {
        ["//", "/*", "*"].iter().any(|it| document.text.line(*line).trim_start().starts_with(it))
    };
    let first = (1..lines.start).rev().take_while(is_comment).last().unwrap_or(lines.start);
    let is_type = definition.kind == DefinitionKind::Type;
    let end = if is_type { definition.signature.end } else { definition.span.end };
    let text = source.text(Span { end, ..document.span_of_lines(first..lines.end) });
    ["@deprecated", "@Deprecated", "// Deprecated:", ".. deprecated::", "DeprecationWarning"]
        .iter()
        .any(|marker| text.contains(marker))
}

/// The root of a Rust crate can allow dead code for all its files.
pub fn is_allowed_by_crate(source: &Source<'_>) -> bool {
    let (index, path) = (&source.context.index, &source.document.path);
    let Some(at) = path.rfind("src/").filter(|_| source.family == Family::Rust) else {
        return false;
    };
    let roots = ["lib", "main"].map(|root| format!("{}src/{root}.rs", &path[..at]));
    roots.iter().filter_map(|root| index.document(index.file(root)?.path)).any(|root| {
        let allowed = root.text.as_str().lines().filter_map(|it| it.strip_prefix("#![allow("));
        allowed
            .flat_map(afterpass_index::words)
            .any(|it| Names("dead_code unused warnings").has(it))
    })
}
