//! The client's notifications, taken strictly in the order that they were sent.

use std::sync::Arc;

use lsp_types::*;
use serde::Deserialize;
use serde_json::Value;

use super::editor::{Editor, GREETING, Greeting, lock};
use super::{documents, sessions, worktree};

/// From an editor's daemon to that of another of its folders, which must not write these files.
pub const UNSAVED_FILES: &str = "afterpass/unsavedFiles";

impl Editor {
    pub async fn notice(self: &Arc<Self>, method: &str, params: Value) {
        if let Err(error) = self.take_notice(method, &params).await {
            let message = format!("wrong parameters for {method}: {error}");
            self.client.log_message(MessageType::ERROR, message).await;
        }
    }

    async fn take_notice(self: &Arc<Self>, method: &str, params: &Value) -> serde_json::Result<()> {
        let uri = || Url::deserialize(&params["textDocument"]["uri"]);
        match method {
            _ if self.is_shut_down() => {}
            GREETING => drop(self.greeting.set(Greeting::deserialize(params)?)),
            UNSAVED_FILES => *lock(&self.held) = Vec::deserialize(&params["files"])?,
            _ if self.settings.get().is_none() => {}
            "initialized" => {
                sessions::follow_own(self);
                let origin = self.origin().and_then(|it| Url::from_file_path(&it.cwd).ok());
                worktree::open_folders(self, origin).await;
            }
            "workspace/didChangeWorkspaceFolders" => {
                let event = WorkspaceFoldersChangeEvent::deserialize(&params["event"])?;
                lock(&self.folders).retain(|uri| event.removed.iter().all(|it| it.uri != *uri));
                lock(&self.folders).extend(event.added.into_iter().map(|folder| folder.uri));
                worktree::open_folders(self, None).await;
            }
            "textDocument/didOpen" => {
                let item = TextDocumentItem::deserialize(&params["textDocument"])?;
                self.documents.send_modify(|documents| documents.open(item));
            }
            "textDocument/didChange" => {
                let (uri, encoding) = (uri()?, self.settings().encoding);
                // Once a change is missed, the buffer is unknown, and the disk is the better guess.
                let forget = |_: &_| self.documents.send_modify(|documents| documents.close(&uri));
                let change =
                    DidChangeTextDocumentParams::deserialize(params).inspect_err(forget)?;
                self.documents.send_modify(|documents| documents.change(change, encoding));
            }
            "textDocument/didSave" => {
                let uri = uri()?;
                self.documents.send_modify(|documents| documents.save(&uri));
                if let Some(worktree) =
                    documents::real_path(&uri).and_then(|it| self.worktree_of(&it))
                {
                    worktree.refresh();
                }
            }
            "textDocument/didClose" => {
                let uri = uri()?;
                self.documents.send_modify(|documents| documents.close(&uri));
            }
            "window/workDoneProgress/cancel" => {
                sessions::cancel(self, ProgressToken::deserialize(&params["token"])?);
            }
            _ => {}
        }
        Ok(())
    }
}
