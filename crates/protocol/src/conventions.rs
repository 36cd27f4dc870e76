//! What a project does by habit, as learned from its own code.

use crate::{Caller, Related};

words! {
    pub enum ConventionKind {
        /// The types that are raised or returned.
        Errors,
        /// Whether an error that replaces another keeps it.
        Causes,
        Logging,
        Http,
        Json,
        Time,
        Configuration,
        Assertions,
        Mocks,
        /// The framework that tests are declared with.
        Testing,
        Translation,
        /// The library for a small job, such as printing, paths, or a stopwatch.
        Utilities,
        /// A function of the project's that stands in front of a call.
        Helpers,
        FunctionNames,
        TypeNames,
        /// The last word in the names of related types.
        Suffixes,
        /// The first word in the names of related definitions.
        Prefixes,
        /// What a Go type's methods call it.
        Receivers,
        FileNames,
        TestNames,
        TestPlaces,
        /// Whether a component is injected, or comes from a factory.
        Construction,
        /// By field or by constructor.
        Injection,
        Layers,
        Cycles,
        Constants,
        Siblings,
        Registration,
        Competing,
    }

    pub enum ConventionState {
        Holds,
        /// Recent commits have been moving to it, so it holds without a majority.
        Migrating,
        /// The project has several ways, and a person has to choose.
        Split,
        /// `afterpass.toml` says so.
        Pinned,
        /// It holds, but `afterpass.toml` or the project's linter takes it off our hands.
        Off,
    }
}

objects! {
    /// Lists the conventions of the base that `check` would take. Runs no repository code.
    pub struct ListConventions {
        pub caller: Caller,
        /// Only those that bear on these files or folders, which need not exist yet.
        #[serde(default)]
        pub paths: Vec<String>,
        pub progress_token: Option<String>,
    }

    pub struct ConventionList {
        pub schema_version: u32,
        /// The commit that they were learned from.
        pub base: String,
        /// How many source files taught them.
        pub files: usize,
        pub conventions: Vec<Convention>,
        /// What EditorConfig and linters' settings say already, in sentences.
        pub declared: Vec<String>,
        pub not_verified: Vec<String>,
    }

    pub struct Convention {
        /// What `off` takes in `afterpass.toml`. Several may share one.
        pub id: String,
        pub kind: ConventionKind,
        pub state: ConventionState,
        /// Empty for one that is pinned.
        pub language: String,
        /// Empty for the whole repository.
        pub folder: String,
        /// A sentence with the counts.
        pub statement: String,
        /// What a pin would give as `use`.
        pub way: String,
        pub count: u32,
        pub total: u32,
        pub examples: Vec<Related>,
    }
}
