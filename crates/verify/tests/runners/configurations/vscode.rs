use afterpass_protocol::Purpose;
use afterpass_protocol::VerificationStatus::{Failed, NotRun, Passed};

use super::{assert_blocked, assert_notes, assert_runs, named, passed, summary};
use crate::project::{Project, assert_says};

const TEST: &str = "import os, unittest
class Made(unittest.TestCase):
    def test_made(self):
        self.assertEqual(open('../made').read(), 'a b;1;')
        self.assertEqual((os.environ['ALL'], os.environ['OWN']), ('shared', 'here'))";

#[test]
fn tasks_and_launches_run_after_what_they_depend_on() {
    needs!("python3");
    let tasks = r#"// A comment.
    { "version": "2.0.0", "options": {"env": {"ALL": "shared", "OWN": "shared"}},
      "inputs": [{"id": "count", "type": "promptString", "default": "1"}],
      "tasks": [
        {"label": "first", "type": "shell", "command": "printf", "args": ["'%s;'", "a b", ">", "${workspaceFolder}/made"]},
        {"label": "second", "type": "shell", "command": "printf '${input:count};' >> made", "dependsOn": "first"},
        {"label": "unit", "type": "process", "command": "python3", "args": ["-m", "unittest"],
         "dependsOn": ["first", "second"], "options": {"cwd": "api"}, "windows": {"command": "py"},
         "linux": {"options": {"env": {"OWN": "here"}}}, "osx": {"options": {"env": {"OWN": "here"}}}},
        {"label": "bare", "type": "shell", "command": "OWN=here python3 -m unittest", "options": {"cwd": "api"}},
        {"label": "steps", "dependsOn": ["second", "bare"], "dependsOrder": "sequence"},
      ],
    }"#;
    let launch = r#"{"configurations": [{"name": "debug", "type": "debugpy", "request": "launch",
        "module": "unittest", "cwd": "${workspaceFolder}/api", "preLaunchTask": "second",
        "envFile": "${workspaceFolder}/test.env", "env": {"OWN": "${env:PLACE}"}}],
        "compounds": [{"name": "all", "configurations": ["debug"]}]}"#;
    let mut project = Project::new(&[
        (".gitignore", ".vscode\n"),
        (".vscode/tasks.json", tasks),
        (".vscode/launch.json", launch),
        ("test.env", "ALL=shared\nOWN=file"),
        ("api/test_made.py", TEST),
    ]);
    project.set("PLACE", "here");
    let verdict = project.choosing(&["unit", "steps", "all"], Passed);
    assert_eq!(passed(&verdict), [("unit", 1), ("steps", 1), ("debug", 1)]);
    assert_says(&verdict, "takes the default for its input `count`");
    assert_says(&project.choosing(&["second"], NotRun), "shows no test");
    project.write(&[("api/test_made.py", &TEST.replace(";1;", ";2;"))]);
    project.choosing(&["unit"], Failed);
}

#[test]
fn each_type_becomes_its_command_or_says_why_not() {
    let tasks = r#"{"tasks": [
        {"type": "npm", "script": "test", "path": "web/"},
        {"type": "cargo", "command": "test", "args": ["-p", "core"], "env": {"A": "1"}},
        {"label": "plain", "type": "shell", "command": "pytest -k 'a b' ${workspaceFolder}/tests"},
        {"label": "quoted", "type": "shell", "command": "echo", "args": [{"value": "$A", "quoting": "strong"}, "${A}"],
         "options": {"shell": {"executable": "sh", "args": ["-ec"]}}},
        {"label": "watch", "type": "shell", "command": "tsc -w", "isBackground": true},
        {"label": "serve", "type": "shell", "command": "npm start"},
        {"label": "image", "type": "docker-build"},
        {"label": "loop", "command": "true", "dependsOn": "loop"}]}"#;
    let launch = r#"{"configurations": [
        {"name": "node", "type": "node", "request": "launch", "program": "${workspaceFolder}/a.js",
         "runtimeArgs": ["--inspect-brk"], "args": "one 'two three'", "preLaunchTask": "npm: build - web", "novel": 1},
        {"name": "go", "type": "go", "request": "launch", "mode": "test", "program": "${workspaceFolder}/web",
         "buildFlags": "-tags=slow", "args": ["-test.run", "A"]},
        {"name": "java", "type": "java", "request": "launch", "mainClass": "a.Main", "vmArgs": "-Da=b", "args": ["c"]},
        {"name": "lldb", "type": "lldb", "request": "launch", "args": ["price"],
         "cargo": {"args": ["test", "--no-run", "--lib"], "filter": {"kind": "lib"}}},
        {"name": "built", "type": "lldb", "request": "launch", "program": "${workspaceFolder}/target/debug/shop"},
        {"name": "file", "type": "python", "request": "launch", "program": "${file}"},
        {"name": "attach", "type": "node", "request": "attach"},
        {"name": "browser", "type": "chrome", "request": "launch"},
        {"name": "watched", "type": "node", "request": "launch", "program": "a.js", "preLaunchTask": "watch"},
        {"name": "old", "type": "node", "request": "launch", "program": "a.js", "runtimeVersion": "0.1"},
        {"name": "env", "type": "node", "request": "launch", "program": "a.js", "envFile": "absent.env"}]}"#;
    let project = Project::new(&[
        (".vscode/tasks.json", tasks),
        (".vscode/launch.json", launch),
        ("web/package.json", r#"{"scripts": {"test": "jest --watch", "build": "tsc"}}"#),
        ("web/yarn.lock", ""),
        ("Cargo.toml", ""),
        ("pom.xml", ""),
    ]);
    let list = project.list();
    assert_runs(&list, "npm: test - web", "web$ CI=true yarn run test --watch=false");
    assert_runs(&list, "cargo: test", ".$ A=1 cargo test --no-fail-fast -p core");
    assert_runs(&list, "plain", ".$ pytest -k [a b] @/tests");
    assert_runs(&list, "quoted", ".$ sh -ec [echo '$A' ${A}]");
    assert_runs(&list, "node", ".$ node @/a.js one [two three]");
    assert_eq!(named(&list, "node").before[0].command, ["yarn", "run", "build"]);
    assert_notes(&list, "node", "without `--inspect-brk`");
    assert_notes(&list, "node", "without its `novel`");
    assert_runs(&list, "go", "web$ go test -json -count=1 -tags=slow . -test.run A");
    assert!(
        summary(named(&list, "java")).ends_with("@/target/classes: %/classpath -Da=b a.Main c")
    );
    assert_runs(&list, "lldb", ".$ cargo test --no-fail-fast --lib -- price");
    assert_runs(&list, "built", ".$ cargo run --bin shop");
    let purposes = ["plain", "quoted", "watch", "serve"].map(|name| named(&list, name).purpose);
    assert_eq!(
        purposes,
        [Purpose::Tests, Purpose::Task, Purpose::Application, Purpose::Application]
    );
    for (name, words) in [
        ("image", "type `docker-build`"),
        ("loop", "cycle"),
        ("file", "`${file}`"),
        ("attach", "attaches"),
        ("browser", "type `chrome`"),
        ("watched", "background task"),
        ("old", "Node `0.1`"),
        ("env", "env file absent.env"),
    ] {
        assert_blocked(&list, name, words);
    }
}
