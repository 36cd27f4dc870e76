//! `cargo test`.

use std::collections::HashMap;

use super::{Cause, Dialect, LONGEST_MESSAGE, MOST_FAILURES, Results, shorten, tally};

#[derive(Default)]
pub(super) struct Cargo {
    results: Results,
    /// The test program that is running.
    suite: String,
    suite_failed: bool,
    /// The test whose captured output is being printed.
    printing: Option<String>,
    after_panic: bool,
    messages: HashMap<String, String>,
    /// The names under the latest `failures:`.
    listed: Option<Vec<String>>,
    compiler_error: Option<String>,
}

impl Dialect for Cargo {
    fn line(&mut self, line: &str) {
        if let Some(summary) = line.strip_prefix("test result: ") {
            return self.end_suite(summary);
        }
        if line == "failures:" {
            self.printing = None;
            self.listed = Some(Vec::new());
        } else if let Some(name) =
            line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.listed = None;
            self.printing = Some(name.to_owned());
        } else if self.printing.is_some() {
            self.captured(line);
        } else if let (Some(listed), Some(name)) = (&mut self.listed, line.strip_prefix("    ")) {
            if listed.len() < MOST_FAILURES {
                listed.push(name.to_owned());
            }
        } else if let Some(found) =
            pattern!(r"^ +(?:Running (.+) \(.*/([^/]+)-[0-9a-f]+\)|(Doc-tests) (\S+))$")
                .captures(line)
        {
            let parts: Vec<&str> = found.iter().skip(1).flatten().map(|p| p.as_str()).collect();
            self.suite = parts.join(" ");
            self.suite_failed = false;
            self.compiler_error = None;
        } else if line.starts_with("error") {
            self.error(line);
        } else if let Some(error) = &mut self.compiler_error
            && let Some(place) = line.trim_start().strip_prefix("--> ")
            && error.starts_with("error")
        {
            *error = format!("{place}: {error}");
        }
    }

    fn finish(self: Box<Self>) -> Results {
        self.results
    }
}

impl Cargo {
    /// A test's message is the line after its panic, or else its first error.
    fn captured(&mut self, line: &str) {
        let after_panic = std::mem::replace(&mut self.after_panic, line.contains(" panicked at "));
        let Some(name) = self.printing.as_ref().filter(|_| self.messages.len() < MOST_FAILURES)
        else {
            return;
        };
        if after_panic {
            self.messages.insert(name.clone(), shorten(line, LONGEST_MESSAGE));
        } else if ["Error: ", "error", "note: test did"].iter().any(|start| line.starts_with(start))
        {
            self.messages.entry(name.clone()).or_insert_with(|| shorten(line, LONGEST_MESSAGE));
        }
    }

    fn end_suite(&mut self, summary: &str) {
        let failed = tally(summary, &["failed"]);
        self.results.count(tally(summary, &["passed"]), failed, tally(summary, &["ignored"]));
        let first = self.results.failures.len();
        for name in self.listed.take().unwrap_or_default() {
            self.results.fail(Cause::Test, &name, &self.messages.remove(&name).unwrap_or_default());
        }
        for failure in &mut self.results.failures[first..] {
            failure.suite.clone_from(&self.suite);
        }
        self.suite_failed |= failed > 0;
    }

    fn error(&mut self, line: &str) {
        let build =
            pattern!(r"^error: (?:could not compile|failed to run custom build .*?) `([^` ]+)");
        if let Some(found) = build.captures(line) {
            let name = format!("build {}", &found[1]);
            let message = self.compiler_error.take().unwrap_or_else(|| line.to_owned());
            if self.results.failures.iter().all(|failure| failure.name != name) {
                self.results.fail(Cause::Step, &name, &message);
            }
        } else if let Some(found) =
            pattern!(r"^error: (?:doc)?test failed, to rerun pass `(.+)`").captures(line)
        {
            if !std::mem::take(&mut self.suite_failed) {
                let message = "the test program ended without reporting its tests";
                self.results.fail(Cause::Step, &format!("run {}", &found[1]), message);
            }
        } else {
            self.compiler_error.get_or_insert_with(|| line.to_owned());
        }
    }
}
