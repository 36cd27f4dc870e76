//! A file's tokens with their nesting, for code that no grammar takes apart: the arguments of a
//! macro, a matcher chain, the condition in front of a failure.

use std::ops::Range;
use std::sync::Arc;

use afterpass_index::Document;
use afterpass_syntax::{Family, Names, Span, TokenClass};

/// Positions in [`Code`].
pub type Words = Range<usize>;

const OPENS_INDENTED_BLOCK: Names =
    Names("if elif else for while try except finally with def class async match case");
const CONTINUES_A_STATEMENT: Names = Names("else catch finally in instanceof as throws extends");

struct Word {
    span: Span,
    class: TokenClass,
    follows_comma: bool,
    starts_statement: bool,
    /// The bracket, or the colon of an indented block, that it stands in.
    parent: Option<u32>,
    /// The position after it, and after all that it opens.
    next: u32,
}

pub struct Code {
    pub document: Arc<Document>,
    pub family: Family,
    pub is_kotlin: bool,
    words: Vec<Word>,
}

impl Code {
    pub fn new(document: &Arc<Document>) -> Option<Self> {
        let language = document.language?;
        let mut code = Self {
            document: document.clone(),
            family: language.family,
            is_kotlin: language.name == "Kotlin",
            words: Vec::with_capacity(document.facts.tokens.len()),
        };
        code.read(document, language.dialect.indentation_matters);
        Some(code)
    }

    fn read(&mut self, document: &Document, is_indented: bool) {
        // With the indentation of its header, if it is an indented block.
        let mut open: Vec<(usize, Option<usize>)> = Vec::new();
        let (mut end, mut header) = (0, None);
        for token in &document.facts.tokens {
            // Names interpolated in a string.
            if token.span.start < end {
                continue;
            }
            let gap = document.slice(Span { start: end, end: token.span.start });
            let (at, text) = (self.words.len(), document.slice(token.span));
            end = token.span.end;
            let lead = gap.trim_start();
            let is_new_line = gap.contains('\n') && !lead.starts_with('\\');
            let is_bracketed = open.last().is_some_and(|&(opener, indentation)| {
                indentation.is_none() && (is_indented || self.text(opener) != "{")
            });
            let follows_opener = open.last().is_some_and(|&(opener, _)| opener + 1 == at);
            let follows_comma =
                lead.starts_with(',') || lead.starts_with("/*") && lead.trim_end().ends_with(',');
            let starts_statement = at == 0
                || lead.starts_with(';')
                || !is_bracketed
                    && (follows_opener
                        || is_new_line
                            && (is_indented || self.may_break_before(text, token.class)));
            if is_indented && starts_statement {
                let indentation = gap.rsplit('\n').next().map_or(0, str::len);
                let is_over = |block: &mut (usize, Option<usize>)| {
                    is_new_line && block.1.is_some_and(|header| header >= indentation)
                };
                while let Some((opener, _)) = open.pop_if(is_over) {
                    self.words[opener].next = at as u32;
                }
                header = OPENS_INDENTED_BLOCK.has(text).then_some(indentation);
            }
            let is_syntax = token.class == TokenClass::Syntax;
            let is_closer = is_syntax && matches!(text, ")" | "]" | "}");
            self.words.push(Word {
                span: token.span,
                class: token.class,
                follows_comma,
                starts_statement: starts_statement && !is_closer,
                parent: open.last().map(|&(opener, _)| opener as u32),
                next: at as u32 + 1,
            });
            if is_closer {
                if let Some((opener, _)) = open.pop_if(|block| block.1.is_none()) {
                    self.words[opener].next = at as u32 + 1;
                }
            } else if is_syntax && matches!(text, "(" | "[" | "{") {
                open.push((at, None));
            } else if text == ":" && !is_bracketed && header.is_some() {
                open.push((at, header.take()));
            }
        }
        for (opener, _) in open {
            self.words[opener].next = self.words.len() as u32;
        }
    }

    /// Whether a line break between the last word and this one ends a statement.
    fn may_break_before(&self, text: &str, class: TokenClass) -> bool {
        let last = self.words.len() - 1;
        let previous = self.text(last);
        let opener = self.parent(last).filter(|_| previous == ")");
        let is_complete = match self.words[last].class {
            _ if opener.is_some_and(|it| self.before(it, 1) == "if") => false,
            TokenClass::Syntax => {
                matches!(previous, ")" | "]" | "}" | "++" | "--" | "!!" | "!" | ">" | "?")
                    || matches!(previous, "return" | "break" | "continue" | "this" | "class")
            }
            _ => !(self.is_kotlin && previous.starts_with("should")),
        };
        let is_start = class != TokenClass::Syntax
            || matches!(text, "@" | "#" | "(" | "*")
            || text.starts_with(char::is_alphabetic) && !CONTINUES_A_STATEMENT.has(text);
        is_complete && is_start
    }

