//! The commands behind the code actions. Each is one call of the method table.

use std::sync::Arc;

use afterpass_protocol::methods::{Dismiss, Method, SetEditScope, StartSession};
use afterpass_protocol::{Act, Error, ErrorKind};
use lsp_types::{ExecuteCommandParams, MessageType, Range, Url};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc;

use super::editor::Editor;
use super::view::View;
use super::{documents, sessions, sidebar};
use crate::connection::message;

pub const CLEAN_SELECTION: &str = "afterpass.cleanSelection";
pub const ADD_TO_EDIT_SCOPE: &str = "afterpass.addToEditScope";
pub const DISMISS: &str = "afterpass.dismiss";
const ACT: &str = "afterpass.act";
pub const ALL: [&str; 4] = [CLEAN_SELECTION, ADD_TO_EDIT_SCOPE, DISMISS, ACT];

#[derive(Deserialize)]
struct Argument {
    uri: Url,
    range: Option<Range>,
    finding: Option<String>,
    reason: Option<String>,
}

pub async fn execute(editor: &Arc<Editor>, params: ExecuteCommandParams) -> jsonrpc::Result<Value> {
    let (name, wrong) = (params.command.as_str(), jsonrpc::Error::invalid_params::<String>);
    if !ALL.contains(&name) {
        return Err(wrong(format!("there is no command {name}, only {}", ALL.join(", "))));
    }
    let argument = params.arguments.first().unwrap_or(&Value::Null);
    if name == ACT {
        let act = Act::deserialize(argument).map_err(|error| wrong(error.to_string()))?;
        return Ok(json!(sidebar::act(editor, act).await?));
    }
    let argument = Argument::deserialize(argument);
    let Argument { uri, range, finding, reason } =
        argument.map_err(|error| wrong(error.to_string()))?;

    let outside = || {
        let cause = format!("{uri} is in no repository of this workspace");
        message::failed(Error::new(ErrorKind::Usage, cause, "Add its folder to the workspace."))
    };
    let path = documents::real_path(&uri).ok_or_else(outside)?;
    let worktree = editor.worktree_of(&path).ok_or_else(outside)?;
    let (mut view, caller) = (View::now(editor, &worktree), &worktree.caller);
    let file = view.file(&path).ok_or_else(outside)?;
    let is_dirty = view.documents.dirty().contains(&path);
    // The table reads the disk, where the buffer's lines and findings may be others.
    let unsaved = || {
        let cause = format!("{file} has unsaved changes: save it first");
        message::failed(Error::new(ErrorKind::Refused, cause, "Save the file, then try again."))
    };

    if name == DISMISS {
        let finding = finding.ok_or_else(|| wrong("missing field `finding`".into()))?;
        let params = json!({"caller": caller, "finding": finding, "reason": reason});
        let is_unknown = |error: &jsonrpc::Error| {
            error.data.as_ref().is_some_and(|data| data["kind"] == json!(ErrorKind::Usage))
        };
        let dismissal = editor.call_table(Dismiss::NAME, params).await;
        return dismissal
            .map_err(|error| if is_dirty && is_unknown(&error) { unsaved() } else { error });
    }
    let range = range.ok_or_else(|| wrong("missing field `range`".into()))?;
    if is_dirty {
        return Err(unsaved());
    }
    let (first, last) = view.lines(&file).selected(range);
    let selection = format!("{file}:{first}-{last}");
    if name == ADD_TO_EDIT_SCOPE {
        let params = json!({"caller": caller, "add": [selection], "remove": []});
        let scope = editor.call_table(SetEditScope::NAME, params).await?;
        editor.tell(MessageType::INFO, &format!("{selection} is now in the edit scope.")).await;
        return Ok(scope);
    }
    let params = json!({"caller": caller, "settings": {"scope": [selection]}});
    let started = editor.call_table(StartSession::NAME, params).await?;
    sessions::announce(editor, caller, &started["session"]);
    Ok(started)
}
