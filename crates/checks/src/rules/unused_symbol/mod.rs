mod namesakes;
mod usage;

use std::collections::BTreeMap;
use std::sync::Arc;

use afterpass_index::{Document, Mention, paths};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Definition, DefinitionKind, Span, Visibility};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::namesakes::{meant, resolved_usage};
use self::usage::{
    Usage, can_be_dead, can_see, is_allowed_by_crate, is_deprecated, usage, visibility,
};
use super::{Detector, Rule, Source};
use crate::context::{Context, FileChange};
use crate::phrases::{counted, listed, name_parts};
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
a configuration file does. Where a few files share the name among several symbols, each use counts \
only for the one that it resolves to. Entry points, overrides, annotated members and the methods of a type \
with a supertype are never reported.

A new public symbol that only tests call, or nothing yet, is `low`: it may be the feature itself. \
So is a public one that lost its last caller and is still tested or documented, and the spare \
members of a new table of constants. Many of these in one file are one finding. A deprecated \
symbol may lose its callers.

A function that nothing calls is also reported when the change extends it by 12 lines or more: \
the new code never runs. Deleting a definition is only ever suggested.",
    detector: Detector::Change(detect),
};

/// Growing dead code by fewer lines is upkeep.
const NOTABLE_GROWTH: usize = 12;
const MOST_REMOVED_USES: usize = 12;
/// More new symbols without a caller in one file are one piece of unfinished or outward work.
const LISTED_APART: usize = 3;

/// Why a definition is the change's business.
#[derive(Clone, Copy)]
enum Cause<'a> {
    Added,
    /// The removed uses of its name that could see it.
    LostUse(&'a [(&'a Document, Span)]),
    Grew(usize),
}

