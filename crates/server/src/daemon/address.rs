//! The files of one daemon, named after its worktree and the build that serves it.

use std::fs::{self, DirBuilder, Metadata, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::net::SocketAddr;
use std::path::{Path, PathBuf};

use afterpass_protocol::{Caller, Error, ErrorKind, Result};
use afterpass_workspace::{Home, Repository};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// How programs and files are found. An address shows in the process list, so it holds no others.
const PLACES: &[&str] = &[
    "PATH",
    "HOME",
    "TMPDIR",
    "AFTERPASS_HOME",
    "AFTERPASS_LANGUAGE_SERVERS",
    "AFTERPASS_WATCH",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Address {
    /// The daemon is of no use once this is gone.
    pub repository: PathBuf,
    pub socket: PathBuf,
    pub lock: PathBuf,
    pub log: PathBuf,
    /// At the worktree's root. It stands in for an editor on the socket that names no environment.
    pub caller: Caller,
}

impl Address {
    /// Creates nothing.
    pub fn of(caller: &Caller) -> Result<Self> {
        let repository = Repository::discover(caller)?;
        let folder = resolved(&Home::locate(caller)?.state_dir()).join("daemons");
        let build = program()?.1;
        let mut hash = Sha256::new();
        hash.update(folder.as_os_str().as_encoded_bytes());
        hash.update(repository.worktree_key());
        // A home folder may be shared by machines, which cannot reach each other's sockets.
        hash.update(rustix::system::uname().nodename().to_bytes());
        hash.update(format!("{:?}", (build.len(), build.mtime(), build.mtime_nsec())));
        let name =
            format!("{}-{:.12}", env!("CARGO_PKG_VERSION"), format!("{:x}", hash.finalize()));

        let mut socket = folder.join(format!("{name}.sock"));
        if SocketAddr::from_pathname(&socket).is_err() {
            // Not TMPDIR, on which an editor and a terminal may disagree.
            socket = format!("/tmp/afterpass-{}/{name}.sock", own_user()).into();
        }
        let root = repository.root().unwrap_or(&caller.cwd);
        let dot_git = Some(root.join(".git")).filter(|path| path.exists());
        let mut env = caller.env.clone();
        env.retain(|name, _| PLACES.contains(&name.as_str()));
        if let Some(home) = env.get_mut("AFTERPASS_HOME").filter(|home| !home.is_empty()) {
            *home = caller.cwd.join(&home).to_string_lossy().into_owned();
        }
        Ok(Self {
            caller: Caller { cwd: root.to_owned(), env },
            repository: dot_git.unwrap_or_else(|| root.to_owned()),
            socket,
            lock: folder.join(format!("{name}.lock")),
            log: folder.join(format!("{name}.log")),
        })
    }

    pub fn make_folders(&self) -> Result<()> {
        let mut folders = [&self.lock, &self.socket].into_iter().filter_map(|file| file.parent());
        folders.try_for_each(|folder| make_private(folder, own_user()))
    }
}

pub fn own_user() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// Tells a file from another that later takes its name.
pub fn identity(file: &Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

/// A path that runs this very build, and the facts of its file.
pub fn program() -> Result<(PathBuf, Metadata)> {
    let failed = |error| Error::io("find the running program", error);
    let path = std::env::current_exe().map_err(failed)?;
    let own = afterpass_platform::RUNNING_PROGRAM.map_or(path.clone(), PathBuf::from);
    match (fs::metadata(&path), fs::metadata(&own)) {
        (Ok(named), Ok(running)) if identity(&named) == identity(&running) => Ok((path, named)),
        (_, Ok(running)) => Ok((own, running)),
        (named, Err(_)) => Ok((path, named.map_err(failed)?)),
    }
}

/// Without links, so that two spellings of one home give one daemon. It need not exist yet.
fn resolved(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Ok(real), _) => real,
        (Err(_), Some((parent, name))) => resolved(parent).join(name),
        (Err(_), None) => path.to_owned(),
    }
}

fn make_private(folder: &Path, user: u32) -> Result<()> {
    let failed = |error| Error::io(format_args!("create {}", folder.display()), error);
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(failed)?;
    let found = fs::symlink_metadata(folder).map_err(failed)?;
    if !found.is_dir() || found.uid() != user {
        let problem = if found.is_dir() { "belongs to another user" } else { "is a link" };
        return Err(Error::new(
            ErrorKind::Refused,
            format!("the daemon's folder {} {problem}", folder.display()),
            "Remove it, or set AFTERPASS_HOME to a folder of your own with a short path.",
        ));
    }
    if found.mode() & 0o077 != 0 {
        fs::set_permissions(folder, Permissions::from_mode(0o700)).map_err(failed)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_made_private_and_one_of_another_user_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
        let refusal = make_private(folder.path(), own_user() + 1).unwrap_err();
        assert!(refusal.cause.contains("belongs to another user"));
        make_private(folder.path(), own_user()).unwrap();
        assert_eq!(fs::metadata(folder.path()).unwrap().mode() & 0o777, 0o700);
    }
}
