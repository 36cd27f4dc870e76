//! A worktree as its editor saw it at one moment, for turning files and lines into locations.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use afterpass_protocol::Finding;
use lsp_types::{Location, Range, Url};

use super::documents::{self, Documents};
use super::editor::{Editor, lock};
use super::positions::{BOM, Encoding, Lines};
use super::worktree::{Folder, Worktree};

pub struct View {
    pub documents: Documents,
    root: PathBuf,
    folders: Vec<Folder>,
    encoding: Encoding,
    lines: HashMap<String, Lines>,
}

impl View {
    pub fn now(editor: &Editor, worktree: &Worktree) -> Self {
        let mut documents = editor.documents.borrow().within(worktree.root());
        documents.0.retain(|path, _| {
            editor.worktree_of(path).is_some_and(|inner| inner.root() == worktree.root())
        });
        Self {
            documents,
            root: worktree.root().to_owned(),
            folders: lock(&worktree.folders).clone(),
            encoding: editor.settings().encoding,
            lines: HashMap::new(),
        }
    }

    /// Each open document's path from the root, and its text.
    pub fn buffers(&self) -> Vec<(String, String)> {
        let buffers = self.documents.0.iter().filter_map(|(path, document)| {
            Some((self.file(path)?, document.text.trim_start_matches(BOM).to_owned()))
        });
        buffers.collect()
    }

    /// The real `path` as a finding names it.
    pub fn file(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(&self.root).ok()?.to_str()?.to_owned())
    }

    /// In the editor's own spelling where there is one, or it would take it for another file.
    pub fn uri(&self, file: &str) -> Url {
        let path = self.root.join(file);
        if let Some(document) = self.documents.0.get(&path) {
            return document.uri.clone();
        }
        let spelled =
            |folder: &Folder| Some(folder.spelled.join(path.strip_prefix(&folder.real).ok()?));
        // A folder below the root tells how the editor spells the root, if its own name is no link.
        let beside = |folder: &Folder| {
            let depth = folder.real.strip_prefix(&self.root).ok()?.iter().count();
            let root = folder.spelled.ancestors().nth(depth)?;
            (root.canonicalize().ok()? == self.root).then(|| root.join(file))
        };
        let spelled =
            self.folders.iter().find_map(spelled).or_else(|| self.folders.iter().find_map(beside));
        Url::from_file_path(spelled.unwrap_or(path)).expect("a root is absolute")
    }

    pub fn version(&self, file: &str) -> Option<i32> {
        self.documents.0.get(&self.root.join(file)).map(|document| document.version)
    }

    pub fn lines(&mut self, file: &str) -> &Lines {
        self.lines.entry(file.to_owned()).or_insert_with(|| {
            let path = self.root.join(file);
            let open = self.documents.0.get(&path).map(|document| document.text.to_string());
            Lines::new(open.or_else(|| documents::read(&path)).unwrap_or_default(), self.encoding)
        })
    }

    pub fn range(&mut self, finding: &Finding) -> Range {
        let Finding { file, line, column, end_line, end_column, .. } = finding;
        self.lines(file).range((*line, *column), (*end_line, *end_column))
    }

    pub fn location(&mut self, file: &str, line: u32, column: u32, end_column: u32) -> Location {
        Location::new(self.uri(file), self.lines(file).range((line, column), (line, end_column)))
    }
}
