//! Command lines that an editor gives to a shell.

use super::COPY;
use super::checkout::Checkout;
use crate::results::pattern;

/// `shell` is the program and flags that the configuration asks for, if any.
pub(super) fn command(checkout: Checkout, shell: Vec<String>, line: &str) -> Vec<String> {
    if shell.is_empty()
        && let Some(words) = plain_words(line)
    {
        return words;
    }
    let mut command = if shell.is_empty() { vec![usual(checkout).to_owned()] } else { shell };
    if !command.iter().any(|flag| pattern!(r"^-\w*c$").is_match(flag)) {
        command.push("-c".to_owned());
    }
    command.push(with_quoted_copy(line));
    command
}

pub(super) fn usual(checkout: Checkout) -> &'static str {
    if checkout.environment.find_program("bash", "/".as_ref()).is_some() { "bash" } else { "sh" }
}

/// The words of a line that only starts a well-known tool, which can then be recognised.
pub(super) fn plain_words(line: &str) -> Option<Vec<String>> {
    let tool = pattern!(
        r"^\s*(\S*/)?(bun|cargo|go|gradlew?|mvnw?|node|np[mx]|pnpm|poetry|pytest|python[\d.]*|uv|yarn)\s"
    );
    let is_plain = pattern!(r#"^([\w \t=:,./@%+-]|'[^']*'|"[^"$`\\]*")*$"#);
    let bare = line.trim().replace(COPY, "/");
    (tool.is_match(&bare) && is_plain.is_match(&bare)).then(|| shlex::split(line))?
}

/// The copy's path may hold spaces or quotes, so the shell takes it from a variable.
fn with_quoted_copy(line: &str) -> String {
    let mut parts = line.split(COPY).peekable();
    let (mut quoted, mut open) = (String::new(), None);
    while let Some(part) = parts.next() {
        let mut characters = part.chars();
        while let Some(character) = characters.next() {
            match (open, character) {
                (None | Some('"'), '\\') => drop(characters.next()),
                (None, '"' | '\'') => open = Some(character),
                (Some(quote), _) if quote == character => open = None,
                _ => {}
            }
        }
        quoted.push_str(part);
        quoted.push_str(match open {
            _ if parts.peek().is_none() => "",
            None => "\"$AFTERPASS_COPY\"",
            Some('"') => "${AFTERPASS_COPY}",
            Some(_) => "'\"$AFTERPASS_COPY\"'",
        });
    }
    quoted
}

/// One word that a shell leaves as it is.
pub(super) fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
