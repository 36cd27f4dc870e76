//! Which of the changed lines the tests ran.

use std::collections::BTreeMap;

objects! {
    /// Lines without code, and test files, are in neither map.
    #[derive(Default)]
    pub struct Coverage {
        /// From file to changed line numbers.
        pub covered: BTreeMap<String, Vec<u32>>,
        pub uncovered: BTreeMap<String, Vec<u32>>,
        /// From file to the changed lines that branch, where the tool counts branches.
        pub branches: BTreeMap<String, Vec<LineBranches>>,
        /// The files that no report lists. Their changed lines of code count as uncovered.
        pub unreported: Vec<String>,
    }

    #[derive(Copy, Eq)]
    pub struct LineBranches {
        pub line: u32,
        pub covered: u32,
        pub total: u32,
    }
}
