//! `apply`, `reject` and `undo`.
//!
//! Writing is a three-way merge, so doing it twice is harmless. That is how a crash between the
//! files and the log is mended: either direction may be run again.

use std::path::PathBuf;

use afterpass_protocol::methods::Decided;
use afterpass_protocol::{Decision, Error, ErrorKind, Result, SessionState, VerificationStatus};
use afterpass_workspace::{FileEdit, apply_edits};

use crate::event::Event;
use crate::history::{History, state_after};
use crate::log::{Contents, Log};
use crate::{Project, store};

impl Project {
    /// `unsaved` are the files that an editor has changed and not yet written.
    pub fn decide(
        &self,
        id: Option<&str>,
        decision: Decision,
        unverified: bool,
        unsaved: &[PathBuf],
    ) -> Result<Decided> {
        let folder = self.find_session(id)?.folder;
        // Asked first without the lock, which a running session would make us wait for.
        self.permit(&History::read(&folder)?, decision, unverified)?;
        let (mut log, events) = Log::reopen(&folder)?;
        let history = History::fold(&folder, Contents { events, has_writer: false })?;
        self.permit(&history, decision, unverified)?;

        let mut decided = Decided {
            session: history.start.session.clone(),
            decision,
            state: history.state,
            written: Vec::new(),
            merged: Vec::new(),
            notes: Vec::new(),
        };
        let mut already_fixed = Vec::new();
        if decision != Decision::Reject {
            if !history.has_patch() {
                return Ok(decided);
            }
            let edits = file_edits(&history, decision)?;
            self.require_saved(&edits, unsaved)?;
            log.append(&Event::Writing { decision, worktree: self.worktree().to_owned() })?;
            match apply_edits(&self.home, &self.repository, &edits) {
                Ok(applied) => {
                    (decided.written, decided.merged) = (applied.written, applied.merged)
                }
                Err(error) => return log.append(&Event::NothingWritten).and(Err(error)),
            }
            // After a crash, a file that needs no writing may well have been written by us.
            if decision == Decision::Apply && history.unfinished.is_none() {
                let paths = edits.into_iter().map(|edit| edit.path);
                already_fixed.extend(paths.filter(|path| !decided.written.contains(path)));
            }
        }
        log.append(&Event::Decided { decision, at: store::now(), already_fixed })?;
        decided.state = state_after(decision);
        if decision == Decision::Apply {
            decided.notes = left_open(&history, &decided.merged);
        }
        Ok(decided)
    }

    pub(crate) fn require_saved(&self, edits: &[FileEdit], unsaved: &[PathBuf]) -> Result<()> {
        let real = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let unsaved = Vec::from_iter(unsaved.iter().map(real));
        let paths = edits.iter().map(|edit| edit.path.as_str());
        let held = Vec::from_iter(paths.filter(|it| unsaved.contains(&self.worktree().join(it))));
        if held.is_empty() {
            return Ok(());
        }
        let cause = format!("an editor has unsaved changes in {}", held.join(", "));
        Err(Error::new(ErrorKind::Conflict, cause, "Save or revert them there, then try again."))
    }

    fn permit(&self, history: &History, decision: Decision, unverified: bool) -> Result<()> {
        use {Decision::*, SessionState::*};
        let id = &history.start.session;
        let refuse = |cause: &str, remedy: &str| {
            Err(Error::new(ErrorKind::Refused, format!("session {id} {cause}"), remedy))
        };
        let unfinished = history.unfinished.is_some();
        let in_place =
            history.written_in.as_ref().filter(|_| unfinished || history.state == Applied);
        if let Some(elsewhere) = in_place.filter(|worktree| *worktree != self.worktree()) {
            let cause = format!("was applied in {}", elsewhere.display());
            return refuse(&cause, "Run the command in that worktree.");
        }
        let undo = format!("`afterpass undo {id}` takes the patch out again.");
        match (decision, history.state) {
            (_, Running) => refuse("is still running", "Wait for it, or run `afterpass cancel`."),
            (Apply | Undo, _) if unfinished => Ok(()),
            (Reject, _) if unfinished => refuse("may be applied", &undo),
            (Apply | Reject, Applied) => refuse("is already applied", &undo),
            (Apply | Reject, Rejected) => {
                refuse("was rejected", "Run `afterpass clean` for a new session.")
            }
            (Apply, _) if history.has_patch() && !history.tests_ran() && !unverified => refuse(
                "has a patch that no test has run on",
                &format!(
                    "Read it with `afterpass show {id}`, and take it with \
                     `afterpass apply {id} --unverified`."
                ),
            ),
            (Undo, Finished | Rejected | Undone) => {
                let sessions = self.sessions(false)?.sessions;
                let remedy = match sessions.iter().find(|session| session.state == Applied) {
                    Some(last) => {
                        format!("To undo the last one that is: `afterpass undo {}`.", last.session)
                    }
                    None => "There is nothing to undo in this worktree.".to_owned(),
                };
                refuse("is not applied", &remedy)
            }
            _ => Ok(()),
        }
    }
}

fn file_edits(history: &History, decision: Decision) -> Result<Vec<FileEdit>> {
    let files = history.accepted.iter().flat_map(|accepted| &accepted.files);
    files
        .filter(|file| !history.already_fixed.contains(&file.path))
        .map(|file| {
            let (head, clean) = (history.artifact(&file.before)?, history.artifact(&file.after)?);
            let (before, after) =
                if decision == Decision::Undo { (clean, head) } else { (head, clean) };
            Ok(FileEdit { path: file.path.clone(), before, after })
        })
        .collect()
}

fn left_open(history: &History, merged: &[String]) -> Vec<String> {
    let tests = match history.status() {
        _ if !history.tests_ran() => Some("No test has run on this patch."),
        Some(VerificationStatus::Failed) => Some("The change itself still fails tests."),
        Some(VerificationStatus::Flaky) => Some("A test was flaky, so the result is in doubt."),
        _ if !merged.is_empty() => {
            Some("The tests ran before the merge; `afterpass verify` runs them again.")
        }
        _ => None,
    };
    let findings = match history.blocking().count() {
        0 => None,
        1 => Some("1 finding is still open; `afterpass check` shows it.".to_owned()),
        open => Some(format!("{open} findings are still open; `afterpass check` shows them.")),
    };
    tests.map(str::to_owned).into_iter().chain(findings).collect()
}
