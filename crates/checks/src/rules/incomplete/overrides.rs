//! Overrides that kept the name or signature which the member above them had in the base.

use afterpass_index::{Mention, Symbol};
use afterpass_protocol::Severity;
use afterpass_syntax::{Access, DeclarationKind, Family, Modifiers};

use super::conformance::conformance;
use super::edits::{Edit, Edits, head_of, signature, type_text};
use super::revisions::Revisions;
use super::shifts::Sort;
use super::tokens::texts_in;
use crate::problem::Problem;

pub fn stale(revisions: &Revisions<'_>) -> Vec<Problem> {
    let edits = Edits::of(revisions.context);
    let mut problems = Vec::new();
    for removed in &edits.removed {
        let successor =
            || edits.successor(revisions.context, removed).filter(|it| it.name() != removed.name());
        for (member, severity) in kept_overrides(revisions, removed) {
            problems.extend(
                orphaned(revisions, &member, removed, successor()).map(|it| it.rated(severity)),
            );
        }
    }
    for edit in edits.changed.iter().filter(|it| it.after.kind() == DeclarationKind::Function) {
        for (member, severity) in kept_overrides(revisions, &edit.before) {
            problems.extend(outdated(revisions, &member, edit).map(|it| it.rated(severity)));
        }
    }
    problems
}

/// Head's versions of the overrides of a member of the base, if their heads are as they were.
fn kept_overrides(revisions: &Revisions<'_>, above: &Symbol) -> Vec<(Symbol, Severity)> {
    let parent = above.parent().filter(|it| it.kind().is_type() && revisions.later(it).is_some());
    let is_overridable = matches!(above.kind(), DeclarationKind::Function | DeclarationKind::Field)
        && above.declaration().access != Access::Private;
    let Some(parent) = parent.filter(|_| is_overridable) else { return Vec::new() };
    let mentions = revisions.context.index.mentions(above.family(), above.name());
    let is_defined = mentions
        .iter()
        .any(|(_, how)| how.contains(Mention::DEFINED) || above.kind() == DeclarationKind::Field);
    let Some(base) = is_defined.then(|| revisions.base()).flatten() else { return Vec::new() };
    let kept = |old: Symbol| {
        let head = |it: &Symbol| String::from_iter(texts_in(&it.document, head_of(it)));
        let new = revisions.later(&old).filter(|new| {
            head(new) == head(&old) && new.is(Modifiers::ASYNC) == old.is(Modifiers::ASYNC)
        })?;
        let severity = match above.family() {
            Family::Go => conformance(revisions, &base.owner(&old)?, &parent)?,
            _ => Severity::High,
        };
        Some((new, severity))
    };
    base.implementations(above).into_iter().filter_map(kept).collect()
}

fn problem(member: &Symbol, above: &Symbol) -> Problem {
    let identity = format!("{} {}", above.qualified_name(), member.qualified_name());
    Problem::at(&member.document, member.declaration().name).identified_by(identity)
}

fn orphaned(
    revisions: &Revisions<'_>,
    member: &Symbol,
    removed: &Symbol,
    successor: Option<&Symbol>,
) -> Option<Problem> {
    let head = &revisions.head;
    let (name, old) = (member.qualified_name(), removed.qualified_name());
    let owner = head.owner(member);
    let may_be_a_librarys = removed.is(Modifiers::OVERRIDE) && member.family() != Family::Rust
        || successor.is_none()
            && member.family() != Family::Rust
            && owner.as_ref().is_none_or(|it| !head.supertypes(it).is_complete);
    if !head.overridden(member).is_empty()
        || may_be_a_librarys
        || revisions.later(removed).is_some() && member.family() != Family::Jvm
    {
        return None;
    }
    match successor {
        Some(new) => {
            let own = owner.and_then(|it| head.member(&it, new.name()).symbol());
            let has_both = own.is_some_and(|it| it != *new);
            (!has_both || member.is(Modifiers::OVERRIDE)).then(|| {
                problem(member, removed)
                    .see(&new.document, new.declaration().name, "has the new name")
                    .says(
                        format!(
                            "{old} was renamed to {}, so {name} no longer overrides it.",
                            new.name()
                        ),
                        "It did in the base. Callers of the new name do not reach this code.",
                        format!("Rename it to {}.", new.name()),
                    )
            })
        }
        None => member.is(Modifiers::OVERRIDE).then(|| {
            problem(member, removed).says(
                format!("{name} still overrides {old}, which the change removed."),
                "It is marked as an override, and no type above it has such a member now.",
                "Remove it, or make it a member of its own.",
            )
        }),
    }
}

