//! What a change touches, and which tests reach it.

use std::cmp::Reverse;

use afterpass_protocol::{ChangedSymbol, Impact, Symbol, SymbolChange};

use crate::count;

const LISTED_SYMBOLS: usize = 5;
const NAMED_USERS: usize = 2;

/// The totals, then the symbols with the most callers. Not yet escaped.
pub fn impact(impact: &Impact) -> Vec<String> {
    if impact.symbols.is_empty() {
        return impact.limits.clone();
    }
    let (symbols, tests) = (count(impact.symbols.len(), "symbol"), impact.tests.len());
    let mut lines = vec![format!("{symbols} changed, reached by {}", count(tests, "test"))];
    let mut ranked = Vec::from_iter(&impact.symbols);
    ranked.sort_by_key(|it| (it.change != SymbolChange::Modified, Reverse(it.callers.len())));
    lines.extend(ranked.iter().take(LISTED_SYMBOLS).map(|it| changed(it)));
    let hidden = ranked.len().saturating_sub(LISTED_SYMBOLS);
    lines.extend((hidden > 0).then(|| format!("and {hidden} more; listed with `--format json`")));
    lines.extend(impact.limits.iter().cloned());
    lines
}

fn changed(changed: &ChangedSymbol) -> String {
    let head = format!("`{}` {}", changed.symbol.qualified_name(), changed.change);
    if changed.change == SymbolChange::Removed {
        return head;
    }
    let some = |noun: &str, all: Vec<&Symbol>| {
        let names = Vec::from_iter(all.iter().take(NAMED_USERS).map(|it| format!("`{}`", it.name)));
        match all.len() {
            0 => format!("no known {noun}"),
            1..=NAMED_USERS => format!("{} ({})", count(all.len(), noun), names.join(", ")),
            _ => format!("{} ({}, …)", count(all.len(), noun), names.join(", ")),
        }
    };
    let callers = some("caller", changed.callers.iter().map(|it| &it.symbol).collect());
    let unknown = match changed.unknown_uses {
        0 => String::new(),
        uses => format!(", {}", count(uses, "unknown use")),
    };
    format!("{head}: {callers}, {}{unknown}", some("test", changed.tests.iter().collect()))
}
