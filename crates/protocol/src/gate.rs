//! The pull-request gate: who has to look at a change next, and at what.

use std::path::PathBuf;

use crate::{Caller, FailOn, ReviewChange, Reviewed};

words! {
    pub enum GateRoute {
        AutoMergeEligible,
        QuickLook,
        ReturnToAuthor,
        Escalate,
        RestateTask,
    }

    pub enum Approval {
        Approve,
        Reject,
    }
}

objects! {
    /// Machine gates, review and routing, under the policy of the base.
    pub struct Gate {
        #[serde(flatten)]
        pub review: ReviewChange,
        #[serde(default)]
        pub fail_on: FailOn,
        #[serde(default)]
        pub no_model: bool,
        /// The `rounds` of the last report on this pull request.
        pub previous: Option<Rounds>,
        /// Variables that no project code may see, besides the usual keys and tokens.
        #[serde(default)]
        pub withhold: Vec<String>,
    }

    pub struct Gated {
        #[serde(flatten)]
        pub reviewed: Reviewed,
        pub route: GateRoute,
        /// Sentences, the deciding ones first.
        pub reasons: Vec<String>,
        /// Whether the rules, the inspections or the tests sent it back.
        pub red: bool,
        pub zones: Vec<Zone>,
        /// What a person should read, the most important first.
        pub read: Vec<Passage>,
        /// How many more such places there are.
        pub more_to_read: usize,
        pub rounds: Rounds,
        /// Head's commit and, if that is a merge, its parents.
        pub commits: Vec<String>,
        /// The commit whose policy was used.
        pub policy: String,
        pub fail_on: FailOn,
        pub task: Option<String>,
        /// From base to head, with secret values masked. `null` if it is too large.
        pub diff: Option<String>,
    }

    /// What one report hands on to the next.
    #[derive(Default)]
    #[serde(default)]
    pub struct Rounds {
        /// How many earlier pushes went back to the author.
        pub earlier: u32,
        /// Whether this one had findings for the author too.
        pub returned: bool,
        /// Identifies the push, so that a repeated job is no new round.
        pub push: String,
        /// A hash of the task, if one was given.
        pub task: Option<String>,
        /// When the first push was seen; RFC 3339.
        pub since: String,
    }

    /// A high-risk zone that the change touches.
    pub struct Zone {
        pub name: String,
        pub files: Vec<String>,
    }

    pub struct Passage {
        pub file: String,
        pub line: u32,
        pub end_line: u32,
        pub why: Vec<String>,
        /// Its first lines, as in a unified diff. Empty if it is no part of the diff.
        pub hunk: String,
    }

    /// Records a person's decision beside a report of the gate.
    pub struct DecideGate {
        pub caller: Caller,
        /// A report's id, or its start. The default is the latest.
        pub report: Option<String>,
        /// In its place, a folder that holds a `report.json`.
        pub folder: Option<PathBuf>,
        pub decision: Approval,
        pub reason: Option<String>,
        /// The default is git's `user.name`.
        pub by: Option<String>,
    }

    pub struct GateDecision {
        pub schema_version: u32,
        /// The report's id.
        pub report: String,
        /// As in its `rounds`.
        pub push: String,
        pub route: GateRoute,
        pub decision: Approval,
        pub reason: Option<String>,
        pub by: Option<String>,
        /// RFC 3339.
        pub at: String,
        /// Where it was written.
        pub file: PathBuf,
    }
}

impl Rounds {
    pub const MOST: u32 = 2;
}
