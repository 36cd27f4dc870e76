//! Pieces of sentences.

const LONGEST_EXCERPT: usize = 48;
const LISTED_ITEMS: usize = 5;

/// "1 line", "2 lines".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Code short enough for the middle of a sentence.
pub fn excerpt(code: &str) -> String {
    let flat = code.split_whitespace().collect::<Vec<_>>().join(" ").replace(" .", ".");
    match flat.char_indices().nth(LONGEST_EXCERPT) {
        Some((end, _)) => format!("{}…", &flat[..end]),
        None => flat,
    }
}

/// "a, b and 3 more".
pub fn listed(items: &[impl AsRef<str>]) -> String {
    let shown: Vec<&str> = items.iter().take(LISTED_ITEMS).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The lower-case words of a name in any case style.
pub fn name_parts(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lowercase = false;
    for character in name.chars() {
        if after_lowercase && character.is_uppercase() {
            spaced.push(' ');
        }
        after_lowercase = character.is_lowercase();
        spaced.extend(character.to_lowercase());
    }
    spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Whether one of the words of `name` is among `wanted`.
pub fn has_part(name: &str, wanted: afterpass_syntax::Names) -> bool {
    name_parts(name).iter().any(|part| wanted.has(part))
}
