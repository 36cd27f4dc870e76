//! What a mistyped name was meant to be.

/// The known name closest to `typed`, if any is close.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let tolerance = (typed.chars().count() / 3).max(1);
    let distance = |name: &str| {
        let edits = strsim::damerau_levenshtein(&typed, &name.to_lowercase());
        let shares_start =
            typed.len() >= 3 && (name.starts_with(&typed) || typed.starts_with(name));
        if shares_start { edits.min(tolerance) } else { edits }
    };
    let scored = known.into_iter().map(|name| (distance(name), name));
    scored.filter(|&(edits, _)| edits <= tolerance).min().map(|(_, name)| name)
}

/// The remedy for a name that is none of `known`.
pub fn spelling_advice(unknown: &str, known: &[&str]) -> String {
    match nearest(unknown, known.iter().copied()) {
        Some(name) => format!("Did you mean `{name}`?"),
        None => format!("Use one of: {}.", known.join(", ")),
    }
}
