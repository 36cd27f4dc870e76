//! How the files stood some commits before a change's base.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Change;
use crate::git::{Remembered, records};
use crate::{ContentId, Entry, EntryKind, Snapshot};

/// How many commits back to look.
const HORIZONS: [usize; 3] = [3, 10, 40];

/// The files that have changed since then.
pub struct Past {
    pub paths: Vec<String>,
    /// Those of them that there were, as they were.
    pub before: Snapshot,
}

impl Change {
    /// For the paths that are `wanted`. Empty if git cannot tell, as in a shallow clone.
    pub fn past(&self, wanted: &dyn Fn(&str) -> bool) -> Vec<Past> {
        static LOGS: Remembered<String, Arc<[u8]>> = Remembered::new();
        let Some((repository, _)) = &self.origin else { return Vec::new() };
        let (base, most) = (&self.summary.base, HORIZONS[2].to_string());
        let arguments = [
            "-c",
            "log.showRoot=false",
            "log",
            "--first-parent",
            "--diff-merges=first-parent",
            "--raw",
            "-z",
            "--no-abbrev",
            "--no-renames",
            "--no-show-signature",
            "--format=%H",
            "-n",
            &most,
            base,
            "--",
        ];
        let log = LOGS
            .get_or_ask(base.clone(), || Ok(repository.git().run(&arguments)?.into()))
            .unwrap_or_default();

        let (mut oldest, mut commits, mut pasts) = (BTreeMap::new(), 0, Vec::new());
        let mut look_back = |oldest: &BTreeMap<String, Option<ContentId>>| {
            let entry = |id| Entry { id, kind: EntryKind::File };
            let entries = oldest
                .iter()
                .filter_map(|(path, id)| Some((path.clone().into_bytes(), entry((*id)?))));
            pasts.push(Past {
                paths: oldest.keys().cloned().collect(),
                before: repository.stored(entries),
            });
        };
        let mut records = records(&log).map(String::from_utf8_lossy);
        while let Some(record) = records.next() {
            // `:mode mode old new status`, and then the path. Anything else starts a commit.
            let Some(fields) = record.trim_start().strip_prefix(':') else {
                if HORIZONS.contains(&commits) {
                    look_back(&oldest);
                }
                commits += 1;
                continue;
            };
            let old = fields
                .split(' ')
                .nth(2)
                .filter(|_| fields.starts_with("100"))
                .and_then(ContentId::from_hex);
            oldest.extend(
                records.next().filter(|path| wanted(path)).map(|path| (path.into_owned(), old)),
            );
        }
        look_back(&oldest);
        pasts.retain(|it| !it.paths.is_empty());
        pasts
    }

    /// Whether the working tree was clean, so that the last commit was taken in its place.
    pub fn is_last_commit(&self) -> bool {
        self.clean_at.is_some()
    }
}
