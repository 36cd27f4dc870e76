//! Drives the real binary on real repositories, in a pinned environment.

#[macro_use]
mod sandbox;

mod bad_input;
mod check;
mod clean;
mod contracts;
mod conventions;
mod coverage;
mod daemon;
mod debugging;
mod decisions;
mod dismiss;
mod duplicates;
mod evidence;
mod formats;
mod held;
mod hook;
mod init;
mod inspections;
mod libraries;
mod live_index;
mod models;
mod prove;
mod refs;
mod rename;
mod replay;
mod review;
mod runs;
mod security;
mod servers;
mod sessions;
mod shop;
mod steering;
mod stopping;
mod stored;
mod survival;
mod verify;
mod wire;
