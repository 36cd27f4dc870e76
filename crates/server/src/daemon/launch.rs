//! From a client's process to a daemon that shares nothing with it.
//!
//! The client runs `afterpass daemon serve PLAN`, which opens a session of its own, runs the same
//! again and exits. So the daemon has no terminal, and is no descendant of the client. It gets the
//! lock as its standard input, and says on its standard output whether it listens.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::process::{Command, Stdio};
use std::time::Duration;

use afterpass_protocol::{Caller, Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use super::address::{Address, program};
use super::door::Door;
use super::{logging, serve};

const USUAL_IDLE_TIMEOUT: Duration = Duration::from_secs(30 * 60);
/// Long enough for the client that started the daemon to connect.
const SHORTEST_IDLE_TIMEOUT: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
struct Plan {
    address: Address,
    idle: Duration,
    is_detached: bool,
}

pub fn idle_timeout(caller: &Caller) -> Result<Duration> {
    let Some(text) = caller.env.get("AFTERPASS_IDLE_TIMEOUT").filter(|it| !it.is_empty()) else {
        return Ok(USUAL_IDLE_TIMEOUT);
    };
    let parsed = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    parsed.map(|time| time.max(SHORTEST_IDLE_TIMEOUT)).map_err(|_| {
        let cause = format!("AFTERPASS_IDLE_TIMEOUT is `{text}`, which is not a duration");
        Error::new(ErrorKind::Configuration, cause, "Write a number and a unit, like 90s or 30m.")
    })
}

/// Returns once the daemon listens.
pub async fn launch(address: &Address, idle: Duration, lock: File) -> Result<()> {
    let mut command = command(&Plan { address: address.clone(), idle, is_detached: false })?;
    command.stdin(lock).stdout(Stdio::piped()).stderr(Stdio::null());
    // Whoever waits for the end of a pipe that we were lent must not wait for the daemon.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    let failed = |error| Error::io("start the daemon", error);
    let output = tokio::task::spawn_blocking(move || command.output()).await;
    let output = output.map_err(|error| failed(error.into()))?.map_err(failed)?;
    serde_json::from_slice::<Result<()>>(&output.stdout).unwrap_or_else(|_| {
        let remedy = format!("See {}, or work with --no-daemon.", address.log.display());
        Err(Error::new(ErrorKind::Io, "the daemon ended as it started", remedy))
    })
}

/// The body of `afterpass daemon serve`, which takes the whole process over.
pub fn run(plan: &str) -> Result<()> {
    let plan: Plan = serde_json::from_str(plan).map_err(|_| {
        let cause = "`daemon serve` is only for Afterpass itself";
        Error::new(ErrorKind::Usage, cause, "Run `afterpass daemon start`.")
    })?;
    if !plan.is_detached {
        return detach(plan).inspect_err(|error| announce(Err(error)));
    }
    let prepared = prepare(&plan.address);
    announce(prepared.as_ref().map(drop));
    let (runtime, door, signals) = prepared?;
    runtime.block_on(serve::serve(door, signals, &plan.address, plan.idle));
    runtime.shutdown_background();
    Ok(())
}

fn detach(plan: Plan) -> Result<()> {
    let failed = |error| Error::io("start the daemon", error);
    rustix::process::setsid().map_err(|error| failed(error.into()))?;
    command(&Plan { is_detached: true, ..plan })?.spawn().map(drop).map_err(failed)
}

fn command(plan: &Plan) -> Result<Command> {
    let plan = serde_json::to_string(plan).map_err(|error| Error::io("start the daemon", error))?;
    let mut command = Command::new(program()?.0);
    command.args(["daemon", "serve", &plan]).env_clear().current_dir("/");
    Ok(command)
}

fn prepare(address: &Address) -> Result<(tokio::runtime::Runtime, Door, serve::Signals)> {
    let failed = |error| Error::io("start the daemon", error);
    // The copy closes on exec, so no child of ours keeps the lock after us.
    let lock = File::from(io::stdin().as_fd().try_clone_to_owned().map_err(failed)?);
    let nothing = File::open("/dev/null").map_err(failed)?;
    rustix::stdio::dup2_stdin(nothing).map_err(|error| failed(error.into()))?;
    logging::start(&address.log)?;
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().build().map_err(failed)?;
    let (signals, door) = {
        let _entered = runtime.enter();
        (serve::Signals::listen().map_err(failed)?, Door::open(address, lock)?)
    };
    Ok((runtime, door, signals))
}

/// Says how the start went, and closes the pipe that the client reads.
fn announce(result: Result<(), &Error>) {
    // These fail only if the client has left, which is no reason not to serve others.
    let mut stdout = io::stdout();
    serde_json::to_writer(&mut stdout, &result).ok();
    stdout.flush().ok();
    if let Ok(nothing) = File::options().write(true).open("/dev/null") {
        rustix::stdio::dup2_stdout(nothing).ok();
    }
}
