//! Vitest's default reporter.

use super::failure::Owner;
use super::reader::Dialect;
use super::trace::Trace;
use super::{Cause, Failure, MOST_FAILURES, Results, shorten, tally};

#[derive(Default)]
pub(super) struct Vitest {
    results: Results,
    root: Option<Owner>,
    in_failures: bool,
    /// Tests that fail with one error are listed together, above it.
    waiting: Vec<Failure>,
    trace: Trace,
}

impl Dialect for Vitest {
    fn line(&mut self, line: &str) {
        if line.starts_with('⎯') {
            self.end_error();
            if pattern!(r" (Unhandled Rejection|Uncaught Exception|Unhandled Error) ")
                .is_match(line)
            {
                let is_first =
                    self.results.failures.iter().all(|it| it.cause != Cause::Unexplained);
                let failure = Failure::new(Cause::Unexplained, "errors outside any test", "");
                self.waiting.extend(is_first.then(|| failure.owned_by(self.root.clone())));
            }
            self.in_failures |= line.contains(" Failed ");
        } else if pattern!(r"^ +Tests  (no tests|\d+ [a-z].* \(\d+\))$").is_match(line) {
            self.end_error();
            let skipped = tally(line, &["skipped", "todo"]);
            self.results.count(tally(line, &["passed"]), tally(line, &["failed"]), skipped);
            self.in_failures = false;
        } else if line.starts_with("No test files found, exiting") {
            self.results.count(0, 0, 0);
        } else if self.in_failures
            && let Some(name) = line.strip_prefix(" FAIL  ")
        {
            if self.waiting.len() < MOST_FAILURES {
                self.waiting.push(self.failure(name));
            }
        } else if !self.waiting.is_empty() {
            self.trace.line(line);
        } else if let Some(found) = pattern!(r"^ RUN  v\S+ (/.*)").captures(line) {
            self.root = Some(Owner::Folder(shorten(&found[1], super::LONGEST_NAME)));
        }
    }

    fn finish(mut self: Box<Self>) -> Results {
        self.end_error();
        self.results
    }
}

impl Vitest {
    fn failure(&self, name: &str) -> Failure {
        let failure = match name.rsplit_once(" [ ").filter(|_| name.ends_with(" ]")) {
            Some((file, _)) => Failure::new(Cause::Step, &format!("load {file}"), ""),
            None => Failure::new(Cause::Test, name, ""),
        };
        // A project's name comes first: between bars, or on a colour.
        let parts =
            pattern!(r"^(?:\|(.{1,200}?)\| | (\S{1,200})  )?(.+?)(?: > | \[ |$)").captures(name);
        let Some(parts) = parts else { return failure };
        let project = parts.get(1).or(parts.get(2)).map(|it| Owner::Named(it.as_str().to_owned()));
        failure.labelled(&parts[3]).owned_by(project.or(self.root.clone()))
    }

    fn end_error(&mut self) {
        let trace = std::mem::take(&mut self.trace);
        for failure in self.waiting.drain(..) {
            self.results.add(failure.with_trace(trace.clone()));
        }
    }
}
