//! Where a name stands in a snapshot's text. Summaries leave out comments, long strings and
//! vendored code, so every file is read.

use std::sync::Arc;

use afterpass_protocol::Excerpt;
use afterpass_syntax::{Language, Span, TokenClass};
use afterpass_workspace::{Snapshot, Text};
use rayon::prelude::*;

use super::edits::Edits;
use crate::{Document, Index, MAX_FILE_BYTES, describe, paths};

pub struct Occurrences {
    pub spellings: Vec<String>,
    /// Handwritten source, parsed.
    pub sources: Vec<Arc<Document>>,
    /// All other files, without facts.
    pub others: Vec<Document>,
}

/// The places where `word` is not part of a longer name.
pub fn whole_words<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = Span> + 'a {
    let is_part = |character: char| character.is_alphanumeric() || character == '_';
    let spans = text.match_indices(word).map(|(start, _)| (start, start + word.len()));
    spans
        .filter(move |&(start, end)| {
            !text[..start].ends_with(is_part) && !text[end..].starts_with(is_part)
        })
        .map(|(start, end)| Span::new(start, end))
}

/// The string literal around `span`, unless that is code interpolated in it.
pub fn string_around(document: &Document, span: Span) -> Option<Span> {
    let tokens = &document.facts.tokens;
    let before = &tokens[..tokens.partition_point(|token| token.span.start <= span.start)];
    let is_code = before.last().is_some_and(|it| it.is_name() && it.span.contains(span))
        || !document.model().references_in(span).is_empty();
    let string = before.iter().rev().find(|it| it.class == TokenClass::Text)?.span;
    (string.contains(span) && !is_code).then_some(string)
}

impl Occurrences {
    pub fn find(
        index: &Index<'_>,
        snapshot: &Snapshot,
        only: Option<&str>,
        spellings: Vec<String>,
    ) -> Self {
        let files = snapshot
            .entries()
            .filter(|(path, entry)| entry.kind.is_file() && only.is_none_or(|only| only == *path));
        let paths: Vec<&str> = files.map(|(path, _)| path).collect();
        let found = paths.into_par_iter().filter_map(|path| {
            let is_source = Language::of_path(path).is_some();
            if !is_source && snapshot.size(path).ok()? > MAX_FILE_BYTES {
                return None;
            }
            let mut bytes = snapshot.read(path).ok()?;
            if is_source && bytes.contains(&0) {
                // Enough to find a name in UTF-16.
                bytes.retain(|&byte| byte != 0);
            }
            let text = Text::decode(bytes)?;
            spellings.iter().find_map(|it| whole_words(text.as_str(), it).next())?;
            Some(is_source.then(|| index.document(path)).flatten().ok_or_else(|| {
                let mut unparsed = Document::empty(path);
                unparsed.text = text;
                Box::new(unparsed)
            }))
        });
        let (mut sources, mut others) = (Vec::new(), Vec::new());
        for document in found.collect::<Vec<_>>() {
            match document {
                Ok(source) => sources.push(source),
                Err(other) => others.push(*other),
            }
        }
        Self { spellings, sources, others }
    }

    pub fn is_spelling(&self, name: &str) -> bool {
        self.spellings.iter().any(|it| it == name)
    }

    /// The first on each line of strings, comments, documents and configuration.
    pub fn in_text(&self, name: &str, edits: &Edits) -> Vec<Excerpt> {
        let mut mentions = Vec::new();
        for document in &self.sources {
            let is_text = |&span: &Span| {
                let comments = &document.facts.comments;
                comments.iter().any(|it| it.span.contains(span))
                    || string_around(document, span).is_some()
            };
            let spans = whole_words(document.text.as_str(), name).filter(is_text);
            let left = spans.filter(|&span| !edits.covers(&document.path, span));
            mentions.extend(left.map(|span| describe::excerpt(document, span)));
        }
        for document in &self.others {
            if !paths::is_vendored(&document.path) && !paths::is_generated(&document.path) {
                let spans = whole_words(document.text.as_str(), name);
                mentions.extend(spans.map(|span| describe::excerpt(document, span)));
            }
        }
        mentions.dedup_by(|next, first| next.file == first.file && next.line == first.line);
        mentions
    }
}
