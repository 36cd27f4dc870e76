//! pytest's terminal report.

use std::collections::HashMap;

use super::{Cause, Dialect, LONGEST_MESSAGE, MOST_FAILURES, Results, shorten, tally};

#[derive(Default)]
pub(super) struct Pytest {
    results: Results,
    /// Above 1 inside a session that a test started and printed.
    depth: u32,
    /// The title of the traceback being printed.
    section: Option<String>,
    /// The short summary cuts its messages to the terminal's width; the tracebacks do not.
    messages: HashMap<String, String>,
    in_summary: bool,
    in_conftest_error: bool,
}

impl Dialect for Pytest {
    fn line(&mut self, line: &str) {
        let totals = pattern!(
            r"^(?:=+ )?((?:\d+ [a-z ]+?, )*\d+ (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun)|no tests ran) in [\d.]+ ?s"
        );
        if line.starts_with('=') && line.contains("= test session starts =") {
            self.depth += 1;
        } else if let Some(found) = totals.captures(line) {
            self.depth = self.depth.saturating_sub(1);
            if self.depth == 0 {
                self.results.count(
                    tally(&found[1], &["passed", "xpassed"]),
                    tally(&found[1], &["failed", "error", "errors"]),
                    tally(&found[1], &["skipped", "xfailed"]),
                );
                self.in_summary = false;
                self.messages.clear();
            }
        } else if self.depth <= 1 {
            self.report_line(line);
        }
    }

    fn finish(self: Box<Self>) -> Results {
        self.results
    }
}

impl Pytest {
    fn report_line(&mut self, line: &str) {
        let title = pattern!(r"^_+ (?:ERROR (?:collecting|at \w+ of) )?(.*[^_ ].*?) _+$");
        if line.starts_with('=') && line.contains("= short test summary info =") {
            self.in_summary = true;
        } else if self.in_summary {
            self.summary_line(line);
        } else if let Some(found) = title.captures(line) {
            self.section = Some(found[1].to_owned());
        } else if line.starts_with("ImportError while loading conftest") {
            self.results.fail(Cause::Step, "load conftest.py", "");
            self.in_conftest_error = true;
        } else if let Some(message) = line.strip_prefix("E   ") {
            // A syntax error shows its place first.
            let is_place = pattern!(r#"^\s*(File "|\^)|^\s{4}"#).is_match(message);
            if self.in_conftest_error && !is_place {
                self.results.explain(message);
            } else if !is_place
                && self.messages.len() < MOST_FAILURES
                && let Some(section) = self.section.take()
            {
                self.messages.insert(section, shorten(message, LONGEST_MESSAGE));
            }
        }
    }

    fn summary_line(&mut self, line: &str) {
        // Parameters, in brackets, may hold " - " themselves.
        let entry = pattern!(
            r"^(?:FAILED|ERROR|SUBFAIL\S*(?:.*[\])])?) ([^\[]+?(?:\[.*?\])?)(?: - (.*))?$"
        );
        let Some(found) = entry.captures(line) else { return };
        let id = &found[1];
        let cut = found.get(2).map_or("", |message| message.as_str());
        let title = id.split_once("::").map_or(id.to_owned(), |(_, test)| test.replace("::", "."));
        let whole = self.messages.get(&title).filter(|_| cut.is_empty() || cut.ends_with("..."));
        let message = whole.map_or(cut, String::as_str);
        if id.contains("::") {
            self.results.fail(Cause::Test, id, message);
        } else {
            self.results.fail(Cause::Step, &format!("collect {id}"), message);
        }
    }
}
