//! A file on its way through several edits, each of which sees the result of the last.

use std::sync::Arc;

use afterpass_index::Document;
use afterpass_protocol::TextEdit;
use afterpass_syntax::{Depth, Span};
use afterpass_workspace::Text;

use crate::removal::replacement;

pub struct Draft {
    before: Arc<Document>,
    pub document: Arc<Document>,
}

impl Draft {
    pub fn of(document: &Arc<Document>) -> Self {
        Self { before: document.clone(), document: document.clone() }
    }

    /// `None` if the edits overlap or break the syntax.
    pub fn edited(self, edits: &[TextEdit]) -> Option<Self> {
        let text = Text::decode(self.document.text.edited(edits).ok()?)?;
        let document = Arc::new(Document::parse(&self.before.path, text, Depth::Full).ok()?);
        (document.facts.errors.len() <= self.before.facts.errors.len())
            .then_some(Self { document, ..self })
    }

    /// All that was done, as edits of whole lines of the first version.
    pub fn into_edits(self) -> Vec<TextEdit> {
        let (before, after) = (&self.before, &self.document.text);
        let hunks = before.text.diff(after).into_iter();
        hunks
            .map(|it| replacement(before, before.span_of_lines(it.old), after.lines(it.new)))
            .collect()
    }
}

/// Where the end of `span` stands once `edits`, with their spans, are made.
pub fn end_after(span: Span, edits: &[(Span, String)]) -> u32 {
    let earlier = edits.iter().filter(|(edited, _)| edited.end <= span.end);
    earlier
        .fold(span.end, |end, (edited, text)| end + text.len() as u32 - (edited.end - edited.start))
}
