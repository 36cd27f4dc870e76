//! A bare JSON-RPC client of the sandbox's daemon.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::sandbox::{PATIENCE, Sandbox};

pub struct Wire {
    socket: BufReader<UnixStream>,
    caller: Value,
    last_id: u64,
    pub notifications: Vec<Value>,
}

impl Wire {
    /// Starts the daemon, unless it runs.
    pub fn to(sandbox: &Sandbox) -> Self {
        Self::at(sandbox, sandbox.json("daemon start", 0)["socket"].as_str().unwrap())
    }

    pub fn at(sandbox: &Sandbox, socket: &str) -> Self {
        let socket = UnixStream::connect(socket).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let command = sandbox.command("");
        let env = command.get_envs().filter_map(|(name, value)| name.to_str().zip(value?.to_str()));
        let caller = json!({"cwd": sandbox.path(""), "env": BTreeMap::from_iter(env)});
        Self { socket: BufReader::new(socket), caller, last_id: 0, notifications: Vec::new() }
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, mut params: Value) -> Value {
        params["caller"] = self.caller.clone();
        let mut answer = self.request(&format!("afterpass/{method}"), params);
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"].take()
    }

    /// The cause of the error.
    #[track_caller]
    pub fn refusal(&mut self, method: &str, mut params: Value) -> String {
        params["caller"] = self.caller.clone();
        let answer = self.request(&format!("afterpass/{method}"), params);
        answer["error"]["data"]["cause"].as_str().expect("an error").to_owned()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        loop {
            match self.receive() {
                message if message["method"].is_null() => return message,
                message => self.notifications.push(message),
            }
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Waits for word of a session's end, and gives the latest packet.
    pub fn packet(&mut self) -> Value {
        let is_end = |message: &Value| message["params"]["state"] == "finished";
        while !self.notifications.iter().any(is_end) {
            let message = self.receive();
            self.notifications.push(message);
        }
        self.notifications.retain(|message| !is_end(message));
        self.call("getEvidence", json!({}))
    }

    fn send(&mut self, message: &Value) {
        let body = message.to_string();
        write!(self.socket.get_mut(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(self.socket.read_line(&mut header).unwrap(), 0, "the daemon hung up");
        }
        let mut body =
            vec![0; header.trim_start_matches("Content-Length:").trim().parse().unwrap()];
        self.socket.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }
}
