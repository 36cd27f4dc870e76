//! Changes that stop halfway: what they left behind, in any file.
//!
//! The evidence is a comparison: a reference resolved, or a call fitted, in the base, and does not
//! in head. [`edits`] gives the leads, [`search`] the files to look at, and [`revisions`] finds
//! the same code in the other revision.

mod calls;
mod conformance;
pub mod edits;
mod empty_function;
mod excuses;
mod globals;
mod grouping;
mod leads;
mod literals;
pub mod mentions;
pub mod mismatched_call;
pub mod missing_case;
mod new_code;
mod overrides;
pub mod partial_argument;
pub mod placeholder_body;
mod records;
mod revisions;
mod search;
mod shifts;
pub mod stale_call;
pub mod stale_implementation;
pub mod stale_reference;
mod string_targets;
mod tokens;
pub mod unknown_symbol;
pub mod unused_parameter;
mod variants;
