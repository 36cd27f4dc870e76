//! The types that have to follow an interface. In Go nothing says so, and it takes evidence.

use afterpass_index::{Symbol, Type};
use afterpass_protocol::Severity;
use afterpass_syntax::{DeclarationKind, Family, Names, Span};

use super::edits::{Edits, type_text};
use super::revisions::{Revisions, Site};
use super::search::Search;
use super::stale_implementation::is_required;
use super::tokens::texts_in;

/// Many types have such a method without a thought of one particular interface.
const EVERYDAY_METHODS: Names =
    Names("String Error Close Read Write Name Len Run Start Stop Get Set ID Validate Reset");

/// The types of head below `interface`, with how bad it is if one falls short.
pub fn conformers(revisions: &Revisions<'_>, interface: &Symbol) -> Vec<(Symbol, Severity)> {
    if interface.family() != Family::Go {
        return revisions
            .head
            .subtypes(interface)
            .into_iter()
            .map(|it| (it, Severity::High))
            .collect();
    }
    let (Some(former), Some(base)) = (revisions.former(interface), revisions.base()) else {
        return Vec::new();
    };
    let conforms = |old: Symbol| {
        let severity = conformance(revisions, &old, &former)?;
        Some((revisions.later(&old)?, severity))
    };
    base.subtypes(&former).into_iter().filter_map(conforms).collect()
}

/// How sure it is that a Go type of the base was meant to implement an interface of the base.
pub fn conformance(
    revisions: &Revisions<'_>,
    implementer: &Symbol,
    interface: &Symbol,
) -> Option<Severity> {
    if is_used_as(revisions, &revisions.later(implementer)?, interface.name()) {
        return Some(Severity::High);
    }
    let base = revisions.base()?;
    let shape = |method: &Symbol| {
        let types = method.parameters().chain([method.clone()]).map(|it| type_text(&it));
        Vec::from_iter(
            types.map(|it| it.rsplit(['.', '*', ']']).next().unwrap_or_default().to_owned()),
        )
    };
    let methods = Vec::from_iter(interface.members().filter(is_required));
    let is_alike = |method: &Symbol| {
        base.member(implementer, method.name())
            .symbol()
            .is_some_and(|it| shape(&it) == shape(method))
    };
    let is_telling = methods.len() > 2
        || methods.iter().any(|it| {
            let is_lookup = Names("Get Set").has(it.name());
            !EVERYDAY_METHODS.has(it.name())
                || it.parameters().count() > 0 && (methods.len() > 1 || is_lookup)
        });
    let is_near = afterpass_index::paths::folder(&implementer.document.path)
        == afterpass_index::paths::folder(&interface.document.path);
    (is_telling && methods.iter().all(is_alike) && (is_near || methods.len() > 1))
        .then_some(Severity::Medium)
}

/// Whether head names the type, or a value of it, where something is declared as the interface.
fn is_used_as(revisions: &Revisions<'_>, implementer: &Symbol, interface: &str) -> bool {
    let (head, name) = (&revisions.head, implementer.name());
    let has_it = |symbol: &Symbol| {
        afterpass_index::words(
            symbol.document.slice(symbol.declaration().type_span.unwrap_or_default()),
        )
        .any(|it| it == interface)
    };
    let mut search = Search::new(revisions.context);
    let mut documents = search.users(implementer, name);
    documents.extend(search.users(implementer, &format!("New{name}")));
    documents.iter().any(|document| {
        let model = document.model();
        let is_one = |value| matches!(head.type_of(document, value), Type::Declared(it, _) if it == *implementer);
        let is_passed = model.calls.iter().filter_map(|&id| Some((id, model.call(id)?))).any(|(id, call)| {
            let mut positions = call.arguments.iter().enumerate().filter(|(_, it)| is_one(it.value));
            positions.any(|(position, _)| head.callee(document, id).and_then(|it| it.parameters().take(position + 1).last()).is_some_and(|it| has_it(&it)))
        });
        let is_beside = |site: &Site| {
            let line = document.span_of_lines(site.line()..site.line() + 1);
            let name = site.reference.name;
            let is_returned = texts_in(document, Span { end: name.start, ..line }).any(|it| it == "return");
            is_returned && Symbol::around(document, name.start).is_some_and(|it| has_it(&it))
                || !document.slice(line).starts_with("func ")
                    && Site::all_in(document, line).iter().any(|other| {
                        other.name() == interface || other.resolve(head).symbol().is_some_and(|it| !it.kind().is_callable() && has_it(&it))
                    })
        };
        let names_it = |site: &Site| site.name().trim_start_matches("New") == name && site.resolve(head).symbol().is_some_and(|it| it == *implementer || it.kind().is_callable());
        is_passed || Site::all(document).iter().filter(|it| names_it(it)).any(is_beside)
    })
}

/// The Go types that lost a method of an interface that they are used as.
pub fn broken_by_removal(revisions: &Revisions<'_>) -> Vec<(Symbol, Symbol, Severity)> {
    let removed = Edits::of(revisions.context).removed.iter();
    let methods =
        removed.filter(|it| it.family() == Family::Go && it.declaration().receiver.is_some());
    let mut broken = Vec::new();
    for method in methods {
        let Some(base) = revisions.base() else { break };
        let Some(owner) = base.owner(method).and_then(|it| revisions.later(&it)) else { continue };
        let interfaces =
            base.overridden(method).into_iter().filter_map(|it| revisions.later(&it.parent()?));
        let used = interfaces.filter(|it| {
            it.kind() == DeclarationKind::Interface && is_used_as(revisions, &owner, it.name())
        });
        broken.extend(used.map(|interface| (owner.clone(), interface, Severity::High)));
    }
    broken
}
