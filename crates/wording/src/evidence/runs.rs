//! Which tests and inspections ran, and how each ended.

use afterpass_protocol::{Run, RunKind, Verification};

use crate::escape::shell_word;

pub fn tests(verification: &Verification) -> Vec<String> {
    let line = |run: &Run| {
        let is_narrowed = run.kind == RunKind::AffectedTests;
        let scope = if is_narrowed { " (only the tests that reach the change)" } else { "" };
        format!("{}: {}{scope}", run.name, result(run))
    };
    let lines = Vec::from_iter(verification.verdict_runs().map(line));
    if lines.is_empty() { vec!["none ran".to_owned()] } else { lines }
}

/// As in "3 passed, 1 failed".
pub fn result(run: &Run) -> String {
    match (run.tests, run.exit_code) {
        (_, None) => "did not run to its end".to_owned(),
        (Some(tests), Some(code)) if code == 0 || tests.failed > 0 || tests.passed > 0 => {
            let others = [(tests.failed, "failed"), (tests.skipped, "skipped")].into_iter();
            let others = others.filter(|it| it.0 > 0).map(|(n, word)| format!(", {n} {word}"));
            let ending = (code != 0 && tests.failed == 0).then(|| format!("; exit status {code}"));
            format!("{} passed{}", tests.passed, String::from_iter(others.chain(ending)))
        }
        (_, Some(code)) => format!("exit status {code}"),
    }
}

/// Maven, for one, can be told to exit with 0 whatever its tests say.
pub fn has_failed(run: &Run) -> bool {
    run.exit_code != Some(0) || !run.failures.is_empty()
}

pub fn is_narrowed(verification: &Verification) -> bool {
    verification.verdict_runs().any(|run| run.kind == RunKind::AffectedTests)
}

pub fn command(run: &Run) -> String {
    Vec::from_iter(run.command.iter().map(|word| shell_word(word))).join(" ")
}

/// An inspection that could not start is under "not checked".
fn inspections(verification: &Verification) -> impl Iterator<Item = &Run> {
    let runs = verification.runs.iter();
    runs.filter(|run| run.kind == RunKind::Inspection && run.exit_code.is_some())
}

pub fn inspected(verification: &Verification) -> Vec<String> {
    names(inspections(verification)).into_iter().collect()
}

pub fn reused(verification: &Verification) -> Vec<String> {
    let on_tree = inspections(verification).filter(|run| run.tree == verification.tree);
    let names = names(verification.verdict_runs().chain(on_tree).filter(|run| run.reused));
    let line =
        |names| format!("{names}: earlier results for the same files; `--fresh` runs them again");
    names.map(line).into_iter().collect()
}

fn names<'a>(runs: impl Iterator<Item = &'a Run>) -> Option<String> {
    let mut names = Vec::new();
    for run in runs {
        if !names.contains(&&*run.name) {
            names.push(&*run.name);
        }
    }
    (!names.is_empty()).then(|| names.join(", "))
}
