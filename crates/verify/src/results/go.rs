//! `go test`, with `-json` or as text.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::failure::Owner;
use super::trace::{Style, Trace};
use super::{Cause, Failure, LONGEST_NAME, MOST_FAILURES, Results, shorten};

#[derive(Deserialize, Default)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    #[serde(default)]
    test: String,
    #[serde(default)]
    output: String,
    /// The package whose build failed, which may be one that this one imports.
    #[serde(default)]
    failed_build: String,
}

/// A test that took its package's later tests with it.
#[derive(Clone, Debug)]
pub(crate) struct Panic {
    pub package: String,
    pub test: String,
    /// The package's top-level tests that have a result. Only JSON names them all.
    pub finished: Vec<String>,
}

impl Panic {
    /// The name of the failure that stands for the later tests.
    pub fn step(&self) -> String {
        format!("run {} past {}", self.package, self.test)
    }
}

#[derive(Default)]
pub(super) struct Go {
    results: Results,
    /// The top-level tests with a result, of each package that is still running.
    finished: BTreeMap<String, Vec<String>>,
    /// Of each package and running test. Text names a package only after its tests, so there the
    /// package is empty.
    traces: BTreeMap<(String, String), Trace>,
    /// Packages and tests with a failure inside them, which is the one to name.
    explained: HashSet<(String, String)>,
    /// The package being built, and the first error of each.
    building: String,
    compiler_errors: BTreeMap<String, String>,
    /// In text: the package's counts and failed tests so far, and the test that is printing.
    unplaced: Results,
    printing: String,
    is_verbose: bool,
    /// Without `-v`, text does not list the tests that pass.
    uncounted: bool,
}

impl Go {
    /// If `line` is a JSON event, the text that it stands for.
    pub fn event(&mut self, line: &str) -> Option<String> {
        if !pattern!(r#"^\{"(Time|Action|ImportPath)":"#).is_match(line) {
            return None;
        }
        let Event { action, package, test, output, failed_build } =
            serde_json::from_str(line).ok()?;
        let key = (package, test);
        match action.as_str() {
            "build-output" => self.note_compiler_error(output.trim_end()),
            "output" => self.trace(key, output.trim_end()),
            "pass" | "skip" | "fail" => {
                let trace = self.traces.remove(&key).unwrap_or_default();
                let of_test = |wanted| u32::from(!key.1.is_empty() && action == wanted);
                self.results.count(of_test("pass"), of_test("fail"), of_test("skip"));
                if action == "fail" && key.1.is_empty() {
                    self.fail_package(&key.0, &failed_build, trace);
                } else if action == "fail" {
                    self.fail_test(&key.0, &key.1, trace);
                }
                self.note_finished(key.0, key.1);
            }
            _ => {}
        }
        Some(output)
    }

    fn trace(&mut self, key: (String, String), line: &str) {
        if self.traces.len() < MOST_FAILURES {
            self.traces.entry(key).or_insert_with(|| Trace::new(Style::Go)).line(line);
        }
    }

    /// An empty `test` is the package itself, which comes last.
    fn note_finished(&mut self, package: String, test: String) {
        if test.is_empty() {
            let finished = self.finished.remove(&package).unwrap_or_default();
            if let Some(panic) = self.results.panics.iter_mut().find(|it| it.package == package) {
                panic.finished = finished;
            }
        } else if !test.contains('/') {
            // More would not fit on the command line that skips them.
            let finished = self.finished.entry(package).or_default();
            finished.extend((finished.len() < MOST_FAILURES).then_some(test));
        }
    }

    fn fail_test(&mut self, package: &str, test: &str, trace: Trace) {
        let has_panicked = trace.message().starts_with("panic: ");
        let name = format!("{package}.{test}");
        let mut test = test.to_owned();
        if !self.explained.contains(&(package.to_owned(), test.clone())) {
            self.add(package, &test, Failure::traced(Cause::Test, &name, trace));
        } else if has_panicked {
            // A subtest's panic is printed after its parents have failed too.
            let Some(subtest) = self
                .results
                .failures
                .iter_mut()
                .rfind(|it| it.name.starts_with(&format!("{name}/")))
            else {
                return;
            };
            subtest.clues.trace = trace;
            test = subtest.name[package.len() + 1..].to_owned();
        }
        if self.explained.len() < MOST_FAILURES {
            let parents = test.match_indices('/').map(|(end, _)| &test[..end]).chain([""]);
            self.explained.extend(parents.map(|parent| (package.into(), parent.into())));
        }
        if has_panicked {
            let message = format!("the panic in {test} kept any later test from running");
            let panic = Panic { package: package.into(), test, finished: vec![] };
            self.add(package, "", Failure::new(Cause::Step, &panic.step(), &message));
            if self.results.panics.len() < MOST_FAILURES
                && self.results.panics.iter().all(|other| other.package != package)
            {
                self.results.panics.push(panic);
            }
        }
    }

