//! What a client does to a daemon: reach it, start it, ask about it and stop it.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use afterpass_protocol::methods::GetStatus;
use afterpass_protocol::{Caller, Error, ErrorKind, Result};
use rustix::process::{Pid, Signal, kill_process};
use serde::Serialize;
use tokio::net::UnixStream;
use tokio::time::{sleep, timeout};

use super::address::{Address, identity, own_user};
use super::launch::{idle_timeout, launch};
use crate::Client;

/// Longer than a daemon takes to stop.
const PATIENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(5);

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Daemon {
    pub pid: i32,
    pub socket: PathBuf,
    pub log: PathBuf,
    pub version: String,
    /// The ids of those that are running.
    pub sessions: Vec<String>,
}

#[derive(Debug)]
pub struct Stopped {
    pub pid: i32,
    /// The sessions that were running.
    pub cancelled: Vec<String>,
}

/// A connection to the daemon of the caller's worktree, which is started if none runs.
pub async fn connect(caller: &Caller) -> Result<UnixStream> {
    reach(&Address::of(caller)?, idle_timeout(caller)?).await
}

pub async fn start(caller: &Caller) -> Result<Daemon> {
    let address = Address::of(caller)?;
    describe(reach(&address, idle_timeout(caller)?).await?, &address, caller).await
}

/// `None` if no daemon runs. None is started.
pub async fn status(caller: &Caller) -> Result<Option<Daemon>> {
    let address = Address::of(caller)?;
    match knock(&address).await? {
        Some(stream) => describe(stream, &address, caller).await.map(Some),
        None => Ok(None),
    }
}

/// Returns once the daemon has ended its work and let go of its lock. `None` if none ran.
pub async fn stop(caller: &Caller) -> Result<Option<Stopped>> {
    let address = Address::of(caller)?;
    let Some(stream) = knock(&address).await? else { return Ok(None) };
    let failed = |error| Error::io("stop the daemon", error);
    let lock = File::open(&address.lock).map_err(failed)?;
    let Daemon { pid, sessions, .. } = describe(stream, &address, caller).await?;
    let process = Pid::from_raw(pid).ok_or_else(|| Error::internal("the daemon has no id"))?;
    kill_process(process, Signal::TERM).map_err(|error| failed(error.into()))?;
    let began = Instant::now();
    while lock.try_lock_shared().is_err() {
        if began.elapsed() > PATIENCE {
            return Err(stuck(&address, Some(pid)));
        }
        sleep(PAUSE).await;
    }
    Ok(Some(Stopped { pid, cancelled: sessions }))
}

pub async fn reach(address: &Address, idle: Duration) -> Result<UnixStream> {
    address.make_folders()?;
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if let Some(stream) = knock(address).await? {
            return Ok(stream);
        }
        match take_lock(address)? {
            Some(lock) => launch(address, idle, lock).await?,
            // A daemon is on its way up or down.
            None => sleep(PAUSE).await,
        }
    }
    Err(stuck(address, None))
}

/// `None` if nobody listens.
async fn knock(address: &Address) -> Result<Option<UnixStream>> {
    use io::ErrorKind::{ConnectionRefused, ConnectionReset, NotFound, WouldBlock};
    let failed = |error| Error::io(format_args!("reach {}", address.socket.display()), error);
    let stream = match UnixStream::connect(&address.socket).await {
        Ok(stream) => stream,
        Err(error)
            if matches!(
                error.kind(),
                NotFound | ConnectionRefused | ConnectionReset | WouldBlock
            ) =>
        {
            return Ok(None);
        }
        Err(error) => return Err(failed(error)),
    };
    // Requests carry the caller's environment, which no other user may see.
    if stream.peer_cred().map_err(failed)?.uid() != own_user() {
        let cause = format!("another user listens on {}", address.socket.display());
        return Err(Error::new(ErrorKind::Refused, cause, "Remove that socket's folder."));
    }
    Ok(Some(stream))
}

fn take_lock(address: &Address) -> Result<Option<File>> {
    let failed = |error| Error::io(format_args!("lock {}", address.lock.display()), error);
    let mut options = OpenOptions::new();
    let file = options.create(true).append(true).mode(0o600).open(&address.lock).map_err(failed)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(None),
        Err(TryLockError::Error(error)) => return Err(failed(error)),
    }
    // A daemon removes its lock file as it ends, and a removed file locks nobody out.
    let held = identity(&file.metadata().map_err(failed)?);
    Ok(fs::metadata(&address.lock).is_ok_and(|named| identity(&named) == held).then_some(file))
}

async fn describe(stream: UnixStream, address: &Address, caller: &Caller) -> Result<Daemon> {
    // The system's answer holds across process namespaces; the daemon's own would not.
    let pid = stream.peer_cred().ok().and_then(|peer| peer.pid()).filter(|pid| *pid > 0);
    let pid = pid.ok_or_else(|| {
        let cause = "the daemon runs in another container or sandbox";
        Error::new(ErrorKind::Refused, cause, "Run this command where it was started.")
    })?;
    let client = Client::over(stream, address.clone());
    let asked = timeout(PATIENCE, client.call(GetStatus { caller: caller.clone() })).await;
    let status = asked.map_err(|_| stuck(address, Some(pid)))??;
    let Address { socket, log, .. } = address.clone();
    Ok(Daemon { pid, socket, log, version: status.version, sessions: status.sessions })
}

fn stuck(address: &Address, pid: Option<i32>) -> Error {
    let how = match pid {
        Some(pid) => format!("End it with `kill -9 {pid}`"),
        None => format!("End the process that holds {}", address.lock.display()),
    };
    let remedy = format!("{how}; no session is lost. Its log is {}.", address.log.display());
    Error::new(ErrorKind::Io, "the daemon does not answer", remedy)
}
