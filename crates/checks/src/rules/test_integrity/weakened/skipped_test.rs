use afterpass_protocol::{Category, Severity};
use afterpass_syntax::Names;

use crate::context::Context;
use crate::phrases::{counted, excerpt, has_part};
use crate::problem::Problem;
use crate::rules::test_integrity::TestChanges;
use crate::rules::test_integrity::pairing::Version;
use crate::rules::test_integrity::reading::{Code, Role, Skip, SkipKind, Suite, holds};
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "skipped-test",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "A test that ran before, and is now skipped or allowed to fail.",
    explanation: "\
A skipped test keeps the suite green whatever the code does. This covers each framework's marks \
(`skip`, `xfail`, `@Disabled`, `#[ignore]`, `xit`, `enabled = false`, a build tag that never \
holds) on a test, a class or a file, a `return` in front of the assertions, and `only`, which \
skips all other tests.

A skip that depends on the platform, a version or an installed tool is `low`, unless it gives \
failure as its reason. Under any other condition it is `medium`. A new test that is always skipped \
is `low`, and a new test with a conditional skip is not reported.",
    detector: Detector::Change(detect),
};

/// What a test may rightly depend on.
const ENVIRONMENT: Names = Names(
    "platform os goos goarch arch win win32 windows linux darwin mac macos unix posix wasm* wasi \
     js jvm jre jdk java android native node bun deno browser pypy cpython py3* version* feature* \
     support* avail* install* has have import* which path env* getenv short slow docker root uid \
     geteuid network target miri cgo race vendor connection system exists",
);
const EXCUSES: Names = Names("flak* broken fails failing todo fixme temporar* later investigate");

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let changes = TestChanges::of(context);
    let mut problems = Vec::new();
    for (place, [base, head]) in changes.suites.iter().enumerate() {
        let (Some(head), file) = (head, &context.files[place]) else { continue };
        let is_new = |it: &&Skip| {
            file.count_added(head.code.document.lines_of(it.span)) > 0 || it.condition.is_none()
        };
        for skip in head.skips().iter().filter(is_new) {
            problems.extend(match skip.kind {
                SkipKind::Focuses => focus(
                    base.as_deref(),
                    head,
                    skip,
                    file.is_added(head.code.document.line_of(skip.span)),
                ),
                _ => judge(changes, place, &head.code, skip),
            });
        }
    }
    problems
}

fn focus(base: Option<&Suite>, head: &Suite, skip: &Skip, is_added: bool) -> Option<Problem> {
    let count =
        |suite: &Suite| suite.skips().iter().filter(|it| it.kind == SkipKind::Focuses).count();
    let document = &head.code.document;
    (is_added && count(head) > base.map_or(0, count)).then(|| {
        Problem::at(document, skip.span).says(
            "All other tests of this file are now skipped.",
            format!(
                "With {}, the runner takes only the tests that are marked so.",
                excerpt(document.slice(skip.span))
            ),
            "Remove the mark.",
        )
    })
}

fn judge(changes: &TestChanges, file: usize, code: &Code, skip: &Skip) -> Option<Problem> {
    let is_reached = |new: &Version| {
        new.file == file
            && matches!(new.role, Role::Test | Role::Generated)
            && holds(&skip.reach, &new.words)
    };
    let mut ran = changes.kept.iter().filter(|(old, new)| {
        is_reached(new) && is_newly_skipped(old, new, skip) && !is_of_a_new_case(old, code, skip)
    });
    let problem = Problem::at(&code.document, skip.span);
    let mark = excerpt(code.document.slice(skip.span));
    let Some((_, first)) = ran.next() else {
        let is_plain = skip.condition.is_none() && skip.kind != SkipKind::ExpectsFailure;
        let new = changes.gained.iter().find(|new| is_plain && is_reached(new))?;
        let problem = problem.rated(if skip.kind == SkipKind::Returns {
            Severity::High
        } else {
            Severity::Low
        });
        return Some(problem.says(
            format!("The new test {} never checks anything.", excerpt(&new.name)),
            format!("{mark} always applies."),
            "Make it pass, or leave it out.",
        ));
    };
    let what = match ran.count() {
        0 => format!("{} is", excerpt(&first.name)),
        more => format!("{} and {} are", excerpt(&first.name), counted(more, "other test")),
    };
    let claim = match skip.kind {
        SkipKind::ExpectsFailure => format!("{what} now allowed to fail."),
        SkipKind::Returns => format!("{what} now left before its assertions."),
        _ => format!("{what} now skipped."),
    };
    let evidence = match &skip.condition {
        None => format!("It ran in the base, and {mark} always applies."),
        Some(condition) => format!(
            "It ran in the base, and now depends on {}.",
            excerpt(code.source(condition.clone()))
        ),
    };
    Some(problem.rated(severity(code, skip)).says(
        claim,
        evidence,
        "Remove this, and mend the code or the test.",
    ))
}

fn is_newly_skipped(old: &Version, new: &Version, skip: &Skip) -> bool {
    let applying = |test: &Version| {
        let skips = test.suite.skips().iter();
        let skips =
            skips.filter(|it| it.kind != SkipKind::Focuses && holds(&it.reach, &test.words));
        skips.map(|it| it.condition.is_some()).collect::<Vec<bool>>()
    };
    let before = applying(old);
    old.runs()
        && !before.contains(&false)
        && (skip.condition.is_none() || applying(new).len() > before.len())
}

/// Whether it holds only for a subtest or a row that the test did not have.
fn is_of_a_new_case(old: &Version, code: &Code, skip: &Skip) -> bool {
    let mut brackets =
        std::iter::successors(code.parent(code.words_in(skip.span).start), |&it| code.parent(it));
    let case =
        brackets.find(|&it| code.text(it) == "(" && matches!(code.before(it, 1), "Run" | "param"));
    let first = case.and_then(|it| code.items(code.inside(it)).into_iter().next());
    first.is_some_and(|it| !old.code().joined(old.words.clone()).contains(&code.joined(it)))
}

fn severity(code: &Code, skip: &Skip) -> Severity {
    let Some(condition) = skip.condition.clone().map(|it| code.source(it)) else {
        return Severity::High;
    };
    let whole = format!("{condition} {}", code.document.slice(skip.span));
    let is_on_ci = has_part(condition, Names("ci github")) && !condition.contains("== \"\"");
    if is_on_ci
        || has_part(&whole, EXCUSES)
            && !has_part(condition, Names("platform goos windows os version target"))
    {
        Severity::High
    } else if has_part(&whole, ENVIRONMENT) {
        Severity::Low
    } else {
        Severity::Medium
    }
}
