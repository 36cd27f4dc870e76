//! Standard LSP, as a translation of the method table and the live index.
//!
//! It never knows how anything is analysed, or what is allowed.

mod actions;
mod commands;
mod diagnostics;
mod documents;
mod editor;
mod notices;
mod positions;
mod progress;
mod registry;
mod relay;
mod sessions;
mod settings;
mod sidebar;
mod symbols;
mod table;
mod view;
mod worktree;

use std::sync::Arc;

use lsp_types::*;
use serde_json::Value;
use tower_lsp::jsonrpc::Result;
use tower_lsp::{LanguageServer, async_trait};

pub(crate) use self::editor::Editor;
pub(crate) use self::registry::Editors;
pub use self::relay::{Ending, relay};

/// The requests of standard LSP. Notifications go to `Editor::notice`, which keeps their order.
pub(crate) struct Backend(pub Arc<Editor>);

#[async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        self.0.initialize(&params)
    }

    async fn shutdown(&self) -> Result<()> {
        self.0.shut_down();
        Ok(())
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        actions::offer(&self.0, params).await.map(Some)
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        commands::execute(&self.0, params).await.map(Some)
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<Vec<SymbolInformation>>> {
        symbols::search(&self.0, &params.query).await.map(Some)
    }
}
