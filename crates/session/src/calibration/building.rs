//! Builds a labelled set from a repository's history: traced bugs, planted defects and controls.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use afterpass_checks::Plant;
use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{
    BuildLabels, Category, Error, ErrorKind, LabelsBuilt, Result, SCHEMA_VERSION,
};
use afterpass_workspace::{Change, Commit, Snapshot, Text};

use super::labels::{self, DEFECT, Diff, Label};
use super::tracing::{is_fix, is_source, subject};
use super::{USUAL_LABELS, planted, stop_if_cancelled};
use crate::team_files::write_public;
use crate::{Project, Work};

const SIZES: std::ops::RangeInclusive<usize> = 30..=50;
const USUAL_SIZE: usize = 40;
const MOST_COMMITS: usize = 3000;
const MOST_FIXES: usize = 400;
/// What a person would review in one sitting.
const MOST_FILES: usize = 15;
const MOST_LINES: u32 = 500;
const CONTROL: &str = "control: no later fix was traced to it";

struct Builder<'a> {
    project: &'a Project,
    work: Work<'a>,
    size: usize,
    random: fastrand::Rng,
    diffs: Vec<Diff>,
}

impl Project {
    pub fn build_labels(&self, request: &BuildLabels, work: Work) -> Result<LabelsBuilt> {
        let file = match &request.file {
            Some(file) => self.caller.cwd.join(file),
            None => self.team_path(USUAL_LABELS)?,
        };
        if file.symlink_metadata().is_ok() {
            let cause = format!("{} exists, and may hold your own labels", file.display());
            return Err(Error::new(ErrorKind::Refused, cause, "Name another file, or delete it."));
        }
        self.write_labels(file, request.size.unwrap_or(USUAL_SIZE), request.seed.unwrap_or(1), work)
    }

    pub(super) fn own_labels(&self, work: Work) -> Result<LabelsBuilt> {
        let folder = self.home.state_dir().join("calibration");
        crate::store::create_private_folder(&folder)?;
        self.write_labels(
            folder.join(format!("{}.tsv", self.repository.key())),
            USUAL_SIZE,
            1,
            work,
        )
    }

    fn write_labels(
        &self,
        file: PathBuf,
        size: usize,
        seed: u32,
        work: Work,
    ) -> Result<LabelsBuilt> {
        if !SIZES.contains(&size) {
            let cause = format!("a set cannot have {size} diffs");
            return Err(Error::new(ErrorKind::Usage, cause, "Ask for 30 to 50."));
        }
        let commits = self.repository.commits(MOST_COMMITS)?;
        let random = fastrand::Rng::with_seed(seed.into());
        let mut builder = Builder { project: self, work, size, random, diffs: Vec::new() };
        let suspects = builder.trace(&commits, size * 2 / 5)?;
        let traced = builder.diffs.len();

        // The newest have had no time to show their bugs.
        let settled = commits.iter().skip(commits.len().min(500) / 20);
        let is_reverted = |it: &Commit| commits.iter().any(|later| later.message.contains(&it.id));
        let mut sound =
            Vec::from_iter(settled.filter(|it| is_candidate(it) && !suspects.contains(&it.id)));
        sound.truncate(size * 8);
        sound.retain(|it| !is_reverted(it));
        builder.random.shuffle(&mut sound);
        let controls = builder.controls(&sound, (size - traced) / 2)?;
        // In a short history, a control's commit also carries a plant.
        sound.rotate_left(controls);
        builder.plant(&sound)?;

        let (diffs, mut not_verified) = (builder.diffs, Vec::new());
        if diffs.is_empty() {
            let remedy = "It takes commits that edit source code. In a shallow clone, run `git fetch --unshallow`.";
            return Err(Error::new(
                ErrorKind::Refused,
                "the history has no commit to label",
                remedy,
            ));
        }
        if diffs.len() < size {
            not_verified.push(format!("The history gave only {} of {size} diffs.", diffs.len()));
        }
        not_verified.push(
            "No person has read these labels. A traced commit may only have touched the bug's line, \
             a plant may change nothing, and a control may hold a bug that nobody has fixed."
                .to_owned(),
        );
        write_public(&file, labels::write(&diffs).as_bytes())?;
        let planted = diffs.len() - traced - controls;
        Ok(LabelsBuilt {
            schema_version: SCHEMA_VERSION,
            file,
            traced,
            planted,
            controls,
            not_verified,
        })
    }
}

fn is_candidate(commit: &Commit) -> bool {
    !commit.is_root
        && commit.files.len() <= MOST_FILES
        && commit.files.iter().any(|it| is_source(it))
}

