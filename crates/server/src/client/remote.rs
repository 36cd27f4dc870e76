//! The client's end of the daemon's socket.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use afterpass_framing::frame;
use afterpass_protocol::methods::{GetStatus, Method};
use afterpass_protocol::{Error, ErrorKind, Result};
use futures::StreamExt;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{broadcast, mpsc, oneshot};
use tokio_util::codec::FramedRead;
use tokio_util::task::AbortOnDropHandle;

use crate::connection::framing::Frames;
use crate::daemon::Address;

const BACKLOG: usize = 1024;
/// For cancelled work to end its processes.
const PATIENCE: Duration = Duration::from_secs(20);
/// Calls are numbered from 1, so this id is free for the client's own question.
const STATUS_ID: u64 = 0;

pub struct Remote {
    address: Address,
    outgoing: mpsc::UnboundedSender<String>,
    calls: Arc<Mutex<Calls>>,
    notifications: broadcast::Receiver<Arc<Value>>,
    _tasks: [AbortOnDropHandle<()>; 2],
}

#[derive(Default)]
struct Calls {
    waiting: HashMap<u64, oneshot::Sender<Value>>,
    /// The progress tokens of those that were dropped.
    abandoned: Vec<Value>,
    is_disconnected: bool,
}

impl Remote {
    pub fn new(stream: UnixStream, address: Address) -> Self {
        let (read, write) = stream.into_split();
        let (outgoing, queue) = mpsc::unbounded_channel();
        let (sender, notifications) = broadcast::channel(BACKLOG);
        let calls = Arc::default();
        let reader = tokio::spawn(receive(read, Arc::clone(&calls), sender));
        let tasks = [reader, tokio::spawn(send(write, queue))].map(AbortOnDropHandle::new);
        Self { address, outgoing, calls, notifications, _tasks: tasks }
    }

    pub async fn ask(&self, id: u64, request: &Value) -> Result<Value> {
        let (sender, response) = oneshot::channel();
        {
            let mut calls = lock(&self.calls);
            if calls.is_disconnected {
                return Err(self.lost());
            }
            calls.waiting.insert(id, sender);
        }
        let _call = Call { remote: self, id, token: &request["params"]["progressToken"] };
        self.outgoing.send(request.to_string()).map_err(|_| self.lost())?;
        response.await.map_err(|_| self.lost())
    }

    pub fn notify(&self, method: &str, params: Value) {
        let notification = json!({"jsonrpc": "2.0", "method": method, "params": params});
        // It fails only when the connection is lost, and the daemon then forgets this client.
        self.outgoing.send(notification.to_string()).ok();
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Arc<Value>> {
        self.notifications.resubscribe()
    }

    pub async fn wait_for_abandoned_work(&self) {
        let tokens = std::mem::take(&mut lock(&self.calls).abandoned);
        let params = GetStatus { caller: self.address.caller.clone() };
        let request =
            json!({"jsonrpc": "2.0", "id": STATUS_ID, "method": GetStatus::NAME, "params": params});
        let is_busy = |status: Value| {
            let active = status["result"]["progressTokens"].as_array();
            active.is_some_and(|active| active.iter().any(|token| tokens.contains(token)))
        };
        let ended = async {
            while !tokens.is_empty() && self.ask(STATUS_ID, &request).await.is_ok_and(is_busy) {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        // The daemon goes on ending it, whether or not we stay to see.
        tokio::time::timeout(PATIENCE, ended).await.ok();
    }

    fn lost(&self) -> Error {
        let remedy = format!(
            "Run the command again, which starts a new one. `afterpass resume` continues a session \
             that was running. The daemon's log is {}.",
            self.address.log.display()
        );
        Error::new(ErrorKind::Io, "the daemon ended before it answered", remedy)
    }
}

/// Tells the daemon if it is dropped before its answer has come.
struct Call<'a> {
    remote: &'a Remote,
    id: u64,
    token: &'a Value,
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let mut calls = lock(&self.remote.calls);
        if calls.waiting.remove(&self.id).is_some() {
            calls.abandoned.extend(self.token.is_string().then(|| self.token.clone()));
            self.remote.notify("$/cancelRequest", json!({"id": self.id}));
        }
    }
}

fn lock(calls: &Mutex<Calls>) -> MutexGuard<'_, Calls> {
    calls.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A task of its own, so that a dropped call never leaves half a message.
async fn send(mut socket: OwnedWriteHalf, mut queue: mpsc::UnboundedReceiver<String>) {
    while let Some(message) = queue.recv().await {
        if socket.write_all(&frame(message.as_bytes())).await.is_err() {
            return;
        }
    }
}

async fn receive(
    socket: OwnedReadHalf,
    calls: Arc<Mutex<Calls>>,
    notifications: broadcast::Sender<Arc<Value>>,
) {
    let mut frames = FramedRead::new(socket, Frames::OF_DAEMON);
    while let Some(Ok(body)) = frames.next().await
        && let Ok(message) = serde_json::from_slice::<Value>(&body)
    {
        // Both fail only when nobody waits any more.
        if message.get("method").is_some() {
            notifications.send(Arc::new(message)).ok();
        } else if let Some(id) = message["id"].as_u64()
            && let Some(call) = lock(&calls).waiting.remove(&id)
        {
            call.send(message).ok();
        }
    }
    *lock(&calls) = Calls { is_disconnected: true, ..Calls::default() };
}
