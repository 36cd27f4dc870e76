//! Which files a clean-up may edit.

use std::collections::HashSet;

use afterpass_protocol::{Error, ErrorKind, Result};

use crate::globs::{GLOB_EXAMPLES, Globs};
use crate::{CONFIG_FILE, Change, Config, disk};

#[derive(Debug, Clone)]
pub struct Scope {
    files: HashSet<String>,
    globs: Globs,
    read_only: Globs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScopeRefusal {
    /// A wider `--scope` would permit it.
    Outside,
    /// No `--scope` would.
    ReadOnly,
}

impl Scope {
    /// Without `globs`, the files of the change.
    pub fn new(globs: &[String], change: &Change, config: &Config) -> Result<Self> {
        let wrong = |kind| move |cause| Error::new(kind, cause, GLOB_EXAMPLES);
        let files = change.summary.files.iter().filter(|_| globs.is_empty());
        Ok(Self {
            files: files.cloned().collect(),
            globs: Globs::new(globs).map_err(wrong(ErrorKind::Usage))?,
            read_only: Globs::in_any_case(&config.scope.read_only)
                .map_err(wrong(ErrorKind::Configuration))?,
        })
    }

    /// For globs that are given before there is a change.
    pub fn validate(globs: &[String]) -> Result<()> {
        Globs::new(globs).map(drop).map_err(|why| Error::new(ErrorKind::Usage, why, GLOB_EXAMPLES))
    }

    pub fn permits(&self, path: &str) -> Result<(), ScopeRefusal> {
        let is_policy = path.eq_ignore_ascii_case(CONFIG_FILE);
        if is_policy || disk::require_inside(path).is_err() || self.read_only.matches(path) {
            Err(ScopeRefusal::ReadOnly)
        } else if self.files.contains(path) || self.globs.matches(path) {
            Ok(())
        } else {
            Err(ScopeRefusal::Outside)
        }
    }
}
