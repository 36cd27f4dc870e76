//! Runs a project's own tests on a snapshot, in a shadow copy, and says what they showed.
//!
//! It never knows models, findings or why a snapshot is worth testing.
//!
//! `plan` chooses what to run, `copy` makes the shadow copy run its own code, `process` bounds a
//! command, `results` reads what it printed, and `judgement` compares that with the base.

mod cancel;
mod copy;
mod coverage;
mod digest;
mod environment;
mod execution;
mod framework;
mod inspections;
mod judgement;
mod missing;
mod plan;
mod process;
mod results;
mod reuse;
mod sandbox;
mod secrets;
mod trials;
mod verdict;
mod verifier;
mod workshop;

pub use cancel::Cancel;
pub use inspections::{Diagnostic, Inspected, Topic, Unformatted};
pub use plan::list_runs;
pub use secrets::Secrets;
pub use verdict::Verdict;
pub use verifier::Verifier;
pub use workshop::{Progress, Setup};
