//! Holds a choice against a pin, a majority or a migration.

use afterpass_index::habits::{Sighting, Topic};
use afterpass_protocol::{Related, Severity};
use afterpass_syntax::hash_text;
use afterpass_workspace::CONFIG_FILE;

use super::{Case, Site};
use crate::conventions::competition::is_library;
use crate::conventions::corpus::is_standard_error;
use crate::conventions::migration::{Trend, trend};
use crate::conventions::phrasing::{self, Spelt, is_advisable};
use crate::conventions::tally::Among;
use crate::problem::Problem;

const FEWEST_USERS: usize = 3;

impl Case<'_, '_> {
    pub(super) fn judge(&self) -> Option<Problem> {
        let Site { document, seen, .. } = self.site;
        let (value, kind) = (self.value(&seen.value), phrasing::kind(seen));
        let mut pins = self.context.config.conventions.pins.iter();
        if let Some(pin) = pins.rfind(|it| it.kind == kind && it.covers(&document.path)) {
            let usual = Sighting { value: pin.way.clone(), ..seen.clone() };
            let is_kept = self.value(&pin.way) == value
                || pin.way.eq_ignore_ascii_case(&seen.value)
                || self.is_imposed();
            let reason = pin.reason.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
            let place =
                Related { file: CONFIG_FILE.into(), line: pin.line, note: "the setting".into() };
            let is_about_it = seen.topic != Topic::Suffix
                || pin
                    .among
                    .as_ref()
                    .is_none_or(|it| seen.group.ends_with(it.trim_start_matches(['@', ':'])));
            return (!is_kept && is_about_it).then(|| {
                self.problem(
                    &usual,
                    format!("{CONFIG_FILE} pins {}.{reason}", pin.way),
                    vec![place],
                )
            });
        }
        let nearest = self.tallies.nearest(seen.topic, &document.path, value);
        let Some(tally) = nearest.filter(|it| it.majority().is_some() || it.count(value) > 0)
        else {
            return self.newcomer(value);
        };
        let trend =
            *(self.overview.trends.borrow_mut().entry((self.question, tally.among.clone())))
                .or_insert_with(|| trend(self.corpus, self.question, &tally));
        let (way, note) = match trend {
            Some(Trend::Towards(new)) if value == tally.ways[0].value => {
                (tally.way(new)?, " Recent commits have been moving to that.")
            }
            Some(Trend::Towards(new) | Trend::Beside(new)) if new == value => return None,
            _ => (tally.majority().filter(|it| it.value != value)?, ""),
        };
        let usual = Spelt::of(self.corpus, self.question, way, &document.path)
            .filter(|it| is_advisable(&it.seen))?;
        if self.is_excused(&usual.seen, way, &tally) || self.is_imposed() {
            return None;
        }
        let problem =
            self.problem(&usual.seen, usual.statement(way.count, &tally) + note, usual.examples);
        let is_files_habit =
            self.tallies.among(Among::File(document.path.clone())).way(value).is_some();
        // Nothing calls a test, and its name is read as a sentence: only a large file's rule counts.
        let is_a_tests = seen.group == "test"
            && seen.topic == Topic::Prefix
            && (!matches!(tally.among, Among::File(_)) || way.count < tally.total.max(20));
        Some(if is_files_habit || is_a_tests {
            problem.rated(Severity::Low).with_fix(None)
        } else {
            problem
        })
    }

    /// An error that the change declares counts for its root too.
    pub(super) fn value(&self, word: &str) -> u32 {
        if self.question.topic != Topic::Raise {
            return hash_text(word);
        }
        let parent = |name: &&str| {
            self.overview
                .error_parents
                .get(name)
                .copied()
                .filter(|it| !is_standard_error(hash_text(it)))
        };
        self.corpus.root_of(hash_text(
            std::iter::successors(Some(word), parent).take(12).last().unwrap_or(word),
        ))
    }

    /// A library that no file used, for a job that has one. If it has several, a person chooses.
    fn newcomer(&self, value: u32) -> Option<Problem> {
        let Site { document, seen, .. } = self.site;
        if seen.topic != Topic::Job || !is_library(seen) {
            return None;
        }
        let tally = self.tallies.among(Among::Folder(String::new()));
        let way = tally
            .ways
            .first()
            .filter(|it| tally.count(value) == 0 && it.rows.len() >= FEWEST_USERS - 1)?;
        let (choice, ways) = phrasing::choice(self.corpus, self.question, &tally, &document.path)?;
        let usual = ways.iter().find(|it| is_advisable(&it.seen))?;
        if tally.total < FEWEST_USERS as u32 || self.is_migrating(way) {
            return None;
        }
        if way.count * 4 >= tally.total * 3 && way.value == hash_text(&usual.seen.value) {
            return Some(self.problem(
                &usual.seen,
                usual.statement(way.count, &tally),
                usual.examples.clone(),
            ));
        }
        let examples = ways.iter().filter_map(|it| {
            Some(Related { note: it.seen.value.clone(), ..it.examples.first()?.clone() })
        });
        let problem = self.problem(&usual.seen, choice, examples.collect());
        Some(Problem {
            claim: format!(
                "{} is one more way for {}, where the project is split already.",
                seen.value, seen.group
            ),
            remedy: format!("Choose one of them, and pin it in {CONFIG_FILE}."),
            ..problem.rated(Severity::Low)
        })
    }
}
