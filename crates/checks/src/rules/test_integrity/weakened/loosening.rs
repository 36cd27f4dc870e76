//! Whether one assertion lets more results pass than another.

use afterpass_syntax::{Family, Names};

use crate::rules::test_integrity::assertions::{Assertion, Kind, expected_types};
use crate::rules::test_integrity::reach::Reach;
use crate::rules::test_integrity::reading::{Code, Words};

/// Calls that only look at their argument in another way.
const WRAPPERS: Names = Names("len str abs Abs bool list set sorted type string String Boolean");
/// A tolerance up to this only allows for rounding.
const ROUNDING: f64 = 1e-4;
/// Library exceptions, and those below them.
const FAMILIES: &[(&str, Names)] = &[
    ("LookupError", Names("KeyError IndexError")),
    ("ArithmeticError", Names("ZeroDivisionError OverflowError")),
    ("OSError", Names("File*Error PermissionError IsADirectoryError Connection* TimeoutError")),
    ("ValueError", Names("Unicode* JSONDecodeError")),
    ("IOException", Names("FileNotFoundException EOFException NoSuchFileException Socket*")),
    ("IllegalArgumentException", Names("NumberFormatException")),
    (
        "RuntimeException",
        Names(
            "Illegal* NullPointerException NumberFormatException *OutOfBoundsException \
         UnsupportedOperationException ArithmeticException NoSuchElementException ClassCastException",
        ),
    ),
];

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub code: &'a Code,
    pub assertion: &'a Assertion,
}

impl Side<'_> {
    /// The values that it looks at, as text.
    fn subjects(self) -> impl Iterator<Item = String> {
        let code = self.code;
        let operands = self.assertion.check.operands.iter();
        let bare = move |words: &Words| {
            let mut words = code.unwrapped(words.clone());
            while let Some(chain) =
                code.as_chain(words.clone()).filter(|it| WRAPPERS.has(it.name(it.last())))
                && let [only] = &chain.arguments(chain.last())[..]
            {
                words = only.clone();
            }
            code.joined(words)
        };
        operands.filter(|it| !code.is_constant((*it).clone()) && !it.is_empty()).map(bare)
    }

    /// Whether it looks at all of a value of which `other` looks at a part.
    pub fn covers(self, other: Side<'_>) -> bool {
        self.subjects().any(|whole| {
            other.subjects().any(|part| {
                (part != whole || other.assertion.kind() != Kind::Equal) && extends(&part, &whole)
            })
        })
    }
}

/// `cart.items[0]` extends `cart`, and `carts` does not.
fn extends(longer: &str, start: &str) -> bool {
    longer
        .strip_prefix(start)
        .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
}

pub fn shares_subject(old: Side<'_>, new: Side<'_>) -> bool {
    let (was, now) = (old.assertion.kind(), new.assertion.kind());
    let names_a_value = matches!(old.code.family, Family::Go | Family::Rust);
    if was.expects_failure() && now.expects_failure() {
        return true;
    }
    (names_a_value || !was.expects_failure() && !now.expects_failure())
        && old.subjects().any(|before| {
            // A predicate that is called on the value may demand anything.
            new.subjects().any(|after| {
                extends(&before, &after)
                    || extends(&after, &before) && (now != Kind::Truthy || !after.ends_with(')'))
            })
        })
}

