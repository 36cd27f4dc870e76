//! What `initialize` settles for the rest of a connection.

use std::time::Duration;

use afterpass_protocol::{Error, ErrorKind, PROTOCOL_VERSION};
use lsp_types::*;
use serde::Deserialize;
use serde_json::json;
use tower_lsp::jsonrpc::{self, ErrorCode};

use super::positions::Encoding;
use super::{actions, commands};
use crate::connection::message;

const DEBOUNCE_MS: u32 = 150;

#[derive(Clone, Copy, Default)]
pub struct Settings {
    pub encoding: Encoding,
    pub debounce: Duration,
    pub shows_progress: bool,
    /// Whether an edit can name the version of the document that it is for.
    pub has_versioned_edits: bool,
    pub has_sidebar: bool,
    /// Whether the editor forbids running the workspace's code.
    pub is_restricted: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    protocol_version: Option<u32>,
    debounce_ms: Option<u32>,
    sidebar: Option<bool>,
    trusted: Option<bool>,
}

impl Settings {
    pub fn negotiate(params: &InitializeParams) -> jsonrpc::Result<Self> {
        // Lua, for one, cannot tell an empty object from an empty list.
        let options = params.initialization_options.as_ref().filter(|it| **it != json!([]));
        let options = options.map(Options::deserialize).transpose();
        let options = options.map_err(|error| {
            let cause = format!("initializationOptions is wrong: {error}");
            let remedy =
                "Give protocolVersion and debounceMs as whole numbers, and the rest as booleans.";
            message::coded(ErrorCode::InvalidParams, Error::new(ErrorKind::Usage, cause, remedy))
        })?;
        let options = options.unwrap_or_default();
        if let Some(version) = options.protocol_version.filter(|it| *it != PROTOCOL_VERSION) {
            let cause = format!(
                "the client speaks protocol version {version}, and Afterpass {PROTOCOL_VERSION}"
            );
            let error = Error::new(ErrorKind::Refused, cause, "Update the older of the two.");
            return Err(message::failed(error));
        }
        let ClientCapabilities { general, window, workspace, .. } = &params.capabilities;
        let encodings = general.as_ref().and_then(|it| it.position_encodings.as_deref());
        let edits = workspace.as_ref().and_then(|it| it.workspace_edit.as_ref());
        Ok(Self {
            encoding: Encoding::negotiate(encodings.unwrap_or_default()),
            debounce: Duration::from_millis(options.debounce_ms.unwrap_or(DEBOUNCE_MS).into()),
            shows_progress: window.as_ref().is_some_and(|it| it.work_done_progress == Some(true)),
            has_versioned_edits: edits.is_some_and(|it| it.document_changes == Some(true)),
            has_sidebar: options.sidebar == Some(true),
            is_restricted: options.trusted == Some(false),
        })
    }

    pub fn offer(&self) -> InitializeResult {
        let sync = TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        };
        let capabilities = ServerCapabilities {
            position_encoding: Some(self.encoding.kind()),
            text_document_sync: Some(sync.into()),
            code_action_provider: Some(CodeActionProviderCapability::Options(CodeActionOptions {
                code_action_kinds: Some(actions::KINDS.into()),
                ..Default::default()
            })),
            execute_command_provider: Some(ExecuteCommandOptions {
                commands: commands::ALL.map(String::from).into(),
                ..Default::default()
            }),
            workspace_symbol_provider: Some(OneOf::Left(true)),
            workspace: Some(WorkspaceServerCapabilities {
                workspace_folders: Some(WorkspaceFoldersServerCapabilities {
                    supported: Some(true),
                    change_notifications: Some(OneOf::Left(true)),
                }),
                file_operations: None,
            }),
            experimental: Some(
                json!({"afterpass": {"protocolVersion": PROTOCOL_VERSION, "sidebar": true}}),
            ),
            ..Default::default()
        };
        let version = Some(env!("CARGO_PKG_VERSION").into());
        InitializeResult {
            capabilities,
            server_info: Some(ServerInfo { name: "afterpass".into(), version }),
        }
    }
}

/// The folders that `initialize` names, in whichever of its three ways.
#[expect(deprecated, reason = "some clients send nothing newer")]
pub fn folders(params: &InitializeParams) -> Vec<Url> {
    let folders = params.workspace_folders.iter().flatten().map(|folder| folder.uri.clone());
    let folders: Vec<_> = folders.collect();
    if !folders.is_empty() {
        return folders;
    }
    let path = || Url::from_file_path(params.root_path.as_ref()?).ok();
    params.root_uri.clone().or_else(path).into_iter().collect()
}
