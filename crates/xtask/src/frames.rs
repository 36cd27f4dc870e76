//! JSON-RPC messages as a language server frames them.

use std::io::{Read, Write};

use afterpass_framing::{Inbox, frame};
use serde_json::Value;

use crate::Result;

pub fn write(output: &mut impl Write, mut message: Value) -> Result {
    message["jsonrpc"] = "2.0".into();
    Ok(output.write_all(&frame(message.to_string().as_bytes()))?)
}

/// They end with the stream, or at what is no message.
pub fn read(mut input: impl Read) -> impl Iterator<Item = Value> {
    let mut inbox = Inbox::new(usize::MAX);
    std::iter::from_fn(move || serde_json::from_slice(&inbox.receive(&mut input).ok()??).ok())
}
