//! Python, JavaScript and TypeScript.

use super::{NO_TESTS, assert_findings, assert_unverified, ran, report};
use crate::sandbox::Sandbox;

const PRICES: &str = "import os


def price(cents: int) -> int:
    return cents


def legacy() -> int:
    return 'old'
";

#[test]
fn python_tools_report_what_is_new_once_wherever_it_lands() {
    needs!("ruff");
    needs!("mypy");
    needs!("pyright");
    let settings = "[tool.ruff]\nfix = true\nlint.select = ['F']\n[tool.mypy]\npretty = true\n[tool.pyright]\n";
    let project = Sandbox::new(&[
        NO_TESTS,
        ("api/pyproject.toml", settings),
        ("api/prices.py", PRICES),
        ("api/cart.py", "from prices import price\n\nprice(1)\n"),
        ("api/old name.py", "import json\n\nA = 1\nB = 2\n"),
        ("api/one/conftest.py", ""),
        ("api/two/conftest.py", ""),
        ("other/pyproject.toml", settings),
        ("other/untouched.py", "import os\n"),
    ]);
    project.git(&["mv", "api/old name.py", "api/-new.py"]);
    project.edit("api/prices.py", "import os\n", "import sys\nimport os\n");
    project.edit(
        "api/prices.py",
        "cents: int) -> int:\n    return cents",
        "cents: str) -> int:\n    return absent",
    );
    let first = project.json("verify", 1);
    let expected = [
        "api/cart.py:3 high mypy arg-type: Argument 1",
        "api/prices.py:6 high ruff F821: Undefined name `absent`",
        "api/prices.py:1 medium ruff F401: `sys` imported but unused",
    ];
    assert_findings(&first, "findings", &expected);
    assert_eq!(ran(&first, "head"), ["mypy:api", "pyright:api", "ruff:api"]);
    let caller = &first["findings"][0];
    assert_eq!([&caller["source"], &caller["category"]], ["inspection"; 2]);
    assert!(
        caller["related"][0]["note"].as_str().unwrap().starts_with("pyright reportArgumentType")
    );

    project.edit("api/prices.py", "import sys\n", "# Shifted.\nimport sys\n");
    project
        .write("afterpass.toml", format!("{}[verify]\nskip-inspections = ['pyright']", NO_TESTS.1));
    let second = project.json("verify", 1);
    assert_eq!(ran(&second, "head"), ["mypy:api", "ruff:api"]);
    let ids = |report| crate::sandbox::each(report, "id");
    assert_eq!(ids(&first["findings"]), ids(&second["findings"]));
}

#[test]
fn a_tool_runs_only_if_it_is_configured_and_the_base_only_if_it_matters() {
    needs!("ruff");
    let project = Sandbox::new(&[
        NO_TESTS,
        ("a.py", "A = 1\n"),
        ("lib/ruff.toml", ""),
        ("lib/b.py", "B = 1\n"),
    ]);
    project.write("a.py", "import os\n");
    assert_eq!(ran(&project.json("verify", 0), "head"), [""; 0]);

    project.write("lib/new.py", "def broken(:\n");
    let seen = project.json("verify", 1);
    assert_findings(&seen, "findings", &["lib/new.py:1 high ruff"]);
    assert_eq!((ran(&seen, "head"), ran(&seen, "base").len()), (vec!["ruff:lib".to_owned()], 0));

    project.write("lib/ruff.toml", "no such = setting");
    assert_unverified(
        &report(&project, "verify"),
        "`ruff` inspected nothing: it ended with exit status 2",
    );

    project.write("afterpass.toml", "[verify]\nskip-inspections = ['ruf']");
    project.run("verify").refuses("Did you mean `ruff`?");
}

#[test]
fn a_missing_tool_is_named_with_its_remedy() {
    let project = Sandbox::new(&[("mypy.ini", "[mypy]"), ("a.py", "A = 1\n")]);
    project.write("a.py", "A = 2\n");
    let git =
        crate::sandbox::Output::of(project.pinned("sh").args(["-c", "command -v git"])).stdout;
    std::fs::create_dir(project.outside("bin")).unwrap();
    std::os::unix::fs::symlink(git.trim(), project.outside("bin/git")).unwrap();
    let mut verify = project.command("verify --format json");
    let seen =
        crate::sandbox::Output::of(verify.env("PATH", project.outside("bin"))).exits(3).json();
    assert_unverified(&seen, "`mypy` is neither installed in the project nor on PATH. Install it");
}

#[test]
fn tsc_follows_references_and_eslint_reads_the_changed_files() {
    needs!("tsc");
    needs!("eslint");
    let options = r#""strict": true, "lib": ["es5"], "types": [], "skipLibCheck": true"#;
    let rules = "export default [{ rules: { 'no-unused-vars': 2, 'no-dupe-keys': 2, eqeqeq: 2 } }]";
    let project = Sandbox::new(&[
        NO_TESTS,
        ("eslint.config.mjs", rules),
        (
            "base.json",
            &format!("\u{feff}{{ // Shared\r\n\"compilerOptions\": {{ {options}, }}, }}"),
        ),
        (
            "core/tsconfig.json",
            r#"{"extends": "../base", "compilerOptions": {"composite": true, "outDir": "dist"}}"#,
        ),
        (
            "core/price.ts",
            "export const price = (cents: number) => cents\nexport const old: number = ''\n",
        ),
        ("app/tsconfig.json", r#"{"extends": "../base", "references": [{"path": "../core"}]}"#),
        ("app/cart.ts", "import { price } from '../core/price'\n\nprice(1)\n"),
        ("aside/tsconfig.json", r#"{"extends": "../base"}"#),
        ("aside/lone.ts", "export const lone: number = ''\n"),
        ("tool.js", "export const same = (a, b) => a == b\n"),
    ]);
    project.edit(
        "core/price.ts",
        "export const price = (cents: number)",
        "\nexport const price = (cents: string)",
    );
    let more = "export const other = (a, b) => a == b\nconst idle = { '😀': 1, '😀': 2 }\n";
    project.write("tool.js", format!("{more}{}", project.read("tool.js")));
    let seen = project.json("verify", 1);
    let expected = [
        "app/cart.ts:3 high tsc TS2345",
        "tool.js:2 high eslint no-dupe-keys",
        "tool.js:2 medium eslint no-unused-vars",
        "tool.js:1 medium eslint eqeqeq",
    ];
    assert_findings(&seen, "findings", &expected);
    assert_eq!(seen["findings"][1]["column"], 24);
    assert_eq!(ran(&seen, "head"), ["eslint", "tsc:app", "tsc:core"]);
}
