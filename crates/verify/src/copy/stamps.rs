//! Finds what a program has written to the copy.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;

use afterpass_protocol::{Error, Result};
use afterpass_syntax::Names;

use super::Site;
use crate::errands::Handiwork;

const LARGEST_FILE: u64 = 4 << 20;
/// What tools and agents leave behind, whether or not the project ignores it.
const DEBRIS: Names = Names(
    ".git __pycache__ .pytest_cache .mypy_cache .ruff_cache .coverage node_modules .DS_Store \
     .claude .codex .gemini .aider*",
);

/// When each file last changed, which no program can set back.
pub(crate) struct Stamps(BTreeMap<String, (i64, i64, u64)>);

impl Stamps {
    pub fn of(site: &Site) -> Self {
        let mut walk = ignore::WalkBuilder::new(site.root);
        walk.standard_filters(false).git_ignore(true).require_git(false);
        walk.filter_entry(|entry| !DEBRIS.has(&entry.file_name().to_string_lossy()));
        let found = walk.build().flatten().filter_map(|entry| {
            Some(entry.path().strip_prefix(site.root).ok()?.to_str()?.to_owned())
        });
        let paths = found.chain(site.snapshot.entries().map(|(path, _)| path.to_owned()));
        let stamps = paths.filter_map(|path| {
            let place = site.root.join(&path);
            let file = place.symlink_metadata().ok().filter(|file| !file.is_dir())?;
            // A folder that has become a link no longer holds its files.
            place
                .parent()
                .filter(|folder| folder.canonicalize().is_ok_and(|real| real == *folder))?;
            Some((path, (file.ctime(), file.ctime_nsec(), file.ino())))
        });
        Self(stamps.collect())
    }

    pub fn changes(&self, site: &Site) -> Result<Handiwork> {
        let now = Self::of(site);
        let gone =
            self.0.keys().filter(|it| !now.0.contains_key(*it) && site.snapshot.get(it).is_some());
        let mut work =
            Handiwork { files: gone.map(|it| (it.clone(), None)).collect(), untaken: Vec::new() };
        for (path, _) in now.0.iter().filter(|(path, stamp)| self.0.get(*path) != Some(stamp)) {
            let place = site.root.join(path);
            if !place.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_FILE) {
                work.untaken.push(path.clone());
                continue;
            }
            let bytes =
                fs::read(&place).map_err(|error| Error::io(format_args!("read {path}"), error))?;
            work.files.push((path.clone(), Some(bytes)));
        }
        Ok(work)
    }
}