/// What `new` does instead, as words that follow "now".
pub fn how_looser(old: Side<'_>, new: Side<'_>, reach: &Reach<'_>) -> Option<String> {
    let (was, now) = (&old.assertion.check, &new.assertion.check);
    if was.kind.expects_failure()
        && now.kind.expects_failure()
        && now.kind != Kind::ThrowsAny
        && let Some(broader) = broader_exception(old, new, reach)
    {
        return Some(format!("accepts any {broader}"));
    }
    // Where only a boolean can be asserted, or `true` is spelled out, that is an exact demand.
    let is_exact_truth = now.kind == Kind::Truthy
        && (!matches!(new.code.family, Family::Python | Family::JavaScript)
            || new.code.find(new.assertion.words.clone(), Names("true True")).is_some());
    // `a.b` equals `c`, and `a` holds `c`.
    let is_same_part = now.kind == Kind::Part
        && new.covers(old)
        && old.subjects().next() != new.subjects().next()
        && was
            .operands
            .iter()
            .filter(|it| old.code.is_constant((*it).clone()) || it.len() == 1)
            .any(|it| {
                new.code.joined(new.assertion.words.clone()).contains(&old.code.joined(it.clone()))
            });
    if is_exact_truth || is_same_part {
        return None;
    }
    let has_same_value = || old.subjects().next() == new.subjects().next();
    let how = match (was.kind, now.kind, was.slack, now.slack) {
        (Kind::Near, Kind::Near, Some(before), Some(after))
            if after > before * 1.01 && after > ROUNDING * ROUNDING =>
        {
            "has a wider tolerance"
        }
        (Kind::Equal, Kind::Near, _, Some(after)) if after > ROUNDING => {
            "accepts values that are only close"
        }
        (Kind::Bound, Kind::Bound, Some(before), Some(after))
            if after > before && has_same_value() && !is_respelled(old, new) =>
        {
            "has a wider limit"
        }
        // `is not None` says more than nothing, but no more than `> 0` of a length did.
        (Kind::Bound, Kind::Present | Kind::Truthy, Some(limit), _) if limit.abs() <= 1.0 => {
            return None;
        }
        (Kind::Part, Kind::Type | Kind::Absent, ..)
        | (Kind::Type | Kind::Absent | Kind::Either, Kind::Differs, ..) => return None,
        _ if now.kind.strength()? >= was.kind.strength()? => return None,
        (_, Kind::Size, ..) => "checks only how many there are",
        (_, Kind::Part, ..) => "checks only a part of the value",
        (_, Kind::Bound, ..) => "checks only a bound",
        (_, Kind::Type, ..) => "checks only the type",
        (_, Kind::Either, ..) => "accepts one of several outcomes",
        (_, Kind::Differs | Kind::Absent, ..) => "only rules out one outcome",
        (_, Kind::ThrowsType, ..) => "accepts the error with any message",
        (_, Kind::ThrowsAny, ..) => "accepts any error",
        _ => "accepts nearly any value",
    };
    // The opposite of what was expected is another expectation, not a weaker one.
    let is_reversed = was.kind == Kind::Equal
        && match now.kind {
            Kind::Differs => was
                .operands
                .iter()
                .zip(&now.operands)
                .all(|(a, b)| old.code.joined(a.clone()) == new.code.joined(b.clone())),
            _ => {
                was.operands.len() == 1
                    && old.code.find(old.assertion.words.clone(), Names("*napshot*")).is_none()
            }
        };
    (!is_reversed).then(|| how.to_owned())
}

/// `> 0` and `>= 1` of a whole number, or limits on opposite sides.
fn is_respelled(old: Side<'_>, new: Side<'_>) -> bool {
    let is_strict = |it: Side<'_>| {
        it.code.find(it.assertion.words.clone(), Names("<= >= *Equal* *Least *Most")).is_none()
    };
    let (before, after) =
        (old.assertion.check.slack.unwrap_or(0.0), new.assertion.check.slack.unwrap_or(0.0));
    before.is_sign_negative() != after.is_sign_negative()
        || is_strict(old) != is_strict(new) && after - before == 1.0 && is_strict(new)
}

fn broader_exception(old: Side<'_>, new: Side<'_>, reach: &Reach<'_>) -> Option<String> {
    let before: Vec<&str> =
        expected_types(old.code, old.assertion).into_iter().map(|at| old.code.text(at)).collect();
    let after = expected_types(new.code, new.assertion);
    let added = after.iter().copied().find(|&at| !before.contains(&new.code.text(at)))?;
    let (name, narrow) = (new.code.text(added), *before.first()?);
    if before.iter().all(|it| after.iter().any(|&at| new.code.text(at) == *it)) {
        return Some(format!("{name} as well"));
    }
    let is_library_base = FAMILIES.iter().any(|(base, below)| *base == name && below.has(narrow));
    let is_project_base = || {
        let (resolver, family) = (reach.resolver(), new.code.family);
        let files = resolver.index.mentions(family, narrow);
        let mut definers = files
            .iter()
            .filter(|(_, how)| how.contains(afterpass_index::Mention::DEFINED))
            .filter_map(|(file, _)| resolver.index.document(file.path));
        definers.any(|document| {
            let mut namesakes = afterpass_index::Symbol::all_in(&document)
                .filter(|it| it.kind().is_type() && it.name() == narrow);
            namesakes.any(|class| {
                let above = resolver.supertypes(&class).known;
                std::iter::once(&class).chain(&above).any(|it| {
                    let model = it.document.model();
                    it.declaration()
                        .supertypes
                        .iter()
                        .filter_map(|&id| model.last_name(id))
                        .any(|base| it.document.slice(base) == name)
                })
            })
        })
    };
    (is_library_base || is_project_base()).then(|| name.to_owned())
}
