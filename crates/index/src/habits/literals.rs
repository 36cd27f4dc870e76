//! Constants with their values, and which texts are translated.

use afterpass_syntax::{DefinitionKind, Family, Names, Span, Token, TokenClass, hash_text};

use super::Topic;
use super::reading::Reading;
use crate::Document;

pub const TRANSLATED: &str = "translated";
const TRANSLATORS: Names =
    Names("t $t _ tr __ gettext gettext_lazy ugettext lazy_gettext translate stringResource");
const LONGEST: usize = 80;

/// What the string, number or product of numbers that starts at that token says, in one spelling,
/// if it is worth a name.
pub fn literal_at(document: &Document, at: usize) -> Option<(String, Span)> {
    let token = document.facts.tokens.get(at)?;
    let product = (token.class == TokenClass::Literal).then(|| product(document, at)).flatten();
    product.or_else(|| Some((literal_value(document, token)?, token.span)))
}

/// As in `60 * 60` and `8 * (1 << 10)`.
fn product(document: &Document, start: usize) -> Option<(String, Span)> {
    let tokens = &document.facts.tokens;
    let text = |at: usize| tokens.get(at).map_or("", |it| document.slice(it.span));
    let number = |at| text(at).trim_end_matches('L').replace('_', "").parse::<u64>().ok();
    let shift = |at: usize| {
        let by = number(at + 2).filter(|_| text(at + 1) == "<<")?;
        number(at)?.checked_shl(by.try_into().ok()?)
    };
    let factor = |at: usize| match text(at) {
        "(" => Some((shift(at + 1).filter(|_| text(at + 4) == ")")?, at + 5)),
        _ => Some((number(at)?, at + 1)),
    };
    if text(start + 1) != "*" || matches!(text(start.wrapping_sub(1)), "*" | "/" | "%" | "**") {
        return None;
    }
    let (mut value, mut end) = factor(start)?;
    while let Some((next, after)) = (text(end) == "*").then(|| factor(end + 1)).flatten() {
        (value, end) = (value.checked_mul(next)?, after);
    }
    (end > start + 1).then(|| (value.to_string(), document.span_of_tokens(start..end)))
}

fn literal_value(document: &Document, token: &Token) -> Option<String> {
    let text = Some(document.slice(token.span)).filter(|it| it.len() <= LONGEST)?;
    match token.class {
        TokenClass::Text => {
            let inner = text.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
            let is_plain =
                !inner.contains(['\\', '"', '$']) && inner.contains(char::is_alphanumeric);
            (inner.len() >= 3 && is_plain).then(|| format!("\"{inner}\""))
        }
        TokenClass::Literal
            if text.len() > 1 && text.starts_with(|it: char| it.is_ascii_digit()) =>
        {
            let number = text.trim_end_matches('L').replace('_', "");
            (number.len() > 1 && !matches!(&*number, "0.0" | "1.0" | "10" | "100" | "1000"))
                .then_some(number)
        }
        _ => None,
    }
}

/// The key under which a file mentions that value.
pub fn literal_key(value: &str) -> u32 {
    hash_text(value).rotate_left(7) ^ 0x6c69_7465
}

pub(super) fn read(reading: &mut Reading) {
    let has_markup = reading.family == Family::JavaScript
        && reading.document.language.is_some_and(|it| it.name != "TypeScript");
    for at in 1..reading.tokens.len() {
        let text = reading.text(at);
        match reading.tokens[at].class {
            TokenClass::Text | TokenClass::Literal => {
                constant(reading, at);
                let is_prose = text.contains(' ')
                    && text
                        .trim_start_matches(['f', '"', '\'', '`'])
                        .starts_with(char::is_uppercase);
                if is_prose {
                    shown(reading, at, "plain");
                }
            }
            TokenClass::Syntax if has_markup && text == ">" => markup(reading, at),
            TokenClass::Syntax
                if text == "("
                    && reading.is(at + 1, TokenClass::Text)
                    && TRANSLATORS.has(reading.before(at)) =>
            {
                let qualifiers =
                    (1..).take_while(|step| reading.text(at.wrapping_sub(2 * step)) == ".").count();
                shown(reading, (at - 1).saturating_sub(2 * qualifiers), TRANSLATED);
            }
            _ => {}
        }
    }
}

fn constant(reading: &mut Reading, at: usize) {
    let literal = (reading.before(at) == "=").then(|| literal_at(reading.document, at));
    let Some((value, span)) = literal.flatten() else { return };
    let (token, facts) = (&reading.tokens[at], &reading.document.facts);
    let end = facts.token_range(span).end;
    if reading.line(end) == reading.line(at) && !matches!(reading.text(end), "as" | "}") {
        return;
    }
    let is_loud = |&it: &usize| {
        let name = reading.text(it);
        reading.is_name(it) && name.len() > 2 && !name.contains(char::is_lowercase)
    };
    let name = match facts.enclosing(token.span).next() {
        Some(holder) if holder.is_callable() => None,
        Some(holder) if holder.kind == DefinitionKind::Value && reading.family == Family::Go => {
            let is_variable = reading.document.text.line(reading.line(at)).starts_with("var ");
            Some(holder.name).filter(|_| !is_variable && holder.body == Some(span))
        }
        // Python has no word for a constant, and a table of paths is often in lower case.
        None if reading.family == Family::Python && value.starts_with("\"/") => {
            reading.tokens.get(at.wrapping_sub(2)).map(|it| it.span)
        }
        Some(holder)
            if holder.kind == DefinitionKind::Value
                && holder.parent.is_none()
                && reading.family == Family::Python
                && value.starts_with("\"/") =>
        {
            Some(holder.name)
        }
        _ => {
            let on_line =
                (0..at).rev().take(8).take_while(|&it| reading.line(it) == reading.line(at));
            on_line.filter(is_loud).last().map(|it| reading.tokens[it].span)
        }
    };
    if let Some(name) = name {
        reading.see(Topic::Constant, &value, reading.document.slice(name), name);
    }
}

/// For a text that starts there, by the call, key or attribute that gets it.
fn shown(reading: &mut Reading, start: usize, value: &str) {
    let opening = start.wrapping_sub(1 + usize::from(reading.before(start) == "{"));
    let group = match reading.text(opening) {
        "(" | "=" | ":" if reading.is_name(opening.wrapping_sub(1)) => reading.before(opening),
        _ if value == TRANSLATED && reading.before(start) == "{" => "",
        _ => return,
    };
    if !TRANSLATORS.has(group) {
        reading.see(Topic::Text, group, value, reading.span(start..start + 1));
    }
}

/// Text between two tags is no token, so it shows as a gap.
fn markup(reading: &mut Reading, at: usize) {
    let Some(next) =
        reading.tokens.get(at + 1).filter(|_| matches!(reading.text(at + 1), "<" | "</" | "{"))
    else {
        return;
    };
    let gap = Span { start: reading.tokens[at].span.end, end: next.span.start };
    let words = reading.document.slice(gap);
    let is_text = words.chars().filter(|it| it.is_alphabetic()).count() > 2
        && !words.trim().starts_with('&')
        && reading.document.facts.comments_in(gap).is_empty();
    if is_text {
        let start = gap.end - words.trim_start().len() as u32;
        reading.see(
            Topic::Text,
            "",
            "plain",
            Span { start, end: start + words.trim().len() as u32 },
        );
    }
}
