//! Runs the compilers, linters and formatters that a project has configured, and keeps what they
//! find on a change's head and not on its base.
//!
//! `survey` and `calls` find out what is configured, `tools` knows each tool, `side` runs them on
//! one snapshot, `served` adds the language servers, and `novelty` pairs the two sides' diagnostics.

mod calls;
mod comparison;
mod diagnostic;
mod formatting;
mod novelty;
mod pieces;
mod places;
mod sarif;
mod served;
mod side;
mod survey;
mod tools;

use std::collections::BTreeSet;

use afterpass_protocol::{Error, ErrorKind, Result, Revision};
use afterpass_workspace::{Change, Config, Snapshot, spelling_advice};

use self::comparison::Comparison;
use self::diagnostic::Hides;
pub use self::diagnostic::{Diagnostic, Topic};
pub use self::formatting::Unformatted;
pub(crate) use self::served::Said;
use self::side::Side;
use self::survey::Survey;
use self::tools::{Inspection, Job};
use crate::Verifier;
use crate::judgement::some_of;

/// What the tools say about a change.
#[derive(Default)]
pub struct Inspected {
    /// In the order of the tools.
    pub new: Vec<Diagnostic>,
    /// Perhaps old, since the other side kept the tool from looking.
    pub uncompared: Vec<Diagnostic>,
    /// Those of the watched ones that head no longer has.
    pub resolved: Vec<Diagnostic>,
    pub unformatted: Vec<Unformatted>,
    /// The runs that gave no result on head.
    pub failed: BTreeSet<String>,
    pub worked: BTreeSet<String>,
    pub not_verified: Vec<String>,
    pub out_of_time: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    All,
    Checkers,
    Formatters,
}

impl Verifier<'_> {
    /// `change` is the one that is being verified, or the same with a candidate as its head.
    pub fn inspect(&mut self, change: &Change, revision: Revision) -> Result<Inspected> {
        self.compare(change, (Revision::Base, revision), &[], Wanted::All)
    }

    /// What compilers and linters find on `candidate` and not on head, and which of the `watched`
    /// diagnostics of head it resolves.
    pub fn inspect_patch(
        &mut self,
        candidate: &Snapshot,
        watched: &[Diagnostic],
    ) -> Result<Inspected> {
        let change = self.workshop.setup.change;
        let patch =
            Change::between(change.head.clone(), candidate.clone(), change.summary.clone())?;
        self.compare(&patch, (Revision::Head, Revision::Candidate), watched, Wanted::Checkers)
    }

    /// Runs only the formatters. `change` has a candidate as its head.
    pub fn inspect_formatting(&mut self, change: &Change) -> Result<Inspected> {
        self.compare(change, (Revision::Base, Revision::Candidate), &[], Wanted::Formatters)
    }

    fn compare(
        &mut self,
        change: &Change,
        (before, after): (Revision, Revision),
        watched: &[Diagnostic],
        wanted: Wanted,
    ) -> Result<Inspected> {
        let setup = (self.workshop.setup.config, self.workshop.setup.repository.root());
        let comparison = Comparison::of(change);
        let changed = || change.files.iter().flat_map(|it| it.path.iter().chain(&it.old_path));
        let touched = changed().chain(watched.iter().map(|it| &it.file)).map(String::as_str);
        let survey = Survey::new(&change.head, touched, true, setup);
        let mut chosen = tools::choose(&survey);
        chosen.retain(|it| {
            wanted == Wanted::All || it.is_formatter() == (wanted == Wanted::Formatters)
        });
        let mut head = self.run_side(&survey, after, &chosen)?;
        if wanted != Wanted::Formatters {
            self.serve_head(&survey, after, &mut head)?;
        }

        let doubtful = doubtful(&comparison, &head);
        let tools: BTreeSet<&str> = doubtful.iter().map(|(tool, _)| *tool).collect();
        let places = doubtful.iter().filter_map(|(_, file)| comparison.path_in_base(file));
        let survey =
            Survey::new(&change.base, changed().map(String::as_str).chain(places), false, setup);
        let mut chosen = if tools.is_empty() { Vec::new() } else { tools::choose(&survey) };
        // Where head is clean, the base can excuse only code that has moved to another project.
        let removed = comparison.removed_lines();
        let has_moved = head.found.iter().flat_map(|(_, found)| found).any(|it| {
            let edited = comparison.edited(&it.file).filter(|edited| edited.wrote(it.line));
            edited.is_some_and(|edited| removed.contains(edited.new.line(it.line).trim()))
        });
        let is_clean = |name: &str| head.worked.contains(name) && !head.reporting.contains(name);
        chosen.retain(|it| {
            tools.contains(&*it.tool)
                && (it.is_formatter() || has_moved || !is_clean(&it.plan.name))
        });
        let mut base = self.run_side(&survey, before, &chosen)?;
        let doubted = doubtful.iter().flat_map(|&(tool, file)| {
            let sources =
                change.files.iter().filter(|_| has_moved).filter_map(|it| it.old_path.as_deref());
            let own = comparison.path_in_base(file).unwrap_or(file);
            sources.chain([own]).map(move |path| (tool, path))
        });
        self.serve_base(&change.base, before, doubted, &mut base)?;

        let mut inspected = Inspected {
            unformatted: formatting::unformatted(&comparison, &head, &base),
            failed: head.failed.values().flatten().cloned().collect(),
            worked: head.worked.clone(),
            not_verified: head.not_verified.clone(),
            out_of_time: head.out_of_time || base.out_of_time,
            ..Inspected::default()
        };
        for (tool, found) in &head.found {
            let is_complete = !head.failed.contains_key(tool);
            let sides = (base.found_by(tool), &found[..], is_complete);
            let is_compared = base.is_whole(tool) || !tools.contains(&**tool);
            inspected.take(
                tool,
                &comparison,
                sides,
                is_compared,
                watched,
                before == Revision::Head,
            );
        }
        let secrets = self.secrets();
        for sentence in &mut inspected.not_verified {
            *sentence = secrets.mask(sentence).into();
        }
        Ok(inspected)
    }
}

