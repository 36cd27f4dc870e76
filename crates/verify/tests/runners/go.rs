use afterpass_protocol::VerificationStatus::{Failed, NotRun, Passed};

use crate::project::{Project, assert_failures, assert_says, counts, log};

const TESTS: &str = r#"package shop
import "testing"
func TestFine(t *testing.T) {}
func TestLater(t *testing.T) { t.Skip() }
func TestValue(t *testing.T) {
    t.Run("one", func(t *testing.T) { if Value != 1 { t.Errorf("got %d", Value) } })
}
"#;

fn shop() -> Project {
    Project::new(&[
        ("go.mod", "module shop\ngo 1.18\n"),
        ("shop.go", "package shop\nvar Value = 1\n"),
        ("shop_test.go", TESTS),
    ])
}

#[test]
fn failures_builds_and_vanished_tests_are_regressions() {
    needs!("go");
    let exits = "package shop\nimport \"os\"\nvar Value = 1\nfunc init() { os.Exit(3) }\n";
    let [fails, unbuilt, dies, gone] = shop().regressions([
        ("shop.go", Some("package shop\nvar Value = 2\n")),
        ("shop.go", Some("package shop\nvar Value = absent\n")),
        ("shop.go", Some(exits)),
        ("shop_test.go", None),
    ]);
    assert_failures(&fails, &[("shop.TestValue/one", "got 2")]);
    assert_failures(&unbuilt, &[("build shop", "undefined: absent")]);
    assert_failures(&dies, &[("run shop", "")]);
    assert_failures(&gone, &[("tests no longer run", "3 ran before, and 0 now")]);
}

#[test]
fn json_and_text_give_the_same_failures_and_a_readable_log() {
    needs!("go");
    let project = shop();
    project.write(&[("shop.go", "package shop\nvar Value = 2\n")]);
    for (flag, expected) in [("-json", Some([1, 2, 1])), ("-v", Some([1, 2, 1])), ("-short", None)]
    {
        let config = format!("[[run]]\nname = 'go'\ncommand = ['go', 'test', '{flag}', './...']");
        project.write(&[("afterpass.toml", &config)]);
        let verdict = project.expect(Failed);
        assert_eq!(counts(&verdict), expected, "{flag}");
        assert_failures(&verdict.verification.new_failures, &[("shop.TestValue/one", "got 2")]);
        let log = log(&verdict.verification.runs[0]);
        assert!(log.contains("--- FAIL: TestValue (") && !log.contains("Action"), "{log}");
    }
}

#[test]
fn old_panics_hide_no_later_test_or_are_said_to() {
    needs!("go");
    let project = shop();
    let panics = "func TestOld(t *testing.T) { panic(1) }\n\
                  func TestOlder(t *testing.T) { panic(2) }\nfunc TestValue";
    project.write(&[("shop_test.go", &TESTS.replace("func TestValue", panics))]);
    project.commit();
    let verdict = project.expect(Passed);
    assert_eq!((counts(&verdict), verdict.not_verified.len()), (Some([3, 2, 1]), 0));
    project.write(&[("shop.go", "package shop\nvar Value = 2\n")]);
    let verdict = project.expect(Failed);
    assert_failures(&verdict.verification.new_failures, &[("shop.TestValue/one", "got 2")]);

    // A command of the user's is run as written, and only once.
    let config = "[[run]]\nname = 'go'\ncommand = ['go', 'test', '-json', './...']";
    project.write(&[("afterpass.toml", config)]);
    assert_says(&project.expect(Passed), "run shop past TestOld");
}

#[test]
fn a_module_without_tests_is_not_run() {
    needs!("go");
    let project = Project::new(&[("go.mod", "module shop\ngo 1.18\n")]);
    assert_says(&project.expect(NotRun), "found no tests");
    project.write(&[("shop.go", "package shop\n")]);
    assert_says(&project.expect(NotRun), "found no tests");
}
