//! From the tokens of test code to its tests, skips and tables.

mod chain;
mod code;
mod skips;
mod suite;
mod tables;

pub use chain::Chain;
pub use code::{Code, Words, holds};
pub use skips::{Skip, SkipKind};
pub use suite::{Role, Suite, Test};
pub use tables::{Table, tables};
