//! Switching coverage on beside a project's own settings. `tests/e2e` has the plain cases.

use afterpass_protocol::VerificationStatus::{Failed, Passed};
use afterpass_verify::Verdict;

use crate::coverage_reports::{assert_lines, coverage};
use crate::project::{Project, assert_says};

const PYTHON: &str = "def of(n):\n    if n > 9:\n        return 9\n    return n\n";
const SCRIPT: &str = "exports.of = (n) => {\n  if (n > 9) {\n    return 9;\n  }\n  return n;\n};\n";

fn is_measured_at_once(verdict: &Verdict) -> bool {
    !verdict.not_verified.concat().to_lowercase().contains("coverage")
}

#[test]
fn pytest_cov_keeps_its_data_and_its_threshold() {
    needs!("coverage");
    let options = |least: u8| format!("[pytest]\naddopts = --cov=price --cov-fail-under={least}\n");
    let test = "import price\n\ndef test_price():\n    assert price.of(1) == 1\n";
    let project = Project::new(&[
        ("pytest.ini", &options(75)),
        ("price.py", "def of(n):\n    return n\n"),
        ("test_price.py", test),
    ]);
    project.write(&[("price.py", PYTHON)]);
    let verdict = project.expect(Passed);
    assert_lines(&coverage(&verdict).covered, &[("price.py", &[2])]);
    assert_lines(&coverage(&verdict).uncovered, &[("price.py", &[3])]);
    project.write(&[("pytest.ini", &options(76))]);
    project.expect(Failed);
}

#[test]
fn python_is_measured_behind_any_script_and_in_forked_children() {
    needs!("coverage");
    let test =
        "import multiprocessing, price, unittest\nclass T(unittest.TestCase):\n    def test(self):
        child = multiprocessing.get_context('fork').Process(target=price.of, args=[1])
        child.start()\n        child.join()\n";
    let project = Project::scripted("python3 -m unittest", "");
    project.write(&[("price.py", PYTHON), ("test_price.py", test)]);
    let verdict = project.expect(Passed);
    assert_lines(&coverage(&verdict).covered, &[("price.py", &[1, 2, 4])]);
    assert_lines(&coverage(&verdict).uncovered, &[("price.py", &[3])]);

    project.shell("python3 -m venv --without-pip .venv; echo .venv > .gitignore");
    let verdict = project.expect(Passed);
    assert_eq!(verdict.verification.coverage, None);
    assert_says(&verdict, "Coverage of price.py was not measured: run `pip install coverage`");
}

#[test]
fn python_is_measured_in_the_workers_that_a_pool_kills() {
    needs!("coverage");
    let script = "import multiprocessing, price
if __name__ == '__main__':
    for method, n in [('fork', 1), ('fork', 2), ('spawn', 3), ('forkserver', 4)]:
        with multiprocessing.get_context(method).Pool(1) as pool:
            pool.map(price.of, [0, 0, n], 1)";
    let cases = (1..=5).map(|n| format!("    if n == {n}:\n        return {n}\n"));
    let project = Project::scripted("python3 test_pool.py", "");
    let price = format!("def of(n):\n{}", String::from_iter(cases));
    project.write(&[("price.py", &price), ("test_pool.py", script)]);
    assert_lines(&coverage(&project.expect(Passed)).uncovered, &[("price.py", &[11])]);
}

#[test]
fn go_is_measured_beside_its_own_flags_unless_that_is_switched_off() {
    needs!("go");
    let run =
        "[[run]]\nname = 'unit'\ncommand = ['go', 'test', '-v', '-coverprofile', 'own', './...']";
    let test =
        "package app\nimport (\"testing\"; \"shop\")\nfunc TestOne(*testing.T) { shop.One() }";
    let mut project = Project::new(&[("afterpass.toml", run), ("go.mod", "module shop\n")]);
    project
        .write(&[("a.go", "package shop\nfunc One() int { return 1 }"), ("app/a_test.go", test)]);
    assert_lines(&coverage(&project.expect(Passed)).covered, &[("a.go", &[2])]);
    project.set("AFTERPASS_NO_COVERAGE", "1");
    project.write(&[("afterpass.toml", &run.replace("'-coverprofile', 'own', ", ""))]);
    assert_says(&project.expect(Passed), "not measured: AFTERPASS_NO_COVERAGE is set");
}

