use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Family, Names};

use super::{is_reported, never_runs};
use crate::context::Context;
use crate::phrases::excerpt;
use crate::problem::Problem;
use crate::rules::test_integrity::TestChanges;
use crate::rules::test_integrity::assertions::{self, Assertion, Kind};
use crate::rules::test_integrity::pairing::Version;
use crate::rules::test_integrity::reading::{Code, Role};
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "any-exception-expected",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "A test that expects a failure, and accepts any at all.",
    explanation: "\
`pytest.raises(Exception)` and `assertThrows(Exception.class, …)` also pass when the test trips \
over a typo or a broken fixture. Not reported: a test that goes on to assert what the exception \
is or says. Asserting only what it does *not* say is no such check.

Naming no error at all, as in `toThrow()` or `#[should_panic]`, is `medium`, and `low` in a file \
whose tests already do so. `require.Error` in Go and `is_err()` in Rust are about the result of \
one call, and are not reported.",
    detector: Detector::Change(detect),
};

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let changes = TestChanges::of(context);
    let mut problems = Vec::new();
    for (old, new) in changes.written().filter(|(_, new)| new.role == Role::Test) {
        let expected = |test: &Version| {
            test.assertions().iter().filter(|it| it.kind().expects_failure()).count()
        };
        // One that took the place of a narrower one was weakened.
        let added = expected(new).saturating_sub(old.map_or(0, expected));
        let (code, file) = (new.code(), &context.files[new.file]);
        let is_new = |it: &&Assertion| {
            file.is_added(code.line(it.words.start))
                && accepts_any(code, it)
                && !is_examined(new, it)
                && !is_reported(new, it)
        };
        let Some(assertion) =
            new.assertions().iter().find(is_new).filter(|_| added > 0 && !never_runs(new))
        else {
            continue;
        };
        let is_named = code.family != Family::JavaScript && !assertion.check.operands.is_empty();
        let is_usual = || {
            let mut base = changes.suites[new.file][0].iter().map(|suite| &suite.code);
            base.any(|code| {
                assertions::find(code, code.all()).iter().any(|it| accepts_any(code, it))
            })
        };
        let severity = if is_named {
            Severity::High
        } else if is_usual() {
            Severity::Low
        } else {
            Severity::Medium
        };
        problems.push(Problem::at(&code.document, code.span(assertion.words.clone())).rated(severity).says(
            format!("{} passes on any failure at all.", excerpt(&new.name)),
            "Nothing asserts what kind of error it is or what it says, so a mistake in the test itself would do.",
            "Expect the specific error, or match its message.",
        ));
    }
    problems
}

fn accepts_any(code: &Code, assertion: &Assertion) -> bool {
    let words = assertion.words.clone();
    assertion.kind() == Kind::ThrowsAny
        && match code.family {
            Family::Go => code.find(words, Names("Panics")).is_some(),
            Family::Rust => code.text(words.start) == "should_panic",
            _ => true,
        }
}

/// Whether the test takes hold of the exception, and says what it must be.
fn is_examined(test: &Version, expectation: &Assertion) -> bool {
    let (code, words) = (test.code(), &expectation.words);
    let statement = code.statement(words.start);
    let sign = code.find_outermost(statement.start..words.start, Names("="));
    let name = match (code.text(words.end), sign) {
        ("as", _) => code.text(words.end + 1),
        (_, Some(sign)) => {
            code.before(code.find_outermost(statement.start..sign, Names(":")).unwrap_or(sign), 1)
        }
        _ => {
            let span = code.span(words.clone());
            let mut handlers = code
                .document
                .facts
                .handlers
                .iter()
                .filter(|it| it.guarded.is_some_and(|it| it.contains(span)));
            let is_nested = test
                .assertions()
                .iter()
                .any(|it| it.words != *words && it.words.contains(&words.start));
            let is_continued = code.text(words.end) == "shouldHaveMessage"
                || code.find_outermost(words.clone(), Names("message also apply let")).is_some();
            match handlers.next().and_then(|it| it.binding) {
                Some(binding) => code.document.slice(binding),
                // What the test itself raises is known.
                None => {
                    return is_nested
                        || is_continued
                        || code.family == Family::Rust
                            && code.find(test.body.clone(), Names("panic")).is_some();
                }
            }
        }
    };
    let mut holders = vec![name];
    for at in words.end + 2..test.body.end {
        let statement = code.whole_statement(at);
        let sign = code.find_outermost(statement.start..at, Names("="));
        if holders.contains(&code.text(at))
            && let Some(sign) = sign
        {
            holders.push(code.before(sign, 1));
        }
    }
    let says_something =
        |it: &&Assertion| !matches!(it.kind(), Kind::Absent | Kind::Differs | Kind::Present);
    let mut later =
        test.assertions().iter().filter(|it| it.words.start >= words.end).filter(says_something);
    later.any(|it| it.words.clone().any(|at| holders.contains(&code.text(at))))
}
