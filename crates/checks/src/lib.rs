//! The rules: from (base, head, change) to the findings that the change introduced, with fixes.
//!
//! It never knows IO, or any grammar's node names.

mod context;
mod conventions;
mod experiments;
mod novelty;
mod observed;
mod phrases;
mod problem;
mod purity;
mod removal;
mod rules;
mod silencing;
mod unchecked;

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use afterpass_index::{Document, FactCache, Progress};
pub use afterpass_libraries::Machine;
use afterpass_protocol::{
    Dismissal, Finding, Report, Result, RuleDescription, SCHEMA_VERSION, Silenced,
};
use afterpass_syntax::Depth;
use afterpass_workspace::{CONFIG_FILE, Change, Config, Level, Text};
use rayon::prelude::*;

use crate::context::Context;
pub use crate::conventions::conventions;
pub use crate::experiments::{Case, Experiments, Mutation, Plant, experiments, plants};
pub use crate::observed::{Observation, admit};
use crate::problem::Problem;
use crate::rules::{Detector, Outcome, Rule};
pub use crate::unchecked::LOGIC_UNJUDGED;

pub struct Inputs<'a> {
    pub change: &'a Change,
    pub config: &'a Config,
    pub dismissals: &'a [Dismissal],
    pub cache: &'a FactCache,
    /// Where facts outlive the process, if anywhere.
    pub cache_folder: Option<&'a std::path::Path>,
    pub progress: Progress<'a>,
    pub machine: &'a Machine,
}

pub fn check(inputs: &Inputs<'_>) -> Result<Report> {
    let mut context = Context::new(inputs)?;
    let mut not_verified = unchecked::sentences(&context);
    match catch_unwind(AssertUnwindSafe(|| rules::duplicates::causes(&context))) {
        Ok(causes) => context.duplicates = causes,
        Err(_) => not_verified.push("The search for duplicates failed, which is a bug.".to_owned()),
    }
    let outcomes: Vec<_> = (rules::ALL.par_iter())
        .filter(|rule| !inputs.config.policy.is_off_everywhere(rule.name, rule.category))
        .map(|rule| (*rule, catch_unwind(AssertUnwindSafe(|| run(rule, &context)))))
        .collect();
    let (mut problems, mut additions) = (Vec::new(), Vec::new());
    for (rule, outcome) in outcomes {
        match outcome {
            Ok(found) => {
                problems.extend(found.problems.into_iter().map(|problem| (rule, problem)));
                additions.extend(found.additions);
                not_verified.extend(found.not_verified);
            }
            Err(_) => not_verified.push(format!("The rule {} failed, which is a bug.", rule.name)),
        }
    }
    not_verified.extend(context.unverified());

    let policy = &inputs.config.policy;
    additions.retain(|addition| !policy.excludes(&addition.file));
    additions.sort_by(|a, b| (&a.file, a.line, &a.name).cmp(&(&b.file, b.line, &b.name)));
    additions.dedup_by(|a, b| (&a.file, a.line, &a.name) == (&b.file, b.line, &b.name));
    let (findings, silenced) = under_policy(problems, inputs, &|path| context.index.document(path));

    let mut loosened = silencing::added_suppressions(&context);
    if inputs.change.summary.files.iter().any(|path| path == CONFIG_FILE) {
        let before = Config::load(&inputs.change.base, &rule_names()).unwrap_or_default();
        let usual = |name: &str| {
            rules::every().filter(|rule| rule.answers_to(name)).map(|rule| rule.severity).max()
        };
        // The policy in force may be the base's.
        let after = Config::load(&inputs.change.head, &rule_names());
        loosened.extend(after.as_ref().unwrap_or(inputs.config).loosened_since(&before, &usual));
    }
    Ok(Report {
        schema_version: SCHEMA_VERSION,
        change: inputs.change.summary.clone(),
        findings,
        silenced,
        loosened,
        additions,
        not_verified,
        verification: None,
    })
}

/// Applies levels, suppressions and dismissals. The worst finding comes first.
fn under_policy(
    mut problems: Vec<(&Rule, Problem)>,
    inputs: &Inputs<'_>,
    document: &dyn Fn(&str) -> Option<Arc<Document>>,
) -> (Vec<Finding>, Vec<Silenced>) {
    problems.retain_mut(|(rule, problem)| {
        let category = problem.category.unwrap_or(rule.category);
        let level = inputs.config.policy.level(rule.name, category, &problem.document.path);
        if let Some(Level::At(severity)) = level {
            problem.severity = Some(severity);
        }
        !matches!(level, Some(Level::Off))
    });
    let (mut findings, silenced) =
        silencing::apply(problem::into_findings(problems), inputs, document);
    findings.sort_by_key(|finding| Reverse(finding.severity));
    (findings, silenced)
}

fn run(rule: &Rule, context: &Context<'_>) -> Outcome {
    let mut problems = match rule.detector {
        Detector::File(detect) => novelty::introduced(context, detect),
        Detector::Change(detect) => detect(context),
        Detector::Text(detect) => return detect(context).into(),
        Detector::Contract(compare) => return compare(context),
        Detector::Observed => Vec::new(),
    };
    problems.retain(|problem| !problem.is_in_broken_code());
    problems.into()
}

pub fn rules() -> Vec<RuleDescription> {
    rules::every().map(Rule::describe).collect()
}

pub fn rule_names() -> Vec<&'static str> {
    rules::every().map(|rule| rule.name).collect()
}

/// The rules that `check` runs.
pub fn static_rule_names() -> Vec<&'static str> {
    rules::ALL.iter().map(|rule| rule.name).collect()
}

/// Compares errors before and after, since the grammar may misparse valid code.
pub fn breaks_syntax(path: &str, before: &Text, after: &Text) -> bool {
    let errors = |text: &Text| {
        let parsed = Document::parse(path, text.clone(), Depth::Full);
        parsed.map_or(usize::MAX, |document| document.facts.errors.len())
    };
    errors(after) > errors(before)
}
