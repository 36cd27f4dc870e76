//! Keeps a build or an application that ends well from counting as tests that passed.

use std::time::Duration;

use afterpass_workspace::Snapshot;

use super::{DEFAULT_TIMEOUT, Plan, Purpose};
use crate::execution::Outcome;
use crate::framework::Framework;
use crate::results::{Cause, pattern};

impl Plan {
    /// Whether its command evidently runs tests.
    pub(super) fn runs_tests(&self, snapshot: &Snapshot) -> bool {
        let Some(invocation) = self.framework(snapshot) else { return false };
        let line = invocation.arguments.join(" ");
        let is_asked = match invocation.framework {
            Framework::Maven => pattern!(
                r"(^| )(test|package|integration-test|verify|install|deploy|surefire:test)( |$)"
            )
            .is_match(&line),
            Framework::Gradle => {
                pattern!(r"(^|[ :])(test|check|build|allTests|[a-z]\w*Test)( |$)").is_match(&line)
            }
            _ => true,
        };
        let skips = pattern!(
            r"(^| )(-D(skipTests|maven\.test\.skip)(=true)?|(-x|--exclude-task) test|--no-run|--collect-only|--co|--listTests|--help|--version)( |$)"
        );
        is_asked && !skips.is_match(&line)
    }

    /// The sentence for a run that is not known to be a test, showed none, and did not fail.
    pub fn ran_no_test(&self, outcome: &Outcome) -> Option<String> {
        let Outcome::Ran(results) = outcome else { return None };
        if self.purpose == Purpose::Tests || results.executed().unwrap_or(0) > 0 {
            return None;
        }
        let name = &self.name;
        match &results.failures[..] {
            [] => Some(format!(
                "`{name}` succeeded, but its output shows no test. Choose a configuration that \
                 runs tests, or write its command as a [[run]] entry if its exit code is the test."
            )),
            [only] if only.cause == Cause::Timeout && self.purpose == Purpose::Application => {
                Some(format!(
                    "`{name}` is an application, and was stopped after {:?} without showing a \
                     test. Choose a configuration that runs tests.",
                    self.timeout
                ))
            }
            _ => None,
        }
    }

    /// An application's short limit is not for its build.
    pub fn timeout_of_steps(&self) -> Duration {
        if self.purpose == Purpose::Tests { self.timeout } else { DEFAULT_TIMEOUT }
    }

    /// Whether other runs can pass although this one has no tests.
    pub fn may_have_no_tests(&self) -> bool {
        self.source.is_none() || self.purpose != Purpose::Tests
    }
}
