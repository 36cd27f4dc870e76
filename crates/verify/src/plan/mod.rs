//! The ways to run a project: `[[run]]` entries, editors' configurations, and what the projects'
//! own files imply.
//!
//! Each reader gives `Configuration`s to the `catalog`, `links` turns one into `Plan`s, and
//! `choice` picks those to run.

pub(crate) mod cargo;
mod catalog;
mod checkout;
mod choice;
mod configuration;
mod configured;
mod detection;
mod env_file;
mod jetbrains;
pub(crate) mod jvm;
mod launchers;
mod links;
mod listing;
mod node;
mod purpose;
pub(crate) mod python;
mod sdk;
mod shell;
pub(crate) mod toolchain;
mod vscode;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

pub(crate) use afterpass_protocol::Purpose;
use afterpass_workspace::{Change, Snapshot};

pub(crate) use checkout::Checkout;
pub(crate) use choice::{Choice, choose};
pub use listing::list_runs;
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
    /// The file that defines it, unless it was detected.
    pub source: Option<String>,
    pub purpose: Purpose,
    /// Why it must not start. Completes "`NAME` did not run: …".
    pub obstacle: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub name: String,
    pub command: Vec<String>,
    pub folder: String,
    /// Its own; it does not get the plan's.
    pub env: BTreeMap<String, String>,
    pub wrapper: Option<&'static str>,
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
            source: None,
            purpose: Purpose::Tests,
            obstacle: None,
        }
    }

    /// Whether `path` shows that there is a project for this plan to run.
    pub fn is_rooted_by(&self, path: &str) -> bool {
        let Some(inner) = inside(&self.folder, path) else { return false };
        let toolchain = self.toolchain().filter(|toolchain| *toolchain != Toolchain::Python);
        toolchain.is_none_or(|toolchain| toolchain.manifests().contains(&inner))
    }

    fn toolchain(&self) -> Option<Toolchain> {
        match self.runner {
            Runner::Cargo => Some(Toolchain::Cargo),
            Runner::Go => Some(Toolchain::Go),
            Runner::Script => Some(Toolchain::Node),
            Runner::Maven | Runner::Gradle => Some(Toolchain::Jvm),
            Runner::Pytest | Runner::Unittest => Some(Toolchain::Python),
            Runner::Configured => None,
        }
    }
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

pub(crate) fn has(snapshot: &Snapshot, folder: &str, name: &str) -> bool {
    snapshot.get(&join(folder, name)).is_some()
}

/// Empty if there is no such file. The tool that owns a broken file is the one to explain it.
pub(crate) fn text(snapshot: &Snapshot, folder: &str, name: &str) -> String {
    let bytes = snapshot.read(&join(folder, name)).unwrap_or_default();
    String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
}
