//! Changes that stop halfway: what they left behind, in any file.

mod grouping;
pub mod mentions;
pub mod placeholder_body;
mod tokens;
