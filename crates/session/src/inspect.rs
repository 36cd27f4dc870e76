//! What the project's own tools say about a change, as findings.

use afterpass_protocol::{Finding, Result, Revision, Silenced};
use afterpass_verify::Verifier;
use afterpass_workspace::Change;

use crate::Work;
use crate::project::Subject;

pub struct Inspected {
    pub findings: Vec<Finding>,
    pub silenced: Vec<Silenced>,
    pub not_verified: Vec<String>,
}

impl Subject {
    /// `change` is the subject's own, or the same with a candidate as its head.
    pub fn inspect(
        &self,
        _verifier: &mut Verifier,
        change: &Change,
        _revision: Revision,
        work: Work,
    ) -> Result<Inspected> {
        let (findings, silenced) = self.admit(change, Vec::new(), work)?;
        Ok(Inspected { findings, silenced, not_verified: Vec::new() })
    }
}
