use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Family, Names};

use super::{introduced, stubs};
use crate::context::Context;
use crate::phrases::{excerpt, has_part, name_parts};
use crate::problem::Problem;
use crate::rules::test_integrity::assertions::{Assertion, Kind};
use crate::rules::test_integrity::pairing::Version;
use crate::rules::test_integrity::reading::{Code, Role, Words};
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "tautological-assertion",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "An assertion that holds whatever the production code does.",
    explanation: "\
It compares constants, a value with itself or with its own copy, a variable with the literal that \
it was just given, or a length with zero from below. Or it asserts what a mock was told to return, \
or a call that the test itself made on a mock, with no production code in between.

A test about equality, identity, caching or determinism may compare a value with itself. A \
constant assertion beside real ones, which marks that a line was reached, is `low`.",
    detector: Detector::Change(detect),
};

/// What a test is about that has reason to compare a value with itself.
const SAMENESS: Names = Names(
    "equal* eq equiv* reflex* same ident* hash* compar* cmp ord ordering self itself determin* \
     stable consistent idempot* cach* memo* singleton intern* repeat* twice reus* nan",
);

const PLAIN_WORDS: Names = Names("assert that not equal equals eq ne true false is same none null");

fn detect(context: &Context<'_>) -> Vec<Problem> {
    introduced(context, |test| {
        let (code, all) = (test.code(), test.assertions());
        let found: Vec<_> = all.iter().filter_map(|it| Some((it, why(test, it)?))).collect();
        let has_real_ones = found.len() < all.len();
        let report = |(assertion, evidence): (&Assertion, String)| {
            let problem = Problem::at(&code.document, code.span(assertion.words.clone())).says(
                "This assertion cannot fail, whatever the production code does.",
                evidence,
                "Assert a result of the production code against a value that is stated on its own.",
            );
            let is_marker = has_real_ones
                && assertion.check.operands.iter().all(|it| code.is_constant(it.clone()));
            if is_marker { problem.rated(Severity::Low) } else { problem }
        };
        found.into_iter().map(report).collect()
    })
}

pub(super) fn why(test: &Version, assertion: &Assertion) -> Option<String> {
    let (code, check) = (test.code(), &assertion.check);
    // An assertion inside an expected failure is itself what is being tested.
    let is_subject = test
        .assertions()
        .iter()
        .any(|it| it.words != assertion.words && it.words.contains(&assertion.words.start));
    if test.role != Role::Test
        || is_subject
        || check.kind.strength().is_none()
        || check.kind.expects_failure()
    {
        return None;
    }
    let text = |words: &Words| code.joined(words.clone());
    let quote = |words: &Words| excerpt(code.source(words.clone()));
    let constant = |words: &Words| {
        let value = only_value(test, words).filter(|it| is_scalar(code, it));
        value.or(code.is_constant(words.clone()).then(|| words.clone()))
    };
    let is_about_sameness = || {
        has_part(&format!("{} {}", test.group, test.name), SAMENESS)
            || has_part(code.source(assertion.words.clone()), Names("hash* identity"))
// Two calls that give the very same object show a cache.
|| check.operands.iter().any(|it| it.len() > 2) && code.find(assertion.words.clone(), Names("is assertIs assertSame isSame*")).is_some()
    };
    match (check.kind, &check.operands[..]) {
        (Kind::Truthy | Kind::Present | Kind::Equal, [only])
            if constant(only).is_some() && is_direct(code, assertion) =>
        {
            Some(format!("{} is a constant.", quote(only)))
        }
        (Kind::Either, operands)
            if operands.iter().any(|it| matches!(text(it).as_str(), "true" | "True")) =>
        {
            Some("One of its alternatives is always true.".to_owned())
        }
        (Kind::Either, [a, b]) if text(a) == text(b) && opposes(code, assertion) => {
            Some("Its alternatives are a condition and its opposite.".to_owned())
        }
        (Kind::Bound, [size, _])
            if check.slack == Some(0.0)
                && check.slack.is_some_and(f64::is_sign_negative)
                && is_size(code, size)
                && allows_zero(code, assertion) =>
        {
            Some(format!("{} is never negative.", quote(size)))
        }
        (Kind::Equal, [a, b])
            if constant(a).zip(constant(b)).is_some_and(|(x, y)| {
                text(&x) == text(&y) || code.is_constant(a.clone()) && code.is_constant(b.clone())
            }) && is_direct(code, assertion) =>
        {
            Some("Both sides are constants that the test itself states.".to_owned())
        }
        (Kind::Equal, [a, b])
            if text(a) == text(b)
                && is_direct(code, assertion)
                && !is_about_sameness()
                && !changes_state(code, a) =>
        {
            Some(format!("It compares {} with itself.", quote(a)))
        }
        (Kind::Equal, [a, b])
            if (is_copy(test, a, b) || is_copy(test, b, a)) && !is_about_sameness() =>
        {
            Some(format!("{} and {} are given the same value.", quote(a), quote(b)))
        }
        _ => stubs::why(test, assertion),
    }
}

