//! What has the new name already, and who could no longer see the symbol under it.

use afterpass_protocol::RefusalKind;
use afterpass_syntax::{Access, DeclarationKind, Family, ScopeId, ScopeKind};

use super::edits::Edits;
use super::{Refusals, Subject, naming};
use crate::{Document, Resolution, Symbol, paths};

pub fn find(subject: &Subject<'_>, edits: &Edits, refusals: &mut Refusals) {
    let mut rivals = Vec::new();
    for document in &subject.with_new.sources {
        let named = document.model().named(subject.new).map(|id| Symbol::new(document, id));
        rivals.extend(named.filter(|it| it.name() == subject.new));
    }
    for symbol in subject.family.iter().chain(&edits.imports) {
        let beside = rivals.iter().filter(|rival| share_a_scope(symbol, rival)).cloned();
        for rival in beside.chain(among_members(subject, symbol)) {
            let verb =
                if rival.kind() == DeclarationKind::Import { "imported" } else { "declared" };
            let message = format!("`{}` is already {verb} here", rival.qualified_name());
            refusals.of(RefusalKind::Collision, &rival, message);
        }
    }
    for new_path in edits.moved.values() {
        if subject.reader.snapshot.get(new_path).is_some() {
            let message = format!("its file would become {new_path}, which exists");
            refusals.of(RefusalKind::Collision, &subject.target, message);
        }
    }
    if subject.target.family() == Family::Go {
        unexported(subject, refusals);
    }
}

pub fn share_a_package(one: &Document, other: &Document) -> bool {
    let family = |document: &Document| document.language.map(|it| it.family);
    let has_same_name = family(one) == family(other) && one.facts.package == other.facts.package;
    match family(one) {
        Some(Family::Go) => has_same_name && paths::folder(&one.path) == paths::folder(&other.path),
        Some(Family::Jvm) => has_same_name,
        _ => false,
    }
}

fn share_a_scope(symbol: &Symbol, rival: &Symbol) -> bool {
    let (ours, theirs) = (symbol.declaration(), rival.declaration());
    // Go declares methods at the top of a file.
    if symbol.family() == Family::Go && (symbol.is_member() || rival.is_member()) {
        return symbol.document.path == rival.document.path
            && ours.scope == theirs.scope
            && ours.scope != ScopeId::FILE;
    }
    if symbol.document.path == rival.document.path {
        let shadows = |inner: &Symbol, outer: &Symbol| {
            let model = inner.document.model();
            let scopes = model.outwards(inner.declaration().scope);
            let mut local = scopes.take_while(|&it| model[it].kind != ScopeKind::Members);
            outer.is_local()
                && outer.declaration().name.start < inner.declaration().name.start
                && local.any(|it| it == outer.declaration().scope)
        };
        return ours.scope == theirs.scope
            || naming(&symbol.document).forbids_shadowing
                && (shadows(symbol, rival) || shadows(rival, symbol));
    }
    let is_shared = |it: &Symbol| {
        it.family() == Family::Go
            || it.kind() != DeclarationKind::Import && it.declaration().access != Access::Private
    };
    [ours.scope, theirs.scope] == [ScopeId::FILE; 2]
        && share_a_package(&symbol.document, &rival.document)
        && is_shared(symbol)
        && is_shared(rival)
}

/// One above it would be overridden or hidden, and one below would override it.
fn among_members(subject: &Subject<'_>, symbol: &Symbol) -> Vec<Symbol> {
    let resolver = subject.resolver;
    let is_plain_member = symbol.is_member() && symbol.kind() != DeclarationKind::Constructor;
    let Some(owner) = resolver.owner(symbol).filter(|_| is_plain_member) else { return Vec::new() };
    let mut rivals = Vec::new();
    for holder in resolver.subtypes(&owner).into_iter().chain([owner]) {
        for spelling in &subject.with_new.spellings {
            match resolver.member(&holder, spelling) {
                Resolution::Resolved(rival) => rivals.push(rival),
                Resolution::Ambiguous(overloads) => rivals.extend(overloads),
                _ => {}
            }
        }
    }
    // A Java field `size` may well have an accessor `getSize`, and the other way round.
    let is_foreign = |it: &Symbol| {
        it.document.language.map(|it| it.name) != symbol.document.language.map(|it| it.name)
    };
    rivals.retain(|it| {
        !subject.family.contains(it)
            && (it.name() == subject.new || it.kind().is_callable() || is_foreign(it))
    });
    rivals
}

fn unexported(subject: &Subject<'_>, refusals: &mut Refusals) {
    let is_exported = |name: &str| name.starts_with(char::is_uppercase);
    if !is_exported(subject.old()) || is_exported(subject.new) || subject.target.is_local() {
        return;
    }
    let (home, new) = (&subject.target.document, subject.new);
    let uses = subject.usages.iter().map(|it| (&it.document, it.reference.name));
    let declarations = subject.family.iter().map(|it| (&it.document, it.declaration().name));
    for (document, name) in uses.chain(declarations).filter(|it| !share_a_package(it.0, home)) {
        let message = format!("`{new}` is not exported, and this is in another package");
        refusals.at(RefusalKind::Visibility, document, name, message);
    }
    if !subject.target.declaration().annotations.is_empty() {
        let message = format!("`{new}` is not exported, so its tag would be ignored");
        refusals.of(RefusalKind::Visibility, &subject.target, message);
    }
}
