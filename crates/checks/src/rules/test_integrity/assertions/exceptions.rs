//! Assertions that something fails.

use afterpass_syntax::{Family, Names};

use super::{Assertion, Check, Kind};
use crate::rules::test_integrity::reading::{Chain, Code, Words};

/// They take the type of the exception first.
const BY_TYPE: Names = Names(
    "raises assertRaises* assert_raises* assertThrows* expectThrows assertFails* shouldThrow* \
     assertThatExceptionOfType",
);
/// They take the code, and what it must throw may follow.
const BY_CODE: Names =
    Names("assertThatThrownBy assertThatException assertThatRuntimeException assertFailure");
const MESSAGES: Names =
    Names("hasMessage* withMessage* hasRootCause* hasCause* withCause* satisfies");
const TYPES: Names = Names("isInstanceOf* isExactlyInstanceOf hasClass");
const ANY: Names = Names("Exception BaseException Throwable Error");

fn expecting(code: &Code, types: Option<Words>, has_message: bool) -> Check {
    let is_broad = |types: &Words| {
        code.find(types.clone(), ANY).is_some_and(|at| {
            // Only in JavaScript is `Error` the root of all; `binascii.Error` is narrow.
            code.text(at) != "Error" || code.family == Family::JavaScript
        })
    };
    let kind = match &types {
        _ if has_message => Kind::ThrowsMessage,
        Some(types) if !is_broad(types) => Kind::ThrowsType,
        _ => Kind::ThrowsAny,
    };
    Check::new(kind, types)
}

pub fn read(chain: &Chain<'_>) -> Option<Check> {
    let (code, start) = (chain.code, chain.words.start);
    let (root, words) = (chain.name(0), chain.words.clone());
    if root == "should_panic" && code.before(start, 2) == "#" {
        return Some(expecting(code, None, words.len() > 1 || code.text(words.end) == "="));
    }
    if code.before(start, 1) == "@" {
        let types = code.value_of(words.clone(), Names("expected expectedExceptions"))?;
        let has_message = code.find(words, Names("expectedExceptionsMessageRegExp")).is_some();
        return (root == "Test").then(|| expecting(code, Some(types), has_message));
    }
    let called = |names: Names| chain.position(names).filter(|&it| chain.links[it].is_called());
    let says_more = chain.position(MESSAGES).is_some();
    if let Some(link) = called(BY_TYPE) {
        let (name, arguments) = (chain.name(link), chain.arguments(link));
        let given = arguments.iter().find(|it| !code.is_string(it.start)).cloned();
        let types = chain.links[link].types.clone().or(given);
        let has_message = says_more
            || Names("*Regex* *Message* *regex*").has(name)
            || code.value_of(words, Names("match check")).is_some()
                && code.family == Family::Python;
        // Exactly the root type is a narrow demand.
        return Some(match expecting(code, types, has_message) {
            check if check.kind == Kind::ThrowsAny && name.contains("Exactly") => {
                Check { kind: Kind::ThrowsType, ..check }
            }
            check => check,
        });
    }
    if called(BY_CODE).is_some() {
        let types = chain.position(TYPES).and_then(|link| {
            chain.links[link].types.clone().or(chain.arguments(link).into_iter().next())
        });
        let in_block = chain.links[chain.last()].block.clone().filter(|_| chain.last() > 0);
        let says_more = says_more || in_block.is_some();
        return Some(expecting(code, types, says_more));
    }
    let link = called(Names("throws rejects throwsAsync Panics")).filter(|&it| it == 1)?;
    let arguments = chain.arguments(link);
    let expected =
        arguments.get(if root == "require" || code.family == Family::Go { 2 } else { 1 });
    // A string in this place is the assertion's own message.
    let expected = expected.filter(|it| !code.is_string(it.start)).cloned();
    Names("assert require t").has(root).then(|| thrown(code, expected))
}

/// The argument of `toThrow` and its like: a class, or a message in some form.
fn thrown(code: &Code, expected: Option<Words>) -> Check {
    let is_type = |it: &Words| {
        code.as_chain(it.clone()).is_some_and(|chain| {
            chain.name(chain.last()).starts_with(char::is_uppercase)
                && !chain.links[chain.last()].is_called()
        })
    };
    let has_message = expected.as_ref().is_some_and(|it| !is_type(it));
    expecting(code, expected.filter(is_type), has_message)
}

/// `expect(subject).toThrow(…)`, `require.ErrorIs(t, subject, …)`.
pub fn by_matcher(code: &Code, key: &str, subject: Words, arguments: Vec<Words>) -> Check {
    if code.family != Family::JavaScript {
        // With "is" and "as" dropped as filler, the arguments tell `Error` from `ErrorIs`.
        let expected =
            arguments.into_iter().next().filter(|it| key != "error" || !code.is_string(it.start));
        let kind = match &expected {
            None => Kind::ThrowsAny,
            Some(it) if code.is_string(it.start) => Kind::ThrowsMessage,
            Some(_) => Kind::ThrowsType,
        };
        return Check::new(kind, [subject].into_iter().chain(expected));
    }
    let has_message = arguments.len() > 1 || key.ends_with("snapshot");
    match thrown(code, arguments.into_iter().next()) {
        check if has_message => Check { kind: Kind::ThrowsMessage, ..check },
        check => check,
    }
}

/// A failure at the end of a `try` says that the code before it must throw what is caught.
pub fn after_attempt(code: &Code, failure: &Words) -> Option<Check> {
    let span = code.span(failure.clone());
    let mut handlers = code.document.facts.handlers.iter();
    let handler = handlers.find(|it| {
        it.guarded_steps.len() > 1
            && it
                .guarded_steps
                .last()
                .is_some_and(|last| last.span.overlaps(span) && last.span.start >= span.start)
    })?;
    let types = handler.caught.first().zip(handler.caught.last());
    Some(expecting(code, types.map(|(first, last)| code.words_in(first.to(*last))), false))
}

/// The names of the exceptions that an assertion accepts.
pub fn expected_types(code: &Code, assertion: &Assertion) -> Vec<usize> {
    let words = assertion.check.operands.iter().flat_map(Clone::clone);
    let is_type = |&at: &usize| {
        code.is_name(at)
            && code.text(at).starts_with(char::is_uppercase)
            && (code.text(at + 1) != "." || code.text(at + 2) == "class")
    };
    let has_types = !matches!(code.family, Family::Go | Family::Rust);
    words.filter(|at| has_types && is_type(at)).collect()
}
