//! The fix that gives a new symbol the name that the project would.

use std::sync::Arc;

use afterpass_index::habits::{Case, Sighting, Topic};
use afterpass_index::{Document, Resolver, Symbol, rename};
use afterpass_protocol::{Fix, Safety};
use afterpass_syntax::{Family, Modifiers, Names, Span};

use crate::context::Context;
use crate::phrases::name_parts;

/// Each rename is checked by resolving names again, which a larger change could not afford.
const MOST_FILES: usize = 100;

/// `parseHTTPResponse` has three, and so has `getS3Url`.
fn words(name: &str) -> Vec<String> {
    let (letters, mut spaced) = (Vec::from_iter(name.chars()), String::new());
    for (at, letter) in letters.iter().enumerate() {
        let follows_digit = at > 0 && letters[at - 1].is_ascii_digit();
        let leads_small = letters.get(at + 1).is_some_and(|it| it.is_lowercase());
        spaced.extend((letter.is_uppercase() && (follows_digit || leads_small)).then_some(' '));
        spaced.push(*letter);
    }
    name_parts(&spaced)
}

/// Underscores at its start stay.
pub fn in_case(name: &str, case: &str) -> Option<String> {
    let (parts, bare) = (words(name), name.trim_start_matches(['_', '#']));
    let capital = |it: &String| {
        it.chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(it.chars().skip(1))
            .collect::<String>()
    };
    let words = match Case::ALL.into_iter().find(|it| it.name() == case)? {
        Case::Snake => parts.join("_"),
        Case::Kebab => parts.join("-"),
        Case::Camel => parts.first()?.clone() + &String::from_iter(parts[1..].iter().map(capital)),
        Case::Pascal => parts.iter().map(capital).collect(),
    };
    Some(format!("{}{words}", &name[..name.len() - bare.len()]))
}

pub fn new_name(seen: &Sighting, name: &str, case: &str) -> Option<String> {
    if seen.topic == Topic::Receiver {
        return Some(case.to_owned());
    }
    // In Go, the first letter says who may use it.
    let keeps_capital =
        seen.group != "type" && case == Case::Camel.name() && name.starts_with(char::is_uppercase);
    in_case(name, if keeps_capital { Case::Pascal.name() } else { case })
        .filter(|_| seen.topic == Topic::Case)
}

pub fn fix(context: &Context<'_>, document: &Arc<Document>, name: Span, new: &str) -> Option<Fix> {
    let (resolver, symbol) = (Resolver::new(&context.index), Symbol::named_at(document, name)?);
    let exports_it = symbol.family() == Family::Go
        && new.starts_with(char::is_uppercase) != symbol.name().starts_with(char::is_uppercase);
    if context.files.len() > MOST_FILES || exports_it {
        return None;
    }
    let renaming =
        rename(&resolver, context.index.reader, (&symbol, symbol.name()), new, &|_, _| true)
            .ok()?;
    // A decorator may register it under its name, a serialiser reads accessors, and a method that
    // no code calls is called by something that the index cannot see.
    let is_accessor = symbol.is(Modifiers::ACCESSOR)
        || symbol.family() == Family::Jvm && Names("get* set* is*").has(symbol.name());
    let is_reached_otherwise = symbol.is_member()
        && !symbol.is_test_code()
        && (is_accessor || renaming.edits.len() == 1 || !document.uses_of("getattr").is_empty());
    let is_certain = renaming.mentions[0].is_empty()
        && !symbol.is(Modifiers::DECORATED)
        && !is_reached_otherwise;
    Some(Fix {
        moves: renaming.moved,
        ..Fix::new(renaming.edits, if is_certain { Safety::Safe } else { Safety::Suggested })
    })
}
