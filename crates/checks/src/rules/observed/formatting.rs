//! What the project's own formatter would change.

use afterpass_protocol::{Category, Severity};

use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "formatting",
    category: Category::Inspection,
    severity: Severity::Low,
    summary: "The project's formatter would rewrite changed lines.",
    explanation: "\
Found by `verify` and `clean`, which run gofmt, rustfmt, ruff's formatter, black or Prettier if \
the project uses it. Lines that the change left alone, and that were not formatted before, are \
not reported.

The fix takes only the formatter's edits of lines that the change wrote, and is safe. Edits that \
cannot be made without rewriting other lines, such as aligning a neighbour, are a finding of \
their own, whose fix is only suggested.",
    detector: Detector::Observed,
};
