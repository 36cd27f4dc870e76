//! Text to language-neutral facts, by one cursor walk over a tree-sitter tree.
//!
//! It never knows other files or IO. A language is one folder in `languages`: a table of node
//! kinds with their hooks, and a [`Dialect`] of well-known names.

mod dialect;
mod facts;
mod fingerprint;
pub mod flow;
mod language;
mod languages;
mod model;
mod naming;
mod node;
mod walk;

pub use dialect::{Dialect, Names};
pub use facts::*;
pub use fingerprint::{Fingerprint, GRAM, fingerprints, grams, hash_text};
pub use language::{Depth, Family, Language, MAX_NESTING, Unparsed};
pub use model::*;
pub use naming::Naming;
