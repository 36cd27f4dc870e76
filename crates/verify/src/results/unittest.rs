//! Python's `unittest`.

use std::collections::HashSet;

use super::reader::Dialect;
use super::trace::{Style, Trace};
use super::{Cause, Failure, LONGEST_NAME, MOST_FAILURES, Results, shorten};

#[derive(Default)]
pub(super) struct Unittest {
    results: Results,
    after_rule: bool,
    /// The failure being printed.
    failure: Option<Failure>,
    /// A test with subtests can fail many times, and counts once.
    failed: HashSet<String>,
    ran: Option<u32>,
}

impl Dialect for Unittest {
    fn line(&mut self, line: &str) {
        let is_rule = |stroke| line.len() == 70 && line.bytes().all(|byte| byte == stroke);
        let after_rule = std::mem::replace(&mut self.after_rule, is_rule(b'='));
        let heading = pattern!(r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ((\S+)(?: \((\S+)\))?)(.*)");
        if after_rule && let Some(found) = heading.captures(line) {
            let (method, place) = (&found[2], found.get(3).map_or("", |place| place.as_str()));
            let is_fixture = pattern!(r"^(setUp|tearDown)(Class|Module)$").is_match(method);
            let (cause, name, label) = if place.starts_with("unittest.loader.") {
                (Cause::Step, format!("import {method}"), method)
            } else if is_fixture {
                (Cause::Step, found[1].to_owned(), place)
            } else {
                (Cause::Test, format!("{}{}", &found[1], &found[4]), place)
            };
            self.end_failure();
            self.failure =
                Some(Failure::traced(cause, &name, Trace::new(Style::Python)).labelled(label));
            if !is_fixture && self.failed.len() < MOST_FAILURES {
                self.failed.insert(shorten(&found[1], LONGEST_NAME));
            }
        } else if let Some(found) = pattern!(r"^Ran (\d+) tests? in [\d.]+s$").captures(line) {
            self.end_failure();
            self.ran = found[1].parse().ok();
        } else if let Some(ran) = self.ran
            && pattern!(r"^(OK|FAILED|NO TESTS RAN)( \(|$)").is_match(line)
        {
            let skips = pattern!(r"(?:skipped|expected failures)=(\d+)").captures_iter(line);
            let skips = skips.filter_map(|found| found[1].parse().ok());
            let skipped = skips.fold(0, u32::saturating_add);
            let failed = u32::try_from(self.failed.drain().count()).unwrap_or(u32::MAX);
            self.results.count(ran.saturating_sub(failed).saturating_sub(skipped), failed, skipped);
            self.ran = None;
        } else if let Some(failure) = &mut self.failure {
            failure.clues.trace.line(line);
        }
    }

    fn finish(mut self: Box<Self>) -> Results {
        self.end_failure();
        self.results
    }
}

impl Unittest {
    fn end_failure(&mut self) {
        if let Some(failure) = self.failure.take() {
            self.results.add(failure);
        }
    }
}
