//! Mocha's `spec` and `dot` reporters.

use super::{Cause, Dialect, LONGEST_NAME, Results, tally};

#[derive(Default)]
pub(super) struct Mocha {
    results: Results,
    after_totals: bool,
    /// How many failures are to be described, and how many have been.
    announced: u32,
    described: u32,
    /// A title runs over several lines, to a colon.
    title: Option<String>,
}

impl Dialect for Mocha {
    fn line(&mut self, line: &str) {
        if pattern!(r"^  \d+ passing \(\d+\w+\)$").is_match(line) {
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
        if self.described < self.announced
            && let Some(start) = line.strip_prefix(&format!("  {}) ", self.described + 1))
        {
            self.described += 1;
            self.title = Some(String::new());
            part = start;
        }
        match self.title.take() {
            Some(title) if part.ends_with(':') || title.len() > LONGEST_NAME => {
                let name = format!("{title} {}", part.strip_suffix(':').unwrap_or(part));
                self.results.fail(Cause::Test, &name, "");
            }
            Some(title) => self.title = Some(format!("{title} {part}")),
            None => self.results.explain(line),
        }
    }

    fn finish(self: Box<Self>) -> Results {
        self.results
    }
}
