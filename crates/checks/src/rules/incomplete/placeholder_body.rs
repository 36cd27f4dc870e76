use std::sync::Arc;

use afterpass_index::{Document, Resolver, Symbol, paths};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Definition, DefinitionKind, Names, Span, Token, TokenClass};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::empty_function;
use super::tokens::texts_in;
use crate::context::{Context, FileChange};
use crate::novelty::take;
use crate::phrases::{excerpt, has_part};
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "placeholder-body",
    category: Category::IncompleteChange,
    severity: Severity::Medium,
    summary: "A function whose work is left for later.",
    explanation: "\
The function has a name and callers can reach it, but it fails or pretends.

Reported: `todo!()` and Kotlin's `TODO()`; a failure that says \"not implemented\" as the whole \
body, or, at `low`, \"not yet implemented\" anywhere; an empty body or a dummy result under a TODO, or \
in a new or emptied function that ignores all its parameters and does not say why; and a comment that stands in for code, such as \"in a real implementation\" or \"rest of the code\".

Not reported: abstract methods, protocols and methods that subclasses supply; operations that are \
unsupported on purpose; tests, fakes and examples; and a TODO in a function that does its work.",
    detector: Detector::Change(detect),
};

const FAILURES: Names = Names("raise throw panic unimplemented error Errorf New Err bail reject");
const UNIMPLEMENTED: Names = Names("NotImplemented* unimplemented ErrNotImplemented");
const PARTLY: &str = "a part of it fails as not yet implemented";
const MARKERS: Names = Names("TODO FIXME XXX");
const UNFINISHED: [&str; 10] = [
    "not yet implemented",
    "not implemented yet",
    "to be implemented",
    "implement me",
    "implement this",
    "implement later",
    "unimplemented method",
    "not supported yet.",
    "coming soon",
    "auto-generated method stub",
];
const STAND_INS: [&str; 10] = [
    "in a real implementation",
    "in a real app",
    "placeholder implementation",
    "implementation goes here",
    "logic goes here",
    "your code here",
    "... existing code",
    "... rest of the",
    "rest of the code remains",
    "rest of the implementation",
];
pub(super) const ON_PURPOSE: Names = Names(
    "*subclass* *overrid* *abstract* *support* *deriv* *must* *cannot* *can't* *read-only* \
     *readonly* *immutable* *intentional* *deliberate* *purpose* *platform* *never* *instead*",
);
const DOUBLES: Names = Names("mock* fake* stub* dummy noop null unimplemented unsupported testing");
pub(super) const ABSTRACTIONS: Names =
    Names("base abstract* mixin interface protocol abc abcmeta overload");
/// All that a body which does nothing, or returns a dummy, is made of, but for literals.
const IDLE_WORDS: Names = Names(
    "{ } ( ) [ ] < > . :: ! = => - ... pass return None nil null undefined true false True False Unit \
     Ok Some Default default new vec Vec String Optional List Map Set Collections of empty* list \
     dict set listOf mapOf ArrayList HashMap Promise resolve",
);

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let sources: Vec<_> = context.sources().collect();
    let found = sources.par_iter().flat_map_iter(|&(file, head)| {
        let touched = functions(head).filter(|function| is_touched(file, head, function));
        touched.filter_map(|it| judge(head, it).filter(|_| !is_for_subclasses(context, head, it)))
    });
    let mut found: Vec<Problem> = found.collect();
    if !found.is_empty() {
        let mut old: FxHashMap<String, usize> = FxHashMap::default();
        for base in context.files.iter().filter_map(|file| file.base.as_ref()) {
            for problem in functions(base).filter_map(|function| judge(base, function)) {
                *old.entry(problem.identity).or_default() += 1;
            }
        }
        found.retain(|problem| !take(&mut old, &problem.identity) && is_written(context, problem));
    }
    found.extend(empty_function::all(context));
    found
}

pub(super) fn functions(document: &Document) -> impl Iterator<Item = &Definition> {
    let is_exempt =
        document.is_test || paths::is_example(&document.path) || document.path.ends_with(".pyi");
    document.facts.definitions.iter().filter(move |it| !is_exempt && it.is_callable())
}

