//! Whether the tests notice when the change is missing or wrong.

use afterpass_protocol::{Finding, Mutant, MutantFate, Proof, Trial, TriedTest};

use super::{at_most, digests};
use crate::{count, cut};

const CODE_CHARACTERS: usize = 40;

/// Spells out up to `limit` cases of each kind, but no mutant that is among the `shown` findings.
pub fn lines(proof: &Proof, shown: &[&Finding], limit: usize) -> Vec<String> {
    let mut lines = Vec::new();
    if !proof.new_tests.is_empty() {
        lines.push(share(
            &proof.new_tests,
            Trial::Failed,
            "new test",
            "fail",
            "without the change",
        ));
        let idle = with(&proof.new_tests, Trial::Passed);
        lines.extend(at_most(limit, idle.map(|it| format!("passes without it: {}", it.name))));
    }
    let as_it_was = "on the new code when the edit is undone";
    if with(&proof.old_tests, Trial::Failed).next().is_some() {
        lines.push(share(&proof.old_tests, Trial::Failed, "edited test", "fail", as_it_was));
        let broken = with(&proof.old_tests, Trial::Failed).map(|test| {
            format!(
                "old version: {}",
                test.failure.as_ref().map_or(test.name.clone(), digests::short)
            )
        });
        lines.extend(at_most(limit, broken));
    } else if !proof.old_tests.is_empty() {
        lines.push(share(&proof.old_tests, Trial::Passed, "edited test", "pass", as_it_was));
    }
    lines.extend(mutants(proof));
    let is_told = |it: &Mutant| {
        let is_there = |finding: &&Finding| (&finding.file, finding.line) == (&it.file, it.line);
        shown.iter().filter(|finding| finding.rule == "surviving-mutant").any(is_there)
    };
    let survivors =
        proof.mutants.iter().filter(|it| it.fate == MutantFate::Survived && !is_told(it));
    let survivors =
        survivors.map(|it| format!("survived: {}:{} {}", it.file, it.line, mutation(it)));
    lines.extend(at_most(limit, survivors));
    if lines.is_empty() {
        vec!["no new test, edited test or mutant was tried".to_owned()]
    } else {
        lines
    }
}

fn with(tests: &[TriedTest], result: Trial) -> impl Iterator<Item = &TriedTest> {
    tests.iter().filter(move |test| test.result == result)
}

/// As in "2 of 3 new tests fail without the change; 1 could not be run".
fn share(tests: &[TriedTest], result: Trial, noun: &str, verb: &str, when: &str) -> String {
    let (some, untried) = (with(tests, result).count(), with(tests, Trial::NotRun).count());
    let all = count(tests.len(), noun);
    let ending = match verb.ends_with('s') {
        _ if some != 1 && tests.len() != 1 => "",
        true => "es",
        false => "s",
    };
    match untried {
        0 if some == 0 && tests.len() == 1 => format!("the {noun} does not {verb} {when}"),
        0 => format!("{some} of {all} {verb}{ending} {when}"),
        _ if untried == tests.len() => format!("{all} could not be run {when}"),
        _ => format!("{some} of {all} {verb}{ending} {when}; {untried} could not be run"),
    }
}

fn mutants(proof: &Proof) -> Option<String> {
    let met = |fate| proof.mutants.iter().filter(|it| it.fate == fate).count();
    let (caught, survived) = (met(MutantFate::Caught), met(MutantFate::Survived));
    let others = [
        (survived, "survived"),
        (met(MutantFate::Invalid), "did not build"),
        (proof.untried_mutants as usize, "untried for lack of time"),
    ];
    let others =
        others.iter().filter(|it| it.0 > 0).map(|(number, how)| format!(", {number} {how}"));
    let others = String::from_iter(others);
    (caught > 0 || !others.is_empty())
        .then(|| format!("{} caught{others}", count(caught, "mutant")))
}

/// As in "`<` changed to `<=`".
pub fn mutation(mutant: &Mutant) -> String {
    let [old, new] = [&mutant.original, &mutant.replacement]
        .map(|code| cut(&Vec::from_iter(code.split_whitespace()).join(" "), CODE_CHARACTERS));
    match (old.is_empty(), new.is_empty()) {
        (_, true) => format!("`{old}` removed"),
        (true, _) => format!("`{new}` added"),
        _ => format!("`{old}` changed to `{new}`"),
    }
}
