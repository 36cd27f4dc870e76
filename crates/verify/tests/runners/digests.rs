//! The digest of each failure, from the real output of each runner.

use afterpass_protocol::{Revision, TestFailure};

use crate::project::{Project, log};

/// Each failure as `name | task | module | test's file | frame | exception | message`. The last
/// need only be a part of the message.
#[track_caller]
pub fn assert_digests(failures: &[TestFailure], expected: &[&str]) {
    let row = |it: &TestFailure| {
        let frame = it.frame.as_ref().map(|frame| format!("{}:{}", frame.file, frame.line));
        let cells = [&it.task, &it.module, &it.file, &frame, &it.exception];
        format!("{} | {}", it.name, cells.map(|cell| cell.as_deref().unwrap_or("-")).join(" | "))
    };
    let is_there = |wanted: &&&str| {
        let (cells, words) = wanted.rsplit_once(" | ").unwrap();
        failures.iter().any(|it| row(it) == cells && it.message.contains(words))
    };
    let missing = Vec::from_iter(expected.iter().filter(|it| !is_there(it)));
    let found =
        String::from_iter(failures.iter().map(|it| format!("{} | {}\n", row(it), it.message)));
    assert!(missing.is_empty() && failures.len() == expected.len(), "{missing:#?} in\n{found}");
    assert!(failures.iter().all(|it| it.log.as_ref().is_some_and(|log| log.ends_with(".log"))));
}

/// The failures of `script` on `files`. On the base it does nothing.
fn failures_of(script: &str, settings: &str, files: &[(&str, &str)]) -> Vec<TestFailure> {
    let project = Project::scripted(&format!("test -f changed || exit 0\n{script}"), settings);
    project.write(files);
    let run = project.try_verify().unwrap().verification.runs.remove(0);
    assert!(!run.failures.is_empty(), "{}", log(&run));
    run.failures
}

const PYTHON: &[(&str, &str)] = &[
    ("api/pyproject.toml", "[project]\nname = 'shop'\n[tool.pytest.ini_options]"),
    ("api/shop/__init__.py", ""),
    (
        "api/shop/price.py",
        "import json
class PriceError(Exception): pass
def parse(text: str) -> int:
    return json.loads(text)
def price(text: str) -> int:
    try:
        return parse(text)
    except ValueError as error:
        raise PriceError('no price') from error",
    ),
    ("api/tests/__init__.py", ""),
    (
        "api/tests/test_a.py",
        "import unittest
from shop.price import parse, price
class TestA(unittest.TestCase):
    def test_chain(self) -> None: price('{')
    def test_library(self) -> None: parse('{')
    def test_plain(self) -> None:
        print('shop/price.py:3: Noise')
        assert 1 + 1 == 3",
    ),
    ("api/tests/test_b.py", "\nimport gone"),
    ("api/tests/test_c.py", "\n\ndef x(:"),
    // Namesakes of the standard library's file, and of the project's.
    ("api/json/decoder.py", ""),
    ("shop/price.py", ""),
    ("tests/test_a.py", ""),
];

fn assert_python(failures: &[TestFailure], test: &str, step: &str) {
    let rows = [
        "TEST(chain) | api/shop/price.py:9 | shop.price.PriceError | (char 1) (api/shop/price.py:4)",
        "TEST(library) | api/shop/price.py:4 | json.decoder.JSONDecodeError | Expecting property",
        "TEST(plain) | api/tests/test_a.py:8 | AssertionError | ssert",
        "STEP(b) | api/tests/test_b.py:2 | ModuleNotFoundError | No module named 'gone'",
        "STEP(c) | api/tests/test_c.py:3 | SyntaxError | invalid syntax",
    ];
    let rows = rows.map(|row| {
        let (name, rest) = row[5..].split_once(')').unwrap();
        let (title, file) = if row.starts_with("TEST") { (test, "a") } else { (step, name) };
        format!("{} | - | shop | api/tests/test_{file}.py{rest}", title.replace('*', name))
    });
    assert_digests(failures, &rows.each_ref().map(String::as_str));
}

#[test]
fn pytest_in_each_traceback_style_and_as_xml() {
    needs!("pytest");
    let pytest = "cd api; python3 -m pytest --continue-on-collection-errors";
    for style in ["auto", "short", "native"] {
        let failures = failures_of(&format!("{pytest} --tb={style}"), "", PYTHON);
        assert_python(&failures, "tests/test_a.py::TestA::test_*", "collect tests/test_*.py");
    }
    let script = format!("{} --junitxml=out.xml > /dev/null", &pytest[8..]);
    let files = [PYTHON, &[("api/changed", "")]].concat();
    let settings = "junit = 'out.xml'\nfolder = 'api'";
    let files = [&files[..], &[("api/test.sh", ". ../test.sh")]].concat();
    let failures = failures_of(&script, settings, &files);
    assert_python(&failures, "tests.test_a.TestA.test_*", "collect tests.test_*");
}

