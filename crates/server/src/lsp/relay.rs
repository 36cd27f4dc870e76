//! `afterpass lsp`: carries an editor's messages to its repository's daemon, and the answers back.

use std::os::fd::AsFd;
use std::path::PathBuf;
use std::pin::{Pin, pin};
use std::sync::OnceLock;

use afterpass_framing::{Fault, frame};
use afterpass_protocol::{Caller, Error, ErrorKind, Result};
use futures::{StreamExt, stream};
use lsp_types::InitializeParams;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{self, AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio_util::bytes::BytesMut;
use tokio_util::codec::FramedRead;

use super::editor::{GREETING, Greeting};
use super::{documents, settings};
use crate::connection::framing::{Frames, refusal};
use crate::connection::hang_up;
use crate::{Client, Server, connection, daemon};

const PIPE_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// By `shutdown` and `exit`, or because the editor has gone.
    Orderly,
    /// By `exit` without `shutdown`.
    Abrupt,
}

type Frame = Result<BytesMut, Fault>;

/// Serves in this process where there can be no daemon. `stop` ends it as if the editor had gone.
pub async fn relay(
    caller: Caller,
    no_daemon: bool,
    input: impl AsyncRead,
    output: impl AsyncWrite + AsFd,
    stop: impl Future<Output = ()>,
) -> Result<Ending> {
    let no_daemon = no_daemon || Client::is_daemon_unwanted(&caller);
    if !no_daemon {
        // Serving in this process would hide the mistake.
        daemon::idle_timeout(&caller)?;
    }
    let server = OnceLock::new();
    let relaying = async {
        let mut frames = pin!(FramedRead::new(input, Frames::OF_CLIENT));
        let Some(first) = frames.next().await else { return Ok(Ending::Orderly) };
        let mut socket = None;
        for cwd in folders(&first, &caller).into_iter().filter(|_| !no_daemon) {
            socket = daemon::connect(&Caller { cwd, env: caller.env.clone() }).await.ok();
            if socket.is_some() {
                break;
            }
        }
        let greeting = Greeting { caller, no_daemon };
        if let Some(socket) = socket {
            return carry(greeting, first, frames, output, socket).await;
        }
        let (near, far) = io::duplex(PIPE_BYTES);
        let (read, write) = io::split(far);
        let serving =
            connection::serve(server.get_or_init(Server::default), read, write, |_| false);
        tokio::select! {
            ending = carry(greeting, first, frames, output, near) => ending,
            never = async { serving.await; std::future::pending().await } => never,
        }
    };
    let ending = tokio::select! {
        ending = relaying => ending,
        () = stop => Ok(Ending::Orderly),
    };
    if let Some(server) = server.get() {
        server.shut_down().await;
    }
    ending
}

/// Those that `initialize` names, or else this process's own.
fn folders(first: &Frame, caller: &Caller) -> Vec<PathBuf> {
    let message = first.as_ref().ok().and_then(|body| serde_json::from_slice::<Value>(body).ok());
    let params = message.and_then(|it| InitializeParams::deserialize(&it["params"]).ok());
    let named = params.map(|params| settings::folders(&params)).unwrap_or_default();
    if named.is_empty() {
        return vec![caller.cwd.clone()];
    }
    named.iter().filter_map(documents::real_path).collect()
}

async fn carry(
    greeting: Greeting,
    first: Frame,
    mut frames: Pin<&mut FramedRead<impl AsyncRead, Frames>>,
    output: impl AsyncWrite + AsFd,
    server: impl AsyncRead + AsyncWrite,
) -> Result<Ending> {
    let (mut from_server, mut to_server) = io::split(server);
    let to_editor = output.as_fd().try_clone_to_owned();
    let to_editor = to_editor.map_err(|error| Error::io("watch the editor's pipe", error))?;
    let mut ending = None;
    let sending = async {
        let greeting = json!({"jsonrpc": "2.0", "method": GREETING, "params": greeting});
        to_server.write_all(&frame(greeting.to_string().as_bytes())).await?;
        let (mut all, mut is_shut_down) = (stream::iter([first]).chain(frames.as_mut()), false);
        let end = loop {
            let body = match all.next().await {
                Some(Ok(body)) => body,
                None | Some(Err(Fault::Io(_))) => break Ok(Ending::Orderly),
                Some(Err(fault)) => break Err(refusal(&fault)),
            };
            let method = method(&body);
            is_shut_down |= method.as_deref() == Some("shutdown");
            if method.as_deref() == Some("exit") {
                ending = Some(Ok(if is_shut_down { Ending::Orderly } else { Ending::Abrupt }));
                return to_server.write_all(&frame(&body)).await;
            }
            to_server.write_all(&frame(&body)).await?;
        };
        if ending.insert(end).is_err() {
            // The server finds the same fault, and answers it in turn with its other messages.
            to_server.write_all(frames.read_buffer()).await?;
        }
        to_server.shutdown().await
    };
    let mut output = pin!(output);
    let received = tokio::select! {
        received = io::copy(&mut from_server, &mut output) => received,
        // However the sending ends, the server closes after its last answers, if anybody waits.
        () = async {
            sending.await.ok();
            hang_up::wait_until(|| hang_up::has_no_reader(&to_editor)).await;
        } => Err(io::ErrorKind::BrokenPipe.into()),
    };
    output.flush().await.ok();
    let has_editor_left = received.is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
    ending.or(has_editor_left.then_some(Ok(Ending::Orderly))).unwrap_or_else(|| {
        let remedy = "Restart the language server, which starts a new daemon. No session is lost.";
        Err(Error::new(ErrorKind::Io, "the daemon has ended", remedy))
    })
}

fn method(body: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Named {
        method: String,
    }
    serde_json::from_slice::<Named>(body).ok().map(|named| named.method)
}
