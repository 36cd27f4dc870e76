//! Names joined by dots, each with what follows it: `expect(total).not.toBe(0)`.

use afterpass_syntax::{Family, Names};

use super::{Code, Words};

/// Type arguments are never longer; a `<` that is not closed by then is a comparison.
const LONGEST_TYPE: usize = 40;

#[derive(Clone, Default)]
pub struct Link {
    pub name: usize,
    /// What each pair of round brackets after it holds. `each(rows)(title, body)` has two.
    pub calls: Vec<Words>,
    pub types: Option<Words>,
    /// A Kotlin lambda after the brackets.
    pub block: Option<Words>,
}

impl Link {
    pub fn is_called(&self) -> bool {
        !self.calls.is_empty() || self.block.is_some()
    }
}

pub struct Chain<'a> {
    pub code: &'a Code,
    /// Never empty.
    pub links: Vec<Link>,
    pub words: Words,
}

impl Code {
    /// The chain that starts with the word at `start`.
    pub fn chain(&self, start: usize) -> Chain<'_> {
        let (mut links, mut at) = (Vec::new(), start);
        loop {
            let mut link = Link { name: at, ..Link::default() };
            at = self.read_suffixes(&mut link);
            links.push(link);
            let is_word =
                self.text(at + 1).starts_with(|c: char| c.is_alphabetic() || "_`#$".contains(c));
            if !matches!(self.text(at), "." | "?." | "::") || !is_word {
                return Chain { code: self, links, words: start..at };
            }
            at += 1;
        }
    }

    /// All chains that start in `words`, outer ones first.
    pub fn chains(&self, words: Words) -> impl Iterator<Item = Chain<'_>> {
        words.filter(|&at| self.is_root(at)).map(|at| self.chain(at))
    }

    /// The chain that `words` are, if they are one.
    pub fn as_chain(&self, words: Words) -> Option<Chain<'_>> {
        let is_start =
            !words.is_empty() && (self.is_root(words.start) || self.is_string(words.start));
        is_start.then(|| self.chain(words.start)).filter(|chain| chain.words.end >= words.end)
    }

    fn read_suffixes(&self, link: &mut Link) -> usize {
        let mut at = link.name + 1;
        while self.is_attached(at) {
            let is_rust = self.family == Family::Rust;
            let is_macro = is_rust && self.before(at, 1) == "!";
            let touches = self.span(at - 1..at).end == self.span(at..at + 1).start;
            match self.text(at) {
                "(" => link.calls.push(self.inside(at)),
                "[" | "{" if is_macro => link.calls.push(self.inside(at)),
                "{" if self.is_kotlin && link.block.is_none() => link.block = Some(self.inside(at)),
                "[" => {}
                "!" | "!!" if touches => {}
                "?" if is_rust => {}
                "::" if self.text(at + 1) == "<" => {}
                "<" if touches => {
                    let Some(end) = self.end_of_types(at) else { break };
                    link.types = Some(at + 1..end);
                    at = end;
                }
                text if touches && text.starts_with('`') => {}
                _ => break,
            }
            at = self.next(at);
        }
        at
    }

    fn end_of_types(&self, opener: usize) -> Option<usize> {
        let mut depth = 0;
        let end = self.outermost(opener..self.all().end).take(LONGEST_TYPE).find(|&at| {
            depth += match self.text(at) {
                "<" => 1,
                ">" => -1,
                ">>" => -2,
                _ => 0,
            };
            depth <= 0
        })?;
        matches!(self.text(end + 1), "(" | "{" | "::").then_some(end)
    }
}

impl<'a> Chain<'a> {
    /// Empty past the end.
    pub fn name(&self, link: usize) -> &'a str {
        self.links.get(link).map_or("", |link| self.code.text(link.name))
    }

    pub fn last(&self) -> usize {
        self.links.len() - 1
    }

    pub fn position(&self, names: Names) -> Option<usize> {
        (0..self.links.len()).find(|&link| names.has(self.name(link)))
    }

    /// Those in the first brackets after a link.
    pub fn arguments(&self, link: usize) -> Vec<Words> {
        let call = self.links.get(link).and_then(|link| link.calls.first());
        call.map_or_else(Vec::new, |call| self.code.items(call.clone()))
    }

    /// The names of the first `count` links, with dots.
    pub fn path(&self, count: usize) -> String {
        (0..count).map(|link| self.name(link)).collect::<Vec<_>>().join(".")
    }

    /// What stands before the dot of a link.
    pub fn receiver(&self, link: usize) -> Words {
        self.words.start..(self.links[link].name.saturating_sub(1)).max(self.words.start)
    }

    /// Whether nothing takes its value.
    pub fn is_statement(&self) -> bool {
        let statement = self.code.statement(self.words.start);
        self.code.starts_statement(statement.start) && self.code.unwrapped(statement) == self.words
    }
}
