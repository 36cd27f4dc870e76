//! The tests that reach the change run first.

use afterpass_protocol::VerificationStatus::{Failed, Flaky, Passed};
use afterpass_protocol::{Revision, RunKind};
use afterpass_verify::{Affected, Pace, TestCase, Verdict};

use crate::project::{Project, assert_says, assert_status};

const OTHER: &str = "def test_other(): pass\n";

fn python(near: &str) -> Project {
    let project = Project::new(&[
        ("price.py", "VALUE = 1\n"),
        ("test_near.py", near),
        ("test_far.py", OTHER),
    ]);
    project.write(&[("price.py", "VALUE = 2\n")]);
    project
}

fn verify(project: &Project, pace: Pace, [file, name, other]: [&str; 3]) -> Verdict {
    let reaching = vec![TestCase { file: file.into(), name: Some(name.into()), group: None }];
    let affected =
        Affected { reaching, written: Vec::new(), all_files: vec![file.into(), other.into()] };
    let verdict = project.with(|verifier, head| {
        verifier.pace = pace;
        verifier.prefer(move || affected);
        verifier.verify(head, Revision::Head)
    });
    verdict.unwrap()
}

fn passed(verdict: &Verdict) -> Vec<(RunKind, u32)> {
    verdict.verification.runs.iter().map(|run| (run.kind, run.tests.unwrap().passed)).collect()
}

const NEAR: [&str; 3] = ["test_near.py", "test_near", "test_far.py"];

#[test]
fn the_full_run_follows_unless_only_the_affected_tests_are_asked_for() {
    needs!("pytest");
    let project = python("def test_near(): pass\n");
    let verdict = verify(&project, Pace::UntilFailure, NEAR);
    assert_eq!(passed(&verdict), [(RunKind::AffectedTests, 1), (RunKind::Tests, 2)]);
    assert!(!verdict.not_verified.concat().contains("full configuration"));

    let verdict = verify(&project, Pace::AffectedOnly, NEAR);
    assert_status(&verdict, Passed);
    assert_eq!(passed(&verdict), [(RunKind::AffectedTests, 1)]);
    assert_says(&verdict, "not the full configuration");
}

#[test]
fn a_failure_among_them_does_not_wait_for_a_slow_suite() {
    needs!("pytest");
    let project = python("import price\ndef test_near(): assert price.VALUE == 1\n");
    project.write(&[("test_far.py", "import time\ndef test_far(): time.sleep(3600)\n")]);
    let verdict = verify(&project, Pace::UntilFailure, NEAR);
    assert_status(&verdict, Failed);
    assert_eq!(verdict.verification.new_failures[0].name, "test_near.py::test_near");
    assert_says(&verdict, "not the full configuration");
}

#[test]
fn a_failure_that_the_full_run_does_not_repeat_is_flaky() {
    needs!("pytest");
    let once = "import os\ndef test_near():\n    mark = os.environ['OUTSIDE'] + '/once'
    if not os.path.exists(mark):\n        os.mkdir(mark)\n        assert False\n";
    let verdict = verify(&python(once), Pace::UntilFailure, NEAR);
    assert_status(&verdict, Flaky);
    assert_eq!(verdict.verification.new_failures[0].name, "test_near.py::test_near");
}

#[test]
fn go_and_cargo_pick_them_by_name() {
    needs!("go", "cargo");
    let test = |names: &str| {
        format!(
            "package a\nimport \"testing\"\n{}",
            String::from_iter(names.split(' ').map(|it| format!("func {it}(t *testing.T) {{}}\n")))
        )
    };
    let go = Project::new(&[
        ("go.mod", "module a\n"),
        ("a/a_test.go", &test("TestA TestAB")),
        ("b/b_test.go", &test("TestA")),
    ]);
    let verdict = verify(&go, Pace::AffectedOnly, ["a/a_test.go", "TestA", "b/b_test.go"]);
    assert_eq!(passed(&verdict), [(RunKind::AffectedTests, 1)]);

    let manifest = "[package]\nname = 'a'\nedition = '2021'";
    let cargo = Project::new(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", "#[test] fn near() {}"),
        ("tests/far.rs", "#[test] fn far() {}"),
    ]);
    let verdict = verify(&cargo, Pace::AffectedOnly, ["src/lib.rs", "near", "tests/far.rs"]);
    assert_eq!(passed(&verdict), [(RunKind::AffectedTests, 1)]);
}

#[test]
fn a_failure_that_the_full_run_never_reaches_is_not_flaky() {
    needs!("pytest");
    let config = "[[run]]\nname = 'unit'\ncommand = ['python3', '-m', 'pytest', '-x']";
    let project = Project::new(&[
        ("afterpass.toml", config),
        ("test_far.py", "def test_fine(): pass\ndef test_old(): assert False\n"),
        ("test_near.py", "def test_near(): pass\n"),
    ]);
    project.write(&[("test_near.py", "def test_near(): assert False\n")]);
    assert_status(&verify(&project, Pace::UntilFailure, NEAR), Failed);
}
