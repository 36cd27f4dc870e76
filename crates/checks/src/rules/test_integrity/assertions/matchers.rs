//! What a matcher demands, by the words of its name: `isNotNull`, `to.not.be.null` and `NotNil`
//! all say the same.

use afterpass_syntax::{Family, Names};

use super::{Check, Kind, conditions, exceptions};
use crate::phrases::name_parts;
use crate::rules::test_integrity::reading::{Code, Words};

const FILLER: Names = Names(
    "assert debug prop should must to be is been has have does that deep strict and than or \
     value at a an of",
);
const NEGATIONS: Names = Names("not no non never ne");
const EQUAL: Names = Names(
    "eq eql *equal *equals equalf equalvalues same sameas sameinstance* exactly jsoneq \
     containsexactly* containexactly* elementsmatch *snapshot *calledwith *oncewith awaitedwith \
     text url title",
);
const NOTHING: Names = Names("null none nil undefined empty zero blank");
const SOMETHING: Names = Names("defined exist exists present some called awaited");
const SIZE: Names = Names("len length size count *times calledonce awaitedonce calledtwice");
const PART: Names = Names(
    "in contain* include* match matches matchobject matchstring regex* *prefix *suffix start* \
     end* like subset property key keys anycall calls",
);
const NEAR: Names =
    Names("almostequal* close* allclose indelta* inepsilon approx* *relativeeq absdiffeq");
const UPPER_BOUNDS: Names = Names("less* below most lt lte");
const LOWER_BOUNDS: Names = Names("greater* above least gt gte positive");
const TYPES: Names = Names("instance* isinstance type typeof");
const FAILS: Names = Names("throw* rejects* rejected* error* err equalerror");

/// `name` may be several names with underscores between them.
pub fn read(
    code: &Code,
    name: &str,
    subject: Option<Words>,
    mut arguments: Vec<Words>,
) -> Vec<Check> {
    let Some(subject) = subject else { return vec![Check::new(Kind::Other, arguments)] };
    let parts = name_parts(name);
    let is_negated = parts.iter().filter(|it| NEGATIONS.has(it)).count() % 2 == 1;
    let is_plain = parts.iter().all(|it| matches!(it.as_str(), "assert" | "debug" | "prop"));
    let key: String =
        parts.into_iter().filter(|it| !FILLER.has(it) && !NEGATIONS.has(it)).collect();
    let key = key.as_str();
    let first = arguments.first().cloned();
    let both = |kind| Check::new(kind, std::iter::once(subject.clone()).chain(first.clone()));
    let alone = |kind| Check::new(kind, [subject.clone()]);
    let check = match key {
        _ if is_plain => return conditions::read(code, subject, false),
        "true" | "truthy" | "ok" => return conditions::read(code, subject, is_negated),
        "false" | "falsy" => return conditions::read(code, subject, !is_negated),
        "" if first.is_none() => alone(Kind::Other),
        // Elsewhere, a check with "error" in its name is the project's own.
        _ if key.contains("err")
            && !key.starts_with("throw")
            && !matches!(code.family, Family::Go | Family::Rust) =>
        {
            Check::new(Kind::Other, [subject].into_iter().chain(arguments))
        }
        _ if FAILS.has(key) && is_negated => alone(Kind::Succeeds),
        _ if FAILS.has(key) => exceptions::by_matcher(code, key, subject, arguments),
        _ if NEAR.has(key) && !is_negated => {
            both(Kind::Near).with_slack(tolerance(code, key, &arguments))
        }
        _ if UPPER_BOUNDS.has(key) || LOWER_BOUNDS.has(key) => {
            let sign = if UPPER_BOUNDS.has(key) == is_negated { -1.0 } else { 1.0 };
            both(Kind::Bound)
                .with_slack(first.clone().and_then(|it| code.number(it)).map(|it| it * sign))
        }
        _ if key.is_empty() || EQUAL.has(key) => {
            let delta =
                arguments.get(1).filter(|_| code.family == Family::Jvm && key.ends_with("equals"));
            let delta = delta.and_then(|it| {
                code.number(
                    code.value_of(it.clone(), Names("absoluteTolerance")).unwrap_or(it.clone()),
                )
            });
            match (first.clone(), delta) {
                (Some(_), Some(delta)) => both(Kind::Near).with_slack(Some(delta)),
                // Of a call or a collection, every argument is expected.
                (Some(first), None) if key.contains("with") || key.contains("contain") => {
                    let all = first.start..arguments.pop().map_or(first.end, |last| last.end);
                    return conditions::equality(code, subject, all, is_negated);
                }
                (Some(other), None) if !key.ends_with("snapshot") => {
                    return conditions::equality(code, subject, other, is_negated);
                }
                _ => both(Kind::Equal),
            }
        }
        _ if NOTHING.has(key) => conditions::emptiness(code, subject, is_negated),
        _ if SOMETHING.has(key) => conditions::emptiness(code, subject, !is_negated),
        _ if SIZE.has(key) && !is_negated => match first.clone().and_then(|it| code.number(it)) {
            Some(0.0) => alone(Kind::Equal),
            _ => both(Kind::Size),
        },
        "matches" if code.family == Family::Rust && first.is_some() => {
            conditions::pattern(code, subject, arguments.swap_remove(0), is_negated)
        }
        // With a value, it is an equality of one part.
        "property" if arguments.len() > 1 => {
            Check::new(Kind::Other, [subject].into_iter().chain(arguments))
        }
        _ if PART.has(key) => both(if is_negated { Kind::Absent } else { Kind::Part }),
        _ if TYPES.has(key) => both(Kind::Type),
        _ => Check::new(Kind::Other, [subject].into_iter().chain(arguments)),
    };
    vec![check]
}

/// `arguments` start with the expected value.
fn tolerance(code: &Code, key: &str, arguments: &[Words]) -> Option<f64> {
    let by_digits = |digits: f64| 0.5 * 10f64.powf(-digits);
    let all = arguments.first()?.start..arguments.last()?.end;
    if let Some(places) = code.value_of(all.clone(), Names("places decimal")) {
        return code.number(places).map(by_digits);
    }
    if let Some(named) = conditions::named_tolerance(code, all) {
        return Some(named);
    }
    // Jest counts digits, and Chai, whose subject is followed by `.to.be`, takes a distance.
    let is_jest = code.before(arguments[0].start, 2) == "toBeCloseTo";
    let counts_digits = is_jest || key.starts_with("almost");
    match arguments.get(1) {
        None => counts_digits.then(|| by_digits(if is_jest { 2.0 } else { 7.0 })),
        Some(given) => {
            // As in `within(0.1)`.
            let wrapped = code.as_chain(given.clone()).and_then(|it| it.arguments(it.last()).pop());
            let number = code.number(wrapped.unwrap_or(given.clone()))?;
            Some(if counts_digits { by_digits(number) } else { number })
        }
    }
}
