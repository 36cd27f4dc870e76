//! Everything in which Linux and macOS differ. The other crates use only what both offer.
//!
//! It never knows what Afterpass does.

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
compile_error!("Afterpass runs on Linux and macOS. On Windows, install it inside WSL 2.");

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;

/// Where programs keep their files, below the home folder.
pub struct Folders {
    pub config: &'static str,
    pub state: &'static str,
    pub cache: &'static str,
}

/// A living process.
pub struct Process {
    pub id: i32,
    pub parent: i32,
    pub group: i32,
    /// In the system's own unit. With the id, which is reused, it tells processes apart.
    pub started: u64,
}
