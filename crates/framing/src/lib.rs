//! The framing that LSP and DAP share: headers, an empty line, and `Content-Length` bytes.
//!
//! It never knows what a message says.

use std::io::{self, Read};
use std::ops::Range;
use std::{error, fmt};

const HEADER_BYTES: usize = 4096;
const HEADER_END: &[u8] = b"\r\n\r\n";

/// After any of these, nobody can tell where the next message starts.
#[derive(Debug)]
pub enum Fault {
    Header(&'static str),
    Oversized { limit: usize },
    Io(io::Error),
}

/// The bytes of a peer that are not yet a whole message.
pub struct Inbox {
    unread: Vec<u8>,
    limit: usize,
}

pub fn frame(body: &[u8]) -> Vec<u8> {
    [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

/// Where the first message's body lies; `None` until all of it is there.
pub fn first_body(bytes: &[u8], limit: usize) -> Result<Option<Range<usize>>, Fault> {
    let start = &bytes[..bytes.len().min(HEADER_BYTES)];
    let end = start.windows(HEADER_END.len()).position(|window| window == HEADER_END);
    let header = &start[..end.unwrap_or(start.len())];
    // Without these two, a peer that sends bare JSON or bare line feeds would wait for ever.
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
    let (length, body) = (content_length(header, limit)?, end + HEADER_END.len());
    Ok((bytes.len() - body >= length).then(|| body..body + length))
}

fn content_length(header: &[u8], limit: usize) -> Result<usize, Fault> {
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
    length.parse().ok().filter(|length| *length <= limit).ok_or(Fault::Oversized { limit })
}

impl Inbox {
    /// `limit` is for one body, in bytes.
    pub fn new(limit: usize) -> Self {
        Self { unread: Vec::new(), limit }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.unread.extend_from_slice(bytes);
    }

    /// The next body, if it is whole. Some servers end a message with a line break, which is skipped.
    pub fn pop(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        self.unread.drain(..self.unread.len() - self.unread.trim_ascii_start().len());
        let body = first_body(&self.unread, self.limit)?;
        Ok(body.map(|body| {
            let bytes = self.unread[body.clone()].to_vec();
            self.unread.drain(..body.end);
            bytes
        }))
    }

    /// Reads once. False at the end of the stream.
    pub fn fill(&mut self, from: &mut impl Read) -> io::Result<bool> {
        let mut buffer = [0; 16 << 10];
        let length = match from.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(true),
            other => other?,
        };
        self.push(&buffer[..length]);
        Ok(length > 0)
    }

    /// Blocks until a body is whole. `None` at the end of the stream.
    pub fn receive(&mut self, from: &mut impl Read) -> Result<Option<Vec<u8>>, Fault> {
        loop {
            let body = self.pop()?;
            if body.is_some() || !self.fill(from)? {
                return Ok(body);
            }
        }
    }

    /// After a fault, it starts with what caused it.
    pub fn unread(&self) -> &[u8] {
        &self.unread
    }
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
            Self::Oversized { limit } => {
                write!(formatter, "a message is over the limit of {} MiB", limit >> 20)
            }
            Self::Io(error) => write!(formatter, "could not read a message: {error}"),
        }
    }
}

impl error::Error for Fault {}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: usize = 32 << 20;

    fn in_chunks_of(length: usize, stream: &[u8]) -> Vec<Vec<u8>> {
        let (mut inbox, mut bodies) = (Inbox::new(LIMIT), Vec::new());
        for chunk in stream.chunks(length) {
            inbox.push(chunk);
            bodies.extend(std::iter::from_fn(|| inbox.pop().ok()?));
        }
        bodies
    }

    #[test]
    fn messages_may_arrive_a_byte_at_a_time_and_with_line_breaks_between() {
        let typed = b"\r\ncontent-type: a/b; charset=utf-8\r\ncontent-length:2\r\n\r\n{}";
        let stream = [&frame("\"é\"\n".as_bytes())[..], typed].concat();
        assert_eq!(in_chunks_of(1, &stream), ["\"é\"\n".as_bytes(), b"{}"]);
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
            let fault = first_body(bytes.as_bytes(), LIMIT).unwrap_err().to_string();
            assert!(fault.contains(why), "{bytes:?}: {fault}");
        }
    }

    #[test]
    fn the_largest_length_waits_where_there_is_no_limit() {
        let header = format!("Content-Length: {}\r\n\r\n{{}}", usize::MAX);
        assert_eq!(first_body(header.as_bytes(), usize::MAX).unwrap(), None);
    }

    #[test]
    fn a_damaged_stream_gives_the_same_messages_however_it_is_cut() {
        let bodies = [r#"{"id":1,"method":"a","params":["é"]}"#, r#"{"id":2,"result":null}"#];
        let stream = String::from_utf8(bodies.map(|it| frame(it.as_bytes())).concat()).unwrap();
        afterpass_fuzzing::fuzz(&[(String::new(), stream)], 300, |_, text| {
            assert_eq!(in_chunks_of(1, text.as_bytes()), in_chunks_of(usize::MAX, text.as_bytes()));
        });
    }
}
