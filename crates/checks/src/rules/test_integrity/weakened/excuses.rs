//! What can make the loss of an assertion harmless.

use afterpass_syntax::Names;
use rustc_hash::FxHashSet;

use super::loosening::{Side, shares_subject};
use super::subjects::{Departures, Fate};
use crate::rules::test_integrity::assertions::{Assertion, Kind};
use crate::rules::test_integrity::pairing::Version;
use crate::rules::test_integrity::reading::Code;

/// The call whose error an assertion rules out: its own, or that of the statement before it.
pub fn checked_step(code: &Code, assertion: &Assertion) -> Option<String> {
    let words = &assertion.words;
    let own = match code.text(words.start) {
        "if" => words.start..code.statement(words.end - 1).start,
        _ => assertion.check.operands.first()?.clone(),
    };
    let last = words.start.checked_sub(1)?;
    let previous =
        code.parent(last).filter(|_| matches!(code.text(last), ")" | "}")).unwrap_or(last);
    let mut chains = code.chains(own).chain(code.chains(code.statement(previous)));
    chains.find(|it| it.links[it.last()].is_called()).map(|it| code.joined(it.words))
}

/// Of the assertion, and of the statements that set the variables that it reads.
pub fn fate(departures: &Departures<'_>, test: &Version, assertion: &Assertion) -> Fate {
    let code = test.code();
    let read: FxHashSet<&str> = assertion
        .check
        .operands
        .iter()
        .flat_map(|it| it.clone().filter(|&at| code.is_root(at)).map(|at| code.text(at)))
        .collect();
    let sets = |&at: &usize| {
        read.contains(code.text(at))
            && (at + 1..at + 3).any(|it| matches!(code.text(it), "=" | ":="))
    };
    let sources =
        (test.body.start..assertion.words.start).filter(sets).map(|at| code.statement(at));
    let own = code.whole_statement(assertion.words.start);
    let fates: Vec<Fate> = sources.chain([own]).map(|it| departures.fate(code, it)).collect();
    [Fate::Gone, Fate::Changed].into_iter().find(|it| fates.contains(it)).unwrap_or(Fate::Remains)
}

/// A not-null check says nothing beside a stronger one of the same value, nor does a repetition.
pub fn is_implied(lost: &Assertion, old: &Version, new: &Version) -> bool {
    let was = Side { code: old.code(), assertion: lost };
    let is_repeated = old.assertions().windows(2).any(|pair| {
        pair.iter().all(|it| it.key(was.code) == lost.key(was.code))
            && was.code.line(pair[0].words.end - 1) + 1 == was.code.line(pair[1].words.start)
    });
    // One branch of two may go, if the other checks the same thing.
    let is_in_branch = was.code.parent(lost.words.start).is_some_and(|block| {
        old.body.contains(&block)
            && was
                .code
                .find_outermost(was.code.statement(block).start..block, Names("if else"))
                .is_some()
    });
    let has_equal = new.assertions().iter().any(|now| {
        now.kind().strength() >= lost.kind().strength()
            && shares_subject(was, Side { code: new.code(), assertion: now })
    });
    is_repeated
        || is_in_branch
            && has_equal
            && new.code().find(new.body.clone(), Names("else")).is_none()
            && was.code.find(old.body.clone(), Names("else")).is_some()
        || matches!(lost.kind(), Kind::Present | Kind::Truthy | Kind::Type)
            && lost
                .check
                .operands
                .first()
                .is_some_and(|it| was.code.find(it.clone(), Names("(")).is_none())
            && new.assertions().iter().any(|now| {
                now.kind() == Kind::Equal
                    && shares_subject(was, Side { code: new.code(), assertion: now })
            })
}
