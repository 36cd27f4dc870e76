//! Finds the JUnit reports that one run wrote.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_workspace::Snapshot;
use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use super::{Results, junit};

/// Where Maven and Gradle write theirs.
pub(crate) const BUILD_TOOL_REPORTS: &str =
    "**/{surefire-reports,failsafe-reports,test-results/*}/TEST-*.xml";

const LARGEST_REPORT_MIB: u64 = 256;

pub(crate) struct Reports {
    root: PathBuf,
    /// Matches paths from the root.
    glob: GlobMatcher,
    /// Reports that belong to the snapshot, and when each last changed.
    committed: HashMap<PathBuf, (i64, i64)>,
}

impl Reports {
    /// Deletes what earlier runs left. `glob` is relative to `folder`, which is relative to `root`.
    pub fn expect(root: &Path, folder: &str, glob: &str, snapshot: &Snapshot) -> Result<Self> {
        let whole = crate::plan::join(&globset::escape(folder), glob.trim_start_matches("./"));
        let glob = GlobBuilder::new(&whole).literal_separator(true).build().map_err(|error| {
            let cause = format!("`junit` is not a valid glob: {error}");
            Error::new(ErrorKind::Configuration, cause, "Correct it in afterpass.toml.")
        })?;
        let mut reports =
            Self { root: root.to_owned(), glob: glob.compile_matcher(), committed: HashMap::new() };
        for (path, changed) in reports.present() {
            if path.to_str().is_some_and(|path| snapshot.get(path).is_some()) {
                reports.committed.insert(path, changed);
            } else {
                fs::remove_file(root.join(&path)).map_err(|error| {
                    Error::io(format_args!("remove the old report {}", path.display()), error)
                })?;
            }
        }
        Ok(reports)
    }

    /// Links are not followed: they lead to the user's own folders.
    fn present(&self) -> Vec<(PathBuf, (i64, i64))> {
        let entries = WalkDir::new(&self.root).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        let reports = files.filter_map(|entry| {
            let path = entry.path().strip_prefix(&self.root).ok()?;
            let metadata = self.glob.is_match(path).then(|| entry.path().metadata().ok())??;
            Some((path.to_owned(), (metadata.ctime(), metadata.ctime_nsec())))
        });
        reports.collect()
    }

    /// Those that the run wrote, from the root.
    pub fn written(&self) -> Vec<PathBuf> {
        let is_new = |(path, changed): &(PathBuf, _)| self.committed.get(path) != Some(changed);
        self.present().into_iter().filter(is_new).map(|(path, _)| path).collect()
    }

    /// What the new reports hold, and what is wrong with each that cannot be read.
    pub fn read(&self) -> (Results, Vec<String>) {
        let (mut results, mut unreadable) = (Results::default(), Vec::new());
        for path in self.written() {
            match read_file(&self.root.join(&path)) {
                Ok(report) => results.absorb(report),
                Err(why) => unreadable.push(format!("{} ({why})", path.display())),
            }
        }
        (results, unreadable)
    }
}

fn read_file(path: &Path) -> Result<Results, String> {
    if path.metadata().is_ok_and(|file| file.len() > LARGEST_REPORT_MIB << 20) {
        return Err(format!("it is larger than {LARGEST_REPORT_MIB} MiB"));
    }
    // Runners copy what tests print into their reports, whatever its encoding.
    junit::read(&String::from_utf8_lossy(&fs::read(path).map_err(|error| error.to_string())?))
}
