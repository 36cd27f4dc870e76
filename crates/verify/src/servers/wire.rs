//! A server's streams, each on a thread, so that none can hold up the one who waits for an answer.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{Receiver, Sender, channel, sync_channel};
use std::thread;

use serde_json::Value;

use crate::process::Streams;
use crate::results::shorten;

const LARGEST_MESSAGE: u64 = 64 << 20;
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
    let Streams { mut input, output, errors } = streams;
    let (outgoing, queued) = channel::<Value>();
    thread::spawn(move || {
        queued.iter().map(|message| message.to_string()).try_for_each(|body| {
            input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
        })
    });
    let (messages, incoming) = sync_channel(BACKLOG);
    let lines = messages.clone();
    thread::spawn(move || {
        let mut output = BufReader::new(output);
        while let Some(event) = read_message(&mut output) {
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
fn read_message(from: &mut impl BufRead) -> Option<Event> {
    let mut length = None;
    let length = loop {
        let line = read_line(from)?;
        match (line.split_once(':'), length) {
            (None, Some(length)) if line.is_empty() => break length,
            (None, None) if line.is_empty() => {}
            (Some((name, value)), _) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().ok().filter(|&it| it <= LARGEST_MESSAGE);
                if length.is_none() {
                    return Some(Event::Garbled(line));
                }
            }
            (Some((name, _)), _) if name.eq_ignore_ascii_case("content-type") => {}
            _ => return Some(Event::Garbled(line)),
        }
    };
    let mut body = Vec::new();
    io::copy(&mut from.take(length), &mut body).ok().filter(|&read| read == length)?;
    Some(match serde_json::from_slice(&body) {
        Ok(message @ Value::Object(_)) => Event::Message(message),
        _ => Event::Garbled(shorten(&String::from_utf8_lossy(&body), LONGEST_LINE as usize)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(bytes: &str) -> Option<String> {
        read_message(&mut bytes.as_bytes()).map(|event| match event {
            Event::Message(message) => message.to_string(),
            Event::Said(line) | Event::Garbled(line) => format!("garbled: {line}"),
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

    #[test]
    fn a_damaged_stream_ends_or_gives_only_objects() {
        let stream = "Content-Type: a\r\nContent-Length: 8\r\n\r\n{\"id\":1}".repeat(3);
        afterpass_fuzzing::fuzz(&[(String::new(), stream)], 300, |_, text| {
            let mut rest = text.as_bytes();
            for event in std::iter::from_fn(|| read_message(&mut rest)) {
                assert!(matches!(event, Event::Message(Value::Object(_)) | Event::Garbled(_)));
            }
            assert!(rest.is_empty());
        });
    }
}
