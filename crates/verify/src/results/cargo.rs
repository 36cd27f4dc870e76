//! `cargo test`.

use std::collections::HashMap;

use super::failure::Owner;
use super::reader::Dialect;
use super::trace::{Style, Trace};
use super::{Cause, Failure, LONGEST_NAME, MOST_FAILURES, Results, shorten, tally};

#[derive(Default)]
pub(super) struct Cargo {
    results: Results,
    /// The test program that is running, its root file and its crate.
    suite: String,
    root: String,
    owner: Option<Owner>,
    /// Where its failures start among the results.
    first_failure: usize,
    /// The test whose output is being printed, and whether Cargo had captured that.
    printing: Option<(String, bool)>,
    traces: HashMap<String, Trace>,
    /// The names under the latest `failures:`.
    listed: Option<Vec<String>>,
    compiler_error: Option<String>,
    /// The last words of a test program that died.
    crash: Option<String>,
}

impl Dialect for Cargo {
    fn line(&mut self, line: &str) {
        if let Some(summary) = line.strip_prefix("test result: ") {
            return self.end_suite(summary);
        }
        self.follow_uncaptured(line);
        if line == "failures:" {
            self.printing = None;
            self.listed = Some(Vec::new());
        } else if let Some(name) =
            line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.listed = None;
            self.printing = Some((shorten(name, LONGEST_NAME), true));
        } else if let Some((name, _)) = &self.printing {
            if self.traces.len() < MOST_FAILURES {
                self.traces
                    .entry(name.clone())
                    .or_insert_with(|| Trace::new(Style::Rust))
                    .line(line);
            }
        } else if let (Some(listed), Some(name)) = (&mut self.listed, line.strip_prefix("    ")) {
            if listed.len() < MOST_FAILURES {
                listed.push(shorten(name, LONGEST_NAME));
            }
        } else if let Some(found) = pattern!(
            r"^ +(?:Running (.{1,300}) \(.*/([^/]{1,200})-[0-9a-f]+\)|(Doc-tests) (\S{1,200}))$"
        )
        .captures(line)
        {
            let parts: Vec<&str> = found.iter().skip(1).flatten().map(|p| p.as_str()).collect();
            self.suite = parts.join(" ");
            self.root = parts[0].trim_start_matches("unittests ").to_owned();
            let is_of_crate = self.root != parts[0] || parts[0] == "Doc-tests";
            self.owner = is_of_crate.then(|| Owner::Named(parts[1].to_owned()));
            self.first_failure = self.results.failures.len();
            (self.compiler_error, self.crash) = (None, None);
        } else if line.starts_with("error") {
            self.error(line);
        } else if line.starts_with("thread '") && line.ends_with("has overflowed its stack") {
            self.crash = Some(pattern!(r" \(\d+\)").replace(line, "").into_owned());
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
    /// With `--nocapture`, only its thread's name says whose a panic is.
    fn follow_uncaptured(&mut self, line: &str) {
        if self.printing.as_ref().is_some_and(|(_, is_captured)| *is_captured) {
            return;
        }
        if line.is_empty() || line.starts_with("test ") || line.starts_with("error") {
            self.printing = None;
        } else if let Some(found) = pattern!(r"^thread '(.+?)' (\(\d+\) )?panicked").captures(line)
        {
            self.printing = Some((shorten(&found[1], LONGEST_NAME), false));
        }
    }

    fn end_suite(&mut self, summary: &str) {
        let failed = tally(summary, &["failed"]);
        self.results.count(tally(summary, &["passed"]), failed, tally(summary, &["ignored"]));
        for name in self.listed.take().unwrap_or_default() {
            let trace = self.traces.remove(&name).unwrap_or_default();
            let mut failure = Failure::traced(Cause::Test, &name, trace);
            failure.suite.clone_from(&self.suite);
            let documented = name.split_once(" - ").map(|(file, _)| file);
            failure.clues.function = documented.is_none().then(|| name.clone());
            let failure = failure.labelled(documented.unwrap_or(&self.root));
            self.results.add(failure.owned_by(self.owner.clone()));
        }
        self.traces.clear();
        self.printing = None;
    }

    fn error(&mut self, line: &str) {
        let build =
            pattern!(r"^error: (?:could not compile|failed to run custom build .*?) `([^` ]+)");
        if let Some(found) = build.captures(line) {
            let name = format!("build {}", &found[1]);
            let message = self.compiler_error.take().unwrap_or_else(|| line.to_owned());
            if self.results.failures.iter().all(|failure| failure.name != name) {
                let mut failure = Failure::of_compiler(&name, &message);
                failure.task = Some(failure.name.clone());
                self.results.add(failure.owned_by(Some(Owner::Named(shorten(&found[1], 200)))));
            }
        } else if let Some(found) =
            pattern!(r"^error: (?:doc)?test failed, to rerun pass `((?:-p (\S+) )?.{1,300})`")
                .captures(line)
        {
            if self.results.failures.len() == self.first_failure {
                let mut message = "the test program ended without reporting its tests".to_owned();
                message.extend(self.crash.take().map(|words| format!(": {words}")));
                let failure = Failure::new(Cause::Step, &format!("run {}", &found[1]), &message);
                self.results.add(failure.owned_by(self.owner.clone()));
            }
            let package = found.get(2).map(|name| Owner::Named(shorten(name.as_str(), 200)));
            for failure in &mut self.results.failures[self.first_failure..] {
                failure.task = Some(format!("test {}", &found[1]));
                failure.clues.owner = package.clone().or(failure.clues.owner.take());
            }
            self.first_failure = self.results.failures.len();
        } else {
            self.compiler_error.get_or_insert_with(|| line.to_owned());
        }
    }
}
