//! Vitest's default reporter.

use super::{Cause, Dialect, Results, tally};

#[derive(Default)]
pub(super) struct Vitest {
    results: Results,
    in_failures: bool,
    /// Tests that fail with one error are listed together, above it.
    waiting: Vec<(Cause, String)>,
}

impl Dialect for Vitest {
    fn line(&mut self, line: &str) {
        if line.starts_with('⎯') {
            if line.contains(" Unhandled Errors ") {
                self.results.fail(Cause::Unexplained, "errors outside any test", "");
            }
            self.in_failures |= line.contains(" Failed ");
        } else if pattern!(r"^ +Tests  (no tests|\d+ [a-z].* \(\d+\))$").is_match(line) {
            let skipped = tally(line, &["skipped", "todo"]);
            self.results.count(tally(line, &["passed"]), tally(line, &["failed"]), skipped);
            self.in_failures = false;
        } else if line.starts_with("No test files found, exiting") {
            self.results.count(0, 0, 0);
        } else if self.in_failures
            && let Some(name) = line.strip_prefix(" FAIL  ")
        {
            self.waiting.push(match name.rsplit_once(" [ ").filter(|_| name.ends_with(" ]")) {
                Some((file, _)) => (Cause::Step, format!("load {file}")),
                None => (Cause::Test, name.to_owned()),
            });
            self.waiting.truncate(super::MOST_FAILURES);
        } else if !self.waiting.is_empty() && !line.is_empty() {
            for (cause, name) in self.waiting.drain(..) {
                self.results.fail(cause, &name, line);
            }
        } else if pattern!(r"^\w*Error").is_match(line) {
            self.results.explain(line);
        }
    }

    fn finish(self: Box<Self>) -> Results {
        self.results
    }
}
