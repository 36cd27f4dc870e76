//! Where one file uses its names.

use afterpass_index::words;
use afterpass_syntax::{Span, TokenClass};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Source;

/// Errs towards "used": a name counts wherever it stands, whatever it resolves to.
pub struct Uses<'a> {
    by_name: FxHashMap<&'a str, Vec<Use>>,
}

#[derive(Clone, Copy)]
pub struct Use {
    pub span: Span,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Code,
    /// After a dot.
    Member,
    Text,
    Comment,
}

impl<'a> Uses<'a> {
    pub fn of(source: &Source<'a>) -> Self {
        let facts = source.facts;
        let defining = facts.definitions.iter().filter(|it| it.defines_name()).map(|it| it.name);
        let defining: FxHashSet<Span> = defining.collect();
        let mut by_name: FxHashMap<&str, Vec<Use>> = FxHashMap::default();
        let mut add_words = |span: Span, place| {
            for word in words(source.text(span)) {
                by_name.entry(word).or_default().push(Use { span, place });
            }
        };
        facts.errors.iter().for_each(|&error| add_words(error, Place::Code));
        facts.comments.iter().for_each(|comment| add_words(comment.span, Place::Comment));
        let texts = facts.tokens.iter().filter(|token| token.class == TokenClass::Text);
        texts.for_each(|token| add_words(token.span, Place::Text));
        for token in facts.tokens.iter().filter(|it| it.is_name() && !defining.contains(&it.span)) {
            let place = if token.class == TokenClass::Member { Place::Member } else { Place::Code };
            by_name
                .entry(source.text(token.span))
                .or_default()
                .push(Use { span: token.span, place });
        }
        Self { by_name }
    }

    pub fn named(&self, name: &str) -> &[Use] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }
}
