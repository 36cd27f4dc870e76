//! What a boolean expression demands.

use afterpass_syntax::{Family, Names};

use super::{Check, Kind, calls};
use crate::phrases::has_part;
use crate::rules::test_integrity::reading::{Code, Words};

const NOTHING: Names = Names("None null nil undefined \"\" []");
const WILDCARDS: Names =
    Names("ANY anything Anything objectContaining arrayContaining stringContaining stringMatching");
const TOLERANCES: Names =
    Names("abs rel delta abs_tol rel_tol atol rtol epsilon max_relative absoluteTolerance");
/// That of pytest's `approx`.
const USUAL_TOLERANCE: f64 = 1e-6;

/// With `is_negated`, the expression must be false.
pub fn read(code: &Code, words: Words, is_negated: bool) -> Vec<Check> {
    let words = code.unwrapped(words);
    for (operators, is_conjunction) in [(Names("or ||"), false), (Names("and &&"), true)] {
        let joints = code.outermost(words.clone()).filter(|&at| operators.has(code.text(at)));
        let ends: Vec<usize> = joints.chain([words.end]).collect();
        if ends.len() > 1 {
            let starts = std::iter::once(words.start).chain(ends.iter().map(|end| end + 1));
            let checks =
                starts.zip(&ends).flat_map(|(start, &end)| read(code, start..end, is_negated));
            return match is_conjunction != is_negated {
                true => checks.collect(),
                false => vec![Check::new(Kind::Either, checks.flat_map(|it| it.operands))],
            };
        }
    }
    if code.text(words.start) == "not" && words.len() > 1 {
        return read(code, words.start + 1..words.end, !is_negated);
    }
    if let Some(checks) = comparison(code, words.clone(), is_negated) {
        return checks;
    }
    if code.text(words.start) == "!" && words.len() > 1 {
        return read(code, words.start + 1..words.end, !is_negated);
    }
    if let Some(checks) =
        code.as_chain(words.clone()).and_then(|it| calls::predicate(&it, is_negated))
    {
        return checks;
    }
    let is_false = matches!(code.joined(words.clone()).as_str(), "false" | "False" | "0");
    let kind = match (is_negated, code.is_constant(words.clone())) {
        (_, true) if is_false != is_negated => return vec![Check::new(Kind::Fails, [])],
        (true, false) => Kind::Equal,
        _ => Kind::Truthy,
    };
    vec![Check::new(kind, [words])]
}

fn comparison(code: &Code, words: Words, is_negated: bool) -> Option<Vec<Check>> {
    let find = |operators| code.find_outermost(words.clone(), Names(operators));
    let is_spaced = |&at: &usize| code.span(at - 1..at).end < code.span(at..at + 1).start;
    // Type arguments touch their name.
    let ordering = || {
        let mut signs = code.outermost(words.clone()).skip(1);
        signs.find(|at| {
            matches!(code.text(*at), "<=" | ">=")
                || matches!(code.text(*at), "<" | ">") && is_spaced(at)
        })
    };
    let at = find("== === != !== is !is instanceof in !in").or_else(ordering)?;
    let (mut left, mut right) = (words.start..at, at + 1..words.end);
    let mut is_negated = is_negated != code.text(at).starts_with('!');
    if code.before(at, 1) == "not" {
        (left.end, is_negated) = (at - 1, !is_negated);
    } else if code.text(at + 1) == "not" {
        (right.start, is_negated) = (at + 2, !is_negated);
    }
    if left.is_empty() || right.is_empty() {
        return None;
    }
    let check = match code.text(at).trim_start_matches('!') {
        "in" => Check::new(if is_negated { Kind::Absent } else { Kind::Part }, [right, left]),
        "is" | "instanceof" if code.family != Family::Python => {
            Check::new(Kind::Type, [left, right])
        }
        "<" | "<=" | ">" | ">=" => {
            let sign = if code.text(at).starts_with('<') == is_negated { -1.0 } else { 1.0 };
            let slack = code.number(right.clone()).or(code.number(left.clone()).map(|it| -it));
            let is_distance =
                sign > 0.0 && code.find_outermost(left.clone(), Names("abs Abs")).is_some();
            let kind = if is_distance { Kind::Near } else { Kind::Bound };
            Check::new(kind, [left, right]).with_slack(slack.map(|it| it * sign))
        }
        _ => return Some(equality(code, left, right, is_negated)),
    };
    Some(vec![check])
}

