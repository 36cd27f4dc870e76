//! JSON-RPC with one server, within a time limit, and what the server says unasked.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::wire::{self, Event};
use crate::Cancel;
use crate::process::{Ending, Resident, Streams};
use crate::results::{pattern, plain};

const TICK: Duration = Duration::from_millis(20);
/// For the last words of a server that has ended, and for one that is asked to end.
const FAREWELL: Duration = Duration::from_millis(500);
const KEPT_LINES: usize = 500;
/// `ContentModified` and `ServerCancelled`, which both mean "ask again".
const INTERRUPTED: [i64; 2] = [-32801, -32802];
const METHOD_NOT_FOUND: i64 = -32601;

#[derive(Clone, Debug)]
pub(super) enum Fault {
    Unstartable(String),
    /// With its most telling line of standard error.
    Ended(Ending, Option<String>),
    Garbled(String),
    /// It answered with this error.
    Refused(String),
    /// It published nothing about this file.
    Ignored(String),
    TimedOut,
    Cancelled,
}

pub(super) type Answer<T> = Result<T, Fault>;

pub(super) struct Connection {
    outgoing: Sender<Value>,
    incoming: Receiver<Event>,
    process: Resident,
    cancel: Cancel,
    /// What `workspace/configuration` is answered from.
    settings: Value,
    last_id: u64,
    pub stop_at: Instant,
    pub heard: Heard,
}

#[derive(Default)]
pub(super) struct Heard {
    /// By URI: the version of the file, if the server tells it, and its diagnostics.
    pub published: HashMap<String, (Option<i64>, Value)>,
    /// The methods that it offered after `initialize`.
    pub registered: HashSet<String>,
    /// The tokens of the work that it has begun and not ended.
    pub work: HashSet<String>,
    /// Whether its own kind of status says that the project is loaded.
    pub is_loaded: bool,
    /// Why it could not load the project.
    pub trouble: Option<String>,
    /// Its log and its standard error.
    pub lines: VecDeque<String>,
    last_complaint: Option<String>,
}

