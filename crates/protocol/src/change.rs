//! Which change to look at, and which one was taken.

use std::collections::BTreeMap;
use std::path::PathBuf;

objects! {
    /// Where a request comes from. The work is done with this folder and environment, never the
    /// server's own.
    #[derive(Default)]
    pub struct Caller {
        /// An absolute path.
        pub cwd: PathBuf,
        #[serde(default)]
        pub env: BTreeMap<String, String>,
    }

    /// The change that was looked at.
    #[derive(Default)]
    pub struct ChangeSummary {
        /// The base commit's id, or the empty tree's.
        pub base: String,
        /// A commit id, `working-tree` or `index`.
        pub head: String,
        /// The base in a word or two, such as `main` or `HEAD~1`.
        pub base_name: String,
        /// Why this base was taken, such as "the merge base with origin/main".
        pub base_reason: String,
        /// Every added, modified, renamed or deleted path, sorted.
        pub files: Vec<String>,
        /// The old path of each renamed file.
        pub renamed: BTreeMap<String, String>,
        pub deleted: Vec<String>,
        pub lines_added: u32,
        pub lines_removed: u32,
    }
}

/// Which change to look at.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ChangeSpec {
    /// The working tree against the default branch, its upstream, `HEAD` or `HEAD`'s parent.
    #[default]
    Auto,
    /// The working tree against the merge base of `revision` and `HEAD`.
    Base { revision: String },
    /// The index against `HEAD`.
    Staged,
    /// One commit against its first parent.
    Commit { revision: String },
    /// The working tree against the empty tree.
    All,
}
