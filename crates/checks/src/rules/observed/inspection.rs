//! What the project's own compiler, type checker or linter says.

use afterpass_protocol::{Category, Severity};

use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "inspection",
    category: Category::Inspection,
    severity: Severity::Medium,
    summary: "The project's own compiler, type checker or linter reports something new.",
    explanation: "`verify` and `clean` report what the tool finds on the change and not on the base.",
    detector: Detector::Observed,
};