#[test]
fn pytest_tells_namesakes_apart_even_without_a_summary() {
    needs!("pytest");
    let files = [
        ("test_a.py", "def test_x() -> None: {}['a']"),
        ("test_b.py", "\ndef test_x() -> None: 1 / 0"),
    ];
    for (flags, [a, b]) in
        [("", ["test_a.py::test_x", "test_b.py::test_x"]), ("-rN", ["test_x"; 2])]
    {
        assert_digests(
            &failures_of(&format!("python3 -m pytest {flags}"), "", &files),
            &[
                &format!("{a} | - | - | test_a.py | test_a.py:1 | KeyError | 'a'"),
                &format!("{b} | - | - | test_b.py | test_b.py:2 | ZeroDivisionError | by zero"),
            ],
        );
    }
}

#[test]
fn unittest_and_a_plain_script() {
    needs!("python3");
    let files = &PYTHON[..PYTHON.len() - 1];
    let mut failures = failures_of("cd api; python3 -m unittest", "", files);
    // Newer Pythons repeat the method's name in brackets.
    failures.iter_mut().for_each(|it| it.name = it.name.split(" (").next().unwrap().into());
    assert_python(&failures, "test_*", "import tests.test_*");
    let failures =
        failures_of("cd api; python3 -c 'from shop.price import *; parse(None)'", "", files);
    assert_digests(
        &failures,
        &["exit code 1 | - | shop | - | api/shop/price.py:4 | TypeError | NoneType"],
    );
}

#[test]
fn go_as_json_and_as_text() {
    needs!("go");
    let files = [
        ("go.mod", "module example.com/shop\ngo 1.19"),
        (
            "price/pad.go",
            "package price\nimport \"strings\"\nfunc Pad(n int) { _ = strings.Repeat(\" \", n) }",
        ),
        (
            "price/a_test.go",
            r#"package price
import "testing"
func TestSum(t *testing.T) {
	t.Run("one", func(t *testing.T) { t.Log("starting")
		t.Errorf("got 2,\nwant 3") })
}"#,
        ),
        (
            "price/b_test.go",
            "package price\nimport \"testing\"\nfunc TestPad(t *testing.T) { t.Run(\"less\", func(*testing.T) { Pad(-1) }) }",
        ),
        ("other/a_test.go", "package other\n\nvar x = absent"),
        ("third/a_test.go", "package third\nvar x int = \"\""),
    ];
    let (price, other, third) =
        ("example.com/shop/price", "example.com/shop/other", "example.com/shop/third");
    for flag in ["-json", "", "-v"] {
        assert_digests(
            &failures_of(&format!("go test -vet=off {flag} ./..."), "", &files),
            &[
                &format!(
                    "{price}.TestSum/one | test {price} | {price} | price/a_test.go | price/a_test.go:5 | - | got 2, want 3"
                ),
                &format!(
                    "{price}.TestPad/less | test {price} | {price} | price/b_test.go | price/pad.go:3 | panic | negative Repeat"
                ),
                &format!(
                    "run {price} past TestPad/less | test {price} | {price} | - | - | - | any later test"
                ),
                &format!(
                    "build {other} | build {other} | {other} | - | other/a_test.go:3 | - | undefined: absent"
                ),
                &format!(
                    "build {third} | build {third} | {third} | - | third/a_test.go:2 | - | cannot use"
                ),
            ],
        );
    }
}

#[test]
fn cargo_in_a_workspace_whose_root_is_a_package() {
    needs!("cargo");
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let files = [
        (
            "Cargo.toml",
            &*(package("shop") + "[lib]\ndoctest = false\n[workspace]\nmembers = ['core']"),
        ),
        ("src/lib.rs", ""),
        ("core/Cargo.toml", &package("shop-core")),
        (
            "core/src/lib.rs",
            "/// ```\n/// assert!(1 > 2);\n/// ```
pub fn wait() { std::time::Duration::from_secs_f64(-1.0); }
mod sums;",
        ),
        (
            "core/src/sums.rs",
            "#[test] fn equal() { assert_eq!(1 + 1, 3); }
#[test] fn error() -> Result<(), String> { Err(\"no sum\".into()) }
#[test] fn thread() { std::thread::spawn(|| panic!(\"inner\")).join()
    .unwrap(); }",
        ),
        ("core/tests/outer.rs", "#[test] fn library() { shop_core::wait() }"),
    ];
    let script = "RUST_BACKTRACE=1 cargo test --offline --workspace --no-fail-fast";
    let mut failures = failures_of(script, "", &files);
    // Which line a documentation test's panic names depends on the version of Rust.
    failures.last_mut().unwrap().frame.as_mut().unwrap().line = 0;
    let unit = "test -p shop-core --lib | shop-core | core/src/sums.rs";
    assert_digests(
        &failures,
        &[
            &format!("sums::equal | {unit} | core/src/sums.rs:1 | panic | failed left: 2 right: 3"),
            &format!("sums::error | {unit} | - | - | no sum"),
            &format!(
                "sums::thread | {unit} | core/src/sums.rs:4 | panic | caused by inner (core/src/sums.rs:3)"
            ),
            "library | test -p shop-core --test outer | shop-core | core/tests/outer.rs | core/src/lib.rs:4 | panic | negative",
            "core/src/lib.rs - wait (line 1) | test -p shop-core --doc | shop-core | core/src/lib.rs | core/src/lib.rs:0 | panic | 1 > 2",
        ],
    );
}

