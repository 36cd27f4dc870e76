//! A real language server, asked where names are defined.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use afterpass_index::Document;
use serde_json::{Value, json};
use url::Url;

use crate::{Result, frames};

/// A server is taken to be ready once it has reported no work for this long.
const QUIET: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(900);
/// The error codes that mean "ask again".
const INTERRUPTED: [i64; 2] = [-32801, -32802];

pub struct Server {
    process: Child,
    input: ChildStdin,
    messages: Receiver<Value>,
    root: PathBuf,
    last_id: u64,
    open_files: HashSet<String>,
    running_work: HashSet<String>,
}

impl Server {
    pub fn start(command: &[String], root: &Path, options: &Value) -> Result<Self> {
        let (program, arguments) = command
            .split_first()
            .ok_or("the saved answers do not cover the sample; name the server after `--`")?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(root).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process =
            command.spawn().map_err(|error| format!("could not start {program}: {error}"))?;
        let (input, output) = process.stdin.take().zip(process.stdout.take()).ok_or("no pipes")?;
        let (sender, messages) = channel();
        std::thread::spawn(move || frames::read(output).all(|it| sender.send(it).is_ok()));
        let (open_files, running_work) = Default::default();
        let root = root.to_owned();
        let mut server =
            Self { process, input, messages, root, last_id: 0, open_files, running_work };

        let uri = server.uri("")?;
        let capabilities = json!({
            "window": {"workDoneProgress": true},
            "textDocument": {"definition": {"linkSupport": true}},
        });
        let params = json!({
            "processId": std::process::id(),
            "rootUri": uri,
            "workspaceFolders": [{"uri": uri, "name": "sample"}],
            "capabilities": capabilities,
            "initializationOptions": options,
        });
        if let Some(error) = server.request("initialize", &params)?.get("error") {
            return Err(format!("{program} could not be initialised: {error}").into());
        }
        server.notify("initialized", json!({}))?;
        Ok(server)
    }

    /// Each as a URI and a range. An error counts as no answer.
    pub fn definitions(&mut self, document: &Document, offset: u32) -> Result<Vec<(Url, Value)>> {
        let uri = self.uri(&document.path)?;
        if self.open_files.insert(document.path.clone()) {
            let language = document.language.map_or("", |it| it.name).to_lowercase();
            let language = if language == "tsx" { "typescriptreact" } else { &language };
            let text = document.text.as_str();
            let file = json!({"uri": uri, "languageId": language, "version": 1, "text": text});
            self.notify("textDocument/didOpen", json!({"textDocument": file}))?;
            if self.open_files.len() == 1 {
                self.settle()?;
            }
        }
        let line = document.text.line_of(offset as usize);
        let before = &document.text.as_str()[document.text.line_start(line)..offset as usize];
        let position = json!({"line": line - 1, "character": before.encode_utf16().count()});
        let params = json!({"textDocument": {"uri": uri}, "position": position});
        let mut reply = self.request("textDocument/definition", &params)?;
        if reply["error"]["code"].as_i64().is_some_and(|code| INTERRUPTED.contains(&code)) {
            self.settle()?;
            reply = self.request("textDocument/definition", &params)?;
        }
        let locations = match reply["result"].take() {
            Value::Array(several) => several,
            one => vec![one],
        };
        let read = |location: &Value| {
            let uri = location.get("targetUri").or(location.get("uri"))?.as_str()?;
            let range = location.get("targetSelectionRange").or(location.get("range"))?;
            Some((Url::parse(uri).ok()?, range.clone()))
        };
        Ok(locations.iter().filter_map(read).collect())
    }

    fn uri(&self, path: &str) -> Result<String> {
        let uri = Url::from_file_path(self.root.join(path));
        Ok(uri.or(Err("the repository's path is not absolute"))?.into())
    }

    fn notify(&mut self, method: &str, params: Value) -> Result {
        frames::write(&mut self.input, json!({"method": method, "params": params}))
    }

    fn request(&mut self, method: &str, params: &Value) -> Result<Value> {
        self.last_id += 1;
        let request = json!({"id": self.last_id, "method": method, "params": params});
        frames::write(&mut self.input, request)?;
        loop {
            let message = self.receive(PATIENCE)?.ok_or(format!("{method} got no answer"))?;
            if message.get("method").is_none() && message["id"] == self.last_id {
                return Ok(message);
            }
        }
    }

    /// A server that is still loading the project answers, but wrongly.
    fn settle(&mut self) -> Result {
        let started = Instant::now();
        while self.receive(QUIET)?.is_some() || !self.running_work.is_empty() {
            if started.elapsed() > PATIENCE {
                return Err("the language server does not finish loading the project".into());
            }
        }
        Ok(())
    }

    fn receive(&mut self, patience: Duration) -> Result<Option<Value>> {
        let message = match self.messages.recv_timeout(patience) {
            Ok(message) => message,
            Err(RecvTimeoutError::Timeout) => return Ok(None),
            Err(_) => return Err("the language server has ended".into()),
        };
        let params = &message["params"];
        if message["method"] == "$/progress" {
            match params["value"]["kind"] == "end" {
                true => self.running_work.remove(&params["token"].to_string()),
                false => self.running_work.insert(params["token"].to_string()),
            };
        } else if let (Some(id), Some(_)) = (message.get("id"), message.get("method")) {
            let settings = params["items"].as_array().map(|it| vec![Value::Null; it.len()]);
            frames::write(&mut self.input, json!({"id": id, "result": settings}))?;
        }
        Ok(Some(message))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // A launcher's children would outlive a mere kill.
        let _ = self.request("shutdown", &Value::Null);
        let _ = self.notify("exit", Value::Null);
        while self.receive(QUIET).is_ok_and(|message| message.is_some()) {}
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
