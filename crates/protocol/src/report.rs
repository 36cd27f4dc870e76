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
        /// An entry of `.afterpass/dismissals.json`.
        Dismissal,
    }

    pub enum AdditionKind {
        /// A public function, type or member.
        Symbol,
        Route,
        /// A serialised field.
        Field,
        /// An entry of an OpenAPI, protobuf or GraphQL schema.
        Schema,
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
        /// What the change adds to public contracts. These are not findings.
        #[serde(default)]
        pub additions: Vec<Addition>,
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

    pub struct Addition {
        pub kind: AdditionKind,
        /// Such as `Cart.total` or `GET /orders`.
        pub name: String,
        pub file: String,
        pub line: u32,
    }

    pub struct Loosening {
        pub kind: LooseningKind,
        pub file: String,
        pub line: u32,
        /// One sentence.
        pub description: String,
    }
}
