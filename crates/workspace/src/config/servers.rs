//! The `[language-servers]` table of the user's `config.toml`.

use std::collections::BTreeMap;
use std::time::Duration;

use afterpass_protocol::Result;

use super::budget::read_duration;
use super::document::Node;
use super::runs::read_list;

const VARIABLE: &str = "AFTERPASS_LANGUAGE_SERVERS";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ServerSettings {
    /// The servers that may be started. `None` for all that are installed.
    pub only: Option<Vec<String>>,
    /// For a server to start and to answer one batch of questions.
    pub timeout: Duration,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self { only: None, timeout: Duration::from_secs(180) }
    }
}

impl ServerSettings {
    pub(super) fn read(table: Option<Node>, env: &BTreeMap<String, String>) -> Result<Self> {
        let mut settings = Self::default();
        if let Some(table) = table {
            let [only, timeout] = table.fields(["use", "timeout"])?;
            settings.only = only.map(|list| read_list(Some(list))).transpose()?;
            settings.timeout = timeout.map(read_duration).transpose()?.unwrap_or(settings.timeout);
        }
        if let Some(names) = env.get(VARIABLE) {
            let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
            settings.only = Some(names.map(str::to_owned).collect());
        }
        Ok(settings)
    }

    pub fn allows(&self, server: &str) -> bool {
        self.only.as_ref().is_none_or(|names| names.iter().any(|name| name == server))
    }
}
