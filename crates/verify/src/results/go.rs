//! `go test`, with `-json` or as text.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::{Cause, LONGEST_MESSAGE, MOST_FAILURES, Results, shorten};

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
    /// The latest message of each package and running test.
    messages: BTreeMap<(String, String), String>,
    /// Packages and tests with a failure inside them, which is the one to name.
    explained: HashSet<(String, String)>,
    compiler_error: Option<String>,
    /// Text names a package only after its tests.
    unplaced: Results,
    /// With `-v`, the test that is printing.
    printing: Option<String>,
    /// Without `-v`, text does not list the tests that pass.
    uncounted: bool,
}

impl Go {
    /// If `line` is a JSON event, the text that it stands for.
    pub fn event(&mut self, line: &str) -> Option<String> {
        if !pattern!(r#"^\{"(Time|Action|ImportPath)":"#).is_match(line) {
            return None;
        }
        let Event { action, package, test, output } = serde_json::from_str(line).ok()?;
        let key = (package, test);
        match action.as_str() {
            "build-output" => self.note_compiler_error(&output),
            "output" => {
                let held = self.messages.get(&key).is_some_and(|old| old.starts_with("panic: "));
                let telling = pattern!(r"^(\s+\S+\.go:\d+: |panic: |fatal error: )");
                if !held && self.messages.len() < MOST_FAILURES && telling.is_match(&output) {
                    self.messages.insert(key, shorten(&output, LONGEST_MESSAGE));
                }
            }
            "pass" | "skip" | "fail" => {
                let message = self.messages.remove(&key).unwrap_or_default();
                let of_test = |wanted| u32::from(!key.1.is_empty() && action == wanted);
                self.results.count(of_test("pass"), of_test("fail"), of_test("skip"));
                if action == "fail" {
                    self.fail(&key.0, &key.1, &message);
                }
                self.note_finished(key.0, key.1);
            }
            _ => {}
        }
        Some(output)
    }

    /// An empty `test` is the package itself, which comes last.
    fn note_finished(&mut self, package: String, test: String) {
        if test.is_empty() {
            let finished = self.finished.remove(&package).unwrap_or_default();
            if let Some(panic) = self.results.panics.iter_mut().find(|it| it.package == package) {
                panic.finished = finished;
            }
        } else if !test.contains('/') {
            self.finished.entry(package).or_default().push(test);
        }
    }

    fn fail(&mut self, package: &str, test: &str, message: &str) {
        if self.explained.contains(&(package.to_owned(), test.to_owned())) {
            return;
        }
        if !test.is_empty() {
            self.results.fail(Cause::Test, &format!("{package}.{test}"), message);
            if message.starts_with("panic: ") {
                let message = format!("the panic in {test} kept any later test from running");
                let panic = Panic { package: package.into(), test: test.into(), finished: vec![] };
                self.results.fail(Cause::Step, &panic.step(), &message);
                if self.results.panics.iter().all(|other| other.package != package) {
                    self.results.panics.push(panic);
                }
            }
            if self.explained.len() < MOST_FAILURES {
                let parents = test.match_indices('/').map(|(end, _)| &test[..end]).chain([""]);
                self.explained.extend(parents.map(|parent| (package.into(), parent.into())));
            }
            return;
        }
        // A test that was running when the program died has no result of its own.
        let running = self.messages.iter().find(|((owner, _), _)| owner == package);
        let message = running.map_or(message, |(_, message)| message);
        match &self.compiler_error {
            Some(error) if message.is_empty() => {
                self.results.fail(Cause::Step, &format!("build {package}"), error);
            }
            _ => self.results.fail(Cause::Step, &format!("run {package}"), message),
        }
    }

    fn note_compiler_error(&mut self, line: &str) {
        if self.compiler_error.is_none() && pattern!(r"^\S+\.go:\d+:\d+: ").is_match(line) {
            self.compiler_error = Some(line.to_owned());
        }
    }

    pub fn line(&mut self, line: &str) {
        self.note_compiler_error(line);
        if let Some(found) = pattern!(r"^=== (?:RUN|CONT|NAME) +(\S+)").captures(line) {
            self.printing = Some(found[1].to_owned());
        } else if pattern!(r"^(\s+\S+\.go:\d+: |panic: )").is_match(line) {
            // The message comes before the result with `-v`, and after it without.
            self.unplaced.explain(line);
            if let Some(test) = self.printing.clone()
                && self.messages.len() < MOST_FAILURES
            {
                self.messages.insert((String::new(), test), shorten(line, LONGEST_MESSAGE));
            }
        } else if let Some(found) = pattern!(r"^\s*--- (PASS|FAIL|SKIP): (\S+) \(").captures(line) {
            let is = |wanted| u32::from(&found[1] == wanted);
            self.unplaced.count(is("PASS"), is("FAIL"), is("SKIP"));
            let message = self.messages.remove(&(String::new(), found[2].to_owned()));
            if &found[1] == "FAIL" {
                self.unplaced.fail(Cause::Test, &found[2], &message.unwrap_or_default());
            }
        } else if let Some(found) = pattern!(r"^(ok  |FAIL|\?   )\t(\S+)(.*)").captures(line) {
            let tests = std::mem::take(&mut self.unplaced);
            let counts = tests.counts.unwrap_or_default();
            self.results.count(counts.passed, counts.failed, counts.skipped);
            self.uncounted |= self.printing.is_none() && !found[3].contains('[');
            // Subtests are listed after their parents.
            for failure in tests.failures.iter().rev() {
                self.fail(&found[2], &failure.name, &failure.message);
            }
            if &found[1] == "FAIL" {
                self.fail(&found[2], "", "");
                self.explained.insert((found[2].to_owned(), String::new()));
            }
        }
    }

    pub fn finish(mut self) -> Results {
        if self.uncounted {
            self.results.counts = None;
        }
        self.results
    }
}
