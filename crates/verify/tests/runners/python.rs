use afterpass_protocol::VerificationStatus::{Failed, NotRun, Passed};

use crate::project::{Project, assert_failures, assert_says, counts};

const VALUE_TEST: &str = "import unittest
from shop import price
class Price(unittest.TestCase):
    def test_price(self):
        self.assertEqual(price.VALUE, 1)
";

/// An environment without pytest, with `files` in its site-packages.
fn make_venv(project: &Project, files: &[(&str, &str)]) {
    project.shell("python3 -m venv --without-pip .venv");
    let site = project.shell("echo .venv/lib/*/site-packages");
    for (name, text) in files {
        let text = text.replace("CHECKOUT", project.caller.cwd.to_str().unwrap());
        project.write(&[(&format!("{}/{name}", site.trim()), &text)]);
    }
}

/// The package is in `lib`, where only the installation says to look.
fn installed(files: &[(&str, &str)]) -> Project {
    let project = Project::new(&[
        (".gitignore", ".venv\n_version.py\n__pycache__\n"),
        ("pyproject.toml", ""),
        ("lib/shop/__init__.py", "from . import _version\n"),
        ("lib/shop/_version.py", ""),
        ("lib/shop/price.py", "VALUE = 1\n"),
        ("lib/tax.py", ""),
        ("tests/test_price.py", &format!("import tax\n{VALUE_TEST}")),
    ]);
    make_venv(&project, files);
    project.shell(".venv/bin/python -m unittest discover -s tests 2>&1");
    project
}

fn assert_copy_runs(project: &Project) {
    let [same_size, module_gone, top_level_gone] = project.regressions([
        ("lib/shop/price.py", Some("VALUE = 2\n")),
        ("lib/shop/price.py", None),
        ("lib/tax.py", None),
    ]);
    assert!(same_size.len() == 1 && same_size[0].message.contains("2 != 1"), "{same_size:?}");
    assert_failures(&module_gone, &[("import test_price", "Error: ")]);
    assert_failures(&top_level_gone, &[("import test_price", "Error: ")]);
}

#[test]
fn an_install_by_path_file_imports_the_copy() {
    needs!("python3");
    assert_copy_runs(&installed(&[("shop.pth", "CHECKOUT/lib\n")]));
}

#[test]
fn an_install_by_import_hook_imports_the_copy() {
    needs!("python3");
    let hook = "import os, sys, importlib.util
MAPPING = {'shop': 'CHECKOUT/lib/shop', 'tax': 'CHECKOUT/lib/tax'}
class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        for ending in ['/__init__.py', '.py'] if name in MAPPING else []:
            if os.path.exists(MAPPING[name] + ending):
                return importlib.util.spec_from_file_location(name, MAPPING[name] + ending)
sys.meta_path.append(Finder)
";
    for module in ["__editable___shop_finder", "any_other_backend"] {
        let (file, load) = (format!("{module}.py"), format!("import {module}\n"));
        assert_copy_runs(&installed(&[(&file, hook), ("shop.pth", &load)]));
    }
}

#[test]
fn a_command_may_name_the_ignored_environment() {
    needs!("python3");
    let project = installed(&[("shop.pth", "CHECKOUT/lib\n")]);
    let command = "['.venv/bin/python', '-m', 'unittest', 'discover', '-s', 'tests']";
    project.write(&[("afterpass.toml", &format!("[[run]]\nname = 'unit'\ncommand = {command}"))]);
    assert_copy_runs(&project);
}

#[test]
fn the_callers_search_path_and_startup_code_follow_to_the_copy() {
    needs!("python3");
    let test = "import os, sys, unittest, value
class Setting(unittest.TestCase):
    def test_it(self):
        self.assertEqual((value.VALUE, sys.customised, os.environ['UV_NO_SYNC']), (1, True, '1'))
";
    let mut project = Project::new(&[
        ("lib/value.py", "VALUE = 1\n"),
        ("lib/sitecustomize.py", "import sys\nsys.customised = True\n"),
        ("test_value.py", test),
    ]);
    project.set("PYTHONPATH", &project.caller.cwd.join("lib").display().to_string());
    let [gone] = project.regressions([("lib/value.py", None)]);
    assert_eq!(gone.len(), 1);
}