impl Connection {
    pub fn new(
        (process, streams): (Resident, Streams),
        settings: Value,
        cancel: Cancel,
        stop_at: Instant,
    ) -> Self {
        let (outgoing, incoming) = wire::attach(streams);
        let heard = Heard::default();
        Self { outgoing, incoming, process, cancel, settings, last_id: 0, stop_at, heard }
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    pub fn request(&mut self, method: &str, params: &Value) -> Answer<Value> {
        loop {
            self.last_id += 1;
            self.send(json!({"id": self.last_id, "method": method, "params": params}));
            let mut reply = loop {
                let is_reply = |it: &Value| it.get("method").is_none();
                match self.listen()?.filter(is_reply) {
                    Some(reply) if reply["id"] == self.last_id => break reply,
                    _ => {}
                }
            };
            match reply["error"]["code"].as_i64() {
                None => return Ok(reply["result"].take()),
                Some(code) if INTERRUPTED.contains(&code) => {
                    let again = Instant::now() + 5 * TICK;
                    self.wait_until(|_, _| Instant::now() >= again)?;
                }
                Some(_) => return Err(Fault::Refused(text(&reply["error"]["message"]).into())),
            }
        }
    }

    /// `holds` is also told how long the server has neither worked nor published anything.
    pub fn wait_until(&mut self, holds: impl Fn(&Heard, Duration) -> bool) -> Answer<()> {
        let mut quiet_since = Instant::now();
        while !holds(&self.heard, quiet_since.elapsed()) {
            let message = self.listen()?.unwrap_or_default();
            if !self.heard.work.is_empty() || message["method"] == "textDocument/publishDiagnostics"
            {
                quiet_since = Instant::now();
            }
        }
        Ok(())
    }

    /// Lets it put its caches in order. Dropping the connection ends it in any case.
    pub fn take_leave(&mut self) {
        self.stop_at = Instant::now() + FAREWELL;
        if self.request("shutdown", &Value::Null).is_ok() {
            self.notify("exit", Value::Null);
            self.wait_until(|_, _| false).ok();
        }
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        if let Some(fields) = message.as_object_mut() {
            fields.retain(|key, value| key != "params" || !value.is_null());
        }
        // If it no longer reads, the wait for its answer says why.
        self.outgoing.send(message).ok();
    }

    /// The next message, if one comes in a moment.
    fn listen(&mut self) -> Answer<Option<Value>> {
        if self.cancel.is_cancelled() {
            return Err(Fault::Cancelled);
        }
        if Instant::now() >= self.stop_at {
            return Err(Fault::TimedOut);
        }
        match self.incoming.recv_timeout(TICK) {
            Ok(Event::Message(message)) => {
                self.take_in(&message);
                return Ok(Some(message));
            }
            Ok(Event::Said(line)) => self.heard.complain(&line),
            Ok(Event::Garbled(what)) => return Err(Fault::Garbled(what)),
            Err(silence) => match self.process.ending() {
                Some(ending) => return Err(Fault::Ended(ending, self.last_words())),
                None if silence == RecvTimeoutError::Disconnected => std::thread::sleep(TICK),
                None => {}
            },
        }
        Ok(None)
    }

    fn last_words(&mut self) -> Option<String> {
        let over = Instant::now() + FAREWELL;
        while let Some(left) = over.checked_duration_since(Instant::now())
            && let Ok(event) = self.incoming.recv_timeout(left)
        {
            if let Event::Said(line) = event {
                self.heard.complain(&line);
            }
        }
        self.heard.last_complaint.take()
    }

    fn take_in(&mut self, message: &Value) {
        let (heard, params) = (&mut self.heard, &message["params"]);
        let mut result = Value::Null;
        match text(&message["method"]) {
            "" => return,
            "textDocument/publishDiagnostics" => {
                let found = (params["version"].as_i64(), params["diagnostics"].clone());
                heard.published.insert(text(&params["uri"]).to_owned(), found);
            }
            "$/progress" => match (text(&params["value"]["kind"]), params["token"].to_string()) {
                ("begin", token) => drop(heard.work.insert(token)),
                ("end", token) => drop(heard.work.remove(&token)),
                _ => {}
            },
            "window/logMessage" | "window/showMessage" | "window/showMessageRequest" => {
                text(&params["message"]).lines().for_each(|line| heard.note(line));
            }
            // rust-analyzer's.
            "experimental/serverStatus" => {
                heard.is_loaded = params["quiescent"] == true;
                heard.trouble =
                    (params["health"] == "error").then(|| text(&params["message"]).to_owned());
            }
            // jdtls's.
            "language/status" => match text(&params["type"]) {
                "ServiceReady" => heard.is_loaded = true,
                "Error" => heard.trouble = Some(text(&params["message"]).to_owned()),
                _ => {}
            },
            "client/registerCapability" => {
                let methods = list(&params["registrations"]).iter().map(|it| text(&it["method"]));
                heard.registered.extend(methods.map(str::to_owned));
            }
            "workspace/configuration" => {
                let section = |item: &Value| {
                    let keys = text(&item["section"]).split('.').filter(|key| !key.is_empty());
                    keys.fold(&self.settings, |table, key| &table[key]).clone()
                };
                result = list(&params["items"]).iter().map(section).collect();
            }
            "client/unregisterCapability"
            | "window/workDoneProgress/create"
            | "workspace/diagnostic/refresh" => {}
            // Such as `workspace/applyEdit`: no server gets to edit anything.
            method => {
                if let Some(id) = message.get("id") {
                    let error = json!({"code": METHOD_NOT_FOUND, "message": method});
                    self.send(json!({"id": id, "error": error}));
                }
                return;
            }
        }
        if let Some(id) = message.get("id") {
            self.send(json!({"id": id, "result": result}));
        }
    }
}

impl Heard {
    fn note(&mut self, line: &str) {
        if self.lines.len() == KEPT_LINES {
            self.lines.pop_front();
        }
        self.lines.push_back(plain(line).to_string());
    }

    /// The rest of a stack trace says less than the line that names the error.
    fn complain(&mut self, line: &str) {
        self.note(line);
        let tells = |it: &str| pattern!(r"(?i)(error|exception|panic|fatal)\w*:").is_match(it);
        if tells(line) || !line.is_empty() && !self.last_complaint.as_deref().is_some_and(tells) {
            self.last_complaint = Some(plain(line).trim().to_owned());
        }
    }
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
