//! Changed-line coverage with each toolchain's real tools.
//!
//! Every change is staged and then undone in the checkout, so a test passes only if the copy's code
//! ran. In its sources, `+` ends a changed line that must be covered and `-` one that must not be.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox, is_installed};

/// Stages `files`, verifies, and compares the coverage with their marks.
#[track_caller]
fn verify(sandbox: &Sandbox, files: &[(&str, &str)]) -> Value {
    let mut expected: BTreeMap<&str, BTreeMap<&str, Vec<usize>>> = BTreeMap::new();
    for (path, marked) in files {
        let lines = marked.lines().map(|line| line.trim_end_matches(['+', '-']).trim_end());
        sandbox.write(path, lines.map(|line| format!("{line}\n")).collect::<String>());
        for (key, mark) in [("covered", '+'), ("uncovered", '-')] {
            let files = expected.entry(key).or_default();
            for (_, number) in marked.lines().zip(1..).filter(|(line, _)| line.ends_with(mark)) {
                files.entry(path).or_default().push(number);
            }
        }
    }
    sandbox.git(&["add", "--all"]);
    sandbox.git(&["restore", "--source=HEAD", "--worktree", "."]);
    let before = sandbox.git(&["status", "--porcelain", "--ignored"]);

    let report = sandbox.json("verify --staged --fail-on never --no-daemon", 0);
    let verification = &report["verification"];
    assert_eq!(verification["alreadyFailing"], json!([]), "{report:#}");
    for (key, files) in expected {
        assert_eq!(verification["coverage"][key], json!(files), "{key} in {report:#}");
    }
    assert!(!report["notVerified"].to_string().to_lowercase().contains("coverage"), "{report:#}");
    assert_eq!(sandbox.git(&["status", "--porcelain", "--ignored"]), before);
    verification["coverage"].clone()
}

fn half_taken(line: u32) -> Value {
    json!([{"line": line, "covered": 1, "total": 2}])
}

fn shell(sandbox: &Sandbox, script: &str) -> String {
    Output::of(sandbox.pinned("sh").args(["-ec", script])).exits(0).stdout.trim().to_owned()
}

#[test]
fn go_counts_the_tests_of_other_packages() {
    needs!("go");
    let test = "package app\n\nimport (\n\t\"testing\"\n\n\t\"example.com/shop/price\"\n)\n\n\
                func TestPrice(t *testing.T) {\n\tif price.Of(1) != 2 {\n\t\tt.Fail()\n\t}\n}";
    let sandbox = Sandbox::new(&[
        ("go.mod", "module example.com/shop\n\ngo 1.19\n"),
        ("price/price.go", "package price\n\nfunc Of(n int) int {\n\treturn n\n}\n"),
    ]);
    let price = "package price\n\nfunc Of(n int) int {\n\t// Bulk.\n\tif n > 9 { +\n\t\treturn 9 -\n\t}\n\
                 \treturn n * 2 +\n}";
    let namesake = "package price\n\nfunc Old() int { -\n\treturn 1 -\n}";
    verify(
        &sandbox,
        &[("price/price.go", price), ("old/price/price.go", namesake), ("app/app_test.go", test)],
    );
}

#[test]
fn pytest_measures_the_copy_of_an_editable_install() {
    needs!("coverage");
    let manifest =
        "[project]\nname = 'shop'\nversion = '1'\n[tool.coverage.report]\nfail_under = 100\n";
    let sandbox = Sandbox::new(&[
        (".gitignore", ".venv\n*.egg-info\n"),
        ("pyproject.toml", manifest),
        ("src/shop/__init__.py", ""),
        ("src/shop/price.py", "def of(n):\n    return n\n"),
    ]);
    // The environment borrows the test tools' packages, so nothing is downloaded.
    shell(
        &sandbox,
        r#"packages='import site; print(site.getsitepackages()[0])'
        python3 -m venv --without-pip .venv
        python3 -c "$packages" > "$(.venv/bin/python -c "$packages")/tools.pth"
        .venv/bin/python -m pip install --quiet --no-index --no-build-isolation --editable ."#,
    );
    let test = "import subprocess\nimport sys\n\nfrom shop import price\n\n\ndef test_price():\n    \
                assert price.of(1) == 2\n    subprocess.run([sys.executable, '-m', 'shop.child'], check=True)";
    let files = [
        (
            "src/shop/price.py",
            "def of(n):\n    # Bulk.\n    if n > 9: +\n        return 9 -\n    return n * 2 +",
        ),
        ("src/shop/child.py", "print('child') +"),
        ("src/shop/unused.py", "'''Doc.'''\n\n\ndef f(): -\n    return 1 -"),
        ("tests/test_price.py", test),
    ];
    let coverage = verify(&sandbox, &files);
    assert_eq!(coverage["branches"], json!({"src/shop/price.py": half_taken(3)}));
    assert_eq!(coverage["unreported"], json!(["src/shop/unused.py"]));
}

