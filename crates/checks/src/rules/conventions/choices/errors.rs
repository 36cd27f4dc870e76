//! Errors that stand out although no single type is the project's way.

use afterpass_index::habits::{Sighting, Topic};
use afterpass_protocol::{ConventionKind, Related};
use afterpass_syntax::hash_text;

use super::{Case, Site};
use crate::conventions::corpus::is_standard_error;
use crate::conventions::phrasing::{self, Spelt, is_advisable};
use crate::conventions::tally::Among;
use crate::problem::Problem;

const FEWEST_BESIDE: usize = 4;

impl Case<'_, '_> {
    pub(super) fn odd_error(&self) -> Option<Problem> {
        let pins = &self.context.config.conventions.pins;
        if self.site.seen.topic != Topic::Raise
            || pins.iter().any(|it| it.kind == ConventionKind::Errors)
        {
            return None;
        }
        self.broad_error().or_else(|| self.built_in_error())
    }

    /// A specific built-in error that the project as a whole makes much use of, or as
    /// much as the `rival` uses of another.
    pub(super) fn is_widespread(&self, rival: u32) -> bool {
        let (seen, whole) = (&self.site.seen, self.tallies.among(Among::Folder(String::new())));
        let count = whole.count(hash_text(&seen.value));
        is_standard_error(hash_text(&seen.value))
            && is_advisable(seen)
            && (count >= rival || count >= 10 && count * 10 >= whole.total)
    }

    /// The broadest error there is, where comparable code has several types and avoids that one.
    fn broad_error(&self) -> Option<Problem> {
        let Site { document, seen, .. } = self.site;
        if is_advisable(seen) {
            return None;
        }
        let among =
            [Among::File(document.path.clone())].into_iter().chain(Among::around(&document.path));
        let tally = among
            .map(|it| self.tallies.among(it))
            .find(|it| it.has_enough())
            .filter(|it| !it.is_elsewhere(&document.path))?;
        let broad: u32 = ["Error", "Exception", "RuntimeException", "Throwable"]
            .map(|it| tally.count(hash_text(it)))
            .iter()
            .sum();
        let own = self.tallies.among(Among::File(document.path.clone()));
        let is_files_habit = own.way(hash_text(&seen.value)).is_some();
        let usual = Spelt::of(self.corpus, self.question, &tally.ways[0], &document.path)
            .filter(|_| broad * 10 <= tally.total && !is_files_habit)?;
        let evidence = format!(
            "{} of {} errors made{} are of a specific type.",
            tally.total - broad,
            tally.total,
            phrasing::place(&tally)
        );
        let (claim, remedy) = (
            format!("This error is a bare {}, where the project's are specific.", seen.value),
            format!("Use one such as {}.", usual.seen.value),
        );
        Some(Problem { claim, remedy, ..self.problem(&usual.seen, evidence, usual.examples) })
    }

    /// A built-in error, where its function or the comparable code makes the project's own.
    fn built_in_error(&self) -> Option<Problem> {
        let Site { document, seen, file } = self.site;
        let is_standard = |it: &Sighting| is_standard_error(hash_text(&it.value));
        if !is_standard(seen) || self.is_widespread(u32::MAX) {
            return None;
        }
        let function = document.facts.enclosing_function(seen.span).map(|it| it.span);
        let beside = Vec::from_iter(document.sightings().iter().filter(|it| {
            it.topic == Topic::Raise
                && function.is_some_and(|function| function.contains(it.span))
                && !file.is_added(document.line_of(it.span))
        }));
        let (usual, evidence, examples) = if beside.len() >= FEWEST_BESIDE {
            let example = |it: &&Sighting| Related {
                file: document.path.clone(),
                line: document.line_of(it.span),
                note: "an example".into(),
            };
            let evidence =
                format!("{0} of {0} errors made in this function are not built in.", beside.len());
            (!beside.iter().any(|it| is_standard(it))).then_some(())?;
            (beside[0].clone(), evidence, beside.iter().take(2).map(example).collect())
        } else {
            let around = [Among::File(document.path.clone())]
                .into_iter()
                .chain(Among::around(&document.path));
            let tally = around.map(|it| self.tallies.among(it)).find(|it| it.has_enough()).filter(
                |it| it.count(hash_text(&seen.value)) == 0 && !it.is_elsewhere(&document.path),
            )?;
            let own = tally.ways.iter().filter(|it| !is_standard_error(it.value));
            let count =
                Some(own.map(|it| it.count).sum::<u32>()).filter(|it| *it == tally.total)?;
            let usual = Spelt::of(self.corpus, self.question, &tally.ways[0], &document.path)?;
            let evidence = format!(
                "{count} of {count} errors made{} are not built in.",
                phrasing::place(&tally)
            );
            (usual.seen, evidence, usual.examples)
        };
        Some(Problem {
            claim: format!(
                "This error is {}, where those around it have types of their own.",
                seen.value
            ),
            remedy: format!("Use one such as {}.", usual.value),
            ..self.problem(&usual, evidence, examples)
        })
    }
}
