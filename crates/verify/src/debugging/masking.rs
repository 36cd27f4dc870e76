//! Hides the secrets among a program's values, and only then cuts the long ones.

use std::collections::BTreeSet;

use afterpass_protocol::Recording;

use crate::Secrets;
use crate::results::pattern;
use crate::secrets::{MASK, SHORTEST};

const LONGEST_VALUE: usize = 400;

pub(super) fn mask(recording: &mut Recording, secrets: &Secrets) {
    let Recording { hits, calls, watched, reason, condition, not_verified, .. } = recording;
    let mut values: Vec<(&str, &mut String)> = Vec::new();
    for hit in hits {
        let variables = hit.variables.iter_mut().chain(&mut hit.expressions);
        values.extend(variables.map(|it| (if it.failed { "" } else { &*it.name }, &mut it.value)));
    }
    for call in calls {
        values.extend(call.arguments.iter_mut().map(|it| (&*it.name, &mut it.value)));
        values.extend(call.result.as_mut().map(|it| (&*watched[call.function].function, it)));
        values.extend(call.thrown.as_mut().map(|it| ("", it)));
    }
    // What a secret's name gives away in one place is hidden in all the others.
    let mut learned = BTreeSet::new();
    for (name, value) in &mut values {
        **value = without_named(name, value, secrets, &mut learned);
    }
    let mut learned = Vec::from_iter(learned);
    learned.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    let hide = |text: &str| {
        learned.iter().fold(secrets.mask(text).into_owned(), |text, it| text.replace(it, MASK))
    };
    for (_, value) in values {
        *value = pattern!(r"\s*\n\s*").replace_all(&hide(value), " ").into_owned();
        if value.len() > LONGEST_VALUE {
            value.replace_range(value.floor_char_boundary(LONGEST_VALUE).., "…");
        }
    }
    for text in reason.iter_mut().chain(condition).chain(not_verified) {
        *text = hide(text);
    }
}

/// Without the whole `value` if its `name` is a secret's, and else without such fields of it.
fn without_named(
    name: &str,
    value: &str,
    secrets: &Secrets,
    learned: &mut BTreeSet<String>,
) -> String {
    let is_secret = |name: &str, value: &str| {
        // Most programs call a map's key `key`.
        name != "key"
            && !pattern!(r#"^(None|null|nil|undefined|""|''|<function .*)$"#).is_match(value)
            && secrets.is_secret(name, value)
    };
    let mut learn = |value: &str| {
        let text = pattern!(r#"^b?["'](.*)["']$"#).captures(value).and_then(|it| it.get(1));
        learned.extend(text.filter(|it| it.len() >= SHORTEST).map(|it| it.as_str().to_owned()));
    };
    if is_secret(name, value) {
        learn(value);
        return MASK.to_owned();
    }
    let (mut shown, mut rest) = (String::new(), value);
    while let Some(field) = pattern!(r#"([\w-]+)["']?(?: => |: ?| ?= ?)"#).captures(rest) {
        let (before, after) = rest.split_at(field.get_match().end());
        let (held, after_it) = after.split_at(length_of_value(after));
        shown += before;
        rest = after;
        if is_secret(&field[1], held) {
            learn(held);
            shown += MASK;
            rest = after_it;
        }
    }
    shown + rest
}

/// Up to the comma or bracket that ends the first value in `text`.
fn length_of_value(text: &str) -> usize {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    for (at, letter) in text.char_indices() {
        match (letter, quote) {
            _ if is_escaped => is_escaped = false,
            ('\\', _) => is_escaped = true,
            (_, Some(open)) => quote = (letter != open).then_some(open),
            ('"' | '\'', None) => quote = Some(letter),
            ('(' | '[' | '{', None) => depth += 1,
            (')' | ']' | '}' | ',', None) if depth == 0 => return at,
            (')' | ']' | '}', None) => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_hidden_by_their_names_in_every_language() {
        for (value, shown) in [
            ("{'user': 'ann', 'password': 'a, \\'b'}", "{'user': 'ann', 'password': ***}"),
            (r#"main.Login {Token: "abc", Tries: 2}"#, "main.Login {Token: ***, Tries: 2}"),
            ("Db(credentials=['a', 'b'], key='id')", "Db(credentials=***, key='id')"),
            (r#"Map {"apiKey" => "abc"}"#, r#"Map {"apiKey" => ***}"#),
            ("{secret: null}", "{secret: null}"),
        ] {
            let masked = without_named("it", value, &Secrets::default(), &mut BTreeSet::new());
            assert_eq!(masked, shown);
        }
    }
}
