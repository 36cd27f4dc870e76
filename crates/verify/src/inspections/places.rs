//! Which file of a snapshot a tool means.

use std::path::Path;

use afterpass_workspace::Snapshot;
use percent_encoding::percent_decode_str;

use crate::locations::{is_installed, normal};
use crate::plan::{folders_above, join};
use crate::results::pattern;

pub(super) struct Places<'a> {
    pub snapshot: &'a Snapshot,
    /// Where the files were when the tool ran.
    pub root: &'a Path,
    /// The tool's working folder.
    pub folder: &'a str,
}

impl Places<'_> {
    /// With `may_be_foreign`, the tool may have seen the files elsewhere, as in a container. The
    /// longest end of its path that is a file here is then taken.
    pub fn find(&self, spelled: &str, may_be_foreign: bool) -> Option<String> {
        let known = |path: String| self.snapshot.get(&path).is_some().then_some(path);
        if let Ok(inner) = Path::new(spelled).strip_prefix(self.root) {
            return known(normal(inner.to_str()?)?);
        }
        let relative = |path: &str| {
            let mut folders = [self.folder].into_iter().chain(folders_above(self.folder));
            folders.find_map(|folder| known(normal(&join(folder, path))?))
        };
        if !may_be_foreign {
            return known(
                normal(&join(self.folder, spelled)).filter(|_| !spelled.starts_with('/'))?,
            );
        }
        let spelled = spelled.replace('\\', "/");
        let is_absolute = pattern!(r"^(/|\w:/)").is_match(&spelled);
        let ends = spelled.match_indices('/').map(|(at, _)| &spelled[at + 1..]);
        let own = ends.filter(|_| is_absolute && !is_installed(&spelled));
        [&*spelled].into_iter().filter(|_| !is_absolute).chain(own).find_map(relative).or_else(
            || {
                // Relative to a source root that the report does not name.
                let end = format!("/{spelled}");
                let mut paths =
                    self.snapshot.entries().map(|it| it.0).filter(|it| it.ends_with(&end));
                paths.next().filter(|_| paths.next().is_none()).map(str::to_owned)
            },
        )
    }
}

/// The path in a `file:` URI or a relative one.
pub(super) fn of_uri(uri: &str) -> String {
    let path = pattern!(r"^(?i)file:(//(localhost)?)?").replace(uri, "");
    percent_decode_str(&path).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_leads_to_its_file() {
        let files = ["a.c", "api/a.c", "api/src/b.c", "api/x/c.c", "api/y/c.c"];
        let snapshot =
            Snapshot::default().with_files(files.map(|it| (it.into(), Some(Vec::new()))));
        let places = Places { snapshot: &snapshot, root: Path::new("/copy"), folder: "api" };
        for (spelled, own, foreign) in [
            ("./a.c", Some("api/a.c"), Some("api/a.c")),
            ("../a.c", Some("a.c"), Some("a.c")),
            ("/copy/a.c", Some("a.c"), Some("a.c")),
            ("/copy/out/a.c", None, None),
            ("../../a.c", None, None),
            ("api/src/b.c", None, Some("api/src/b.c")),
            (r"C:\work\api\src\b.c", None, Some("api/src/b.c")),
            ("/mnt/node_modules/p/a.c", None, None),
            ("b.c", None, Some("api/src/b.c")),
            ("c.c", None, None),
        ] {
            let found = [false, true].map(|may_be_foreign| places.find(spelled, may_be_foreign));
            assert_eq!([found[0].as_deref(), found[1].as_deref()], [own, foreign], "{spelled}");
        }
    }
}
