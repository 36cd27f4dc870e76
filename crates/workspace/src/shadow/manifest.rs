//! What was written to a copy, and when.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use afterpass_protocol::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::disk::Stamp;
use crate::snapshot::Item;
use crate::{Entry, write_atomically};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    /// `None` from before a write until after it, so that a kill leaves no file unaccounted for.
    files: BTreeMap<String, Option<Written>>,
    /// The second in which a version that is now gone was written, until that second is over.
    recent: BTreeMap<String, i64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Written {
    pub entry: Entry,
    pub stamp: Stamp,
}

impl Manifest {
    /// `None` if it is missing or damaged.
    pub fn load(path: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_vec(self).map_err(|error| Error::internal(error.to_string()))?;
        write_atomically(path, &json)
    }

    /// Forgets, and returns, the paths that are no longer wanted.
    pub fn retire(&mut self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let retired: Vec<_> = self.files.extract_if(.., |path, _| !is_wanted(path)).collect();
        for (path, written) in &retired {
            self.recent.extend(written.as_ref().map(|it| (path.clone(), it.stamp.modified.0)));
        }
        retired.into_iter().map(|(path, _)| path).collect()
    }

    /// The size tells a file with converted line ends from the blob that has the same id.
    pub fn vouches_for(&self, path: &str, item: &Item, on_disk: Option<Stamp>) -> bool {
        self.files.get(path).and_then(Option::as_ref).is_some_and(|written| {
            written.entry == item.entry
                && Some(written.stamp) == on_disk
                && item.known_size().is_none_or(|size| size == written.stamp.size)
        })
    }

    /// Marks the paths as being written, and waits until none has had a version in the present
    /// second: Python takes a file of the same size and second to be unchanged.
    pub fn prepare<'a>(&mut self, paths: impl Iterator<Item = (&'a str, Option<Stamp>)>) {
        let now = since_epoch();
        let second = now.as_secs() as i64;
        let mut must_wait = false;
        for (path, on_disk) in paths {
            let written = self.files.insert(path.to_owned(), None).flatten().map(|it| it.stamp);
            let stamps = written.into_iter().chain(on_disk).map(|stamp| stamp.modified.0);
            must_wait |= stamps.chain(self.recent.get(path).copied()).any(|used| used == second);
        }
        self.recent.retain(|_, used| *used >= second);
        if must_wait {
            let next_second = Duration::from_secs(now.as_secs() + 1);
            std::thread::sleep(next_second.saturating_sub(since_epoch()));
        }
    }

    pub fn record(&mut self, written: Vec<(String, Written)>) {
        self.files.extend(written.into_iter().map(|(path, written)| (path, Some(written))));
    }
}

fn since_epoch() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}