    fn fail_package(&mut self, package: &str, failed_build: &str, trace: Trace) {
        // A test that was running when the program died has no result of its own.
        let running = self.traces.extract_if(.., |(owner, _), _| owner == package);
        let traces = Vec::from_iter(running.map(|(_, trace)| trace).chain([trace]));
        let crash = traces.iter().find(|it| it.chain().0.exception.is_some());
        let is_explained = self.explained.contains(&(package.to_owned(), String::new()));
        if is_explained && crash.is_none() {
            return;
        }
        let trace = crash.or(traces.iter().find(|it| !it.message().is_empty()));
        let culprit = failed_build.split(' ').next().unwrap_or_default();
        let errors = [culprit, package].map(|name| self.compiler_errors.get(name));
        let error = errors.into_iter().flatten().chain(self.compiler_errors.values()).next();
        let failure = match (trace, error) {
            (None, Some(error)) => Failure::of_compiler(&format!("build {package}"), error),
            _ => Failure::traced(
                Cause::Step,
                &format!("run {package}"),
                trace.cloned().unwrap_or_default(),
            ),
        };
        self.add(package, "", failure);
    }

    fn add(&mut self, package: &str, test: &str, mut failure: Failure) {
        let function = test.split('/').next().filter(|name| !name.is_empty());
        failure.clues.function = function.map(|name| shorten(name, LONGEST_NAME));
        let package = shorten(package, LONGEST_NAME);
        let verb = if failure.name.starts_with("build ") { "build" } else { "test" };
        failure.task = Some(format!("{verb} {package}"));
        self.results.add(failure.owned_by(Some(Owner::GoPackage(package))));
    }

    fn note_compiler_error(&mut self, line: &str) {
        if let Some(package) = line.strip_prefix("# ").and_then(|it| it.split(' ').next()) {
            self.building =
                shorten(package.trim_matches(['[', ']']).trim_end_matches("_test"), LONGEST_NAME);
        } else if self.compiler_errors.len() < MOST_FAILURES
            && pattern!(r"^\S+\.go:\d+:\d+: ").is_match(line)
        {
            let error = self.compiler_errors.entry(self.building.clone());
            error.or_insert_with(|| shorten(line, LONGEST_NAME));
        }
    }

    pub fn line(&mut self, line: &str) {
        self.note_compiler_error(line);
        if let Some(found) = pattern!(r"^=== (?:RUN|CONT|NAME) +(\S+)").captures(line) {
            (self.printing, self.is_verbose) = (shorten(&found[1], LONGEST_NAME), true);
        } else if let Some(found) = pattern!(r"^\s*--- (PASS|FAIL|SKIP): (\S+) \(").captures(line) {
            let is = |wanted| u32::from(&found[1] == wanted);
            self.unplaced.count(is("PASS"), is("FAIL"), is("SKIP"));
            let test = shorten(&found[2], LONGEST_NAME);
            if &found[1] == "FAIL" {
                self.unplaced.add(Failure::new(Cause::Test, &test, ""));
                // Without `-v`, a test's output follows its result. A panic always does.
                self.printing = test;
            } else {
                self.traces.remove(&(String::new(), test));
            }
        } else if let Some(found) = pattern!(r"^(ok  |FAIL|\?   )\t(\S+)(.*)").captures(line) {
            self.end_package(&found[2], &found[1] == "FAIL");
            self.uncounted |= !self.is_verbose && !found[3].contains('[');
        } else if !self.printing.is_empty()
            || !self.traces.is_empty()
            || line.starts_with("panic: ")
        {
            self.trace((String::new(), self.printing.clone()), line);
        }
    }

    fn end_package(&mut self, package: &str, has_failed: bool) {
        let tests = std::mem::take(&mut self.unplaced);
        let counts = tests.counts.unwrap_or_default();
        self.results.count(counts.passed, counts.failed, counts.skipped);
        // Subtests are listed after their parents.
        for failure in tests.failures.iter().rev() {
            let trace = self.traces.remove(&(String::new(), failure.name.clone()));
            self.fail_test(package, &failure.name, trace.unwrap_or_default());
        }
        let rest = self.traces.extract_if(.., |(owner, _), _| owner.is_empty());
        let rest = rest.map(|(_, trace)| trace).max_by_key(|it| it.chain().0.exception.is_some());
        if has_failed {
            self.fail_package(package, "", rest.unwrap_or_default());
            if self.explained.len() < MOST_FAILURES {
                self.explained.insert((package.to_owned(), String::new()));
            }
        }
        self.printing.clear();
    }

    pub fn finish(mut self) -> Results {
        if self.uncounted {
            self.results.counts = None;
        }
        self.results
    }
}
