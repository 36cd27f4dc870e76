use afterpass_index::{Resolution, Resolver, Symbol};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{DeclarationKind, Family, Modifiers, Names, Span};

use super::conformance::conformers;
use super::edits::{Edits, head_of};
use super::grouping::one_per_file;
use super::overrides;
use super::revisions::Revisions;
use super::tokens::texts_in;
use crate::context::Context;
use crate::phrases::listed;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "stale-implementation",
    category: Category::IncompleteChange,
    severity: Severity::High,
    summary: "An implementation that did not follow its interface, trait or base class.",
    explanation: "\
A required member was added above, or removed below, and a concrete type now lacks it. Or a member \
was renamed, removed or given another signature, and an override still has the old one.

A Go type counts if it had all the interface's methods in the base: `high` where code uses it as that \
interface, else `medium`. In Python a method that only raises `NotImplementedError` is required too. \
A literal of a TypeScript interface or Rust struct counts if it lacks a new required field.

Not reported: members with a default, abstract types, types that delegate or whose members are \
generated, and overrides that still accept every call.",
    detector: Detector::Change(detect),
};

/// A library's supertype may well supply these.
const COMMON_MEMBERS: Names =
    Names("get* set* is* to* close size length name run start stop equals hashCode __*");
const GENERATORS: Names = Names("*Data *Value *Getter *Setter *Delegate *Builder");

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let (revisions, edits) = (Revisions::new(context), Edits::of(context));
    let mut problems = overrides::stale(&revisions);
    problems.extend(super::literals::incomplete(&revisions));
    let mut suspects: Vec<(Symbol, Symbol, Severity)> = Vec::new();

    let mut grown: Vec<Symbol> = Vec::new();
    let now_required =
        edits.changed.iter().filter(|it| !is_required(&it.before)).map(|it| &it.after);
    let extended = edits
        .changed
        .iter()
        .map(|it| &it.after)
        .filter(|it| it.kind() == DeclarationKind::Interface);
    let owners = edits
        .added
        .iter()
        .chain(now_required)
        .filter(|it| is_required(it))
        .filter_map(Symbol::parent);
    for owner in owners.chain(extended.cloned()) {
        if !grown.contains(&owner) {
            grown.push(owner);
        }
    }
    for interface in grown {
        let below = conformers(&revisions, &interface).into_iter();
        suspects.extend(below.map(|(it, severity)| (it, interface.clone(), severity)));
    }
    for implementer in edited_types(&revisions) {
        let above = match implementer.kind() {
            DeclarationKind::Extension => traits_of(&revisions.head, &implementer),
            _ if implementer.family() == Family::Rust => Vec::new(),
            _ => revisions.head.supertypes(&implementer).known,
        };
        suspects.extend(above.into_iter().map(|it| (implementer.clone(), it, Severity::High)));
    }
    suspects.extend(super::conformance::broken_by_removal(&revisions));

    let mut reported: Vec<Symbol> = Vec::new();
    for (implementer, interface, severity) in suspects {
        let span = implementer.declaration().span;
        let has_old_name =
            |it: &Problem| it.document.path == implementer.document.path && span.contains(it.span);
        if !reported.contains(&implementer)
            && !problems.iter().any(has_old_name)
            && let Some(problem) = judge(&revisions, &implementer, &interface)
        {
            problems.push(problem.rated(problem_severity(severity, &interface)));
            reported.push(implementer);
        }
    }
    one_per_file(problems)
}

/// Python enforces only the members of an abstract base class.
fn problem_severity(severity: Severity, interface: &Symbol) -> Severity {
    let is_enforced = interface.members().any(|it| it.is(Modifiers::ABSTRACT))
        || interface.family() == Family::Go;
    if is_enforced { severity } else { Severity::Medium }
}

/// The types and `impl`s that are new, lost a member or got other supertypes.
fn edited_types(revisions: &Revisions<'_>) -> Vec<Symbol> {
    let edits = Edits::of(revisions.context);
    let shrunk = edits.removed.iter().filter_map(|it| revisions.later(&it.parent()?));
    let new_blocks = revisions
        .context
        .sources()
        .filter(|_| !edits.added.is_empty() || !edits.removed.is_empty())
        .flat_map(|(file, head)| {
            Symbol::all_in(head).filter(|it| {
                it.name().is_empty() && file.is_added(head.line_of(it.declaration().span))
            })
        });
    let named = edits.added.iter().chain(edits.changed.iter().map(|it| &it.after)).cloned();
    let all = shrunk.chain(named).chain(new_blocks);
    all.filter(|it| {
        is_concrete(it) && !it.declaration().supertypes.is_empty() && it.family() != Family::Go
    })
    .collect()
}

