//! The one way to the method table: JSON-RPC, over the daemon's socket or within this process.

mod remote;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use afterpass_protocol::methods::Method;
use afterpass_protocol::notifications::Notification;
use afterpass_protocol::{Caller, Error, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::UnixStream;
use tokio::sync::broadcast;

use self::remote::Remote;
use crate::Server;
use crate::daemon::{self, Address};

pub struct Client {
    transport: Transport,
    last_id: AtomicU64,
}

enum Transport {
    InProcess(Server),
    Daemon(Remote),
}

pub struct Subscription(broadcast::Receiver<Arc<Value>>);

#[derive(Deserialize)]
struct Response<T> {
    result: Option<T>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
    data: Option<Error>,
}

impl Client {
    /// A client of the worktree's daemon, which is started on demand. Where there can be none, as
    /// outside a repository, the table is called in this process and gives the same answers.
    pub async fn attach(caller: &Caller, no_daemon: bool) -> Result<Self> {
        if no_daemon || Self::is_daemon_unwanted(caller) {
            return Ok(Self::in_process());
        }
        // A mistyped setting is reported, since falling back would hide it.
        daemon::idle_timeout(caller)?;
        Ok(Self::of_daemon(caller).await.unwrap_or_else(|_| Self::in_process()))
    }

    /// For work that must outlive this process: it says why if there can be no daemon.
    pub async fn of_daemon(caller: &Caller) -> Result<Self> {
        let address = Address::of(caller)?;
        Ok(Self::over(daemon::reach(&address, daemon::idle_timeout(caller)?).await?, address))
    }

    /// Whether `AFTERPASS_NO_DAEMON` is on.
    pub fn is_daemon_unwanted(caller: &Caller) -> bool {
        let value = caller.env.get("AFTERPASS_NO_DAEMON");
        value.is_some_and(|value| !matches!(value.as_str(), "" | "0" | "false"))
    }

    pub(crate) fn over(stream: UnixStream, address: Address) -> Self {
        Self { transport: Transport::Daemon(Remote::new(stream, address)), last_id: 0.into() }
    }

    fn in_process() -> Self {
        Self { transport: Transport::InProcess(Server::default()), last_id: 0.into() }
    }

    /// Whether the work goes on in another process, so that this one may end at any time.
    pub fn has_daemon(&self) -> bool {
        matches!(self.transport, Transport::Daemon(_))
    }

    /// Calls may overlap. Dropping one cancels it.
    pub async fn call<M: Method>(&self, params: M) -> Result<M::Result> {
        let response: serde_json::Result<Response<M::Result>> =
            serde_json::from_value(self.ask(M::NAME, json!(params)).await?);
        let unreadable = |why: &dyn std::fmt::Display| {
            Error::internal(format!("the answer to {} is unreadable: {why}", M::NAME))
        };
        let response = response.map_err(|error| unreadable(&error))?;
        match response.error {
            Some(Failure { message, data }) => {
                Err(data.unwrap_or_else(|| Error::internal(message)))
            }
            None => response.result.ok_or_else(|| unreadable(&"it is empty")),
        }
    }

    /// The whole JSON-RPC response.
    pub(crate) async fn ask(&self, method: &str, params: Value) -> Result<Value> {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        match &self.transport {
            Transport::InProcess(server) => {
                serde_json::from_str(&server.answer(&request.to_string()).await).map_err(|why| {
                    Error::internal(format!("the answer to {method} is unreadable: {why}"))
                })
            }
            Transport::Daemon(remote) => remote.ask(id, &request).await,
        }
    }

    /// Only a daemon takes notifications.
    pub(crate) fn notify(&self, method: &str, params: Value) {
        if let Transport::Daemon(remote) = &self.transport {
            remote.notify(method, params);
        }
    }

    pub fn subscribe(&self) -> Subscription {
        Subscription(match &self.transport {
            Transport::InProcess(server) => server.subscribe(),
            Transport::Daemon(remote) => remote.subscribe(),
        })
    }

    /// Returns once the work of the dropped calls that had a `progressToken` has ended, with its
    /// processes. Sessions go on in a daemon, and are cancelled without one.
    pub async fn close(&self) {
        match &self.transport {
            Transport::InProcess(server) => server.shut_down().await,
            Transport::Daemon(remote) => remote.wait_for_abandoned_work().await,
        }
    }
}

impl Subscription {
    pub(crate) fn into_receiver(self) -> broadcast::Receiver<Arc<Value>> {
        self.0
    }

    /// The next notification of this kind, or `None` if some were lost or the daemon is gone.
    pub async fn next<N: Notification>(&mut self) -> Option<N> {
        loop {
            let message = self.0.recv().await.ok()?;
            if message["method"] == N::NAME {
                return N::deserialize(&message["params"]).ok();
            }
        }
    }
}
