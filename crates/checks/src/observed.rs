//! Turns what a run showed into findings, under the same policy as a rule's own.

use std::sync::Arc;

use afterpass_index::Document;
use afterpass_protocol::{Category, Error, Finding, Fix, Related, Result, Severity, Silenced};
use afterpass_syntax::{Depth, Span};
use afterpass_workspace::{Position, Text};
use rustc_hash::FxHashMap;

use crate::problem::Problem;
use crate::{Inputs, rules};

/// A problem at a place in the change's head.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub rule: &'static str,
    pub file: String,
    pub line: u32,
    /// Without one, it starts where the line's code does.
    pub column: Option<u32>,
    /// The line and column after it. Without them, it ends with its line.
    pub end: Option<(u32, u32)>,
    /// `None` for the rule's usual one.
    pub severity: Option<Severity>,
    pub category: Option<Category>,
    /// What it is about, in words that stay the same when its code moves. Ids are made from it.
    pub identity: String,
    pub claim: String,
    pub evidence: String,
    pub remedy: String,
    pub related: Vec<Related>,
    pub fix: Option<Fix>,
}

/// The findings to show, worst first, and those that someone has silenced.
pub fn admit(
    inputs: &Inputs<'_>,
    observations: Vec<Observation>,
) -> Result<(Vec<Finding>, Vec<Silenced>)> {
    let head = &inputs.change.head;
    // A tool may report on a file that the rules skip.
    let read = |path: &str| {
        inputs.cache.document(head, path).unwrap_or_else(|_| {
            let text = head.read(path).ok().and_then(Text::decode);
            let parsed = text.and_then(|text| Document::parse(path, text, Depth::Outline).ok());
            Arc::new(parsed.unwrap_or_else(|| Document::empty(path)))
        })
    };
    let (mut documents, mut problems) = (FxHashMap::default(), Vec::new());
    for seen in observations {
        let rule = rules::observed::ALL.iter().find(|rule| rule.name == seen.rule);
        let rule =
            rule.ok_or_else(|| Error::internal(format!("no rule is called {}", seen.rule)))?;
        let document = documents.entry(seen.file.clone()).or_insert_with(|| read(&seen.file));
        let problem = Problem::at(document, span(&document.text, &seen))
            .says(seen.claim, seen.evidence, seen.remedy)
            .identified_by(seen.identity)
            .with_fix(seen.fix);
        let Observation { severity, category, related, .. } = seen;
        problems.push((*rule, Problem { severity, category, related, ..problem }));
    }
    Ok(crate::under_policy(problems, inputs, &|path| documents.get(path).cloned()))
}

/// A place that the file does not have becomes the nearest that it does.
fn span(text: &Text, seen: &Observation) -> Span {
    let offset = |line: u32, column: u32| {
        let line = line.clamp(1, text.line_count().max(1));
        let column = column.clamp(1, text.line(line).chars().count() as u32 + 1);
        text.offset(Position { line, column }).unwrap_or_default()
    };
    let indentation = text.line(seen.line).chars().take_while(|it| it.is_whitespace()).count();
    let start = offset(seen.line, seen.column.unwrap_or(indentation as u32 + 1));
    let (line, column) = seen.end.unwrap_or((seen.line, u32::MAX));
    Span::new(start, offset(line, column).max(start))
}
