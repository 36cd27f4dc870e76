//! A server's streams, each on a thread, so that none can hold up the one who waits for an answer.

use std::io::{BufRead, BufReader, Read, Write};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread;

use afterpass_framing::{Fault, Inbox, frame};
use serde_json::Value;

use crate::process::Streams;
use crate::results::shorten;

const LARGEST_MESSAGE: usize = 64 << 20;
const LONGEST_LINE: u64 = 4096;
/// A server that says more while nobody listens has to wait.
const BACKLOG: usize = 1024;

pub(super) enum Event {
    Message(Value),
    /// A line of standard error.
    Said(String),
    /// What stood where a message should. Nothing can be read after it.
    Garbled(String),
}

/// The threads end with the server, or with these two.
pub(super) fn attach(streams: Streams) -> (Sender<Value>, Receiver<Event>) {
    let Streams { mut input, mut output, errors } = streams;
    let (outgoing, queued) = channel::<Value>();
    thread::spawn(move || {
        queued.iter().try_for_each(|it| input.write_all(&frame(it.to_string().as_bytes())))
    });
    let (messages, incoming) = sync_channel(BACKLOG);
    let lines = messages.clone();
    thread::spawn(move || {
        let mut inbox = Inbox::new(LARGEST_MESSAGE);
        while let Some(event) = read_message(&mut inbox, &mut output) {
            let is_last = matches!(event, Event::Garbled(_));
            if messages.send(event).is_err() || is_last {
                break;
            }
        }
    });
    thread::spawn(move || {
        let mut errors = BufReader::new(errors);
        while read_line(&mut errors).is_some_and(|line| lines.send(Event::Said(line)).is_ok()) {}
    });
    (outgoing, incoming)
}

fn read_line(from: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    from.take(LONGEST_LINE).read_until(b'\n', &mut line).ok().filter(|&length| length > 0)?;
    Some(String::from_utf8_lossy(&line).trim_end().to_owned())
}

/// `None` at the end of the stream.
fn read_message(inbox: &mut Inbox, from: &mut impl Read) -> Option<Event> {
    let body = match inbox.receive(from) {
        Ok(body) => body?,
        Err(Fault::Io(_)) => return None,
        Err(_) => return read_line(&mut inbox.unread()).map(Event::Garbled),
    };
    Some(match serde_json::from_slice(&body) {
        Ok(message @ Value::Object(_)) => Event::Message(message),
        _ => Event::Garbled(shorten(&String::from_utf8_lossy(&body), LONGEST_LINE as usize)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(bytes: &str) -> Option<String> {
        read_message(&mut Inbox::new(LARGEST_MESSAGE), &mut bytes.as_bytes()).map(|event| {
            match event {
                Event::Message(message) => message.to_string(),
                Event::Said(line) | Event::Garbled(line) => format!("garbled: {line}"),
            }
        })
    }

    #[test]
    fn only_a_whole_framed_object_is_a_message() {
        for (bytes, expected) in [
            ("content-length:10\r\nContent-Type: a\r\n\r\n{\"a\":\"é\"}", Some("{\"a\":\"é\"}")),
            ("Content-Length: 9\r\n\r\n{}", None),
            ("Content-Length: 2\r\n\r\n[]", Some("garbled: []")),
            ("Content-Length: 999999999999\r\n\r\n", Some("garbled: Content-Length: 999999999999")),
            ("usage: serve\n", Some("garbled: usage: serve")),
        ] {
            assert_eq!(first(bytes).as_deref(), expected, "{bytes}");
        }
    }
}
