//! Sets a repository up: its policy file, and the entries that coding agents read.

mod agents;
mod drafts;
mod json;
mod toml;

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use afterpass_protocol::{
    Caller, CodingAgent, Error, ErrorKind, Result, SetUp, SetUpAction, SetUpFile,
};
use afterpass_workspace::CONFIG_FILE;

use self::drafts::Drafts;
use crate::Project;

const POLICY: &str = include_str!("afterpass.toml");

/// Why a file's text cannot be edited.
struct Flaw {
    offset: usize,
    why: String,
}

/// The new text, or `None` if the entry is there already.
type Edited = std::result::Result<Option<String>, Flaw>;

impl Project {
    pub fn init(&self, mcp: &[CodingAgent], hooks: &[CodingAgent]) -> Result<SetUp> {
        let root = self.repository.root().ok_or_else(|| {
            let cause = "a bare repository has no working tree to set up";
            Error::new(ErrorKind::Repository, cause, "Run `afterpass init` in a checkout.")
        })?;
        let mut drafts = Drafts::new(root)?;
        let policy = if root.join(CONFIG_FILE).symlink_metadata().is_ok() {
            let (file, action) = (CONFIG_FILE.into(), SetUpAction::Kept);
            SetUpFile { file, action, holds: "the policy".into(), linked_to: None }
        } else {
            drafts.edit(CONFIG_FILE, "the policy", |_| Ok(Some(POLICY.into())))?
        };

        let servers = BTreeSet::from_iter(mcp).into_iter().map(|&it| agents::server(it));
        let hooks = BTreeSet::from_iter(hooks).into_iter().map(|&it| agents::stop_hook(it));
        let mut set_up = SetUp { files: vec![policy], steps: Vec::new() };
        for entry in servers.chain(hooks) {
            let file = drafts.edit(entry.file, entry.holds, entry.add)?;
            if file.action != SetUpAction::Kept {
                set_up.steps.push(entry.step.into());
            }
            set_up.files.push(file);
        }
        if set_up.files.len() > 1 && !is_on_path(&self.caller) {
            let step = "Put `afterpass` on the PATH: the agents start it by that name.";
            set_up.steps.insert(0, step.into());
        }
        drafts.write().map(|()| set_up)
    }
}

fn is_on_path(caller: &Caller) -> bool {
    let folders = std::env::split_paths(caller.env.get("PATH").map_or("", String::as_str));
    let mut found = folders.filter(|it| it.is_absolute()).map(|it| it.join("afterpass").metadata());
    found.any(|it| it.is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0))
}

#[cfg(test)]
mod tests {
    use afterpass_workspace::Config;

    use super::POLICY;

    #[test]
    fn the_policy_is_valid_with_and_without_its_examples() {
        let parse = |text: &str| Config::parse(text.as_bytes(), &afterpass_checks::rule_names());
        assert!(parse(POLICY).unwrap().runs.is_empty());
        assert_eq!(parse(&POLICY.replace("\n# ", "\n")).unwrap().runs.len(), 1);
    }
}
