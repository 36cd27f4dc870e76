//! A `[[run]]` entry: one way to run the project's tests.

use std::collections::BTreeMap;
use std::time::Duration;

use afterpass_protocol::Result;

use super::Config;
use super::budget::read_duration;
use super::document::Node;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RunSettings {
    pub name: String,
    /// The program and its arguments; never empty.
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Where the command starts, from the repository's root.
    pub folder: Option<String>,
    pub junit: Option<String>,
    pub coverage: Option<String>,
    pub writable: Vec<String>,
    pub timeout: Option<Duration>,
    /// From `folder`. A later one wins, and `env` wins over all.
    pub env_files: Vec<String>,
    pub before: Vec<Before>,
}

/// A step that runs before the command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Before {
    /// It has the run's folder and variables.
    Command(Vec<String>),
    /// The name of another configuration.
    Run(String),
}

impl Config {
    pub fn line_of_run(&self, run: &RunSettings) -> u32 {
        self.line("run", &run.name)
    }

    pub fn line_of_required(&self) -> u32 {
        self.line("verify", "required")
    }
}

impl RunSettings {
    pub(super) fn read(table: Node, earlier: &[Self]) -> Result<Self> {
        let [name, command, env, folder, junit, coverage, writable, timeout, env_file, before] =
            table.fields([
                "name", "command", "env", "folder", "junit", "coverage", "writable", "timeout",
                "env-file", "before",
            ])?;
        let name_node = name.unwrap_or(table);
        let name = name.map(|node| node.string()).transpose()?.unwrap_or_default();
        if name.trim().is_empty() {
            return Err(
                name_node.error("this run has no `name`", "Add one, like `name = \"unit\"`.")
            );
        }
        if earlier.iter().any(|run| run.name == name) {
            let problem = format!("two runs are named `{name}`");
            return Err(name_node.error(&problem, "Give each run its own name."));
        }
        let words = read_list(command)?;
        if words.first().is_none_or(|program| program.trim().is_empty()) {
            return Err(command.unwrap_or(table).error(
                &format!("the run `{name}` has no `command`"),
                "List the program and its arguments, like `command = [\"cargo\", \"test\"]`.",
            ));
        }
        Ok(Self {
            name,
            command: words,
            env: env.map(read_variables).transpose()?.unwrap_or_default(),
            folder: folder.map(read_inner_path).transpose()?,
            junit: junit.map(read_report_path).transpose()?,
            coverage: coverage.map(read_report_path).transpose()?,
            writable: read_list(writable)?,
            timeout: timeout.map(read_duration).transpose()?,
            env_files: match env_file.map(|node| node.string()) {
                Some(Ok(only)) => vec![only],
                _ => read_list(env_file)?,
            },
            before: before.map(read_steps).transpose()?.unwrap_or_default(),
        })
    }
}

fn read_steps(list: Node) -> Result<Vec<Before>> {
    let wrong = |node: Node| {
        let example = r#"`before = [["npm", "run", "build"], "another run"]`"#;
        node.mismatch("a list of commands and of the names of runs", example)
    };
    let step = |node: Node| match (node.string(), read_list(Some(node))) {
        (Ok(name), _) => Ok(Before::Run(name)),
        (_, Ok(words)) if words.first().is_some_and(|it| !it.is_empty()) => {
            Ok(Before::Command(words))
        }
        _ => Err(wrong(node)),
    };
    list.items(|_| true).ok_or_else(|| wrong(list))?.into_iter().map(step).collect()
}

pub(super) fn read_list(list: Option<Node>) -> Result<Vec<String>> {
    let items = list.map(|list| list.strings()).transpose()?;
    Ok(items.into_iter().flatten().map(|(text, _)| text).collect())
}

pub(super) fn read_variables(table: Node) -> Result<BTreeMap<String, String>> {
    let variables = table.entries()?.into_iter().map(|node| {
        if node.key.is_empty() || node.key.contains(['=', '\0']) {
            let problem = format!("{:?} cannot be a variable's name", node.key);
            return Err(node.error(&problem, "Write it like `env = { NAME = \"value\" }`."));
        }
        Ok((node.key.to_owned(), node.string()?))
    });
    variables.collect()
}

pub(super) fn read_inner_path(node: Node) -> Result<String> {
    let path = node.string()?;
    if path.is_empty() || path.starts_with('/') || path.split('/').any(|part| part == "..") {
        let problem = format!("`{}` must be a path inside the repository", node.key);
        return Err(node.error(&problem, "Write a relative path, without `..`."));
    }
    Ok(path)
}

pub(super) fn read_report_path(node: Node) -> Result<String> {
    let path = read_inner_path(node)?;
    globset::Glob::new(&path).map_err(|error| {
        let problem = format!("`{path}` is not a glob: {}", error.kind());
        node.error(&problem, "Write it like `reports/*.xml`.")
    })?;
    Ok(path)
}
