//! Describes every configuration, without starting any program.

use std::path::Path;

use afterpass_protocol::{Caller, RunConfiguration, RunList, RunStep, SCHEMA_VERSION};
use afterpass_workspace::{Change, Config};

use super::catalog::Catalog;
use super::checkout::Checkout;
use super::configuration::Configuration;
use super::sdk::virtual_environments;
use super::{Plan, Step, detection, links};
use crate::Secrets;
use crate::environment::Environment;

/// `root` is the checkout, unless the repository is bare.
pub fn list_runs(
    caller: &Caller,
    root: Option<&Path>,
    change: &Change,
    config: &Config,
) -> RunList {
    let environment = &Environment::of(caller);
    let checkout = Checkout { snapshot: &change.head, definitions: None, root, environment };
    let has_pytest = |folder: &str| seems_to_have_pytest(checkout, folder);
    let usual =
        if config.runs.is_empty() { detection::detect(change, &has_pytest) } else { Vec::new() };
    let catalog =
        Catalog::whole(checkout, config, detection::all(&change.head, &[&has_pytest], &usual));
    let required = &config.verify.required;
    let describe = |(at, run): (usize, &Configuration)| {
        let name = &run.plan.name;
        let is_usual = at < config.runs.len() || usual.iter().any(|plan| plan.name == *name);
        let plans = links::plans(&catalog, run);
        let secrets = Secrets::of(&plans, environment.variables());
        describe(run, &plans, &secrets, is_usual || required.contains(name))
    };
    let mut runs: Vec<_> = catalog.configurations.iter().enumerate().map(describe).collect();
    runs.sort_by_key(|run| !run.default);
    let unknown = required.iter().filter(|name| catalog.named(name).is_none());
    let unknown = unknown.map(|name| catalog.unknown(name, Some(config.line_of_required())));
    let unknown = unknown.map(|error| format!("{}. Correct its name.", error.cause));
    let not_verified = catalog.broken.iter().cloned().chain(unknown).collect();
    RunList { schema_version: SCHEMA_VERSION, runs, not_verified }
}

/// By its launcher, since asking Python would run whatever starts with it.
fn seems_to_have_pytest(checkout: Checkout, folder: &str) -> bool {
    let active = checkout.environment.get("VIRTUAL_ENV").map(str::to_owned);
    let mut known = active.into_iter().chain(virtual_environments(folder));
    match known.find(|venv| checkout.has(&format!("{venv}/bin/python3"))) {
        Some(venv) => checkout.has(&format!("{venv}/bin/pytest")),
        None => checkout.environment.find_program("pytest", "/".as_ref()).is_some(),
    }
}

fn describe(
    run: &Configuration,
    plans: &[Plan],
    secrets: &Secrets,
    default: bool,
) -> RunConfiguration {
    let own = plans.first().filter(|_| run.members.is_empty()).unwrap_or(&run.plan);
    let folder = |folder: &str| if folder.is_empty() { "." } else { folder }.to_owned();
    let step = |step: &Step| RunStep {
        name: secrets.mask(&step.name).into(),
        command: secrets.mask_words(&step.command),
        folder: folder(&step.folder),
        env: secrets.mask_variables(&step.env),
    };
    let sentences = plans.iter().flat_map(|plan| {
        let obstacle = plan.obstacle.iter().map(|why| format!("`{}` cannot run: {why}", plan.name));
        obstacle.chain(plan.not_honoured.iter().cloned())
    });
    let mut not_honoured: Vec<String> = Vec::new();
    for sentence in sentences.map(|it| secrets.mask(&it).into_owned()) {
        not_honoured.extend((!not_honoured.contains(&sentence)).then_some(sentence));
    }
    let last = plans.last().filter(|last| last.name == own.name).unwrap_or(own);
    let members = plans.iter().map(|plan| &plan.name).filter(|name| **name != own.name);
    RunConfiguration {
        name: own.name.clone(),
        source: own.source.clone(),
        line: run.line,
        kind: run.kind.clone(),
        purpose: last.purpose,
        command: secrets.mask_words(&last.command),
        folder: folder(&last.folder),
        module: last.module.clone(),
        sdk: run.sdk.clone(),
        profile: run.profile.as_ref().map(|profile| secrets.mask(profile).into()),
        env: secrets.mask_variables(&last.env),
        env_files: run.env_files.clone(),
        before: last.before.iter().map(step).collect(),
        members: members.cloned().collect(),
        timeout_seconds: last.timeout.as_secs_f64(),
        default,
        runnable: plans.iter().all(|plan| plan.obstacle.is_none()),
        not_honoured,
    }
}
