mod manifests;

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use afterpass_index::{Document, paths};
use afterpass_protocol::{Category, Severity};

use self::manifests::Version;
pub use self::manifests::is_manifest;
use super::is_shipped;
use super::place::{at_line, base_had, line_span};
use crate::context::Context;
use crate::problem::Problem;
use crate::rules::{Detector, Outcome, Rule};

pub static RULE: Rule = Rule {
    name: "toolchain-version",
    category: Category::ContractChange,
    severity: Severity::High,
    summary: "The version of the language or runtime that the project needs has changed.",
    explanation: "\
Raising it shuts out everyone on an older one. Lowering it changes what the code means or is tested \
with; that, and a version that is stated for the first time, is `medium`.

Read from `go.mod`, `go.work`, `pyproject.toml`, `setup.py`, `setup.cfg`, `Pipfile`, `Cargo.toml`, \
`rust-toolchain`, `package.json`, `tsconfig.json`, `pom.xml`, Gradle scripts, and version managers' \
files such as `.nvmrc`, `.python-version` and `.tool-versions`. The same version in another \
spelling or place is silent, and so is a new manifest.",
    detector: Detector::Contract(compare),
};

fn compare(context: &Context<'_>) -> Outcome {
    let mut outcome = Outcome::default();
    let mut read = |document: &Option<Arc<Document>>, side: &str| {
        let manifest = document.as_ref().filter(|it| is_manifest(&it.path) && is_shipped(&it.path));
        let Some(manifest) = manifest else { return Some(Vec::new()) };
        let versions = manifests::versions(manifest).map_err(|why| {
            outcome.not_verified.push(format!(
                "The versions in {} were not compared: line {}{side} does not parse ({}).",
                manifest.path, why.line, why.cause
            ));
        });
        Some(Vec::from_iter(versions.ok()?.into_iter().map(|it| (manifest.clone(), it))))
    };
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for file in &context.files {
        let Some(after) = read(&file.head, "") else { continue };
        let Some(before) = read(&file.base, " in the base") else { continue };
        old.extend(before);
        new.extend(after.into_iter().map(|(head, it)| (head, it, file.base.as_ref())));
    }

    let mut problems: BTreeMap<String, Problem> = BTreeMap::new();
    for (head, version, base) in &new {
        let same_setting = || old.iter().filter(|it| it.1.setting == version.setting);
        let in_file = same_setting().filter(|it| base.is_some_and(|base| base.path == it.0.path));
        let mut before: Vec<_> = in_file.collect();
        if before.is_empty() {
            // It may have come from a manifest beside it, or from the members of a workspace.
            let has_left = |it: &&(Arc<Document>, Version)| {
                !new.iter().any(|now| now.0.path == it.0.path && now.1.setting == it.1.setting)
                    && (base.is_some() || paths::folder(&it.0.path) == paths::folder(&head.path))
            };
            before.extend(same_setting().filter(has_left));
        }
        let values: BTreeSet<String> = before.iter().map(|it| plain(&it.1.value)).collect();
        if values.contains(&plain(&version.value)) || before.is_empty() && base.is_none() {
            continue;
        }
        let found = problem(head, version, before.first().copied());
        match problems.remove(&found.identity) {
            Some(first) => {
                let first = first.see(head, line_span(head, version.line), "the same change");
                problems.insert(found.identity, first)
            }
            None => problems.insert(found.identity.clone(), found),
        };
    }
    outcome.problems.extend(problems.into_values());
    outcome
}

fn problem(head: &Arc<Document>, new: &Version, old: Option<&(Arc<Document>, Version)>) -> Problem {
    let Version { setting, value, line } = new;
    let (claim, evidence, is_raised) = match old {
        None => (
            format!("The {setting} is now set, to {value}."),
            "The base did not state one, so any version would do.".to_owned(),
            false,
        ),
        Some((base, old)) => {
            let (before, after) = (numbers(&old.value), numbers(value));
            let verb = match after.cmp(&before) {
                _ if before.is_empty() || after.is_empty() => "changed",
                Ordering::Greater => "raised",
                Ordering::Less => "lowered",
                Ordering::Equal => "changed",
            };
            let effect = match verb {
                "raised" => "Whoever has the old one must upgrade.",
                _ => "It affects everyone who builds or runs the project.",
            };
            (
                format!("The {setting} is {verb} from {} to {value}.", old.value),
                format!("{} {effect}", base_had(base, old.line)),
                verb == "raised",
            )
        }
    };
    let identity = format!("{setting} {}", plain(value));
    let remedy = "Restore it, unless the change needs it and the project's users have been told.";
    let problem = at_line(head, *line).identified_by(identity).says(claim, evidence, remedy);
    if is_raised { problem } else { problem.rated(Severity::Medium) }
}

/// One spelling for `v20`, `20.0` and `20.x`.
fn plain(value: &str) -> String {
    let clause = |text: &str| {
        let mut text = text.trim_start_matches('v');
        while let Some(shorter) = [".0", ".x", ".*"].iter().find_map(|it| text.strip_suffix(it)) {
            text = shorter;
        }
        text.to_owned()
    };
    let compact = value.to_lowercase().replace(char::is_whitespace, "");
    Vec::from_iter(BTreeSet::from_iter(compact.split(',').map(clause))).join(",")
}

/// Those of the first version that `value` names.
fn numbers(value: &str) -> Vec<u32> {
    let from_digit = value.trim_start_matches(|it: char| !it.is_ascii_digit());
    let version = from_digit.split(|it: char| !it.is_ascii_digit() && it != '.').next();
    version.unwrap_or_default().split('.').map_while(|it| it.parse().ok()).collect()
}
