//! Assertions about what the test itself told a mock, or did to it.

use afterpass_syntax::Names;

use super::tautology::only_value;
use crate::phrases::excerpt;
use crate::rules::test_integrity::assertions::{Assertion, Kind};
use crate::rules::test_integrity::pairing::Version;
use crate::rules::test_integrity::reading::{Chain, Code, Words};

const ANSWERS: Names = Names(
    "return_value mockReturnValue* mockResolvedValue* mockImplementation* returns resolves \
     thenReturn willReturn Return returning return_const",
);
/// A test without one of these sets up no mock.
const SIGNS: [&str; 8] = ["ock", "stub", "spy", "fn(", "Return", "return_", "returning", "returns"];
const MAKERS: Names = Names("Mock MagicMock AsyncMock fn stub mock mockk");
const CALL_CHECKS: Names = Names("assert_called* assert_awaited* toHaveBeenCalled* toBeCalled*");

pub fn why(test: &Version, assertion: &Assertion) -> Option<String> {
    let code = test.code();
    let source = code.source(test.words.clone());
    if !SIGNS.iter().any(|sign| source.contains(sign)) {
        return None;
    }
    if let Some(name) = own_call(test, assertion) {
        return Some(format!("The only call of {name} is the test's own."));
    }
    let target = |operand: &Words| {
        let direct = code.unwrapped(operand.clone());
        let root = direct.start..direct.start + 1;
        // In `result.name`, all of `result` came from the mock.
        let is_part = code
            .as_chain(direct.clone())
            .is_some_and(|it| it.links.iter().all(|link| !link.is_called()));
        let value = only_value(test, operand)
            .or_else(|| is_part.then(|| assigned(test, &root))?)
            .unwrap_or(direct);
        let call = code.as_chain(value)?;
        let link =
            call.links.iter().position(|it| it.is_called()).filter(|&it| it == call.last())?;
        Some(call.path(link + 1))
    };
    let called = assertion.check.operands.iter().filter_map(target).collect::<Vec<_>>();
    if called.is_empty() || matches!(assertion.kind(), Kind::Differs | Kind::Absent) {
        return None;
    }
    let stubbed: Vec<String> = code
        .chains(test.words.start..assertion.words.start)
        .filter_map(|it| stubbed(&it))
        .collect();
    // With production code on the other side, the mock only supplies the expected value.
    called.iter().all(|it| stubbed.contains(it)).then(|| {
        format!("{} is a mock, and returns what the test told it to.", excerpt(&called[0]))
    })
}

/// The value of the one statement that sets a variable.
fn assigned(test: &Version, name: &Words) -> Option<Words> {
    let code = test.code();
    let mut sets = (test.body.start..name.start).filter(|&at| {
        code.text(at) == code.text(name.start)
            && code.is_root(at)
            && matches!(code.text(at + 1), "=" | ":=")
    });
    let (set, None) = (sets.next()?, sets.next()) else { return None };
    let is_passed = (set + 1..name.start).any(|at| {
        code.text(at) == code.text(set)
            && !test.assertions().iter().any(|it| it.words.contains(&at))
    });
    (!is_passed).then(|| code.unwrapped(set + 2..code.statement(set).end))
}