pub fn equality(code: &Code, left: Words, right: Words, is_negated: bool) -> Vec<Check> {
    let (left, right) = (code.unwrapped(left), code.unwrapped(right));
    for (value, other) in [(&left, &right), (&right, &left)] {
        let text = if other.len() <= 2 { code.joined(other.clone()) } else { String::new() };
        let is_size =
            || code.find_outermost(value.clone(), Names("len length size count Len")).is_some();
        let check = match text.as_str() {
            "true" | "True" => return read(code, value.clone(), is_negated),
            "false" | "False" => return read(code, value.clone(), !is_negated),
            _ if code.is_constant(value.clone()) => continue,
            text if NOTHING.has(text) || text == "0" && is_size() => {
                emptiness(code, value.clone(), is_negated)
            }
            _ if is_negated => continue,
            _ if is_size() && code.is_constant(other.clone()) => {
                Check::new(Kind::Size, [value.clone(), other.clone()])
            }
            _ => match loosened_by(code, other.clone()) {
                Some((kind, slack)) => {
                    Check::new(kind, [value.clone(), other.clone()]).with_slack(slack)
                }
                None => continue,
            },
        };
        return vec![check];
    }
    vec![Check::new(if is_negated { Kind::Differs } else { Kind::Equal }, [left, right])]
}

/// What an expected value that is not exact makes of an equality.
fn loosened_by(code: &Code, expected: Words) -> Option<(Kind, Option<f64>)> {
    if let Some(at) = code.find_outermost(expected.clone(), Names("approx")) {
        let arguments = code.items(code.inside(at + 1));
        let by_place = arguments.get(1).and_then(|it| code.number(it.clone()));
        let slack = named_tolerance(code, expected).or(by_place);
        return Some((Kind::Near, slack.or((arguments.len() == 1).then_some(USUAL_TOLERANCE))));
    }
    if let Some(at) = code.find_outermost(expected.clone(), Names("plusOrMinus")) {
        return Some((Kind::Near, code.number(code.unwrapped(at + 1..expected.end))));
    }
    let is_wildcard = |at| {
        WILDCARDS.has(code.text(at)) || code.text(at) == "any" && code.before(at, 2) == "expect"
    };
    expected.into_iter().any(|at| code.is_name(at) && is_wildcard(at)).then_some((Kind::Part, None))
}

pub fn named_tolerance(code: &Code, words: Words) -> Option<f64> {
    code.number(code.value_of(words, TOLERANCES)?)
}

/// `value` must be null or empty, or must not.
pub fn emptiness(code: &Code, value: Words, is_negated: bool) -> Check {
    let is_error = code.family == Family::Go
        && has_part(code.text(value.end.saturating_sub(1)), Names("err error"));
    match (is_error, is_negated) {
        (true, true) => Check::new(Kind::ThrowsAny, [value]),
        (true, false) => Check::new(Kind::Succeeds, [value]),
        (false, true) => Check::new(Kind::Present, [value]),
        (false, false) => Check::new(Kind::Equal, [value]),
    }
}

/// Rust's `matches!(value, pattern)`.
pub fn pattern(code: &Code, value: Words, pattern: Words, is_negated: bool) -> Check {
    let kind = match code.joined(pattern.clone()).as_str() {
        _ if is_negated => Kind::Differs,
        "Err(_)" | "Err(..)" => Kind::ThrowsAny,
        "Ok(_)" | "Some(_)" | "Ok(..)" | "Some(..)" => Kind::Present,
        _ if code.find(pattern.clone(), Names("_ ..")).is_some() => Kind::Part,
        _ => Kind::Equal,
    };
    Check::new(kind, [value, pattern])
}
