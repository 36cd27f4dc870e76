//! Symbols and places, in the protocol's words.

use std::sync::Arc;

use afterpass_protocol::{self as protocol, Excerpt, SymbolKind};
use afterpass_syntax::{DeclarationKind, ScopeKind, Span};

use crate::{Certainty, Document, Symbol, paths};

const EXCERPT_CHARACTERS: usize = 160;

pub fn excerpt(document: &Document, name: Span) -> Excerpt {
    let start = document.text.position(name.start as usize);
    let line = document.text.line(start.line);
    // In a long line, the part around the name.
    let is_long = line.trim().chars().count() > EXCERPT_CHARACTERS;
    let skipped = (start.column as usize).saturating_sub(EXCERPT_CHARACTERS / 2);
    let kept = match is_long {
        true => line.chars().skip(skipped).take(EXCERPT_CHARACTERS).collect(),
        false => line.to_owned(),
    };
    Excerpt {
        file: document.path.clone(),
        line: start.line,
        column: start.column,
        end_column: start.column + document.slice(name).chars().count() as u32,
        text: kept.trim().to_owned(),
    }
}

pub fn symbol(symbol: &Symbol) -> protocol::Symbol {
    use DeclarationKind::*;
    let kind = match symbol.kind() {
        Function | Constructor if symbol.is_member() => SymbolKind::Method,
        Function | Constructor | Macro => SymbolKind::Function,
        Class | Interface | Enum | Alias | TypeParameter | Extension => SymbolKind::Type,
        Module | Import => SymbolKind::Module,
        Parameter => SymbolKind::Parameter,
        Variable if symbol.is_local() => SymbolKind::Local,
        Variable | Field | Variant => SymbolKind::Value,
    };
    let (declaration, document) = (symbol.declaration(), &symbol.document);
    let qualified = symbol.qualified_name();
    if symbol.name().is_empty() {
        // An `impl` goes by its type's name, and an anonymous class by its surroundings'.
        let receiver = declaration.receiver.and_then(|it| document.model().last_name(it));
        let start = Span { end: declaration.span.start, ..declaration.span };
        return match receiver {
            Some(name) => named(document, name, kind, None),
            None => protocol::Symbol {
                name: "(anonymous)".to_owned(),
                ..named(document, start, kind, Some(qualified))
            },
        };
    }
    let container = qualified.strip_suffix(symbol.name()).and_then(|it| it.strip_suffix('.'));
    named(document, declaration.name, kind, container.map(str::to_owned))
}

fn named(
    document: &Document,
    name: Span,
    kind: SymbolKind,
    container: Option<String>,
) -> protocol::Symbol {
    let Excerpt { file, line, column, end_column, .. } = excerpt(document, name);
    let name = document.slice(name).trim_matches(['"', '\'', '`']).to_owned();
    let container = container.filter(|it| !it.is_empty());
    protocol::Symbol { name, kind, container, file, line, column, end_column }
}

pub fn certainty(certainty: Certainty) -> protocol::Certainty {
    match certainty {
        Certainty::Resolved => protocol::Certainty::Resolved,
        Certainty::Ambiguous => protocol::Certainty::Ambiguous,
        Certainty::Unknown => protocol::Certainty::Unknown,
    }
}

/// Whether it is declared anywhere inside a function or block, even as a member of something.
pub fn is_buried(symbol: &Symbol) -> bool {
    let model = symbol.document.model();
    let mut scopes = model.outwards(symbol.declaration().scope);
    scopes.any(|scope| matches!(model[scope].kind, ScopeKind::Function | ScopeKind::Block))
}

/// Whether code elsewhere can know it by name: a function, type, field or global.
pub fn is_outlined(symbol: &Symbol) -> bool {
    use DeclarationKind::*;
    !matches!(symbol.kind(), Import | Extension | Module | Parameter | TypeParameter)
        && !symbol.name().is_empty()
        && !is_buried(symbol)
}

/// Whose code a place is.
#[derive(Clone)]
pub enum Holder {
    Test(protocol::Symbol),
    Symbol(Symbol),
    TopLevel(Arc<Document>),
}

impl Holder {
    pub fn of(document: &Arc<Document>, span: Span) -> Self {
        if let Some(test) = document.facts.enclosing(span).find(|it| it.is_test) {
            let parent = test.parent.map(|at| document.facts.definitions[at].name);
            let container = parent.map(|it| document.slice(it).trim_matches(['"', '\'', '`']));
            let container = container.map(str::to_owned);
            return Self::Test(named(document, test.name, SymbolKind::Function, container));
        }
        let model = document.model();
        let around = model.declaration_ids().filter(|&id| model[id].span.contains(span));
        let around = around.map(|id| Symbol::new(document, id)).filter(is_outlined);
        // A Python field is declared by an assignment in a method, whose code that is.
        let rank = |it: &Symbol| (it.kind().is_callable(), it.declaration().span.start);
        around.max_by_key(rank).map_or_else(|| Self::TopLevel(document.clone()), Self::Symbol)
    }

    pub fn describe(&self) -> protocol::Symbol {
        match self {
            Self::Test(test) => test.clone(),
            Self::Symbol(holder) => symbol(holder),
            Self::TopLevel(document) => protocol::Symbol {
                name: paths::file_name(&document.path).to_owned(),
                ..named(document, Span::default(), SymbolKind::Module, None)
            },
        }
    }
}
