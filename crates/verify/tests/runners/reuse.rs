//! A result stands while nothing that it is bound to changes.

use std::fs;

use afterpass_protocol::VerificationStatus::{self, Failed, Flaky, NotRun, Passed};

use crate::project::{Project, log};

fn counting(script: &str) -> Project {
    let project =
        Project::scripted(&format!("echo ran; printf . >> \"$OUTSIDE/runs\"\n{script}"), "");
    Project { fresh: false, ..project }
}

/// How many runs it really made.
fn made(project: &Project, status: VerificationStatus) -> usize {
    fs::write(project.notes().join("runs"), "").unwrap();
    let runs = project.expect(status).verification.runs;
    let made = fs::read(project.notes().join("runs")).unwrap().len();
    assert_eq!(runs.iter().filter(|run| !run.reused).count(), made);
    assert!(runs.iter().all(|run| log(run).starts_with("ran\n")));
    made
}

#[test]
fn a_result_is_reused_until_files_variables_or_packages_change() {
    let mut project = counting("");
    project.write(&[(".gitignore", "node_modules"), ("node_modules/a/index.js", "")]);
    assert_eq!([made(&project, Passed), made(&project, Passed)], [1, 0]);
    project.set("SHLVL", "7");
    assert_eq!(made(&project, Passed), 0);
    project.set("APP_PROFILE", "other");
    assert_eq!(made(&project, Passed), 1);
    project.write(&[("changed", "again")]);
    assert_eq!(made(&project, Passed), 1);
    project.write(&[("node_modules/.package-lock.json", "{}")]);
    assert_eq!([made(&project, Passed), made(&project, Passed)], [1, 0]);
    project.fresh = true;
    assert_eq!(made(&project, Passed), 1);
}

#[test]
fn a_confirmed_failure_is_reused_and_a_doubtful_result_is_not() {
    let failing = counting("test ! -f changed");
    assert_eq!([made(&failing, Failed), made(&failing, Failed)], [3, 0]);
    let flaky = counting("test ! -f changed || ! mkdir \"$OUTSIDE/once\"");
    assert_eq!([made(&flaky, Flaky), made(&flaky, Passed)], [3, 1]);
    let broken = counting("test -f \"$OUTSIDE/service\"");
    assert_eq!(made(&broken, NotRun), 2);
    broken.write(&[("../notes/service", "")]);
    assert_eq!(made(&broken, Passed), 1);
}

#[test]
fn a_stored_failure_of_the_base_excuses_no_other_failure() {
    let script = r#"echo 'test a ... ok'; why=$(cat "$OUTSIDE/why" changed 2>/dev/null)
        test -n "$why" || { echo '=== 2 passed in 0.1s ==='; exit; }
        printf '=== short test summary info ===\nFAILED t.py::b - %s\n=== 1 failed, 1 passed in 0.1s ===\n' "$why"
        exit 1"#;
    let project = counting(script);
    project.write(&[("../notes/why", "service down")]);
    assert_eq!(made(&project, Passed), 2);
    project.write(&[("../notes/why", ""), ("changed", "a real fault")]);
    assert_eq!(made(&project, Failed), 3);
}
