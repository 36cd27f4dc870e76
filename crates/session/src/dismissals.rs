//! Findings that a person has ruled out: for themselves in all worktrees, or for the team.

use afterpass_protocol::{Dismissal, Loosening, LooseningKind, Result};
use afterpass_workspace::{Change, Snapshot};
use serde::{Deserialize, Serialize};

use crate::Project;
use crate::team_files::{TeamFile, Whose};

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct Stored {
    dismissals: Vec<Dismissal>,
}

impl TeamFile for Stored {
    const NAME: &'static str = "dismissals";
    const FORMAT: u64 = 1;
}

impl Stored {
    fn of_team(self) -> Vec<Dismissal> {
        self.dismissals.into_iter().map(|it| Dismissal { shared: true, ..it }).collect()
    }
}

pub fn shared(snapshot: &Snapshot) -> Result<Vec<Dismissal>> {
    Stored::committed(snapshot).map(Stored::of_team)
}

/// The shared ones that the change itself brings.
pub fn added(change: &Change) -> Vec<Loosening> {
    let file = Stored::path();
    if !change.summary.files.contains(&file) {
        return Vec::new();
    }
    let [old, new] = [&change.base, &change.head].map(|side| shared(side).unwrap_or_default());
    let text = String::from_utf8_lossy(&change.head.read(&file).unwrap_or_default()).into_owned();
    let is_old = |it: &Dismissal| {
        old.iter().any(|old| (&old.fingerprint, &old.file) == (&it.fingerprint, &it.file))
    };
    let loosening = |it: Dismissal| Loosening {
        kind: LooseningKind::Dismissal,
        file: file.clone(),
        line: text.lines().position(|line| line.contains(&it.fingerprint)).unwrap_or(0) as u32 + 1,
        description: format!(
            "A {} finding in {} is dismissed for the team: {}",
            it.rule,
            it.file,
            it.reason.as_deref().unwrap_or("no reason is given.")
        ),
    };
    new.into_iter().filter(|it| !is_old(it)).map(loosening).collect()
}

impl Project {
    /// The user's own, and then those of the working tree.
    pub fn dismissals(&self) -> Result<Vec<Dismissal>> {
        Ok([self.own_dismissals()?, self.load::<Stored>(Whose::Team)?.of_team()].concat())
    }

    /// Differs after any write of them.
    pub fn dismissals_stamp(&self) -> impl PartialEq + use<> {
        [Whose::Own, Whose::Team].map(|whose| self.last_write::<Stored>(whose))
    }

    pub(crate) fn own_dismissals(&self) -> Result<Vec<Dismissal>> {
        Ok(self.load::<Stored>(Whose::Own)?.dismissals)
    }

    /// It takes the place of any with its id, and keeps that one's reason if it has none.
    pub(crate) fn store_dismissal(&self, mut dismissal: Dismissal) -> Result<Dismissal> {
        let earlier = self.dismissals()?.into_iter().find(|it| it.id == dismissal.id);
        dismissal.shared |= earlier.as_ref().is_some_and(|it| it.shared);
        dismissal.reason = dismissal.reason.or(earlier.and_then(|it| it.reason));
        let whose = if dismissal.shared { Whose::Team } else { Whose::Own };
        self.update(whose, |stored: &mut Stored| {
            stored.dismissals.retain(|it| it.id != dismissal.id);
            stored.dismissals.push(Dismissal { shared: false, ..dismissal.clone() });
            Ok(())
        })?;
        if dismissal.shared {
            self.remove_dismissal(Whose::Own, &dismissal.id)?;
        }
        Ok(dismissal)
    }

    pub(crate) fn remove_dismissal(&self, whose: Whose, id: &str) -> Result<()> {
        self.update(whose, |stored: &mut Stored| {
            stored.dismissals.retain(|it| it.id != id);
            Ok(())
        })
    }
}
