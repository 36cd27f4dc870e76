//! Findings against labels: precision and recall, with their intervals.

use std::collections::BTreeMap;

use afterpass_protocol::{Finding, Mismatch, Score, Scores, Severity, Share};
use serde::{Deserialize, Serialize};

use super::labels::Diff;

/// For 95%.
const Z: f64 = 1.959_963_984_540_054;

pub type Tallies = BTreeMap<String, Tally>;

#[derive(Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// Findings above `low`, with and without a label.
    right: u32,
    wrong: u32,
    /// Labels, with and without a finding.
    found: u32,
    missed: u32,
}

#[derive(Default)]
pub struct Scorer {
    pub tallies: Tallies,
    pub diffs: usize,
    controls: u32,
    quiet: u32,
    missed: Vec<Mismatch>,
    unlabelled: Vec<Mismatch>,
}

/// With Wilson's interval, which holds for few cases and near 100% too.
pub fn share(hits: u32, total: u32) -> Share {
    if total == 0 {
        return Share::default();
    }
    let (value, n) = (f64::from(hits) / f64::from(total), f64::from(total));
    let reach = Z * (value * (1.0 - value) / n + Z * Z / (4.0 * n * n)).sqrt();
    let bound = |reach: f64| {
        Some(((value + Z * Z / (2.0 * n) + reach) / (1.0 + Z * Z / n)).clamp(0.0, 1.0))
    };
    Share { hits, total, value: Some(value), low: bound(-reach), high: bound(reach) }
}

impl Tally {
    pub fn precision(self) -> Share {
        share(self.right, self.right.saturating_add(self.wrong))
    }

    fn score(self, category: &str) -> Score {
        let recall = share(self.found, self.found + self.missed);
        Score { category: category.to_owned(), precision: self.precision(), recall }
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            right: a.right.saturating_add(b.right),
            wrong: a.wrong.saturating_add(b.wrong),
            found: a.found.saturating_add(b.found),
            missed: a.missed.saturating_add(b.missed),
        })
    }
}

impl Scorer {
    /// A label makes one finding right. More findings for it count neither way.
    pub fn add(&mut self, diff: &Diff, findings: &[Finding], only_findable: bool) {
        let commit = || diff.commit.clone();
        let mut is_taken = vec![false; diff.labels.len()];
        let counted = Vec::from_iter(findings.iter().filter(|it| it.severity > Severity::Low));
        for &finding in &counted {
            let met = Vec::from_iter(
                (0..diff.labels.len()).filter(|&at| diff.labels[at].is_met_by(finding)),
            );
            let tally = self.tallies.entry(finding.category.to_string()).or_default();
            if let Some(&free) = met.iter().find(|&&at| !is_taken[at]) {
                (is_taken[free], tally.right) = (true, tally.right + 1);
            } else if met.is_empty() {
                tally.wrong += 1;
                let Finding { file, line, category, claim, .. } = finding.clone();
                self.unlabelled.push(Mismatch {
                    commit: commit(),
                    file,
                    line,
                    category: category.to_string(),
                    claim,
                });
            }
        }
        for label in diff.labels.iter().filter(|it| it.is_findable || !only_findable) {
            let tally = self.tallies.entry(label.category.clone()).or_default();
            if findings
                .iter()
                .any(|it| label.is_met_by(it) && (label.is_nit || it.severity > Severity::Low))
            {
                tally.found += 1;
            } else {
                tally.missed += 1;
                let (file, line) = (label.file.clone(), *label.lines.start());
                let (category, claim) = (label.category.clone(), label.claim.clone());
                self.missed.push(Mismatch { commit: commit(), file, line, category, claim });
            }
        }
        self.diffs += 1;
        self.controls += u32::from(diff.labels.is_empty());
        self.quiet += u32::from(diff.labels.is_empty() && counted.is_empty());
    }

    pub fn scores(self) -> Scores {
        Scores {
            diffs: self.diffs,
            categories: self.tallies.iter().map(|(category, it)| it.score(category)).collect(),
            all: self.tallies.values().copied().sum::<Tally>().score("all"),
            quiet: share(self.quiet, self.controls),
            missed: self.missed,
            unlabelled: self.unlabelled,
        }
    }
}

#[cfg(test)]
mod tests {
    /// The expected bounds are those of SciPy's `binomtest(…).proportion_ci(method="wilson")`.
    #[test]
    fn intervals_agree_with_another_implementation() {
        for (hits, total, bounds) in [
            (81, 263, "0.2553 0.3662"),
            (15, 148, "0.0624 0.1605"),
            (0, 20, "0.0000 0.1611"),
            (1, 29, "0.0061 0.1718"),
        ] {
            let share = super::share(hits, total);
            assert_eq!(format!("{:.4} {:.4}", share.low.unwrap(), share.high.unwrap()), bounds);
        }
        assert_eq!(super::share(0, 0).low, None);
    }
}
