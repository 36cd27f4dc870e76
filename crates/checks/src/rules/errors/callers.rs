//! What the other callers of a function do with its failure, and what follows for a finding.

use std::cmp::Reverse;
use std::sync::Arc;

use afterpass_index::{Document, Mention, Symbol, paths};
use afterpass_protocol::Severity;
use afterpass_syntax::{Call, Handler, HandlerKind, Names, Span, StepKind};

use super::callees::is_fallible;
use super::{discarded_error, swallowed_error};
use crate::context::Context;
use crate::phrases::excerpt;
use crate::problem::Problem;
use crate::rules::Source;

/// Of the files that name the function, the nearest so many are read.
const MOST_FILES: usize = 12;
/// In a larger change, later findings go without the comparison.
const MOST_FINDINGS: usize = 60;
/// One other caller may be the same mistake, or a coincidence.
const HABIT: usize = 2;
const LISTED_CALLERS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Treatment {
    PassesOn,
    Handles,
    Ignores,
}

struct Caller {
    document: Arc<Document>,
    span: Span,
    treatment: Treatment,
}

struct Callers {
    callee: Symbol,
    all: Vec<Caller>,
    /// No file that names the function was left unread.
    is_complete: bool,
}

/// The code whose failure a problem is about.
pub struct Failing {
    pub code: Span,
    /// A promise may be left to run on purpose, so only the others' habit speaks against it.
    pub is_promise: bool,
}

