//! Which runs a change gets. Only git is on `PATH`, so none of them starts.

use afterpass_protocol::ErrorKind;
use afterpass_protocol::VerificationStatus::{NotRun, Passed};

use crate::project::{Project, assert_says};

const SCRIPT: &str = r#"{"scripts": {"test": "vitest"}}"#;

fn polyglot() -> Project {
    let mut project = Project::new(&[
        ("go.mod", ""),
        ("pyproject.toml", "[tool.pytest.ini_options]"),
        ("tools/go.mod", ""),
        ("testdata/go.mod", ""),
        ("web/package.json", SCRIPT),
        ("web/yarn.lock", ""),
        ("site/package.json", r#"{"scripts": {"test": "jest"}, "packageManager": "pnpm@9.0.0"}"#),
        ("rust/Cargo.toml", "[workspace]\nexclude = ['fuzz']"),
        ("rust/core/Cargo.toml", "[package]"),
        ("rust/fuzz/Cargo.toml", "[package]"),
        ("java/pom.xml", "<module>core</module>"),
        ("java/core/pom.xml", ""),
        ("java/sample/pom.xml", ""),
        ("app/settings.gradle.kts", ""),
        ("app/ui/build.gradle.kts", ""),
    ]);
    project.restrict_path("git sh");
    project
}

fn names(project: &Project) -> Vec<String> {
    project.expect(NotRun).verification.runs.into_iter().map(|run| run.name).collect()
}

#[test]
fn each_changed_file_brings_the_nearest_project_of_its_kind() {
    let project = polyglot();
    let cases: [(&[&str], &[&str]); 11] = [
        (&["a.go"], &["go"]),
        (&["testdata/a.go", "README.md"], &["go"]),
        (&["tools/x/a.go", "web/a.py"], &["go:tools", "pytest"]),
        (&["web/a.ts", "site/a.js"], &["pnpm:site", "yarn:web"]),
        (&["web/style.css"], &["yarn:web"]),
        (&["rust/core/a.rs", "rust/fuzz/a.rs"], &["cargo:rust", "cargo:rust/fuzz"]),
        (&["java/core/A.java"], &["maven:java"]),
        (&["java/sample/A.java"], &["maven:java/sample"]),
        (&["app/ui/A.kt"], &["gradle:app"]),
        (&["schema.sql"], &["go", "pytest"]),
        (&["README.md"], &["go", "pytest"]),
    ];
    for (changed, expected) in cases {
        project.write(&changed.iter().map(|path| (*path, "")).collect::<Vec<_>>());
        assert_eq!(names(&project), expected, "{changed:?}");
        project.shell("git clean -qfd");
    }
}

#[test]
fn a_run_can_be_asked_for_by_name() {
    let mut project = polyglot();
    project.write(&[("a.go", "")]);
    project.only = vec!["pytest".into()];
    assert_eq!(names(&project), ["pytest"]);
    project.only = vec!["pytset".into()];
    let error = project.try_verify().unwrap_err();
    assert_eq!(error.kind, ErrorKind::Usage);
    assert!(error.remedy.contains("go, go:tools, gradle:app"), "{}", error.remedy);
}

#[test]
fn a_repository_without_tests_says_so() {
    assert_says(&Project::new(&[("a.py", "")]).expect(NotRun), "No tests were found");
}

#[test]
fn code_that_no_run_covers_is_named() {
    needs!("npm");
    let project = Project::new(&[("package.json", r#"{"scripts": {"test": "node a.js"}}"#)]);
    project.write(&[("a.js", ""), ("tool.py", ""), ("deploy.rb", ""), ("notes.txt", "")]);
    assert_says(&project.expect(Passed), "No test run covers deploy.rb, tool.py.");
}
