//! `afterpass daemon start`, `stop` and `status`.

use afterpass_protocol::{Caller, Error, Result};
use afterpass_server::daemon::{self, Daemon, Stopped};
use serde_json::{Value, json};

use crate::args;
use crate::render::plain;

/// The answer as JSON and as text.
pub async fn answer(action: &args::Daemon, caller: &Caller) -> Result<(Value, String)> {
    Ok(match action {
        args::Daemon::Start => running(&daemon::start(caller).await?),
        args::Daemon::Status => daemon::status(caller).await?.as_ref().map_or_else(absent, running),
        args::Daemon::Stop => stopped(daemon::stop(caller).await?),
        args::Daemon::Serve { .. } => return Err(Error::internal("the daemon is not a client")),
    })
}

fn running(daemon: &Daemon) -> (Value, String) {
    let Daemon { pid, socket, log, version, sessions } = daemon;
    let [socket, log] = [socket, log].map(|path| plain(&path.to_string_lossy()));
    let sessions = if sessions.is_empty() { "none running".into() } else { sessions.join(", ") };
    let text = format!(
        "The daemon is running\nProcess   {pid}\nVersion   {version}\nSocket    {socket}\n\
         Log       {log}\nSessions  {sessions}\n"
    );
    let mut value = json!(daemon);
    value["running"] = true.into();
    (value, text)
}

fn absent() -> (Value, String) {
    let text = "No daemon is running for this worktree.\n";
    (json!({"running": false, "pid": null, "socket": null}), text.to_owned())
}

fn stopped(stopped: Option<Stopped>) -> (Value, String) {
    let Some(Stopped { pid, cancelled }) = stopped else {
        return (json!({"stopped": false, "pid": null, "cancelled": []}), absent().1);
    };
    let mut text = format!("Stopped the daemon (process {pid}).\n");
    for id in &cancelled {
        text += &format!("Cancelled session {id}; `afterpass resume {id}` continues it.\n");
    }
    (json!({"stopped": true, "pid": pid, "cancelled": cancelled}), text)
}
