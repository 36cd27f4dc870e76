//! `runs`, and choosing what it lists.

use crate::sandbox::Sandbox;

const TASKS: &str = r#"{"tasks": [
    {"label": "build", "type": "shell", "command": "A=1 DB_PASSWORD=hunter3x echo built > made"},
    {"label": "unit", "type": "shell", "command": "python3 -m unittest", "dependsOn": "build",
     "options": {"cwd": "api", "env": {"MODE": "test", "API_TOKEN": "hunter2-hunter2"}}},
    {"label": "this file \u001b[31m", "command": "python3", "args": ["${file}"]}
]}"#;

const TEST: &str = "import os, unittest
class Made(unittest.TestCase):
    def test_made(self):
        self.assertTrue(os.path.exists('../made') and os.environ['MODE'] == 'test')
";

#[test]
fn configurations_are_listed_without_running_anything_and_then_run_by_name() {
    needs!("python3");
    let project = Sandbox::new(&[
        (".vscode/tasks.json", TASKS),
        (".run/cut.run.xml", "<component>"),
        ("api/tests.py", TEST),
        ("tools/go.mod", "module tools"),
    ]);
    project.write(".git/info/exclude", ".venv\n");
    project.write(
        ".venv/bin/python3",
        format!("#!/bin/sh\ntouch {}", project.outside("ran").display()),
    );
    let python = std::fs::File::open(project.path(".venv/bin/python3")).unwrap();
    python.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();

    assert_screen!("runs", project.run("runs").exits(0).stdout);
    let list = project.json("runs", 0);
    assert_eq!(list["runs"][3]["name"], "unit");
    assert_eq!(list["runs"][3]["env"]["API_TOKEN"], "***");
    assert!(!project.outside("ran").exists());

    std::fs::remove_dir_all(project.path(".venv")).unwrap();
    let report = project.json("verify --run unit", 0);
    assert_eq!(report["verification"]["runs"][0]["tests"]["passed"], 1);
    project.run("verify --run build").exits(3).prints("shows no test");
}