fn outdated(revisions: &Revisions<'_>, member: &Symbol, edit: &Edit) -> Option<Problem> {
    let Edit { before, after } = edit;
    let parameters = |function: &Symbol| Vec::from_iter(function.parameters());
    let (own, old, new) = (parameters(member), parameters(before), parameters(after));
    let takes_any =
        |all: &[Symbol]| all.iter().any(|it| it.is(Modifiers::VARIADIC | Modifiers::KEYWORDS));
    let required = |all: &[Symbol]| {
        all.iter()
            .filter(|it| !it.is(Modifiers::OPTIONAL | Modifiers::VARIADIC | Modifiers::KEYWORDS))
            .count()
    };
    let is_strict = !matches!(member.family(), Family::Python | Family::JavaScript);
    let kept_type = |own: &Symbol, old: &Symbol, new: &Symbol, is_exact: bool| {
        let bare = |it: &Symbol| {
            String::from_iter(
                type_text(it)
                    .split_inclusive(|c: char| !c.is_alphanumeric())
                    .filter(|it| !it.ends_with('.') && !it.ends_with(':')),
            )
        };
        let (own, old, new) = (bare(own), bare(old), bare(new));
        own == old
            && old != new
            && (is_exact || Sort::of(&old).zip(Sort::of(&new)).is_some_and(|(a, b)| a != b))
    };
    let mut triples = own.iter().zip(&old).zip(&new).map(|((own, old), new)| (own, old, new));
    let is_generic = |it: &Symbol| {
        !it.declaration().type_parameters.is_empty()
            || it.parent().is_some_and(|it| !it.declaration().type_parameters.is_empty())
    };
    let is_exact = is_strict && !is_generic(after) && !is_aliased(revisions, edit);

    let has_other_count = match member.family() {
        _ if member.name().starts_with("__") || member.is(Modifiers::DECORATED) && !is_strict => {
            return None;
        }
        _ if is_strict => own.len() != new.len() && own.len() == old.len(),
        Family::Python => {
            let lacks_one =
                new.iter().any(|it| old.iter().chain(&own).all(|other| other.name() != it.name()));
            lacks_one && new.len() > own.len() && !takes_any(&own) && !takes_any(&new)
                || required(&own) > new.len() && !takes_any(&new)
        }
        // Leaving out trailing parameters is allowed.
        _ => required(&own) > new.len() && !takes_any(&new),
    };
    let is_displaced = |(own, old, new): (&Symbol, &Symbol, &Symbol)| {
        own.name() == old.name()
            && own.name() != new.name()
            && !own.is(Modifiers::KEYWORD_ONLY)
            && !own.name().is_empty()
            && !own.name().starts_with('_')
            && after.parameters().any(|it| it.name() == own.name())
    };
    let is_stale = has_other_count
        || triples.any(|it| is_displaced(it) || kept_type(it.0, it.1, it.2, is_exact))
        || kept_type(member, before, after, is_exact && member.family() != Family::Jvm)
        || member.family() != Family::JavaScript
            && member.is(Modifiers::ASYNC) == before.is(Modifiers::ASYNC)
            && member.is(Modifiers::ASYNC) != after.is(Modifiers::ASYNC)
            && !type_text(after).contains("Future");
    // The old signature may live on as an overload, or in another supertype.
    let mut above = revisions.head.overridden(member).into_iter();
    let is_matched = member.family() == Family::Jvm
        && above.any(|it| {
            it != *after && it.parameters().count() == own.len() && it.parent() == after.parent()
        });
    (is_stale && !is_matched).then(|| {
        let written = |it: &Symbol| crate::phrases::excerpt(it.document.slice(head_of(it)));
        problem(member, before)
            .see(&after.document, after.declaration().name, "has the new signature")
            .says(
                format!(
                    "{} still has the old signature of {}.",
                    member.qualified_name(),
                    after.qualified_name()
                ),
                match signature(before) == signature(after) {
                    true => format!(
                        "That is now {}, with other types or another way to wait for it.",
                        written(after)
                    ),
                    false => format!("{} became {}.", signature(before), signature(after)),
                },
                "Give it the new signature.",
            )
    })
}

/// Whether the new signature may only spell the same types in another way.
fn is_aliased(revisions: &Revisions<'_>, edit: &Edit) -> bool {
    let is_alias = |function: &Symbol, resolver: Option<&afterpass_index::Resolver<'_>>| {
        let document = &function.document;
        document.model().references_in(head_of(function)).iter().any(|it| {
            let named =
                resolver.and_then(|resolver| resolver.resolve(document, it.expression).symbol());
            document.slice(it.name) == "any" && function.family() == Family::Go
                || named.is_some_and(|it| {
                    it.kind() == DeclarationKind::Alias && !it.is(Modifiers::DISTINCT)
                })
        })
    };
    is_alias(&edit.after, Some(&revisions.head)) || is_alias(&edit.before, revisions.base())
}