    pub fn all(&self) -> Words {
        0..self.words.len()
    }

    /// Empty past the end.
    pub fn text(&self, at: usize) -> &str {
        self.words.get(at).map_or("", |word| self.document.slice(word.span))
    }

    /// The word `distance` before `at`, or nothing.
    pub fn before(&self, at: usize, distance: usize) -> &str {
        at.checked_sub(distance).map_or("", |at| self.text(at))
    }

    fn class(&self, at: usize) -> TokenClass {
        self.words.get(at).map_or(TokenClass::Syntax, |word| word.class)
    }

    pub fn is_name(&self, at: usize) -> bool {
        matches!(self.class(at), TokenClass::Name | TokenClass::Member)
    }

    pub fn is_string(&self, at: usize) -> bool {
        self.class(at) == TokenClass::Text
    }

    /// A string too.
    pub fn is_literal(&self, at: usize) -> bool {
        matches!(self.class(at), TokenClass::Text | TokenClass::Literal)
    }

    /// A name that does not follow a dot.
    pub fn is_root(&self, at: usize) -> bool {
        !matches!(self.before(at, 1), "." | "?." | "::")
            && (self.is_name(at) || matches!(self.text(at), "this" | "self" | "super"))
    }

    pub fn starts_statement(&self, at: usize) -> bool {
        self.words.get(at).is_none_or(|word| word.starts_statement)
    }

    /// Whether it goes on with the expression of the word before it.
    pub fn is_attached(&self, at: usize) -> bool {
        self.words.get(at).is_some_and(|word| !word.starts_statement && !word.follows_comma)
    }

    pub fn parent(&self, at: usize) -> Option<usize> {
        self.words.get(at)?.parent.map(|parent| parent as usize)
    }

    /// The position after `at`, and after all that it opens.
    pub fn next(&self, at: usize) -> usize {
        self.words.get(at).map_or(at + 1, |word| word.next as usize)
    }

    /// What a bracket or a block's colon holds.
    pub fn inside(&self, opener: usize) -> Words {
        let closer = usize::from(self.text(opener) != ":");
        opener + 1..(self.next(opener) - closer).max(opener + 1)
    }

