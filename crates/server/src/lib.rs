//! The method table that every client calls, and the notifications that it sends.
//!
//! It never knows how anything is analysed, or what carries its JSON.

mod client;
pub mod connection;
pub mod daemon;
mod dispatch;
mod live;
pub mod lsp;
pub mod mcp;
mod notifier;
mod sessions;
mod state;
mod table;
mod turns;

use std::sync::Arc;

use jsonrpsee::RpcModule;
use serde_json::Value;
use tokio::sync::broadcast;

pub use crate::client::{Client, Subscription};
use crate::state::State;

pub struct Server {
    table: RpcModule<State>,
    state: Arc<State>,
}

impl Default for Server {
    fn default() -> Self {
        let state = Arc::new(State::default());
        Self { table: table::build(Arc::clone(&state)), state }
    }
}

impl Server {
    /// Answers one JSON-RPC request. Dropping the future cancels a `check` or `verify`.
    pub async fn answer(&self, request: &str) -> String {
        dispatch::answer(&self.table, request).await
    }

    /// JSON-RPC notifications from now on. A subscriber that falls behind loses the oldest, and
    /// holds up nobody.
    pub fn subscribe(&self) -> broadcast::Receiver<Arc<Value>> {
        self.state.notifier.subscribe()
    }

    /// Cancels the running sessions and calls, and waits until all work has ended, with its processes.
    pub async fn shut_down(&self) {
        self.state.shut_down().await;
    }
}
