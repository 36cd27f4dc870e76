//! Holds new code against the dependencies that are installed.

mod fitting;
pub mod locks;
mod uses;
mod verdicts;

use afterpass_protocol::{Category, Severity};

use crate::context::Context;
use crate::problem::Problem;
use crate::rules::{Detector, Rule};

pub static UNDECLARED_RULE: Rule = Rule {
    name: "undeclared-dependency",
    category: Category::Dependency,
    severity: Severity::High,
    summary: "An import of a package that is neither declared nor installed.",
    explanation: "\
It fails on the first run. If a model made the name up, installing it may fetch a stranger's code.

Not reported: an import under a condition or in a `try`, a name that a lock file or a bundler's \
settings have, examples, and a project whose other dependencies are not installed and might bring it.",
    detector: Detector::Change(|context| of_rule(context, "undeclared-dependency")),
};
pub static MISSING_RULE: Rule = Rule {
    name: "missing-api",
    category: Category::Dependency,
    severity: Severity::High,
    summary: "A name, a keyword or a number of arguments that the installed version of a dependency does not have.",
    explanation: "\
The finding gives that version, and the nearest real names or the signature.

Not reported: standard libraries, modules and classes that make names at run time, decorated \
functions, calls that spread their arguments, and code that first asks whether the name is there. \
What could not be looked at is under \"not verified\".",
    detector: Detector::Change(|context| of_rule(context, "missing-api")),
};
pub static DEPRECATED_RULE: Rule = Rule {
    name: "deprecated-api",
    category: Category::Dependency,
    severity: Severity::Medium,
    summary: "A new use of something that the installed version of a dependency has deprecated.",
    explanation: "Not reported: a name that the file used before, and a use whose warning is suppressed.",
    detector: Detector::Change(|context| of_rule(context, "deprecated-api")),
};

fn of_rule(context: &Context<'_>, rule: &str) -> Vec<Problem> {
    // Nothing in it waits for the pool.
    let all = context.library_uses.get_or_init(|| uses::problems(context));
    all.iter().filter(|it| it.0 == rule).map(|it| it.1.clone()).collect()
}
