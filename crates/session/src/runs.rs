//! The list of run configurations.

use afterpass_protocol::{ChangeSpec, ErrorKind, Result, RunList};

use crate::Project;

impl Project {
    pub fn runs(&self, spec: &ChangeSpec) -> Result<RunList> {
        let (change, note) = match self.repository.change(spec) {
            // The base only decides which runs are the default.
            Err(error) if *spec == ChangeSpec::Auto && error.kind == ErrorKind::Revision => {
                let note =
                    format!("The defaults are for the whole tree: {error}. {}", error.remedy);
                (self.repository.change(&ChangeSpec::All)?, Some(note))
            }
            change => (change?, None),
        };
        let subject = self.subject_of(change)?;
        let root = self.repository.root();
        let mut list =
            afterpass_verify::list_runs(&self.caller, root, &subject.change, &subject.config);
        list.not_verified.extend(note);
        Ok(list)
    }
}