    /// The words that are in no bracket of `words`.
    pub fn outermost(&self, words: Words) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(words.start), |&at| Some(self.next(at)))
            .take_while(move |&at| at < words.end)
    }

    /// Splits at commas.
    pub fn items(&self, words: Words) -> Vec<Words> {
        let starts = self.outermost(words.clone());
        let starts = starts.filter(|&at| {
            at == words.start || self.words.get(at).is_some_and(|word| word.follows_comma)
        });
        let bounds: Vec<usize> = starts.chain([words.end]).collect();
        bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// The statement, or the item of a list, that holds `at`.
    pub fn statement(&self, at: usize) -> Words {
        let parent = self.parent(at);
        let block = parent.map_or(self.all(), |parent| self.inside(parent));
        let is_listed = parent.is_some_and(|it| matches!(self.text(it), "(" | "["));
        let is_start = |&it: &usize| {
            self.words.get(it).is_some_and(|word| {
                self.parent(it) == parent
                    && (word.starts_statement || is_listed && word.follows_comma)
            })
        };
        let start = (block.start..=at).rfind(is_start).unwrap_or(block.start);
        start..self.outermost(self.next(at)..block.end).find(is_start).unwrap_or(block.end)
    }

    /// The statement that holds `at`, past all round and square brackets.
    pub fn whole_statement(&self, at: usize) -> Words {
        let outwards = std::iter::successors(Some(at), |&it| {
            self.parent(it).filter(|&it| matches!(self.text(it), "(" | "["))
        });
        self.statement(outwards.last().unwrap_or(at))
    }

    /// The `if` directly around the statement at `at`: its first word, and its condition.
    pub fn guard(&self, at: usize) -> Option<(usize, Words)> {
        let start = self.statement(at).start;
        if self.text(start) == "if" && start + 1 < at && self.next(start + 1) <= at {
            return (self.text(start + 1) == "(").then(|| (start, self.inside(start + 1)));
        }
        let block = self.parent(at).filter(|&it| matches!(self.text(it), "{" | ":"))?;
        let outer = self.parent(block);
        let mut header = (outer.unwrap_or(0)..block).rev().filter(|&it| self.parent(it) == outer);
        // In Go a statement and a semicolon may stand between the `if` and its condition.
        let mut condition = None;
        let keyword = header.find(|&it| {
            let follows_semicolon = || {
                let gap = self.words[it - 1].span.end..self.words[it].span.start;
                self.document.slice(Span { start: gap.start, end: gap.end }).contains(';')
            };
            let is_go = self.family == Family::Go && it > 0 && condition.is_none();
            if matches!(self.text(it), "if" | "elif" | "else") {
                return true;
            } else if is_go && follows_semicolon() {
                condition = Some(it);
                return false;
            }
            self.starts_statement(it)
        })?;
        matches!(self.text(keyword), "if" | "elif")
            .then(|| (keyword, self.unwrapped(condition.unwrap_or(keyword + 1)..block)))
    }

    /// Without brackets around the whole, `await` or a reference's sign.
    pub fn unwrapped(&self, mut words: Words) -> Words {
        while words.len() > 1 {
            match self.text(words.start) {
                "(" if self.next(words.start) == words.end
                    && self.items(self.inside(words.start)).len() == 1 =>
                {
                    words = self.inside(words.start);
                }
                "await" | "&" | "*" => words.start += 1,
                _ => break,
            }
        }
        words
    }

    pub fn find(&self, words: Words, wanted: Names) -> Option<usize> {
        words.into_iter().find(|&at| !self.is_string(at) && wanted.has(self.text(at)))
    }

    /// The same, outside all brackets.
    pub fn find_outermost(&self, words: Words, wanted: Names) -> Option<usize> {
        self.outermost(words).find(|&at| !self.is_string(at) && wanted.has(self.text(at)))
    }

    /// The value of `key = value` or `key: value`, at any depth.
    pub fn value_of(&self, words: Words, key: Names) -> Option<Words> {
        let is_key = |&at: &usize| matches!(self.text(at + 1), "=" | ":") && key.has(self.text(at));
        let start = words.clone().find(is_key)? + 2;
        let end = self.parent(start).map_or(words.end, |it| self.inside(it).end.min(words.end));
        self.items(start..end).into_iter().next()
    }

    /// Without spacing, and with one kind of quotes.
    pub fn joined(&self, words: Words) -> String {
        let mut joined = String::new();
        for at in words {
            if !joined.is_empty() && self.words[at].follows_comma {
                joined.push(if matches!(self.text(at), ")" | "]" | "}") { '\0' } else { ',' });
            }
            joined.push_str(self.text(at));
        }
        joined.replace('\'', "\"").replace('\0', "")
    }

    /// What a string says, roughly: escapes stay as they are.
    pub fn unquoted(&self, at: usize) -> &str {
        let text = self.text(at);
        match self.is_string(at) {
            true => {
                text.trim_start_matches(char::is_alphabetic).trim_matches(['"', '\'', '`', '#'])
            }
            false => text.trim_matches('`'),
        }
    }

    pub fn number(&self, words: Words) -> Option<f64> {
        let text = self.joined(words).replace('_', "");
        let text = text.trim_end_matches("f32").trim_end_matches("f64");
        let digits = text.trim_end_matches(['f', 'F', 'd', 'D', 'L', 'l']);
        digits.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// Whether no name decides its value.
    pub fn is_constant(&self, words: Words) -> bool {
        let is_fixed = |at| {
            let text = self.text(at);
            match self.class(at) {
                TokenClass::Text => !text.contains(['{', '$']),
                TokenClass::Syntax => {
                    !text.starts_with(char::is_alphabetic) || matches!(text, "not" | "is" | "in")
                }
                class => class == TokenClass::Literal,
            }
        };
        !words.is_empty() && words.into_iter().all(is_fixed)
    }

    pub fn span(&self, words: Words) -> Span {
        let span = |at: usize| self.words.get(at).map_or(Span::default(), |word| word.span);
        span(words.start).to(span(words.end.saturating_sub(1).max(words.start)))
    }

    pub fn source(&self, words: Words) -> &str {
        if words.is_empty() { "" } else { self.document.slice(self.span(words)) }
    }

    pub fn line(&self, at: usize) -> u32 {
        self.document.line_of(self.span(at..at + 1))
    }

    /// The words that start inside `span`.
    pub fn words_in(&self, span: Span) -> Words {
        let first_from = |offset| self.words.partition_point(|word| word.span.start < offset);
        first_from(span.start)..first_from(span.end.max(span.start))
    }
}

pub fn holds(outer: &Words, inner: &Words) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
