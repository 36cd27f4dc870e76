//! The stored reports of `review` and `gate`: `reviews/REPOSITORY/TIME-ID` in the state folder.

use std::path::{Path, PathBuf};

use afterpass_protocol::{
    Error, ErrorKind, GateDecision, GateRoute, Result, Reviewed, Rounds, SCHEMA_VERSION,
};
use afterpass_workspace::{REPORT_MIB, decode_settings, read_at_most, write_atomically};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Project, store};

pub const REPORT: &str = "report.json";
pub const DECISION: &str = "decision.json";

/// The keys that only the gate's report has are absent from a review's.
#[derive(Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub reviewed: Reviewed,
    pub route: Option<GateRoute>,
    #[serde(default)]
    pub red: bool,
    #[serde(default)]
    pub rounds: Rounds,
}

/// A place for a report and its transcript.
pub struct Shelf {
    pub id: String,
    pub started_at: String,
    pub folder: PathBuf,
}

impl Shelf {
    pub fn keep(&self, report: &impl Serialize) -> Result<()> {
        store::create_private_folder(&self.folder)?;
        write_atomically(&self.folder.join(REPORT), &store::json(report)?)
    }
}

impl Project {
    /// Nothing is created.
    pub(crate) fn new_shelf(&self) -> Shelf {
        let (name, id) = store::new_folder_name();
        Shelf { id, started_at: store::now(), folder: self.records_folder().join(name) }
    }

    /// Newest first, and without those whose work never ended.
    pub(crate) fn record_folders(&self) -> Result<Vec<PathBuf>> {
        let mut folders = store::subfolders(&self.records_folder())?;
        folders.retain(|folder| folder.join(REPORT).exists());
        folders.sort_by(|a, b| b.cmp(a));
        Ok(folders)
    }

    fn records_folder(&self) -> PathBuf {
        self.home.state_dir().join("reviews").join(self.repository.key())
    }
}

pub fn in_folder(folder: &Path) -> Result<Record> {
    read(&folder.join(REPORT))
}

pub fn read(file: &Path) -> Result<Record> {
    let record: Record = parse(file, "report of `review` or `gate`")?;
    if record.reviewed.report.schema_version > SCHEMA_VERSION {
        let cause = format!("{} was written by a newer Afterpass", file.display());
        return Err(Error::new(ErrorKind::Refused, cause, "Upgrade to read it."));
    }
    Ok(record)
}

pub fn decision(folder: &Path) -> Result<Option<GateDecision>> {
    let file = Some(folder.join(DECISION)).filter(|file| file.exists());
    file.map(|file| parse(&file, "decision")).transpose()
}

fn parse<T: DeserializeOwned>(file: &Path, what: &str) -> Result<T> {
    let wrong = |why: &dyn std::fmt::Display| {
        let cause = format!("{} is no {what}: {why}", file.display());
        Error::new(ErrorKind::Usage, cause, "Name a file that Afterpass wrote, as JSON.")
    };
    let bytes = read_at_most(file, REPORT_MIB).map_err(|error| wrong(&error))?;
    let text = decode_settings(&bytes).map_err(|_| wrong(&"it is not UTF-8"))?;
    serde_json::from_str(&text).map_err(|error| wrong(&error))
}
