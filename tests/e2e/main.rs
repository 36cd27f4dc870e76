//! Drives the real binary on real repositories, in a pinned environment.

#[macro_use]
mod sandbox;

mod bad_input;
mod check;
mod clean;
mod decisions;
mod dismiss;
mod formats;
mod sessions;
mod shop;
mod stopping;
mod verify;
