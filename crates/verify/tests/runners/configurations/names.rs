//! What there is to choose from, and `[[run]]` entries that refer to files and other runs.

use afterpass_protocol::ErrorKind;
use afterpass_protocol::VerificationStatus::{Failed, NotRun, Passed};

use super::{assert_blocked, assert_runs, named, options, passed};
use crate::project::{Project, assert_says, log};

#[test]
fn every_module_is_listed_and_those_of_the_change_are_the_default() {
    let project = Project::new(&[
        ("tools/go.mod", ""),
        ("testdata/go.mod", ""),
        ("api/pytest.ini", ""),
        ("web/package.json", r#"{"workspaces": ["ui"]}"#),
        ("web/ui/package.json", r#"{"scripts": {"test": "vitest --watch"}}"#),
        ("rust/Cargo.toml", "[package]\nname = 'top'\n[workspace]\nmembers = ['core']"),
        ("rust/core/Cargo.toml", "[package]\nname = 'shop-core'"),
        ("java/pom.xml", "<module>core</module><!-- <module>old</module> -->"),
        ("java/core/pom.xml", ""),
        ("java/old/pom.xml", ""),
        ("app/settings.gradle.kts", r#"include(":ui", ":data:store")"#),
        ("app/ui/build.gradle.kts", ""),
        ("app/data/store/src/main/A.kt", ""),
    ]);
    project.write(&[("rust/core/a.rs", "")]);
    let list = project.list();
    let names: Vec<_> = list.runs.iter().map(|run| run.name.as_str()).collect();
    let expected = "cargo:rust cargo:rust/. cargo:rust/core go:tools gradle:app \
                    gradle:app/data/store gradle:app/ui maven:java maven:java/core maven:java/old \
                    npm:web/ui pytest:api";
    assert_eq!(names.join(" "), expected);
    assert_eq!(list.runs.iter().filter(|run| run.default).count(), 1);
    assert_runs(&list, "cargo:rust/core", "rust$ cargo test --package shop-core --no-fail-fast");
    assert_runs(&list, "npm:web/ui", "web/ui$ CI=true npm run test -- --run");
    assert_eq!(named(&list, "maven:java/old").folder, "java/old");
    assert!(
        named(&list, "gradle:app/ui").command.ends_with(&["--project-dir".into(), "ui".into()])
    );
}

#[test]
fn names_from_all_sources_run_together_and_namesakes_stay_apart() {
    let config = "[[run]]\nname = 'unit'\ncommand = ['echo', 'from the entry']";
    let tasks = r#"{"tasks": [{"label": "unit", "command": "echo", "args": ["from the task"], "group": "test"}]}"#;
    let mut project = Project::new(&[("afterpass.toml", config), (".vscode/tasks.json", tasks)]);
    project.jetbrains(
        "unit",
        "ShConfigurationType",
        &options(&[("SCRIPT_TEXT", "echo from the IDE")]),
    );
    assert_eq!(passed(&project.expect(Passed)), [("unit", 0)]);

    let names = ["unit", "unit (.run/unit.run.xml)", "unit (.vscode/tasks.json)"];
    let verdict = project.choosing(&names, Passed);
    let logs = verdict.verification.runs.iter().map(log);
    assert_eq!(logs.collect::<String>(), "from the entry\nfrom the IDE\nfrom the task\n");
    assert_says(&verdict, "To run that, name `unit (.vscode/tasks.json)`");
    assert_says(&verdict, "`unit (.run/unit.run.xml)` succeeded, but its output shows no test");

    project.only.clear();
    project
        .write(&[("afterpass.toml", &format!("{config}\n[verify]\nrequired = ['{}']", names[2]))]);
    assert_eq!(passed(&project.expect(Passed)), [("unit", 0), (names[2], 0)]);
    project.write(&[("afterpass.toml", &format!("{config}\n[verify]\nrequired = ['unti']"))]);
    let error = project.try_verify().unwrap_err();
    assert_eq!(error.kind, ErrorKind::Configuration);
    assert!(error.cause.starts_with("afterpass.toml:5: there is no run named `unti`"), "{error}");
}

#[test]
fn an_entry_has_env_files_and_steps() {
    let config = r#"
        [[run]]
        name = "unit"
        command = ["sh", "-c", 'test "$(cat made) $MODE $PRIVATE" = "shared own hunter2-x" && echo $PRIVATE']
        folder = "api"
        env-file = ["shared.env", "../.env"]
        env = { MODE = "own" }
        before = [["sh", "-c", "printf $ORIGIN > made"], "other"]
        [[run]]
        name = "other"
        command = ["test", "!", "-f", "broken"]"#;
    let mut project = Project::new(&[
        ("afterpass.toml", config),
        (".gitignore", ".env\n"),
        ("api/shared.env", "\u{feff}ORIGIN=shared\r\nMODE=file\r\n"),
    ]);
    assert_blocked(&project.list(), "unit", "env file .env, but there is no such file");
    assert_says(&project.choosing(&["unit"], NotRun), "env file .env");

    project.write(&[(".env", "PRIVATE='hunter2-x'")]);
    let run = &project.expect(Passed).verification.runs[0];
    assert_eq!((&*run.env["ORIGIN"], &*run.env["PRIVATE"]), ("shared", "***"));
    assert!(!format!("{:?}{}", project.list(), log(run)).contains("hunter2"));

    project.write(&[("broken", "")]);
    let failure = &project.expect(Failed).verification.new_failures[0];
    assert!(failure.name.starts_with("before launch, other"), "{failure:?}");
}

#[test]
fn a_broken_file_is_named_by_line_and_hides_no_other() {
    let deep = "<a>".repeat(100_000);
    let mut project = Project::new(&[
        (".run/cut.run.xml", "<component>\n<configuration name='a'>\n"),
        (".run/deep.run.xml", &deep),
        (".run/entity.run.xml", "\n<!DOCTYPE a [<!ENTITY b 'c'>]><a name='&b;'/>"),
        (".run/tags.run.xml", "<component>\n\n</configuration>"),
        (".vscode/launch.json", "{\n\"configurations\": [\n{\"name\" \"a\"}]}"),
        (".vscode/tasks.json", "{\"tasks\": [\n7, {\"label\": \"fine\", \"command\": \"true\"}]}"),
    ]);
    let list = project.list();
    let places: Vec<_> = list.not_verified.iter().flat_map(|it| it.split(' ').next()).collect();
    let expected = ".run/cut.run.xml:2 .run/deep.run.xml:1 .run/entity.run.xml:2 \
                    .run/tags.run.xml:3 .vscode/tasks.json:2 .vscode/launch.json:3";
    assert_eq!(places.join(" "), expected);
    assert_runs(&list, "fine", ".$ true");
    project.only = vec!["a".into()];
    assert!(project.try_verify().unwrap_err().remedy.contains(".run/cut.run.xml:2 was not read"));
}
