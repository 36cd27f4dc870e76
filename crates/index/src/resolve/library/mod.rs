//! What is known of the languages' built-in names and standard libraries, without reading them.

mod builtins;
mod containers;
mod jvm;

pub use builtins::*;
pub use containers::*;
pub use jvm::*;

/// The type of `null`, `None` and `undefined`, which unions leave out.
pub const NULL: &str = "null";

pub fn simple_name(qualified: &str) -> &str {
    qualified.rsplit('.').next().unwrap_or(qualified)
}