fn is_touched(file: &FileChange, head: &Document, function: &Definition) -> bool {
    let lines = head.lines_of(function.span);
    !file.hunks_at(true, &lines).is_empty()
}

/// Renaming a placeholder does not make it new; emptying a function under an old TODO does.
fn is_written(context: &Context<'_>, problem: &Problem) -> bool {
    let function = problem.document.facts.enclosing_function(problem.span);
    let lines = problem.document.lines_of(function.and_then(|it| it.body).unwrap_or(problem.span));
    context.changed(&problem.document.path).is_some_and(|file| {
        file.is_added(problem.line())
            || file.hunks_at(true, &lines).iter().any(|hunk| {
                lines.start < hunk.new.end
                    && hunk.new.start < lines.end
                    && hunk.old.len() > hunk.new.len()
            })
    })
}

fn judge(document: &Arc<Document>, function: &Definition) -> Option<Problem> {
    let body = Body::of(document, function)?;
    let (span, what) = body.placeholder()?;
    if is_never_meant_to_work(document, function) {
        return None;
    }
    let name = document.slice(function.name);
    let severity = if what == PARTLY { Severity::Low } else { RULE.severity };
    Some(Problem::at(document, span).identified_by(name).rated(severity).says(
        format!("{name} is a placeholder: {what}."),
        format!("It says: {}", excerpt(document.text.line(document.line_of(span)))),
        "Write it, or leave it out until it is needed.",
    ))
}

pub(super) fn is_never_meant_to_work(document: &Document, function: &Definition) -> bool {
    let owners = document.facts.enclosing(function.span).filter(|it| !it.is_callable());
    let mut names =
        owners.map(|it| document.slice(it.signature)).chain([paths::stem(&document.path)]);
    let head = Span { end: function.name.start, ..function.span };
    document.is_test_code(function.name)
        || names.any(|name| has_part(name, DOUBLES) || name.contains("Protocol"))
        || texts_in(document, head).any(|word| Names("abstract* overload").has(word))
}

/// Where a language has no abstract methods, "not implemented" is how a base class says so.
fn is_for_subclasses(
    context: &Context<'_>,
    document: &Arc<Document>,
    function: &Definition,
) -> bool {
    let Some(body) = Body::of(document, function).filter(|it| !it.says_unfinished()) else {
        return false;
    };
    if function.kind != DefinitionKind::Method || !body.is_one_failure() {
        return false;
    }
    let owner = function.parent.map(|parent| &document.facts.definitions[parent]);
    let method = Symbol::all_in(document).find(|it| it.declaration().name == function.name);
    owner.is_some_and(|it| has_part(document.slice(it.signature), ABSTRACTIONS))
        || method.is_some_and(|method| {
            let resolver = Resolver::new(&context.index);
            resolver.owner(&method).is_some_and(|owner| !resolver.subtypes(&owner).is_empty())
        })
}

pub(super) struct Body<'a> {
    document: &'a Document,
    function: &'a Definition,
    /// Without the doc string.
    tokens: &'a [Token],
    /// Its comments, the one directly above, and its doc string.
    pub remarks: Vec<Span>,
}

impl<'a> Body<'a> {
    pub fn of(document: &'a Document, function: &'a Definition) -> Option<Self> {
        let mut tokens = document.facts.tokens_in(function.body?);
        let lines = document.lines_of(function.span);
        let around = document.span_of_lines(lines.start.saturating_sub(1).max(1)..lines.end);
        let mut remarks: Vec<Span> =
            document.facts.comments_in(around).iter().map(|it| it.span).collect();
        if let [first, rest @ ..] = tokens
            && first.class == TokenClass::Text
            && document.dialect()?.indentation_matters
        {
            remarks.push(first.span);
            tokens = rest;
        }
        Some(Self { document, function, tokens, remarks })
    }

