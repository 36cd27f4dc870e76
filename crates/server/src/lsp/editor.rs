//! One connection's client: its folders, its environment and its buffers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use afterpass_protocol::{Caller, Error, Result};
use afterpass_session::Cancel;
use lsp_types::*;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;
use tower_lsp::{Client, jsonrpc};

use super::documents::Documents;
use super::settings::{self, Settings};
use super::table::Table;
use super::worktree::Worktree;
use crate::Server;
use crate::state::State;

/// What `afterpass lsp` says first, since the editor knows nothing of the daemon behind it.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Greeting {
    pub caller: Caller,
    /// No other folder's daemon is to be used either.
    pub no_daemon: bool,
}

pub const GREETING: &str = "afterpass/connect";

pub struct Editor {
    pub table: Table,
    pub(super) state: Arc<State>,
    pub(super) client: Client,
    /// For the threads that analyse, which have none.
    pub(super) runtime: Handle,
    pub(super) greeting: OnceLock<Greeting>,
    pub(super) settings: OnceLock<Settings>,
    pub(super) folders: Mutex<Vec<Url>>,
    pub(super) worktrees: Mutex<Vec<Arc<Worktree>>>,
    pub(super) documents: watch::Sender<Documents>,
    /// When the client is another daemon: the files that are unsaved in its editor.
    pub(super) held: Mutex<Vec<PathBuf>>,
    /// Ticks whenever a session may have ended.
    pub(super) session_ends: watch::Sender<()>,
    /// From `shutdown` on.
    pub(super) stopped: CancellationToken,
    /// From when nothing more is read.
    pub(super) closed: CancellationToken,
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
            runtime: Handle::current(),
            greeting: OnceLock::new(),
            settings: OnceLock::new(),
            folders: Mutex::default(),
            worktrees: Mutex::default(),
            documents: watch::Sender::default(),
            held: Mutex::default(),
            session_ends: watch::Sender::default(),
            stopped: CancellationToken::new(),
            closed: CancellationToken::new(),
        });
        server.state.editors.add(&editor);
        editor
    }

    pub(super) fn initialize(
        &self,
        params: &InitializeParams,
    ) -> jsonrpc::Result<InitializeResult> {
        let settings = Settings::negotiate(params)?;
        *lock(&self.folders) = settings::folders(params);
        Ok(self.settings.get_or_init(|| settings).offer())
    }

    pub(super) fn shut_down(&self) {
        self.stopped.cancel();
        self.documents.send_replace(Documents::default());
        lock(&self.worktrees).clear();
        lock(&self.held).clear();
    }

    pub fn is_shut_down(&self) -> bool {
        self.stopped.is_cancelled()
    }

    pub fn close(&self) {
        self.shut_down();
        self.closed.cancel();
    }

    pub(super) fn settings(&self) -> Settings {
        self.settings.get().copied().unwrap_or_default()
    }

    /// Who opened the connection, as far as that is known.
    pub(super) fn origin(&self) -> Option<&Caller> {
        self.greeting.get().map(|it| &it.caller).or(self.state.editors.daemon.get())
    }

    pub(super) fn env(&self) -> BTreeMap<String, String> {
        self.origin().map(|caller| caller.env.clone()).unwrap_or_default()
    }

    pub(super) fn worktrees(&self) -> Vec<Arc<Worktree>> {
        lock(&self.worktrees).clone()
    }

    /// The innermost that holds the real `path`.
    pub(super) fn worktree_of(&self, path: &Path) -> Option<Arc<Worktree>> {
        let around = self.worktrees().into_iter().filter(|it| path.starts_with(it.root()));
        around.max_by_key(|it| it.root().as_os_str().len())
    }

    pub(super) fn dirty_files(&self) -> Vec<PathBuf> {
        let documents = self.documents.borrow().clone();
        [documents.dirty(), lock(&self.held).clone()].concat()
    }

    /// Runs `task` until it ends or the editor does.
    pub(super) fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.stopped.clone().run_until_cancelled_owned(task));
    }

    /// Runs `job` on a thread of its own. Dropping the future cancels it.
    pub(super) async fn blocking<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Cancel) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let guard = crate::dispatch::CancelOnDrop(Cancel::default());
        let (cancel, (sender, result)) = (guard.0.clone(), oneshot::channel());
        self.state.spawn(move || drop(sender.send(job(&cancel))))?;
        result.await.unwrap_or_else(|_| Err(Error::internal("the analysis panicked")))
    }

    /// Some editors print a message to a terminal, and some follow its Markdown links.
    pub(super) async fn tell(&self, kind: MessageType, text: &str) {
        let text = text.replace(char::is_control, " ").replace("](", "] (");
        self.client.show_message(kind, format!("Afterpass: {text}")).await;
    }

    pub(super) async fn tell_error(&self, error: &Error) {
        self.tell(MessageType::ERROR, &format!("{}. {}", error.cause, error.remedy)).await;
    }
}