#[test]
fn a_version_managers_shim_chooses_in_the_checkout() {
    needs!("python3");
    let mut project = Project::new(&[("shop/price.py", "VALUE = 1"), ("test_it.py", VALUE_TEST)]);
    let real = project.shell("python3 -c 'import sys; print(sys.executable)'");
    let shim = format!("#!/bin/sh\ntest -f ../version || exit 9\nexec '{}' \"$@\"", real.trim());
    project.write(&[("../shims/python3", &shim), ("../version", "")]);
    project.shell("chmod +x ../shims/python3");
    let path =
        format!("{0}/shims:{1}", project.outside.path().display(), project.caller.env["PATH"]);
    project.set("PATH", &path);
    assert_eq!(counts(&project.expect(Passed)), Some([1, 0, 0]));
}

#[test]
fn pytest_failures_are_split_into_new_and_old() {
    needs!("pytest");
    let tests = "import pytest, price
def test_fine(): pass
def test_old(): assert 'old' == 'broken'
@pytest.mark.skip
def test_later(): pass
class TestAPriceWithANameSoLongThatTheSummaryHasNoRoom:
    @pytest.mark.parametrize('label', ['a - b'])
    def test_value(self, label): assert price.VALUE == 1
";
    let project = Project::new(&[
        ("pytest.ini", "[pytest]\naddopts = -x -qq\n"),
        ("src/price.py", "VALUE = 1\n"),
        ("tests/test_price.py", tests),
    ]);
    project.write(&[("src/price.py", "VALUE = 2\n"), ("tests/test_new.py", "def broken(:\n")]);
    let verdict = project.expect(Failed);
    assert_eq!(counts(&verdict), Some([1, 3, 1]));
    let name =
        "tests/test_price.py::TestAPriceWithANameSoLongThatTheSummaryHasNoRoom::test_value[a - b]";
    assert_failures(
        &verdict.verification.new_failures,
        &[(name, "assert 2 == 1"), ("collect tests/test_new.py", "SyntaxError")],
    );
    let old = [("tests/test_price.py::test_old", "'old' == 'broken'")];
    assert_failures(&verdict.verification.already_failing, &old);

    project.shell("rm tests/test_new.py; echo 'VALUE = 1 # again' > src/price.py");
    assert_failures(&project.expect(Passed).verification.already_failing, &old);
}

#[test]
fn an_old_failure_does_not_hide_a_run_cut_short() {
    needs!("pytest");
    let tests = "import pytest\ndef test_a(): pass\ndef test_old(): assert False\n";
    let project = Project::new(&[("test_a.py", tests)]);
    project.write(&[("test_b.py", "import pytest\ndef test_b(): pytest.exit('enough')\n")]);
    assert_failures(&project.expect(Failed).verification.new_failures, &[("exit code 2", "")]);
}

#[test]
fn no_tests_or_only_skipped_ones_are_not_a_pass() {
    needs!("pytest");
    let project = Project::new(&[("pytest.ini", "")]);
    assert_says(&project.expect(NotRun), "found no tests");
    project.write(&[("test_a.py", "import pytest\ndef test_a(): pytest.skip()\n")]);
    assert_says(&project.expect(NotRun), "skipped all its tests");
}

#[test]
fn missing_pytest_or_dependencies_are_named() {
    needs!("python3");
    let project = Project::new(&[(".gitignore", ".venv"), ("test_a.py", "import absent_module\n")]);
    make_venv(&project, &[]);
    project.write(&[("a.py", "")]);
    assert_says(&project.expect(NotRun), "No module named 'absent_module'");
    project.write(&[("test_a.py", "def test_a(): pass\n")]);
    assert_says(&project.expect(NotRun), "No module named pytest");
}

#[test]
fn unittest_finds_every_folder_of_tests() {
    needs!("python3");
    let deep = "import unittest
class Deep(unittest.TestCase):
    def test_many(self):
        for n in (1, 2):
            with self.subTest(n=n): self.fail('odd one')
    @unittest.skip('later')
    def test_later(self): pass
    def test_fine(self): pass
";
    let project = Project::new(&[
        (".gitignore", ".venv"),
        ("shop/price.py", "VALUE = 1"),
        ("tests/test_price.py", VALUE_TEST),
    ]);
    make_venv(&project, &[]);
    project.write(&[("tests/deep/test_deep.py", deep)]);
    let verdict = project.expect(Failed);
    assert_eq!(counts(&verdict), Some([1, 1, 1]));
    let failures = &verdict.verification.new_failures;
    assert!(failures.len() == 2 && failures[1].name.ends_with("(n=2)"), "{failures:?}");
    assert_eq!(failures[0].message, "AssertionError: odd one");
    assert_eq!(verdict.verification.runs.last().unwrap().name, "unittest:tests/test*.py");
}
