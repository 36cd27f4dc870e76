//! Writes several files as one step, with a record from which a killed write is rolled back.
//!
//! Every new version is first written beside its file. Only then do the renames start, so a spare
//! file that is still there shows that its file was never touched.

use std::fs;
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use super::merge::merge;
use super::target::{self, Version, bytes_of};
use crate::disk::{self, failed_to, if_present, write_atomically};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Step {
    pub path: String,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    steps: Vec<Step>,
    /// Makes the spare files' names unique.
    token: String,
    phase: Phase,
    /// The commit that was checked out.
    #[serde(default)]
    head: Option<String>,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    Staging,
    Renaming,
    /// The steps that may have been taken.
    RollingBack(Vec<usize>),
}

/// Called before each act on the working tree; tests stop the write there.
pub(super) type Checkpoint<'a> = &'a mut dyn FnMut() -> Result<()>;

impl Journal {
    pub fn new(steps: Vec<Step>, head: Option<String>) -> Self {
        let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { steps, token: format!("{:x}", time.as_nanos()), phase: Phase::Staging, head }
    }

    pub fn load(file: &Path) -> Result<Option<Self>> {
        let json = if_present(fs::read(file)).map_err(failed_to("read", file))?;
        json.map(|json| serde_json::from_slice(&json)).transpose().map_err(|error| {
            let cause = format!("the record of an interrupted apply is damaged: {error}");
            let remedy = format!("Look over `git diff`, then delete {}.", file.display());
            Error::new(ErrorKind::Io, cause, remedy)
        })
    }

    /// After an error, the journal in `file` says what to roll back.
    pub fn commit(mut self, root: &Path, file: &Path, checkpoint: Checkpoint) -> Result<()> {
        self.enter(Phase::Staging, file)?;
        for (index, step) in self.steps.iter().enumerate() {
            checkpoint()?;
            if let Some(new) = &step.new {
                let location = root.join(&step.path);
                target::stage(&self.spare(root, index), &location, new)
                    .map_err(failed_to("write", &location))?;
            }
        }
        self.enter(Phase::Renaming, file)?;
        for (index, step) in self.steps.iter().enumerate() {
            checkpoint()?;
            if target::read(root, &step.path)? != step.old {
                let cause = format!("{} changed while the patch was being written", step.path);
                return Err(Error::new(ErrorKind::Conflict, cause, "Try again."));
            }
            self.put_in_place(root, index, step.new.is_some())?;
        }
        checkpoint()?;
        self.finish(root, file)
    }

    /// Ends a killed write either way, unless the user has edited or committed its files since.
    pub fn settle_if_untouched(self, root: &Path, file: &Path, head: Option<String>) -> Result<()> {
        let is_now = |step: &Step, version: &Option<Version>| {
            target::read(root, &step.path).is_ok_and(|now| bytes_of(&now) == bytes_of(version))
        };
        let is_known = |step: &Step| is_now(step, &step.old) || is_now(step, &step.new);
        if matches!(self.phase, Phase::Renaming) && self.steps.iter().all(|it| is_now(it, &it.new))
        {
            self.finish(root, file)
        } else if self.head == head && self.steps.iter().all(is_known) {
            self.roll_back(root, file, &mut || Ok(()))
        } else {
            Ok(())
        }
    }

    fn finish(&self, root: &Path, file: &Path) -> Result<()> {
        fs::remove_file(file).map_err(failed_to("remove", file))?;
        disk::sync_folder(file.parent().unwrap_or(file));
        for step in self.steps.iter().filter(|step| step.new.is_none()) {
            target::prune_folders(root, &step.path);
        }
        Ok(())
    }

    /// Keeps the edits made since. Can itself be killed and run again.
    pub fn roll_back(mut self, root: &Path, file: &Path, checkpoint: Checkpoint) -> Result<()> {
        let all = 0..self.steps.len();
        let taken = match &self.phase {
            Phase::Staging => Vec::new(),
            Phase::Renaming => all.clone().filter(|&it| !self.spare(root, it).exists()).collect(),
            Phase::RollingBack(taken) => taken.clone(),
        };
        if matches!(self.phase, Phase::Renaming) {
            self.enter(Phase::RollingBack(taken.clone()), file)?;
        }
        for index in all {
            let spare = self.spare(root, index);
            if_present(fs::remove_file(&spare)).map_err(failed_to("remove", &spare))?;
        }
        let mut stuck = Vec::new();
        for index in taken {
            checkpoint()?;
            if !self.restore(root, index)? {
                stuck.push(&self.steps[index]);
            }
        }
        let kept = file.with_file_name(format!("before-{}", self.token));
        for step in &stuck {
            if let Some(old) = &step.old {
                write_atomically(&kept.join(&step.path), &old.bytes)?;
            }
        }
        for step in self.steps.iter().filter(|step| step.old.is_none()) {
            target::prune_folders(root, &step.path);
        }
        fs::remove_file(file).map_err(failed_to("remove", file))?;
        if stuck.is_empty() {
            return Ok(());
        }
        let paths = stuck.iter().map(|step| step.path.as_str()).collect::<Vec<_>>().join(", ");
        Err(Error::new(
            ErrorKind::Conflict,
            format!("an interrupted apply was rolled back, except where you edited since: {paths}"),
            format!("Look over those files. Earlier versions are in {}.", kept.display()),
        ))
    }

    /// `false` if the user's later edits are in the way.
    fn restore(&self, root: &Path, index: usize) -> Result<bool> {
        let step = &self.steps[index];
        let current = match target::read(root, &step.path) {
            Err(error) if error.kind == ErrorKind::Refused => return Ok(false),
            other => other?,
        };
        if step.new.is_none() && current.is_some() {
            return Ok(true);
        }
        let Ok(restored) = merge(bytes_of(&step.new), bytes_of(&step.old), bytes_of(&current))
        else {
            return Ok(false);
        };
        if restored.as_deref() != bytes_of(&current) {
            let mode = current.as_ref().or(step.old.as_ref()).and_then(|version| version.mode);
            let restored = restored.map(|bytes| Version { bytes, mode });
            if let Some(version) = &restored {
                let location = root.join(&step.path);
                target::stage(&self.spare(root, index), &location, version)
                    .map_err(failed_to("restore", &location))?;
            }
            self.put_in_place(root, index, restored.is_some())?;
        }
        Ok(true)
    }

    fn put_in_place(&self, root: &Path, index: usize, exists: bool) -> Result<()> {
        let location = root.join(&self.steps[index].path);
        if exists {
            fs::rename(self.spare(root, index), &location)
        } else {
            fs::remove_file(&location)
        }
        .map_err(failed_to("write", &location))?;
        disk::sync_folder(location.parent().unwrap_or(root));
        Ok(())
    }

    fn spare(&self, root: &Path, index: usize) -> PathBuf {
        let name = format!(".afterpass-{}-{index}.tmp", self.token);
        root.join(&self.steps[index].path).with_file_name(name)
    }

    fn enter(&mut self, phase: Phase, file: &Path) -> Result<()> {
        self.phase = phase;
        let json = serde_json::to_vec(self).map_err(|error| Error::internal(error.to_string()))?;
        write_atomically(file, &json)
    }
}
