use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Family, Handler, HandlerKind, Names};

use super::introduced;
use crate::context::Context;
use crate::phrases::excerpt;
use crate::problem::Problem;
use crate::rules::test_integrity::assertions::{Assertion, Kind};
use crate::rules::test_integrity::pairing::Version;
use crate::rules::test_integrity::reading::{Code, holds};
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "inert-assertion",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "An assertion that never runs, or whose failure is thrown away.",
    explanation: "\
It reads like a check, and cannot fail the test:

- it stands in a `try` whose handler takes the failure and goes on, or in an unused `runCatching`;
- `expect(x)` or `assertThat(x)` has no matcher, or the matcher is never called;
- a Python `assert` is given a tuple, or a mock's `called_once_with`, which is only another mock;
- it stands in an `@asynccontextmanager` function without a `yield`, whose body never runs.

A handler that keeps or rethrows the error, and a loop that tries again, are not reported.",
    detector: Detector::Change(detect),
};

/// Exceptions that take in a failed assertion.
const CATCHES_FAILURES: Names =
    Names("*AssertionError *AssertionFailedError Throwable BaseException Error");
/// What a mock makes up when it is asked for it.
const MADE_UP: Names = Names("called_once* called_with not_called any_call has_calls");
const LOGS: Names = Names("print* log* warn* info debug error");

fn detect(context: &Context<'_>) -> Vec<Problem> {
    introduced(context, |test| {
        let code = test.code();
        let mut problems: Vec<Problem> =
            test.assertions().iter().filter_map(|it| why(test, it)).collect();
        problems.dedup_by_key(|it| it.evidence.clone());
        let is_python = code.family == Family::Python;
        let made_up = code
            .chains(test.body.clone())
            .filter(|it| is_python && it.last() > 0 && MADE_UP.has(it.name(it.last())));
        problems.extend(made_up.map(|chain| {
            let name = chain.name(chain.last());
            Problem::at(&code.document, code.span(chain.words.clone())).says(
                "This check of a mock cannot fail.",
                format!(
                    "{name} is no assertion of a mock, but one more mock, which is always true."
                ),
                format!("Call assert_{name} as a statement."),
            )
        }));
        problems
    })
}

pub(super) fn why(test: &Version, assertion: &Assertion) -> Option<Problem> {
    let (code, words) = (test.code(), assertion.words.clone());
    let problem = || Problem::at(&code.document, code.span(words.clone()));
    if assertion.kind() == Kind::Unfinished {
        return Some(problem().says(
            "This assertion checks nothing.",
            format!("No matcher is called on {}.", excerpt(code.source(words.clone()))),
            "Call a matcher on it.",
        ));
    }
    let is_tuple = code.family == Family::Python
        && code.text(words.start) == "assert"
        && code.text(words.start + 1) == "("
        && code.next(words.start + 1) == words.end
        && code.items(code.inside(words.start + 1)).len() > 1;
    if is_tuple {
        return Some(problem().says(
            "This assertion cannot fail.",
            "It asserts a tuple, which is always true.",
            "Move the closing bracket in front of the message.",
        ));
    }
    let is_claim = !matches!(assertion.kind(), Kind::Delegated | Kind::Other);
    is_claim.then(|| never_entered(code, assertion).or_else(|| swallowed(test, assertion)))?
}

fn never_entered(code: &Code, assertion: &Assertion) -> Option<Problem> {
    let function = code
        .document
        .facts
        .enclosing_function(code.span(assertion.words.clone()))
        .filter(|_| code.family == Family::Python)?;
    let (words, name) = (code.words_in(function.span), code.words_in(function.name).start);
    let is_broken = code.find(words.start..name, Names("asynccontextmanager")).is_some()
        && code.before(name, 2) == "async"
        && code.find(words, Names("yield")).is_none();
    is_broken.then(|| {
        Problem::at(&code.document, function.span).says(
            format!("The assertion in {} can never be raised.", code.text(name)),
            format!(
                "{} has no yield, so entering it raises a TypeError before its body runs.",
                code.text(name)
            ),
            "Add a yield after the assertion.",
        )
    })
}

fn swallowed(test: &Version, assertion: &Assertion) -> Option<Problem> {
    let (code, span) = (test.code(), test.code().span(assertion.words.clone()));
    let mut around =
        std::iter::successors(code.parent(assertion.words.start), |&it| code.parent(it))
            .take_while(|it| test.body.contains(it));
    let dropped = around.clone().find_map(|block| {
        let statement = code.statement(block);
        let is_dropped =
            code.before(block, 1) == "runCatching" && statement == (block - 1..code.next(block));
        let is_suppressed = code.text(statement.start) == "with"
            && code.find(statement.start..block, Names("suppress")).is_some()
            && code
                .find(statement.start..block, Names("AssertionError Exception BaseException"))
                .is_some();
        (is_dropped || is_suppressed).then(|| code.span(statement.start..block))
    });
    let handlers = code.document.facts.handlers.iter();
    let mut handlers = handlers.filter(|it| {
        it.kind == HandlerKind::Catch && it.guarded.is_some_and(|it| it.contains(span))
    });
    let head = dropped.or_else(|| {
        Some(handlers.rfind(|it| takes_failures(code, it)).filter(|it| goes_on(test, it))?.head)
    })?;
    let is_retried = around.any(|block| {
        matches!(code.text(code.statement(block).start), "while" | "do")
            || code.find(code.inside(block), Names("sleep delay setTimeout")).is_some()
    });
    (!is_retried).then(|| {
        Problem::at(&code.document, span)
            .says(
                "If this assertion fails, the test still passes.",
                format!(
                    "{} on line {} takes the failure and goes on.",
                    excerpt(code.document.slice(head)),
                    code.document.line_of(head)
                ),
                "Take the assertion out of the handler's reach.",
            )
            .see(&code.document, head, "takes the failure")
    })
}

fn takes_failures(code: &Code, handler: &Handler) -> bool {
    let takes = |name: &str| {
        CATCHES_FAILURES.has(name) || code.family == Family::Python && name == "Exception"
    };
    handler.caught.is_empty() || handler.caught.iter().any(|it| takes(code.document.slice(*it)))
}

/// Whether the handler neither fails, nor leaves a trace that the test could check later.
fn goes_on(test: &Version, handler: &Handler) -> bool {
    let code = test.code();
    let (whole, head) = (code.words_in(handler.span), code.words_in(handler.head));
    let body = head.end..whole.end;
    let asserts = test.assertions().iter().any(|it| holds(&whole, &it.words));
    let only_logs =
        code.chains(body.clone()).all(|it| !it.is_statement() || LOGS.has(it.name(it.last())));
    let has_named_callback = handler.steps.len() == 1
        && code.find(body.clone(), Names("{ : =>")).is_none()
        && code.family == Family::JavaScript;
    let is_expected =
        code.find(code.words_in(handler.guarded.unwrap_or_default()), Names("fail")).is_some()
            && code.family == Family::Python;
    !asserts
        && only_logs
        && !has_named_callback
        && !is_expected
        && code.find(body, Names("raise throw = += ++")).is_none()
        && (test.runs()
            || handler
                .steps
                .iter()
                .all(|it| !matches!(it.kind, afterpass_syntax::StepKind::Return { .. })))
}
