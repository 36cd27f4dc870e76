//! Types into the changed files through `afterpass lsp`, and times the diagnostics.

use std::io::BufReader;
use std::path::Path;
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use super::checkout::Checkout;
use crate::{Result, frames};

struct Editor {
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

/// Milliseconds from each edit to the diagnostics that show it. The files take turns, and all
/// stay unsaved.
pub fn time_edits(checkout: &Checkout, edits: usize) -> Result<Vec<f64>> {
    let mut server =
        checkout.afterpass(&["lsp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (requests, replies) = server.stdin.take().zip(server.stdout.take()).ok_or("no pipes")?;
    let mut editor = Editor { requests, replies: BufReader::new(replies) };
    let uri = |path: &Path| format!("file://{}", path.display());
    let params = json!({"rootUri": uri(&checkout.root()), "capabilities": {}, "initializationOptions": {"debounceMs": 0}});
    editor.send(json!({"id": 1, "method": "initialize", "params": params}))?;
    editor.wait_for(|message| message["id"] == 1)?;
    editor.send(json!({"method": "initialized", "params": {}}))?;

    let mut last_lines = Vec::new();
    for path in &checkout.changed {
        let text = std::fs::read_to_string(path)?;
        last_lines.push(text.lines().count());
        let document = json!({"uri": uri(path), "languageId": checkout.language.format, "version": 0, "text": text + "\n"});
        editor.send(
            json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
        )?;
    }
    let mut delays = Vec::new();
    // The first round also waits for the watcher and the first scan.
    let warm_up = checkout.changed.len();
    for version in 1..=warm_up + edits {
        let file = version % checkout.changed.len();
        let (uri, line) = (uri(&checkout.changed[file]), last_lines[file]);
        let range = json!({"start": {"line": line, "character": 0}, "end": {"line": line + 1, "character": 0}});
        let text = checkout.language.unused.replace("{n}", &version.to_string());
        let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"range": range, "text": text}]});
        let started = Instant::now();
        editor.send(json!({"method": "textDocument/didChange", "params": params}))?;
        let published = editor
            .wait_for(|it| it["params"]["uri"] == uri && it["params"]["version"] == version)?;
        delays.push(started.elapsed().as_secs_f64() * 1000.0);
        let mut diagnostics = published["params"]["diagnostics"].as_array().into_iter().flatten();
        if !diagnostics.any(|diagnostic| diagnostic["range"]["start"]["line"] == line) {
            return Err(format!("the diagnostics of {uri} do not show edit {version}").into());
        }
    }
    drop(editor);
    server.wait()?;
    Ok(delays.split_off(warm_up))
}

impl Editor {
    fn send(&mut self, message: Value) -> Result {
        frames::write(&mut self.requests, message)
    }

    fn wait_for(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Result<Value> {
        loop {
            let message = frames::read(&mut self.replies)?;
            if is_wanted(&message) {
                return Ok(message);
            }
        }
    }
}
