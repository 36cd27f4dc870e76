//! The method table, as an editor calls it: with defaults, and in the daemon that owns the folder.

use std::path::Path;
use std::sync::Arc;

use afterpass_protocol::methods::{
    Decide, Dismiss, Method, ResumeSession, SetEditScope, StartSession, UndoDismissal, Verify,
};
use afterpass_protocol::{ApproveCommand, Error, ErrorKind, Gate, Replay};
use jsonrpsee::Methods;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{self, ErrorCode, Response};

use super::documents;
use super::editor::{Editor, lock};
use crate::connection::message;

const CHANGE_FINDINGS: [&str; 3] = [Decide::NAME, Dismiss::NAME, UndoDismissal::NAME];
const RUN_CODE: [&str; 6] = [
    StartSession::NAME,
    ResumeSession::NAME,
    ApproveCommand::NAME,
    Verify::NAME,
    Replay::NAME,
    Gate::NAME,
];

pub struct Table(pub Methods);

impl Table {
    pub fn has(&self, method: &str) -> bool {
        self.0.method(method).is_some()
    }

    async fn call(&self, method: &str, params: Value) -> serde_json::Result<Response> {
        // The table takes fewer kinds of id than a client may use.
        let request = json!({"jsonrpc": "2.0", "id": 0, "method": method, "params": params});
        self.0.raw_json_request(&request.to_string(), 1).await?.0.get().parse()
    }
}

impl Editor {
    pub async fn call_table(
        self: &Arc<Self>,
        method: &str,
        mut params: Value,
    ) -> jsonrpc::Result<Value> {
        self.complete_caller(&mut params);
        if self.settings().is_restricted && RUN_CODE.contains(&method) {
            let cause = "this would run the code of a workspace that is not trusted";
            return Err(message::failed(Error::new(ErrorKind::Refused, cause, "Trust it first.")));
        }
        let is_edit = ["add", "remove"].iter().any(|key| params[key].get(0).is_some());
        let cwd = params["caller"]["cwd"].as_str().map(Path::new);
        // It would be taken from the server's own folder.
        if let Some(cwd) = cwd.filter(|cwd| cwd.is_relative()) {
            let cause = format!("caller.cwd is `{}`, which is not an absolute path", cwd.display());
            return Err(message::malformed(ErrorCode::InvalidParams, cause));
        }
        let daemon = match cwd.and_then(|cwd| self.worktree_of(&cwd.canonicalize().ok()?)) {
            Some(worktree) => worktree.other_daemon(self).await,
            None => None,
        };
        let response = match daemon {
            Some(daemon) => {
                serde_json::from_value(daemon.ask(method, params).await.map_err(message::failed)?)
            }
            None => self.table.call(method, params).await,
        };
        let result = response.map_err(|_| jsonrpc::Error::internal_error())?.into_parts().1?;
        let worktrees = || self.state.editors.all().into_iter().flat_map(|it| it.worktrees());
        if CHANGE_FINDINGS.contains(&method) {
            worktrees().for_each(|it| it.refresh());
        } else if method == SetEditScope::NAME && is_edit || method == ApproveCommand::NAME {
            worktrees().for_each(|it| it.feed.session_may_have_changed());
        }
        Ok(result)
    }

    pub(super) async fn ask<M: Method>(self: &Arc<Self>, request: M) -> jsonrpc::Result<M::Result> {
        let result = self.call_table(M::NAME, json!(request)).await?;
        serde_json::from_value(result).map_err(|_| jsonrpc::Error::internal_error())
    }

    /// A request may leave out its caller, or either part of it. A `null` is left out too.
    fn complete_caller(&self, params: &mut Value) {
        let Some(params) = params.as_object_mut() else { return };
        params.retain(|_, value| !value.is_null());
        let Some(caller) = params.entry("caller").or_insert(json!({})).as_object_mut() else {
            return;
        };
        let folders = Vec::from_iter(lock(&self.folders).iter().filter_map(documents::real_path));
        let folder = folders.iter().find(|it| self.worktree_of(it).is_some()).or(folders.first());
        let cwd = folder.or_else(|| Some(&self.origin()?.cwd));
        if let Some(cwd) = cwd.and_then(|cwd| cwd.to_str()) {
            caller.entry("cwd").or_insert(cwd.into());
        }
        caller.entry("env").or_insert_with(|| json!(self.env()));
    }
}
