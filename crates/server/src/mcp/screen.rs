//! Stands between the agent and the SDK, which reads lines of any length and passes over those
//! that are not JSON without an answer.

use std::io;

use jsonrpsee::types::ErrorCode;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::io::{BufReader, DuplexStream};
use tokio::sync::Mutex;

use crate::connection::framing::MESSAGE_BYTES;

const PIPE_BYTES: usize = 64 << 10;
const BOM: &[u8] = b"\xEF\xBB\xBF";

/// The streams for the SDK, and the work of relaying them, which ends when the SDK lets go.
pub fn around(
    (input, output): (impl AsyncRead + Unpin, impl AsyncWrite + Unpin),
) -> ((DuplexStream, DuplexStream), impl Future<Output = ()>) {
    let (to_sdk, sdk_input) = tokio::io::duplex(PIPE_BYTES);
    let (sdk_output, from_sdk) = tokio::io::duplex(PIPE_BYTES);
    let relay = async move {
        let output = Mutex::new(output);
        // However a direction ends, dropping its pipe tells the SDK.
        let requests = async {
            pass_requests(input, to_sdk, &output).await.ok();
            std::future::pending().await
        };
        tokio::select! {
            () = requests => {}
            _ = pass_replies(from_sdk, &output) => {}
        }
    };
    ((sdk_input, sdk_output), relay)
}

async fn pass_requests(
    input: impl AsyncRead + Unpin,
    mut to_sdk: DuplexStream,
    output: &Mutex<impl AsyncWrite + Unpin>,
) -> io::Result<()> {
    let refuse = async |code: ErrorCode, message: String| {
        let error = json!({"code": code.code(), "message": message});
        let reply = json!({"jsonrpc": "2.0", "id": null, "error": error});
        send(output, format!("{reply}\n").as_bytes()).await
    };
    let mut input = BufReader::new(input);
    loop {
        let mut line = Vec::new();
        match (&mut input).take(MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).await? {
            0 => return Ok(()),
            length if length > MESSAGE_BYTES => {
                let message = format!("a message may have at most {} MiB", MESSAGE_BYTES >> 20);
                return refuse(ErrorCode::InvalidRequest, message).await;
            }
            _ if line.trim_ascii().is_empty() => continue,
            _ => {}
        }
        let line = line.strip_prefix(BOM).unwrap_or(&line);
        match serde_json::from_slice::<IgnoredAny>(line) {
            Ok(_) => to_sdk.write_all(line).await?,
            Err(error) => {
                let message = format!("send one JSON message a line; this one is not: {error}");
                refuse(ErrorCode::ParseError, message).await?;
            }
        }
    }
}

async fn pass_replies(
    from_sdk: DuplexStream,
    output: &Mutex<impl AsyncWrite + Unpin>,
) -> io::Result<()> {
    let (mut from_sdk, mut line) = (BufReader::new(from_sdk), Vec::new());
    while from_sdk.read_until(b'\n', &mut line).await? > 0 {
        send(output, &std::mem::take(&mut line)).await?;
    }
    Ok(())
}

/// A whole line at a time, so that the two directions never mix theirs.
async fn send(output: &Mutex<impl AsyncWrite + Unpin>, line: &[u8]) -> io::Result<()> {
    let mut output = output.lock().await;
    output.write_all(line).await?;
    output.flush().await
}
