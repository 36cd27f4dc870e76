//! Finds definitions by a part of their name.

use afterpass_protocol::{Symbol, SymbolKind};
use afterpass_syntax::DefinitionKind;
use rayon::prelude::*;

use crate::Index;

impl Index<'_> {
    /// The best first: the name itself, then names that start with `query`, hold it, or hold its
    /// letters in order. Case does not count.
    pub fn symbols(&self, query: &str, limit: usize) -> Vec<Symbol> {
        let query = query.trim().to_lowercase();
        let mut found: Vec<_> = (self.files.par_iter().enumerate())
            .flat_map_iter(|(number, file)| {
                let definitions = file.summary.definitions.iter().enumerate();
                let query = &query;
                definitions.filter_map(move |(at, it)| {
                    Some((rank(&it.name, query)?, it.name.len(), number, at))
                })
            })
            .collect();
        found.par_sort_unstable();
        let symbol = |&(_, _, number, at): &(u8, usize, usize, usize)| {
            let file = &self.files[number];
            let (all, definition) = (&file.summary.definitions, &file.summary.definitions[at]);
            Symbol {
                name: definition.name.to_string(),
                kind: match definition.kind {
                    DefinitionKind::Function => SymbolKind::Function,
                    DefinitionKind::Method => SymbolKind::Method,
                    DefinitionKind::Type => SymbolKind::Type,
                    DefinitionKind::Module => SymbolKind::Module,
                    DefinitionKind::Value | DefinitionKind::DefaultExport => SymbolKind::Value,
                },
                container: definition.parent.map(|parent| all[parent as usize].name.to_string()),
                file: file.path.to_owned(),
                line: definition.line,
                column: definition.column,
                end_column: definition.column + definition.name.chars().count() as u32,
            }
        };
        found.iter().take(limit).map(symbol).collect()
    }
}

fn rank(name: &str, query: &str) -> Option<u8> {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    if !query.chars().all(|wanted| letters.any(|letter| letter == wanted)) {
        return None;
    }
    Some(match name.to_lowercase().find(query) {
        Some(0) if name.len() == query.len() => 0,
        Some(0) => 1,
        Some(_) => 2,
        None => 3,
    })
}
