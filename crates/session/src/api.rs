//! Looks a symbol up in the project's installed dependencies.

use afterpass_libraries::{Libraries, Machine, describe};
use afterpass_protocol::{Api, ChangeSpec, Result};
use afterpass_workspace::Snapshot;

use crate::Project;

impl Project {
    /// `from` is from the caller's folder.
    pub fn api(&self, symbol: &str, from: Option<&str>) -> Result<Api> {
        let from = self.path_from_root(from.unwrap_or("."))?;
        self.api_in(&self.repository.change(&ChangeSpec::All)?.head, symbol, &from)
    }

    pub(crate) fn api_in(&self, files: &Snapshot, symbol: &str, from: &str) -> Result<Api> {
        describe(&Libraries::new(&self.machine(), files), symbol, from)
    }

    pub(crate) fn machine(&self) -> Machine {
        Machine { checkout: self.repository.root().map(Into::into), env: self.caller.env.clone() }
    }
}
