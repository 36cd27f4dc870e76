//! Counts and failing tests, read from a runner's output as it arrives or from its reports.

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

mod cargo;
mod failure;
mod go;
mod gradle;
mod jest;
mod junit;
mod locate;
mod maven;
mod mocha;
mod modules;
mod node;
mod pytest;
mod reader;
pub(crate) mod reports;
mod sources;
mod trace;
mod unittest;
mod vitest;

use std::borrow::Cow;

use afterpass_protocol::TestCounts;
use serde::{Deserialize, Serialize};

pub(crate) use failure::{Cause, Failure};
pub(crate) use locate::locate;
pub(crate) use reader::Reader;

/// Bounds memory. Failures beyond it are still counted.
pub(crate) const MOST_FAILURES: usize = 10_000;
/// Later failures keep only their innermost frames.
const FULLY_TRACED: usize = 1000;
const LONGEST_NAME: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Results {
    pub counts: Option<TestCounts>,
    pub failures: Vec<Failure>,
    /// A sentence on a report that is missing, stale or unreadable. With one, nothing has passed.
    pub report_flaw: Option<String>,
    #[serde(skip)]
    pub panics: Vec<go::Panic>,
}

impl Results {
    pub fn count(&mut self, passed: u32, failed: u32, skipped: u32) {
        let counts = self.counts.get_or_insert_default();
        counts.passed = counts.passed.saturating_add(passed);
        counts.failed = counts.failed.saturating_add(failed);
        counts.skipped = counts.skipped.saturating_add(skipped);
    }

    pub fn add(&mut self, mut failure: Failure) {
        if self.failures.len() >= FULLY_TRACED {
            failure.clues.trace.shrink();
        }
        if self.failures.len() < MOST_FAILURES {
            self.failures.push(failure);
        }
    }

    pub fn absorb(&mut self, other: Self) {
        if let Some(counts) = other.counts {
            self.count(counts.passed, counts.failed, counts.skipped);
        }
        self.panics.extend(other.panics);
        other.failures.into_iter().for_each(|failure| self.add(failure));
    }

    /// How many tests passed or failed, if known.
    pub fn executed(&self) -> Option<u32> {
        self.counts.map(|counts| counts.passed.saturating_add(counts.failed))
    }
}

/// Without terminal escapes, control characters or space at the end.
pub(crate) fn plain(line: &str) -> Cow<'_, str> {
    let escapes = pattern!(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|[\p{Cc}--\t]");
    escapes.replace_all(line.trim_end(), "")
}

/// One plain line of at most about `limit` bytes.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    let start = &text[..text.floor_char_boundary(limit * 8)];
    let mut line = plain(&start.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned();
    if line.len() > limit {
        line.truncate(line.floor_char_boundary(limit));
        line.push('…');
    }
    line
}

/// The sum of the numbers that stand before any of `words`, as in "2 passed, 1 failed".
fn tally(summary: &str, words: &[&str]) -> u32 {
    let pairs = pattern!(r"(\d+) ([a-z]+)").captures_iter(summary);
    let wanted = pairs.filter(|pair| words.contains(&&pair[2]));
    wanted.filter_map(|pair| pair[1].parse().ok()).fold(0, u32::saturating_add)
}
