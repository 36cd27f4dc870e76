use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Family, Names, Span};

use super::never_runs;
use crate::context::Context;
use crate::phrases::{excerpt, has_part};
use crate::problem::Problem;
use crate::rules::test_integrity::TestChanges;
use crate::rules::test_integrity::assertions::{self, Kind};
use crate::rules::test_integrity::pairing::Version;
use crate::rules::test_integrity::reach::{Asserts, Reach};
use crate::rules::test_integrity::reading::Role;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "assertion-free-test",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "A new test that asserts nothing, not even through its helpers.",
    explanation: "\
It passes for any result, and still counts towards coverage. Calls are followed into the \
project's test helpers; a call that cannot be followed, and may be a check, keeps the rule quiet.

It is `low` if the test's name or a comment says that not failing is the point (a smoke test, \
\"does not panic\", \"compiles\"), if it has a time limit, if it unwraps a result in Rust, if a \
tear-down hook asserts, or if the change only adds cases to such a test. Benchmarks, fuzz targets, \
Go examples and type-level tests are not reported.",
    detector: Detector::Change(detect),
};

/// In a name or a comment, they say that the test is about getting through.
const SURVIVAL: Names = Names(
    "smoke sanity panic* crash* throw* raise* blow* explode* hang* deadlock* race leak* overflow* \
     compile* typecheck* importable loads noop idemp* twice regression harmless tolerate* survive* safe safely \
     gracefully succeeds accepts accepted allows allowed permits permitted ignores ignored",
);
const NEGATIONS: Names = Names("no not without never doesn doesnt shouldn don won");
const FAILURES: Names = Names("error* exception* fail* warn* reject* assert* npe");
const TYPE_CHECKS: Names = Names("Expect Equal satisfies assert_type reveal_type");
/// Failures that need no assertion.
const TRIPWIRES: Names = Names("unwrap* expect expect_err ? timeout Timeout timeOut done check");
const TEAR_DOWN: Names = Names("afterEach tearDown* teardown* After AfterEach AfterTest TearDown*");

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let mut reach = Reach::new(&context.index);
    let is_bare = |test: &Version| test.assertions().iter().all(|it| it.kind() == Kind::Delegated);
    let judge = |(old, new): (Option<&Version>, &Version)| {
        if new.role != Role::Test || !is_bare(new) || never_runs(new) || checks_types(new) {
            return None;
        }
        // A test that lost its assertions was weakened.
        let has_grown = |old: &Version| is_bare(old) && 4 * new.words.len() > 5 * old.words.len();
        if !old.is_none_or(has_grown) || reach.asserts(new.code(), new.words.clone()) != Asserts::No
        {
            return None;
        }
        let (name, code) = (excerpt(&new.name), new.code());
        let span = Span { start: new.name_span.start, end: code.span(new.words.clone()).end };
        let problem = Problem::at(new.document(), span).identified_by(&new.name).says(
            match old {
                None => format!("{name} asserts nothing."),
                Some(_) => format!("{name} has grown, and still asserts nothing."),
            },
            "Neither it nor a helper that it calls has an assertion, so only a crash can fail it.",
            "Assert the result, or say in its name that not failing is the point.",
        );
        Some(if old.is_some() || has_a_reason(new) || has_a_failing_twin(new) {
            problem.rated(Severity::Low)
        } else {
            problem
        })
    };
    TestChanges::of(context).written().filter_map(judge).collect()
}

/// Beside a test that a call refuses bad input, it shows that good input gets through.
fn has_a_failing_twin(test: &Version) -> bool {
    let code = test.code();
    let last = code.chains(test.body.clone()).filter(|it| it.is_statement()).last();
    let Some(call) = last.map(|it| it.name(it.last())) else { return false };
    let place = test.suite.tests.partition_point(|it| it.words.start < test.words.start);
    let mut neighbours = test.suite.tests.iter().skip(place.saturating_sub(1)).take(3);
    has_part(&test.name, Names("valid* good correct* legal ok supported"))
        && neighbours.any(|it| {
            let expects = it.assertions(code).iter().any(|it| it.kind().expects_failure());
            expects && it.body.clone().any(|at| code.text(at) == call)
        })
}

fn comments(test: &Version) -> String {
    let (code, document) = (test.code(), test.document());
    let start = code
        .span(test.words.start.saturating_sub(1)..test.words.start)
        .end
        .min(code.span(test.words.clone()).start);
    // A comment after the last statement of an indented block is past its words.
    let last_line = document.lines_of(code.span(test.words.clone())).end;
    let span = Span { start, end: document.span_of_lines(1..last_line + 1).end };
    document
        .facts
        .comments_in(span)
        .iter()
        .map(|it| document.slice(it.span))
        .collect::<Vec<_>>()
        .join("\n")
}

fn checks_types(test: &Version) -> bool {
    test.code().find(test.body.clone(), TYPE_CHECKS).is_some()
        || test.document().path.contains("-d.")
        || comments(test).contains("@ts-expect-error")
}

fn has_a_reason(test: &Version) -> bool {
    let code = test.code();
    let stem = afterpass_index::paths::stem(&test.document().path);
    let said = format!("{} {} {stem}\n{}", test.group, test.name, comments(test));
    let is_declared = said.lines().any(|line| {
        has_part(line, SURVIVAL) || has_part(line, NEGATIONS) && has_part(line, FAILURES)
    });
    let has_tripwire = test.words.clone().any(|at| {
        let text = code.text(at);
        TRIPWIRES.has(text)
            && (text != "?" || code.family == Family::Rust)
            && (text != "check" || code.text(at + 1) == "=")
    });
    let hook_asserts = || {
        code.all().filter(|&at| TEAR_DOWN.has(code.text(at))).any(|at| {
            let hook = test.suite.test_at(at).map_or(code.statement(at), |it| it.words.clone());
            !assertions::find(code, hook).is_empty()
        })
    };
    // A check of the production code fails by throwing.
    let calls_a_check = !test.assertions().is_empty();
    is_declared || has_tripwire || calls_a_check || hook_asserts()
}
