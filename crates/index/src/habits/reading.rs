//! A file's tokens and definitions, as an outline has them: other files are not parsed further.

use std::ops::Range;

use afterpass_syntax::{Definition, DefinitionKind, Family, Span, Token, TokenClass};

use super::{Sighting, Topic};
use crate::Document;

/// No path, and no head of a definition, is read further.
const LONGEST_PATH: usize = 8;
const LONGEST_HEAD: usize = 400;

pub(super) struct Reading<'a> {
    pub document: &'a Document,
    pub family: Family,
    pub tokens: &'a [Token],
    pub seen: Vec<Sighting>,
}

/// A definition, with what stands in its head.
pub(super) struct Shape<'a> {
    pub definition: &'a Definition,
    pub name: &'a str,
    /// Each with its qualifiers.
    pub annotations: Vec<Vec<&'a str>>,
    pub supertypes: Vec<&'a str>,
    /// The tokens after the name and before the body.
    pub signature: Range<usize>,
}

impl Shape<'_> {
    pub fn is_type(&self) -> bool {
        self.definition.kind == DefinitionKind::Type
    }

    pub fn annotation_names(&self) -> impl Iterator<Item = &str> {
        self.annotations.iter().filter_map(|path| path.last().copied())
    }
}

pub(super) fn is_capital(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

impl<'a> Reading<'a> {
    pub fn of(document: &'a Document) -> Option<Self> {
        let (family, tokens) = (document.language?.family, &document.facts.tokens);
        Some(Self { document, family, tokens, seen: Vec::new() })
    }

    pub fn see(&mut self, topic: Topic, group: &str, value: &str, span: Span) {
        let in_test = self.family == Family::Rust && self.document.facts.in_test_code(span);
        self.seen.push(Sighting { topic, group: group.into(), value: value.into(), span, in_test });
    }

    /// Empty past either end.
    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| self.document.slice(token.span))
    }

    pub fn before(&self, at: usize) -> &'a str {
        self.text(at.wrapping_sub(1))
    }

    pub fn is(&self, at: usize, class: TokenClass) -> bool {
        self.tokens.get(at).is_some_and(|token| token.class == class)
    }

    pub fn is_name(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(Token::is_name)
    }

    /// The names of `a.b::c` that starts there, and the token after it.
    pub fn path(&self, mut at: usize) -> (Vec<&'a str>, usize) {
        let mut names = Vec::new();
        while self.is_name(at) {
            names.push(self.text(at));
            if names.len() == LONGEST_PATH || !matches!(self.text(at + 1), "." | "::") {
                return (names, at + 1);
            }
            at += 2;
        }
        (names, at)
    }

    /// The token after the bracket that closes the one at `open`.
    pub fn closed(&self, open: usize) -> usize {
        let mut depth = 0;
        for at in open..self.tokens.len().min(open + LONGEST_HEAD) {
            depth += self.nesting(at);
            if depth <= 0 {
                return at + 1;
            }
        }
        self.tokens.len().min(open + LONGEST_HEAD)
    }

    pub fn nesting(&self, at: usize) -> i32 {
        match self.text(at) {
            "(" | "[" | "{" | "${" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }

    pub fn line(&self, at: usize) -> u32 {
        self.tokens.get(at).map_or(0, |token| self.document.line_of(token.span))
    }

    pub fn span(&self, tokens: Range<usize>) -> Span {
        self.document
            .span_of_tokens(tokens.start..tokens.end.clamp(tokens.start + 1, self.tokens.len()))
    }

    /// One for each definition, in their order.
    pub fn shapes(&self) -> Vec<Shape<'a>> {
        let facts = &self.document.facts;
        let shape = |definition: &'a Definition| {
            let name = facts.token_range(definition.name);
            let end = definition.body.map_or(definition.span.end, |body| body.start);
            let end = facts.token_range(Span { start: definition.name.end, end }).end;
            let signature = name.end..end.clamp(name.end, name.end + LONGEST_HEAD);
            let is_type = definition.kind == DefinitionKind::Type;
            Shape {
                definition,
                name: self.document.slice(definition.name),
                annotations: self.annotations(self.head_start(definition)..name.start),
                supertypes: if is_type { self.supertypes(signature.clone()) } else { Vec::new() },
                signature,
            }
        };
        facts.definitions.iter().map(shape).collect()
    }

    /// TypeScript's decorators stand before the span of what they decorate.
    fn head_start(&self, definition: &Definition) -> usize {
        let start = self.document.facts.token_range(definition.span).start;
        if self.family != Family::JavaScript {
            return start;
        }
        let (mut depth, mut first) = (0, start);
        for at in (start.saturating_sub(LONGEST_HEAD)..start).rev() {
            match self.text(at) {
                "@" if depth == 0 => first = at,
                ")" => depth += 1,
                "(" if depth > 0 => depth -= 1,
                "." | "export" | "default" => {}
                _ if depth > 0 || self.is_name(at) => {}
                _ => break,
            }
        }
        first
    }

    fn annotations(&self, head: Range<usize>) -> Vec<Vec<&'a str>> {
        let (mut found, mut at) = (Vec::new(), head.start);
        while at < head.end {
            let is_attribute = self.text(at) == "#" && self.text(at + 1) == "[";
            if self.text(at) != "@" && !is_attribute {
                at += 1;
                continue;
            }
            let (path, next) = self.path(at + 1 + usize::from(is_attribute));
            at = if self.text(next) == "(" { self.closed(next) } else { next };
            match path[..] {
                [] => {}
                ["derive"] => {
                    let derived =
                        (next..at).filter(|&it| self.is_name(it) && is_capital(self.text(it)));
                    found.extend(derived.map(|it| vec![self.text(it)]));
                }
                _ => found.push(path),
            }
        }
        found
    }

    fn supertypes(&self, signature: Range<usize>) -> Vec<&'a str> {
        let wanted = i32::from(self.family == Family::Python);
        let (mut depth, mut has_begun, mut found) = (0, wanted == 1, Vec::new());
        for at in signature.filter(|_| !matches!(self.family, Family::Go | Family::Rust)) {
            match self.text(at) {
                "<" => depth += 1,
                ">" => depth -= 1,
                "extends" | "implements" | ":" if depth == 0 => has_begun = true,
                "permits" | "where" => break,
                name if has_begun && depth == wanted && is_capital(name) && self.is_name(at) => {
                    found.extend(
                        (self.text(at + 1) != "." && self.before(at) != "=").then_some(name),
                    );
                }
                _ => depth += self.nesting(at),
            }
        }
        found
    }
}
