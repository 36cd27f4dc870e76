//! The team's policy in `afterpass.toml`, and the user's own `config.toml`.

mod budget;
mod conventions;
mod document;
mod gate;
mod inspections;
mod loosening;
mod models;
mod policy;
mod runs;
mod servers;
mod taint;

use std::collections::BTreeMap;

use afterpass_protocol::{Error, ErrorKind, Result};

use crate::disk::{failed_to, if_present};
use crate::globs::{GLOB_EXAMPLES, Globs};
use crate::user_files::{SETTINGS_MIB, read_at_most};
use crate::{Home, Snapshot};
use document::{Document, Node};
use runs::read_list;

pub use budget::{Budget, parse_duration};
pub use conventions::{ConventionSettings, Layer, Pin};
pub use gate::GatePolicy;
pub use inspections::InspectionSettings;
pub use models::{AgentSettings, Api, ModelSettings, Models, Preset, Price};
pub use policy::{CheckPolicy, Level};
pub use runs::{Before, RunSettings};
pub use servers::ServerSettings;
pub use taint::{Danger, TaintEntry, TaintSettings, When};

pub const CONFIG_FILE: &str = "afterpass.toml";

#[derive(Debug, Clone, Default)]
pub struct Config {
    pub budget: Budget,
    pub scope: ScopeSettings,
    pub runs: Vec<RunSettings>,
    pub inspections: Vec<InspectionSettings>,
    pub verify: VerifySettings,
    pub policy: CheckPolicy,
    pub gate: GatePolicy,
    pub conventions: ConventionSettings,
    pub taint: TaintSettings,
    /// Where each section, and each key or run in it, is written.
    lines: BTreeMap<(String, Option<String>), u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ScopeSettings {
    pub read_only: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct VerifySettings {
    /// Runs that must pass before any approval.
    pub required: Vec<String>,
    /// What every run may write to.
    pub writable: Vec<String>,
    /// The names of the inspecting tools that are not run.
    pub skip_inspections: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct UserSettings {
    pub budget: Budget,
    /// Whether the writes of runs are limited.
    pub sandbox: bool,
    pub models: Models,
    pub language_servers: ServerSettings,
}

impl Config {
    /// The defaults if the snapshot has no `afterpass.toml`.
    pub fn load(snapshot: &Snapshot, known_rules: &[&str]) -> Result<Self> {
        match snapshot.get(CONFIG_FILE) {
            None => Ok(Self::default()),
            Some(entry) if entry.kind.is_file() => {
                Self::parse(&snapshot.read_settings(CONFIG_FILE)?, known_rules)
            }
            Some(_) => Err(Error::new(
                ErrorKind::Configuration,
                format!("{CONFIG_FILE} is a link, and Afterpass follows none"),
                "Replace it with the file itself.",
            )),
        }
    }

    pub fn parse(bytes: &[u8], known_rules: &[&str]) -> Result<Self> {
        Document::decode(CONFIG_FILE, bytes)?.read(|root| Self::read(root, known_rules))
    }

    fn read(root: Node, known_rules: &[&str]) -> Result<Self> {
        let sections = root.entries()?;
        if let Some(node) = sections.iter().find(|node| matches!(node.key, "models" | "agent")) {
            let problem = format!("a repository cannot set `{}`", node.key);
            return Err(node.error(&problem, "Move it to your own config.toml."));
        }
        let [
            budget,
            scope,
            runs,
            inspections,
            verify,
            rules,
            paths,
            overrides,
            review,
            gate,
            conventions,
            pins,
            layers,
            sources,
            sinks,
            sanitisers,
            guards,
        ] = root.fields([
            "budget",
            "scope",
            "run",
            "inspection",
            "verify",
            "rules",
            "paths",
            "override",
            "review",
            "gate",
            "conventions",
            "convention",
            "layer",
            "source",
            "sink",
            "sanitiser",
            "guard",
        ])?;
        let mut config = Self {
            budget: budget.map(Budget::read).transpose()?.unwrap_or_default(),
            policy: CheckPolicy::read(rules, paths, overrides, known_rules)?,
            gate: GatePolicy::read(review, gate)?,
            conventions: ConventionSettings::read(conventions, pins, layers)?,
            taint: TaintSettings::read([sources, sinks, sanitisers, guards])?,
            ..Self::default()
        };
        if let Some(scope) = scope
            && let [Some(read_only)] = scope.fields(["read-only"])?
        {
            config.scope.read_only = read_globs(read_only)?.into_iter().map(|it| it.0).collect();
        }
        for node in runs.map(|runs| runs.tables()).transpose()?.unwrap_or_default() {
            let run = RunSettings::read(node, &config.runs)?;
            config.lines.insert(("run".into(), Some(run.name.clone())), node.line());
            for field in node.entries()? {
                config
                    .lines
                    .insert((format!("run.{}", run.name), Some(field.key.into())), field.line());
            }
            config.runs.push(run);
        }
        for node in inspections.map(|all| all.tables()).transpose()?.unwrap_or_default() {
            config.inspections.push(InspectionSettings::read(node, &config.inspections)?);
        }
        if let Some(verify) = verify {
            let [required, writable, skipped] =
                verify.fields(["required", "writable", "skip-inspections"])?;
            config.verify = VerifySettings {
                required: read_list(required)?,
                writable: read_list(writable)?,
                skip_inspections: read_list(skipped)?,
            };
        }
        for section in sections {
            config.lines.insert((section.key.into(), None), section.line());
            for key in section.entries().unwrap_or_default() {
                config.lines.insert((section.key.into(), Some(key.key.into())), key.line());
            }
        }
        Ok(config)
    }

    /// The key's line, or else its section's, or else the first.
    fn line(&self, section: &str, key: &str) -> u32 {
        let line = |key: Option<&str>| self.lines.get(&(section.into(), key.map(Into::into)));
        line(Some(key)).or(line(None)).copied().unwrap_or(1)
    }
}

impl UserSettings {
    /// The defaults if there is no `config.toml`.
    pub fn load(home: &Home, env: &BTreeMap<String, String>) -> Result<Self> {
        let path = home.config_file();
        let bytes =
            if_present(read_at_most(&path, SETTINGS_MIB)).map_err(failed_to("read", &path))?;
        Document::decode(&path.to_string_lossy(), &bytes.unwrap_or_default())?.read(|root| {
            let [budget, sandbox, models, agent, servers] =
                root.fields(["budget", "sandbox", "models", "agent", "language-servers"])?;
            Ok(Self {
                budget: budget.map(Budget::read).transpose()?.unwrap_or_default(),
                sandbox: sandbox.map(|it| it.switch()).transpose()?.unwrap_or(true),
                models: Models::read(models, agent)?.overridden(env)?,
                language_servers: ServerSettings::read(servers, env)?,
            })
        })
    }
}

/// Each with its line.
fn read_globs(list: Node) -> Result<Vec<(String, u32)>> {
    let checked = list.strings()?.into_iter().map(|(pattern, node)| {
        Globs::new(std::slice::from_ref(&pattern))
            .map_err(|why| node.error(&why, GLOB_EXAMPLES))?;
        Ok((pattern, node.line()))
    });
    checked.collect()
}
