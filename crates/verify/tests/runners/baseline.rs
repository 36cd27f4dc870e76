//! Failures that the base has too.

use afterpass_protocol::VerificationStatus::{Failed, NotRun, Passed};

use crate::project::{Project, assert_failures, assert_says};

const FINE: (&str, &str) = ("test_fine.py", "def test_fine(): pass\n");

#[test]
fn an_old_failure_moves_with_its_file_and_is_named_if_it_fails_in_another_way() {
    needs!("pytest");
    let old = "import price\n\n\ndef test_old():\n    assert price.VALUE == 9\n";
    let project = Project::new(&[FINE, ("price.py", "VALUE = 1"), ("test_a.py", old)]);
    project.shell("mv test_a.py test_b.py");
    let verdict = project.expect(Passed);
    assert_failures(&verdict.verification.already_failing, &[("test_b.py::test_old", "1 == 9")]);
    assert!(!verdict.not_verified.concat().contains("base too"), "{:?}", verdict.not_verified);
    project.write(&[("price.py", "VALUE = 2")]);
    assert_says(&project.expect(Passed), "failed on the base too, but in another way");
}

#[test]
fn a_file_that_breaks_for_a_new_reason_is_a_new_failure() {
    needs!("pytest");
    let project = Project::new(&[FINE, ("test_a.py", "import absent\n")]);
    project.write(&[("test_a.py", "import absent\ndef (\n")]);
    assert_failures(
        &project.expect(Failed).verification.new_failures,
        &[("collect test_a.py", "SyntaxError")],
    );
}

#[test]
fn a_command_that_stops_at_an_old_failure_is_said_to() {
    needs!("pytest");
    let config = "[[run]]\nname = 'unit'\ncommand = ['python3', '-m', 'pytest', '-x']";
    let project = Project::new(&[
        FINE,
        ("afterpass.toml", config),
        ("test_old.py", "def test_old(): assert False\n"),
    ]);
    project.write(&[("test_unreached.py", "def test_new(): assert False\n")]);
    assert_says(&project.expect(Passed), "later tests may not have run");
}

#[test]
fn an_old_failure_does_not_excuse_another_exit_status() {
    needs!("pytest");
    let project = Project::new(&[
        FINE,
        ("afterpass.toml", "[[run]]\nname = 'all'\ncommand = ['sh', 'all.sh']"),
        ("all.sh", "python3 -m pytest; status=$?; sh smoke.sh || exit 7; exit $status"),
        ("smoke.sh", "true"),
        ("test_old.py", "def test_old(): assert False\n"),
    ]);
    project.write(&[("smoke.sh", "false")]);
    assert_says(&project.expect(NotRun), "exits with 7 and not 1");
}
