use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::{Document, Mention, Place, paths};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Definition, DefinitionKind, Family, Names, Span, Visibility};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Detector, Rule, Source};
use crate::context::Context;
use crate::phrases::counted;
use crate::problem::Problem;
use crate::removal::{deletion, whole_lines};

pub static RULE: Rule = Rule {
    name: "unused-symbol",
    category: Category::DeadCode,
    severity: Severity::Medium,
    summary: "A function, type or constant that the change added unused, or left without a caller.",
    explanation: "\
Dead code is read, maintained and copied like any other.

A symbol counts as used if any code that could see it has its name, or if a string, a template or \
a configuration file does. Entry points, overrides, annotated members and the methods of a type \
with a supertype are never reported.

A new public symbol that only tests call, or nothing yet, is `low`: it may be the feature itself. \
So is a public one that lost its last caller and is still tested or documented, and one that the \
change extended although nothing calls it. Deleting a definition is only ever suggested.",
    detector: Detector::Change(detect),
};

/// Growing dead code by fewer lines is upkeep.
const NOTABLE_GROWTH: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    Unused,
    /// Only tests or documents name it.
    Indirect,
    Used,
}

/// Why a definition is the change's business.
#[derive(Clone, Copy)]
enum Cause<'a> {
    Added,
    LostUse(&'a Document, Span),
    Grew(usize),
}

type RemovedUses<'a> = BTreeMap<&'a str, Vec<(&'a Document, Span)>>;

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let bases = || context.files.iter().filter_map(|file| file.base.as_deref());
    let old_names: FxHashSet<(&str, bool)> = bases()
        .flat_map(|base| {
            base.facts.definitions.iter().map(|it| (base.slice(it.name), it.defines_name()))
        })
        .collect();
    let removed = removed_uses(context);

    let mut documents: BTreeMap<String, Arc<Document>> =
        context.sources().map(|(_, head)| (head.path.clone(), head.clone())).collect();
    let orphaned = removed.par_iter().filter_map(|(name, places)| {
        sole_unused_definer(context, places[0].0.language?.family, name)
    });
    documents.extend(orphaned.collect::<Vec<_>>().into_iter().map(|it| (it.path.clone(), it)));

    let in_document = |document: &Arc<Document>| {
        let Some(source) = Source::new(context, document) else { return Vec::new() };
        let file = context.changed(&document.path);
        let mut problems: Vec<Problem> = Vec::new();
        let mut dead: Option<Span> = None;
        let was_here = |name| {
            let base = file.and_then(|file| file.base.as_ref());
            base.is_some_and(|base| {
                base.facts.definitions.iter().any(|it| base.slice(it.name) == name)
            })
        };
        for definition in document.facts.definitions.iter().filter(|it| can_be_dead(&source, it)) {
            let name = source.text(definition.name);
            let added = file.map_or(0, |file| file.count_added(document.lines_of(definition.span)));
            let could_see = |(base, span): &&(&Document, Span)| {
                let is_here =
                    file.and_then(|it| it.base.as_ref()).is_some_and(|it| it.path == base.path);
                let is_recursive =
                    is_here && base.facts.enclosing(*span).any(|it| base.slice(it.name) == name);
                !is_recursive && (is_here || can_see(&source, definition, &base.path))
            };
            let lost = removed.get(name).and_then(|places| places.iter().find(could_see));
            let cause = match lost {
                _ if added > 0 && !old_names.contains(&(name, definition.defines_name())) => {
                    Cause::Added
                }
                Some(&(base, span)) if definition.defines_name() => Cause::LostUse(base, span),
                _ if added >= NOTABLE_GROWTH && was_here(name) => Cause::Grew(added),
                _ => continue,
            };
            if !dead.is_some_and(|outer| outer.contains(definition.span))
                && let Some(problem) = judge(&source, definition, cause)
            {
                dead = Some(definition.span);
                problems.push(problem);
            }
        }
        problems
    };
    documents.values().collect::<Vec<_>>().into_par_iter().flat_map(in_document).collect()
}

