//! The Language Server Protocol's framing: headers, an empty line, and `Content-Length` bytes.

use std::{fmt, io};

use afterpass_protocol::{Error, ErrorKind};
use tokio_util::bytes::{Buf, BytesMut};
use tokio_util::codec::Decoder;

/// The largest message that a client may send.
pub const MESSAGE_BYTES: usize = 32 << 20;
const HEADER_BYTES: usize = 4096;
const HEADER_END: &[u8] = b"\r\n\r\n";

/// Yields each message's body. After a fault, the bytes that caused it are still in the buffer.
pub struct Frames;

/// After any of these, nobody can tell where the next message starts.
#[derive(Debug)]
pub enum Fault {
    Header(&'static str),
    Oversized,
    Io(io::Error),
}

pub fn frame(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

impl Decoder for Frames {
    type Item = BytesMut;
    type Error = Fault;

    fn decode(&mut self, bytes: &mut BytesMut) -> Result<Option<BytesMut>, Fault> {
        let start = &bytes[..bytes.len().min(HEADER_BYTES)];
        let end = start.windows(HEADER_END.len()).position(|window| window == HEADER_END);
        let header = &start[..end.unwrap_or(start.len())];
        // Without these two, a client that sends bare JSON or bare line feeds would wait for ever.
        if header.first().is_some_and(|byte| !byte.is_ascii_alphabetic()) {
            return Err(Fault::Header("it does not start with a header"));
        }
        if header.windows(2).any(|pair| pair[1] == b'\n' && pair[0] != b'\r') {
            return Err(Fault::Header("a header does not end with CR LF"));
        }
        let Some(end) = end else {
            let is_endless = start.len() == HEADER_BYTES;
            return if is_endless { Err(Fault::Header("its headers never end")) } else { Ok(None) };
        };
        let (length, body) = (content_length(header)?, end + HEADER_END.len());
        if bytes.len() < body + length {
            return Ok(None);
        }
        bytes.advance(body);
        Ok(Some(bytes.split_to(length)))
    }

    /// Half a message is dropped with its sender.
    fn decode_eof(&mut self, bytes: &mut BytesMut) -> Result<Option<BytesMut>, Fault> {
        self.decode(bytes)
    }
}

fn content_length(header: &[u8]) -> Result<usize, Fault> {
    let mut lengths = Vec::new();
    let header = String::from_utf8_lossy(header);
    for line in header.lines() {
        let (name, value) = line.split_once(':').ok_or(Fault::Header("a header has no colon"))?;
        if name.eq_ignore_ascii_case("content-length") {
            lengths.push(value.trim());
        }
    }
    let [length] = lengths[..] else {
        return Err(Fault::Header("it needs exactly one Content-Length"));
    };
    if length.is_empty() || !length.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Fault::Header("its Content-Length is not a number"));
    }
    length.parse().ok().filter(|length| *length <= MESSAGE_BYTES).ok_or(Fault::Oversized)
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header(why) => write!(formatter, "a message is not framed: {why}"),
            Self::Oversized => {
                write!(formatter, "a message is over the limit of {} MiB", MESSAGE_BYTES >> 20)
            }
            Self::Io(error) => write!(formatter, "could not read a message: {error}"),
        }
    }
}

impl From<&Fault> for Error {
    fn from(fault: &Fault) -> Self {
        let remedy = match fault {
            Fault::Header(_) => {
                "Connect again, and start each message with `Content-Length: N` and CR LF twice."
            }
            Fault::Oversized => "Connect again, and send less at once.",
            Fault::Io(_) => "Connect again.",
        };
        Self::new(ErrorKind::Usage, fault.to_string(), remedy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::connection::message::{self, Incoming};

    #[test]
    fn messages_may_arrive_a_byte_at_a_time() {
        let typed = b"content-type: a/b; charset=utf-8\r\ncontent-length:2\r\n\r\n{}";
        let (mut buffer, mut bodies) = (BytesMut::new(), Vec::new());
        for byte in [&frame("\"é\"\n".as_bytes())[..], typed].concat() {
            buffer.extend([byte]);
            bodies.extend(Frames.decode(&mut buffer).unwrap());
        }
        assert_eq!(bodies, ["\"é\"\n", "{}"]);
    }

    #[test]
    fn faults_are_found_without_waiting_for_more() {
        let endless = "a".repeat(HEADER_BYTES);
        for (bytes, why) in [
            ("{", "does not start"),
            ("Content-Length: 2\n", "CR LF"),
            ("Content-Length: -1\r\n\r\n", "not a number"),
            ("Other: 1\r\n\r\n", "exactly one"),
            ("Content-Length: 1\r\nContent-Length: 2\r\n\r\n", "exactly one"),
            ("Content-Length: 99999999999999999999999\r\n\r\n", "32 MiB"),
            (&endless, "never end"),
        ] {
            let fault = Frames.decode(&mut bytes.into()).unwrap_err().to_string();
            assert!(fault.contains(why), "{bytes:?}: {fault}");
        }
    }

    #[test]
    fn a_damaged_stream_gives_the_same_messages_however_it_is_cut() {
        let bodies = [
            r#"{"jsonrpc":"2.0","id":1,"method":"a","params":["\ud83d é"]}"#,
            r#"{"id":2,"result":null}"#,
        ];
        let stream = String::from_utf8(bodies.map(|it| frame(it.as_bytes())).concat()).unwrap();
        afterpass_fuzzing::fuzz(&[(String::new(), stream)], 300, |_, text| {
            let in_chunks_of = |length: usize| {
                let (mut buffer, mut bodies) = (BytesMut::new(), Vec::new());
                for chunk in text.as_bytes().chunks(length) {
                    buffer.extend(chunk);
                    bodies.extend(std::iter::from_fn(|| Frames.decode(&mut buffer).ok()?));
                }
                bodies
            };
            let bodies = in_chunks_of(1);
            assert_eq!(bodies, in_chunks_of(usize::MAX));
            for body in bodies.iter().map(|it| &it[..]).chain(text.split("\r\n").map(str::as_bytes))
            {
                if let Incoming::Invalid(answer) = message::parse(body) {
                    assert!(answer.is_error());
                }
            }
        });
    }
}
