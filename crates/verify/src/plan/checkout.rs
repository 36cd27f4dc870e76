//! The files and paths that configurations refer to. Git often ignores an editor's folder and env
//! files, so what the snapshot lacks is read from the disk.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use afterpass_workspace::{Snapshot, decode_loosely};

use super::toolchain::is_borrowed;
use super::{COPY, folders_above, join};
use crate::environment::Environment;
use crate::locations::normal;

const LARGEST_FILE_MIB: u64 = 4;

#[derive(Clone, Copy)]
pub(crate) struct Checkout<'a> {
    pub snapshot: &'a Snapshot,
    /// In place of `snapshot`, for the files that define a run.
    pub definitions: Option<&'a Snapshot>,
    /// `None` in a bare repository.
    pub root: Option<&'a Path>,
    pub environment: &'a Environment,
}

impl Checkout<'_> {
    /// `path` is absolute, or relative to the root. The error is a clause about the file.
    pub(super) fn read(&self, path: &str) -> Result<String, String> {
        let too_large = || format!("it is larger than {LARGEST_FILE_MIB} MiB");
        let source = self.definitions.unwrap_or(self.snapshot);
        let bytes = if source.get(path).is_some_and(|entry| entry.kind.is_file()) {
            if source.size(path).is_ok_and(|size| size > LARGEST_FILE_MIB << 20) {
                return Err(too_large());
            }
            source.read(path).map_err(|error| error.cause)?
        } else if self.definitions.is_some() && self.snapshot.get(path) != source.get(path) {
            return Err("the base has no such file".to_owned());
        } else {
            let file = self.on_disk(path).filter(|file| file.is_file());
            let file = file.ok_or("there is no such file")?;
            if file.metadata().is_ok_and(|found| found.len() > LARGEST_FILE_MIB << 20) {
                return Err(too_large());
            }
            fs::read(file).map_err(|error| error.to_string())?
        };
        let text = decode_loosely(&bytes).map(|it| it.replace('\r', "\n"));
        text.filter(|text| !text.contains('\0')).ok_or_else(|| "it is not text".to_owned())
    }

    pub(super) fn is_seen_by_git(&self, path: &str) -> bool {
        self.snapshot.get(path).is_some_and(|entry| entry.kind.is_file())
    }

    pub(super) fn has(&self, path: &str) -> bool {
        self.snapshot.get(path).is_some()
            || self.snapshot.has_folder(path)
            || self.on_disk(path).is_some_and(|path| path.exists())
    }

    /// Where the user has what `path` names. It may start at the copy.
    pub(super) fn on_disk(&self, path: &str) -> Option<PathBuf> {
        match path.strip_prefix(COPY) {
            Some(inner) => Some(self.root?.join(inner.trim_start_matches('/'))),
            None if path.starts_with('/') => Some(path.into()),
            None => Some(self.root?.join(path)),
        }
    }

    pub(super) fn home(&self) -> &str {
        self.environment.get("HOME").unwrap_or_default()
    }

    /// The snapshot's files, and those on disk in any folder of it that is named in `places`.
    pub(super) fn files(&self, places: &[&str], is_wanted: fn(&str) -> bool) -> BTreeSet<String> {
        let paths = || self.definitions.unwrap_or(self.snapshot).entries().map(|(path, _)| path);
        let folders: BTreeSet<&str> = paths().flat_map(folders_above).chain([""]).collect();
        let places = folders.iter().flat_map(|at| places.iter().map(|place| join(at, place)));
        let on_disk = places.flat_map(|place| {
            let entries = self.on_disk(&place).and_then(|folder| fs::read_dir(folder).ok());
            let names = entries.into_iter().flatten().flatten().map(|entry| entry.file_name());
            names.filter_map(move |name| Some(join(&place, name.to_str()?)))
        });
        let all = paths().filter(|path| is_wanted(path)).map(str::to_owned);
        let all = all.chain(on_disk.filter(|path| is_wanted(path) && self.definitions.is_none()));
        all.filter(|path| !is_borrowed(path)).collect()
    }

    /// Points the paths in `text` that lead into the checkout at the copy, and those that climb
    /// out of it at what lies beside the checkout.
    pub(super) fn relocate(&self, text: &str) -> String {
        let Some(root) = self.root.and_then(Path::to_str) else { return text.to_owned() };
        let is_in_name = |it: char| it.is_alphanumeric() || "_-.~+@".contains(it);
        let (mut moved, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices(root) {
            let (before, after) = (&text[..at], &text[at + root.len()..]);
            let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
            let follows_flag = word.len() == 2 && word.starts_with('-');
            let is_whole = follows_flag || !(before.ends_with(is_in_name) || before.ends_with('}'));
            if is_whole && !after.starts_with(is_in_name) {
                moved.extend([&text[done..at], COPY]);
                done = at + root.len();
            }
        }
        moved.push_str(&text[done..]);
        let mut parts = moved.split(COPY);
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |all, rest| {
            let path = rest.split([' ', ':', '"', '\'']).next().unwrap_or_default();
            let climbs_out = path.starts_with('/') && inner("", &format!(".{path}")).is_none();
            all + if climbs_out { root } else { COPY } + rest
        })
    }
}

/// `path` from the root, given that it is written from `folder`. `None` if it lies outside.
pub(super) fn inner(folder: &str, path: &str) -> Option<String> {
    let (folder, path) = match path.strip_prefix(COPY) {
        Some(rest) => ("", rest),
        None if path.starts_with('/') || path.get(1..2) == Some(":") => return None,
        None => (folder, path),
    };
    normal(&join(folder, &path.replace('\\', "/")))
}

/// How a command names this path of the repository.
pub(super) fn in_copy(path: &str) -> String {
    if path.is_empty() { COPY.to_owned() } else { format!("{COPY}/{path}") }
}