#[test]
fn vitest_counts_the_tests_of_other_workspace_packages() {
    needs!("vitest");
    let app = r#"{"name": "app", "type": "module", "scripts": {"test": "vitest run"},
        "dependencies": {"core": "*"}}"#;
    let thresholds = "export default { test: { coverage: { thresholds: { 100: true } } } };";
    let sandbox = Sandbox::new(&[
        (".gitignore", "node_modules\npackage-lock.json\n"),
        ("package.json", r#"{"workspaces": ["packages/*"]}"#),
        (
            "packages/core/package.json",
            r#"{"name": "core", "version": "1.0.0", "main": "src/index.ts"}"#,
        ),
        ("packages/core/src/index.ts", "export function of(n: number) {\n  return n;\n}\n"),
        ("packages/app/package.json", app),
        ("packages/app/vitest.config.js", thresholds),
    ]);
    shell(&sandbox, "npm install --offline --no-audit --no-fund; mkdir -p node_modules/.bin");
    let tools = PathBuf::from(shell(&sandbox, "dirname \"$(command -v vitest)\"")).join("..");
    for name in ["vitest", "@vitest", ".bin/vitest"] {
        let installed = tools.join(name).canonicalize().unwrap();
        symlink(installed, sandbox.path("node_modules").join(name)).unwrap();
    }
    let core = "export function of(n: number) {\n  // Bulk.\n  if (n > 9) { +\n    return 9; -\n  }\n  \
                return n * 2; +\n}";
    let test = "import { expect, test } from 'vitest';\nimport { of } from 'core';\n\
                test('price', () => expect(of(1)).toBe(2));";
    let files = [
        ("packages/core/src/index.ts", core),
        ("packages/core/src/types.ts", "export interface Price {\n  cents: number;\n}"),
        ("packages/app/src/index.ts", "export const unused = () => 1; -"),
        ("packages/app/src/price.test.ts", test),
    ];
    let coverage = verify(&sandbox, &files);
    assert_eq!(coverage["branches"], json!({"packages/core/src/index.ts": half_taken(3)}));
}

#[test]
fn cargo_counts_doc_tests_and_the_tests_of_other_crates() {
    needs!("cargo");
    let tools = r#"version=$(rustc -vV | sed -n 's/^LLVM version: \([0-9]*\).*/\1/p')
        ls "$(rustc --print target-libdir)/../bin/llvm-cov" || echo "llvm-cov-$version""#;
    if !is_installed(&shell(&Sandbox::new(&[]), tools)) {
        return;
    }
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    let sandbox = Sandbox::new(&[
        (".gitignore", "Cargo.lock\n"),
        ("Cargo.toml", "[workspace]\nmembers = ['app', 'price']\nresolver = '2'\n"),
        ("price/Cargo.toml", &package("price")),
        ("price/src/lib.rs", "pub fn of(n: u8) -> u8 {\n    n\n}\n"),
        ("app/Cargo.toml", &(package("app") + "[dependencies]\nprice.path = '../price'\n")),
        ("app/src/lib.rs", ""),
    ]);
    let price = "pub fn of(n: u8) -> u8 {\n    // Bulk.\n    if n > 9 { +\n        return 9; -\n    } +\n    \
                 n * 2 +\n}\n\n/// ```\n/// price::shown();\n/// ```\npub fn shown() {} +";
    let app =
        "pub fn unused() {} -\n\n#[test]\nfn doubles() {\n    assert_eq!(price::of(1), 2);\n}";
    verify(&sandbox, &[("price/src/lib.rs", price), ("app/src/lib.rs", app)]);
}

