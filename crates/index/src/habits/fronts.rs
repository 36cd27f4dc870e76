//! Functions that stand in front of another call, so that other code need not make it.

use std::ops::Range;

use afterpass_syntax::{Family, Names, TokenClass};

use super::Topic;
use super::reading::{Reading, Shape, is_capital};
use crate::Document;

/// The group of a function that only throws.
pub const THROWING: &str = "throw";
const LONGEST_BODY: usize = 160;

/// What the token calls: `name`, `Type.name`, `module.name`, or `.name` on some object.
pub fn call_key(document: &Document, at: usize) -> Option<String> {
    key(&Reading::of(document)?, at)
}

fn key(reading: &Reading, at: usize) -> Option<String> {
    if !reading.is_name(at) || reading.text(at + 1) != "(" {
        return None;
    }
    let (name, qualifier) = (reading.text(at), reading.text(at.wrapping_sub(2)));
    let imports = &reading.document.facts.imports;
    match reading.tokens[at].class {
        TokenClass::Name => Some(name.to_owned()),
        _ if is_capital(qualifier)
            || imports.iter().any(|it| it.binding.as_deref() == Some(qualifier)) =>
        {
            Some(format!("{qualifier}.{name}"))
        }
        // One word says too little of an object whose type is not known.
        _ => (words(name).count() > 1).then(|| format!(".{name}")),
    }
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name.trim_matches('_');
    std::iter::from_fn(move || {
        let word = Some(super::names::first_word(rest)).filter(|it| !it.is_empty())?;
        rest = rest[word.len()..].trim_start_matches('_');
        Some(word)
    })
}

fn has_word(name: &str, word: &str) -> bool {
    words(name).any(|it| it.trim_end_matches('s').eq_ignore_ascii_case(word.trim_end_matches('s')))
}

pub(super) fn read(reading: &mut Reading, shapes: &[Shape]) {
    for shape in shapes.iter().filter(|it| it.definition.is_callable() && !it.definition.is_test) {
        let owner = shape.definition.parent.map(|it| &shapes[it]);
        let Some(body) = shape.definition.body.map(|it| reading.document.facts.token_range(it))
        else {
            continue;
        };
        if body.len() > LONGEST_BODY || owner.is_some_and(|it| it.definition.is_callable()) {
            continue;
        }
        if only_throws(reading, body.clone()) {
            reading.see(Topic::Front, THROWING, shape.name, shape.definition.name);
            continue;
        }
        for at in body.clone() {
            if reading.text(at + 1) != "(" || !reading.is_name(at) {
                continue;
            }
            let name = reading.text(at);
            let is_product = {
                let start = at - usize::from(reading.before(at) == "new");
                matches!(reading.before(start), "return" | "yield") || start <= body.start + 1
            };
            let is_fronted = if is_capital(name) && reading.family != Family::Go {
                let is_its_owners =
                    owner.is_some_and(|it| it.name != name && it.name.contains(name));
                is_product && (is_its_owners || has_word(shape.name, super::last_word(name)))
            } else {
                words(name).count() > 1 && words(name).all(|it| has_word(shape.name, it))
            };
            if let Some(key) =
                (is_fronted && name != shape.name).then(|| key(reading, at)).flatten()
            {
                reading.see(Topic::Front, &key, shape.name, shape.definition.name);
            }
        }
    }
}

fn only_throws(reading: &Reading, mut body: Range<usize>) -> bool {
    let first = body
        .find(|&at| !matches!(reading.text(at), "{" | "=") && !reading.is(at, TokenClass::Text));
    first.is_some_and(|at| {
        let start = at + 1 + usize::from(reading.text(at + 1) == "new");
        let (path, next) = reading.path(start);
        // One that passes nothing on is a stub.
        matches!(reading.text(at), "throw" | "raise")
            && path
                .last()
                .is_some_and(|it| !Names("NotImplemented* Unsupported* Assertion*").has(it))
            && (next..reading.closed(next)).any(|at| reading.is_name(at))
    })
}
