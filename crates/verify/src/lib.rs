//! Runs a project's own tests on a snapshot, in a shadow copy, and says what they showed.
//!
//! It never knows models, findings or why a snapshot is worth testing.
//!
//! `plan` chooses what to run, `copy` makes the shadow copy run its own code, `process` bounds a
//! command, `results` reads what it printed, and `judgement` compares that with the base.

mod cancel;
mod copy;
mod environment;
mod execution;
mod judgement;
mod missing;
mod plan;
mod process;
mod results;
mod verdict;
mod verifier;

pub use cancel::Cancel;
pub use verdict::Verdict;
pub use verifier::{Progress, Setup, Verifier};