#[test]
fn maven_counts_the_tests_of_other_modules_in_java_and_kotlin() {
    needs!("mvn");
    let parent = "<groupId>shop</groupId><artifactId>all</artifactId><version>1</version>";
    let pom =
        |inner: String| format!("<project><modelVersion>4.0.0</modelVersion>{inner}</project>");
    let coordinates = |names: &str| {
        let parts = ["groupId", "artifactId", "version"].into_iter().zip(names.split(':'));
        parts.map(|(tag, name)| format!("<{tag}>{name}</{tag}>")).collect::<String>()
    };
    let dependency = |names| format!("<dependency>{}</dependency>", coordinates(names));
    let plugin = |names: &str, goals: &[(&str, &str)]| {
        let executions = goals.iter().map(|(goal, phase)| {
            format!("<execution><id>{goal}</id><phase>{phase}</phase><goals><goal>{goal}</goal></goals></execution>")
        });
        format!(
            "<plugin>{}<executions>{}</executions></plugin>",
            coordinates(names),
            String::from_iter(executions)
        )
    };
    let usual = ["compiler-plugin:3.15.0", "resources-plugin:3.5.0", "surefire-plugin:3.5.6"];
    let usual =
        usual.map(|it| plugin(&format!("org.apache.maven.plugins:maven-{it}"), &[])).concat();
    let goals = [("prepare-agent", "initialize"), ("report", "test")];
    let top = pom(format!(
        "{parent}<packaging>pom</packaging><modules><module>core</module><module>app</module></modules>
        <dependencies>{}</dependencies><build><plugins>{usual}{}</plugins></build>",
        dependency("junit:junit:4.13.2"),
        plugin("org.jacoco:jacoco-maven-plugin:0.8.14", &goals),
    ));
    let core = pom(format!("<parent>{parent}</parent><artifactId>core</artifactId>"));
    let app = pom(format!(
        "<parent>{parent}</parent><artifactId>app</artifactId><dependencies>{}{}</dependencies>
        <build><sourceDirectory>src/main/kotlin</sourceDirectory><plugins>{}</plugins></build>",
        dependency("shop:core:1"),
        dependency("org.jetbrains.kotlin:kotlin-stdlib:2.2.20"),
        plugin(
            "org.jetbrains.kotlin:kotlin-maven-plugin:2.2.20",
            &[("compile", "process-sources")]
        ),
    ));
    let java = "package shop;\n\npublic class Price {\n  private Price() {}\n\n  public static int of(int n) {\n";
    let sandbox = Sandbox::new(&[
        (".gitignore", "target\n"),
        ("afterpass.toml", "[verify]\nskip-inspections = ['all']\n"),
        ("pom.xml", &top),
        ("core/pom.xml", &core),
        ("app/pom.xml", &app),
        ("core/src/main/java/shop/Price.java", &format!("{java}    return n;\n  }}\n}}\n")),
    ]);
    let java = format!(
        "{java}    if (n > 9) {{ +\n      return 9; -\n    }}\n    return n * 2; +\n  }}\n}}"
    );
    let kotlin = "package shop.cart\n\nfun total(n: Int): Int {\n    return shop.Price.of(n) +\n}\n\n\
                  fun unused() = 1 -";
    let test = "public class CartTest {\n  @org.junit.Test public void doubles() {\n    \
                org.junit.Assert.assertEquals(2, shop.cart.CartKt.total(1));\n  }\n}";
    let files = [
        ("core/src/main/java/shop/Price.java", &*java),
        ("app/src/main/kotlin/Cart.kt", kotlin),
        ("app/src/test/java/CartTest.java", test),
    ];
    let coverage = verify(&sandbox, &files);
    assert_eq!(coverage["branches"], json!({"core/src/main/java/shop/Price.java": half_taken(7)}));
}
