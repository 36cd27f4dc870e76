//! Finds the JUnit reports that one run wrote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use afterpass_protocol::Result;
use afterpass_workspace::Snapshot;

use super::failure::Owner;
use super::{Cause, Failure, Results, junit, maven};
use crate::plan::{COPY, file_name};
use crate::scan::{Scan, in_copy, read_report};

/// Where Maven and Gradle write theirs.
pub(crate) const BUILD_TOOL_REPORTS: &str =
    "**/{surefire-reports,failsafe-reports,test-results/*}/TEST-*.xml";

pub(crate) struct Reports {
    root: PathBuf,
    folder: String,
    scan: Scan,
}

impl Reports {
    /// Deletes what earlier runs left. `glob` is relative to `folder`, which is relative to `root`.
    pub fn expect(root: &Path, folder: &str, glob: &str, snapshot: &Snapshot) -> Result<Self> {
        let mut scan = match glob.strip_prefix(COPY) {
            Some(from_root) => Scan::matching(root, from_root.trim_start_matches('/'))?,
            None => Scan::matching(&root.join(folder), glob)?,
        };
        scan.remove_old(root, snapshot, |_| true)?;
        Ok(Self { root: root.to_owned(), folder: folder.to_owned(), scan })
    }

    /// Those that the run wrote, from the root.
    pub fn written(&self) -> Vec<PathBuf> {
        self.scan.written().iter().filter_map(|path| in_copy(&self.root, path)).collect()
    }

    /// Those of the snapshot that the run left as they were.
    pub fn stale(&self) -> Vec<PathBuf> {
        self.scan.stale().iter().filter_map(|path| in_copy(&self.root, path)).collect()
    }

    /// What the new reports hold, and what is wrong with each that cannot be read. `console` has
    /// the failures that the output named.
    pub fn read(&self, console: &[Failure]) -> (Results, Vec<String>) {
        let (mut results, mut unreadable) = (Results::default(), Vec::new());
        for path in self.written() {
            let described = |why| format!("{} ({why})", path.display());
            match read_report(&self.root.join(&path)).and_then(|xml| junit::read(&xml)) {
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
