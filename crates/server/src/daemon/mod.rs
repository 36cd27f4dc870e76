//! One daemon for each worktree and build: where it lives, how it starts, and when it ends.
//!
//! Whoever holds the lock file is the daemon, or is starting it. The system frees the lock when
//! its holder dies, so a socket whose lock is free is stale.

mod address;
mod control;
mod door;
mod launch;
mod logging;
mod serve;

pub use control::{Daemon, Stopped, connect, start, status, stop};
pub use launch::run;

pub(crate) use address::Address;
pub(crate) use control::reach;
pub(crate) use launch::idle_timeout;
