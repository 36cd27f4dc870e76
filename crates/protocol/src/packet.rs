//! The evidence packet that ends a session.

use crate::{
    Attempt, CommandRequest, EditScope, Error, Finding, Question, Report, Routing, SessionSettings,
    Spent, Stop,
};

words! {
    pub enum Outcome {
        NothingToDo,
        /// The patch is verified, and no finding at or above the threshold is open.
        NeedsApproval,
        Handoff,
    }

    /// In order of precedence.
    pub enum StopReason {
        Interrupted,
        Cancelled,
        ProviderError,
        FlakyTest,
        Scope,
        BusinessRule,
        NoObservability,
        TokenBudget,
        CostBudget,
        TimeBudget,
        RepeatedHypothesis,
        ReviewRounds,
        Attempts,
        TestsFailed,
        Migration,
        PublicContract,
        NoModel,
        Unverified,
    }

    pub enum SessionState {
        Running,
        /// Ended, and nobody has decided yet.
        Finished,
        Applied,
        Rejected,
        Undone,
    }
}

objects! {
    pub struct Packet {
        /// `findings` are those still open.
        #[serde(flatten)]
        pub report: Report,
        pub session: String,
        pub state: SessionState,
        pub outcome: Outcome,
        pub stop_reason: Option<StopReason>,
        pub stop_reasons: Vec<StopReason>,
        /// The `--scope` globs under which the fixes that lay outside the scope would be made.
        pub suggested_scope: Vec<String>,
        /// What ended the session, if it could not go on.
        pub error: Option<Error>,
        /// Whether a test ran on the patch. `apply` asks for consent if none did.
        pub patch_tested: bool,
        /// RFC 3339.
        pub started_at: String,
        /// As frozen at the start, or at the last resumption.
        pub settings: SessionSettings,
        /// As last changed.
        pub scope: EditScope,
        /// The change itself, as a unified diff from base to head, with secret values masked.
        /// `null` if it is too large to keep, or the session is too old.
        #[serde(default)]
        pub diff: Option<String>,
        /// Identifies head's files.
        #[serde(default)]
        pub head_tree: String,
        /// The clean-up, as a unified diff on top of head.
        pub patch: String,
        pub edits: Vec<Edit>,
        /// The findings that the patch resolves.
        pub fixed: Vec<Finding>,
        /// Fixes that were tried or wanted, and are not in the patch.
        pub discarded: Vec<DiscardedFix>,
        /// What the change touches. `null` if the session did not get as far, or is too old.
        #[serde(default)]
        pub impact: Option<crate::Impact>,
        /// Proposals by a model or an agent. Deterministic steps are free and not listed.
        pub attempts: Vec<Attempt>,
        pub spent: Spent,
        /// Every choice of the router's, the deterministic ones too.
        #[serde(default)]
        pub routing: Vec<Routing>,
        /// The causes of those `stopReasons` that ended the attempts.
        #[serde(default)]
        pub stops: Vec<Stop>,
        /// On a handoff, the last one may be waiting for its answer.
        #[serde(default)]
        pub questions: Vec<Question>,
        #[serde(default)]
        pub commands: Vec<CommandRequest>,
        /// What debuggers saw for a model, in order.
        #[serde(default)]
        pub recordings: Vec<crate::Recording>,
        /// The absolute path of all that was sent to models and came back, if anything did.
        #[serde(default)]
        pub transcript: Option<String>,
        /// The last one. `null` if none was made; `notVerified` then says why.
        #[serde(default)]
        pub review: Option<crate::Review>,
    }

    pub struct Edit {
        pub file: String,
        pub symbol: Option<String>,
        pub reason: String,
        /// The id of the finding that it answers. `null` if it mends a failing test.
        pub finding: Option<String>,
    }

    pub struct DiscardedFix {
        /// The id of the finding that stays open.
        pub finding: String,
        /// One sentence, such as which test the fix broke.
        pub reason: String,
    }
}
