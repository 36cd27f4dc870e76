//! Whether a call fits a dependency's signatures.

use afterpass_index::Document;
use afterpass_libraries::{Item, Signature};
use afterpass_syntax::{Expression, Family, Invocation};
use afterpass_workspace::nearest;

use crate::phrases::counted;

/// The signatures that the call fits, or else what is wrong with it and the remedy.
pub fn fitting<'i>(
    document: &Document,
    call: &Invocation,
    item: &'i Item,
) -> Result<Vec<&'i Signature>, (String, String)> {
    let language = document.language.map_or("", |it| it.name);
    // In Go one call's several results can be the arguments of another.
    let is_forwarding = document.language.is_some_and(|it| it.family == Family::Go)
        && matches!(call.arguments[..], [only] if matches!(document.model()[only.value], Expression::Call(_)));
    let is_tagged = document.slice(call.span).ends_with('`');
    if !item.is_exact
        || language == "Kotlin"
        || call.is_element
        || is_forwarding
        || is_tagged
        || call.arguments.iter().any(|it| it.is_spread)
    {
        return Ok(item.signatures.iter().collect());
    }
    let names =
        Vec::from_iter(call.arguments.iter().filter_map(|it| Some(document.slice(it.name?))));
    let count = call.arguments.len() - names.len();
    let fault = |signature: &Signature| {
        let keywords = signature.keywords.iter().map(|it| (Some(&*it.0), it.1));
        let all = Vec::from_iter(
            signature.positional.iter().map(|it| (it.0.as_deref(), it.1)).chain(keywords),
        );
        let known = || all.iter().filter_map(|it| it.0);
        if let Some(name) = names
            .iter()
            .find(|name| !signature.takes_any_keyword && !known().any(|it| it == **name))
        {
            return Some((
                format!("has no argument `{name}`"),
                nearest(name, known()).map(|it| format!("Did you mean `{it}`?")),
            ));
        }
        let is_left = |(at, it): (usize, &(Option<&str>, bool))| {
            it.1 && at >= count.min(signature.positional.len())
                && it.0.is_none_or(|it| !names.contains(&it))
        };
        // JavaScript lets any argument be left out, and TypeScript one that may be void.
        let may_leave = language == "JavaScript"
            || signature.text.contains("void") && language.starts_with('T');
        let is_short = !may_leave && all.iter().enumerate().any(is_left);
        let is_long = count > signature.positional.len() && !signature.takes_more;
        (is_short || is_long).then(|| {
            (format!("cannot be called with {}", counted(call.arguments.len(), "argument")), None)
        })
    };
    let fits = Vec::from_iter(item.signatures.iter().filter(|it| fault(it).is_none()));
    match item.signatures.iter().rev().find_map(fault) {
        Some((fault, remedy)) if fits.is_empty() => {
            Err((fault, remedy.unwrap_or_else(|| "Call it as it is declared.".to_owned())))
        }
        _ => Ok(fits),
    }
}
