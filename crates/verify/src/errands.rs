//! Runs what is no run configuration in the shadow copy: an approved command, or a coding agent.

use std::fs;
use std::time::{Duration, Instant};

use afterpass_protocol::{Error, Result};
use afterpass_workspace::Snapshot;

use crate::Verifier;
use crate::copy::{Site, Stamps};
use crate::environment::Environment;
use crate::plan::{Plan, Runner};
use crate::process::{Ending, Log, Process};
use crate::results::plain;
use crate::sandbox::Walls;

const LONGEST_COMMAND: Duration = Duration::from_secs(600);
const LONGEST_AGENT: Duration = Duration::from_secs(1800);
const KEPT_BYTES: usize = 64 << 10;

pub struct Errand {
    /// The error is a clause, such as "exited with 1".
    pub ending: Result<(), String>,
    pub out_of_time: bool,
    /// Only an agent's, which may be JSON. A command's is in `output`.
    pub stdout: String,
    /// Its end, masked.
    pub output: String,
    pub log: String,
}

/// What an agent has done to the copy. `None` is a deleted file.
pub struct Handiwork {
    pub files: Vec<(String, Option<Vec<u8>>)>,
    /// Links, and files too large to take.
    pub untaken: Vec<String>,
}

impl Verifier<'_> {
    /// As contained as a test run.
    pub fn run_command(
        &mut self,
        snapshot: &Snapshot,
        script: &str,
        stop_at: Option<Instant>,
    ) -> Result<Errand> {
        let plan = Plan::detected("command", Runner::Configured, "", &["/bin/sh", "-c", script]);
        let log = self.new_log("command")?;
        self.workshop.with_disposable_site(snapshot, |site, inherited| {
            let stop_at = stop_at.into_iter().chain([Instant::now() + LONGEST_COMMAND]).min();
            run(site, &plan.command, &site.environment(&plan, inherited)?, stop_at, (log, false))
        })
    }

    /// The agent is the user's own program. It has its `keys`, and may write anywhere but to the
    /// checkout and to what Afterpass keeps.
    pub fn run_agent(
        &mut self,
        snapshot: &Snapshot,
        (command, keys): (&[String], &[String]),
        brief: &str,
        stop_at: Option<Instant>,
    ) -> Result<(Errand, Handiwork)> {
        let log = self.new_log("agent")?;
        let setup = &self.workshop.setup;
        let (caller, repository) = (setup.caller, setup.repository);
        let mut guarded = vec![setup.home.config_file(), setup.home.state_dir()];
        guarded
            .extend(repository.root().into_iter().chain([repository.common_dir()]).map(Into::into));
        let plan = Plan::detected("agent", Runner::Configured, "", &[]);
        self.workshop.with_disposable_site(snapshot, |site, inherited| {
            // Never from the copy, where the repository could put a program of that name.
            let name = command.first().map_or("", String::as_str);
            let Some(program) = inherited.find_program(name, "/".as_ref()) else {
                let ending = Err("is not installed, or not on PATH".to_owned());
                let (stdout, output, log) = Default::default();
                let errand = Errand { ending, out_of_time: false, stdout, output, log };
                return Ok((errand, Handiwork { files: Vec::new(), untaken: Vec::new() }));
            };
            let mut environment = site.environment(&plan, inherited)?;
            for (name, value) in caller.env.iter().filter(|(name, _)| keys.contains(name)) {
                environment.set(name, value);
            }
            environment.walls =
                environment.walls.as_ref().map(|_| Walls::beside(site, &guarded).into());
            let input = site.temp.join("brief");
            fs::write(&input, brief).map_err(|error| Error::io("write the brief", error))?;
            let feed = ["/bin/sh", "-c", r#"exec "$@" <"$0""#].map(String::from);
            let paths = [input, program].map(|path| path.to_string_lossy().into_owned());
            let command = [&feed[..], &paths, &command[1..]].concat();

            let before = Stamps::of(site);
            let stop_at = stop_at.or(Some(Instant::now() + LONGEST_AGENT));
            let errand = run(site, &command, &environment, stop_at, (log, true))?;
            Ok((errand, before.changes(site)?))
        })
    }

    fn new_log(&self, label: &str) -> Result<Log> {
        let logs = &self.workshop.setup.logs;
        Log::create(logs, label, &self.secrets())
            .map_err(|error| Error::io(format_args!("log to {}", logs.display()), error))
    }
}

fn run(
    site: &Site,
    command: &[String],
    environment: &Environment,
    stop_at: Option<Instant>,
    (mut log, keeps_stdout_apart): (Log, bool),
) -> Result<Errand> {
    let (program, arguments) = (command[0].as_ref(), &command[1..]);
    let process = Process {
        program,
        arguments,
        folder: site.root,
        environment,
        cancel: site.cancel,
        stop_at,
    };
    let (mut stdout, mut output) = (Vec::new(), String::new());
    let ending = process.run_apart(keeps_stdout_apart.then_some(&mut stdout), &mut |line| {
        let line = plain(line);
        log.line(&line);
        output.extend([&line, "\n"]);
        if output.len() > 2 * KEPT_BYTES {
            output.drain(..output.ceil_char_boundary(output.len() - KEPT_BYTES));
        }
    });
    let stdout = String::from_utf8_lossy(&stdout).into_owned();
    stdout.lines().for_each(|line| log.line(&plain(line)));
    let output = log.mask(&site.abridge(&output));
    let log = log.finish().map_err(|error| Error::io("write a log", error))?;
    site.cancel.check()?;
    let out_of_time = matches!(ending, Ok(Ending::TimedOut));
    let ending = match ending {
        Ok(Ending::Exited(0)) => Ok(()),
        Ok(Ending::Exited(code)) => Err(format!("exited with {code}")),
        Ok(Ending::Signalled(signal)) => Err(format!("was killed by signal {signal}")),
        Ok(Ending::TimedOut | Ending::Cancelled) => Err("ran out of time".to_owned()),
        Err(error) => Err(format!("could not be started ({error})")),
    };
    Ok(Errand { ending, out_of_time, stdout, output, log: log.to_string_lossy().into_owned() })
}
