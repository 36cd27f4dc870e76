//! Finds the reports that a command writes by itself: those that `coverage` names, or else any.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use afterpass_protocol::Result;
use afterpass_syntax::Names;

use super::formats::{self, Flaw, Report};
use super::tally::Tally;
use crate::copy::Site;
use crate::judgement::some_of;
use crate::plan::Plan;
use crate::scan::{Scan, decode, read_report};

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

pub(super) struct Watch(Scan);

impl Watch {
    pub fn start(site: &Site, plan: &Plan) -> Result<Self> {
        let mut scan = match &plan.coverage {
            Some(glob) => Scan::matching(&site.root.join(&plan.folder), &site.expand(glob))?,
            None => Scan::named(site.root, may_be_report, NOT_SEARCHED),
        };
        // Some tools add to an old file, and some see no need to write a new one.
        scan.remove_old(site.root, site.snapshot, |path| {
            is_raw(path) || plan.coverage.is_some() && looks_like_report(path)
        })?;
        Ok(Self(scan))
    }

    /// What the run wrote.
    pub fn written(&self) -> Vec<PathBuf> {
        self.0.written()
    }

    pub fn read(&self, site: &Site, plan: &Plan, written: &[PathBuf], tally: &mut Tally) {
        let (name, is_named) = (&plan.name, plan.coverage.is_some());
        let shown =
            |path: &Path| path.strip_prefix(site.root).unwrap_or(path).display().to_string();
        let mut flawed: BTreeMap<String, Vec<String>> = BTreeMap::new();
        let (mut languages, mut is_whole) = (BTreeSet::new(), true);
        for path in written.iter().filter(|path| is_named || looks_like_report(path)) {
            let home = path.parent().and_then(|folder| folder.strip_prefix(site.root).ok());
            let home = home.and_then(Path::to_str).unwrap_or(&plan.folder);
            let flaw = match read_file(path).map(|report| tally.add(report, home)) {
                Ok(found) if found.is_empty() && is_named && !tally.ran_the_checkout() => {
                    "lists no file of this repository".to_owned()
                }
                Ok(found) => {
                    languages.extend(found);
                    continue;
                }
                Err(Flaw::Unknown) if !is_named => continue,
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
        let stale: Vec<String> = self.0.stale().iter().map(|path| shown(path)).collect();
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

fn may_be_report(path: &Path) -> bool {
    is_raw(path) || path.file_name().is_some_and(|name| MAY_BE_REPORTS.has(&name.to_string_lossy()))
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
    let text = read_report(path).map_err(Flaw::Broken)?;
    formats::read(&if text.contains('\n') { text } else { text.replace('\r', "\n") })
}
