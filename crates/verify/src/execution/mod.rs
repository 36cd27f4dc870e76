//! Runs one plan once, on whatever the copy holds.

mod accounting;
mod capture;
mod go_panics;
mod steps;
mod tool;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use afterpass_protocol::{Error, Result, Revision, Run, RunKind};
use afterpass_workspace::Change;
use serde::{Deserialize, Serialize};

use crate::copy::{Site, Strays};
use crate::coverage::{Measured, Meter};
use crate::environment::Environment;
use crate::plan::{Plan, Runner};
use crate::process::{Ending, Log, Process};
use crate::results::{Cause, Reader, Results};
use crate::sandbox::Denials;
use crate::{Secrets, missing};
pub(crate) use capture::Capture;
pub(crate) use tool::Tool;

/// For asking a tool about itself. A wrapper may download the tool first.
pub(crate) const QUESTION_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Ran(Results),
    /// What is missing, and the remedy.
    Unable(String),
    /// The deadline of the whole verification came first.
    OutOfTime,
}

/// What a run of tests showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Tested {
    pub outcome: Outcome,
    pub measured: Measured,
    /// Whether it loaded code from outside the copy.
    pub has_strays: bool,
    pub not_verified: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Execution<'a> {
    pub site: &'a Site<'a>,
    pub plan: &'a Plan,
    pub environment: Environment,
    /// The caller's, before any plan has had its say.
    pub inherited: &'a Environment,
    pub secrets: &'a Secrets,
    pub logs: &'a Path,
    pub deadline: Option<Instant>,
}

impl From<Outcome> for Tested {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, measured: Measured::default(), has_strays: false, not_verified: Vec::new() }
    }
}