    fn text(&self, token: &Token) -> &'a str {
        self.document.slice(token.span)
    }

    fn strings(&self) -> impl Iterator<Item = Span> {
        self.tokens.iter().filter(|it| it.class == TokenClass::Text).map(|it| it.span)
    }

    fn says(&self, span: Span, phrases: &[&str]) -> bool {
        let text = self.document.slice(span).to_lowercase();
        phrases.iter().any(|phrase| text.contains(phrase))
    }

    fn is_unfinished(&self, span: Span) -> bool {
        afterpass_index::words(self.document.slice(span)).any(|word| MARKERS.has(word))
            || self.says(span, &UNFINISHED)
    }

    fn says_unfinished(&self) -> bool {
        self.remarks.iter().copied().chain(self.strings()).any(|it| self.is_unfinished(it))
    }

    /// Whether all that it does is to throw, panic or return an error.
    fn is_one_failure(&self) -> bool {
        let has = |words: Names| self.tokens.iter().any(|it| words.has(self.text(it)));
        self.tokens.len() <= 20
            && has(FAILURES)
            && !has(Names("if match when switch for while try"))
            && self.function.body.is_some_and(|it| self.document.facts.calls_in(it).len() <= 3)
    }

    pub fn is_idle(&self) -> bool {
        let is_idle = |token: &Token| {
            matches!(token.class, TokenClass::Literal | TokenClass::Text)
                || IDLE_WORDS.has(self.text(token))
        };
        let is_constructor =
            Names("constructor __init__").has(self.document.slice(self.function.name));
        self.tokens.len() <= 16 && self.tokens.iter().all(is_idle) && !is_constructor
    }

    pub fn placeholder(&self) -> Option<(Span, &'static str)> {
        let is_own = |span: &Span| {
            self.document
                .facts
                .enclosing_function(*span)
                .is_none_or(|it| it.span == self.function.span)
        };
        let marker = self.tokens.windows(2).find(|pair| {
            pair[0].class == TokenClass::Name
                && matches!(
                    (self.text(&pair[0]), self.text(&pair[1])),
                    ("todo", "!") | ("TODO", "(")
                )
        });
        if let Some(span) = marker.map(|pair| pair[0].span).filter(is_own) {
            return Some((span, "it fails as soon as it gets to this line"));
        }

        let is_failing = |span: &Span| {
            let line = self.document.span_of_lines(self.document.lines_of(*span));
            texts_in(self.document, line).any(|word| FAILURES.has(word))
        };
        if self.is_one_failure() {
            let named =
                self.tokens.iter().find(|it| UNIMPLEMENTED.has(self.text(it))).map(|it| it.span);
            let said = self.strings().find(|&it| {
                self.is_unfinished(it)
                    || self.says(it, &["not implemented", "unimplemented", "\"todo\""])
            });
            let mut all_words = self.remarks.iter().copied().chain(self.strings());
            let is_meant =
                all_words.any(|it| ON_PURPOSE.has(&self.document.slice(it).to_lowercase()));
            let marked = || {
                self.remarks
                    .iter()
                    .copied()
                    .find(|&it| self.says(it, &UNFINISHED) || self.says(it, &["todo: implement"]))
            };
            if let Some(span) =
                named.or(said).or_else(marked).filter(|_| self.says_unfinished() || !is_meant)
            {
                return Some((span, "all it does is fail as not implemented"));
            }
        }
        let promise = self.strings().filter(is_failing).find(|&it| self.says(it, &UNFINISHED[..2]));
        if let Some(span) = promise.filter(is_own) {
            return Some((span, PARTLY));
        }

        let mut remarks = self.remarks.iter().copied();
        if self.is_idle() {
            let admits = |&it: &Span| {
                self.is_unfinished(it)
                    || self.says(it, &STAND_INS)
                    || self.says(
                        it,
                        &[
                            "not implemented",
                            "placeholder for now",
                            "# placeholder",
                            "// placeholder",
                            "// stub",
                            "# stub",
                        ],
                    )
            };
            let is_about_removal =
                |it: &Span| self.says(*it, &["remove", "delete", "deprecat", "drop "]);
            let span = remarks.find(admits).filter(|it| !is_about_removal(it))?;
            return Some((span, "it does nothing, or returns a dummy"));
        }
        let span = remarks.filter(is_own).find(|&it| self.says(it, &STAND_INS))?;
        Some((span, "a comment stands in for its work"))
    }
}
