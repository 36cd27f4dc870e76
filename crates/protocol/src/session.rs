//! How a session is started, listed and decided.

use std::path::PathBuf;

use crate::{CommandRequest, FailOn, Outcome, SessionState, Spent, StopReason};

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
        /// What may be edited, as in `EditScope`. Empty: the scope that `afterpass/setEditScope`
        /// prepared, or else the files of the change.
        pub scope: Vec<String>,
        /// The run configurations to use. Empty: all.
        pub runs: Vec<String>,
        /// Runs again what an earlier verification has a result for.
        pub fresh: bool,
        /// Also tries whether the tests notice when the change is missing or wrong.
        pub prove: bool,
        pub fail_on: FailOn,
        pub budget: SessionBudget,
        pub no_model: bool,
        pub no_review: bool,
        /// The tools that a model may call. Empty: all.
        pub tools: Vec<String>,
        /// Whether a person will answer `pendingCommand`. Otherwise every command is denied.
        pub attended: bool,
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

    /// A session's limits, and how much of each is used.
    pub struct BudgetUse {
        pub limits: SessionBudget,
        pub attempts: u32,
        pub spent: Spent,
    }

    /// What a session may edit. An entry is a glob, a folder, a file, or the lines
    /// `path:FIRST-LAST` of head.
    pub struct EditScope {
        /// Whether the files of the change are in it, besides the entries.
        pub changed_files: bool,
        pub entries: Vec<String>,
        /// Never edited, whatever else covers them.
        pub excluded: Vec<String>,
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
        pub scope: EditScope,
        pub budget: BudgetUse,
        /// The session waits for `afterpass/approveCommand`.
        #[serde(default)]
        pub pending_command: Option<CommandRequest>,
    }
}
