//! Finds installed dependencies that nobody thought to ignore. They are no part of a change.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustc_hash::FxHashSet;

use crate::git::IndexEntry;

/// The outermost `node_modules` folders and virtual environments among `untracked`, and links to
/// such, without a final `/`. One that holds a tracked file belongs to the project.
pub(crate) fn folders<'a>(
    root: &Path,
    untracked: impl IntoIterator<Item = &'a [u8]>,
    index: &[IndexEntry],
) -> Vec<&'a [u8]> {
    let is_tracked = |folder: &[u8]| {
        let start = [folder, b"/"].concat();
        let next = index.get(index.partition_point(|file| file.path < start));
        next.is_some_and(|file| file.path.starts_with(&start))
    };
    let is_installed = |folder: &[u8]| {
        let location = root.join(OsStr::from_bytes(folder));
        let is_node = location.ends_with("node_modules") && location.is_dir();
        (is_node || location.join("pyvenv.cfg").is_file()) && !is_tracked(folder)
    };
    let (mut found, mut seen) = (Vec::<&[u8]>::new(), FxHashSet::default());
    // Git lists a folder's files together, so only the last one found can hold the next path.
    for path in untracked {
        if found.last().is_none_or(|folder| !holds(folder, path)) {
            let ends = (0..path.len()).filter(|&end| path[end] == b'/');
            let mut around = ends.map(|end| &path[..end]).chain([path]);
            found.extend(around.find(|folder| seen.insert(*folder) && is_installed(folder)));
        }
    }
    found
}

pub(crate) fn holds(folder: &[u8], path: &[u8]) -> bool {
    matches!(path.strip_prefix(folder), Some([] | [b'/', ..]))
}
