//! One look at the disk, for many answers about an editor's unsaved text.

use std::collections::BTreeMap;
use std::path::PathBuf;

use afterpass_index::{Index, Reader};
use afterpass_protocol::{ChangeSpec, Report, Result, Symbol};
use afterpass_syntax::Family;
use afterpass_workspace::{Change, Text};

use crate::{Project, Work};

const MOST_SYMBOLS: usize = 500;

/// Where a worktree and its git folders are.
pub struct Layout {
    pub root: PathBuf,
    pub git_folder: PathBuf,
    pub common_folder: PathBuf,
    /// The caller's, such that it means the same from the root.
    pub env: BTreeMap<String, String>,
}

/// The default change as it was on disk.
pub struct Scan {
    project: Project,
    change: Change,
}

impl Project {
    pub fn layout(&self) -> Result<Layout> {
        let mut env = self.caller.env.clone();
        for name in ["AFTERPASS_HOME", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            if let Some(path) = env.get_mut(name).filter(|path| !path.is_empty()) {
                *path = self.caller.cwd.join(&path).to_string_lossy().into_owned();
            }
        }
        Ok(Layout {
            root: self.repository.require_root()?.to_owned(),
            git_folder: self.repository.git_dir().to_owned(),
            common_folder: self.repository.common_dir().to_owned(),
            env,
        })
    }

    pub fn scan(self) -> Result<Scan> {
        Ok(Scan { change: self.repository.change(&ChangeSpec::Auto)?, project: self })
    }
}

impl Scan {
    /// Equal for two scans only if they saw the same.
    pub fn state(&self) -> (String, String) {
        (self.change.summary.base.clone(), self.change.head.tree_id())
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.change.head.entries().map(|(path, _)| path)
    }

    pub fn check(&self, buffers: &[(String, String)], work: Work) -> Result<Report> {
        let subject = self.project.subject_of(self.with(buffers)?)?;
        subject.check(&subject.change, work)
    }

    pub fn symbols(
        &self,
        query: &str,
        buffers: &[(String, String)],
        work: Work,
    ) -> Result<Vec<Symbol>> {
        let (change, folder) = (self.with(buffers)?, self.project.home.cache_dir());
        let reader =
            Reader { snapshot: &change.head, cache: work.cache, cache_folder: Some(&folder) };
        // Parsed apart, so that unsaved text is not stored.
        let unsaved =
            buffers.iter().filter_map(|(path, _)| work.cache.document(&change.head, path).ok());
        let index =
            Index::build(reader, &Family::ALL, unsaved, &|_, _| !work.cancel.is_cancelled())?;
        Ok(index.symbols(query, MOST_SYMBOLS))
    }

    fn with(&self, buffers: &[(String, String)]) -> Result<Change> {
        let (head, root) = (&self.change.head, self.project.repository.require_root()?);
        let differs = |(path, text): &&(String, String)| match head.get(path) {
            Some(entry) if entry.kind.is_file() => {
                let saved = head.read(path).ok().and_then(Text::decode);
                saved.is_none_or(|saved| saved.as_str() != text.trim_start_matches('\u{feff}'))
            }
            Some(_) => false,
            // On disk and not in the snapshot, it is ignored.
            None => !root.join(path).exists(),
        };
        let edits = buffers
            .iter()
            .filter(differs)
            .map(|(path, text)| (path.clone(), text.clone().into_bytes()));
        self.change.with_unsaved(edits.collect())
    }
}