const PRICE_JS: &str = "class PriceError extends Error { name = 'PriceError'; }
exports.total = (items) => items.length;
exports.price = (text) => {
  try { return JSON.parse(text); } catch (cause) {
    throw new PriceError('no price', { cause });
  }
};";

const TEST_JS: &str = "const { price, total } = require('../src/price.js');
describe('sums', () => {
  it('adds', () => {});
  it('chains', () => { price('{'); });
  it('nulls', () => { total(null); });
});";

/// `name` and `load` have a `*` for the test and for the file that does not load.
fn assert_javascript(command: &str, prelude: &str, name: &str, load: &str) {
    let files = [
        ("package.json", r#"{"workspaces": ["web"]}"#),
        ("src/price.js", ""),
        (
            "web/package.json",
            &format!(
                r#"{{"name": "@shop/web", "version": "1.0.0", "scripts": {{"test": "{command}"}}}}"#
            ),
        ),
        ("web/src/price.js", PRICE_JS),
        ("web/test/a.test.js", &format!("{prelude}{TEST_JS}")),
        ("web/test/b.test.js", if load.is_empty() { "" } else { "\nrequire('./gone.js');" }),
    ];
    let failures = failures_of("NO_COLOR=1 npm test --workspaces", "", &files);
    let test = |which| format!("{} | - | @shop/web | web/test/a.test.js", name.replace('*', which));
    let mut rows = vec![
        format!("{} | web/src/price.js:5 | PriceError | no price", test("chains")),
        format!("{} | web/src/price.js:2 | TypeError | Cannot read properties", test("nulls")),
    ];
    let place = "web/test/b.test.js";
    rows.extend((!load.is_empty()).then(|| {
        let class = if command == "jest" { "-" } else { "Error" };
        format!("load {load} | - | @shop/web | {place} | {place}:2 | {class} | Cannot find module")
    }));
    assert_digests(&failures, &Vec::from_iter(rows.iter().map(String::as_str)));
}

#[test]
fn jest() {
    needs!("npm", "jest");
    assert_javascript("jest", "", "test/a.test.js › sums › *", "test/b.test.js");
}

#[test]
fn vitest() {
    needs!("npm", "vitest");
    assert_javascript("vitest run --globals", "", "test/a.test.js > sums > *", "test/b.test.js");
}

#[test]
fn mocha() {
    needs!("npm", "mocha");
    assert_javascript("mocha", "", "sums *", "");
    let files = [("test/a.js", "require('../price.js');"), ("price.js", "\nconst x = (;")];
    let row = "load the tests | - | - | - | price.js:2 | SyntaxError | Unexpected token";
    assert_digests(&failures_of("mocha", "", &files), &[row]);
}

#[test]
fn node_with_both_reporters() {
    needs!("npm");
    let prelude = "const { describe, it } = require('node:test'); ";
    // Later versions name a file from the working folder.
    let is_old = crate::project::Project::new(&[("a", "")]).shell("node -v").as_str() < "v22";
    let load = if is_old { "web/test/b.test.js" } else { "test/b.test.js" };
    assert_javascript("node --test --test-reporter=tap", prelude, "sums › *", load);
    assert_javascript("node --test --test-reporter=spec", prelude, "*", load);
}

#[test]
fn a_failure_says_what_differs_from_the_previous_attempt() {
    needs!("python3");
    let test = |body: &str| format!("import unittest\nclass T(unittest.TestCase):\n{body}");
    let same = "    def test_same(self) -> None: self.fail(object())\n";
    let project = Project::scripted("python3 -m unittest", "");
    let first = format!("{same}    def test_other(self) -> None: self.fail('one')\n");
    project.write(&[("test_a.py", &test(&first))]);
    let second = first.replace("'one'", "'two'") + "    def test_new(self) -> None: self.fail()";
    let verdict = project.with(|verifier, head| {
        verifier.verify(head, Revision::Head)?;
        let candidate = head.with_files([("test_a.py".into(), Some(test(&second).into()))]);
        verifier.verify(&candidate, Revision::Candidate)
    });
    let failures = verdict.unwrap().verification.new_failures;
    assert_eq!(
        Vec::from_iter(failures.iter().map(|it| it.since_previous.as_deref().unwrap_or("-"))),
        [
            "New: it did not fail in the previous run.",
            "Changed: in the previous run it failed: AssertionError: one",
            "The same as in the previous run.",
        ]
    );
}
