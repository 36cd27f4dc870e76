//! A TypeScript type or a Python protocol is met by whatever has its members, without a word.

use std::collections::BTreeSet;
use std::sync::Arc;

use afterpass_protocol::RefusalKind;
use afterpass_syntax::{Access, DeclarationKind, ExpressionId, Family, Modifiers};

use super::{Refusals, Subject};
use crate::{Document, Resolver, Symbol, Type};

/// Types that share this many members are not alike by chance.
const TELLING_MEMBERS: usize = 3;

pub fn find(subject: &Subject<'_>, refusals: &mut Refusals) {
    let (resolver, family) = (subject.resolver, subject.target.family());
    let public = subject.family.iter().filter(|it| it.declaration().access != Access::Private);
    let owners = Vec::from_iter(public.filter(|it| it.is_member()).filter_map(Symbol::parent));
    if owners.is_empty() || !matches!(family, Family::JavaScript | Family::Python) {
        return;
    }
    let mut doubtful = Vec::new();
    for document in &subject.with_old.sources {
        for other in document.model().named(subject.old()).map(|id| Symbol::new(document, id)) {
            let is_stranger = other.is_member()
                && other.family() == family
                && other.name() == subject.old()
                && !subject.family.contains(&other);
            let Some(theirs) = other.parent().filter(|_| is_stranger) else { continue };
            for ours in &owners {
                let shared = fit(resolver, &theirs, ours).max(fit(resolver, ours, &theirs));
                doubtful.extend(
                    shared.map(|shared| (other.clone(), [ours.clone(), theirs.clone()], shared)),
                );
            }
        }
    }
    let flows = flows_among(subject, doubtful.iter().flat_map(|(_, types, _)| types));
    for (other, [ours, theirs], shared) in &doubtful {
        let meet = |(given, wanted): &Flow| {
            given.contains(ours) && wanted.contains(theirs)
                || given.contains(theirs) && wanted.contains(ours)
        };
        if *shared >= TELLING_MEMBERS || flows.iter().any(meet) {
            let message = "this type can stand in for the symbol's, or the other way round";
            refusals.of(RefusalKind::AmbiguousUse, other, message.to_owned());
        }
    }
}

/// How many members `shape` requires, if `value` has them all.
fn fit(resolver: &Resolver<'_>, value: &Symbol, shape: &Symbol) -> Option<usize> {
    let (document, model) = (&shape.document, shape.document.model());
    let mut supertypes =
        shape.declaration().supertypes.iter().filter_map(|&it| model.last_name(it));
    let is_shape = matches!(shape.kind(), DeclarationKind::Interface | DeclarationKind::Alias)
        || supertypes.any(|it| document.slice(it) == "Protocol");
    let required = Vec::from_iter(shape.members().filter(|it| !it.is(Modifiers::OPTIONAL)));
    let has = |member: &Symbol| resolver.member(value, member.name()).symbol().is_some();
    (is_shape && required.iter().all(has)).then_some(required.len())
}

/// The types in a value, and those in the type that is declared where it goes.
type Flow = (Vec<Symbol>, Vec<Symbol>);

/// In the files that name one of `types`, or a function with one of them in its signature.
fn flows_among<'a>(subject: &Subject<'_>, types: impl Iterator<Item = &'a Symbol>) -> Vec<Flow> {
    let (index, family) = (subject.resolver.index, subject.target.family());
    let name_of = |symbol: &Symbol| {
        let mut around = std::iter::successors(Some(symbol.clone()), Symbol::parent);
        around.find(|it| !it.name().is_empty()).map(|it| it.name().to_owned())
    };
    let documents = |names: &BTreeSet<String>| {
        let files = names.iter().flat_map(|name| index.mentions(family, name));
        let paths = BTreeSet::from_iter(files.map(|(file, _)| file.path));
        Vec::from_iter(paths.into_iter().filter_map(|path| index.document(path)))
    };
    let mut names: BTreeSet<String> = types.filter_map(name_of).collect();
    let is_in_signature = |function: &Symbol| {
        let typed = function.parameters().chain([function.clone()]);
        let mut spans = typed.filter_map(|it| it.declaration().type_span);
        spans.any(|span| crate::words(function.document.slice(span)).any(|it| names.contains(it)))
    };
    let functions = Vec::from_iter(
        (documents(&names).iter().flat_map(Symbol::all_in))
            .filter(|it| it.kind() == DeclarationKind::Function && is_in_signature(it)),
    );
    names.extend(functions.iter().filter_map(name_of));
    documents(&names).iter().flat_map(|document| flows_in(subject.resolver, document)).collect()
}

fn flows_in(resolver: &Resolver<'_>, document: &Arc<Document>) -> Vec<Flow> {
    let model = document.model();
    let of_value = |value: ExpressionId| types_in(resolver, &resolver.type_of(document, value));
    let declared = |symbol: &Symbol| {
        let written = symbol.declaration().declared_type;
        let named = written.map(|it| resolver.type_named(&symbol.document, it));
        types_in(resolver, &named.unwrap_or_default())
    };
    let mut flows: Vec<Flow> = Vec::new();
    for symbol in Symbol::all_in(document) {
        let wanted = declared(&symbol);
        if wanted.is_empty() {
            continue;
        }
        // Returns and literals are not modelled, so whatever is named inside may be the value.
        let inside = model.references_in(symbol.declaration().span).iter();
        let values = inside.flat_map(|it| [it.expression].into_iter().chain(it.call));
        flows.push((values.flat_map(of_value).collect(), wanted));
    }
    for (id, call) in model.calls.iter().filter_map(|&id| Some((id, model.call(id)?))) {
        let Some(callee) = resolver.callee(document, id) else { continue };
        let wanted = Vec::from_iter(callee.parameters().flat_map(|it| declared(&it)));
        if !wanted.is_empty() {
            let inside = call.arguments.iter().flat_map(|it| model.references_in(it.span));
            let values = inside.flat_map(|it| [it.expression].into_iter().chain(it.call));
            flows.push((values.flat_map(of_value).collect(), wanted));
        }
    }
    // A place that takes both types needs neither to pass for the other.
    for (given, wanted) in &mut flows {
        given.retain(|it| !wanted.contains(it));
    }
    flows
}

fn types_in(resolver: &Resolver<'_>, whole: &Type) -> Vec<Symbol> {
    let of_parts =
        |parts: &[Type]| Vec::from_iter(parts.iter().flat_map(|it| types_in(resolver, it)));
    match whole {
        Type::Declared(symbol, arguments) => {
            [vec![symbol.clone()], resolver.supertypes(symbol).known, of_parts(arguments)].concat()
        }
        Type::External(_, parts) | Type::Tuple(parts) | Type::Union(parts, _) => of_parts(parts),
        Type::Function(function) => {
            [of_parts(&function.parameters), types_in(resolver, &function.result)].concat()
        }
        Type::Unknown => Vec::new(),
    }
}
