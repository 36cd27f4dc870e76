//! Reading installed files. What was parsed is kept for as long as its file stays the same.

use std::any::Any;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

use afterpass_formats::tree::{self, Node};
use afterpass_index::{Document, MAX_FILE_BYTES, Recent};
use afterpass_syntax::Depth;
use afterpass_workspace::Text;

/// By the callers' weights, which are bytes of source.
const KEPT: usize = 2 << 20;
const MOST_FILES: usize = 5000;

type Stamp = (PathBuf, u64, Option<SystemTime>);
static PARSED: LazyLock<Mutex<Recent<Stamp, Arc<dyn Any + Send + Sync>>>> =
    LazyLock::new(|| Mutex::new(Recent::new(KEPT)));

/// `read` also gives the result's weight.
pub fn remembered<T: Any + Send + Sync>(
    path: &Path,
    read: impl FnOnce(u64) -> Result<(T, usize), String>,
) -> Result<Arc<T>, String> {
    let about = fs::metadata(path).map_err(|it| it.to_string())?;
    let stamp = (path.to_owned(), about.len(), about.modified().ok());
    let parsed = || PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = parsed().get(&stamp).and_then(|it| it.downcast().ok()) {
        return Ok(known);
    }
    let (value, weight) = read(about.len())?;
    let value = Arc::new(value);
    parsed().insert(stamp, value.clone(), weight);
    Ok(value)
}

pub fn document(path: &Path) -> Option<Arc<Document>> {
    let read = |size: u64| {
        let text = fs::read(path).ok().filter(|_| size <= MAX_FILE_BYTES).and_then(Text::decode);
        let parsed =
            text.and_then(|it| Document::parse(&path.to_string_lossy(), it, Depth::Full).ok());
        Ok((parsed.ok_or_else(String::new)?, size as usize))
    };
    remembered(path, read).ok()
}

/// Empty if it cannot be read.
pub fn text(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default())
        .trim_start_matches('\u{feff}')
        .to_owned()
}

pub fn tree(path: &Path) -> Option<Node> {
    tree::parse(&path.to_string_lossy(), &text(path)).ok()
}

/// The text at that way through a tree.
pub fn value<'t>(node: &'t Node, keys: &[&str]) -> Option<&'t str> {
    at(node, keys)?.text()
}

pub fn at<'t>(node: &'t Node, keys: &[&str]) -> Option<&'t Node> {
    keys.iter().try_fold(node, |node, key| node.get(key))
}

/// Sorted.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths =
        Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()));
    paths.sort();
    paths
}

pub fn files_below(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let (mut pending, mut files) = (vec![folder.to_owned()], Vec::new());
    while let Some(path) = pending.pop().filter(|_| files.len() < MOST_FILES) {
        if path.is_dir() && (path == folder || !path.is_symlink()) {
            pending.extend(children(&path));
        } else if path.extension().is_some_and(|it| it == extension) {
            files.push(path);
        }
    }
    files
}

pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|it| it.to_str()).unwrap_or_default()
}

pub fn has_word(text: &str, word: &str) -> bool {
    let is_part = |it: char| it.is_alphanumeric() || it == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part)
    })
}
