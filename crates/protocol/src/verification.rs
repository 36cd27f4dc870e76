//! What the project's own tests said.

use std::collections::BTreeMap;

use crate::{Coverage, Proof};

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
        /// Only the tests that reach the change.
        AffectedTests,
        Rerun,
        Inspection,
        Proof,
        /// Under a debugger. Only a recording has such a run.
        Debug,
    }

    pub enum Revision {
        Base,
        Head,
        /// Head with the clean-up on top.
        Candidate,
    }

    /// What limited a run's writes.
    #[derive(Default)]
    pub enum Sandbox {
        #[default]
        None,
        Landlock,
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
        /// The names that were asked for. Empty: all.
        #[serde(default)]
        pub chosen_runs: Vec<String>,
        /// Of head. `null` if no run measured it; `notVerified` then says how to get it.
        #[serde(default)]
        pub coverage: Option<Coverage>,
        /// `null` unless it was asked for.
        #[serde(default)]
        pub proof: Option<Proof>,
        /// Whether the files have changed since, so that it no longer speaks of them.
        #[serde(default)]
        pub stale: bool,
    }

    pub struct Run {
        /// The run configuration's name, or the inspecting tool's.
        pub name: String,
        pub kind: RunKind,
        pub revision: Revision,
        /// Identifies the files that the run saw.
        pub tree: String,
        /// `${afterpass:copy}` stands for the shadow copy, and `${afterpass:side}` for a private
        /// folder beside it.
        pub command: Vec<String>,
        /// The working folder, relative to the repository root.
        pub folder: String,
        /// `null` if the command did not start, or was stopped.
        pub exit_code: Option<i32>,
        pub tool_versions: BTreeMap<String, String>,
        /// The variables that the configuration sets. A secret value is `***`.
        pub env: BTreeMap<String, String>,
        /// The absolute path of the full output.
        pub log: String,
        /// `null` if the output held no counts.
        pub tests: Option<TestCounts>,
        pub failures: Vec<TestFailure>,
        pub seconds: f64,
        #[serde(default)]
        pub sandbox: Sandbox,
        /// A hash of the tree, command, tool versions, installed packages and environment.
        #[serde(default)]
        pub binding: String,
        /// Whether an earlier run with the same `binding` gave this result.
        #[serde(default)]
        pub reused: bool,
        /// RFC 3339.
        #[serde(default)]
        pub started_at: String,
    }

    #[derive(Copy, Default, Eq)]
    pub struct TestCounts {
        pub passed: u32,
        pub failed: u32,
        pub skipped: u32,
    }

    /// The digest of one failure. What the runner did not tell is `null`.
    #[derive(Default, Eq)]
    pub struct TestFailure {
        /// The run configuration's name.
        pub run: String,
        /// As the runner names it; for a failure outside any test, the step that failed.
        pub name: String,
        pub message: String,
        /// The build task, goal or target that failed, such as `:core:test`.
        pub task: Option<String>,
        /// The exception's class.
        pub exception: Option<String>,
        /// The innermost frame in the project's own code.
        pub frame: Option<Frame>,
        /// The module, package or crate.
        pub module: Option<String>,
        /// The file that holds the test.
        pub file: Option<String>,
        /// One sentence on what differs from this configuration's previous run.
        pub since_previous: Option<String>,
        /// The absolute path of the full output.
        pub log: Option<String>,
    }

    #[derive(Eq)]
    pub struct Frame {
        pub file: String,
        pub line: u32,
        pub function: Option<String>,
    }
}

impl Verification {
    /// The test runs that `status` rests on: of each configuration, the full one if there is one.
    pub fn verdict_runs(&self) -> impl Iterator<Item = &Run> {
        let on_tree = || self.runs.iter().filter(|run| run.tree == self.tree);
        let has_result = |run: &Run| run.exit_code.is_some() || !run.failures.is_empty();
        let has_twin = move |run: &Run, kind| {
            on_tree().any(|it| it.kind == kind && it.name == run.name && has_result(it))
        };
        on_tree().filter(move |run| match run.kind {
            RunKind::Tests if has_result(run) => true,
            RunKind::Tests => {
                !has_twin(run, RunKind::Tests) && !has_twin(run, RunKind::AffectedTests)
            }
            RunKind::AffectedTests => !has_twin(run, RunKind::Tests),
            RunKind::Rerun | RunKind::Inspection | RunKind::Proof | RunKind::Debug => false,
        })
    }
}
