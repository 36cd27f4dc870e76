//! What every command that looks at a change answers.

use crate::{ChangeSummary, Finding, Verification};

words! {
    pub enum SilencedBy {
        Comment,
        Dismissal,
    }

    pub enum LooseningKind {
        /// A comment that silences a rule.
        Suppression,
        /// A setting in `afterpass.toml`.
        Setting,
    }
}

objects! {
    pub struct Report {
        pub schema_version: u32,
        pub change: ChangeSummary,
        /// Worst first.
        pub findings: Vec<Finding>,
        /// Findings that a comment or a dismissal keeps out of `findings`.
        pub silenced: Vec<Silenced>,
        /// Suppressions and looser settings that the change itself added.
        pub loosened: Vec<Loosening>,
        /// Sentences that say what was not looked at.
        pub not_verified: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub verification: Option<Verification>,
    }

    pub struct Silenced {
        pub id: String,
        pub rule: String,
        pub file: String,
        pub line: u32,
        pub by: SilencedBy,
        pub reason: Option<String>,
    }

    pub struct Loosening {
        pub kind: LooseningKind,
        pub file: String,
        pub line: u32,
        /// One sentence.
        pub description: String,
    }
}
