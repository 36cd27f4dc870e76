//! What the connections of one server know of each other.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use afterpass_protocol::Caller;

use super::editor::{Editor, lock};
use crate::Server;
use crate::state::State;

#[derive(Default)]
pub struct Editors {
    attached: Mutex<Vec<Weak<Editor>>>,
    pub(super) daemon: OnceLock<Caller>,
}

impl Editors {
    pub(super) fn add(&self, editor: &Arc<Editor>) {
        let mut attached = lock(&self.attached);
        attached.retain(|editor| editor.strong_count() > 0);
        attached.push(Arc::downgrade(editor));
    }

    pub(super) fn all(&self) -> Vec<Arc<Editor>> {
        lock(&self.attached).iter().filter_map(Weak::upgrade).collect()
    }
}

impl State {
    /// The real paths of the files that some attached editor has changed and not saved.
    pub fn dirty_files(&self) -> Vec<PathBuf> {
        self.editors.all().iter().flat_map(|editor| editor.dirty_files()).collect()
    }
}

impl Server {
    /// Makes this the daemon of the worktree whose root is `caller.cwd`. An editor that connects
    /// to the socket and names no environment gets the caller's.
    pub(crate) fn own_worktree(&self, caller: Caller) {
        self.state.editors.daemon.get_or_init(|| caller);
    }
}
