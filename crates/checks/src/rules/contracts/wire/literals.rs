//! Keys of the literals that code without declared fields sends or stores.

use afterpass_index::Document;
use afterpass_syntax::{Family, Names, Span, TokenClass};

use crate::context::FileChange;
use crate::problem::{Problem, code_of};
use crate::rules::contracts::place::base_had;
use crate::rules::contracts::{is_half_typed, is_shipped};

const SENDERS: Names = Names("json jsonify JsonResponse JSONResponse json_response");
const SERIALISERS: Names = Names("to_dict as_dict to_json toJSON serialize serialise");

struct Key<'a> {
    name: &'a str,
    span: Span,
    value: String,
}

/// A key counts as renamed if its value stays in place, and nothing in the file still sends it.
pub fn renamed_keys(file: &FileChange) -> Vec<Problem> {
    let Some((base, head)) = file.base.as_ref().zip(file.head.as_ref()) else { return Vec::new() };
    let is_dynamic =
        head.language.is_some_and(|it| matches!(it.family, Family::Python | Family::JavaScript));
    if !is_dynamic || !is_shipped(&head.path) || is_half_typed(file) {
        return Vec::new();
    }
    let (old, new) = (keys(base), keys(head));
    let lacks = |keys: &[Key<'_>], key: &Key<'_>| keys.iter().all(|it| it.name != key.name);
    let mut problems: Vec<Problem> = Vec::new();
    for lost in old.iter().filter(|it| lacks(&new, it)) {
        let line = base.line_of(lost.span);
        let Some(hunk) = file.old_hunk(line).map(|at| &file.hunks[at]) else { continue };
        let successor = new.iter().find(|it| {
            hunk.new.contains(&head.line_of(it.span)) && it.value == lost.value && lacks(&old, it)
        });
        let identity = format!("key {}", lost.name);
        if let Some(key) = successor.filter(|_| problems.iter().all(|it| it.identity != identity)) {
            problems.push(Problem::at(head, key.span).identified_by(identity).says(
                format!("The key \"{}\" is now serialised as \"{}\".", lost.name, key.name),
                format!(
                    "{} Stored data and other programs still use the old name.",
                    base_had(base, line)
                ),
                "Keep the old name on the wire, or migrate the data and the programs that read it.",
            ));
        }
    }
    problems
}

fn keys(document: &Document) -> Vec<Key<'_>> {
    let tokens = &document.facts.tokens;
    let text = |at: usize| tokens.get(at).map_or("", |it| document.slice(it.span));
    let is_serialised = |at: usize| {
        let function = || document.facts.enclosing_function(tokens[at].span);
        text(at - 1) == "(" && SENDERS.has(text(at - 2))
            || text(at - 1) == "return"
                && function().is_some_and(|it| SERIALISERS.has(document.slice(it.name)))
    };
    let literals = (2..tokens.len()).filter(|&at| text(at) == "{" && is_serialised(at));
    literals.flat_map(|at| keys_of_literal(document, at)).collect()
}

/// With those of the literals inside it, but not of the arguments of a call.
fn keys_of_literal(document: &Document, opening: usize) -> Vec<Key<'_>> {
    let tokens = &document.facts.tokens;
    let text = |at: usize| tokens.get(at).map_or("", |it| document.slice(it.span));
    let is_python = document.language.is_some_and(|it| it.family == Family::Python);
    // Commas are no tokens.
    let follows_comma = |at: usize| {
        let rest = &document.text.as_str()[tokens[at - 1].span.end as usize..];
        rest.trim_start().starts_with(',')
    };
    // Each open bracket, with the key whose value is being read in it.
    let mut open: Vec<(&str, Option<usize>)> = Vec::new();
    let mut keys = Vec::new();
    for (at, token) in tokens.iter().enumerate().skip(opening) {
        let word = text(at);
        if (word == "}" || follows_comma(at))
            && let Some(key) = open.last_mut().and_then(|it| it.1.take())
        {
            // `{ id }` is its own value.
            let start = tokens[if text(key + 1) == ":" { key + 2 } else { key }].span.start;
            keys.push(Key {
                name: text(key).trim_matches(['"', '\'']),
                span: tokens[key].span,
                value: code_of(document, Span { start, end: tokens[at - 1].span.end.max(start) }),
            });
        }
        let is_key = (text(at - 1) == "{" || follows_comma(at))
            && at + 2 < tokens.len()
            && (matches!(text(at + 1), ":" | "}") || follows_comma(at + 1))
            && (token.class == TokenClass::Text || !is_python)
            && open.iter().all(|it| it.0 != "(");
        match (word, open.last_mut()) {
            ("{" | "[" | "(" | "${", _) => open.push((word, None)),
            ("}" | "]" | ")", _) => open.truncate(open.len().saturating_sub(1)),
            (_, Some(("{", key))) if is_key => *key = Some(at),
            _ => {}
        }
        if open.is_empty() {
            break;
        }
    }
    keys
}