#[test]
fn an_old_panic_does_not_lose_the_counts_of_other_go_tests() {
    needs!("go");
    let test = |body: &str| {
        format!(
            "package shop\nimport \"testing\"\nfunc TestA(*testing.T) {{ {body} }}\nfunc TestB(*testing.T) {{ panic(1) }}"
        )
    };
    let project = Project::new(&[("go.mod", "module shop\n"), ("a_test.go", &test(""))]);
    project.write(&[
        ("a.go", "package shop\nfunc One() int { return 1 }"),
        ("a_test.go", &test("One()")),
    ]);
    assert_lines(&coverage(&project.expect(Passed)).covered, &[("a.go", &[2])]);
}

#[test]
fn node_needs_no_package_unless_the_code_is_compiled() {
    needs!("npm");
    let manifest = r#"{"scripts": {"test": "node --test"}}"#;
    let project = Project::new(&[("package.json", manifest)]);
    let test = "require('node:test')('of', () => { require('./price.js').of(1); return import('./é.mjs'); });";
    let module = "\u{feff}// 🙂🙂🙂🙂🙂🙂🙂🙂\r\nconst a = 1;\r\nfunction f() {\r\n  a;\r\n}\r\nexport { f };";
    project.write(&[
        ("price.js", SCRIPT),
        ("é.mjs", module),
        ("idle.js", "f();"),
        ("a.test.js", test),
    ]);
    let verdict = project.expect(Passed);
    assert_lines(&coverage(&verdict).covered, &[("price.js", &[1, 2, 5]), ("é.mjs", &[2, 6])]);
    let uncovered: [(_, &[u32]); 3] = [("idle.js", &[1]), ("price.js", &[3]), ("é.mjs", &[3, 4])];
    assert_lines(&coverage(&verdict).uncovered, &uncovered);

    project.commit();
    let built = manifest.replace("node --test", "cp idle.ts idle.out.js && node --test");
    project.write(&[
        ("package.json", &built),
        ("idle.ts", "1;"),
        ("a.test.js", "require('./idle.out.js')"),
    ]);
    assert_says(&project.expect(Passed), "Coverage of idle.ts was not measured: add `c8`");
}

#[test]
fn jest_applies_a_threshold_only_if_the_project_does() {
    needs!("npm", "jest");
    let manifest = r#"{"scripts": {"test": "jest"},
        "jest": {"rootDir": "src", "coverageThreshold": {"global": {"lines": 100}}}}"#;
    let project = Project::new(&[
        ("package.json", manifest),
        (".gitignore", "node_modules"),
        ("src/a.test.js", "test('old', () => {});"),
    ]);
    project.shell(r#"ln -s "$(dirname "$(command -v jest)")/.." node_modules"#);
    let test = "test('of', () => { const { of } = require('./[id].js'); of(1); \
                expect(String(of)).not.toMatch(/cov_/); });";
    project.write(&[("src/[id].js", SCRIPT), ("src/a.test.js", test)]);
    let verdict = project.expect(Passed);
    assert!(is_measured_at_once(&verdict), "{:?}", verdict.not_verified);
    assert_lines(&coverage(&verdict).covered, &[("src/[id].js", &[1, 2, 5])]);

    project.write(&[("package.json", &manifest.replace(r#": "jest""#, r#": "jest --coverage""#))]);
    assert_lines(&coverage(&project.expect(Failed)).uncovered, &[("src/[id].js", &[3])]);
}

#[test]
fn maven_keeps_a_fixed_arg_line() {
    needs!("mvn");
    let plugins = [("compiler", "3.15.0"), ("resources", "3.5.0"), ("surefire", "3.5.6")].map(
        |(name, version)| {
            format!(
                "<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version>
            <configuration><argLine>-Dkept=true</argLine></configuration></plugin>"
            )
        },
    );
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>all</artifactId>
        <version>1</version><dependencies><dependency><groupId>junit</groupId>
        <artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
        <build><plugins>{}</plugins></build></project>",
        plugins.concat()
    );
    let test = r#"public class PriceTest { @org.junit.Test public void kept() {
        org.junit.Assert.assertTrue(Price.isKept()); } }"#;
    let price =
        "class Price {\n  static boolean isKept() { return Boolean.getBoolean(\"kept\"); }\n}";
    let project = Project::new(&[(".gitignore", "target\n"), ("pom.xml", &pom)]);
    project.write(&[("src/main/java/Price.java", price), ("src/test/java/PriceTest.java", test)]);
    let verdict = project.expect(Passed);
    assert!(is_measured_at_once(&verdict), "{:?}", verdict.not_verified);
    assert_lines(&coverage(&verdict).covered, &[("src/main/java/Price.java", &[2])]);
}
