//! What a rule reports, and how that becomes a finding with a stable id.

use std::sync::Arc;

use afterpass_formats::secrets;
use afterpass_index::Document;
use afterpass_protocol::{Category, Finding, Fix, Related, Severity, Source, TraceStep};
use afterpass_syntax::Span;
use afterpass_workspace::Text;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::rules::Rule;
use crate::rules::observed::review;

const QUOTED_LINES: u32 = 6;
const QUOTED_CHARACTERS: usize = 2000;

#[derive(Clone)]
pub struct Problem {
    pub document: Arc<Document>,
    pub span: Span,
    /// `None` for the rule's usual one.
    pub severity: Option<Severity>,
    pub category: Option<Category>,
    /// What the problem is about, in words that stay the same when its code moves. It is hashed
    /// into ids that users store: changing what a rule puts here voids their dismissals.
    pub identity: String,
    pub claim: String,
    pub evidence: String,
    pub remedy: String,
    pub related: Vec<Related>,
    pub fix: Option<Fix>,
    pub cwe: Option<u32>,
    pub trace: Vec<TraceStep>,
}

impl Problem {
    /// Identified by its code.
    pub fn at(document: &Arc<Document>, span: Span) -> Self {
        Self {
            document: document.clone(),
            span,
            severity: None,
            category: None,
            identity: code_of(document, span),
            claim: String::new(),
            evidence: String::new(),
            remedy: String::new(),
            related: Vec::new(),
            fix: None,
            cwe: None,
            trace: Vec::new(),
        }
    }

    pub fn says(
        self,
        claim: impl Into<String>,
        evidence: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self { claim: claim.into(), evidence: evidence.into(), remedy: remedy.into(), ..self }
    }

    pub fn identified_by(self, identity: impl Into<String>) -> Self {
        Self { identity: identity.into(), ..self }
    }

    pub fn rated(self, severity: Severity) -> Self {
        Self { severity: Some(severity), ..self }
    }

    pub fn weakness(self, cwe: u32) -> Self {
        Self { cwe: Some(cwe), ..self }
    }

    pub fn with_fix(self, fix: Option<Fix>) -> Self {
        Self { fix, ..self }
    }

    pub fn see(mut self, document: &Document, span: Span, note: impl Into<String>) -> Self {
        let (file, line) = (document.path.clone(), document.line_of(span));
        self.related.push(Related { file, line, note: note.into() });
        self
    }

    pub fn line(&self) -> u32 {
        self.document.line_of(self.span)
    }

    pub fn is_in_broken_code(&self) -> bool {
        let errors = &self.document.facts.errors;
        errors.iter().any(|error| error.start <= self.span.end && self.span.start <= error.end)
    }
}

/// The code in `span` without comments and spacing, and with one kind of quotes.
pub fn code_of(document: &Document, span: Span) -> String {
    let tokens = document.facts.tokens_in(span).iter().map(|token| document.slice(token.span));
    let characters = tokens.flat_map(str::chars).filter(|character| !character.is_whitespace());
    characters.map(|character| if character == '\'' { '"' } else { character }).collect()
}

/// In order of place.
pub fn into_findings(mut problems: Vec<(&Rule, Problem)>) -> Vec<Finding> {
    problems.sort_by(|(a_rule, a), (b_rule, b)| {
        (&a.document.path, a.span, a_rule.name).cmp(&(&b.document.path, b.span, b_rule.name))
    });
    let mut seen: FxHashMap<String, u32> = FxHashMap::default();
    let mut in_file: FxHashMap<(String, String), u32> = FxHashMap::default();
    let mut masked: FxHashMap<String, Text> = FxHashMap::default();
    let finding = |(rule, problem): (&Rule, Problem)| {
        let document = &problem.document;
        let symbol = document.symbol_at(problem.span);
        let about = digest(&[rule.name, symbol.as_deref().unwrap_or(""), &problem.identity]);
        let fingerprint =
            numbered(&about, in_file.entry((document.path.clone(), about.clone())).or_default());
        let id = numbered(&fingerprint, seen.entry(fingerprint.clone()).or_default());
        let start = document.text.position(problem.span.start as usize);
        let trimmed = document.slice(problem.span).trim_end().len();
        let end = document.text.position(problem.span.start as usize + trimmed);
        let quoted = start.line..(end.line + 1).min(start.line + QUOTED_LINES);
        // Masked as a whole, since a key is known only by its first line.
        let shown = masked.entry(document.path.clone()).or_insert_with(|| {
            Text::decode(secrets::mask(document.text.as_str()).into_owned().into())
                .unwrap_or_default()
        });
        let quote = quoted.map(|line| shown.line(line)).collect::<Vec<_>>().join("\n");
        let [claim, evidence, suggested_fix] = [problem.claim, problem.evidence, problem.remedy]
            .map(|words| secrets::mask(&words).into_owned());
        Finding {
            id: id[..8].to_owned(),
            fingerprint,
            rule: rule.name.to_owned(),
            category: problem.category.unwrap_or(rule.category),
            severity: problem.severity.unwrap_or(rule.severity),
            source: match rule.category {
                _ if rule.name == review::RULE.name => Source::Reviewer,
                Category::Inspection => Source::Inspection,
                _ => Source::Rule,
            },
            file: document.path.clone(),
            line: start.line,
            end_line: end.line,
            column: start.column,
            end_column: end.column,
            symbol,
            claim,
            quote: quote.chars().take(QUOTED_CHARACTERS).collect(),
            evidence,
            related: problem.related,
            suggested_fix,
            fix: problem.fix,
            advice: false,
            cwe: problem.cwe,
            trace: problem.trace,
        }
    };
    problems.into_iter().map(finding).collect()
}

/// The first of several equal hashes stays as it is.
fn numbered(hash: &str, earlier: &mut u32) -> String {
    *earlier += 1;
    if *earlier == 1 { hash.to_owned() } else { digest(&[hash, &earlier.to_string()]) }
}

fn digest(parts: &[&str]) -> String {
    Sha256::digest(parts.join("\0"))[..12].iter().map(|byte| format!("{byte:02x}")).collect()
}
