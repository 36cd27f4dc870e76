//! Symbols to rename, in a seeded order in which the kinds take turns.

use std::sync::Arc;

use afterpass_index::{Document, Index, Resolver, Symbol};
use afterpass_syntax::DeclarationKind;

use crate::sampling;

const KINDS: [&str; 5] = ["function", "method", "type", "field", "parameter"];

/// Renames change columns but no lines, so a later one finds its symbol by these.
#[derive(Clone)]
pub struct Candidate {
    pub kind: &'static str,
    pub file: String,
    pub line: u32,
    pub name: String,
    /// How many declarations come before it on its line.
    position: usize,
}

fn kind(symbol: &Symbol) -> Option<&'static str> {
    match symbol.kind() {
        DeclarationKind::Function if symbol.is_member() => Some("method"),
        DeclarationKind::Function => Some("function"),
        DeclarationKind::Field => Some("field"),
        DeclarationKind::Parameter => Some("parameter"),
        kind => kind.is_type().then_some("type"),
    }
}

fn on_line(document: &Arc<Document>, line: u32) -> Vec<Symbol> {
    let named = Symbol::all_in(document).filter(|it| !it.name().is_empty() && it.line() == line);
    let mut symbols: Vec<Symbol> = named.filter(|it| kind(it).is_some()).collect();
    symbols.sort_by_key(|it| it.declaration().name);
    symbols
}

/// At most `most` of each kind, all declared outside tests and with a reference.
pub fn draw(index: &Index<'_>, under: &str, seed: u64, most: usize) -> Vec<Vec<Candidate>> {
    let documents = sampling::documents(index, |path| path.starts_with(under));
    let mut symbols: Vec<Symbol> = documents.iter().flat_map(Symbol::all_in).collect();
    symbols.retain(|it| !it.name().is_empty() && !it.is_test_code());
    symbols.sort_by_cached_key(|it| sampling::turn(seed, &it.document, it.declaration().name));
    let resolver = Resolver::new(index);
    let of_kind = |wanted: &'static str| {
        let symbols = symbols.iter().filter(|it| kind(it) == Some(wanted));
        let used = symbols.filter(|it| !resolver.usages(it).is_empty()).take(most);
        let candidate = |symbol: &Symbol| Candidate {
            kind: wanted,
            file: symbol.document.path.clone(),
            line: symbol.line(),
            name: symbol.name().to_owned(),
            position: on_line(&symbol.document, symbol.line())
                .iter()
                .take_while(|it| *it != symbol)
                .count(),
        };
        used.map(candidate).collect()
    };
    KINDS.map(of_kind).into()
}

impl Candidate {
    /// `None` if an earlier rename took it along.
    pub fn target_in(&self, document: &Arc<Document>) -> Option<String> {
        let symbols = on_line(document, self.line);
        let symbol = symbols.get(self.position).filter(|it| it.name() == self.name)?;
        Some(sampling::place(document, symbol.declaration().name))
    }

    /// In the style of the old one, so that it stays exported or private.
    pub fn new_name(&self) -> String {
        let name = &self.name;
        match name.trim_start_matches('_').contains('_') {
            true if !name.contains(char::is_lowercase) => format!("{name}_ANEW"),
            true => format!("{name}_anew"),
            false => format!("{name}Anew"),
        }
    }
}
