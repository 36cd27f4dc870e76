//! Runs one plan once, on whatever the copy holds.

mod go_panics;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use afterpass_protocol::{Error, Result, Revision, Run, RunKind, TestFailure};

use crate::copy::Site;
use crate::environment::{Environment, is_executable};
use crate::missing;
use crate::plan::{Plan, Runner, file_name};
use crate::process::{Ending, Log, Process};
use crate::results::reports::{BUILD_TOOL_REPORTS, Reports};
use crate::results::{Cause, Failure, Reader, Results, pattern};

/// For asking a tool about itself. A wrapper may download the tool first.
pub(crate) const QUESTION_LIMIT: Duration = Duration::from_secs(300);
/// How many failures a `Run` lists. All are compared with the base.
const LISTED_FAILURES: usize = 200;

#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Ran(Results),
    /// What is missing, and the remedy.
    Unable(String),
    /// The deadline of the whole verification came first.
    OutOfTime,
}

pub(crate) struct Executed {
    pub outcome: Outcome,
    pub run: Run,
    pub not_verified: Vec<String>,
}

/// What a plan's program said of itself.
#[derive(Clone, Default)]
pub(crate) struct Tool {
    /// Stands for the command's first word.
    launcher: Vec<String>,
    versions: BTreeMap<String, String>,
    not_verified: Vec<String>,
}

pub(crate) struct Execution<'a> {
    pub site: &'a Site<'a>,
    pub plan: &'a Plan,
    pub environment: Environment,
    pub logs: &'a Path,
    pub deadline: Option<Instant>,
}

