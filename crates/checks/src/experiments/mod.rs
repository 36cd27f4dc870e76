//! Variants of a change, on which its tests can be tried: without it, with the old tests, and with
//! one small mistake.

mod mutations;
mod plants;
mod trees;

use afterpass_protocol::Result;
use afterpass_workspace::Snapshot;

use crate::Inputs;
use crate::context::Context;
use crate::rules::test_integrity::{TestChanges, Version};
pub use mutations::Mutation;
pub use plants::{Plant, plants};

pub struct Experiments {
    /// The tests that the change added, and those that it edited.
    pub written: Vec<Case>,
    /// The base's code with head's tests. `None` if the change is to tests alone.
    pub without_change: Option<Snapshot>,
    /// The edited tests, as the base has them.
    pub edited: Vec<Case>,
    /// Head's code with the base's tests.
    pub with_old_tests: Snapshot,
    /// Each line's first comes before any line's second.
    pub mutations: Vec<Mutation>,
}

#[derive(Clone)]
pub struct Case {
    pub name: String,
    /// The classes or groups around it, if its file has another test of that name.
    pub group: Option<String>,
    /// Where it is in the tree that it is tried on.
    pub file: String,
    /// Its file and line in head.
    pub place: (String, u32),
    pub is_new: bool,
}

pub fn experiments(inputs: &Inputs<'_>) -> Result<Experiments> {
    let context = Context::new(inputs)?;
    let tests = TestChanges::of(&context);
    let case = |tried: &Version, now: &Version, is_new| Case {
        name: tried.name.clone(),
        group: (tried.suite.tests.iter().filter(|it| it.name == tried.name).count() > 1)
            .then(|| tried.group.clone()),
        file: tried.document().path.clone(),
        place: (now.document().path.clone(), now.document().line_of(now.name_span)),
        is_new,
    };
    let written =
        || tests.written().filter(|(old, new)| new.runs() && old.is_none_or(|it| it.runs()));
    let mut cases: Vec<Case> = written().map(|(old, new)| case(new, new, old.is_none())).collect();
    cases.sort_by(|a, b| a.place.cmp(&b.place));
    let without_change = trees::has_code(&context).then(|| trees::without_change(&context));
    Ok(Experiments {
        written: cases,
        without_change,
        edited: written().filter_map(|(old, new)| Some(case(old?, new, false))).collect(),
        with_old_tests: trees::with_old_tests(&context),
        mutations: mutations::of(&context),
    })
}
