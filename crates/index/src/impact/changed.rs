//! Which symbols differ between two versions of a file.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use afterpass_protocol::SymbolChange;
use afterpass_syntax::Span;
use rustc_hash::{FxHashMap, FxHasher};

use crate::{Document, Symbol, describe};

struct Version {
    symbol: Symbol,
    name: String,
    code: u64,
}

/// By their code, so that comments, formatting and moves within the file are no change.
pub fn symbols(
    base: Option<&Arc<Document>>,
    head: Option<&Arc<Document>>,
) -> Vec<(Symbol, SymbolChange)> {
    let mut before: FxHashMap<String, Vec<Version>> = FxHashMap::default();
    for version in base.map(versions).unwrap_or_default() {
        before.entry(version.name.clone()).or_default().push(version);
    }
    // Overloads share a name, so equal ones pair off first.
    let mut take = |now: &Version, must_equal: bool| {
        let namesakes = before.get_mut(&now.name)?;
        let at = namesakes.iter().position(|old| !must_equal || old.code == now.code)?;
        Some(namesakes.remove(at))
    };
    let mut after = head.map(versions).unwrap_or_default();
    after.retain(|now| take(now, true).is_none());
    let mut changed = Vec::new();
    for now in after {
        let change = take(&now, false).map_or(SymbolChange::Added, |_| SymbolChange::Modified);
        changed.push((now.symbol, change));
    }
    let mut removed: Vec<Symbol> = before.into_values().flatten().map(|it| it.symbol).collect();
    removed.sort_by_key(|symbol| symbol.id);
    let outermost = removed.iter().filter(|it| it.parent().is_none_or(|it| !removed.contains(&it)));
    changed.extend(outermost.map(|symbol| (symbol.clone(), SymbolChange::Removed)));
    changed
}

fn versions(document: &Arc<Document>) -> Vec<Version> {
    let is_test = |symbol: &Symbol| {
        document.facts.enclosing(symbol.declaration().name).any(|definition| definition.is_test)
    };
    let outlined: Vec<Symbol> = Symbol::all_in(document).filter(describe::is_outlined).collect();
    let version = |symbol: &Symbol| {
        let span = symbol.declaration().span;
        let members = outlined.iter().filter(|_| symbol.kind().is_type());
        let members = members.map(|it| it.declaration().span);
        let members: Vec<Span> = members.filter(|&it| it != span && span.contains(it)).collect();
        let code = own_code(document, span, &members);
        Version { symbol: symbol.clone(), name: symbol.qualified_name(), code }
    };
    outlined.iter().filter(|it| !is_test(it)).map(version).collect()
}

fn own_code(document: &Document, span: Span, members: &[Span]) -> u64 {
    let (mut hasher, mut depth, mut last_line) = (FxHasher::default(), 0, 0);
    let indentation_matters = document.dialect().is_some_and(|it| it.indentation_matters);
    for token in document.facts.tokens_in(span) {
        if members.iter().any(|member| member.contains(token.span)) {
            continue;
        }
        let (text, line) = (document.slice(token.span), document.line_of(token.span));
        if indentation_matters && depth == 0 && line != last_line {
            (token.span.start as usize - document.text.line_start(line)).hash(&mut hasher);
        }
        last_line = line;
        depth +=
            i32::from(matches!(text, "(" | "[" | "{")) - i32::from(matches!(text, ")" | "]" | "}"));
        // One side may be checked out with other line ends.
        text.lines().for_each(|line| line.hash(&mut hasher));
    }
    hasher.finish()
}
