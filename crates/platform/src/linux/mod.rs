mod landlock;
mod processes;

use rustix::process::{DumpableBehavior, set_dumpable_behavior};

pub use self::landlock::{can_confine, confine_thread};
pub use self::processes::KILL_MARKED;
use crate::Folders;

pub const FOLDERS: Folders = Folders { config: ".config", state: ".local/state", cache: ".cache" };
/// The key of this system's own settings in a task or a launch.
pub const NAME_IN_VS_CODE: &str = "linux";
/// It names the running program even after its file was replaced.
pub const RUNNING_PROGRAM: Option<&str> = Some("/proc/self/exe");

/// From the user's other processes.
pub fn hide_own_memory() {
    set_dumpable_behavior(DumpableBehavior::NotDumpable).ok();
}

/// Whether this process was started with the signal ignored, as by `nohup`.
pub fn is_signal_ignored(number: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (number - 1) & 1 == 1)
}
