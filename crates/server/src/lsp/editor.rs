//! What one connection's client has told: its folders, its environment and its buffers.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use lsp_types::*;
use serde_json::{Value, from_value, json};
use tokio_util::sync::CancellationToken;
use tower_lsp::{Client, jsonrpc};

use super::documents::{self, Documents};
use super::settings::{self, Settings};
use super::table::Table;
use crate::Server;
use crate::state::State;

pub struct Editor {
    pub table: Table,
    state: Arc<State>,
    client: Client,
    settings: OnceLock<Settings>,
    folders: Mutex<Vec<Url>>,
    documents: Mutex<Documents>,
    stopped: CancellationToken,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Editor {
    pub fn new(server: &Server, client: Client) -> Arc<Self> {
        let editor = Arc::new(Self {
            table: Table((*server.table).clone()),
            state: Arc::clone(&server.state),
            client,
            settings: OnceLock::new(),
            folders: Mutex::default(),
            documents: Mutex::default(),
            stopped: CancellationToken::new(),
        });
        server.state.editors.add(&editor);
        editor
    }

    pub fn initialize(&self, params: &InitializeParams) -> jsonrpc::Result<InitializeResult> {
        let settings = Settings::negotiate(params)?;
        *lock(&self.folders) = settings::folders(params);
        Ok(self.settings.get_or_init(|| settings).offer())
    }

    pub async fn notice(&self, method: &str, params: Value) {
        if let Err(error) = self.take_notice(method, params) {
            let message = format!("wrong parameters for {method}: {error}");
            self.client.log_message(MessageType::ERROR, message).await;
        }
    }

    fn take_notice(&self, method: &str, params: Value) -> serde_json::Result<()> {
        let Some(settings) = self.settings.get() else { return Ok(()) };
        let mut documents = lock(&self.documents);
        let uri = || from_value::<Url>(params["textDocument"]["uri"].clone());
        match method {
            "textDocument/didOpen" => documents.open(from_value(params["textDocument"].clone())?),
            "textDocument/didChange" => documents.change(from_value(params)?, settings.encoding),
            "textDocument/didSave" => documents.save(&uri()?),
            "textDocument/didClose" => documents.close(&uri()?),
            _ => {}
        }
        Ok(())
    }

    pub async fn call_table(&self, method: &str, mut params: Value) -> jsonrpc::Result<Value> {
        let cwd = lock(&self.folders).iter().find_map(documents::real_path);
        if let (Some(cwd), Some(params)) = (cwd, params.as_object_mut()) {
            let env = self.state.editors.daemon.get().map(|caller| caller.env.clone());
            params.entry("caller").or_insert(json!({"cwd": cwd, "env": env.unwrap_or_default()}));
        }
        self.table.call(method, params).await
    }

    pub fn dirty_files(&self) -> Vec<PathBuf> {
        let documents = lock(&self.documents).clone();
        documents.dirty()
    }

    pub fn shut_down(&self) {
        self.stopped.cancel();
    }

    pub fn is_shut_down(&self) -> bool {
        self.stopped.is_cancelled()
    }

    pub fn close(&self) {
        self.shut_down();
        *lock(&self.documents) = Documents::default();
    }
}
