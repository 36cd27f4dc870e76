//! Removes what old sessions no longer need. Their logs of events, patches and transcripts stay.

use std::fs;
use std::path::Path;
use std::time::Duration;

use afterpass_protocol::SessionState;

use crate::history::History;
use crate::log::LOG_FILE;
use crate::session::RUN_LOGS;
use crate::{Project, store};

const RUN_LOGS_KEPT: Duration = Duration::from_secs(30 * 24 * 3600);

impl Project {
    /// What cannot be removed now is tried again at the next session.
    pub(crate) fn remove_old_run_logs(&self) {
        for worktree in store::subfolders(&self.repository_sessions()).unwrap_or_default() {
            for folder in store::subfolders(&worktree).unwrap_or_default() {
                let logs = folder.join(RUN_LOGS);
                if logs.exists() && is_old(&folder) && is_settled(&folder) {
                    fs::remove_dir_all(logs).ok();
                }
            }
        }
    }
}

fn is_old(session: &Path) -> bool {
    let written = session.join(LOG_FILE).metadata().and_then(|it| it.modified());
    written.is_ok_and(|it| it.elapsed().is_ok_and(|age| age > RUN_LOGS_KEPT))
}

/// Nobody has to decide on it any more. One that cannot be read may be a newer version's.
fn is_settled(session: &Path) -> bool {
    History::read(session).is_ok_and(|history| match history.state {
        SessionState::Applied | SessionState::Rejected => history.unfinished.is_none(),
        SessionState::Running => false,
        _ => !history.has_patch(),
    })
}
