//! What the independent reviewer says.

use afterpass_protocol::{Category, Severity};

use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "review",
    category: Category::Logic,
    severity: Severity::High,
    summary: "A model that read the diff sees a defect or a broken contract.",
    explanation: "\
Found by `review`, `gate` and `clean`, if a model is chosen. The reviewer gives each finding its \
own category and severity. Its quote was found in the diff, and the index does not refute it; \
nothing else about it was checked.

It is advice until `afterpass calibrate` has measured its category as precise enough. \
`afterpass confirm` and `afterpass dismiss` add to that measurement.",
    detector: Detector::Observed,
};