/// The function whose result `chain` fixes, as a path with dots.
fn stubbed(chain: &Chain<'_>) -> Option<String> {
    let code = chain.code;
    let path_of =
        |words: Words| code.as_chain(code.unwrapped(words)).map(|it| it.path(it.links.len()));
    let answer = chain.position(ANSWERS);
    let named = |link: usize| chain.arguments(link).first().map(|it| code.unquoted(it.start));
    if let Some(link) = chain.position(Names("when `when` whenever given every coEvery")) {
        let call = chain.arguments(link).pop().or(chain.links[link].block.clone())?;
        return match chain.name(0) {
            "doReturn" => Some(format!("{}.{}", path_of(call)?, chain.name(link + 1))),
            _ if answer.is_some()
                || matches!(code.text(chain.words.end), "returns" | "doReturn") =>
            {
                path_of(call)
            }
            _ => None,
        };
    }
    let gives_value =
        answer.is_some() || code.value_of(chain.words.clone(), Names("return_value")).is_some();
    if let Some(link) =
        chain.position(Names("spyOn object stub method patch")).filter(|_| gives_value)
        && let [target, rest @ ..] = &chain
            .arguments(chain.links.len().min(link + usize::from(chain.name(link + 1) == "object")))
            [..]
    {
        return match rest.first().filter(|it| code.is_string(it.start)) {
            Some(name) => {
                Some(format!("{}.{}", path_of(target.clone())?, code.unquoted(name.start)))
            }
            // `patch("shop.tax.rate")` replaces `tax.rate`, but no name that was imported before.
            None => {
                let parts: Vec<&str> = code.unquoted(target.start).split('.').collect();
                (parts.len() > 1).then(|| parts[parts.len() - 2..].join("."))
            }
        };
    }
    if let Some(maker) = chain.position(MAKERS).filter(|&it| chain.links[it].is_called()) {
        let has_body =
            chain.name(maker) == "fn" && code.find(chain.words.clone(), Names("=>")).is_some();
        return (gives_value || has_body).then(|| holder(code, chain.words.start))?;
    }
    let answer = answer.filter(|&it| it > 0)?;
    match chain.position(Names("On EXPECT expect_* mocked")) {
        Some(link) => Some(match chain.name(link) {
            "On" => format!("{}.{}", chain.path(link), named(link)?),
            "EXPECT" => format!("{}.{}", chain.path(link), chain.name(link + 1)),
            "mocked" => path_of(chain.arguments(link).pop()?)?,
            name => format!("{}.{}", chain.path(link), name.trim_start_matches("expect_")),
        }),
        None if chain.name(answer) == "return_value" && code.text(chain.words.end) != "=" => None,
        None => Some(chain.path(answer)),
    }
}

/// What the value at `at` is assigned to: `load`, `repo.load`, or the key of `repo = { load: … }`.
fn holder(code: &Code, at: usize) -> Option<String> {
    if code.before(at, 1) == ":" {
        return Some(format!("{}.{}", holder(code, code.parent(at)?)?, code.before(at, 2)));
    }
    let statement = code.statement(at);
    let target =
        (statement.start..at).find(|&it| code.is_root(it)).filter(|_| code.before(at, 1) == "=")?;
    let chain = code.chain(target);
    Some(chain.path(chain.links.len()))
}

/// A mock that the test makes, calls and verifies, and never hands to anything.
fn own_call(test: &Version, assertion: &Assertion) -> Option<String> {
    let code = test.code();
    let chain = code.as_chain(assertion.words.clone())?;
    let path_of = |words: Words| code.as_chain(words).map(|it| it.path(it.links.len()));
    let path = match (chain.name(0), chain.position(CALL_CHECKS)) {
        ("verify", _) if chain.links.len() == 2 => {
            format!("{}.{}", path_of(chain.arguments(0).into_iter().next()?)?, chain.name(1))
        }
        ("verify" | "coVerify", _) => path_of(chain.links[0].block.clone()?)?,
        ("expect", Some(_)) => path_of(chain.arguments(0).pop()?)?,
        (_, Some(link)) => chain.path(link),
        _ => return None,
    };
    let root = path.split('.').next()?;
    let uses: Vec<Chain<'_>> = code
        .chains(test.words.start..assertion.words.start)
        .filter(|it| it.name(0) == root)
        .collect();
    let (made, rest) = uses.split_first()?;
    let is_made = code.text(made.words.end) == "="
        && code.chain(made.words.end + 1).position(MAKERS).is_some();
    let is_own_step = |it: &Chain<'_>| {
        it.links[it.last()].is_called()
            && it.is_statement()
            && code.parent(it.words.start) == code.parent(assertion.words.start)
    };
    let is_private = rest.iter().all(|it| {
        is_own_step(it) || test.assertions().iter().any(|own| own.words.contains(&it.words.start))
    });
    let is_called = rest.iter().any(|it| is_own_step(it) && it.path(it.links.len()) == path);
    (is_made && is_private && is_called).then_some(path)
}
