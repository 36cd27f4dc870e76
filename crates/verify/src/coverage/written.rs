//! Finds the reports that a command writes by itself: those that `coverage` names, or else any.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use afterpass_index::paths;
use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_syntax::Names;
use globset::{GlobBuilder, GlobMatcher};
use walkdir::{DirEntry, WalkDir};

use super::formats::{self, Flaw, Report};
use super::tally::Tally;
use crate::copy::Site;
use crate::judgement::some_of;
use crate::plan::Plan;

const LARGEST_REPORT_MIB: u64 = 256;
/// Enough to tell a report from any other file.
const OPENING: u64 = 8 * 1024;
const MAY_BE_REPORTS: Names =
    Names("*.info *.lcov *.xml *.out *.txt *.cov *.dat *.coverprofile *.profile *.prof");
/// Raw data, which tools add to rather than replace.
const RAW_DATA: Names = Names("*.exec .coverage");
/// What is installed, or copied from the tests' own resources.
const NOT_SEARCHED: Names = Names(
    "node_modules site-packages .git .gradle test-classes resources surefire-reports test-results",
);

pub(super) struct Watch {
    root: PathBuf,
    glob: Option<GlobMatcher>,
    /// The files that were there before the run, and when each last changed.
    old: BTreeMap<PathBuf, (i64, i64)>,
}

impl Watch {
    pub fn start(site: &Site, plan: &Plan) -> Result<Self> {
        let mut watch = Self { root: site.root.to_owned(), glob: None, old: BTreeMap::new() };
        if let Some(glob) = &plan.coverage {
            (watch.root, watch.glob) = split(&site.root.join(&plan.folder), &site.expand(glob))?;
        }
        watch.old = watch.present();
        // Some tools add to an old file, and some see no need to write a new one.
        for path in watch.old.keys() {
            let inner = path.strip_prefix(site.root).ok().and_then(Path::to_str);
            let is_stray = inner.is_some_and(|inner| site.snapshot.get(inner).is_none());
            let is_ours = || path.canonicalize().is_ok_and(|real| real.starts_with(site.root));
            if is_stray
                && (is_raw(path) || watch.glob.is_some() && looks_like_report(path))
                && is_ours()
            {
                fs::remove_file(path).map_err(|error| {
                    Error::io(format_args!("remove the old report {}", path.display()), error)
                })?;
            }
        }
        Ok(watch)
    }

    /// Links are not followed: they lead to the user's own folders.
    fn present(&self) -> BTreeMap<PathBuf, (i64, i64)> {
        let is_searched = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            self.glob.is_some() || entry.depth() == 0 || !NOT_SEARCHED.has(&name)
        };
        let is_wanted = |entry: &DirEntry| match &self.glob {
            Some(glob) => glob.is_match(entry.path()),
            None => {
                is_raw(entry.path()) || MAY_BE_REPORTS.has(&entry.file_name().to_string_lossy())
            }
        };
        let entries = WalkDir::new(&self.root).into_iter().filter_entry(is_searched).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file() && is_wanted(entry));
        let stamped = files.filter_map(|entry| {
            let metadata = entry.path().metadata().ok()?;
            Some((entry.into_path(), (metadata.ctime(), metadata.ctime_nsec())))
        });
        stamped.collect()
    }

    /// What the run wrote.
    pub fn written(&self) -> Vec<PathBuf> {
        let new = self.present().into_iter().filter(|(path, at)| self.old.get(path) != Some(at));
        new.map(|(path, _)| path).collect()
    }

    pub fn read(&self, site: &Site, plan: &Plan, written: &[PathBuf], tally: &mut Tally) {
        let name = &plan.name;
        let shown =
            |path: &Path| path.strip_prefix(site.root).unwrap_or(path).display().to_string();
        let mut flawed: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let (mut languages, mut is_whole) = (BTreeSet::new(), true);
        for path in written.iter().filter(|path| self.glob.is_some() || looks_like_report(path)) {
            let home = path.parent().and_then(|folder| folder.strip_prefix(site.root).ok());
            let home = home.and_then(Path::to_str).unwrap_or(&plan.folder);
            let flaw = match read_file(path).map(|report| tally.add(report, home)) {
                Ok(found)
                    if found.is_empty() && self.glob.is_some() && !tally.ran_the_checkout() =>
                {
                    "lists no file of this repository".to_owned()
                }
                Ok(found) => {
                    languages.extend(found);
                    continue;
                }
                Err(Flaw::Unknown) if self.glob.is_none() => continue,
                Err(flaw) => {
                    is_whole &= flaw == Flaw::Unknown;
                    flaw.to_string()
                }
            };
            flawed.entry(flaw).or_default().push(shown(path));
        }
        // A file that these reports lack may be in the one that is broken.
        if is_whole {
            tally.reached_all(&languages);
        }
        for (flaw, reports) in flawed {
            tally.say(format!(
                "The coverage report {} {flaw}, and was not used. Have `{name}` write a whole LCOV, \
                 Cobertura, JaCoCo or Go report.",
                some_of(reports.iter().map(String::as_str))
            ));
        }
        let Some(glob) = &plan.coverage else { return };
        let stale = self.old.keys().filter(|path| !written.contains(path) && path.exists());
        let stale: Vec<String> = stale.map(|path| shown(path)).collect();
        if !stale.is_empty() {
            tally.say(format!(
                "The coverage report {} is stale, and was not used: `{name}` did not write it. Have \
                 the command write it anew, or correct `coverage` in afterpass.toml.",
                some_of(stale.iter().map(String::as_str))
            ));
        } else if written.is_empty() {
            tally.say(format!(
                "`{name}` wrote no coverage report that matches `{glob}`. Correct `coverage` in \
                 afterpass.toml, or have the command write one."
            ));
        }
    }
}

/// The path up to the first wildcard, and a matcher for whole paths.
fn split(folder: &Path, glob: &str) -> Result<(PathBuf, Option<GlobMatcher>)> {
    let wildcard = glob.find(['*', '?', '[', '{']);
    let fixed = wildcard.map_or(glob.len(), |at| glob[..at].rfind('/').map_or(0, |it| it + 1));
    let root = format!("/{}", paths::join("", &folder.join(&glob[..fixed]).to_string_lossy()));
    let rest = if wildcard.is_some() { format!("/{}", &glob[fixed..]) } else { String::new() };
    let whole = format!("{}{rest}", globset::escape(&root));
    let built = GlobBuilder::new(&whole).literal_separator(true).build().map_err(|error| {
        let cause = format!("`coverage = \"{glob}\"` is not a valid glob: {}", error.kind());
        Error::new(ErrorKind::Configuration, cause, "Correct it in afterpass.toml.")
    })?;
    Ok((root.into(), Some(built.compile_matcher())))
}

fn is_raw(path: &Path) -> bool {
    path.file_name().is_some_and(|name| RAW_DATA.has(&name.to_string_lossy()))
}

fn looks_like_report(path: &Path) -> bool {
    let mut opening = Vec::new();
    let read = File::open(path).and_then(|file| file.take(OPENING).read_to_end(&mut opening));
    read.is_ok() && formats::recognise(&decode(&opening)).is_some()
}

pub(super) fn read_file(path: &Path) -> Result<Report, Flaw> {
    if path.metadata().is_ok_and(|file| file.len() > LARGEST_REPORT_MIB << 20) {
        return Err(Flaw::Broken(format!("it is larger than {LARGEST_REPORT_MIB} MiB")));
    }
    formats::read(&decode(&fs::read(path).map_err(|error| Flaw::Broken(error.to_string()))?))
}

/// UTF-8, unless a byte order mark says otherwise.
fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
