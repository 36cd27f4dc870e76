//! One client on any byte stream: standard LSP, the method table and its notifications.
//!
//! tower-lsp routes the standard methods and keeps their life cycle. Its transport is not used: it
//! limits no message's size, reorders notifications, and outlives both `exit` and its client.

mod calls;
pub(crate) mod framing;
pub(crate) mod hang_up;
pub(crate) mod message;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use afterpass_framing::{Fault, frame};
use futures::{SinkExt, StreamExt};
use serde::Serialize;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{broadcast, mpsc};
use tokio_util::codec::FramedRead;
use tower_lsp::LspService;
use tower_lsp::jsonrpc::{self, ErrorCode, Id, Request, Response};
use tower_service::Service;

use self::calls::Calls;
use self::framing::{Frames, refusal};
use self::message::Incoming;
use crate::Server;
use crate::lsp::{Backend, Editor};

const OUTBOX_MESSAGES: usize = 16;
/// How long a closing connection waits for its client to take the last answers.
const FAREWELL: Duration = Duration::from_secs(2);

/// Returns when the client has left, sent `exit`, or broken the framing. That, or dropping the
/// future, cancels the client's calls and forgets its buffers.
///
/// A client whose input ends still gets its answers, unless `is_gone` says that it reads no more.
pub async fn serve<R: AsyncRead + Unpin>(
    server: &Server,
    read: R,
    write: impl AsyncWrite,
    is_gone: impl Fn(&R) -> bool,
) {
    let (sender, outgoing) = mpsc::channel(OUTBOX_MESSAGES);
    let mut writing = pin!(write_all(outgoing, write));
    let parting = tokio::select! {
        parting = converse(server, read, is_gone, Outbox(sender)) => parting,
        () = &mut writing => return,
    };
    match parting {
        Parting::AllAnswered => writing.await,
        Parting::CutShort => drop(tokio::time::timeout(FAREWELL, writing).await),
    }
}

enum Parting {
    AllAnswered,
    CutShort,
}

/// Framed messages on their way out. When it is full, only this connection's work waits.
#[derive(Clone)]
struct Outbox(mpsc::Sender<Vec<u8>>);

impl Outbox {
    async fn send(&self, message: impl Serialize) {
        let body = serde_json::to_vec(&message).expect("a message is JSON");
        // It fails only when the client has left.
        self.0.send(frame(&body)).await.ok();
    }
}

async fn write_all(mut outgoing: mpsc::Receiver<Vec<u8>>, write: impl AsyncWrite) {
    let mut write = pin!(write);
    while let Some(bytes) = outgoing.recv().await {
        if write.write_all(&bytes).await.is_err() || write.flush().await.is_err() {
            return;
        }
    }
    write.shutdown().await.ok();
}

async fn converse<R: AsyncRead + Unpin>(
    server: &Server,
    read: R,
    is_gone: impl Fn(&R) -> bool,
    outbox: Outbox,
) -> Parting {
    let mut notifications = server.subscribe();
    let (service, socket) = LspService::new(|client| Backend(Editor::new(server, client)));
    let (mut to_client, mut from_client) = socket.split();
    let editor = Arc::clone(&service.inner().0);
    let calls = Calls::new(outbox.clone());
    let mut connection = Connection { service, editor, calls, outbox: outbox.clone() };

    let reading = async {
        let mut frames = FramedRead::new(read, Frames::OF_CLIENT);
        while let Some(frame) = frames.next().await {
            let body = match frame {
                Ok(body) => body,
                Err(fault) => {
                    connection.refuse(&fault).await;
                    return Parting::CutShort;
                }
            };
            match message::parse(&body) {
                Incoming::Request(request) if request.method() == "exit" => {
                    return Parting::CutShort;
                }
                Incoming::Request(request) => connection.take(request, body.len()).await,
                Incoming::Response(response) => drop(from_client.send(response).await),
                Incoming::Invalid(answer) => outbox.send(answer).await,
            }
        }
        tokio::select! {
            () = connection.calls.finish() => Parting::AllAnswered,
            () = hang_up::wait_until(|| is_gone(frames.get_ref())) => Parting::CutShort,
        }
    };
    let forwarding = async {
        loop {
            tokio::select! {
                Some(message) = to_client.next() => outbox.send(message).await,
                notification = notifications.recv() => match notification {
                    Ok(notification) => outbox.send(&*notification).await,
                    // The client sees the gap in the sequence numbers.
                    Err(broadcast::error::RecvError::Lagged(_)) => {}
                    Err(broadcast::error::RecvError::Closed) => return,
                },
            }
        }
    };
    tokio::select! {
        parting = reading => parting,
        () = forwarding => Parting::CutShort,
    }
}

struct Connection {
    service: LspService<Backend>,
    editor: Arc<Editor>,
    calls: Calls,
    outbox: Outbox,
}

impl Connection {
    async fn take(&mut self, request: Request, bytes: usize) {
        let (method, id, params) = request.into_parts();
        let (method, params) = (method.into_owned(), message::named(params));
        let Some(id) = id else { return self.notice(method, params).await };

        let refusal = if self.calls.has(&id) {
            Some(format!("request {id} has not been answered yet, so its id is taken"))
        } else {
            self.editor.is_shut_down().then(|| format!("{method} came after shutdown"))
        };
        if let Some(cause) = refusal {
            let error = message::malformed(ErrorCode::InvalidRequest, cause);
            return self.outbox.send(Response::from_error(id, error)).await;
        }
        // Not through tower-lsp, which would want `initialize` first.
        if self.editor.table.has(&method) {
            let editor = Arc::clone(&self.editor);
            let call = async move { editor.call_table(&method, params).await };
            return self.calls.start(id, bytes, call).await;
        }
        let request = Request::build(method.clone()).id(id.clone());
        let request = if method == "shutdown" { request } else { request.params(params) };
        let answer = self.service.call(request.finish());
        let changes_life_cycle = matches!(&*method, "initialize" | "shutdown");
        let call = async move {
            let result = answer.await.ok().flatten().map(|response| response.into_parts().1);
            let result = result.unwrap_or_else(|| Err(jsonrpc::Error::method_not_found()));
            result.map_err(|error| message::explained(&method, error))
        };
        if changes_life_cycle {
            self.outbox.send(Response::from_parts(id, call.await)).await;
        } else {
            self.calls.start(id, bytes, call).await;
        }
    }

    /// A notification takes effect before the next message is read.
    async fn notice(&mut self, method: String, params: Value) {
        if method != "$/cancelRequest" {
            return self.editor.notice(&method, params).await;
        }
        if let Ok(id) = serde_json::from_value::<Id>(params["id"].clone()) {
            self.calls.cancel(&id);
            // tower-lsp keeps a list of its own.
            self.service.call(Request::build(method).params(params).finish()).await.ok();
        }
    }

    async fn refuse(&mut self, fault: &Fault) {
        tracing::info!("closing a connection: {fault}");
        let code = match fault {
            Fault::Header(_) => ErrorCode::ParseError,
            Fault::Oversized { .. } => ErrorCode::InvalidRequest,
            Fault::Io(_) => return,
        };
        self.outbox
            .send(Response::from_error(Id::Null, message::coded(code, refusal(fault))))
            .await;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.editor.close();
    }
}
