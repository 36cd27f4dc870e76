//! How a session is started, listed and decided.

use std::path::PathBuf;

use crate::{FailOn, Outcome, SessionState, StopReason};

words! {
    pub enum Decision {
        Apply,
        Reject,
        Undo,
    }
}

objects! {
    #[derive(Default)]
    #[serde(default)]
    pub struct SessionSettings {
        /// What the change was meant to do.
        pub task: Option<String>,
        /// Globs of the files that may be edited. Empty: the files of the change.
        pub scope: Vec<String>,
        /// The run configurations to use. Empty: all.
        pub runs: Vec<String>,
        pub fail_on: FailOn,
        pub budget: SessionBudget,
        pub no_model: bool,
        pub no_review: bool,
    }

    /// `null` is no limit.
    #[derive(Default)]
    #[serde(default)]
    pub struct SessionBudget {
        pub seconds: Option<f64>,
        pub attempts: Option<u32>,
        pub tokens: Option<u64>,
        pub cost_usd: Option<f64>,
    }

    pub struct SessionSummary {
        pub session: String,
        pub state: SessionState,
        /// `null` while the session runs.
        pub outcome: Option<Outcome>,
        pub stop_reason: Option<StopReason>,
        /// RFC 3339.
        pub started_at: String,
        /// Where it was started.
        pub worktree: PathBuf,
        pub base_name: String,
        pub task: Option<String>,
        /// How many findings are open.
        pub open: usize,
        pub fixed: usize,
    }
}
