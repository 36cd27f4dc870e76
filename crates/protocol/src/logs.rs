//! The output of a run, for clients that cannot or should not read Afterpass's files.

use std::path::PathBuf;

use crate::Caller;

objects! {
    /// Gives only a log that Afterpass wrote for the caller's repository.
    pub struct GetLog {
        pub caller: Caller,
        /// A run's `log`.
        pub log: PathBuf,
        /// About how much of it to give. The default is 64 KiB.
        pub bytes: Option<u32>,
    }

    pub struct LogExcerpt {
        /// The whole log, if it fits.
        pub start: String,
        /// How many bytes lie between `start` and `end`.
        pub left_out: u64,
        pub end: String,
    }
}
