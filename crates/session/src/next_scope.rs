//! The scope that a worktree's next session starts with. It is a file, so it outlives the daemon.

use std::fs::{self, File};
use std::io::ErrorKind::NotFound;
use std::path::PathBuf;

use afterpass_protocol::{EditScope, Error, ErrorKind, Result};
use afterpass_workspace::write_atomically;

use crate::{Project, scope, store};

impl Project {
    /// As with `--scope`, a first entry takes the place of the files of the change, unless those are kept.
    pub fn edit_next_scope(
        &self,
        add: &[String],
        remove: &[String],
        keeps: bool,
    ) -> Result<EditScope> {
        if add.is_empty() && remove.is_empty() {
            return self.next_scope();
        }
        let _lock = self.lock_next_scope()?;
        let old = self.next_scope()?;
        let mut next = scope::edited(&old, add, remove)?;
        next.changed_files =
            next.entries.is_empty() || old.changed_files && (keeps || !old.entries.is_empty());
        let bytes = serde_json::to_vec(&next).map_err(|it| Error::internal(it.to_string()))?;
        write_atomically(&self.next_scope_file(), &bytes).map(|()| next)
    }

    pub(crate) fn next_scope(&self) -> Result<EditScope> {
        let file = self.next_scope_file();
        match fs::read(&file) {
            Err(error) if error.kind() == NotFound => Ok(scope::of(&[])),
            Err(error) => Err(Error::io(format_args!("read {}", file.display()), error)),
            // To guess would be to widen a scope that someone has narrowed.
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| {
                let cause = format!("{} is damaged: {error}", file.display());
                Error::new(ErrorKind::Io, cause, "Delete it, and set the edit scope again.")
            }),
        }
    }

    /// One that was edited again meanwhile is kept.
    pub(crate) fn use_up_next_scope(&self, used: &EditScope) -> Result<()> {
        let file = self.next_scope_file();
        if !file.exists() {
            return Ok(());
        }
        let _lock = self.lock_next_scope()?;
        if self.next_scope()? == *used {
            // If it stays, the next session has the same scope, and shows it.
            fs::remove_file(file).ok();
        }
        Ok(())
    }

    fn lock_next_scope(&self) -> Result<File> {
        let folder = self.home.state_dir().join("scopes");
        store::create_private_folder(&folder)?;
        let locked = File::create(folder.join("lock")).and_then(|it| it.lock().map(|()| it));
        locked.map_err(|error| Error::io(format_args!("lock {}", folder.display()), error))
    }

    fn next_scope_file(&self) -> PathBuf {
        self.home.state_dir().join(format!("scopes/{}.json", self.repository.worktree_key()))
    }
}
