//! pytest and unittest.

use std::collections::BTreeSet;

use afterpass_workspace::Snapshot;

use super::toolchain::is_borrowed;
use super::{Plan, Runner, file_name, folders_above, has, inside, join, text};
use crate::results::pattern;

/// Found first in the project's virtual environment, which leads `PATH`.
pub(crate) const INTERPRETER: &str = "python3";
/// These override `addopts` that would hide results or stop at the first failure.
pub(super) const PYTEST_FLAGS: [&str; 4] =
    ["--verbosity=0", "-rfE", "--maxfail=0", "--continue-on-collection-errors"];

pub(super) fn plans(
    snapshot: &Snapshot,
    folder: &str,
    has_pytest: &dyn Fn(&str) -> bool,
) -> Vec<Plan> {
    let files = snapshot.entries().filter_map(|(path, _)| inside(folder, path));
    let files: Vec<&str> =
        files.filter(|path| path.ends_with(".py") && !is_borrowed(path)).collect();
    let is_test =
        |path: &&str| pattern!(r"^(tests?|test_.*|.*_test)\.py$").is_match(file_name(path));
    let tests: Vec<&str> = files.iter().copied().filter(is_test).collect();

    let is_configured = ["pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py"]
        .iter()
        .any(|name| has(snapshot, folder, name))
        || ["pyproject.toml", "setup.cfg", "tox.ini"].iter().any(|name| {
            pattern!(r"(?m)^\[(tool[.:])?pytest[.\]]").is_match(&text(snapshot, folder, name))
        });
    if tests.is_empty() && !is_configured {
        return Vec::new();
    }
    let needs_pytest = |path: &&str| {
        let signs = pattern!(r"(?m)^((import|from) pytest\b|(async )?def test_|class Test\w*:)");
        signs.is_match(&text(snapshot, folder, path))
    };
    // Unless told to, pytest looks in neither `test.py` nor `tests.py`.
    let pytest_finds_all = tests.iter().all(|path| file_name(path).contains('_'));
    if is_configured
        || files.iter().any(|path| file_name(path) == "conftest.py")
        || tests.iter().any(needs_pytest)
        || (pytest_finds_all && has_pytest(folder))
    {
        let command = [&[INTERPRETER, "-m", "pytest"], &PYTEST_FLAGS[..]].concat();
        return vec![Plan::detected("pytest", Runner::Pytest, folder, &command)];
    }
    unittest(snapshot, folder, &tests)
}

/// Discovery descends only into packages, so each folder of tests that is none needs its own.
fn unittest(snapshot: &Snapshot, folder: &str, tests: &[&str]) -> Vec<Plan> {
    let is_package = |inner: &str| has(snapshot, folder, &join(inner, "__init__.py"));
    let starts = tests.iter().map(|path| {
        let start = folders_above(path).find(|above| !is_package(above)).unwrap_or_default();
        (start, if file_name(path).starts_with("test") { "test*.py" } else { "*_test.py" })
    });
    let starts: BTreeSet<(&str, &str)> = starts.collect();
    let plans = starts.iter().map(|&(start, files)| {
        let from = if start.is_empty() { ".".to_owned() } else { format!("./{start}") };
        let command = [INTERPRETER, "-m", "unittest", "discover", "-s", &from, "-p", files];
        let mut plan = Plan::detected("unittest", Runner::Unittest, folder, &command);
        if starts.len() > 1 {
            plan.name = format!("unittest:{}", join(folder, &join(start, files)));
        }
        plan
    });
    plans.collect()
}
