//! What the project's own compiler, type checker or linter says.

use afterpass_protocol::{Category, Severity};

use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "inspection",
    category: Category::Inspection,
    severity: Severity::High,
    summary: "The project's own compiler, type checker or linter reports something new.",
    explanation: "\
Found by `verify` and `clean`, which run the tools that the project has configured, and report \
what they find on the change and not on the base, also in files that it left alone.

An error is high, a warning medium and anything else low. An error about style or unused code is \
medium. The tool's own ways to suppress a report apply.",
    detector: Detector::Observed,
};
