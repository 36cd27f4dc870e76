//! Workspace symbols, from the live index of each worktree.

use std::sync::Arc;

use afterpass_protocol::{Symbol, SymbolKind as Kind};
use lsp_types::{SymbolInformation, SymbolKind};
use tower_lsp::jsonrpc;

use super::editor::Editor;
use super::view::View;
use crate::connection::message;

/// A worktree that cannot be read fails the request only if no other has a match.
pub async fn search(editor: &Editor, query: &str) -> jsonrpc::Result<Vec<SymbolInformation>> {
    let (mut found, mut failure) = (Vec::new(), None);
    for worktree in editor.worktrees() {
        let mut view = View::now(editor, &worktree);
        let (live, query) = (Arc::clone(&worktree.live), query.to_owned());
        let symbols = editor.blocking(move |cancel| {
            // Unlike a diagnostic, an answer is not corrected when the watcher catches up.
            live.invalidate();
            let symbols = live.symbols(&query, &view.buffers(), cancel)?;
            Ok(symbols.into_iter().map(|symbol| information(&mut view, symbol)).collect::<Vec<_>>())
        });
        match symbols.await {
            Ok(symbols) => found.extend(symbols),
            Err(error) => failure = Some(error),
        }
    }
    failure.filter(|_| found.is_empty()).map(message::failed).map_or(Ok(found), Err)
}

#[expect(deprecated, reason = "the struct cannot be built without that field")]
fn information(view: &mut View, symbol: Symbol) -> SymbolInformation {
    SymbolInformation {
        location: view.location(&symbol.file, symbol.line, symbol.column, symbol.end_column),
        name: symbol.name,
        kind: match symbol.kind {
            Kind::Function => SymbolKind::FUNCTION,
            Kind::Method => SymbolKind::METHOD,
            Kind::Type => SymbolKind::CLASS,
            Kind::Value | Kind::Parameter | Kind::Local => SymbolKind::VARIABLE,
            Kind::Module => SymbolKind::MODULE,
        },
        container_name: symbol.container,
        tags: None,
        deprecated: None,
    }
}
