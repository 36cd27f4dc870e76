//! What the project's own formatter would change.

use afterpass_protocol::{Category, Severity};

use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "formatting",
    category: Category::Inspection,
    severity: Severity::Medium,
    summary: "The project's formatter would rewrite changed lines.",
    explanation: "`verify` reports it, and `clean` formats those lines.",
    detector: Detector::Observed,
};
