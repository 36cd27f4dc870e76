//! The one way to the method table: JSON-RPC, here without a socket in between.

use std::cell::Cell;
use std::sync::Arc;

use afterpass_protocol::methods::Method;
use afterpass_protocol::notifications::Notification;
use afterpass_protocol::{Error, Result};
use afterpass_server::Server;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::broadcast;

#[derive(Default)]
pub struct Client {
    server: Server,
    last_id: Cell<u64>,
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
    pub async fn call<M: Method>(&self, params: M) -> Result<M::Result> {
        self.last_id.update(|id| id + 1);
        let request = json!({"jsonrpc": "2.0", "id": self.last_id.get(), "method": M::NAME, "params": params});
        let response = self.server.answer(&request.to_string()).await;
        let unreadable = |why: &dyn std::fmt::Display| {
            Error::internal(format!("the answer to {} is unreadable: {why}", M::NAME))
        };
        let response: Response<M::Result> =
            serde_json::from_str(&response).map_err(|e| unreadable(&e))?;
        match response.error {
            Some(Failure { message, data }) => {
                Err(data.unwrap_or_else(|| Error::internal(message)))
            }
            None => response.result.ok_or_else(|| unreadable(&"it is empty")),
        }
    }

    pub fn subscribe(&self) -> Subscription {
        Subscription(self.server.subscribe())
    }

    /// Returns once the work that this client started has ended.
    pub async fn close(self) {
        self.server.shut_down().await;
    }
}

impl Subscription {
    /// The next notification of this kind, or `None` if some were lost.
    pub async fn next<N: Notification>(&mut self) -> Option<N> {
        loop {
            let message = self.0.recv().await.ok()?;
            if message["method"] == N::NAME {
                return N::deserialize(&message["params"]).ok();
            }
        }
    }
}
