//! Measurements of the release binary. docs/performance.md has their figures and methods.

mod checkout;
pub mod context;
mod editor;
pub mod endurance;
pub mod growth;
mod measure;
pub mod peers;
pub mod shapes;
pub mod taint;
pub mod verify;

use std::path::PathBuf;

use crate::binary;

/// Measures on a copy of a repository with 100 or more Python or Java files
#[derive(clap::Parser)]
pub struct Options {
    repository: PathBuf,
    #[command(flatten)]
    binary: binary::Choice,
}
