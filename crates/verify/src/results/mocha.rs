//! Mocha's `spec` and `dot` reporters.

use super::reader::Dialect;
use super::{Cause, Failure, LONGEST_NAME, Results, tally};

#[derive(Default)]
pub(super) struct Mocha {
    results: Results,
    after_totals: bool,
    /// How many failures are to be described, and how many have been.
    announced: u32,
    described: u32,
    /// A title runs over several lines, to a colon.
    title: Option<String>,
    /// The failure being printed.
    failure: Option<Failure>,
}

impl Dialect for Mocha {
    fn line(&mut self, line: &str) {
        if pattern!(r"^  \d+ passing \(\d+\w+\)$").is_match(line) {
            self.start(None);
            self.results.count(tally(line, &["passing"]), 0, 0);
            self.after_totals = true;
            return;
        }
        if line.starts_with("Error: No test files found") {
            return self.results.count(0, 0, 0);
        }
        self.after_totals =
            self.after_totals && pattern!(r"^  \d+ (pending|failing)$").is_match(line);
        if self.after_totals {
            (self.announced, self.described) = (tally(line, &["failing"]), 0);
            return self.results.count(0, self.announced, tally(line, &["pending"]));
        }
        let mut part = line.trim_start();
        if let Some(error) =
            part.trim_start_matches(['✖', ' ']).strip_prefix("Exception during run: ")
        {
            self.start(Some(Failure::new(Cause::Step, "load the tests", "")));
            part = error;
        } else if self.described < self.announced
            && let Some(start) = line.strip_prefix(&format!("  {}) ", self.described + 1))
        {
            self.described += 1;
            self.title = Some(String::new());
            part = start;
        }
        match (self.title.take(), &mut self.failure) {
            (Some(title), _) if part.ends_with(':') || title.len() > LONGEST_NAME => {
                let name = format!("{title} {}", part.strip_suffix(':').unwrap_or(part));
                self.start(Some(Failure::new(Cause::Test, &name, "")));
            }
            (Some(title), _) => self.title = Some(format!("{title} {part}")),
            (None, Some(failure)) => failure.clues.trace.line(part),
            (None, None) => {}
        }
    }

    fn finish(mut self: Box<Self>) -> Results {
        self.start(None);
        self.results
    }
}

impl Mocha {
    fn start(&mut self, next: Option<Failure>) {
        if let Some(ended) = std::mem::replace(&mut self.failure, next) {
            self.results.add(ended);
        }
    }
}
