//! Chooses what to run: the `[[run]]` entries, or else what the projects' own files imply.

mod cargo;
mod detection;
mod jvm;
mod node;
pub(crate) mod python;
mod toolchain;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_workspace::{Change, Config, RunSettings, Snapshot};

pub(crate) use node::{is_workspace_root, manifest as node_manifest};
use toolchain::Toolchain;

/// In a command or a variable's value, these stand for the shadow copy and the folder beside it.
pub(crate) const COPY: &str = "${afterpass:copy}";
pub(crate) const SIDE: &str = "${afterpass:side}";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Runner {
    Cargo,
    Go,
    Pytest,
    Unittest,
    /// The `test` script of a `package.json`.
    Script,
    Maven,
    Gradle,
    Configured,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub name: String,
    pub runner: Runner,
    /// Relative to the repository root, which is the empty string.
    pub folder: String,
    pub command: Vec<String>,
    /// The project's own launcher for the command's program, to be preferred if it works.
    pub wrapper: Option<&'static str>,
    pub env: BTreeMap<String, String>,
    pub junit: Option<String>,
    pub timeout: Duration,
    /// Whether nothing passes if this cannot run.
    pub essential: bool,
    /// The changed code that this run was chosen for.
    pub covers: Vec<String>,
    /// Run in order, before the command.
    pub before: Vec<Step>,
    /// A glob for the coverage reports that the command writes.
    pub coverage: Option<String>,
    pub writable: Vec<String>,
    pub module: Option<String>,
    /// Variables whose values are masked, whatever they are called.
    pub secrets: Vec<String>,
    /// Sentences about the settings that have no effect.
    pub not_honoured: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub name: String,
    pub command: Vec<String>,
    pub folder: String,
    /// Its own; it does not get the plan's.
    pub env: BTreeMap<String, String>,
}

impl Plan {
    pub fn detected(tool: &str, runner: Runner, folder: &str, command: &[&str]) -> Self {
        Self {
            name: if folder.is_empty() { tool.to_owned() } else { format!("{tool}:{folder}") },
            runner,
            folder: folder.to_owned(),
            command: command.iter().map(|&word| word.to_owned()).collect(),
            wrapper: None,
            env: BTreeMap::new(),
            junit: None,
            timeout: DEFAULT_TIMEOUT,
            essential: false,
            covers: Vec::new(),
            before: Vec::new(),
            coverage: None,
            writable: Vec::new(),
            module: None,
            secrets: Vec::new(),
            not_honoured: Vec::new(),
        }
    }

    /// Whether `path` shows that there is a project for this plan to run.
    pub fn is_rooted_by(&self, path: &str) -> bool {
        let Some(inner) = inside(&self.folder, path) else { return false };
        let toolchain = match self.runner {
            Runner::Cargo => Toolchain::Cargo,
            Runner::Go => Toolchain::Go,
            Runner::Script => Toolchain::Node,
            Runner::Maven | Runner::Gradle => Toolchain::Jvm,
            Runner::Pytest | Runner::Unittest | Runner::Configured => return true,
        };
        toolchain.manifests().contains(&inner)
    }

    fn configured(run: &RunSettings, change: &Change) -> Self {
        let folder = run.folder.as_deref().unwrap_or_default();
        let folder = folder.split('/').filter(|part| !matches!(*part, "" | "."));
        let folder = folder.collect::<Vec<_>>().join("/");
        let covers = changed_code(change).filter(|path| inside(&folder, path).is_some());
        Self {
            name: run.name.clone(),
            command: run.command.clone(),
            env: run.env.clone(),
            junit: run.junit.clone(),
            coverage: run.coverage.clone(),
            writable: run.writable.clone(),
            timeout: run.timeout.unwrap_or(DEFAULT_TIMEOUT),
            covers: covers.map(str::to_owned).collect(),
            ..Self::detected("", Runner::Configured, &folder, &[])
        }
    }
}

pub(crate) struct Choice {
    pub plans: Vec<Plan>,
    pub not_verified: Vec<String>,
}

/// `has_pytest` says whether the Python for a folder can import pytest.
pub(crate) fn choose(
    change: &Change,
    config: &Config,
    only: &[String],
    has_pytest: &dyn Fn(&str) -> bool,
) -> Result<Choice> {
    let required = &config.verify.required;
    let is_named = |plan: &Plan| only.contains(&plan.name) || required.contains(&plan.name);
    let (mut plans, spare) = if config.runs.is_empty() {
        detection::detect(change, has_pytest)
    } else {
        let plans = config.runs.iter().map(|run| Plan::configured(run, change));
        (plans.map(|plan| Plan { essential: true, ..plan }).collect(), Vec::new())
    };

    let known: Vec<&str> = plans.iter().chain(&spare).map(|plan| plan.name.as_str()).collect();
    for (names, kind) in [(only, ErrorKind::Usage), (required, ErrorKind::Configuration)] {
        if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
            let remedy = match known.as_slice() {
                [] => "None was detected: add a [[run]] entry to afterpass.toml.".to_owned(),
                known => format!("Use one of: {}.", known.join(", ")),
            };
            return Err(Error::new(kind, format!("there is no run named `{unknown}`"), remedy));
        }
    }
    plans.retain(|plan| only.is_empty() || is_named(plan));
    plans.extend(spare.into_iter().filter(is_named));
    for plan in &mut plans {
        plan.essential = is_named(plan) || (plan.essential && required.is_empty());
    }

    let mut not_verified = Vec::new();
    if plans.is_empty() {
        not_verified.push(
            "No tests were found for Cargo, pytest, unittest, npm, pnpm, yarn, Go, Maven or \
             Gradle. Add tests, or name your test command in a [[run]] entry in afterpass.toml."
                .to_owned(),
        );
    }
    Ok(Choice { plans, not_verified })
}

/// The changed source files that still exist.
pub(crate) fn changed_code(change: &Change) -> impl Iterator<Item = &str> {
    let paths = change.files.iter().filter_map(|file| file.path.as_deref());
    paths.filter(|path| toolchain::is_code(path))
}

pub(crate) fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// `path` relative to `folder`, if it lies below it.
pub(crate) fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The folders above `path`, nearest first, ending with the root.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    Path::new(path).ancestors().skip(1).filter_map(Path::to_str)
}

/// `folder` and those above it.
pub(crate) fn upwards(folder: &str) -> impl Iterator<Item = &str> {
    [folder].into_iter().chain(folders_above(folder))
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn has(snapshot: &Snapshot, folder: &str, name: &str) -> bool {
    snapshot.get(&join(folder, name)).is_some()
}

/// Empty if there is no such file. The tool that owns a broken file is the one to explain it.
pub(crate) fn text(snapshot: &Snapshot, folder: &str, name: &str) -> String {
    let bytes = snapshot.read(&join(folder, name)).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
}