/// `failing` is asked about the span of each problem.
pub fn weigh(
    context: &Context<'_>,
    problems: Vec<Problem>,
    failing: fn(&Source<'_>, Span) -> Option<Failing>,
) -> Vec<Problem> {
    let mut left = MOST_FINDINGS;
    let weigh = |problem: Problem| {
        let source = Source::new(context, &problem.document)?;
        let is_compared = left > 0 && !problem.document.is_test_code(problem.span);
        left -= usize::from(is_compared);
        let Some(Failing { code, is_promise }) = failing(&source, problem.span) else {
            return Some(problem);
        };
        match is_compared.then(|| callers_of(&source, code)).flatten() {
            Some(callers) => callers.apply(problem, is_promise),
            None => (!is_promise).then_some(problem),
        }
    };
    problems.into_iter().filter_map(weigh).collect()
}

/// Those of the one project function that `code` calls; new calls aside, which share its author.
fn callers_of(source: &Source<'_>, code: Span) -> Option<Callers> {
    let (context, calls) = (source.context, source.facts.calls_in(code));
    let outermost = calls.iter().filter(|call| {
        !calls.iter().any(|it| it.span != call.span && it.arguments.contains(call.span))
    });
    let mut callees = outermost.take(8).filter_map(|call| match &source.callees(call)[..] {
        [callee] if callee.kind().is_callable() => Some(callee.clone()),
        _ => None,
    });
    let callee = callees.next()?;
    if callees.any(|other| other != callee) {
        return None;
    }
    let mut files = context.index.mentions(source.family, callee.name());
    files.retain(|(file, how)| {
        how.contains(Mention::CODE) && !paths::is_test(file.path) && !paths::is_example(file.path)
    });
    let shared = |path: &str| {
        path.bytes().zip(source.document.path.bytes()).take_while(|(a, b)| a == b).count()
    };
    files.sort_by_key(|(file, _)| Reverse(shared(file.path)));

    let mut all = Vec::new();
    for document in files.iter().take(MOST_FILES).filter_map(|it| context.index.document(it.0.path))
    {
        let (other, file) = (Source::new(context, &document)?, context.changed(&document.path));
        for call in
            other.facts.calls.iter().filter(|it| other.called_name(it.callee) == callee.name())
        {
            let is_aside = document.is_test_code(call.span)
                || file.is_some_and(|file| file.is_added(document.line_of(call.callee)))
                || document.path == source.document.path && code.contains(call.span);
            if !is_aside && other.callees(call).contains(&callee) {
                let treatment = treatment(&other, call, &callee);
                all.push(Caller { document: document.clone(), span: call.span, treatment });
            }
        }
    }
    Some(Callers { callee, all, is_complete: files.len() <= MOST_FILES })
}

fn treatment(source: &Source<'_>, call: &Call, callee: &Symbol) -> Treatment {
    if discarded_error::discards(source, call) {
        return Treatment::Ignores;
    }
    let guards = |handler: &&Handler| {
        let is_for_values = handler.kind != HandlerKind::Catch;
        is_for_values == is_fallible(callee)
            && swallowed_error::guarded(source, handler).is_some_and(|it| it.contains(call.span))
    };
    let function = source.facts.enclosing_function(call.span).map(|it| it.span);
    let nearby = source
        .facts
        .handlers
        .iter()
        .filter(|it| function.is_none_or(|span| span.contains(it.span)));
    let Some(handler) = nearby.filter(guards).min_by_key(|it| it.span.start) else {
        let line = source.document.text.line(source.document.line_of(call.span)).trim_start();
        let rest = &source.document.text.as_str()[call.span.end as usize..];
        let rest = rest.split([';', '{', '}']).next().unwrap_or_default();
        let is_passed = line.starts_with("return ")
            || rest.contains('?')
            || rest.trim().is_empty() && line.starts_with(source.text(call.callee));
        return if is_passed || !is_fallible(callee) {
            Treatment::PassesOn
        } else {
            Treatment::Handles
        };
    };
    let error = handler.binding.map(|it| source.text(it));
    let passes_on = handler.steps.iter().any(|step| match step.kind {
        StepKind::Return { value: Some(value) } => {
            source.facts.tokens_in(value).iter().any(|it| Some(source.text(it.span)) == error)
        }
        _ => Names("raise* throw*").has(source.text(step.span)),
    });
    match passes_on {
        true => Treatment::PassesOn,
        false if swallowed_error::hides_failure(source, handler) => Treatment::Ignores,
        false => Treatment::Handles,
    }
}

impl Callers {
    fn count(&self, treatment: Treatment) -> usize {
        self.all.iter().filter(|it| it.treatment == treatment).count()
    }

    /// `None` if ignoring this failure is what the project does.
    fn apply(&self, mut problem: Problem, is_promise: bool) -> Option<Problem> {
        let (ignoring, passing) = (self.count(Treatment::Ignores), self.count(Treatment::PassesOn));
        let caring = self.all.len() - ignoring;
        let is_value = is_fallible(&self.callee);
        if caring == 0 && ignoring >= HABIT {
            return (!self.is_complete).then(|| problem.rated(Severity::Low));
        }
        if is_promise && (ignoring > 0 || caring < HABIT) {
            return None;
        }
        if passing >= HABIT && ignoring == 0 && !is_promise {
            problem.severity = problem.severity.map(|severity| match severity {
                Severity::Low if is_value => Severity::Medium,
                Severity::Medium if !is_explained(&problem) => Severity::High,
                other => other,
            });
        }
        let declaration = self.callee.declaration();
        if is_value && let Some(result) = declaration.type_span {
            let result = excerpt(self.callee.document.slice(result));
            let note = format!("{} returns {result}", self.callee.name());
            problem = problem.see(&self.callee.document, declaration.name, note);
        }
        let shown = if passing * 2 >= caring { Treatment::PassesOn } else { Treatment::Handles };
        let mut examples = self.all.iter().filter(|it| it.treatment == shown).peekable();
        let Some(first) = examples.peek() else { return Some(problem) };
        let (one, many, object) = match shown {
            _ if is_promise => ("waits", "wait", "for it"),
            Treatment::PassesOn if is_value => ("returns", "return", "it"),
            Treatment::PassesOn => ("lets", "let", "it through"),
            _ => ("handles", "handle", "it"),
        };
        let who = match (self.count(shown), self.all.len()) {
            (1, 1) if self.is_complete => format!("The other caller {one}"),
            (1, _) => format!("Another caller {one}"),
            (count, _) if !self.is_complete => format!("At least {count} other callers {many}"),
            (count, all) if count == all => format!("The {count} other callers {many}"),
            (count, all) => format!("{count} of the {all} other callers {many}"),
        };
        let (path, line) = (&first.document.path, first.document.line_of(first.span));
        problem.evidence += &format!(" {who} {object} ({path}:{line}).");
        let note = format!(
            "{one} {}",
            object.replacen("it", if is_promise { "it" } else { "the error" }, 1)
        );
        Some(
            examples
                .take(LISTED_CALLERS)
                .fold(problem, |problem, it| problem.see(&it.document, it.span, &note)),
        )
    }
}

fn is_explained(problem: &Problem) -> bool {
    !problem.document.facts.comments_in(problem.span).is_empty()
}
