//! What a finished command's output, reports and ending add up to.

use afterpass_protocol::Result;

use super::{Execution, Outcome};
use crate::missing;
use crate::plan::Runner;
use crate::process::Ending;
use crate::results::reports::{BUILD_TOOL_REPORTS, Reports};
use crate::results::{Cause, Failure, Results, pattern};

impl Execution<'_> {
    /// Before the command starts.
    pub(super) fn expect_reports(&self) -> Result<Option<Reports>> {
        let (site, plan) = (self.site, self.plan);
        let may_be_jvm = matches!(plan.runner, Runner::Maven | Runner::Gradle | Runner::Configured);
        let glob = plan.junit.as_deref().or(may_be_jvm.then_some(BUILD_TOOL_REPORTS));
        glob.map(|glob| Reports::expect(site.root, &plan.folder, glob, site.snapshot)).transpose()
    }

    pub(super) fn account(
        &self,
        ending: Ending,
        (mut results, last_lines): (Results, Vec<String>),
        reports: Option<Reports>,
        notes: &mut Vec<String>,
    ) -> Outcome {
        if let Some(reports) = reports {
            self.prefer_reports(&reports, &mut results, notes);
        }
        let nothing_ran = results.counts.is_none_or(|counts| counts.passed == 0)
            && results.failures.iter().all(|failure| failure.cause != Cause::Test);
        if ending.code().is_some_and(|code| code != 0)
            && nothing_ran
            && let Some(why) = missing::in_output(ending.code(), &last_lines)
        {
            return Outcome::Unable(why);
        }
        self.account_for(ending, &mut results, &last_lines);
        let root = format!("{}/", self.site.root.display());
        for failure in &mut results.failures {
            failure.name = self.secrets.mask(&failure.name.replace(&root, "")).into();
            failure.message = self.secrets.mask(&failure.message.replace(&root, "")).into();
        }
        Outcome::Ran(results)
    }

    /// Reports say more exactly which tests ran; only the output names the steps that failed.
    fn prefer_reports(&self, reports: &Reports, results: &mut Results, notes: &mut Vec<String>) {
        let name = &self.plan.name;
        let (mut reported, unreadable) = reports.read();
        for report in &unreadable {
            reported.fail(Cause::Unexplained, "read the JUnit reports", report);
        }
        if reported.counts.is_some() {
            results.counts = None;
            results.failures.retain(|failure| failure.cause != Cause::Test);
        } else if let Some(glob) = self.plan.junit.as_ref().filter(|_| unreadable.is_empty()) {
            notes.push(format!(
                "`{name}` wrote no report that matches `{glob}`. Correct `junit` in \
                 afterpass.toml, or have the command write one."
            ));
        }
        results.absorb(reported);
    }

    /// Makes the results agree with how the command ended: no failure may go unlisted.
    fn account_for(&self, ending: Ending, results: &mut Results, last_lines: &[String]) {
        let counted_failures = results.counts.is_some_and(|counts| counts.failed > 0);
        let is_script = matches!(self.plan.runner, Runner::Script | Runner::Configured);
        let name = match ending {
            Ending::TimedOut | Ending::Cancelled => {
                let message = format!("stopped after {:?}", self.plan.timeout);
                return results.failures.push(Failure::new(Cause::Timeout, "time limit", &message));
            }
            Ending::Exited(0) if !counted_failures => {
                // The tests only printed something that looks like a failure.
                results.failures.retain(|failure| failure.cause == Cause::Unexplained);
                if !is_script {
                    results.count(0, 0, 0);
                }
                return;
            }
            Ending::Signalled(signal) => format!("killed by signal {signal}"),
            // pytest gave up part of the way, whatever had failed until then.
            Ending::Exited(code @ (2 | 3)) if self.plan.runner == Runner::Pytest => {
                format!("exit code {code}")
            }
            Ending::Exited(_) if !results.failures.is_empty() => return,
            Ending::Exited(_) if counted_failures => "tests that the output does not name".into(),
            // Several runners fail when they find no tests.
            Ending::Exited(1 | 5) if results.executed() == Some(0) => return,
            Ending::Exited(_) if last_lines.iter().any(|line| line == "no packages to test") => {
                return results.count(0, 0, 0);
            }
            Ending::Exited(code) => format!("exit code {code}"),
        };
        let is_telling = |line: &&String| pattern!(r"(?i)error|fail|panic|fatal").is_match(line);
        let is_epilogue =
            |line: &&String| pattern!(r"^(npm (error|ERR!)|error Command| ELIFE)").is_match(line);
        let lines = || last_lines.iter().filter(|line| !is_epilogue(line));
        let message = lines().find(is_telling).or(lines().next_back()).map_or("", String::as_str);
        results.failures.push(Failure::new(Cause::Unexplained, &name, message));
    }
}
