//! `node --test`, with the `tap` or the `spec` reporter.

use std::collections::HashMap;

use super::reader::Dialect;
use super::trace::Trace;
use super::{Cause, Failure, LONGEST_NAME, MOST_FAILURES, Results, shorten};

const DEEPEST: usize = 100;

#[derive(Default)]
pub(super) struct Node {
    results: Results,
    /// The enclosing tests, outermost first.
    parents: Vec<String>,
    /// A failed TAP test whose details are being read.
    failed: Option<Failed>,
    in_totals: bool,
    /// In the `spec` reporter's closing list, with the file and the failure being printed.
    in_list: bool,
    file: String,
    listed: Option<Failure>,
    /// What a file threw as it loaded comes before its name, and `spec` lists it much later.
    crash: Option<Trace>,
    crash_is_over: bool,
    crashes: HashMap<String, Trace>,
}

struct Failed {
    failure: Failure,
    /// The indent of its keys, and the key whose value is being read.
    indent: usize,
    key: String,
}

impl Dialect for Node {
    fn line(&mut self, line: &str) {
        if let Some(found) = pattern!(r"^[#ℹ] ([a-z_]+) +([\d.]+)$").captures(line) {
            let number = found[2].parse().unwrap_or(0);
            self.in_totals |= &found[1] == "tests";
            match &found[1] {
                _ if !self.in_totals => {}
                "pass" => self.results.count(number, 0, 0),
                "fail" | "cancelled" => self.results.count(0, number, 0),
                "skipped" | "skip" | "todo" => self.results.count(0, 0, number),
                _ => {}
            }
            return;
        }
        self.in_totals = false;
        if self.failed.is_some() {
            self.detail(line);
        } else if let Some(found) = pattern!(r"^( *)# Subtest: (.*)").captures(line) {
            self.parents.truncate((found[1].len() / 4).min(DEEPEST));
            self.parents.push(shorten(&found[2], LONGEST_NAME));
        } else if !self.parents.is_empty()
            && let Some(found) = pattern!(r"^( *)not ok \d+ - ").captures(line)
            && !line.contains(" # TODO")
        {
            self.parents.truncate(found[1].len() / 4 + 1);
            let failure = Failure::new(Cause::Test, &self.parents.join(" › "), "");
            self.failed = Some(Failed { failure, indent: found[1].len() + 2, key: String::new() });
        } else if line == "✖ failing tests:" {
            self.in_list = true;
        } else if self.in_list {
            self.list_line(line);
        } else {
            self.follow_crash(line.strip_prefix("# ").unwrap_or(line));
        }
    }

    fn finish(mut self: Box<Self>) -> Results {
        self.end_listed();
        self.results
    }
}

/// The name in a `spec` line of a failed test, and whether the test is marked as to do.
fn crossed(line: &str) -> Option<(&str, bool)> {
    let found = pattern!(r"^✖ (.+?)(?: \([\d.]+ms\))?( # .*)?$").captures(line)?;
    Some((found.get(1)?.as_str(), found.get(2).is_some()))
}

impl Node {
    /// Node reports an uncaught error from its place to Node's version.
    fn follow_crash(&mut self, line: &str) {
        let is_open = self.crash.is_some() && !self.crash_is_over;
        if line.ends_with(|last: char| last.is_ascii_digit())
            && pattern!(r"^(node:\S+|(file://)?/.+):\d+$").is_match(line)
        {
            (self.crash, self.crash_is_over) = (Some(Trace::default()), false);
        } else if line.starts_with("Node.js v") {
            self.crash_is_over = true;
        } else if self.crash.is_some()
            && let Some((file, _)) = crossed(line)
        {
            let crash = self.crash.take().filter(|_| self.crashes.len() < MOST_FAILURES);
            self.crashes.extend(crash.map(|trace| (shorten(file, LONGEST_NAME), trace)));
        } else if !is_open {
            return;
        }
        if let Some(trace) = self.crash.as_mut().filter(|_| !self.crash_is_over) {
            trace.line(line);
        }
    }

    fn list_line(&mut self, line: &str) {
        if line.is_empty() || line.starts_with("  ") {
            if let Some(failure) = &mut self.listed {
                failure.clues.trace.line(line);
            }
            return;
        }
        self.end_listed();
        if let Some(place) = line.strip_prefix("test at ") {
            self.file = without_position(place).to_owned();
        } else if let Some((name, is_to_do)) = crossed(line) {
            let failure = Failure::new(Cause::Test, name, "").labelled(&self.file);
            self.listed = (!is_to_do).then_some(failure);
        } else {
            // Anything else at the margin is the next command's output.
            self.in_list = false;
        }
    }

    fn end_listed(&mut self) {
        let Some(failure) = self.listed.take() else { return };
        match self.crashes.remove(&failure.name) {
            Some(crash) => self.results.add(unloaded(failure, Some(crash))),
            None => self.results.add(failure),
        }
    }

    fn detail(&mut self, line: &str) {
        let Some(mut failed) = self.failed.take() else { return };
        let text = line.trim_start();
        let is_key = !text.is_empty() && line.len() - text.len() <= failed.indent;
        let failure = &mut failed.failure;
        if !is_key {
            match failed.key.as_str() {
                "error" => failure.clues.trace.line(text),
                "stack" => failure.clues.trace.line(&format!("at {text}")),
                _ => {}
            }
        } else if text == "..." {
            let failure = match failed.failure.cause {
                Cause::Step => unloaded(failed.failure, self.crash.take()),
                _ => failed.failure,
            };
            return self.results.add(failure);
        } else if let Some((key, value)) = text.split_once(':') {
            let value = value.trim().trim_matches(['\'', '"']);
            match key {
                "failureType" if value == "subtestsFailed" => return,
                "error" if !value.starts_with('|') => failure.clues.trace.line(value),
                "name" => failure.exception = Some(shorten(value, 200)),
                "location" => {
                    failure.clues.labels = vec![shorten(without_position(value), LONGEST_NAME)]
                }
                // A whole file, which ended before it could report.
                "exitCode" => failure.cause = Cause::Step,
                _ => {}
            }
            failed.key = key.to_owned();
        }
        self.failed = Some(failed);
    }
}

fn unloaded(mut failure: Failure, crash: Option<Trace>) -> Failure {
    (failure.cause, failure.name) = (Cause::Step, format!("load {}", failure.name));
    match crash {
        Some(crash) => failure.with_trace(crash),
        None => failure,
    }
}

fn without_position(place: &str) -> &str {
    pattern!(r"(:\d+){1,2}$").find(place).map_or(place, |position| &place[..position.start()])
}
