//! The ways in which a project's files say that it is run.

use std::collections::BTreeMap;

use crate::{Caller, ChangeSpec};

words! {
    pub enum Purpose {
        Tests,
        /// A build or a script. It passes only if its output shows tests.
        Task,
        /// Like a task, but it may never end, so its time limit is short.
        Application,
    }
}

objects! {
    /// Lists the run configurations. Runs no repository code.
    pub struct ListRuns {
        pub caller: Caller,
        /// Its head is read, and it decides which detected runs are the default.
        #[serde(default)]
        pub change: ChangeSpec,
    }

    pub struct RunList {
        pub schema_version: u32,
        pub runs: Vec<RunConfiguration>,
        /// The files that could not be read.
        pub not_verified: Vec<String>,
    }

    /// In commands and variables, `${afterpass:copy}` stands for the shadow copy,
    /// `${afterpass:side}` for a private folder beside it, and `***` for a secret.
    pub struct RunConfiguration {
        /// Unique. `--run` and `[verify] required` take it.
        pub name: String,
        /// The file that defines it; `null` if it was detected.
        pub source: Option<String>,
        pub line: Option<u32>,
        /// Such as `junit`, `pytest` or `compound`.
        pub kind: String,
        pub purpose: Purpose,
        /// Empty for a compound, and for a type that cannot run.
        pub command: Vec<String>,
        /// The working folder, relative to the repository root.
        pub folder: String,
        pub module: Option<String>,
        /// The JDK, interpreter or toolchain that it names.
        pub sdk: Option<String>,
        pub profile: Option<String>,
        /// With the variables of its env files.
        pub env: BTreeMap<String, String>,
        pub env_files: Vec<String>,
        /// What runs first, in order.
        pub before: Vec<RunStep>,
        /// The runs that a compound stands for.
        pub members: Vec<String>,
        pub timeout_seconds: f64,
        /// Whether `verify` runs it on this change without `--run`.
        pub default: bool,
        /// `false` if choosing it would give `not-run`.
        pub runnable: bool,
        /// One sentence for each setting that has no effect, or that keeps it from running.
        pub not_honoured: Vec<String>,
    }

    pub struct RunStep {
        pub name: String,
        pub command: Vec<String>,
        pub folder: String,
        pub env: BTreeMap<String, String>,
    }
}
