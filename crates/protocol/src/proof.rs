//! Whether the tests notice when the change is wrong or missing.

use crate::TestFailure;

words! {
    pub enum Trial {
        Passed,
        Failed,
        /// `notVerified` says why.
        NotRun,
    }

    pub enum MutantFate {
        /// A test failed or hung.
        Caught,
        Survived,
        /// It does not build, and so shows nothing.
        Invalid,
    }
}

objects! {
    #[derive(Default)]
    pub struct Proof {
        /// The change's new tests, on the code of the base. One that fails there needs the change.
        pub new_tests: Vec<TriedTest>,
        /// The base's versions of the tests that the change edited, on the code of head.
        pub old_tests: Vec<TriedTest>,
        /// Those that were tried, in order.
        pub mutants: Vec<Mutant>,
        /// How many more there were when the time ran out.
        pub untried_mutants: u32,
    }

    pub struct TriedTest {
        pub name: String,
        pub file: String,
        pub line: u32,
        pub result: Trial,
        pub failure: Option<TestFailure>,
    }

    pub struct Mutant {
        pub file: String,
        pub line: u32,
        pub column: u32,
        pub original: String,
        pub replacement: String,
        pub fate: MutantFate,
        /// The first test that failed.
        pub caught_by: Option<String>,
    }
}
