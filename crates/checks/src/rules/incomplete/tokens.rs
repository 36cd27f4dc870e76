//! What stands around a piece of code.

use afterpass_index::Document;
use afterpass_syntax::Span;

/// The text of the token with that number, or nothing.
pub fn text_at(document: &Document, index: Option<usize>) -> &str {
    let token = index.and_then(|index| document.facts.tokens.get(index));
    token.map_or("", |token| document.slice(token.span))
}

/// The token before `span`; 1 is the nearest.
pub fn before(document: &Document, span: Span, distance: usize) -> &str {
    text_at(document, document.facts.token_range(span).start.checked_sub(distance))
}

/// The token after `span`; 1 is the nearest.
pub fn after(document: &Document, span: Span, distance: usize) -> &str {
    text_at(document, Some(document.facts.token_range(span).end + distance - 1))
}

pub fn texts_in(document: &Document, span: Span) -> impl Iterator<Item = &str> {
    document.facts.tokens_in(span).iter().map(|token| document.slice(token.span))
}

/// A string without its prefix and quotes.
pub fn unquoted(literal: &str) -> &str {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    let Some(start) = literal.find(QUOTES) else { return literal };
    literal[start..].trim_end_matches('#').trim_matches(char::from(literal.as_bytes()[start]))
}
