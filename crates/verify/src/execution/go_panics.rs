//! A panic ends a Go package's tests. Left at that, an old one would hide every new failure after it.

use std::path::Path;

use super::Execution;
use crate::plan::Runner;
use crate::process::{Ending, Log};
use crate::results::{Cause, Reader, Results};

/// For one run. Each costs a link, and what is still hidden after them is reported.
const MOST_RESTARTS: usize = 10;

impl Execution<'_> {
    /// Adds to `results` the tests that a panic kept from running. Gives the ending of a restart
    /// that was stopped.
    pub(super) fn run_past_panics(
        &self,
        go: &Path,
        results: &mut Results,
        log: &mut Log,
    ) -> Option<Ending> {
        for _ in 0..MOST_RESTARTS {
            let panic = results.panics.pop()?;
            let skip = format!("-skip=^({})$", panic.finished.join("|"));
            let arguments = ["test", "-json", "-count=1", &skip, &panic.package].map(String::from);
            log.line(&format!("[afterpass: go {}]", arguments.join(" ")));
            let mut reader = Reader::new(Runner::Go);
            let ending = self.with_process(go, &arguments, self.plan.timeout, |process| {
                process.run(&mut |line| reader.line(line, &mut |text| log.line(text)))
            });
            let (mut rest, _) = reader.finish();
            match ending {
                Ok(stopped @ (Ending::TimedOut | Ending::Cancelled)) => return Some(stopped),
                Ok(Ending::Exited(code)) if code == 0 || rest.executed().is_some_and(|n| n > 0) => {
                }
                // Before Go 1.20 there is no `-skip`. The step that stands for the tests stays.
                _ => continue,
            }
            // The later subtests of a test that panicked are skipped with it.
            if !panic.test.contains('/') {
                results.failures.retain(|it| it.cause != Cause::Step || it.name != panic.step());
            }
            for next in &mut rest.panics {
                next.finished.extend_from_slice(&panic.finished);
            }
            results.absorb(rest);
        }
        None
    }
}
