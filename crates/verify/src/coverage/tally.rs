//! Gathers what one run's reports say about the changed files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::formats::Report;
use super::lines::Lines;
use super::names::{Names, Target};
use super::sources::language;
use crate::copy::Site;
use crate::judgement::some_of;
use crate::plan::Plan;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Measured {
    /// Whether the run got far enough for its reports to be looked for.
    pub(super) is_finished: bool,
    /// The changed files that a report lists.
    pub(super) files: BTreeMap<String, Lines>,
    /// The changed files that a report would list, had the run reached them.
    pub(super) in_reach: BTreeSet<String>,
    /// Files of which a report may speak, but we cannot tell what it says.
    pub(super) in_doubt: BTreeSet<String>,
    /// Files that could not be measured, each with the cause and the remedy.
    pub(super) gaps: BTreeMap<String, String>,
    /// What is wrong with the reports.
    pub not_verified: Vec<String>,
}

pub(super) struct Tally<'a> {
    plan: &'a Plan,
    names: Names<'a>,
    changed: &'a [String],
    measured: Measured,
    ambiguous: BTreeSet<&'a str>,
    from_checkout: BTreeSet<&'a str>,
}

impl<'a> Tally<'a> {
    pub fn new(site: &'a Site, plan: &'a Plan, changed: &'a [String]) -> Self {
        let names = Names::new(site.snapshot, site.root, site.origin, &plan.folder);
        let (measured, ambiguous, from_checkout) = Default::default();
        Self { plan, names, changed, measured, ambiguous, from_checkout }
    }

    /// Gives the languages of the repository's files in the report.
    pub fn add(&mut self, report: Report, home: &str) -> BTreeSet<&'a str> {
        let mut languages = BTreeSet::new();
        let is_changed = |path: &&str| self.changed.iter().any(|changed| changed == path);
        for (target, file) in self.names.targets(&report, home).into_iter().zip(report.files) {
            match target {
                Target::File(path) => {
                    languages.insert(language(path));
                    if is_changed(&path) {
                        self.measured.files.entry(path.to_owned()).or_default().merge(file.lines);
                    }
                }
                Target::OneOf(paths) => {
                    languages.extend(paths.iter().map(|path| language(path)));
                    self.ambiguous.extend(paths.into_iter().filter(is_changed));
                }
                Target::Checkout(path) => drop(self.from_checkout.insert(path)),
                Target::Elsewhere => {}
            }
        }
        languages
    }

    pub fn lists(&self, file: &str) -> bool {
        self.measured.files.contains_key(file)
    }

    pub fn ran_the_checkout(&self) -> bool {
        !self.from_checkout.is_empty()
    }

    /// Those of `files` that no report lists did not run.
    pub fn reached(&mut self, files: &[String]) {
        self.measured.in_reach.extend(files.iter().cloned());
    }

    /// The same for all changed files of these languages that the run is there for.
    pub fn reached_all(&mut self, languages: &BTreeSet<&str>) {
        let is_its_own = |path: &String| {
            Path::new(path).starts_with(&self.plan.folder) || self.plan.covers.contains(path)
        };
        let files = self.changed.iter().filter(|it| languages.contains(language(it)));
        self.measured.in_reach.extend(files.filter(|path| is_its_own(path)).cloned());
    }

    /// `why` completes "Coverage of FILES was not measured: …".
    pub fn missed(&mut self, files: &[String], why: &str) {
        self.measured.gaps.extend(files.iter().map(|file| (file.clone(), why.to_owned())));
    }

    pub fn say(&mut self, sentence: String) {
        self.measured.not_verified.push(sentence);
    }

    pub fn finish(mut self) -> Measured {
        let name = &self.plan.name;
        self.ambiguous.retain(|path| !self.measured.files.contains_key(*path));
        if !self.ambiguous.is_empty() {
            self.say(format!(
                "The coverage of {} is unknown: the report of `{name}` has a name that fits \
                 several files. Have it write absolute paths, or paths from the root.",
                some_of(self.ambiguous.iter().copied())
            ));
        }
        if self.ran_the_checkout() {
            self.say(format!(
                "`{name}` ran the wrong code: its coverage report names {} in your checkout, \
                 outside the shadow copy. Replace the absolute path in its command or settings \
                 with a relative one.",
                some_of(self.from_checkout.iter().copied())
            ));
        }
        let in_doubt = self.ambiguous.iter().chain(&self.from_checkout);
        self.measured.in_doubt.extend(in_doubt.map(|&path| path.to_owned()));
        Measured { is_finished: true, ..self.measured }
    }
}
