//! An `[[inspection]]` entry: a command that writes SARIF.

use std::collections::BTreeMap;
use std::time::Duration;

use afterpass_protocol::Result;

use super::budget::read_duration;
use super::document::Node;
use super::runs::{read_inner_path, read_list, read_report_path, read_variables};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InspectionSettings {
    pub name: String,
    /// The program and its arguments; never empty.
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Where the command starts, from the repository's root.
    pub folder: Option<String>,
    /// A glob for its reports. Without one, the report is its standard output.
    pub sarif: Option<String>,
    pub timeout: Option<Duration>,
}

impl InspectionSettings {
    pub(super) fn read(table: Node, earlier: &[Self]) -> Result<Self> {
        let [name, command, env, folder, sarif, timeout] =
            table.fields(["name", "command", "env", "folder", "sarif", "timeout"])?;
        let name = name.map(|node| node.string()).transpose()?.unwrap_or_default();
        if name.trim().is_empty() || earlier.iter().any(|other| other.name == name) {
            let remedy = "Give it one, like `name = \"semgrep\"`.";
            return Err(table.error("this inspection has no `name` of its own", remedy));
        }
        let words = read_list(command)?;
        if words.first().is_none_or(|program| program.trim().is_empty()) {
            return Err(command.unwrap_or(table).error(
                &format!("the inspection `{name}` has no `command`"),
                "List the program and its arguments, like `command = [\"semgrep\", \"--sarif\"]`.",
            ));
        }
        Ok(Self {
            name,
            command: words,
            env: env.map(read_variables).transpose()?.unwrap_or_default(),
            folder: folder.map(read_inner_path).transpose()?,
            sarif: sarif.map(read_report_path).transpose()?,
            timeout: timeout.map(read_duration).transpose()?,
        })
    }
}
