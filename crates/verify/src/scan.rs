//! Tells the reports that a run wrote from those that were there before it, and reads them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_syntax::Names;
use afterpass_workspace::Snapshot;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::{DirEntry, WalkDir};

use crate::locations::normal;
use crate::results::pattern;

const LARGEST_REPORT_MIB: u64 = 256;

/// When each file last changed.
type Stamps = BTreeMap<PathBuf, (i64, i64)>;

enum Wanted {
    /// Matches whole paths.
    Glob(GlobMatcher),
    Named {
        is_wanted: fn(&Path) -> bool,
        skipped: Names,
    },
}

/// Made before the run. Its paths are absolute.
pub(crate) struct Scan {
    start: PathBuf,
    wanted: Wanted,
    old: Stamps,
}

impl Scan {
    /// Looks only below the part of `glob` that has no wildcard.
    pub fn matching(folder: &Path, glob: &str) -> Result<Self> {
        let wildcard = glob.find(['*', '?', '[', '{', '\\']);
        let fixed = wildcard.map_or(glob.len(), |at| glob[..at].rfind('/').map_or(0, |it| it + 1));
        let start = folder.join(&glob[..fixed]).to_string_lossy().into_owned();
        let start = normal(&start).map_or(start, |inner| format!("/{inner}"));
        let rest = if wildcard.is_some() { format!("/{}", &glob[fixed..]) } else { String::new() };
        let whole = format!("{}{rest}", globset::escape(&start));
        let built = GlobBuilder::new(&whole).literal_separator(true).build().map_err(|error| {
            let cause = format!("`{glob}` is not a valid glob: {}", error.kind());
            Error::new(ErrorKind::Configuration, cause, "Correct it in afterpass.toml.")
        })?;
        Ok(Self::new(start.into(), Wanted::Glob(built.compile_matcher())))
    }

    /// Looks in all of `root` but the `skipped` folders.
    pub fn named(root: &Path, is_wanted: fn(&Path) -> bool, skipped: Names) -> Self {
        Self::new(root.to_owned(), Wanted::Named { is_wanted, skipped })
    }

    fn new(start: PathBuf, wanted: Wanted) -> Self {
        let scan = Self { start, wanted, old: Stamps::new() };
        Self { old: scan.present(), ..scan }
    }

    /// Deletes the reports that earlier runs left in the copy at `root`, and none of `snapshot`'s.
    pub fn remove_old(
        &mut self,
        root: &Path,
        snapshot: &Snapshot,
        is_report: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let is_stray = |path: &&PathBuf| {
            let inner = in_copy(root, path);
            inner.is_some_and(|inner| inner.to_str().is_none_or(|it| snapshot.get(it).is_none()))
        };
        let strays = self.old.keys().filter(is_stray).filter(|path| is_report(path));
        for path in Vec::from_iter(strays.cloned()) {
            fs::remove_file(&path).map_err(|error| {
                Error::io(format_args!("remove the old report {}", path.display()), error)
            })?;
            self.old.remove(&path);
        }
        Ok(())
    }

    pub fn written(&self) -> Vec<PathBuf> {
        let new = self.present().into_iter().filter(|(path, at)| self.old.get(path) != Some(at));
        new.map(|(path, _)| path).collect()
    }

    /// Those that the run left as they were.
    pub fn stale(&self) -> Vec<PathBuf> {
        let old = self.old.iter().filter(|(path, at)| stamp(path) == Some(**at));
        old.map(|(path, _)| path.clone()).collect()
    }

    /// Links below the start are not followed: they lead to the user's own folders.
    fn present(&self) -> Stamps {
        let is_searched = |entry: &DirEntry| match &self.wanted {
            Wanted::Glob(_) => true,
            Wanted::Named { skipped, .. } => {
                entry.depth() == 0 || !skipped.has(&entry.file_name().to_string_lossy())
            }
        };
        let is_wanted = |path: &Path| match &self.wanted {
            Wanted::Glob(glob) => glob.is_match(path),
            Wanted::Named { is_wanted, .. } => is_wanted(path),
        };
        let entries = WalkDir::new(&self.start).into_iter().filter_entry(is_searched).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file() && is_wanted(entry.path()));
        files.filter_map(|entry| Some((entry.path().to_owned(), stamp(entry.path())?))).collect()
    }
}

fn stamp(path: &Path) -> Option<(i64, i64)> {
    path.metadata().ok().map(|file| (file.ctime(), file.ctime_nsec()))
}

/// `path` from `root`, unless it lies outside or a link leads it there.
pub(crate) fn in_copy(root: &Path, path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()?.strip_prefix(root.canonicalize().ok()?).ok().map(Path::to_owned)
}

/// The error is a clause about the file.
pub(crate) fn read_report(path: &Path) -> Result<String, String> {
    if path.metadata().is_ok_and(|file| file.len() > LARGEST_REPORT_MIB << 20) {
        return Err(format!("it is larger than {LARGEST_REPORT_MIB} MiB"));
    }
    Ok(decode(&fs::read(path).map_err(|error| error.to_string())?).into_owned())
}

/// As XML prescribes: by a byte order mark, the first character, or the declaration. Runners copy what
/// tests print into their reports, whatever its encoding, so bad bytes are only replaced.
pub(crate) fn decode(xml: &[u8]) -> Cow<'_, str> {
    let start = String::from_utf8_lossy(&xml[..xml.len().min(200)]);
    let declared = pattern!(r#"^\s*<\?xml[^>]*encoding=["']([\w-]+)"#).captures(&start);
    let declared = declared.and_then(|found| Encoding::for_label(found[1].as_bytes()));
    let encoding = match xml {
        [1..=0x7F, 0, ..] => UTF_16LE,
        [0, 1..=0x7F, ..] => UTF_16BE,
        _ => declared.filter(|it| it.is_ascii_compatible()).unwrap_or(UTF_8),
    };
    encoding.decode(xml).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_strays_of_the_copy_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let (root, users) = (folder.path().join("copy [1]"), folder.path().join("users"));
        let files = [root.join("out/own.xml"), root.join("out/stray.xml"), users.join("a.xml")];
        for file in &files {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        std::os::unix::fs::symlink(&users, root.join("lent")).unwrap();
        let snapshot = Snapshot::default().with_files([("out/own.xml".into(), Some(Vec::new()))]);
        let [scan, ..] = ["./x/../out/*.xml", "lent/*.xml", "../users/a.xml"].map(|glob| {
            let mut scan = Scan::matching(&root, glob).unwrap();
            scan.remove_old(&root, &snapshot, |_| true).unwrap();
            scan
        });
        assert_eq!(files.each_ref().map(|file| file.exists()), [true, false, true]);
        fs::write(&files[1], "").unwrap();
        assert_eq!([scan.stale(), scan.written()], [&files[..1], &files[1..2]]);
    }

    #[test]
    fn a_bad_glob_is_quoted() {
        let error = Scan::matching(Path::new("/copy"), "out/[.sarif").err().unwrap();
        assert!(error.cause.starts_with("`out/[.sarif` is not a valid glob"), "{error:?}");
    }
}
