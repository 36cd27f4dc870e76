//! Which folders to watch. An ignored folder is neither entered nor watched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use afterpass_session::{Layout, Scan};
use ignore::WalkBuilder;

pub fn to_watch(layout: &Layout, scan: Option<&Scan>) -> BTreeSet<PathBuf> {
    let is_own = |folder: &Path| {
        let is_foreign = [".git", "pyvenv.cfg"].iter().any(|marker| folder.join(marker).exists());
        !is_foreign && !folder.ends_with(".git") && !folder.ends_with("node_modules")
    };
    let mut tree = WalkBuilder::new(&layout.root);
    tree.hidden(false)
        .ignore(false)
        .filter_entry(move |entry| is_folder(entry) && is_own(entry.path()));
    let mut folders: BTreeSet<PathBuf> =
        tree.build().flatten().map(ignore::DirEntry::into_path).collect();

    // Git tracks a file in an ignored folder all the same.
    let tracked: BTreeSet<&Path> =
        scan.iter().flat_map(|it| it.paths()).filter_map(|it| Path::new(it).parent()).collect();
    folders.extend(tracked.into_iter().map(|folder| layout.root.join(folder)));

    folders.extend([
        layout.git_folder.clone(),
        layout.common_folder.clone(),
        layout.common_folder.join("info"),
    ]);
    for references in ["refs", "reftable"] {
        let mut all = WalkBuilder::new(layout.common_folder.join(references));
        all.standard_filters(false).filter_entry(is_folder);
        folders.extend(all.build().flatten().map(ignore::DirEntry::into_path));
    }
    folders
}

fn is_folder(entry: &ignore::DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}
