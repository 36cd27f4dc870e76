//! Explains a write that the sandbox denied. To the program it looks like any lack of permission.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::Walls;
use crate::judgement::some_of;
use crate::results::pattern;

const MOST_PATHS: usize = 20;

/// What a run's output says about missing permissions.
#[derive(Default)]
pub(crate) struct Denials {
    paths: BTreeSet<PathBuf>,
    /// Some runtimes, such as Rust's, leave the path out.
    has_nameless: bool,
}

impl Denials {
    pub fn line(&mut self, line: &str) {
        let denial = pattern!(r"[Pp]ermission ?[Dd]enied|EACCES|AccessDeniedException");
        if self.paths.len() >= MOST_PATHS || !denial.is_match(line) {
            return;
        }
        let path =
            pattern!(r#"['‘`"](/[^'’`"]+)|(?:^|[\s=(])(/[^\s:,()]+)(:\d| ?: line \d|: \d)?"#);
        // With a line number, it is where the message comes from.
        let paths = path.captures_iter(line).filter(|found| found.get(3).is_none());
        let last = paths.filter_map(|found| found.get(1).or(found.get(2))).last();
        match last {
            Some(path) => drop(self.paths.insert(path.as_str().into())),
            None => self.has_nameless |= line.contains("os error 13") || line.contains("code: 13"),
        }
    }

    /// The paths that the user could have written, and the run could not.
    pub fn explain(&self, name: &str, walls: &Walls, has_failed: bool) -> Option<String> {
        let denied = self.paths.iter().filter(|path| {
            nearest_existing(path)
                .is_some_and(|real| !walls.allow(&real) && access(&real, Access::WRITE_OK).is_ok())
        });
        let denied = some_of(denied.filter_map(|path| path.to_str()));
        let what = match denied.as_str() {
            "" if self.has_nameless && has_failed => {
                format!("`{name}` was denied a permission, perhaps by the sandbox")
            }
            "" => return None,
            paths => format!("The sandbox denied `{name}` a write to {paths}"),
        };
        Some(format!(
            "{what}. A run can write only to the copy, $TMPDIR and tool caches; list any other \
             folder under `writable` in afterpass.toml."
        ))
    }
}

fn nearest_existing(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|folder| folder.canonicalize().ok())
}
