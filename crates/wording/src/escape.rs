//! Keeps text from the repository from acting as anything but text.

use serde::Serialize;

/// Control characters, and those that reorder or break the line around them.
pub fn is_active(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// For one line of a terminal.
pub fn plain(text: &str) -> String {
    escape_active(text, &[])
}

/// Keeps line ends and tabs.
pub fn plain_lines(text: &str) -> String {
    escape_active(&text.replace("\r\n", "\n"), &['\n', '\t'])
}

fn escape_active(text: &str, kept: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_active(character) && !kept.contains(&character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// JSON may hold some active characters raw, but it is often printed to a terminal.
pub fn json(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("answers arrive as JSON");
    let mut escaped = String::with_capacity(json.len() + 1);
    for character in json.chars().chain(['\n']) {
        if is_active(character) && character != '\n' {
            escaped.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            escaped.push(character);
        }
    }
    // GitHub's runner would take that for a command, anywhere in a line.
    escaped.replace("##[", "#\\u0023[")
}

/// A word joiner keeps GitHub's runner from taking any of the text for a command.
pub fn no_workflow_commands(text: &str) -> String {
    let lines = text.split_inclusive('\n').map(|line| match line.trim_start().starts_with("::") {
        true => line.replacen("::", ":\u{2060}:", 1),
        false => line.to_owned(),
    });
    String::from_iter(lines).replace("##[", "#\u{2060}#[")
}

/// One word of a command that the reader may paste into a shell.
pub fn shell_word(word: &str) -> String {
    let word = plain(word);
    shlex::try_quote(&word).map_or_else(|_| word.clone(), Into::into)
}

/// A sentence as Markdown. Its `code spans` stay, since nothing inside one is active.
pub fn markdown_text(text: &str) -> String {
    let text = plain(text.trim());
    let parts: Vec<&str> = text.split('`').collect();
    if parts.len().is_multiple_of(2) || text.contains("``") {
        return markdown_literal(&text);
    }
    let spans = parts.iter().enumerate();
    spans
        .map(|(n, part)| if n % 2 == 1 { format!("`{part}`") } else { markdown_literal(part) })
        .collect()
}

fn markdown_literal(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (offset, character) in text.char_indices() {
        let before = &text[..offset];
        let starts_a_list = match character {
            '-' | '+' | '=' => before.is_empty(),
            '.' | ')' => !before.is_empty() && before.bytes().all(|byte| byte.is_ascii_digit()),
            _ => false,
        };
        if starts_a_list || "\\`*_[]<>#|&~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
        // A word joiner keeps a forge from making a mention, a reference or a link of it.
        let starts_a_link = (character == ':' && text[offset..].starts_with("://"))
            || (character == '.' && before.ends_with("www"));
        if starts_a_link || matches!(character, '@' | '#') {
            escaped.push_str("&#8288;");
        }
    }
    escaped
}

pub fn markdown_code(text: &str) -> String {
    let text = plain(text);
    let ticks = "`".repeat(longest_backticks(&text) + 1);
    let pad = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

pub fn markdown_block(language: &str, text: &str) -> String {
    let text = plain_lines(text);
    let fence = "`".repeat(longest_backticks(&text).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end_matches('\n'))
}

fn longest_backticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_escapes_become_visible() {
        assert_eq!(plain("a\x1b[2J\r\n\u{9b}\u{202e}é"), r"a\u{1b}[2J\r\n\u{9b}\u{202e}é");
        assert_eq!(plain_lines("a\tb\r\nc\rd\n"), "a\tb\nc\\rd\n");
        assert_eq!(json(&"\x1b\u{9b}"), "\"\\u001b\\u009b\"\n");
    }

    #[test]
    fn markup_stays_text() {
        assert_eq!(markdown_text("`a_b` <img> [x](y) @z"), r"`a_b` \<img\> \[x\](y) @&#8288;z");
        assert_eq!(markdown_text("1. `a` `<b>"), r"1\. \`a\` \`\<b\>");
        assert_eq!(markdown_code("a`b"), "`` a`b ``");
        assert_eq!(markdown_block("", "```\nx\n"), "````\n```\nx\n````");
    }
}