impl Builder<'_> {
    /// Returns every commit that a fix leads to. One that the clone has only in part is passed over.
    fn trace(&mut self, commits: &[Commit], wanted: usize) -> Result<BTreeSet<String>> {
        let mut suspects = BTreeSet::new();
        for fix in commits.iter().filter(|it| is_fix(it)).take(MOST_FIXES) {
            stop_if_cancelled(self.work)?;
            let Ok(trace) = self.project.trace(fix, self.work) else { continue };
            suspects.extend(trace.lines.iter().map(|it| it.commit.clone()));
            let Some(first) = trace.lines.first().filter(|_| trace.is_sharp) else { continue };
            let culprit = commits.iter().find(|it| it.id == first.commit && is_candidate(it));
            if culprit.and_then(|it| self.change(it)).is_none() || !is_source(&first.file) {
                continue;
            }
            let numbers = || trace.lines.iter().map(|it| it.line);
            let lines = numbers().min().unwrap_or(1)..=numbers().max().unwrap_or(1);
            let origin = format!("traced: fixed by {}", fix.id);
            let label = label(&first.file, lines, DEFECT.into(), subject(fix).into(), origin);
            match self.diffs.iter().position(|it| it.commit == first.commit) {
                Some(known) => self.diffs[known].labels.push(label),
                None if self.diffs.len() < wanted => self.add(&first.commit, None, vec![label]),
                None => {}
            }
        }
        Ok(suspects)
    }

    /// Returns how many it added.
    fn controls(&mut self, commits: &[&Commit], wanted: usize) -> Result<usize> {
        let chosen =
            Vec::from_iter(commits.iter().filter(|it| self.change(it).is_some()).take(wanted));
        chosen.iter().for_each(|commit| self.add(&commit.id, None, Vec::new()));
        stop_if_cancelled(self.work).map(|()| chosen.len())
    }

    /// Each commit gets a plant of the kind that the set has least of.
    fn plant(&mut self, commits: &[&Commit]) -> Result<()> {
        let mut counts: BTreeMap<Category, usize> = BTreeMap::new();
        for commit in commits {
            stop_if_cancelled(self.work)?;
            if self.diffs.len() >= self.size {
                break;
            }
            let Some(change) = self.change(commit) else { continue };
            let subject = self.project.subject_under(change, Snapshot::default())?;
            let plants = subject.with_inputs(&subject.change, self.work, afterpass_checks::plants);
            let mut plants = plants.unwrap_or_default();
            self.random.shuffle(&mut plants);
            plants.sort_by_key(|it| counts.get(&it.category).copied());
            let Some(plant) = plants.into_iter().find(|it| parses(it, &subject.change)) else {
                continue;
            };
            *counts.entry(plant.category).or_default() += 1;
            let Plant { category, file, lines, text, claim } = plant;
            let label = label(&file, lines, category.to_string(), claim, "planted".into());
            self.add(&commit.id, Some(text), vec![label]);
        }
        Ok(())
    }

    fn change(&self, commit: &Commit) -> Option<Change> {
        let change = self.project.commit_change(&commit.id).ok()?;
        let (added, removed) = (change.summary.lines_added, change.summary.lines_removed);
        (added > 0 && added + removed <= MOST_LINES).then_some(change)
    }

    fn add(&mut self, commit: &str, plant: Option<String>, labels: Vec<Label>) {
        let (repo, commit, origin) = (String::new(), commit.to_owned(), CONTROL.to_owned());
        self.diffs.push(Diff { repo, commit, plant, labels, row: 0, origin });
        (self.work.progress)(Activity::Scoring { done: self.diffs.len(), total: self.size });
    }
}

fn label(
    file: &str,
    lines: std::ops::RangeInclusive<u32>,
    category: String,
    claim: String,
    origin: String,
) -> Label {
    Label {
        file: file.to_owned(),
        lines,
        category,
        is_nit: false,
        is_findable: true,
        claim,
        origin,
        row: 0,
    }
}

fn parses(plant: &Plant, change: &Change) -> bool {
    let text = |snapshot: &Snapshot| Text::decode(snapshot.read(&plant.file).ok()?);
    let after =
        planted(&change.head, &plant.file, &plant.lines, &plant.text).and_then(|it| text(&it));
    let is_writable = !plant.text.is_empty() && !plant.file.contains(['\t', '\n', '\r', '\\']);
    let mut versions = text(&change.head).zip(after).into_iter();
    is_writable
        && versions.any(|(before, after)| {
            before.as_str() != after.as_str()
                && !afterpass_checks::breaks_syntax(&plant.file, &before, &after)
        })
}
