//! Runs a project's own tests on a snapshot, in a shadow copy, and says what they showed.
//!
//! It never knows models, findings or why a snapshot is worth testing.
//!
//! `plan` chooses what to run, `copy` makes the shadow copy run its own code, `process` bounds a
//! command, `results` reads what it printed, and `judgement` compares that with the base.

mod affected;
mod baseline;
mod cancel;
mod copy;
mod coverage;
mod debugging;
mod digest;
mod environment;
mod errands;
mod execution;
mod framework;
mod inspections;
mod judgement;
mod locations;
mod missing;
mod narrowing;
mod plan;
mod process;
mod proof;
mod results;
mod reuse;
mod sandbox;
mod scan;
mod secrets;
mod servers;
mod trials;
mod verdict;
mod verifier;
mod workshop;
mod xml;

pub use affected::{Affected, Pace};
pub use cancel::Cancel;
pub use debugging::{Outing, Place, Watch};
pub use errands::{Errand, Handiwork};
pub use inspections::{Diagnostic, Inspected, Topic, Unformatted};
pub use narrowing::TestCase;
pub use plan::list_runs;
pub use proof::{Mutated, Tried};
pub use sandbox::available as available_sandbox;
pub use secrets::Secrets;
pub use servers::{LanguageServers, language_server_health};
pub use verdict::Verdict;
pub use verifier::Verifier;
pub use workshop::{Progress, Setup};
