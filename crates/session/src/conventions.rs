//! Lists what the project does by habit.

use afterpass_protocol::{ChangeSpec, ConventionList, Error, ErrorKind, Result};

use crate::{Project, Work};

impl Project {
    /// `paths` are from the caller's folder.
    pub fn conventions(&self, paths: &[String], work: Work) -> Result<ConventionList> {
        let mut change = self.repository.change(&ChangeSpec::Auto)?;
        // The next change will have that commit in its base.
        if change.is_last_commit() {
            change = self.repository.change(&ChangeSpec::Base { revision: "HEAD".into() })?;
        }
        let paths = paths.iter().map(|it| self.path_from_root(it)).collect::<Result<Vec<_>>>()?;
        let subject = self.subject_of(change)?;
        subject.with_inputs(&subject.change, work, |it| afterpass_checks::conventions(it, &paths))
    }

    pub(crate) fn path_from_root(&self, path: &str) -> Result<String> {
        let (root, cwd) = (self.repository.require_root()?, &self.caller.cwd);
        let whole = cwd.canonicalize().unwrap_or(cwd.clone()).join(path);
        let whole = format!("/{}", afterpass_index::paths::join("", &whole.to_string_lossy()));
        let inside = std::path::Path::new(&whole).strip_prefix(root).map_err(|_| {
            Error::new(
                ErrorKind::Usage,
                format!("{path} is outside the repository"),
                "Name a file or a folder in it.",
            )
        })?;
        Ok(inside.to_string_lossy().into_owned())
    }
}