/// A project's own `assertParses("1", "1")` does more with its arguments than compare them.
fn is_direct(code: &Code, assertion: &Assertion) -> bool {
    let chain = code.chain(assertion.words.start);
    let defined = |name: &str| code.document.defines(name);
    let name = chain.name(chain.last());
    let is_plain = || name_parts(name).iter().all(|part| PLAIN_WORDS.has(part));
    !defined(name) && (!name.starts_with("assert") || is_plain())
}

/// Of two conditions on one value, whether they are `x` and `not x`, or both about null.
fn opposes(code: &Code, assertion: &Assertion) -> bool {
    let negations = assertion
        .words
        .clone()
        .skip(2)
        .filter(|&at| matches!(code.text(at), "not" | "!" | "!=" | "!=="));
    let nothings = assertion
        .words
        .clone()
        .filter(|&at| matches!(code.text(at), "None" | "null" | "nil"))
        .count();
    negations.count() == 1
        && matches!(nothings, 0 | 2)
        && !assertion.words.clone().any(|at| code.is_string(at))
        && code.find(assertion.words.clone(), Names("undefined [ 0")).is_none()
}

fn is_scalar(code: &Code, words: &Words) -> bool {
    code.is_constant(words.clone()) && code.find(words.clone(), Names("[ { (")).is_none()
}

fn is_size(code: &Code, words: &Words) -> bool {
    code.as_chain(words.clone()).is_some_and(|it| Names("len length size").has(it.name(it.last())))
}

fn allows_zero(code: &Code, assertion: &Assertion) -> bool {
    let is_guard = code.text(assertion.words.start) == "if";
    let signs = if is_guard { "<" } else { ">= *OrEqual* *GreaterEqual *AtLeast least gte" };
    code.find(assertion.words.clone(), Names(signs)).is_some()
}

/// Two readings of an iterator or a clock are two values.
fn changes_state(code: &Code, words: &Words) -> bool {
    code.find(words.clone(), Names("next* read* pop* poll* take* now random* new")).is_some()
}

/// The value of a variable that the test sets once, and names nowhere but in its assertions.
pub(super) fn only_value(test: &Version, name: &Words) -> Option<Words> {
    let code = test.code();
    if name.len() != 1 || !code.is_root(name.start) {
        return None;
    }
    let is_asserted = |at: usize| {
        test.assertions().iter().any(|it| {
            it.check.operands.contains(&(at..at + 1))
                || code.family == Family::Go
                    && it.words.contains(&at)
                    && code.text(it.words.start) == "if"
        })
    };
    let mut others = test.words.clone().filter(|&at| {
        code.text(at) == code.text(name.start) && code.is_root(at) && !is_asserted(at)
    });
    let (set, None) = (others.next()?, others.next()) else { return None };
    let tokens = code.document.facts.tokens_in(code.span(test.words.clone()));
    let is_interpolated = |it: &afterpass_syntax::Token| {
        code.document.slice(it.span) == code.text(set) && code.words_in(it.span).is_empty()
    };
    if tokens.iter().any(is_interpolated) {
        return None;
    }
    let statement = code.statement(set);
    let sign = code.find_outermost(set..statement.end, Names("= :="))?;
    let is_alone = code.items(statement.start..sign).len() == 1
        && code.starts_statement(statement.start)
        && (sign == set + 1 || code.text(set + 1) == ":");
    (is_alone && set < name.start).then(|| code.unwrapped(sign + 1..statement.end))
}

/// `expected = result`, or both set from one expression, right before they are compared.
fn is_copy(test: &Version, copy: &Words, original: &Words) -> bool {
    let code = test.code();
    let Some(value) = only_value(test, copy) else { return false };
    let source = only_value(test, original).filter(|it| it.start < value.start);
    let is_alias = code.before(value.start, 1) != "await"
        && code.joined(value.clone()) == code.joined(original.clone());
    let is_twin = source.as_ref().is_some_and(|it| {
        code.joined(it.clone()) == code.joined(value.clone())
            && code.statement(value.start).start == code.statement(it.start).end
    });
    let is_next = code.statement(value.start).end
        >= test
            .assertions()
            .iter()
            .find(|it| it.words.contains(&copy.start))
            .map_or(usize::MAX, |it| it.words.start);
    // Two objects that are built alike are compared by the production code's equality.
    let is_built = code.as_chain(value.clone()).is_none_or(|it| {
        (0..it.links.len()).any(|link| {
            it.name(link).starts_with(char::is_uppercase)
                && (code.family != Family::Go || !it.links[link].is_called())
        })
    });
    is_next && (is_alias || is_twin && !is_built) && !changes_state(code, &value)
}
