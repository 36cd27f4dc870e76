//! Standard LSP, as a translation of the method table and the live index.
//!
//! It never knows how anything is analysed, or what is allowed.

mod documents;
mod editor;
mod positions;
mod registry;
mod settings;
mod table;

use std::sync::Arc;

use lsp_types::*;
use tower_lsp::jsonrpc::Result;
use tower_lsp::{LanguageServer, async_trait};

pub use self::editor::Editor;
pub use self::registry::Editors;

/// The requests of standard LSP. Notifications go to `Editor::notice`, which keeps their order.
pub struct Backend(pub Arc<Editor>);

#[async_trait]
impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        self.0.initialize(&params)
    }

    async fn shutdown(&self) -> Result<()> {
        self.0.shut_down();
        Ok(())
    }
}