impl Execution<'_> {
    /// The record of a run that is about to start.
    pub fn record(&self, tool: &Tool, kind: RunKind, revision: Revision) -> Run {
        let plan = self.plan;
        Run {
            name: plan.name.clone(),
            kind,
            revision,
            tree: self.site.snapshot.tree_id(),
            command: self.shown(&self.launch(tool, &plan.command)),
            folder: if plan.folder.is_empty() { ".".to_owned() } else { plan.folder.clone() },
            exit_code: None,
            tool_versions: tool.versions.clone(),
            env: self.secrets.mask_variables(&plan.env),
            log: String::new(),
            tests: None,
            failures: Vec::new(),
            seconds: 0.0,
            sandbox: self.site.sandbox,
            binding: String::new(),
            reused: false,
            started_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        }
    }

    /// Gives `work` a new log, and notes in `run` where that is and how long it took.
    pub fn logged<T>(
        &self,
        run: &mut Run,
        work: impl FnOnce(&mut Run, &mut Log) -> Result<T>,
    ) -> Result<T> {
        let unwritable = |error| Error::io(format_args!("log to {}", self.logs.display()), error);
        let label = format!("{}-{}", run.name, run.revision);
        let mut log = Log::create(self.logs, &label, self.secrets).map_err(unwritable)?;
        run.log = log.path().to_string_lossy().into_owned();
        let began = Instant::now();
        let result = work(run, &mut log);
        run.seconds = began.elapsed().as_secs_f64();
        if let Err(error) = &result {
            log.line(&format!("[afterpass: {error}]"));
        }
        log.finish().map_err(unwritable)?;
        result
    }

    /// With a `change`, the coverage of its lines is measured.
    pub fn test(
        &self,
        tool: &Tool,
        change: Option<&Change>,
        run: &mut Run,
        log: &mut Log,
    ) -> Result<Tested> {
        let mut tested = self.prepare_and_test(tool, change, run, log)?;
        match &tested.outcome {
            Outcome::Ran(results) => run.tests = results.counts,
            Outcome::Unable(why) => log.line(&format!("[afterpass: {why}]")),
            Outcome::OutOfTime => log.line("[afterpass: the time ran out]"),
        }
        tested.not_verified.extend_from_slice(&tool.not_verified);
        Ok(tested)
    }

    fn prepare_and_test(
        &self,
        tool: &Tool,
        change: Option<&Change>,
        run: &mut Run,
        log: &mut Log,
    ) -> Result<Tested> {
        let (site, plan) = (self.site, self.plan);
        site.remove_maven_output(plan, false)?;
        if let Some(stopped) = self.run_steps(run, log)? {
            return Ok(stopped);
        }
        if let Some(why) = missing::node_modules(site, plan) {
            return Ok(Outcome::Unable(why).into());
        }
        let Some(change) = change else { return self.attempt(tool, &plan.command, run, log) };

        let (mut metered, mut command) = (self.clone(), plan.command.clone());
        let meter = Meter::attach(site, plan, change, &mut command, &mut metered.environment)?;
        let tested = metered.attempt(tool, &command, run, log)?;
        if !meter.alters_run() || !broke_before_any_test(&tested.outcome) {
            // A second try is instrumented like the first, and nobody asks what it ran.
            if run.kind == RunKind::Rerun {
                return Ok(tested);
            }
            let measured = meter.read(site, plan, &metered.environment, &tested.outcome);
            return Ok(Tested { measured, ..tested });
        }
        log.line("[afterpass: no test ran, so once more, without coverage]");
        let mut plain = self.attempt(tool, &plan.command, run, log)?;
        if !broke_before_any_test(&plain.outcome) {
            plain.measured.not_verified.push(format!(
                "`{}` does not work with coverage switched on, so it ran without; its log shows \
                 why. Have a [[run]] entry write a report, and set `coverage`.",
                plan.name
            ));
        }
        Ok(plain)
    }

    fn attempt(
        &self,
        tool: &Tool,
        command: &[String],
        run: &mut Run,
        log: &mut Log,
    ) -> Result<Tested> {
        let (site, plan) = (self.site, self.plan);
        let command = self.launch(tool, command);
        (run.command, run.exit_code) = (self.shown(&command), None);
        let program = match self.program(&command) {
            Ok(program) => program,
            Err(why) => return Ok(Outcome::Unable(why).into()),
        };
        let reports = self.expect_reports()?;
        let (mut reader, mut denials) = (Reader::new(plan.runner), Denials::default());
        let mut strays = Strays::default();
        let ending = self.with_process(&program, &command[1..], plan.timeout, |process| {
            process.run(&mut |line| {
                reader.line(line, &mut |text| {
                    denials.line(text);
                    strays.line(site, text);
                    log.line(text);
                });
            })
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
            Ok(Ending::TimedOut) if self.is_late() => return Ok(Outcome::OutOfTime.into()),
            Ok(ending) => ending,
            Err(error) => return Ok(Outcome::Unable(unstartable(&command[0], &error)).into()),
        };
        run.exit_code = ending.code();
        let mut not_verified = Vec::new();
        let outcome = self.account(ending, (results, last_lines), reports, &mut not_verified);
        let mut has_failed = true;
        if let Outcome::Ran(results) = &outcome {
            results.failures.iter().for_each(|failure| denials.line(&failure.message));
            has_failed = !results.failures.is_empty();
        }
        not_verified.extend(self.explain(&denials, has_failed));
        let strays = strays.explain(site, plan);
        let has_strays = strays.is_some();
        not_verified.extend(strays);
        Ok(Tested { not_verified, has_strays, ..outcome.into() })
    }

    fn explain(&self, denials: &Denials, has_failed: bool) -> Option<String> {
        let walls = self.environment.walls.as_deref()?;
        Some(self.secrets.mask(&denials.explain(&self.plan.name, walls, has_failed)?).into())
    }

    /// `command` as it is started.
    fn launch(&self, tool: &Tool, command: &[String]) -> Vec<String> {
        let is_usual = command.first() == self.plan.command.first();
        let (launcher, skipped) = if is_usual { (&tool.launcher[..], 1) } else { (&[][..], 0) };
        let words = launcher.iter().chain(command.iter().skip(skipped));
        words.map(|word| self.site.expand(word)).collect()
    }

    fn shown(&self, command: &[String]) -> Vec<String> {
        self.secrets.mask_words(&Vec::from_iter(command.iter().map(|it| self.site.abridge(it))))
    }

    /// The error completes "`NAME` did not run: …".
    fn program(&self, command: &[String]) -> Result<PathBuf, String> {
        if !self.folder().is_dir() {
            return Err(format!(
                "the folder {} is not among the files that git sees. Correct the folder in its \
                 configuration.",
                self.plan.folder
            ));
        }
        let name = command.first().map_or("", String::as_str);
        let found = self.environment.find_program(name, &self.folder());
        found.ok_or_else(|| missing::program(name))
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|end| Instant::now() >= end)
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

fn broke_before_any_test(outcome: &Outcome) -> bool {
    match outcome {
        Outcome::Ran(results) => {
            let is_outside_tests = |cause| matches!(cause, Cause::Step | Cause::Unexplained);
            results.executed().unwrap_or(0) == 0
                && results.failures.iter().any(|failure| is_outside_tests(failure.cause))
        }
        Outcome::Unable(_) => true,
        Outcome::OutOfTime => false,
    }
}

fn unstartable(name: &str, error: &std::io::Error) -> String {
    format!(
        "`{name}` could not be started ({error}). Check that it is executable, and that its \
         interpreter is installed."
    )
}
