//! Every message to and from a model, a line each.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use afterpass_agent::Journal;
use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{Error, Result, Spent};
use serde_json::Value;

use crate::{Work, store};

pub const TRANSCRIPT: &str = "transcript.jsonl";

pub fn append(folder: &Path, mut entry: Value) -> Result<()> {
    store::create_private_folder(folder)?;
    entry["at"] = store::now().into();
    let path = folder.join(TRANSCRIPT);
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(format!("{entry}\n").as_bytes()))
        .map_err(|error| Error::io(format_args!("write to {}", path.display()), error))
}

/// For work without a session, which cannot be resumed and so logs no spending.
pub struct Transcript<'a> {
    pub folder: &'a Path,
    pub work: Work<'a>,
}

impl Journal for Transcript<'_> {
    fn spent(&self, _: Spent) -> Result<()> {
        Ok(())
    }

    fn transcribe(&self, entry: Value) -> Result<()> {
        append(self.folder, entry)
    }

    fn tell(&self, activity: Activity) {
        (self.work.progress)(activity);
    }
}
