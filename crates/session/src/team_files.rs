//! The JSON files that exist twice: a user's own, and the team's in the repository.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_workspace::{
    SETTINGS_MIB, Snapshot, decode_settings, read_at_most, write_atomically,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Project, log, store};

pub const FOLDER: &str = ".afterpass";

pub(crate) trait TeamFile:
    Default + Clone + PartialEq + Serialize + DeserializeOwned
{
    /// Of the user's folder, and of the team's file.
    const NAME: &'static str;
    const FORMAT: u64;

    fn path() -> String {
        format!("{FOLDER}/{}.json", Self::NAME)
    }

    fn committed(snapshot: &Snapshot) -> Result<Self> {
        let path = Self::path();
        let bytes = snapshot.get(&path).map(|_| snapshot.read_settings(&path)).transpose()?;
        bytes.map_or_else(|| Ok(Self::default()), |bytes| parse(&bytes, Path::new(&path)))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Whose {
    Own,
    Team,
}

impl Project {
    /// The team's is that of the working tree.
    pub(crate) fn load<T: TeamFile>(&self, whose: Whose) -> Result<T> {
        let Some(path) = self.file_of::<T>(whose) else { return Ok(T::default()) };
        match read_at_most(&path, SETTINGS_MIB) {
            Ok(bytes) => parse(&bytes, &path),
            Err(_) if !path.exists() => Ok(T::default()),
            Err(error) => Err(Error::io(format_args!("read {}", path.display()), error)),
        }
    }

    /// Each write makes a new file, so this differs also where a second one undid the first.
    pub(crate) fn last_write<T: TeamFile>(&self, whose: Whose) -> Option<(u64, SystemTime)> {
        let metadata = self.file_of::<T>(whose)?.metadata().ok()?;
        Some((metadata.ino(), metadata.modified().ok()?))
    }

    /// Writes only if `edit` has changed something.
    pub(crate) fn update<T: TeamFile, R>(
        &self,
        whose: Whose,
        edit: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<R> {
        let own = self.own_file::<T>();
        store::create_private_folder(&self.home.state_dir().join(T::NAME))?;
        // The file itself is replaced on each write, so another one carries the lock.
        let _lock = File::create(own.with_extension("lock"))
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|error| Error::io(format_args!("lock {}", own.display()), error))?;
        let before: T = self.load(whose)?;
        let mut after = before.clone();
        let result = edit(&mut after)?;
        if after != before {
            let json = store::json(&Versioned { format: T::FORMAT, content: &after })?;
            match whose {
                Whose::Own => write_atomically(&own, &json)?,
                Whose::Team => write_public(&self.team_path(&T::path())?, &json)?,
            }
        }
        Ok(result)
    }

    /// A link could lead a write out of the checkout.
    pub(crate) fn team_path(&self, path: &str) -> Result<PathBuf> {
        let root = self.repository.require_root()?;
        match [FOLDER, path].into_iter().find(|it| root.join(it).is_symlink()) {
            Some(link) => Err(Error::new(
                ErrorKind::Configuration,
                format!("{link} is a link, and Afterpass follows none"),
                "Replace it with what it points to.",
            )),
            None => Ok(root.join(path)),
        }
    }

    fn file_of<T: TeamFile>(&self, whose: Whose) -> Option<PathBuf> {
        match whose {
            Whose::Own => Some(self.own_file::<T>()),
            Whose::Team => self.repository.root().map(|root| root.join(T::path())),
        }
    }

    fn own_file<T: TeamFile>(&self) -> PathBuf {
        self.home.state_dir().join(T::NAME).join(format!("{}.json", self.repository.key()))
    }
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    format: u64,
    #[serde(flatten)]
    content: &'a T,
}

pub fn write_public(path: &Path, bytes: &[u8]) -> Result<()> {
    let is_new = !path.exists();
    write_atomically(path, bytes)?;
    let opened = is_new.then(|| fs::set_permissions(path, fs::Permissions::from_mode(0o644)));
    opened
        .transpose()
        .map(drop)
        .map_err(|it| Error::io(format_args!("write {}", path.display()), it))
}

fn parse<T: TeamFile>(bytes: &[u8], path: &Path) -> Result<T> {
    let damaged = |why: &dyn std::fmt::Display| {
        let remedy = format!("Repair the file, or delete it to forget its {}.", T::NAME);
        Error::new(ErrorKind::Io, format!("{} is damaged: {why}", path.display()), remedy)
    };
    let text =
        decode_settings(bytes).map_err(|it| damaged(&format_args!("line {it} is not UTF-8")))?;
    log::require_known_format(text.as_bytes(), T::FORMAT, path)?;
    serde_json::from_str(&text).map_err(|error| damaged(&error))
}