impl Execution<'_> {
    pub fn run(&self, tool: &Tool, kind: RunKind, revision: Revision) -> Result<Executed> {
        let plan = self.plan;
        let unwritable = |error| Error::io(format_args!("log to {}", self.logs.display()), error);
        let label = format!("{}-{revision}", plan.name);
        let mut log = Log::create(self.logs, &label).map_err(unwritable)?;
        let command = tool.launcher.iter().chain(plan.command.iter().skip(1)).cloned().collect();
        let mut run = Run {
            name: plan.name.clone(),
            kind,
            revision,
            tree: self.site.snapshot.tree_id(),
            command,
            folder: if plan.folder.is_empty() { ".".to_owned() } else { plan.folder.clone() },
            exit_code: None,
            tool_versions: tool.versions.clone(),
            env: plan.env.clone(),
            log: String::new(),
            tests: None,
            failures: Vec::new(),
            seconds: 0.0,
        };
        let mut not_verified = tool.not_verified.clone();
        let began = Instant::now();
        let outcome = self.attempt(&mut run, &mut log, &mut not_verified);
        run.seconds = began.elapsed().as_secs_f64();
        match &outcome {
            Ok(Outcome::Ran(results)) => {
                run.tests = results.counts;
                let listed = results.failures.iter().take(LISTED_FAILURES);
                run.failures = listed.map(|failure| published(plan, failure)).collect();
            }
            Ok(Outcome::Unable(why)) => log.line(&format!("[afterpass: {why}]")),
            Ok(Outcome::OutOfTime) => log.line("[afterpass: the time budget ran out]"),
            Err(error) => log.line(&format!("[afterpass: {error}]")),
        }
        run.log = log.finish().map_err(unwritable)?.to_string_lossy().into_owned();
        Ok(Executed { outcome: outcome?, run, not_verified })
    }

    fn attempt(&self, run: &mut Run, log: &mut Log, notes: &mut Vec<String>) -> Result<Outcome> {
        let (site, plan) = (self.site, self.plan);
        if !self.folder().is_dir() {
            return Ok(Outcome::Unable(format!(
                "the folder {} is not among the files that git sees. Correct `folder` in \
                 afterpass.toml.",
                plan.folder
            )));
        }
        let name = run.command.first().map_or("", String::as_str);
        let Some(program) = self.environment.find_program(name, &self.folder()) else {
            return Ok(Outcome::Unable(missing::program(name)));
        };
        if let Some(why) = missing::node_modules(site, plan) {
            return Ok(Outcome::Unable(why));
        }
        site.remove_maven_output(plan)?;
        let may_be_jvm = matches!(plan.runner, Runner::Maven | Runner::Gradle | Runner::Configured);
        let glob = plan.junit.as_deref().or(may_be_jvm.then_some(BUILD_TOOL_REPORTS));
        let expect = |glob| Reports::expect(site.root, &plan.folder, glob, site.snapshot);
        let reports = glob.map(expect).transpose()?;

        let mut reader = Reader::new(plan.runner);
        let ending = self.with_process(&program, &run.command[1..], plan.timeout, |process| {
            process.run(&mut |line| reader.line(line, &mut |text| log.line(text)))
        });
        let (mut results, last_lines) = reader.finish();
        let ending = ending.map(|ending| match (plan.runner, ending) {
            (Runner::Go, Ending::Exited(_)) => {
                self.run_past_panics(&program, &mut results, log).unwrap_or(ending)
            }
            _ => ending,
        });
        site.cancel.check()?;
        let ending = match ending {
            Ok(Ending::TimedOut) if self.deadline.is_some_and(|end| Instant::now() >= end) => {
                return Ok(Outcome::OutOfTime);
            }
            Ok(ending) => ending,
            Err(error) => {
                return Ok(Outcome::Unable(format!(
                    "`{name}` could not be started ({error}). Check that it is executable, and \
                     that its interpreter is installed."
                )));
            }
        };
        if let Ending::Exited(code) = ending {
            run.exit_code = Some(code);
        }
        if let Some(reports) = reports {
            self.prefer_reports(&reports, &mut results, notes);
        }
        let nothing_ran = results.counts.is_none_or(|counts| counts.passed == 0)
            && results.failures.iter().all(|failure| failure.cause != Cause::Test);
        if run.exit_code.is_some_and(|code| code != 0)
            && nothing_ran
            && let Some(why) = missing::in_output(run.exit_code, &last_lines)
        {
            return Ok(Outcome::Unable(why));
        }
        self.account_for(ending, &mut results, &last_lines);
        let root = format!("{}/", site.root.display());
        for failure in &mut results.failures {
            failure.name = failure.name.replace(&root, "");
            failure.message = failure.message.replace(&root, "");
        }
        Ok(Outcome::Ran(results))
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

    /// Chooses between a wrapper and the installed tool, and asks for versions. Only well-known
    /// programs are asked: to any other, `--version` could mean anything.
    pub fn tool(&self) -> Tool {
        let Some(program) = self.plan.command.first() else { return Tool::default() };
        let mut tool = Tool { launcher: vec![program.clone()], ..Tool::default() };
        if let Some(wrapper) = self.plan.wrapper {
            let shell = (!is_executable(&self.folder().join(wrapper))).then_some("sh");
            let launcher: Vec<_> = shell.into_iter().chain([wrapper]).map(String::from).collect();
            if let Some(version) = self.version(&launcher, "--version") {
                return Tool { launcher, versions: [(program.clone(), version)].into(), ..tool };
            }
            tool.not_verified.push(format!(
                "`{wrapper} --version` fails, so `{}` uses the `{program}` on PATH, which may be \
                 another version. Make the wrapper work to test with the project's own.",
                self.plan.name
            ));
        }
        let name = file_name(program);
        let mut asked = vec![(name, program.as_str())];
        if ["npm", "pnpm", "yarn"].contains(&name) {
            asked.push(("node", "node"));
        }
        let known = pattern!(r"^(cargo|go|gradlew?|mvnw?|node|npm|pnpm|pytest|python[\d.]*|yarn)$");
        for (name, program) in asked.into_iter().filter(|(name, _)| known.is_match(name)) {
            let flag = if name == "go" { "version" } else { "--version" };
            let version = self.version(&[program.to_owned()], flag);
            tool.versions.extend(version.map(|version| (name.to_owned(), version)));
        }
        tool
    }

    fn version(&self, launcher: &[String], flag: &str) -> Option<String> {
        let program = self.environment.find_program(&launcher[0], &self.folder())?;
        let arguments = [&launcher[1..], &[flag.to_owned()]].concat();
        let limit = QUESTION_LIMIT.min(self.plan.timeout);
        let lines = self.with_process(&program, &arguments, limit, |process| process.answer())?;
        let version = pattern!(
            r"(?:^v?|(?:cargo|Gradle|Maven|pytest|Python|PyPy) |version go)(\d+\.\d+[\w.-]*)"
        );
        lines.iter().find_map(|line| Some(version.captures(line)?[1].to_owned()))
    }

    fn with_process<T>(
        &self,
        program: &Path,
        arguments: &[String],
        limit: Duration,
        start: impl FnOnce(&Process) -> T,
    ) -> T {
        start(&Process {
            program,
            arguments,
            folder: &self.folder(),
            environment: &self.environment,
            cancel: self.site.cancel,
            stop_at: Instant::now().checked_add(limit).into_iter().chain(self.deadline).min(),
        })
    }

    fn folder(&self) -> PathBuf {
        self.site.root.join(&self.plan.folder).components().collect()
    }
}

pub(crate) fn published(plan: &Plan, failure: &Failure) -> TestFailure {
    let (name, message) = (failure.name.clone(), failure.message.clone());
    TestFailure { run: plan.name.clone(), name, message }
}
