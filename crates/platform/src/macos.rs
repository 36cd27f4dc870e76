//! macOS has no `/proc` and no Landlock. A run has no sandbox, and only its process group is ended.

use std::io;
use std::path::{Path, PathBuf};

use crate::{Folders, Process};

pub const FOLDERS: Folders = Folders {
    config: "Library/Application Support",
    state: "Library/Application Support",
    cache: "Library/Caches",
};
pub const NAME_IN_VS_CODE: &str = "osx";
pub const RUNNING_PROGRAM: Option<&str> = None;
pub const KILL_MARKED: &str = "";

pub fn hide_own_memory() {}

pub fn is_signal_ignored(_number: i32) -> bool {
    false
}

pub fn can_confine() -> bool {
    false
}

pub fn confine_thread(_writable: &[PathBuf], _sockets: Option<&Path>) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

impl Process {
    pub fn all() -> Option<Vec<Self>> {
        None
    }

    pub fn with_id(_id: i32) -> Option<Self> {
        None
    }

    pub fn has_variable(&self, _name: &str) -> bool {
        false
    }

    pub fn prints_to_pipe(&self, _inode: u64) -> bool {
        false
    }
}
