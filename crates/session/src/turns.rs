//! Whether a coding agent that wants to stop should go back to work.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use afterpass_protocol::{AgentStopped, ChangeSpec, Error, Result, StopAnswer, StopVerdict};
use afterpass_workspace::{remove_old_files, write_atomically};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Project, Work, store};

const TRIES_PER_TURN: u32 = 2;
const REMEMBERED_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// How a conversation stood at its last stop.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct LastStop {
    tree: String,
    /// In that turn.
    sent_back: u32,
}

impl Project {
    pub fn agent_stopped(&self, stop: &AgentStopped, work: Work) -> Result<StopAnswer> {
        let folder = self.home.state_dir().join("conversations");
        let file = folder.join(self.conversation_file(stop));
        let last = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let last: LastStop = last.unwrap_or_default();
        let mut sent_back = if stop.continued { last.sent_back } else { 0 };

        let tree = self.repository.working_tree()?.tree_id();
        let changed_nothing = (tree == last.tree && sent_back == 0) || self.has_no_work()?;
        let report = (!changed_nothing).then(|| self.check(&ChangeSpec::Auto, work)).transpose()?;
        let mut findings = report.iter().flat_map(|report| &report.findings);
        let verdict = if !findings.any(|finding| stop.fail_on.is_reached_by(finding.severity)) {
            StopVerdict::Stop
        } else if sent_back < TRIES_PER_TURN {
            sent_back += 1;
            StopVerdict::SendBack
        } else {
            StopVerdict::GiveUp
        };

        // A try that cannot be counted is not made, or the agent might never stop.
        let record = serde_json::to_vec(&LastStop { tree, sent_back });
        store::create_private_folder(&folder)?;
        write_atomically(&file, &record.map_err(|error| Error::internal(error.to_string()))?)?;
        remove_old_files(&folder, ".json", REMEMBERED_FOR);
        Ok(StopAnswer { verdict, report })
    }

    /// There the default change would be commits that anybody may have made.
    fn has_no_work(&self) -> Result<bool> {
        let uncommitted = ChangeSpec::Base { revision: "HEAD".into() };
        // It fails before the first commit, when every file is new work.
        let is_clean =
            || self.repository.change(&uncommitted).is_ok_and(|it| it.summary.files.is_empty());
        Ok(!self.repository.is_on_topic_branch()? && is_clean())
    }

    /// Hashed, since the id is the agent's text.
    fn conversation_file(&self, stop: &AgentStopped) -> PathBuf {
        let (worktree, id) = (self.repository.worktree_key(), Sha256::digest(&stop.conversation));
        format!("{worktree}-{}-{id:.32x}.json", stop.agent).into()
    }
}
