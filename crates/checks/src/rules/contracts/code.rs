//! Calls, annotations and their arguments as they are written, from tokens alone.

use std::ops::Range;

use afterpass_index::Document;
use afterpass_syntax::{Span, Token, TokenClass};

/// Positions in [`Code`].
pub type Tokens = Range<usize>;

pub struct Code<'a> {
    pub document: &'a Document,
    /// Without the names inside strings.
    tokens: Vec<Token>,
    /// For a bracket, the position of the other one; else its own.
    partners: Vec<usize>,
}

impl<'a> Code<'a> {
    pub fn of(document: &'a Document) -> Self {
        Self::within(document, Span { start: 0, end: u32::MAX })
    }

    pub fn within(document: &'a Document, span: Span) -> Self {
        let (mut tokens, mut partners, mut open) = (Vec::<Token>::new(), Vec::new(), Vec::new());
        for token in document.facts.tokens_in(span) {
            if tokens.last().is_some_and(|last| token.span.start < last.span.end) {
                continue;
            }
            let at = tokens.len();
            tokens.push(*token);
            partners.push(at);
            match document.slice(token.span) {
                "(" | "[" | "{" => open.push(at),
                ")" | "]" | "}" => {
                    let opening = open.pop().unwrap_or(at);
                    partners.swap(opening, at);
                }
                _ => {}
            }
        }
        Self { document, tokens, partners }
    }

    pub fn all(&self) -> Tokens {
        0..self.tokens.len()
    }

    /// Empty past the end.
    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| self.document.slice(token.span))
    }

    /// The text `steps` tokens before `at`; empty before the start.
    pub fn before(&self, at: usize, steps: usize) -> &'a str {
        at.checked_sub(steps).map_or("", |at| self.text(at))
    }

    pub fn is_name(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(Token::is_name)
    }

    pub fn span(&self, at: usize) -> Span {
        self.tokens.get(at).map(|token| token.span).unwrap_or_default()
    }

    pub fn partner(&self, at: usize) -> usize {
        self.partners.get(at).copied().unwrap_or(at)
    }

    /// The bracket that opens the arguments of the name at `at`, past any type arguments.
    pub fn opening(&self, at: usize) -> Option<usize> {
        const LONGEST_TYPE: usize = 80;
        match self.text(at + 1) {
            "(" => Some(at + 1),
            "<" => {
                let mut depth = 0;
                let closing = (at + 1..at + LONGEST_TYPE).find(|&it| {
                    depth += i32::from(self.text(it) == "<") - i32::from(self.text(it) == ">");
                    depth == 0
                });
                closing.map(|it| it + 1).filter(|&it| self.text(it) == "(")
            }
            _ => None,
        }
    }

    /// What the commas separate inside the bracket at `opening`.
    pub fn arguments(&self, opening: usize) -> Vec<Tokens> {
        let (mut found, mut start, mut at) = (Vec::new(), opening + 1, opening + 1);
        while at < self.partner(opening) {
            at = self.partner(at).max(at) + 1;
            if at >= self.partner(opening) || self.has_comma_before(at) {
                found.push(std::mem::replace(&mut start, at)..at);
            }
        }
        found
    }

    fn has_comma_before(&self, at: usize) -> bool {
        let gap = Span { start: self.span(at - 1).end, end: self.span(at).start };
        let commas = |span: Span| self.document.slice(span).matches(',').count();
        let comments = self.document.facts.comments_in(gap).iter();
        commas(gap) > comments.map(|comment| commas(comment.span)).sum()
    }

    /// The name of `name = value` or `name: value`.
    pub fn label(&self, argument: &Tokens) -> Option<&'a str> {
        let is_labelled = argument.len() > 2 && matches!(self.text(argument.start + 1), "=" | ":");
        is_labelled.then(|| self.text(argument.start).trim_matches(['"', '\'']))
    }

    /// The value of the argument with one of these names, also inside an object literal.
    pub fn named(&self, arguments: &[Tokens], names: &[&str]) -> Option<Tokens> {
        arguments.iter().find_map(|argument| match self.label(argument) {
            Some(label) => names.contains(&label).then(|| argument.start + 2..argument.end),
            None if self.text(argument.start) == "{" => {
                let members = self.arguments(argument.start);
                let mut labelled = members.into_iter().filter(|it| self.label(it).is_some());
                labelled.find_map(|member| self.named(&[member], names))
            }
            None => None,
        })
    }

    /// The first argument if it has no name, else the one with one of these names.
    pub fn first_or_named(&self, arguments: &[Tokens], names: &[&str]) -> Option<Tokens> {
        let first = arguments.first().filter(|it| self.label(it).is_none());
        first.cloned().or_else(|| self.named(arguments, names))
    }

    /// The content of the string literal at `at`.
    pub fn string(&self, at: usize) -> Option<&'a str> {
        let token = self.tokens.get(at).filter(|token| token.class == TokenClass::Text)?;
        Some(self.document.slice(content(self.document, token.span)))
    }

    pub fn strings(&self, tokens: Tokens) -> impl Iterator<Item = &'a str> {
        tokens.filter_map(|at| self.string(at))
    }

    pub fn has(&self, mut tokens: Tokens, word: &str) -> bool {
        tokens.any(|at| self.text(at) == word)
    }

    /// The value of literals and this file's constants, joined by `+`.
    pub fn constant(&self, tokens: Tokens) -> Option<String> {
        self.constant_within(tokens, 4)
    }

    fn constant_within(&self, tokens: Tokens, hops: u32) -> Option<String> {
        let piece = |at: usize| match (self.string(at), self.text(at)) {
            (Some(text), whole) => {
                let is_template = text.contains("${") || whole.starts_with('f');
                (!is_template).then(|| text.to_owned())
            }
            (_, "+" | "." | "::" | "&") => Some(String::new()),
            _ if matches!(self.text(at + 1), "." | "::") => Some(String::new()),
            (_, name) if self.is_name(at) && hops > 0 => self.value_of(name, hops - 1),
            _ => None,
        };
        tokens.map(piece).collect()
    }

    fn value_of(&self, name: &str, hops: u32) -> Option<String> {
        let defined = self.document.definitions_named(name).next()?;
        let code = Code::within(self.document, defined.span);
        let equals = code.all().find(|&at| code.text(at) == "=")?;
        code.constant_within(equals + 1..code.all().end, hops)
    }
}

/// A string literal without its prefix and quotes.
pub fn content(document: &Document, literal: Span) -> Span {
    let text = document.slice(literal);
    let Some(opening) = text.find(['"', '\'', '`']) else { return literal };
    let quote = text.as_bytes()[opening];
    let run = text[opening..].bytes().take_while(|&it| it == quote).count();
    let quotes = if run >= 3 && text.len() >= opening + 6 { 3 } else { 1 };
    let start = literal.start as usize + opening + quotes;
    let end = literal.start as usize + text.trim_end_matches('#').len();
    Span::new(start, end.saturating_sub(quotes).max(start))
}
