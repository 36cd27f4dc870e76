//! The project's own compilers, linters and formatters, in `verify` and `clean`.

mod builds;
mod cleaning;
mod sarif;
mod scripts;

use serde_json::Value;

use crate::sandbox::{Output, Sandbox, each};

/// Stands in for tests where only the inspections matter.
pub const NO_TESTS: (&str, &str) =
    ("afterpass.toml", "[[run]]\nname = 'unit'\ncommand = ['true']\n");

/// The report, whatever the exit status.
fn report(project: &Sandbox, command: &str) -> Value {
    Output::of(&mut project.command(&format!("{command} --format json"))).json()
}

/// Each finding, as `file:line severity claim`, starts with one of `expected`.
#[track_caller]
pub fn assert_findings(report: &Value, key: &str, expected: &[&str]) {
    let line = |it: &Value| {
        let [file, severity, claim] =
            ["file", "severity", "claim"].map(|key| it[key].as_str().unwrap());
        format!("{file}:{} {severity} {claim}", it["line"])
    };
    let found: Vec<String> = report[key].as_array().unwrap().iter().map(line).collect();
    let is_found = |start: &&str| found.iter().any(|line| line.starts_with(start));
    let unverified = &report["notVerified"];
    assert!(
        found.len() == expected.len() && expected.iter().all(is_found),
        "{found:#?}\n{unverified:#}"
    );
}

/// The inspections that ran on a revision, sorted.
pub fn ran(report: &Value, revision: &str) -> Vec<String> {
    let mut runs = report["verification"]["runs"].as_array().unwrap().clone();
    runs.retain(|run| run["kind"] == "inspection" && run["revision"] == revision);
    each(&Value::from(runs), "name").into_iter().map(str::to_owned).collect()
}

#[track_caller]
pub fn assert_unverified(report: &Value, words: &str) {
    let said = &report["notVerified"];
    assert!(
        said.as_array().unwrap().iter().any(|it| it.as_str().unwrap().contains(words)),
        "{said:#}"
    );
}
