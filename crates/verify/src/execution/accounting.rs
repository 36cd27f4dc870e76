//! What a finished command's output, reports and ending add up to.

use afterpass_protocol::Result;

use super::{Execution, Outcome};
use crate::judgement::some_of;
use crate::missing;
use crate::plan::Runner;
use crate::process::Ending;
use crate::results::reports::{BUILD_TOOL_REPORTS, Reports};
use crate::results::{Cause, Failure, Results, locate, pattern};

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
            self.prefer_reports(&reports, ending, &mut results, notes);
        }
        let nothing_ran = results.counts.is_none_or(|counts| counts.passed == 0)
            && results.failures.iter().all(|failure| failure.cause != Cause::Test);
        if ending.code().is_some_and(|code| code != 0)
            && nothing_ran
            && let Some(why) = missing::in_output(ending.code(), &last_lines)
        {
            return Outcome::Unable(self.secrets.mask(&why).into());
        }
        self.account_for(ending, &mut results, &last_lines);
        locate(&mut results.failures, self.site, self.plan, self.secrets);
        notes.extend(results.report_flaw.clone());
        Outcome::Ran(results)
    }

    /// Reports say more exactly which tests ran; only the output names the steps that failed.
    fn prefer_reports(
        &self,
        reports: &Reports,
        ending: Ending,
        results: &mut Results,
        notes: &mut Vec<String>,
    ) {
        let (mut reported, unreadable) = reports.read(&results.failures);
        let name = &self.plan.name;
        let stale = if self.plan.junit.is_some() { reports.stale() } else { Vec::new() };
        let stale = some_of(stale.iter().filter_map(|path| path.to_str()));
        let remedy = "Correct `junit` in afterpass.toml, or have the command write one.";
        let flaw = match self.plan.junit.as_ref().filter(|_| reported.counts.is_none()) {
            _ if !unreadable.is_empty() => Some(format!(
                "`{name}` wrote a report that cannot be read: {}. Have the command write whole \
                 JUnit XML, and only that, where `junit` points.",
                some_of(unreadable.iter().map(String::as_str))
            )),
            Some(glob) if stale.is_empty() => {
                Some(format!("`{name}` wrote no report that matches `{glob}`. {remedy}"))
            }
            Some(glob) => Some(format!(
                "`{name}` wrote no report that matches `{glob}`: {stale} is stale, from before \
                 the run. {remedy}"
            )),
            None if stale.is_empty() => None,
            None => {
                notes.push(format!(
                    "`{name}` did not rewrite {stale}, which is stale and was not read. Delete \
                     it, or narrow `junit` in afterpass.toml."
                ));
                None
            }
        };
        results.report_flaw = flaw.map(|flaw| self.secrets.mask(&flaw).into_owned());

        let failed = |results: &Results| results.counts.map_or(0, |counts| counts.failed);
        // Reports that miss failures of the output cover only a part of the run.
        let misses_failures =
            ending.code() != Some(0) && failed(results) > 0 && failed(&reported) == 0;
        let is_partial = misses_failures || (!unreadable.is_empty() && results.counts.is_some());
        if reported.counts.is_none() || (is_partial && failed(results) >= failed(&reported)) {
            return;
        }
        results.counts = None;
        results.failures.retain(|failure| failure.cause != Cause::Test);
        // Both tell of a file that does not load.
        let is_loading = |it: &Failure| {
            it.cause == Cause::Step && pattern!("^(collect|load) ").is_match(&it.name)
        };
        if results.failures.iter().any(is_loading) {
            reported.failures.retain(|failure| !is_loading(failure));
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
        results.failures.push(Failure::unexplained(&name, last_lines));
    }
}
