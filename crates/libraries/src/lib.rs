//! The API of a project's dependencies, in the versions that are installed.
//!
//! It reads files, and never imports or runs a dependency or the build. It never knows rules or sessions.

mod answer;
mod cargo;
mod describe;
mod disk;
mod go;
mod jvm;
mod locks;
mod npm;
mod project;
mod python;
mod symbols;

pub use self::answer::{Answer, Item, Package, Shelf, Signature};
pub use self::describe::describe;
pub use self::locks::{Unlocked, unlocked};
pub use self::project::{Libraries, Machine};
pub use self::python::is_standard_python;
