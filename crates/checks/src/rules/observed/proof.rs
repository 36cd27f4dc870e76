//! What `--prove` finds out about the tests.

use afterpass_protocol::{Category, Severity};

use crate::rules::{Detector, Rule};

pub static IDLE_TESTS_RULE: Rule = Rule {
    name: "tests-pass-without-change",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "Every new test also passes without the change.",
    explanation: "Found by `--prove`, which runs the change's new tests on the code of the base. If \
        none of them fails there, they would not notice if the change were undone.\n\n\
        A change that touches only tests is not reported. For a refactoring with tests that pin \
        the old behaviour, dismiss the finding.",
    detector: Detector::Observed,
};

pub static MUTANT_RULE: Rule = Rule {
    name: "surviving-mutant",
    category: Category::TestIntegrity,
    severity: Severity::Medium,
    summary: "The tests still pass when a changed line is made wrong.",
    explanation: "Found by `--prove`, which makes one small mistake at a time in the changed lines, \
        such as `<` for `<=`, and runs the tests. A line is reported once, for its first such mistake.\n\n\
        A mistake that does not build is not counted. Now and then one changes no behaviour; \
        dismiss that finding.",
    detector: Detector::Observed,
};
