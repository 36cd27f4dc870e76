//! Python's `unittest`.

use std::collections::HashSet;

use super::{Cause, Dialect, MOST_FAILURES, Results};

#[derive(Default)]
pub(super) struct Unittest {
    results: Results,
    after_rule: bool,
    in_traceback: bool,
    /// A test with subtests can fail many times, and counts once.
    failed: HashSet<String>,
    ran: Option<u32>,
}

impl Dialect for Unittest {
    fn line(&mut self, line: &str) {
        let is_rule = line.len() == 70 && line.bytes().all(|byte| byte == b'=');
        let after_rule = std::mem::replace(&mut self.after_rule, is_rule);
        let heading = pattern!(r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): ((\S+)(?: \((\S+)\))?)(.*)");
        if after_rule && let Some(found) = heading.captures(line) {
            let (method, place) = (&found[2], found.get(3).map_or("", |place| place.as_str()));
            let is_fixture = pattern!(r"^(setUp|tearDown)(Class|Module)$").is_match(method);
            if place.starts_with("unittest.loader.") {
                self.results.fail(Cause::Step, &format!("import {method}"), "");
            } else if is_fixture {
                self.results.fail(Cause::Step, &found[1], "");
            } else {
                self.results.fail(Cause::Test, &format!("{}{}", &found[1], &found[4]), "");
            }
            if !is_fixture && self.failed.len() < MOST_FAILURES {
                self.failed.insert(found[1].to_owned());
            }
            self.in_traceback = false;
        } else if line.starts_with("Traceback (most recent call last)") {
            self.in_traceback = true;
        } else if self.in_traceback && !line.starts_with(' ') {
            self.results.explain(line);
            self.in_traceback = false;
        } else if let Some(found) = pattern!(r"^Ran (\d+) tests? in [\d.]+s$").captures(line) {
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
        }
    }

    fn finish(self: Box<Self>) -> Results {
        self.results
    }
}
