//! A client's stream as messages, within the size that the daemon accepts.

use afterpass_framing::{Fault, first_body};
use afterpass_protocol::{Error, ErrorKind};
use tokio_util::bytes::{Buf, BytesMut};
use tokio_util::codec::Decoder;

/// The largest message that a client may send.
pub const MESSAGE_BYTES: usize = 32 << 20;

/// Yields each message's body. After a fault, the bytes that caused it are still in the buffer.
pub struct Frames {
    limit: usize,
}

impl Frames {
    pub const OF_CLIENT: Self = Self { limit: MESSAGE_BYTES };
    /// Unlike a request, an answer may have any size.
    pub const OF_DAEMON: Self = Self { limit: usize::MAX };
}

impl Decoder for Frames {
    type Item = BytesMut;
    type Error = Fault;

    fn decode(&mut self, bytes: &mut BytesMut) -> Result<Option<BytesMut>, Fault> {
        Ok(first_body(bytes, self.limit)?.map(|body| {
            bytes.advance(body.start);
            bytes.split_to(body.len())
        }))
    }

    /// Half a message is dropped with its sender.
    fn decode_eof(&mut self, bytes: &mut BytesMut) -> Result<Option<BytesMut>, Fault> {
        self.decode(bytes)
    }
}

pub fn refusal(fault: &Fault) -> Error {
    let remedy = match fault {
        Fault::Header(_) => {
            "Connect again, and start each message with `Content-Length: N` and CR LF twice."
        }
        Fault::Oversized { .. } => "Connect again, and send less at once.",
        Fault::Io(_) => "Connect again.",
    };
    Error::new(ErrorKind::Usage, fault.to_string(), remedy)
}

#[cfg(test)]
mod tests {
    use crate::connection::message::{self, Incoming};

    #[test]
    fn a_damaged_message_is_taken_or_answered_with_an_error() {
        let bodies = [
            r#"{"jsonrpc":"2.0","id":1,"method":"a","params":["\ud83d é"]}"#,
            r#"{"id":2,"result":null}"#,
        ];
        afterpass_fuzzing::fuzz(&bodies.map(|it| (String::new(), it.into())), 300, |_, text| {
            if let Incoming::Invalid(answer) = message::parse(text.as_bytes()) {
                assert!(answer.is_error());
            }
        });
    }
}
