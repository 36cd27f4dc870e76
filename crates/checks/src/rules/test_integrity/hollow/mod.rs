//! Tests that pass whatever the code does.

pub mod any_exception;
pub mod assertion_free;
pub mod inert_assertion;
mod stubs;
pub mod tautology;
pub mod without_subject;

use rustc_hash::FxHashMap;

use super::TestChanges;
use super::assertions::Assertion;
use super::pairing::Version;
use super::reading::{SkipKind, holds};
use crate::context::Context;
use crate::novelty::take;
use crate::problem::Problem;

/// Whether one of these rules reports the assertion, so that no other need.
pub(super) fn is_reported(test: &Version, assertion: &Assertion) -> bool {
    tautology::why(test, assertion).is_some() || inert_assertion::why(test, assertion).is_some()
}

/// What `find` sees in the test code that the change wrote, and did not see there before.
fn introduced(context: &Context<'_>, find: impl Fn(&Version) -> Vec<Problem>) -> Vec<Problem> {
    let changes = TestChanges::of(context);
    let mut problems = Vec::new();
    for (old, new) in changes.written() {
        let mut found = find(new);
        if found.is_empty() || never_runs(new) {
            continue;
        }
        let before = old.map(&find).unwrap_or_default();
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        before.iter().for_each(|it| *counts.entry(it.identity.clone()).or_default() += 1);
        let new_ones = found.len().saturating_sub(before.len());
        found.retain(|it| !take(&mut counts, &it.identity));
        problems.extend(found.into_iter().take(new_ones));
    }
    problems
}

fn never_runs(test: &Version) -> bool {
    let mut skips = test.suite.skips().iter();
    skips.any(|it| {
        it.kind == SkipKind::Skips && it.condition.is_none() && holds(&it.reach, &test.words)
    })
}
