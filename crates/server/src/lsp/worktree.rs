//! The worktrees behind an editor's workspace folders. Several folders may share one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use afterpass_protocol::{Caller, Error, ErrorKind, FolderSkipped, Result};
use lsp_types::{MessageType, Url};
use serde_json::json;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::diagnostics::{self, Analysis};
use super::editor::{Editor, lock};
use super::notices::UNSAVED_FILES;
use super::sidebar::{self, Feed};
use super::{documents, sessions};
use crate::Client;
use crate::live::Live;

pub struct Worktree {
    pub live: Arc<Live>,
    /// At the root.
    pub caller: Caller,
    pub folders: Mutex<Vec<Folder>>,
    /// Only while nothing on disk is known to have changed since.
    pub analysis: Mutex<Option<Arc<Analysis>>>,
    pub refreshed: Notify,
    pub feed: Feed,
    pub removed: CancellationToken,
    /// Set where this process is not the worktree's daemon. The client is made on demand.
    daemon: Option<tokio::sync::Mutex<Option<Arc<Client>>>>,
    /// The task that publishes its diagnostics and its sidebar. It clears them as it ends.
    publisher: Mutex<Option<tokio::task::JoinHandle<Option<()>>>>,
}

#[derive(Clone, PartialEq)]
pub struct Folder {
    /// As the editor names it, perhaps through a symlink.
    pub spelled: PathBuf,
    pub real: PathBuf,
}

/// Brings the editor's worktrees in line with its folders, or with `fallback` if it has none.
pub async fn open_folders(editor: &Arc<Editor>, fallback: Option<Url>) {
    let mut uris = lock(&editor.folders).clone();
    if uris.is_empty() {
        uris.extend(fallback);
    }
    let mut wanted: BTreeMap<PathBuf, (Arc<Live>, Vec<Folder>)> = BTreeMap::new();
    for uri in uris {
        match open_folder(editor, &uri).await {
            Ok((live, folder)) => {
                wanted.entry(live.root().to_owned()).or_insert((live, Vec::new())).1.push(folder);
            }
            // Editors start a server in all sorts of folders.
            Err(error) if matches!(error.kind, ErrorKind::Repository | ErrorKind::Usage) => {
                let message = format!("{uri} is not checked: {error}. {}", error.remedy);
                editor.client.log_message(MessageType::INFO, message).await;
                sidebar::skip(editor, FolderSkipped { folder: uri.into(), error }).await;
            }
            Err(error) => editor.tell_error(&error).await,
        }
    }
    for worktree in editor.worktrees() {
        let Some((_, folders)) = wanted.remove(worktree.root()) else {
            worktree.remove(editor).await;
            continue;
        };
        *lock(&worktree.folders) = folders;
        worktree.refresh();
    }
    for (live, folders) in wanted.into_values() {
        Worktree::add(editor, live, folders).await;
    }
}

async fn open_folder(editor: &Editor, uri: &Url) -> Result<(Arc<Live>, Folder)> {
    let (Ok(spelled), Some(real)) = (uri.to_file_path(), documents::real_path(uri)) else {
        let remedy = "Open a folder of the machine that Afterpass runs on.";
        return Err(Error::new(ErrorKind::Usage, "it is not a local folder", remedy));
    };
    let (state, caller) =
        (Arc::clone(&editor.state), Caller { cwd: real.clone(), env: editor.env() });
    let live = editor.blocking(move |_| state.live(&caller)).await?;
    if live.root().to_str().is_none() {
        return Err(Error::new(ErrorKind::Usage, "its path is not UTF-8", "Rename the folder."));
    }
    Ok((live, Folder { spelled, real }))
}

impl Worktree {
    async fn add(editor: &Arc<Editor>, live: Arc<Live>, folders: Vec<Folder>) {
        let caller = Caller { cwd: live.root().to_owned(), env: editor.env() };
        // Settled once, so that a session is never looked for in a process that did not start it.
        let is_own = editor.greeting.get().is_some_and(|greeting| greeting.no_daemon)
            || editor.state.editors.daemon.get().is_some_and(|own| own.cwd == live.root())
            || Client::of_daemon(&caller).await.is_err();
        let worktree = Arc::new(Self {
            caller,
            live,
            folders: Mutex::new(folders),
            analysis: Mutex::default(),
            refreshed: Notify::new(),
            feed: Feed::default(),
            removed: editor.stopped.child_token(),
            daemon: (!is_own).then(Default::default),
            publisher: Mutex::default(),
        });
        lock(&editor.worktrees).push(Arc::clone(&worktree));
        // Now, so that a session in a terminal shows before the editor has asked for anything.
        worktree.other_daemon(editor).await;
        let diagnosing = diagnostics::publish(Arc::clone(editor), Arc::clone(&worktree));
        let showing = sidebar::publish(Arc::clone(editor), Arc::clone(&worktree));
        let publishing = async { tokio::join!(diagnosing, showing).0 };
        let publisher = tokio::spawn(editor.stopped.clone().run_until_cancelled_owned(publishing));
        *lock(&worktree.publisher) = Some(publisher);
    }

    async fn remove(self: &Arc<Self>, editor: &Editor) {
        lock(&editor.worktrees).retain(|other| !Arc::ptr_eq(other, self));
        self.removed.cancel();
        // Awaited, or its clearing could come after the diagnostics of the folder added again.
        let publisher = lock(&self.publisher).take();
        if let Some(publisher) = publisher {
            publisher.await.ok();
        }
    }

    pub fn root(&self) -> &Path {
        self.live.root()
    }

    /// For a change that the watcher cannot see, or may not have seen yet.
    pub fn refresh(&self) {
        self.live.invalidate();
        *lock(&self.analysis) = None;
        self.refreshed.notify_one();
        self.feed.session_may_have_changed();
    }

    /// The daemon that runs this worktree's sessions, unless this process does.
    pub async fn other_daemon(self: &Arc<Self>, editor: &Arc<Editor>) -> Option<Arc<Client>> {
        let mut attached = self.daemon.as_ref()?.lock().await;
        if attached.is_none() {
            let client = Arc::new(Client::of_daemon(&self.caller).await.ok()?);
            let (editor, worktree, daemon) =
                (Arc::clone(editor), Arc::clone(self), Arc::clone(&client));
            let notifications = client.subscribe().into_receiver();
            tokio::spawn(self.removed.clone().run_until_cancelled_owned(async move {
                tokio::select! {
                    () = sessions::follow(&editor, notifications, Some(&worktree)) => {}
                    () = worktree.report_unsaved(&editor, &daemon) => {}
                }
                if let Some(attached) = &worktree.daemon {
                    *attached.lock().await = None;
                }
                editor.session_ends.send_replace(());
                worktree.feed.session_may_have_changed();
            }));
            *attached = Some(client);
        }
        attached.clone()
    }

    async fn report_unsaved(&self, editor: &Editor, daemon: &Client) {
        let (mut documents, mut reported) = (editor.documents.subscribe(), Vec::new());
        loop {
            let files = documents.borrow_and_update().within(self.root());
            let files = files.dirty();
            if files != reported {
                daemon.notify(UNSAVED_FILES, json!({"files": files}));
                reported = files;
            }
            if documents.changed().await.is_err() {
                return;
            }
        }
    }
}