fn traits_of(resolver: &Resolver<'_>, block: &Symbol) -> Vec<Symbol> {
    let named =
        block.declaration().supertypes.iter().map(|&it| resolver.type_named(&block.document, it));
    named
        .filter_map(|it| {
            if let afterpass_index::Type::Declared(symbol, _) = it { Some(symbol) } else { None }
        })
        .collect()
}

fn is_concrete(symbol: &Symbol) -> bool {
    use DeclarationKind::{Alias, Class, Enum, Extension};
    let is_type = matches!(symbol.kind(), Class | Enum | Extension)
        || symbol.kind() == Alias && symbol.is(Modifiers::DISTINCT);
    is_type && !symbol.is(Modifiers::ABSTRACT | Modifiers::SEALED | Modifiers::SIGNATURE)
}

/// Whether implementations have to supply this member.
pub fn is_required(member: &Symbol) -> bool {
    let only_fails = || {
        let body = member.declaration().body.unwrap_or_default();
        let mut code = texts_in(&member.document, body).filter(|it| !it.ends_with(['"', '\'']));
        let is_protocol = || {
            member
                .parent()
                .is_some_and(|it| texts_in(&it.document, head_of(&it)).any(|it| it == "Protocol"))
        };
        match (code.next(), code.next()) {
            (Some("raise"), Some("NotImplementedError")) => true,
            (None | Some("..."), None) => member.kind().is_callable() && is_protocol(),
            _ => false,
        }
    };
    member.is_member()
        && !member.is(Modifiers::OPTIONAL)
        && (member.is(Modifiers::ABSTRACT) && !member.kind().is_type()
            || member.family() == Family::Python && only_fails())
}

fn judge(revisions: &Revisions<'_>, implementer: &Symbol, interface: &Symbol) -> Option<Problem> {
    let head = &revisions.head;
    if !is_concrete(implementer) || has_unseen_members(implementer) {
        return None;
    }
    let mut lacking = lacks(head, implementer, interface);
    let former = (!lacking.is_empty()).then(|| revisions.former(implementer)).flatten();
    let old = former.as_ref().zip(revisions.former(interface));
    let is_bound = |former: &Symbol| {
        former.family() == Family::Go
            || texts_in(&former.document, head_of(former))
                .eq(texts_in(&implementer.document, head_of(implementer)))
    };
    let old = old
        .filter(|(former, _)| is_bound(former))
        .and_then(|(former, interface)| Some(lacks(revisions.base()?, former, &interface)));
    if implementer.family() == Family::Python {
        // Nothing marks a class that is itself meant to be subclassed, or a hook that is optional.
        let was_whole = old.as_ref().is_some_and(Vec::is_empty);
        let has_its_peers = implementer.members().any(|it| {
            it.kind().is_callable() && interface.members().any(|other| other.name() == it.name())
        });
        let is_enforced = lacking.iter().any(|it| it.is(Modifiers::ABSTRACT));
        let is_abstract = implementer.members().any(|it| it.is(Modifiers::ABSTRACT))
            || Names("*Base* *Abstract* *Mixin*").has(implementer.name());
        if lacking.is_empty()
            || is_abstract
            || !(was_whole && (has_its_peers || is_enforced)
                || is_enforced && has_its_peers && !implementer.is_test_code())
            || !head.subtypes(implementer).is_empty()
        {
            return None;
        }
    }
    lacking.retain(|it| old.iter().flatten().all(|old| old.name() != it.name()));
    let member = lacking.first()?;

    let names = listed(&Vec::from_iter(lacking.iter().map(Symbol::name)));
    let name = Some(implementer.qualified_name()).filter(|_| {
        !implementer.name().is_empty() || implementer.kind() == DeclarationKind::Extension
    });
    let name = name.unwrap_or_else(|| "This implementation".to_owned());
    let problem = Problem::at(&implementer.document, anchor(implementer));
    let problem = problem.identified_by(format!("{} {name}", member.qualified_name()));
    Some(problem.see(&member.document, member.declaration().name, "requires it").says(
        format!("{name} lacks {names}, which {} requires.", interface.name()),
        "There is no default, and neither this type nor one above it has an implementation.",
        format!("Implement {names} here."),
    ))
}

