//! One file holds a rule's description, messages and logic. Its examples, flagged and not, are in
//! `tests/examples`.

mod commented_out_code;
mod conflict_marker;
pub mod contracts;
pub mod conventions;
mod debug_output;
mod debugger_statement;
mod dependencies;
pub mod duplicates;
mod errors;
mod existing_helper;
pub mod incomplete;
pub mod migrations;
pub mod observed;
mod reordered_imports;
mod scratch_file;
mod security;
pub mod test_integrity;
mod unused_import;
mod unused_local;
mod unused_symbol;
mod unused_translation;

mod whitespace_churn;

use std::sync::Arc;

use afterpass_index::Document;
use afterpass_protocol::{Addition, Category, RuleDescription, Severity};
use afterpass_syntax::{Dialect, Facts, Family, Span};

use crate::context::Context;
use crate::problem::Problem;

pub static ALL: &[&Rule] = &[
    &duplicates::FUNCTION_RULE,
    &duplicates::FRAGMENT_RULE,
    &existing_helper::RULE,
    &errors::swallowed_error::RULE,
    &errors::discarded_error::RULE,
    &test_integrity::deleted_test::RULE,
    &test_integrity::skipped_test::RULE,
    &test_integrity::weakened_assertion::RULE,
    &test_integrity::narrowed_run::RULE,
    &test_integrity::lowered_coverage::RULE,
    &test_integrity::blanket_suppression::RULE,
    &test_integrity::assertion_free::RULE,
    &test_integrity::without_subject::RULE,
    &test_integrity::tautology::RULE,
    &test_integrity::inert_assertion::RULE,
    &test_integrity::any_exception::RULE,
    &incomplete::stale_reference::RULE,
    &incomplete::stale_call::RULE,
    &incomplete::unknown_symbol::RULE,
    &incomplete::mismatched_call::RULE,
    &incomplete::stale_implementation::RULE,
    &incomplete::missing_case::RULE,
    &incomplete::partial_argument::RULE,
    &incomplete::unused_parameter::RULE,
    &incomplete::mentions::RULE,
    &incomplete::placeholder_body::RULE,
    &contracts::signatures::RULE,
    &contracts::routes::RULE,
    &contracts::wire::RULE,
    &contracts::schemas::RULE,
    &contracts::toolchain::RULE,
    &dependencies::UNDECLARED_RULE,
    &dependencies::MISSING_RULE,
    &dependencies::DEPRECATED_RULE,
    &dependencies::locks::RULE,
    &migrations::NEW_RULE,
    &migrations::EDITED_RULE,
    &security::secret::RULE,
    &security::flows::RULE,
    &security::guards::REMOVED_RULE,
    &security::guards::MISSING_RULE,
    &security::certificates::RULE,
    &security::cryptography::RULE,
    &conventions::choices::ERROR_RULE,
    &conventions::choices::LIBRARY_RULE,
    &conventions::choices::NAMING_RULE,
    &conventions::choices::TEST_RULE,
    &conventions::choices::MAKING_RULE,
    &conventions::helpers::RULE,
    &conventions::siblings::RULE,
    &conventions::constants::RULE,
    &conventions::layers::RULE,
    &conventions::cycles::RULE,
    &conventions::competing::RULE,
    &unused_import::RULE,
    &unused_local::RULE,
    &unused_symbol::RULE,
    &unused_translation::RULE,
    &debugger_statement::RULE,
    &debug_output::RULE,
    &commented_out_code::RULE,
    &conflict_marker::RULE,
    &scratch_file::RULE,
    &whitespace_churn::RULE,
    &reordered_imports::RULE,
];

/// Those that `check` runs, and then the others.
pub fn every() -> impl Iterator<Item = &'static Rule> {
    ALL.iter().chain(observed::ALL).copied()
}

pub struct Rule {
    pub name: &'static str,
    pub category: Category,
    pub severity: Severity,
    pub summary: &'static str,
    /// Markdown.
    pub explanation: &'static str,
    pub detector: Detector,
}

pub type FileDetector = fn(&Source<'_>) -> Vec<Problem>;

pub enum Detector {
    /// Finds every problem in one version of a file; the engine keeps the new ones.
    File(FileDetector),
    /// Finds the problems that the change introduced.
    Change(fn(&Context<'_>) -> Vec<Problem>),
    /// The same, from text alone, so that code which does not parse counts too.
    Text(fn(&Context<'_>) -> Vec<Problem>),
    /// Compares what the base promised with what head does.
    Contract(fn(&Context<'_>) -> Outcome),
    /// Only a run can show its problems, which come in through [`crate::admit`].
    Observed,
}

#[derive(Default)]
pub struct Outcome {
    pub problems: Vec<Problem>,
    pub additions: Vec<Addition>,
    pub not_verified: Vec<String>,
}

impl From<Vec<Problem>> for Outcome {
    fn from(problems: Vec<Problem>) -> Self {
        Self { problems, ..Self::default() }
    }
}

impl Rule {
    /// Users may name a rule or its whole category.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.category.to_string() == name
    }

    pub fn describe(&self) -> RuleDescription {
        RuleDescription {
            name: self.name.to_owned(),
            category: self.category,
            severity: self.severity,
            summary: self.summary.to_owned(),
            explanation: self.explanation.to_owned(),
        }
    }
}

/// One version of a file in a supported language.
pub struct Source<'a> {
    pub context: &'a Context<'a>,
    pub document: &'a Arc<Document>,
    pub facts: &'a Facts,
    pub dialect: &'static Dialect,
    pub family: Family,
}

impl<'a> Source<'a> {
    pub fn new(context: &'a Context<'a>, document: &'a Arc<Document>) -> Option<Self> {
        let (language, facts) = (document.language?, &document.facts);
        Some(Self { context, document, facts, dialect: language.dialect, family: language.family })
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.document.slice(span)
    }

    /// For the revision that this version of the file belongs to.
    pub fn resolver(&self) -> Option<afterpass_index::Resolver<'a>> {
        let head = self.context.index.document(&self.document.path);
        let is_head = head.is_some_and(|head| Arc::ptr_eq(&head, self.document));
        let index = if is_head { &self.context.index } else { self.context.base_index()? };
        Some(afterpass_index::Resolver::new(index))
    }

    pub fn problem(&self, span: Span) -> Problem {
        Problem::at(self.document, span)
    }

    /// The name of the function around `span`, or nothing.
    pub fn function_name(&self, span: Span) -> &'a str {
        self.facts.enclosing_function(span).map_or("", |function| self.text(function.name))
    }

    /// Whether a comment on the lines of `span` tells some linter that this is meant.
    pub fn is_waived(&self, span: Span) -> bool {
        const WAIVERS: [&str; 9] = [
            "noqa",
            "nolint",
            "nosec",
            "pylint: disable",
            "eslint-disable",
            "biome-ignore",
            "pyright: ignore",
            "noinspection",
            "nosonar",
        ];
        let lines = self.document.lines_of(span);
        let around = self.document.span_of_lines(lines.start.saturating_sub(1)..lines.end);
        self.facts.comments_in(around).iter().any(|comment| {
            let (text, line) = (self.text(comment.span), self.document.line_of(comment.span));
            let stands_alone = self.document.text.line(line).trim() == text;
            (line >= lines.start || stands_alone)
                && WAIVERS.iter().any(|it| text.to_lowercase().contains(it))
        })
    }
}
