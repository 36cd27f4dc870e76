//! Finds the JUnit reports that one run wrote.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_workspace::Snapshot;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use super::failure::Owner;
use super::{Cause, Failure, Results, junit, maven};
use crate::plan::file_name;

/// Where Maven and Gradle write theirs.
pub(crate) const BUILD_TOOL_REPORTS: &str =
    "**/{surefire-reports,failsafe-reports,test-results/*}/TEST-*.xml";

const LARGEST_REPORT_MIB: u64 = 256;

pub(crate) struct Reports {
    root: PathBuf,
    folder: String,
    /// Matches paths from the root.
    glob: GlobMatcher,
    /// Reports that belong to the snapshot, and when each last changed.
    committed: HashMap<PathBuf, (i64, i64)>,
}

impl Reports {
    /// Deletes what earlier runs left. `glob` is relative to `folder`, which is relative to `root`.
    pub fn expect(root: &Path, folder: &str, glob: &str, snapshot: &Snapshot) -> Result<Self> {
        let whole = match glob.strip_prefix(crate::plan::COPY) {
            Some(from_root) => from_root.to_owned(),
            None => crate::plan::join(&globset::escape(folder), glob),
        };
        let whole = super::sources::normal(&whole).unwrap_or(whole);
        let glob = GlobBuilder::new(&whole).literal_separator(true).build().map_err(|error| {
            let cause = format!("`junit` is not a valid glob: {error}");
            Error::new(ErrorKind::Configuration, cause, "Correct it in afterpass.toml.")
        })?;
        let mut reports = Self {
            root: root.to_owned(),
            folder: folder.to_owned(),
            glob: glob.compile_matcher(),
            committed: HashMap::new(),
        };
        for (path, changed) in reports.present() {
            if path.to_str().is_some_and(|path| snapshot.get(path).is_some()) {
                reports.committed.insert(path, changed);
            } else {
                fs::remove_file(root.join(&path)).map_err(|error| {
                    Error::io(format_args!("remove the old report {}", path.display()), error)
                })?;
            }
        }
        Ok(reports)
    }

    /// Links are not followed: they lead to the user's own folders.
    fn present(&self) -> Vec<(PathBuf, (i64, i64))> {
        let entries = WalkDir::new(&self.root).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        let reports = files.filter_map(|entry| {
            let path = entry.path().strip_prefix(&self.root).ok()?;
            let metadata = self.glob.is_match(path).then(|| entry.path().metadata().ok())??;
            Some((path.to_owned(), (metadata.ctime(), metadata.ctime_nsec())))
        });
        reports.collect()
    }

    /// Those that the run wrote, from the root.
    pub fn written(&self) -> Vec<PathBuf> {
        let is_new = |(path, changed): &(PathBuf, _)| self.committed.get(path) != Some(changed);
        self.present().into_iter().filter(is_new).map(|(path, _)| path).collect()
    }

    /// Those of the snapshot that the run left as they were.
    pub fn stale(&self) -> Vec<PathBuf> {
        let is_old = |(path, changed): &(PathBuf, _)| self.committed.get(path) == Some(changed);
        self.present().into_iter().filter(is_old).map(|(path, _)| path).collect()
    }

    /// What the new reports hold, and what is wrong with each that cannot be read. `console` has
    /// the failures that the output named.
    pub fn read(&self, console: &[Failure]) -> (Results, Vec<String>) {
        let (mut results, mut unreadable) = (Results::default(), Vec::new());
        for path in self.written() {
            let described = |why| format!("{} ({why})", path.display());
            match read_file(&self.root.join(&path)) {
                Err(why) => unreadable.push(described(why)),
                Ok(mut report) => {
                    unreadable.extend(report.report_flaw.take().map(described));
                    self.attribute(&path.to_string_lossy(), &mut report.failures, console);
                    results.absorb(report);
                }
            }
        }
        (results, unreadable)
    }

    /// A build tool's report tells its module and task by where it lies.
    fn attribute(&self, path: &str, failures: &mut [Failure], console: &[Failure]) {
        let layout = pattern!(
            r"^(?:(.*)/)?(?:target/(surefire|failsafe)-reports|build/test-results/([^/]+))/"
        );
        let Some(found) = layout.captures(path) else { return };
        let module = found.get(1).map_or("", |folder| folder.as_str());
        let task = match found.get(2).map(|plugin| plugin.as_str()) {
            Some("surefire") => maven::SUREFIRE.to_owned(),
            Some(_) => maven::FAILSAFE.to_owned(),
            None => self.gradle_task(module, &found[3], console),
        };
        for failure in failures {
            failure.suite =
                format!("{module} {}", found.get(2).or(found.get(3)).map_or("", |it| it.as_str()));
            failure.task = Some(task.clone());
            failure.clues.owner = Some(Owner::Folder(self.root.join(module).display().to_string()));
        }
    }

    /// A project need not be named after its folder, so the console has the last word.
    fn gradle_task(&self, module: &str, name: &str, console: &[Failure]) -> String {
        let inner = module.strip_prefix(&self.folder).unwrap_or(module);
        let parts = inner.split('/').filter(|part| !part.is_empty()).chain([name]);
        let usual = String::from_iter(parts.map(|part| format!(":{part}")));
        let tests = console.iter().filter(|it| it.cause == Cause::Test);
        let failed = BTreeSet::from_iter(tests.filter_map(|it| it.task.as_deref()));
        let endings = [usual.clone(), format!("{}:{name}", file_name(module)), format!(":{name}")];
        let named = endings.iter().find_map(|ending| {
            let fitting = Vec::from_iter(failed.iter().filter(|task| task.ends_with(ending)));
            (fitting.len() == 1).then(|| fitting[0].to_string())
        });
        named.filter(|_| !failed.contains(&*usual)).unwrap_or(usual)
    }
}

fn read_file(path: &Path) -> Result<Results, String> {
    if path.metadata().is_ok_and(|file| file.len() > LARGEST_REPORT_MIB << 20) {
        return Err(format!("it is larger than {LARGEST_REPORT_MIB} MiB"));
    }
    junit::read(&decode(&fs::read(path).map_err(|error| error.to_string())?))
}

/// As XML prescribes: by a byte order mark, the first `<`, or the declaration. Runners copy what
/// tests print into their reports, whatever its encoding, so bad bytes are only replaced.
fn decode(xml: &[u8]) -> Cow<'_, str> {
    let start = String::from_utf8_lossy(&xml[..xml.len().min(200)]);
    let declared = pattern!(r#"^\s*<\?xml[^>]*encoding=["']([\w-]+)"#).captures(&start);
    let declared = declared.and_then(|found| Encoding::for_label(found[1].as_bytes()));
    let encoding = match xml {
        [b'<', 0, ..] => UTF_16LE,
        [0, b'<', ..] => UTF_16BE,
        _ => declared.filter(|it| it.is_ascii_compatible()).unwrap_or(UTF_8),
    };
    encoding.decode(xml).0
}