fn anchor(implementer: &Symbol) -> Span {
    let (declaration, model) = (implementer.declaration(), implementer.document.model());
    let supertype = declaration.supertypes.first().and_then(|&it| model.last_name(it));
    Some(declaration.name).filter(|it| it.start < it.end).or(supertype).unwrap_or(declaration.span)
}

fn has_unseen_members(implementer: &Symbol) -> bool {
    let (declaration, document) = (implementer.declaration(), &implementer.document);
    let first_member = implementer
        .members()
        .filter(|it| !it.is(Modifiers::PROPERTY) && it.declaration().body.is_some())
        .map(|it| it.declaration().span.start)
        .min();
    let head = Span { end: first_member.unwrap_or(declaration.span.end), ..declaration.span };
    let annotations = implementer
        .members()
        .flat_map(|it| it.declaration().annotations.clone())
        .chain(declaration.annotations.clone());
    declaration.inner.is_some_and(|it| document.model()[it].is_open)
        || implementer.family() == Family::Jvm
            && texts_in(document, head).any(|it| it == "by" || it == "expect")
        || annotations.into_iter().any(|it| {
            implementer.family() == Family::Jvm
                && GENERATORS.has(document.slice(it.name))
                && !document.slice(it.span).contains('$')
        })
        || implementer.members().any(|it| {
            it.kind() == DeclarationKind::Variant
                && it.declaration().span.end > it.declaration().name.end
                && document.slice(it.declaration().span).ends_with('}')
        })
        || document.path.ends_with(".d.ts")
        || document.facts.errors.iter().any(|it| it.overlaps(declaration.span))
}

/// The members that `interface` requires and `implementer` does not have.
pub fn lacks(resolver: &Resolver<'_>, implementer: &Symbol, interface: &Symbol) -> Vec<Symbol> {
    let family = implementer.family();
    let mut required = Vec::from_iter(interface.members());
    if family != Family::Rust {
        required.extend(resolver.supertypes(interface).known.iter().flat_map(Symbol::members));
    }
    required.retain(is_required);
    let above =
        if family == Family::Rust { Default::default() } else { resolver.supertypes(implementer) };
    let mut own =
        Vec::from_iter(std::iter::once(implementer).chain(&above.known).flat_map(Symbol::members));
    own.retain(|it| {
        !is_required(it) && !it.is(Modifiers::ABSTRACT) || it.parent().as_ref() == Some(implementer)
    });
    required.retain(|member| match family {
        Family::Go => matches!(resolver.member(implementer, member.name()), Resolution::Missing(_)),
        Family::Rust => !own.iter().any(|it| it.name() == member.name()),
        _ => {
            !own.iter().any(|it| supplies(it, member))
                && (above.is_complete
                    || !COMMON_MEMBERS.has(member.name())
                    || !extends_a_library(resolver, implementer))
        }
    });
    required
}

fn supplies(own: &Symbol, required: &Symbol) -> bool {
    let are_functions = own.kind().is_callable() && required.kind().is_callable();
    let property =
        |it: &Symbol| it.name().trim_start_matches("get").trim_start_matches("set").to_lowercase();
    match own.family() {
        Family::Jvm if are_functions => {
            own.name() == required.name()
                && own.parameters().count() == required.parameters().count()
        }
        // A Kotlin property and a Java getter stand for each other, and so does a record's field.
        Family::Jvm => {
            own.name() == required.name()
                && (!required.kind().is_callable() || own.is(Modifiers::PROPERTY))
                || own.document.language.map(|it| it.name)
                    != required.document.language.map(|it| it.name)
                    && property(own) == property(required)
        }
        _ => own.name() == required.name(),
    }
}

/// Markers such as `ABC` or `Serializable` make the supertypes incomplete, but supply nothing.
fn extends_a_library(resolver: &Resolver<'_>, implementer: &Symbol) -> bool {
    std::iter::once(implementer.clone()).chain(resolver.supertypes(implementer).known).any(
        |owner| {
            owner.declaration().supertypes.iter().any(|&named| {
                let name = owner
                    .document
                    .model()
                    .last_name(named)
                    .map_or("", |it| owner.document.slice(it));
                !Names("ABC Protocol Generic *able").has(name)
                    && !matches!(
                        resolver.type_named(&owner.document, named),
                        afterpass_index::Type::Declared(..)
                    )
            })
        },
    )
}