/// The tools and files of the reports that the base may have too.
fn doubtful<'a>(comparison: &Comparison, head: &'a Side) -> BTreeSet<(&'a str, &'a str)> {
    let removed = comparison.removed_lines();
    let may_be_old = |it: &&Diagnostic| {
        let added = comparison.edited(&it.file).filter(|edited| edited.old_path.is_none());
        added.is_none_or(|added| removed.contains(added.new.line(it.line).trim()))
    };
    let found = head.found.iter().flat_map(|(tool, found)| {
        found.iter().filter(may_be_old).map(move |it| (&**tool, &*it.file))
    });
    found.chain(formatting::doubtful(comparison, head)).collect()
}

impl Inspected {
    /// Sorts the diagnostics of one tool.
    fn take(
        &mut self,
        tool: &str,
        comparison: &Comparison,
        (old, new, is_complete): (&[Diagnostic], &[Diagnostic], bool),
        is_compared: bool,
        watched: &[Diagnostic],
        is_patch: bool,
    ) {
        let (stays, was_there) = novelty::pair(comparison, old, new);
        let hides = |error: &Diagnostic, file: &str| match error.hides {
            Hides::Nothing => false,
            Hides::File => comparison.path_in_head(&error.file) == file,
            Hides::Project => true,
        };
        let mended =
            old.iter().zip(&stays).filter(|(it, stays)| !**stays && it.hides != Hides::Nothing);
        let mended: Vec<&Diagnostic> = mended.map(|(it, _)| it).collect();
        let (mut uncompared, mut stuck_at) = (Vec::new(), None);
        for (found, was_there) in new.iter().zip(was_there) {
            let is_unseen = !is_compared || mended.iter().any(|error| hides(error, &found.file));
            // A patch that only formats a line has not caused the warning that was hidden there.
            let is_own = comparison.wrote(&found.file, found.line..=found.last_line())
                && (!is_patch || found.hides != Hides::Nothing);
            if was_there {
                stuck_at = stuck_at.or((found.hides != Hides::Nothing).then_some(found));
            } else if is_unseen && !is_own {
                uncompared.push(found.clone());
            } else {
                self.new.push(found.clone());
            }
        }

        let errors: Vec<_> = new.iter().filter(|it| it.hides != Hides::Nothing).collect();
        let is_gone = |it: &&Diagnostic| {
            let was_seen = old.iter().zip(&stays).find(|(old, _)| old == it);
            let may_hide =
                it.hides == Hides::Nothing && errors.iter().any(|error| hides(error, &it.file));
            it.source == tool && !may_hide && was_seen.map_or(is_compared, |(_, stays)| !stays)
        };
        self.resolved.extend(watched.iter().filter(is_gone).filter(|_| is_complete).cloned());

        if let Some(Diagnostic { file, line, message, .. }) = stuck_at {
            self.not_verified.push(format!(
                "`{tool}` stops at an error that the base has too ({file}:{line}: {message}), and \
                 may have missed others. Fix that one first."
            ));
        }
        if !uncompared.is_empty() {
            let files: BTreeSet<&str> = uncompared.iter().map(|it| &*it.file).collect();
            self.not_verified.push(format!(
                "`{tool}` is not set up on the base or stops early there, so its reports on \
                 unchanged lines of {} may be old and are left out. Its log has them.",
                some_of(files.into_iter())
            ));
        }
        self.uncompared.extend(uncompared);
    }
}

impl Inspection {
    fn is_formatter(&self) -> bool {
        matches!(self.job, Job::Format(_))
    }
}

/// Refuses a name in `skip-inspections` that no inspection has.
pub(crate) fn check_names(config: &Config) -> Result<()> {
    let own = config.inspections.iter().map(|entry| &*entry.name);
    let known: Vec<&str> = tools::names()
        .chain(served::names())
        .map(|name| name as &str)
        .chain(own)
        .chain(["all"])
        .collect();
    let skipped = &config.verify.skip_inspections;
    let Some(unknown) = skipped.iter().find(|name| !known.contains(&name.as_str())) else {
        return Ok(());
    };
    let cause =
        format!("`skip-inspections` in afterpass.toml names `{unknown}`, which is no inspection");
    Err(Error::new(ErrorKind::Configuration, cause, spelling_advice(unknown, &known)))
}
