//! The servers' own shadow copy. They outlive a run, so the tests' copy would change under them,
//! and what they build there would end up in the tests.

use std::path::PathBuf;

use afterpass_protocol::{Result, Sandbox};
use afterpass_workspace::{Home, Repository, Shadow, Snapshot};
use tempfile::TempDir;

use crate::Cancel;
use crate::copy::{self, Ignored, Lent, Site};
use crate::environment::Environment;

pub(super) struct Quarters {
    /// Taken back before the copy is unlocked.
    lent: Vec<Lent>,
    shadow: Shadow,
    origin: Option<PathBuf>,
    ignored: Ignored,
    temp: TempDir,
    pub held: Option<Snapshot>,
}

/// What a site needs besides its folders.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub sandbox: Sandbox,
    pub writable: &'a [String],
    pub cancel: &'a Cancel,
}

impl Quarters {
    pub fn open(home: &Home, repository: &Repository, environment: &Environment) -> Result<Self> {
        let shadow = Shadow::open_for("servers-", home, repository)?;
        Ok(Self {
            lent: Vec::new(),
            origin: shadow.origin().and_then(|origin| origin.canonicalize().ok()),
            ignored: Ignored::of(repository, environment)?,
            temp: copy::temporary_folder(environment, &shadow.side_dir())?,
            shadow,
            held: None,
        })
    }

    /// What was lent stays in place, since a server would notice it going.
    pub fn hold(&mut self, snapshot: &Snapshot, terms: Terms) -> Result<()> {
        self.shadow.sync(snapshot)?;
        let site = self.site(snapshot, terms);
        let is_due = |path: &str| self.held.is_none() || !site.root.join(path).exists();
        let lent = self.ignored.lend_some(&site, &is_due)?;
        self.lent.push(lent);
        self.held = Some(snapshot.clone());
        Ok(())
    }

    pub fn site<'a>(&'a self, snapshot: &'a Snapshot, terms: Terms<'a>) -> Site<'a> {
        Site {
            root: self.shadow.root(),
            side: self.shadow.side_dir(),
            origin: self.origin.as_deref(),
            temp: self.temp.path(),
            sandbox: terms.sandbox,
            writable: terms.writable,
            snapshot,
            cancel: terms.cancel,
            lent: &self.ignored,
        }
    }
}
