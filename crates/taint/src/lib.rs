//! Follows untrusted data from where a request brings it to where it does harm.
//!
//! Each function is run once on placeholders for its arguments, and its callers use the summary.
//! It never knows the rules, IO, or any grammar's node names.

mod analysis;
mod assignments;
mod calls;
mod catalogue;
mod change;
mod control;
mod entries;
mod invoking;
mod labels;
mod library;
mod names;
mod operators;
mod pattern;
mod run;
mod sinks;
mod store;
mod summary;
mod trace;
mod value;

pub use self::change::{Edit, Findings, opened_flows};
pub use self::trace::{Flow, Step};
