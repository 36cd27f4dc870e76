//! Running a packet's evidence again.

use crate::{Caller, Report, Run, VerificationStatus};

words! {
    pub enum ReplayResult {
        /// Every run gave the same result again.
        Holds,
        Differs,
        /// No result differs, but some run could not be made or proved flaky.
        Unknown,
    }
}

objects! {
    /// Reuses no result, and writes neither to the checkout nor to the session.
    pub struct Replay {
        pub caller: Caller,
        pub session: Option<String>,
        /// In place of a session, a file that `show` or `verify` wrote as JSON.
        pub file: Option<String>,
        pub progress_token: Option<String>,
    }

    pub struct Replayed {
        /// Of the new runs.
        #[serde(flatten)]
        pub report: Report,
        /// `null` for a report of `verify`.
        pub session: Option<String>,
        pub holds: bool,
        pub result: ReplayResult,
        pub recorded_status: VerificationStatus,
        /// The recorded runs that were compared.
        pub recorded_runs: Vec<Run>,
        /// Sentences on the results that differ.
        pub differences: Vec<String>,
        /// Sentences on what else differs, such as a tool's version.
        pub conditions: Vec<String>,
    }
}
