//! One editor's open documents. No other connection, and no method of the table, reads them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use afterpass_workspace::Text;
use lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Url};

use super::positions::{BOM, Encoding, Lines};

#[derive(Clone, PartialEq)]
pub struct Document {
    /// As the editor spells it.
    pub uri: Url,
    pub version: i32,
    pub text: Arc<str>,
    /// Whether the buffer may hold work that was never written.
    is_edited: bool,
}

/// By real path. A copy is cheap, and is a snapshot.
#[derive(Clone, Default, PartialEq)]
pub struct Documents(pub BTreeMap<PathBuf, Document>);

impl Documents {
    pub fn open(&mut self, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let Some(path) = real_path(&uri).filter(|path| path.to_str().is_some()) else { return };
        let mut document = Document { uri, version, text: text.into(), is_edited: true };
        // An editor may restore unsaved work when it starts.
        document.is_edited = document.is_dirty(&path);
        self.0.insert(path, document);
    }

    pub fn change(&mut self, change: DidChangeTextDocumentParams, encoding: Encoding) {
        let Some(document) = self.named(&change.text_document.uri) else { return };
        let mut text = document.text.to_string();
        for edit in change.content_changes {
            text = match edit.range {
                Some(range) => Lines::new(text, encoding).replace(range, &edit.text),
                None => edit.text,
            };
        }
        (document.text, document.version) = (text.into(), change.text_document.version);
        document.is_edited = true;
    }

    pub fn save(&mut self, uri: &Url) {
        if let Some(document) = self.named(uri) {
            document.is_edited = false;
        }
    }

    pub fn close(&mut self, uri: &Url) {
        self.0.retain(|_, document| document.uri != *uri);
    }

    pub fn within(&self, root: &Path) -> Self {
        let within = self.0.iter().filter(|(path, _)| path.starts_with(root));
        Self(within.map(|(path, document)| (path.clone(), document.clone())).collect())
    }

    pub fn dirty(&self) -> Vec<PathBuf> {
        let dirty = self.0.iter().filter(|(path, document)| document.is_dirty(path));
        dirty.map(|(path, _)| path.clone()).collect()
    }

    fn named(&mut self, uri: &Url) -> Option<&mut Document> {
        self.0.values_mut().find(|document| document.uri == *uri)
    }
}

impl Document {
    pub fn is_dirty(&self, path: &Path) -> bool {
        // Editors mend line ends as they load a file, which is nobody's work.
        let is_saved = |saved: String| saved.lines().eq(self.text.trim_start_matches(BOM).lines());
        self.is_edited && !is_saved(read(path).unwrap_or_default())
    }
}

/// A file's text as an editor would show it: decoded, and without a byte order mark.
pub fn read(path: &Path) -> Option<String> {
    // Reading a pipe or a device may never end.
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    Text::decode(bytes).map(|text| text.as_str().to_owned())
}

/// With symlinks resolved, also for a file that does not exist yet. `None` unless it is a file URI.
pub fn real_path(uri: &Url) -> Option<PathBuf> {
    let path = (uri.scheme() == "file").then(|| uri.to_file_path().ok())??;
    path.ancestors().find_map(|ancestor| {
        let mut real = ancestor.canonicalize().ok()?;
        real.extend(path.strip_prefix(ancestor).ok()?);
        Some(real)
    })
}
