//! Messages to and from an adapter. No wait is without an end.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Write;
use std::net::{Ipv4Addr, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::{Duration, Instant};

use afterpass_framing::{Inbox, frame};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::{Value, json};

use crate::Cancel;
use crate::debugging::TICK;

/// For one answer. Reading a large program's symbols takes a good part of it.
const PATIENCE: Duration = Duration::from_secs(60);
const LARGEST_MESSAGE: usize = 64 << 20;

pub(super) enum Fault {
    /// The run is over.
    Stopped,
    Silent,
    Closed,
    Garbled,
    /// With the adapter's words.
    Refused(String),
}

pub(super) struct Wire<'a> {
    input: File,
    output: File,
    own: &'a Path,
    stop: &'a Cancel,
    unread: Inbox,
    /// Messages that came while another was awaited.
    waiting: VecDeque<Value>,
    sent: u64,
}

impl<'a> Wire<'a> {
    pub fn connect(own: &'a Path, stop: &'a Cancel) -> Result<Self, Fault> {
        let began = Instant::now();
        loop {
            if let Some((input, output)) = open(own) {
                let (unread, waiting) = (Inbox::new(LARGEST_MESSAGE), VecDeque::new());
                return Ok(Self { input, output, own, stop, unread, waiting, sent: 0 });
            }
            may_wait(own, stop, Some(began))?;
            std::thread::sleep(TICK);
        }
    }

    /// Returns the request's number.
    pub fn send(&mut self, command: &str, arguments: Value) -> Result<u64, Fault> {
        self.sent += 1;
        let body = json!({"seq": self.sent, "type": "request", "command": command, "arguments": arguments});
        self.output.write_all(&frame(body.to_string().as_bytes())).map_err(|_| Fault::Closed)?;
        Ok(self.sent)
    }

    /// The body of the answer.
    pub fn ask(&mut self, command: &str, arguments: Value) -> Result<Value, Fault> {
        let number = self.send(command, arguments)?;
        body(self.expect(|message| message["request_seq"] == number)?)
    }

    pub fn expect(&mut self, is_it: impl Fn(&Value) -> bool) -> Result<Value, Fault> {
        let (began, mut seen) = (Instant::now(), 0);
        loop {
            let found = self.waiting.iter().skip(seen).position(&is_it);
            if let Some(message) = found.and_then(|at| self.waiting.remove(seen + at)) {
                return Ok(message);
            }
            seen = self.waiting.len();
            let message = self.read(Some(began))?;
            self.waiting.push_back(message);
        }
    }

    /// Waits for as long as the program runs.
    pub fn next(&mut self) -> Result<Value, Fault> {
        self.waiting.pop_front().map_or_else(|| self.read(None), Ok)
    }

    /// The events of that name which have come already.
    pub fn take_waiting(&mut self, event: &str) -> Vec<Value> {
        let (taken, others): (VecDeque<_>, _) =
            self.waiting.drain(..).partition(|it| it["event"] == event);
        self.waiting = others;
        taken.into()
    }

    fn read(&mut self, since: Option<Instant>) -> Result<Value, Fault> {
        let tick = Timespec::try_from(TICK).unwrap_or_default();
        loop {
            if let Some(message) = self.unread.pop().map_err(|_| Fault::Garbled)? {
                return serde_json::from_str(&String::from_utf8_lossy(&message))
                    .map_err(|_| Fault::Garbled);
            }
            if matches!(poll(&mut [PollFd::new(&self.input, PollFlags::IN)], Some(&tick)), Ok(1..))
            {
                if !matches!(self.unread.fill(&mut self.input), Ok(true)) {
                    return Err(Fault::Closed);
                }
                if self.stop.is_cancelled() {
                    return Err(Fault::Stopped);
                }
            } else {
                may_wait(self.own, self.stop, since)?;
            }
        }
    }
}

pub(super) fn body(mut answer: Value) -> Result<Value, Fault> {
    if answer["success"] == false {
        let words = answer["body"]["error"]["format"].as_str().or(answer["message"].as_str());
        return Err(Fault::Refused(words.unwrap_or("no reason given").trim().to_owned()));
    }
    Ok(answer["body"].take())
}

fn may_wait(own: &Path, stop: &Cancel, since: Option<Instant>) -> Result<(), Fault> {
    match since {
        _ if own.join("over").exists() => Err(Fault::Closed),
        _ if stop.is_cancelled() => Err(Fault::Stopped),
        Some(began) if began.elapsed() >= PATIENCE => Err(Fault::Silent),
        _ => Ok(()),
    }
}

/// To read from, and to write to.
fn open(own: &Path) -> Option<(File, File)> {
    // Opening a named pipe both ways never blocks.
    let pipe = |name| File::options().read(true).write(true).open(own.join(name)).ok();
    if let Some(pipes) = pipe("answers").zip(pipe("requests")) {
        return Some(pipes);
    }
    let socket: OwnedFd = match fs::read_to_string(own.join("port")) {
        Ok(port) => {
            let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse().ok()?)).ok()?;
            stream.set_nodelay(true).ok()?;
            stream.into()
        }
        Err(_) => UnixStream::connect(own.join("socket")).ok()?.into(),
    };
    Some((socket.try_clone().ok()?.into(), socket.into()))
}
