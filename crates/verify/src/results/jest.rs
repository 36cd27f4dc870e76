//! Jest's default reporter.

use super::{Cause, Dialect, Results, tally};

#[derive(Default)]
pub(super) struct Jest {
    results: Results,
    /// The failing file being reported.
    file: Option<String>,
    /// A long run prints its failures a second time.
    repeating: bool,
}

impl Dialect for Jest {
    fn line(&mut self, line: &str) {
        if line.starts_with("Tests: ") && line.ends_with(" total") {
            let skipped = tally(line, &["skipped", "todo"]);
            self.results.count(tally(line, &["passed"]), tally(line, &["failed"]), skipped);
            (self.file, self.repeating) = (None, false);
        } else if line.starts_with("No tests found, exiting") {
            self.results.count(0, 0, 0);
        } else if line == "Summary of all failing tests" {
            self.repeating = true;
        } else if let Some(found) =
            pattern!(r"^ ?(PASS|FAIL) +(.+?)(?: \([\d.]+ m?s.*\))?$").captures(line)
        {
            self.file = (&found[1] == "FAIL" && !self.repeating).then(|| found[2].to_owned());
        } else if let Some(file) = &self.file {
            match line.strip_prefix("  ● ") {
                Some("Console") => {}
                Some("Test suite failed to run") => {
                    self.results.fail(Cause::Step, &format!("load {file}"), "");
                }
                Some(name) => self.results.fail(Cause::Test, &format!("{file} › {name}"), ""),
                None => self.results.explain(line),
            }
        }
    }

    fn finish(mut self: Box<Self>) -> Results {
        // A test that fails and then has a failing hook is printed twice.
        self.results.failures.dedup_by(|later, earlier| {
            later.name == earlier.name && later.message != earlier.message
        });
        self.results
    }
}
