//! The method table, as an editor calls it: with defaults, and in the daemon that owns the folder.

use std::path::Path;
use std::sync::Arc;

use afterpass_protocol::methods::{Decide, Dismiss, Method, UndoDismissal};
use jsonrpsee::Methods;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::{self, ErrorCode, Response};

use super::documents;
use super::editor::{Editor, lock};
use crate::connection::message;

const CHANGE_FINDINGS: [&str; 3] = [Decide::NAME, Dismiss::NAME, UndoDismissal::NAME];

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
        if CHANGE_FINDINGS.contains(&method) {
            let editors = self.state.editors.all();
            editors.iter().flat_map(|it| it.worktrees()).for_each(|it| it.refresh());
        }
        Ok(result)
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
