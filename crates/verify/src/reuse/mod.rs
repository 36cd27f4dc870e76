//! Keeps finished runs, so that one whose binding has not changed need not be made again.
//!
//! All of this is a cache: whatever cannot be read or written costs only a run.

mod binding;

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::Duration;

use afterpass_protocol::{Run, TestFailure};
use afterpass_workspace::{Home, Repository, remove_old_files, write_atomically};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use binding::{binding, hash, site_packages};

/// A test may depend on what no binding holds, such as the date or a service.
const KEPT_FOR: Duration = Duration::from_secs(3 * 24 * 60 * 60);

#[derive(Clone)]
pub(crate) struct Memory {
    folder: PathBuf,
}

/// How a configuration's runs last went, whatever the files were.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Experience {
    /// `None` if it has not run yet.
    pub failures: Option<Vec<TestFailure>>,
    pub full_seconds: Option<f64>,
    pub affected_seconds: Option<f64>,
}

impl Memory {
    pub fn open(home: &Home, repository: &Repository) -> Self {
        let folder = home.cache_dir().join("runs").join(repository.worktree_key());
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok();
        // Those of other worktrees too, which may be gone.
        let worktrees = fs::read_dir(home.cache_dir().join("runs")).into_iter().flatten().flatten();
        worktrees.for_each(|it| remove_old_files(&it.path(), ".", KEPT_FOR));
        Self { folder }
    }

    /// The run, its result and its log.
    pub fn recall<T: DeserializeOwned>(&self, binding: &str) -> Option<(Run, T, String)> {
        self.read(binding)
    }

    pub fn keep(&self, run: &Run, result: &impl Serialize) {
        if !run.reused
            && let Ok(log) = fs::read_to_string(&run.log)
        {
            self.write(&run.binding, &(run, result, log));
        }
    }

    pub fn forget(&self, binding: &str) {
        fs::remove_file(self.file(binding)).ok();
    }

    pub fn experience(&self, name: &str) -> Experience {
        self.read(&binding::hash(name)).unwrap_or_default()
    }

    pub fn learn(&self, name: &str, experience: &Experience) {
        self.write(&binding::hash(name), experience);
    }

    fn file(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}.json"))
    }

    fn read<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.file(key)).ok()?).ok()
    }

    fn write(&self, key: &str, value: &impl Serialize) {
        if let Ok(bytes) = serde_json::to_vec(value) {
            write_atomically(&self.file(key), &bytes).ok();
        }
    }
}
