//! What Afterpass has cost and done in a repository.

use std::path::PathBuf;

use crate::{Caller, Share};

objects! {
    pub struct GetStats {
        pub caller: Caller,
        /// Looks back only so far.
        pub seconds: Option<f64>,
        /// Folders with artifacts of the gate, at any depth, to count too.
        #[serde(default)]
        pub folders: Vec<PathBuf>,
    }

    /// A figure that nothing was measured for is `null`.
    pub struct Stats {
        pub schema_version: u32,
        pub sessions: usize,
        /// Runs of `review`.
        pub reviews: usize,
        pub gates: usize,
        /// Applied sessions, and approved reports of the gate.
        pub accepted_changes: usize,
        /// All that was spent, also on changes that were not accepted.
        pub tokens: u64,
        pub cost_usd: Option<f64>,
        pub tokens_per_accepted_change: Option<f64>,
        pub cost_per_accepted_change: Option<f64>,
        /// Patches of models and agents that passed scope, rules, inspections and tests.
        pub patches_passed: Share,
        /// Pushes that passed the gate's machine stage.
        pub pushes_passed: Share,
        /// Attempts after the first, in each session that made one and ended in a handoff.
        pub retries_before_handoff: Series,
        /// The size of each attempt's first request.
        pub context_tokens: Series,
        /// The reviewer's findings that each review kept.
        pub findings_after_review: Series,
        pub dropped_findings: usize,
        /// From a session's first patch to `apply`, and from a first push to its approval.
        pub seconds_to_accept: Series,
        pub precision_trend: Vec<PrecisionPoint>,
        pub not_verified: Vec<String>,
    }

    pub struct Series {
        /// Oldest first.
        pub values: Vec<f64>,
        pub median: Option<f64>,
        pub mean: Option<f64>,
        pub highest: Option<f64>,
    }

    pub struct PrecisionPoint {
        /// The day of a calibration, or the Monday of a week of feedback.
        pub day: String,
        /// Whether people's feedback gave it, rather than a labelled set.
        pub from_feedback: bool,
        /// The reviewer's model. `null` for the rules.
        pub model: Option<String>,
        pub precision: Share,
    }
}
