use afterpass_libraries::unlocked;
use afterpass_protocol::{Category, Severity};

use crate::context::Context;
use crate::phrases::listed;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "stale-lock-file",
    category: Category::Dependency,
    severity: Severity::Medium,
    summary: "A dependency is added or altered in a manifest, and the lock file is as it was.",
    explanation: "\
An install from the lock file then fails, or gives other versions than the manifest asks for. Read: \
the lock files of npm, Yarn, pnpm, Bun, Cargo, Go, uv, Poetry and PDM.

Not reported: a wish that the lock file meets already, and a project that commits none.",
    detector: Detector::Text(detect),
};

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let manifests = context
        .files
        .iter()
        .filter_map(|it| it.head.as_ref())
        .filter(|it| it.language.is_none() && !afterpass_index::paths::is_sample(&it.path));
    let problem = |head: &std::sync::Arc<afterpass_index::Document>| {
        let all = unlocked(&context.change.base, &context.change.head, &head.path);
        let (first, names) = (all.first()?, listed(&Vec::from_iter(all.iter().map(|it| &it.name))));
        Some(
            Problem::at(head, head.span_of_lines(first.line..first.line + 1))
                .identified_by(&first.name)
                .says(
                    format!("{} does not have {names} as this asks.", first.lock),
                    "The change leaves the lock file as it was.",
                    format!("Run `{}`, and commit the lock file.", first.command),
                ),
        )
    };
    manifests.filter_map(problem).collect()
}
