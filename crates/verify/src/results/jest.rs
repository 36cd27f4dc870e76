//! Jest's default reporter.

use super::reader::Dialect;
use super::{Cause, Failure, Results, tally};

#[derive(Default)]
pub(super) struct Jest {
    results: Results,
    /// The failing file being reported.
    file: Option<String>,
    /// The failure being printed.
    failure: Option<Failure>,
    /// A long run prints its failures a second time.
    repeating: bool,
}

impl Dialect for Jest {
    fn line(&mut self, line: &str) {
        match &mut self.failure {
            Some(failure) if line.is_empty() || line.starts_with("    ") => {
                return failure.clues.trace.line(line);
            }
            _ => self.end_failure(),
        }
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
        } else if let (Some(file), Some(title)) = (&self.file, line.strip_prefix("  ● ")) {
            let failure = match title {
                "Console" => return,
                "Test suite failed to run" => {
                    Failure::new(Cause::Step, &format!("load {file}"), "")
                }
                _ => Failure::new(Cause::Test, &format!("{file} › {title}"), ""),
            };
            // A project's display name may stand before the path.
            let path = file.split_once(' ').map_or("", |(_, path)| path.trim_start());
            self.failure = Some(failure.labelled(file).labelled(path));
        }
    }

    fn finish(mut self: Box<Self>) -> Results {
        self.end_failure();
        self.results
    }
}

impl Jest {
    fn end_failure(&mut self) {
        let Some(failure) = self.failure.take() else { return };
        // A test that fails and then has a failing hook is printed twice.
        let is_of_hook = self.results.failures.last().is_some_and(|last| {
            last.name == failure.name && last.clues.trace.message() != failure.clues.trace.message()
        });
        if !is_of_hook {
            self.results.add(failure);
        }
    }
}
