//! What the project's own tests said.

use std::collections::BTreeMap;

words! {
    pub enum VerificationStatus {
        /// Tests ran, and none fails that does not also fail on the base.
        Passed,
        Failed,
        Flaky,
        NotRun,
    }

    pub enum RunKind {
        Tests,
        AffectedTests,
        Rerun,
        Inspection,
        Proof,
    }

    pub enum Revision {
        Base,
        Head,
        /// Head with the clean-up on top.
        Candidate,
    }
}

objects! {
    pub struct Verification {
        pub status: VerificationStatus,
        /// Every run, in order.
        pub runs: Vec<Run>,
        /// The tree that `status` speaks of.
        pub tree: String,
        /// Tests that fail on that tree and not on the base.
        pub new_failures: Vec<TestFailure>,
        /// Tests that fail on the base too. They do not block.
        pub already_failing: Vec<TestFailure>,
    }

    pub struct Run {
        /// The run configuration's name.
        pub name: String,
        pub kind: RunKind,
        pub revision: Revision,
        /// Identifies the files that the run saw.
        pub tree: String,
        pub command: Vec<String>,
        /// The working folder, relative to the repository root.
        pub folder: String,
        /// `null` if the command did not start, or was stopped.
        pub exit_code: Option<i32>,
        pub tool_versions: BTreeMap<String, String>,
        /// The variables that the configuration sets.
        pub env: BTreeMap<String, String>,
        /// The absolute path of the full output.
        pub log: String,
        /// `null` if the output held no counts.
        pub tests: Option<TestCounts>,
        pub failures: Vec<TestFailure>,
        pub seconds: f64,
    }

    #[derive(Copy, Default, Eq)]
    pub struct TestCounts {
        pub passed: u32,
        pub failed: u32,
        pub skipped: u32,
    }

    #[derive(Eq)]
    pub struct TestFailure {
        /// The run configuration's name.
        pub run: String,
        /// As the runner names it; for a failure outside any test, the step that failed.
        pub name: String,
        pub message: String,
    }
}

impl Verification {
    /// The full runs on the tree that `status` speaks of.
    pub fn verdict_runs(&self) -> impl Iterator<Item = &Run> {
        self.runs.iter().filter(|run| run.tree == self.tree && run.kind != RunKind::Rerun)
    }
}
