//! Findings that a person has ruled out, kept for each repository and shared by its worktrees.

use std::fs::{self, File};
use std::path::PathBuf;

use afterpass_protocol::{ChangeSpec, Dismissal, Error, ErrorKind, Finding, Result};
use afterpass_workspace::write_atomically;
use serde::{Deserialize, Serialize};

use crate::history::History;
use crate::{Project, Work, log, prefix, store};

const FORMAT: u64 = 1;
const SESSIONS_SEARCHED: usize = 20;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u64,
    dismissals: Vec<Dismissal>,
}

impl Project {
    pub fn dismissals(&self) -> Result<Vec<Dismissal>> {
        let path = self.dismissals_file();
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            read => read.map_err(|e| Error::io(format_args!("read {}", path.display()), e))?,
        };
        log::require_known_format(&bytes, FORMAT, &path)?;
        let stored: Stored = serde_json::from_slice(&bytes).map_err(|error| {
            Error::new(
                ErrorKind::Io,
                format!("{} is damaged: {error}", path.display()),
                "Repair the file, or delete it to forget this repository's dismissals.",
            )
        })?;
        Ok(stored.dismissals)
    }

    /// Dismissing a finding again replaces its reason, if one is given.
    pub fn dismiss(
        &self,
        change: &ChangeSpec,
        id: &str,
        reason: Option<String>,
        work: Work,
    ) -> Result<Dismissal> {
        let mut dismissal = match self.find_finding(change, id, work)? {
            Some(Finding { id, fingerprint, rule, file, claim, .. }) => {
                Dismissal { id, fingerprint, rule, file, claim, reason: None, at: store::now() }
            }
            None => prefix::find(self.dismissals()?, id, |it| &it.id)?.ok_or_else(|| {
                Error::new(
                    ErrorKind::Usage,
                    format!("neither the change nor a recent run has a finding `{id}`"),
                    "`afterpass check` shows the ids. Give `dismiss` the same change flags.",
                )
            })?,
        };
        self.update_dismissals(|dismissals| {
            let earlier = dismissals.iter().position(|earlier| earlier.id == dismissal.id);
            let earlier = earlier.map(|index| dismissals.remove(index));
            dismissal.reason = reason.or(earlier.and_then(|earlier| earlier.reason));
            dismissals.push(dismissal.clone());
            Ok(dismissal)
        })
    }

    pub fn undo_dismissal(&self, id: &str) -> Result<Dismissal> {
        self.update_dismissals(|dismissals| {
            let found = prefix::find(dismissals.iter().enumerate(), id, |(_, it)| &it.id)?;
            let (index, _) = found.ok_or_else(|| {
                let remedy = "`afterpass dismiss --list` shows the ids.";
                Error::new(ErrorKind::Usage, format!("no finding `{id}` is dismissed"), remedy)
            })?;
            Ok(dismissals.remove(index))
        })
    }

    fn find_finding(&self, change: &ChangeSpec, id: &str, work: Work) -> Result<Option<Finding>> {
        let in_change = prefix::find(self.check(change, work)?.findings, id, |it| &it.id)?;
        if in_change.is_some() {
            return Ok(in_change);
        }
        let recent = self.stored_sessions(true)?.into_iter().take(SESSIONS_SEARCHED);
        // A damaged session has no findings to offer, and `sessions` reports it.
        let histories = recent.filter_map(|stored| History::read(&stored.folder).ok());
        let findings = histories
            .filter_map(|it| it.packet().ok())
            .flat_map(|it| [it.report.findings, it.fixed].concat());
        prefix::find(findings.chain(self.verified_findings()), id, |it| &it.id)
    }

    fn update_dismissals<T>(
        &self,
        edit: impl FnOnce(&mut Vec<Dismissal>) -> Result<T>,
    ) -> Result<T> {
        store::create_private_folder(&self.dismissals_folder())?;
        let path = self.dismissals_file();
        // The file itself is replaced on each write, so another one carries the lock.
        let _lock = File::create(path.with_extension("lock"))
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|error| Error::io(format_args!("lock {}", path.display()), error))?;
        let mut stored = Stored { format: FORMAT, dismissals: self.dismissals()? };
        let result = edit(&mut stored.dismissals)?;
        let json =
            serde_json::to_vec_pretty(&stored).map_err(|e| Error::internal(e.to_string()))?;
        write_atomically(&path, &json)?;
        Ok(result)
    }

    fn dismissals_folder(&self) -> PathBuf {
        self.home.state_dir().join("dismissals")
    }

    fn dismissals_file(&self) -> PathBuf {
        self.dismissals_folder().join(format!("{}.json", self.repository.key()))
    }
}
