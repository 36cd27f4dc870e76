//! One connection's requests in flight: how many run, and how they are cancelled.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use afterpass_protocol::{Error, ErrorKind};
use dashmap::DashMap;
use futures::FutureExt;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tower_lsp::jsonrpc::{self, Id, Response};

use super::framing::MESSAGE_BYTES;
use super::{Outbox, message};

/// Others wait for their turn, and can be cancelled meanwhile.
const RUNNING: usize = 32;
/// What the requests in flight may weigh together, before the connection is read no further.
const WAITING_BYTES: usize = 2 * MESSAGE_BYTES;
const LEAST_BYTES: usize = 16 << 10;

/// Dropping it cancels them all.
pub struct Calls {
    outbox: Outbox,
    tasks: JoinSet<()>,
    cancels: Arc<DashMap<Id, CancellationToken>>,
    turns: Arc<Semaphore>,
    room: Arc<Semaphore>,
}

impl Calls {
    pub fn new(outbox: Outbox) -> Self {
        Self {
            outbox,
            tasks: JoinSet::new(),
            cancels: Arc::default(),
            turns: Arc::new(Semaphore::new(RUNNING)),
            room: Arc::new(Semaphore::new(WAITING_BYTES)),
        }
    }

    pub fn has(&self, id: &Id) -> bool {
        self.cancels.contains_key(id)
    }

    pub async fn start(
        &mut self,
        id: Id,
        bytes: usize,
        call: impl Future<Output = jsonrpc::Result<serde_json::Value>> + Send + 'static,
    ) {
        while self.tasks.try_join_next().is_some() {}
        let room = Arc::clone(&self.room).acquire_many_owned(bytes.max(LEAST_BYTES) as u32).await;
        let cancel = CancellationToken::new();
        self.cancels.insert(id.clone(), cancel.clone());
        let (outbox, cancels, turns) =
            (self.outbox.clone(), Arc::clone(&self.cancels), Arc::clone(&self.turns));
        self.tasks.spawn(async move {
            let run = async {
                let turn = turns.acquire().await.ok();
                let panicked = |_| Err(message::failed(Error::internal("the request panicked")));
                (turn, AssertUnwindSafe(call).catch_unwind().await.unwrap_or_else(panicked))
            };
            let cancelled = || {
                let remedy = "Send it again if the answer is still wanted.";
                let error = Error::new(ErrorKind::Cancelled, "the request was cancelled", remedy);
                (None, Err(message::failed(error)))
            };
            let (turn, result) = cancel.run_until_cancelled(run).await.unwrap_or_else(cancelled);
            cancels.remove(&id);
            outbox.send(Response::from_parts(id, result)).await;
            // Held until now, so that answers cannot pile up for a client that does not read.
            drop((turn, room));
        });
    }

    /// Returns once every call's answer is in the outbox.
    pub async fn finish(&mut self) {
        while self.tasks.join_next().await.is_some() {}
    }

    pub fn cancel(&self, id: &Id) {
        if let Some(cancel) = self.cancels.get(id) {
            cancel.cancel();
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use tokio::sync::mpsc;

    use super::*;

    #[tokio::test]
    async fn with_every_turn_taken_a_cancellation_frees_one_and_a_panic_stays_in_its_request() {
        let (sender, mut sent) = mpsc::channel(1);
        let mut calls = Calls::new(Outbox(sender));
        for id in 0..RUNNING as i64 {
            calls.start(id.into(), 1, std::future::pending()).await;
        }
        calls.start("panics".into(), 1, async { panic!("on purpose") }).await;
        calls.start("works".into(), 1, async { Ok(json!(true)) }).await;
        tokio::task::yield_now().await;
        assert!(sent.is_empty());
        calls.cancel(&Id::Number(3));

        let mut answers = Vec::new();
        for _ in 0..3 {
            let framed = String::from_utf8(sent.recv().await.unwrap()).unwrap();
            let answer: Value = serde_json::from_str(framed.lines().last().unwrap()).unwrap();
            answers.push(json!([answer["id"], answer["error"]["code"]]));
        }
        assert_eq!(json!(answers), json!([[3, -32800], ["panics", -32603], ["works", null]]));
    }
}
