//! What the independent reviewer said, and what of it was let through.

use crate::{Caller, ChangeSpec, Report, ReviewSetup, SessionBudget, Spent, Standing};

words! {
    pub enum ReviewVerdict {
        /// Both passes read all that can be reviewed, and no finding was kept.
        Pass,
        Findings,
        Critical,
        /// Some or all of the change was not reviewed, and no finding blocks.
        NotReviewed,
    }

    pub enum Pass {
        Defects,
        Contracts,
    }

    pub enum DropReason {
        /// A key is missing, or has a value that means nothing.
        Malformed,
        /// Its file is not in the diff that the reviewer was given.
        FileNotInDiff,
        /// Its quote is not in the diff at that place.
        QuoteNotInDiff,
        /// The index shows the opposite.
        Refuted,
        Style,
        /// Praise, or a retelling of the change.
        NoProblem,
        /// Another finding says the same.
        Duplicate,
        /// The team has turned its category off for that file.
        TurnedOff,
        /// Ten others are worse.
        OverLimit,
    }
}

objects! {
    /// Asks the reviewer alone. Runs no repository code.
    #[derive(Default)]
    pub struct ReviewChange {
        pub caller: Caller,
        #[serde(default)]
        pub change: ChangeSpec,
        /// What the change was meant to do. The default is its commit messages.
        pub task: Option<String>,
        #[serde(default)]
        pub budget: SessionBudget,
        /// Decides the order of the files. The default follows from the change.
        pub seed: Option<u32>,
        pub progress_token: Option<String>,
    }

    pub struct Reviewed {
        #[serde(flatten)]
        pub report: Report,
        #[serde(flatten)]
        pub review: Review,
        /// Names the stored report.
        pub id: String,
        /// RFC 3339.
        pub started_at: String,
    }

    pub struct Review {
        pub verdict: ReviewVerdict,
        pub dropped: Vec<Dropped>,
        /// `null` if no model was asked.
        pub reviewer: Option<Reviewer>,
        /// The files whose whole diff both passes answered for.
        pub reviewed_files: Vec<String>,
        pub left_out: Vec<LeftOut>,
        /// Why it did not cover all that can be reviewed, with the remedy. `null` if it did.
        pub incomplete: Option<String>,
        pub spent: Spent,
    }

    pub struct Reviewer {
        #[serde(flatten)]
        pub setup: ReviewSetup,
        /// Whether the same model also writes the fixes.
        pub shares_author_model: bool,
        /// `null` for the provider's default, which fixes are written at.
        pub temperature: Option<f64>,
        pub seed: u32,
        /// The checklists' names.
        pub checklists: Vec<String>,
        pub standing: Standing,
    }

    /// As far as the reviewer gave its keys.
    pub struct Dropped {
        pub reason: DropReason,
        /// One sentence.
        pub detail: String,
        pub file: Option<String>,
        pub line: Option<u32>,
        pub claim: Option<String>,
        pub quote: Option<String>,
    }

    pub struct LeftOut {
        pub file: String,
        /// A few words, such as "generated" or "over the budget".
        pub reason: String,
    }
}
