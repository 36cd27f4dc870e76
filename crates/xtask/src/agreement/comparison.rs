//! One reference, as we and the language server see it.

use std::sync::Arc;

use afterpass_index::{Document, Resolution, Resolver, Symbol, paths};
use afterpass_syntax::{DeclarationKind, Span};

use super::answers::Definition;
use crate::sampling::place;

pub struct Comparison {
    /// We name a symbol or a module of the project.
    pub is_resolved: bool,
    /// We call it a library's.
    pub is_external: bool,
    /// The server gave a definition.
    pub is_answered: bool,
    /// The server puts it in the project.
    pub is_inside: bool,
    /// It is a local variable or a parameter, as either of us sees it.
    pub is_local: bool,
    pub agrees: bool,
    pub description: String,
}

impl Comparison {
    /// `None` if it is no reference after all: to the server, it only declares itself.
    pub fn of(
        resolver: &Resolver<'_>,
        document: &Arc<Document>,
        name: Span,
        theirs: &[Definition],
    ) -> Option<Self> {
        // A shorthand is two references.
        let references = document.model().references_in(name).iter();
        let ours: Vec<Resolution> =
            references.map(|it| resolver.resolve(document, it.expression)).collect();
        let is_resolved =
            ours.iter().any(|it| matches!(it, Resolution::Resolved(_) | Resolution::Module(_)));
        let inside: Vec<(Arc<Document>, Span)> =
            theirs.iter().filter_map(|definition| located(resolver, definition)).collect();
        if let [(only, span)] = &inside[..]
            && (only.path == document.path && *span == name && !is_resolved)
        {
            return None;
        }

        let their_symbols = inside.iter().filter_map(|(it, span)| declared_at(it, *span));
        let our_symbols = ours.iter().cloned().filter_map(Resolution::symbol);
        let is_local = their_symbols.chain(our_symbols).next().is_some_and(|it| it.is_local());
        let agrees = ours.iter().any(|resolution| {
            inside.iter().any(|(document, span)| is_same(resolver, resolution, document, *span))
        });
        let their_places = theirs.iter().map(|definition| match definition {
            Definition::Outside(uri) => uri.chars().take(120).collect(),
            _ => located(resolver, definition).map(|it| place(&it.0, it.1)).unwrap_or_default(),
        });
        let description = format!(
            "{} `{}`\n    {}\n    ours {ours:?}, the server's {:?}",
            place(document, name),
            document.slice(name),
            document.text.line(document.line_of(name)).trim().chars().take(140).collect::<String>(),
            their_places.take(3).collect::<Vec<String>>(),
        );
        Some(Self {
            is_resolved,
            is_external: ours.iter().any(|it| matches!(it, Resolution::External(_))),
            is_answered: !theirs.is_empty(),
            is_inside: !inside.is_empty(),
            is_local,
            agrees,
            description,
        })
    }
}

fn located(resolver: &Resolver<'_>, definition: &Definition) -> Option<(Arc<Document>, Span)> {
    let Definition::Inside(path, start, end) = definition else { return None };
    Some((resolver.index.document(path)?, Span { start: *start, end: *end }))
}

/// Servers give the name, or else the whole declaration.
fn is_declared_at(symbol: &Symbol, span: Span) -> bool {
    let declaration = symbol.declaration();
    declaration.name.start == span.start
        || span.contains(declaration.name) && declaration.span.start <= span.start
}

fn declared_at(document: &Arc<Document>, span: Span) -> Option<Symbol> {
    let candidates = Symbol::all_in(document).filter(|it| is_declared_at(it, span));
    candidates.filter(|it| !it.name().is_empty()).min_by_key(|it| it.declaration().name.start)
}

fn is_same(
    resolver: &Resolver<'_>,
    ours: &Resolution,
    document: &Arc<Document>,
    span: Span,
) -> bool {
    let theirs = declared_at(document, span).filter(|_| span.start < span.end);
    match ours {
        Resolution::Module(path) => match theirs {
            Some(module) if module.kind() == DeclarationKind::Module => {
                module.name() == paths::module_name(path)
            }
            _ => *path == document.path || path == paths::folder(&document.path),
        },
        Resolution::Resolved(symbol) if symbol.kind() == DeclarationKind::Module => {
            theirs.map_or(symbol.name() == paths::module_name(&document.path), |it| it == *symbol)
        }
        Resolution::Resolved(symbol) => {
            let constructor = theirs.clone().filter(|it| it.kind() == DeclarationKind::Constructor);
            let class = constructor.and_then(|it| it.parent());
            resolver.namesakes(symbol).into_iter().any(|namesake| {
                let is_there = namesake.document.path == document.path
                    && namesake.declaration().name.start == span.start;
                is_there || [&theirs, &class].contains(&&Some(namesake))
            })
        }
        _ => false,
    }
}
