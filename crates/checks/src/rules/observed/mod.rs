//! Rules whose problems only a run of the project's own tools, or a reviewer, can show.

mod formatting;
mod inspection;
mod proof;
pub mod review;

use super::Rule;

pub static ALL: &[&Rule] = &[
    &proof::IDLE_TESTS_RULE,
    &proof::MUTANT_RULE,
    &inspection::RULE,
    &formatting::RULE,
    &review::RULE,
];