type RemovedUses<'a> = BTreeMap<&'a str, Vec<(&'a Document, Span)>>;

fn detect(context: &Context<'_>) -> Vec<Problem> {
    // How often the changed files define each name, before and after.
    let mut defined: FxHashMap<(&str, bool), (usize, usize)> = FxHashMap::default();
    for file in &context.files {
        for (document, is_head) in [(&file.base, false), (&file.head, true)] {
            let Some(document) = document else { continue };
            for it in &document.facts.definitions {
                let counts =
                    defined.entry((document.slice(it.name), it.defines_name())).or_default();
                *if is_head { &mut counts.1 } else { &mut counts.0 } += 1;
            }
        }
    }
    let removed = removed_uses(context);

    let mut documents: BTreeMap<String, Arc<Document>> =
        context.sources().map(|(_, head)| (head.path.clone(), head.clone())).collect();
    let orphaned = removed
        .par_iter()
        .flat_map_iter(|(name, places)| bereft_definers(context, name, places[0].0));
    documents.extend(orphaned.collect::<Vec<_>>().into_iter().map(|it| (it.path.clone(), it)));

    let in_document = |document: &Arc<Document>| {
        let Some(source) = Source::new(context, document) else { return Vec::new() };
        let file = context.changed(&document.path);
        let (mut problems, mut spare) = (Vec::new(), Vec::new());
        let mut dead: Option<Span> = None;
        let was_here = |name| {
            let base = file.and_then(|file| file.base.as_ref());
            base.is_some_and(|base| base.defines(name))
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
            let lost: Vec<_> =
                removed.get(name).into_iter().flatten().filter(could_see).copied().collect();
            let growth = file.map_or(0, |file| growth(file, document, definition));
            let is_new = added > 0
                && match defined[&(name, definition.defines_name())] {
                    (0, _) => true,
                    (old, new) => {
                        old < new
                            && added == document.lines_of(definition.span).len()
                            && definition.is_callable()
                    }
                };
            let cause = match lost[..] {
                _ if is_new => Cause::Added,
                [_, ..] if definition.defines_name() => Cause::LostUse(&lost),
                _ if growth >= NOTABLE_GROWTH && was_here(name) => Cause::Grew(added),
                _ => continue,
            };
            if !dead.is_some_and(|outer| outer.contains(definition.span))
                && let Some(problem) = judge(&source, definition, cause)
            {
                dead = Some(definition.span);
                match (cause, problem.severity) {
                    (Cause::Added, Some(Severity::Low)) => spare.push(problem),
                    _ => problems.push(problem),
                }
            }
        }
        problems.extend(gathered(spare));
        problems
    };
    documents.values().collect::<Vec<_>>().into_par_iter().flat_map(in_document).collect()
}

/// By how many lines the change made `definition` longer.
fn growth(file: &FileChange, document: &Document, definition: &Definition) -> usize {
    let lines = document.lines_of(definition.span);
    let inside = file.hunks_at(true, &lines).iter().filter(|hunk| lines.contains(&hunk.new.start));
    file.count_added(lines.clone()).saturating_sub(inside.map(|hunk| hunk.old.len()).sum())
}

fn gathered(mut problems: Vec<Problem>) -> Vec<Problem> {
    if problems.len() <= LISTED_APART {
        return problems;
    }
    let names: Vec<&str> = problems.iter().map(|it| it.document.slice(it.span)).collect();
    let claim = format!("{} are new, and no production code uses them.", listed(&names));
    let first = problems.remove(0).with_fix(None).says(
        claim,
        "At most tests or documents name them.",
        "Use them, or remove them until they are needed.",
    );
    vec![problems.iter().fold(first, |first, it| first.see(&it.document, it.span, "unused too"))]
}

/// One of several new constants of one family, of which the code uses some: a list that mirrors
/// a protocol is more useful whole.
fn completes_table(source: &Source<'_>, definition: &Definition) -> bool {
    let family = |it: &Definition| name_parts(source.text(it.name)).into_iter().next();
    let file = source.context.changed(&source.document.path);
    let is_member = |it: &&Definition| {
        it.kind == DefinitionKind::Value
            && it.parent == definition.parent
            && file.is_some_and(|file| file.is_added(source.document.line_of(it.name)))
            && family(it) == family(definition)
    };
    let members = || source.facts.definitions.iter().filter(is_member);
    is_member(&definition)
        && members().nth(3).is_some()
        && members().any(|it| usage(source, it) == Usage::Used)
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

/// The files that define a name of which `base` lost a use, unless it is evidently still in use.
fn bereft_definers(context: &Context<'_>, name: &str, base: &Document) -> Vec<Arc<Document>> {
    let Some(language) = base.language else { return Vec::new() };
    let mentions = context.index.mentions(language.family, name);
    let definers = || mentions.iter().filter(|(_, how)| how.contains(Mention::DEFINED));
    let is_used = match definers().count() {
        1 => mentions.iter().any(|(file, how)| {
            how.intersects(Mention::CODE | Mention::TEXT)
                && !how.contains(Mention::DEFINED)
                && !paths::is_test(file.path)
                && context.changed(file.path).is_none()
        }),
        _ => {
            mentions.len() > namesakes::MOST_FILES
                || mentions.iter().any(|it| it.0.path == base.path)
        }
    };
    let definers = definers().filter(|(file, _)| !is_used && !paths::is_sample(file.path));
    definers.filter_map(|(file, _)| context.index.document(file.path)).collect()
}

/// No other file defines the name, or the change edited this one too.
fn has_own_name(source: &Source<'_>, name: &str) -> bool {
    let (context, path) = (source.context, &source.document.path);
    let mentions = context.index.mentions(source.family, name);
    context.changed(path).is_some()
        || mentions.iter().all(|(file, how)| file.path == path || !how.contains(Mention::DEFINED))
}

fn judge(source: &Source<'_>, definition: &Definition, cause: Cause<'_>) -> Option<Problem> {
    let by_name = usage(source, definition);
    let resolved = (by_name == Usage::Used).then(|| resolved_usage(source, definition)).flatten();
    let usage = resolved.unwrap_or(by_name);
    let name = source.text(definition.name);
    let is_public = visibility(source, definition) == Visibility::Public;
    let is_method = definition.kind == DefinitionKind::Method;
    let evidence = match usage {
        Usage::Used => return None,
        Usage::Unused if resolved.is_some() => "Every use of its name means another symbol.",
        Usage::Indirect => "Only tests or documents name it.",
        Usage::Unused => "No code, string or configuration file that could reach it has its name.",
    };
    if source.is_waived(definition.name)
        || is_public && is_deprecated(source, definition)
        || is_allowed_by_crate(source)
        || !source.facts.errors.is_empty() && !is_public
    {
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
            let is_minor = is_public || completes_table(source, definition);
            (problem.says(claim, evidence, "Use it, or remove it until it is needed."), is_minor)
        }
        Cause::LostUse(places) => {
            let was_its_use = |&&(base, span): &&(&Document, Span)| {
                meant(source, definition, base, span)
                    .unwrap_or_else(|| resolved.is_none() && has_own_name(source, name))
            };
            let &(base, span) = places.iter().take(MOST_REMOVED_USES).find(was_its_use)?;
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
                is_public && base.is_test_code(span) && (from_test || is_method),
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
                // A framework may call a public method by convention.
                !definition.is_callable() || is_public && is_method,
            )
        }
    };
    let lines = whole_lines(source.document, source.document.lines_of(definition.span));
    let stands_alone = source.text(lines).trim().trim_end_matches(';')
        == source.text(definition.span).trim_end_matches(';');
    let problem = problem.with_fix(stands_alone.then(|| deletion(source.document, lines, false)));
    Some(if is_minor || usage == Usage::Indirect { problem.rated(Severity::Low) } else { problem })
}