/// The names on removed lines, with their places in the base.
fn removed_uses<'a>(context: &'a Context<'_>) -> RemovedUses<'a> {
    let mut removed = RemovedUses::new();
    for file in &context.files {
        let Some(base) = file.base.as_deref() else { continue };
        let defining: FxHashSet<Span> = base.facts.definitions.iter().map(|it| it.name).collect();
        for hunk in &file.hunks {
            let tokens = base.facts.tokens_in(base.span_of_lines(hunk.old.clone()));
            for token in tokens.iter().filter(|it| it.is_name() && !defining.contains(&it.span)) {
                let name = base.slice(token.span);
                let import =
                    base.facts.imports.iter().find(|it| it.binding.as_deref() == Some(name));
                let member =
                    import.and_then(|it| it.member.as_deref()).filter(|it| *it != "default");
                removed.entry(member.unwrap_or(name)).or_default().push((base, token.span));
            }
        }
    }
    removed
}

/// The one file that defines `name`, unless production code outside the change still uses it.
fn sole_unused_definer(context: &Context<'_>, family: Family, name: &str) -> Option<Arc<Document>> {
    let mentions = context.index.mentions(family, name);
    let mut definers = mentions.iter().filter(|(_, how)| how.contains(Mention::DEFINED));
    let (definer, _) = definers.next()?;
    let is_used = mentions.iter().any(|(file, how)| {
        how.intersects(Mention::CODE | Mention::TEXT)
            && file.path != definer.path
            && !paths::is_test(file.path)
            && context.changed(file.path).is_none()
    });
    if is_used || definers.next().is_some() || paths::is_sample(definer.path) {
        return None;
    }
    context.index.document(definer.path)
}

fn can_be_dead(source: &Source<'_>, definition: &Definition) -> bool {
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

fn visibility(source: &Source<'_>, definition: &Definition) -> Visibility {
    let parent = definition.parent.map(|parent| &source.facts.definitions[parent]);
    if parent.is_some_and(Definition::is_callable) {
        Visibility::File
    } else {
        definition.visibility
    }
}

fn can_see(source: &Source<'_>, definition: &Definition, path: &str) -> bool {
    match visibility(source, definition) {
        Visibility::File => path == source.document.path,
        Visibility::Folder => paths::folder(path) == paths::folder(&source.document.path),
        Visibility::Project | Visibility::Public => true,
    }
}

fn usage(source: &Source<'_>, definition: &Definition) -> Usage {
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

    let is_for_tests = document.is_test_code(definition.span);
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

fn judge(source: &Source<'_>, definition: &Definition, cause: Cause<'_>) -> Option<Problem> {
    let usage = usage(source, definition);
    let name = source.text(definition.name);
    let is_public = visibility(source, definition) == Visibility::Public;
    let evidence = match usage {
        Usage::Used => return None,
        Usage::Indirect => "Only tests or documents name it.",
        Usage::Unused => "No code, string or configuration file that could reach it has its name.",
    };
    if source.is_waived(definition.name) || !source.facts.errors.is_empty() && !is_public {
        return None;
    }
    let problem = source.problem(definition.name);
    let (problem, is_minor) = match cause {
        Cause::Added if definition.kind == DefinitionKind::DefaultExport => {
            let evidence = format!("Other files import {name} by name.");
            (problem.says("Nothing imports this default export.", evidence, "Remove it."), true)
        }
        Cause::Added => {
            let claim = format!("{name} is new, and no production code uses it.");
            (problem.says(claim, evidence, "Use it, or remove it until it is needed."), is_public)
        }
        Cause::LostUse(base, span) => {
            let from_test =
                base.is_test_code(span) && !source.document.is_test_code(definition.span);
            if from_test && usage == Usage::Indirect {
                return None;
            }
            let evidence = format!(
                "Its last use was on line {} of the old {}. {evidence}",
                base.line_of(span),
                base.path
            );
            let remedy = if is_public {
                "Remove it, unless code outside this repository calls it."
            } else {
                "Remove it."
            };
            (
                problem.says(
                    format!("The change removed the last use of {name}."),
                    evidence,
                    remedy,
                ),
                is_public && from_test,
            )
        }
        Cause::Grew(_) if usage == Usage::Indirect => return None,
        Cause::Grew(lines) => {
            let claim = format!(
                "The change writes {} in {name}, which nothing uses.",
                counted(lines, "line")
            );
            (
                problem.says(
                    claim,
                    evidence,
                    "Check that the change belongs here; else remove it.",
                ),
                true,
            )
        }
    };
    let lines = whole_lines(source.document, source.document.lines_of(definition.span));
    let stands_alone = source.text(lines).trim().trim_end_matches(';')
        == source.text(definition.span).trim_end_matches(';');
    let problem = problem.with_fix(stands_alone.then(|| deletion(source.document, lines, false)));
    Some(if is_minor || usage == Usage::Indirect { problem.rated(Severity::Low) } else { problem })
}
