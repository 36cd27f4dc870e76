//! What has been measured and judged so far, and what the reviewer has earned by it.

use afterpass_protocol::{
    CalibrationState, Category, CategoryStanding, Result, ReviewSetup, Severity, Share, Standing,
};
use serde::{Deserialize, Serialize};

use super::scoring::{Tallies, share};
use crate::Project;
use crate::team_files::{TeamFile, Whose};

/// How many of the newest judgements make a trend, at least and at most.
const RECENT: (usize, usize) = (5, 10);
const TELLING_FALL: f64 = 0.15;

/// It holds counts alone, so every bound is worked out anew. Both lists are oldest first.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Book {
    pub measurements: Vec<Measurement>,
    pub judgements: Vec<Judgement>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub at: String,
    /// `None` for the rules.
    pub setup: Option<ReviewSetup>,
    /// The name of the labelled set.
    pub labels: String,
    pub diffs: usize,
    pub categories: Tallies,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub id: String,
    pub at: String,
    pub category: Category,
    pub severity: Severity,
    /// `None` unless a reviewer made the finding.
    pub setup: Option<ReviewSetup>,
    pub real: bool,
}

impl TeamFile for Book {
    const NAME: &'static str = "calibration";
    const FORMAT: u64 = 1;
}

impl Project {
    /// The working tree's, with the user's own.
    pub(crate) fn book(&self) -> Result<Book> {
        let mut book: Book = self.load(Whose::Team)?;
        book.add(self.load(Whose::Own)?);
        Ok(book)
    }
}

impl Measurement {
    pub fn precision(&self) -> Share {
        self.categories.values().copied().sum::<super::scoring::Tally>().precision()
    }
}

impl Book {
    /// Of two judgements on one finding, the later holds.
    pub fn add(&mut self, other: Book) {
        for measurement in other.measurements {
            if !self.measurements.contains(&measurement) {
                self.measurements.push(measurement);
            }
        }
        for new in other.judgements {
            let is_same = |old: &Judgement| (&old.id, &old.setup) == (&new.id, &new.setup);
            if self.judgements.iter().all(|old| !is_same(old) || old.at <= new.at) {
                self.judgements.retain(|old| !is_same(old));
                self.judgements.push(new);
            }
        }
        self.measurements.sort_by(|a, b| a.at.cmp(&b.at));
        self.judgements.sort_by(|a, b| a.at.cmp(&b.at));
    }

    /// From the last measurement of this very reviewer, and every judgement of its findings.
    pub fn standing(&self, setup: &ReviewSetup, threshold: f64) -> Standing {
        let measured =
            Vec::from_iter(self.measurements.iter().filter(|it| it.setup.as_ref() == Some(setup)));
        let judged = self.judgements.iter().filter(|it| it.setup.as_ref() == Some(setup));
        let judged = Vec::from_iter(judged.filter(|it| it.severity > Severity::Low));
        let of = |&category: &Category| {
            let last = measured.last().and_then(|it| it.categories.get(&category.to_string()));
            let said = of_judgements(judged.iter().copied().filter(|it| it.category == category));
            let precision = joined(last.map(|it| it.precision()), said);
            let blocks = precision.low? >= threshold;
            Some(CategoryStanding { category, precision, blocks })
        };
        let other = self.measurements.iter().rev().find_map(|it| it.setup.as_ref());
        let other = other.or(self.judgements.iter().rev().find_map(|it| it.setup.as_ref()));
        let other = other.filter(|other| *other != setup);
        let (state, warnings) = match other {
            _ if !measured.is_empty() || !judged.is_empty() => {
                (CalibrationState::Valid, Vec::from_iter(fall(&measured, &judged)))
            }
            Some(other) => (CalibrationState::Void, vec![voiding(other, setup)]),
            None => (CalibrationState::None, Vec::new()),
        };
        Standing {
            state,
            threshold,
            categories: Category::ALL.iter().filter_map(of).collect(),
            warnings,
        }
    }
}

pub fn of_judgements<'a>(judgements: impl Iterator<Item = &'a Judgement>) -> Share {
    let (real, all) = judgements.fold((0, 0), |sum, it| (sum.0 + u32::from(it.real), sum.1 + 1));
    share(real, all)
}

fn joined(one: Option<Share>, other: Share) -> Share {
    let one = one.unwrap_or_default();
    share(one.hits.saturating_add(other.hits), one.total.saturating_add(other.total))
}

fn voiding(old: &ReviewSetup, new: &ReviewSetup) -> String {
    let what = if old.model != new.model {
        format!("it is of {}", old.model)
    } else if old.checklists_hash != new.checklists_hash {
        "the checklists have changed".to_owned()
    } else {
        "this version of Afterpass has another prompt".to_owned()
    };
    format!(
        "The calibration is void: {what}. Nothing blocks until `afterpass calibrate` has run again."
    )
}

/// The newest judgements against all before them, or else the last measurement against the one before.
fn fall(measured: &[&Measurement], judged: &[&Judgement]) -> Option<String> {
    let is_baseline = measured.is_empty() && judged.len() < 2 * RECENT.1;
    let count = if is_baseline { judged.len() / 2 } else { judged.len().min(RECENT.1) };
    let (older, recent) = judged.split_at(judged.len() - count);
    let last = measured.last().map(|it| it.precision());
    let by_people =
        (joined(last, of_judgements(older.iter().copied())), of_judgements(recent.iter().copied()));
    let before_last = measured.iter().rev().nth(1).map(|it| it.precision());
    [Some(by_people), before_last.zip(last)].into_iter().flatten().find_map(|(before, now)| {
        let (was, is) = (before.value?, now.value?);
        (was - is >= TELLING_FALL && before.total.min(now.total) as usize >= RECENT.0).then(|| {
            format!(
                "The reviewer's precision is falling: {} of its last {} findings were real, against {:.0}% before.",
                now.hits,
                now.total,
                was * 100.0
            )
        })
    })
}
