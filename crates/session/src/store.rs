//! Where sessions live: `sessions/REPOSITORY/WORKTREE/TIME-ID` in the state folder.
//!
//! Folder names alone tell which session is the latest, so a damaged one is never passed over in
//! favour of an older patch.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use afterpass_protocol::methods::SessionList;
use afterpass_protocol::{
    Error, ErrorKind, FileVersions, Packet, PatchFiles, Report, Result, SessionState,
    SessionSummary,
};
use afterpass_workspace::Text;

use crate::history::History;
use crate::{Project, log, prefix};

const STALE: &str = "The evidence is stale: the files have changed since these runs. Run \
    `afterpass verify` or `afterpass clean` for the present ones.";

pub(crate) struct Stored {
    pub id: String,
    pub folder: PathBuf,
}

impl Project {
    pub fn sessions(&self, all_worktrees: bool) -> Result<SessionList> {
        let mut list = SessionList { sessions: Vec::new(), unreadable: Vec::new() };
        for stored in self.stored_sessions(all_worktrees)? {
            match History::read(&stored.folder) {
                Ok(history) => list.sessions.push(history.summary()),
                Err(error) => list.unreadable.push(error),
            }
        }
        Ok(list)
    }

    pub fn session(&self, id: Option<&str>) -> Result<SessionSummary> {
        Ok(History::read(&self.find_session(id)?.folder)?.summary())
    }

    /// The id of the newest of this worktree's sessions that is running.
    pub fn running_session(&self) -> Result<Option<String>> {
        let is_running = |stored: &Stored| {
            log::has_writer(&stored.folder)
                && History::read(&stored.folder).is_ok_and(|it| it.state == SessionState::Running)
        };
        Ok(self.stored_sessions(false)?.into_iter().find(is_running).map(|stored| stored.id))
    }

    pub fn evidence(&self, id: Option<&str>) -> Result<Packet> {
        let mut packet = History::read(&self.find_session(id)?.folder)?.packet()?;
        let Report { verification, change, not_verified, .. } = &mut packet.report;
        if let Some(verification) = verification.as_mut().filter(|it| !it.runs.is_empty())
            && self.is_stale(&change.head, &[packet.head_tree.clone(), verification.tree.clone()])
        {
            verification.stale = true;
            not_verified.insert(0, STALE.to_owned());
        }
        Ok(packet)
    }

    pub fn patch_files(&self, id: Option<&str>) -> Result<PatchFiles> {
        let history = History::read(&self.find_session(id)?.folder)?;
        let text = |name| -> Result<_> {
            Ok(history.artifact(name)?.and_then(Text::decode).map(|text| text.as_str().to_owned()))
        };
        let files = history.accepted.iter().flat_map(|accepted| &accepted.files).map(|it| {
            Ok(FileVersions {
                file: it.path.clone(),
                before: text(&it.before)?,
                after: text(&it.after)?,
            })
        });
        Ok(PatchFiles {
            files: files.collect::<Result<_>>()?,
            session: history.start.session.clone(),
        })
    }

    pub(crate) fn find_session(&self, id: Option<&str>) -> Result<Stored> {
        let Some(id) = id else {
            return self.stored_sessions(false)?.into_iter().next().ok_or_else(|| {
                let remedy = "Run `afterpass clean` to start one.";
                Error::new(ErrorKind::Usage, "this worktree has no session yet", remedy)
            });
        };
        prefix::find(self.stored_sessions(true)?, id, |stored| &stored.id)?.ok_or_else(|| {
            let cause = format!("this repository has no session `{id}`");
            Error::new(ErrorKind::Usage, cause, "`afterpass sessions` lists the ids.")
        })
    }

    /// Newest first.
    pub(crate) fn stored_sessions(&self, all_worktrees: bool) -> Result<Vec<Stored>> {
        let worktrees = if all_worktrees {
            subfolders(&self.repository_sessions())?
        } else {
            vec![self.worktree_sessions()]
        };
        let mut sessions = Vec::new();
        for worktree in worktrees {
            sessions.extend(subfolders(&worktree)?.into_iter().filter_map(|folder| {
                let id = folder.file_name()?.to_str()?.split_once('-')?.1.to_owned();
                Some(Stored { id, folder })
            }));
        }
        sessions.sort_by(|a, b| b.folder.file_name().cmp(&a.folder.file_name()));
        Ok(sessions)
    }

    /// A place for a new session. Nothing is created.
    pub(crate) fn new_session(&self) -> Stored {
        let (name, id) = new_folder_name();
        Stored { id, folder: self.worktree_sessions().join(name) }
    }

    /// The checkout, or the caller's folder in a bare repository.
    pub(crate) fn worktree(&self) -> &Path {
        self.repository.root().unwrap_or(&self.caller.cwd)
    }

    pub(crate) fn repository_sessions(&self) -> PathBuf {
        self.home.state_dir().join("sessions").join(self.repository.key())
    }

    fn worktree_sessions(&self) -> PathBuf {
        self.repository_sessions().join(self.repository.worktree_key())
    }
}

/// A name that sorts by time, and the random id that ends it.
pub fn new_folder_name() -> (String, String) {
    let time = humantime::format_rfc3339_micros(SystemTime::now()).to_string();
    let id = format!("{:08x}", fastrand::u32(..));
    (format!("{}-{id}", time.replace(['-', ':'], "")), id)
}

pub fn now() -> String {
    humantime::format_rfc3339_seconds(SystemTime::now()).to_string()
}

pub fn json(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    let json = serde_json::to_string_pretty(value).map_err(|it| Error::internal(it.to_string()))?;
    Ok((json + "\n").into_bytes())
}

/// Sessions hold source code and test output, so only their owner may look inside.
pub fn create_private_folder(folder: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .map_err(|error| Error::io(format_args!("create {}", folder.display()), error))
}

/// Without hidden ones, which are still being made.
pub fn subfolders(folder: &Path) -> Result<Vec<PathBuf>> {
    let failed = |error| Error::io(format_args!("list {}", folder.display()), error);
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.map_err(failed)?,
    };
    let mut folders = Vec::new();
    for entry in entries {
        let entry = entry.map_err(failed)?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") && entry.path().is_dir() {
            folders.push(entry.path());
        }
    }
    Ok(folders)
}
