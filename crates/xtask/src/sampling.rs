//! A checkout's names, in a seeded order.

use std::path::Path;
use std::sync::Arc;

use afterpass_index::{Document, FactCache, Index, Reader};
use afterpass_protocol::Caller;
use afterpass_syntax::{Family, Span, hash_text};
use afterpass_workspace::Repository;

use crate::Result;

/// Hands `work` the index of the working tree at `root`.
pub fn with_index<T>(root: &Path, work: impl FnOnce(&Index<'_>) -> Result<T>) -> Result<T> {
    let caller = Caller { cwd: root.to_owned(), env: std::env::vars().collect() };
    let repository = Repository::discover(&caller)?;
    if repository.require_root()? != root {
        return Err(format!("{} is not the root of its repository", root.display()).into());
    }
    let (snapshot, cache) = (repository.working_tree()?, FactCache::default());
    let reader = Reader { snapshot: &snapshot, cache: &cache, cache_folder: None };
    work(&Index::build(reader, &Family::ALL, [], &|_, _| true)?)
}

/// The handwritten source files whose paths are wanted.
pub fn documents(index: &Index<'_>, is_wanted: impl Fn(&str) -> bool) -> Vec<Arc<Document>> {
    let files = index.files_under("").iter().filter(|file| is_wanted(file.path));
    files.filter_map(|file| index.document(file.path)).collect()
}

/// Sorting by it shuffles. A name's turn does not depend on which others there are, so the sample
/// stays the same while the parsers change.
pub fn turn(seed: u64, document: &Document, name: Span) -> u64 {
    let place = u64::from(hash_text(&document.path)) << 32 | u64::from(name.start);
    fastrand::Rng::with_seed(place ^ fastrand::Rng::with_seed(seed).u64(..)).u64(..)
}

/// `FILE:LINE:COLUMN`.
pub fn place(document: &Document, name: Span) -> String {
    let position = document.text.position(name.start as usize);
    format!("{}:{}:{}", document.path, position.line, position.column)
}
