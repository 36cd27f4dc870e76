//! Where one file uses its names.

use afterpass_syntax::{Span, Token, TokenClass, hash_text};
use rustc_hash::FxHashSet;

use crate::{Document, words};

/// Errs towards "used": a name counts wherever it stands, whatever it resolves to.
#[derive(Debug)]
pub(crate) struct Uses(Vec<Use>);

#[derive(Debug, Clone, Copy)]
pub struct Use {
    name: u32,
    /// The name, or the whole string or comment that holds it.
    pub span: Span,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Code,
    /// After a dot.
    Member,
    Text,
    Comment,
}

impl Uses {
    pub fn of(document: &Document) -> Self {
        let facts = &document.facts;
        let defining = facts.definitions.iter().filter(|it| it.defines_name()).map(|it| it.name);
        let defining: FxHashSet<Span> = defining.collect();
        let mut uses = Vec::with_capacity(facts.tokens.len());
        let mut add_words = |span: Span, place| {
            uses.extend(words(document.slice(span)).map(|word| Use {
                name: hash_text(word),
                span,
                place,
            }));
        };
        facts.errors.iter().for_each(|&error| add_words(error, Place::Code));
        facts.comments.iter().for_each(|comment| add_words(comment.span, Place::Comment));
        let texts = facts.tokens.iter().filter(|token| token.class == TokenClass::Text);
        texts.for_each(|token| add_words(token.span, Place::Text));
        // A grammar may take a variable called `data` or `type` for the keyword.
        let is_word = |token: &&Token| {
            token.is_name()
                || token.class == TokenClass::Syntax
                    && document.slice(token.span).starts_with(char::is_alphabetic)
        };
        for token in facts.tokens.iter().filter(is_word).filter(|it| !defining.contains(&it.span)) {
            let place = if token.class == TokenClass::Member { Place::Member } else { Place::Code };
            uses.push(Use { name: hash_text(document.slice(token.span)), span: token.span, place });
        }
        uses.sort_unstable_by_key(|it| (it.name, it.span.start));
        uses.shrink_to_fit();
        Self(uses)
    }

    pub fn named(&self, name: &str) -> &[Use] {
        let name = hash_text(name);
        let rest = &self.0[self.0.partition_point(|it| it.name < name)..];
        &rest[..rest.partition_point(|it| it.name == name)]
    }
}
