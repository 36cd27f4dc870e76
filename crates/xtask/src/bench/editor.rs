//! Types into the changed files through `afterpass lsp`, and times the diagnostics.

use std::path::Path;
use std::process::{ChildStdin, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use super::checkout::Checkout;
use crate::{Result, frames};

/// The server ends when this is dropped.
pub struct Editor<'a> {
    checkout: &'a Checkout,
    requests: ChildStdin,
    replies: Box<dyn Iterator<Item = Value>>,
    last_lines: Vec<usize>,
    version: usize,
}

fn uri(path: &Path) -> String {
    format!("file://{}", path.display())
}

impl<'a> Editor<'a> {
    pub fn open(checkout: &'a Checkout) -> Result<Self> {
        let mut server =
            checkout.afterpass(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (requests, replies) =
            server.stdin.take().zip(server.stdout.take()).ok_or("no pipes")?;
        let replies = Box::new(frames::read(replies));
        let mut editor = Self { checkout, requests, replies, last_lines: Vec::new(), version: 0 };
        let params = json!({"rootUri": uri(&checkout.root()), "capabilities": {}, "initializationOptions": {"debounceMs": 0}});
        editor.send(json!({"id": 1, "method": "initialize", "params": params}))?;
        editor.wait_for(|message| message["id"] == 1)?;
        editor.send(json!({"method": "initialized", "params": {}}))?;
        for path in &checkout.changed {
            let text = std::fs::read_to_string(path)?;
            editor.last_lines.push(text.lines().count());
            let document = json!({"uri": uri(path), "languageId": checkout.language.format, "version": 0, "text": text + "\n"});
            let params = json!({"textDocument": document});
            editor.send(json!({"method": "textDocument/didOpen", "params": params}))?;
        }
        // The first round also waits for the watcher and the first scan.
        for _ in &checkout.changed {
            editor.edit()?;
        }
        Ok(editor)
    }

    /// Milliseconds to the diagnostics that show it. The files take turns, and stay unsaved.
    pub fn edit(&mut self) -> Result<f64> {
        self.version += 1;
        let (version, file) = (self.version, self.version % self.last_lines.len());
        let (uri, line) = (uri(&self.checkout.changed[file]), self.last_lines[file]);
        let range = json!({"start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}});
        let text = self.checkout.language.unused.replace("{n}", &version.to_string());
        let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"range": range, "text": text}]});
        let started = Instant::now();
        self.send(json!({"method": "textDocument/didChange", "params": params}))?;
        let published =
            self.wait_for(|it| it["params"]["uri"] == uri && it["params"]["version"] == version)?;
        let delay = started.elapsed().as_secs_f64() * 1000.0;
        let mut diagnostics = published["params"]["diagnostics"].as_array().into_iter().flatten();
        if !diagnostics.any(|diagnostic| diagnostic["range"]["start"]["line"] == line) {
            return Err(format!("the diagnostics of {uri} do not show edit {version}").into());
        }
        Ok(delay)
    }

    fn send(&mut self, message: Value) -> Result {
        frames::write(&mut self.requests, message)
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        Ok(self.replies.find(is_wanted).ok_or("the language server has ended")?)
    }
}
