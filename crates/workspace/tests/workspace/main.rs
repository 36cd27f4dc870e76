//! The workspace crate against real git repositories.

mod apply;
mod bases;
mod config;
mod layouts;
mod patch;
mod project;
mod shadow;
mod snapshots;
mod text;
