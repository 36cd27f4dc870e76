//! Asks models for edits and reviews: their APIs, the prompts, the tools, the budget, the router.
//!
//! It never knows clients or the user's checkout. A model edits a snapshot in memory, and the
//! [`Host`] decides what it may write and whether the result is kept.

mod api;
mod attempt;
mod budget;
mod conversation;
pub mod installed;
mod model;
mod probe;
pub mod prompt;
pub mod review;
mod router;
mod text;
mod tools;
mod veil;

pub use api::Prefix;
pub use attempt::{Ending, Harness, Proposal};
pub use budget::{Allowance, Ledger};
pub use model::{Journal, Model};
pub use probe::{offers, probe};
pub use router::{Job, route};
pub use text::{clip, tokens_at_most};
pub use tools::{DebugCall, Host, Remark, Tool, failing_frame};
pub use veil::{IGNORE_FILE, Veil};
