//! Brings back what models did earlier in the session.

use std::ops::ControlFlow;

use afterpass_protocol::{Result, Stop, StopReason};

use super::Attempts;
use super::acceptance::{Rejection, Trim};

impl Attempts<'_, '_> {
    /// What models did before a resumption or a change of scope faces the checks again, for free.
    pub(super) fn restore(&mut self) -> Result<ControlFlow<()>> {
        let Some((earlier, remarks)) = self.past.accepted.clone() else {
            return Ok(ControlFlow::Continue(()));
        };
        let start = self.cleaning.kept.candidate.snapshot.clone();
        let mut permitted = Vec::new();
        for path in start.differences(&earlier) {
            permitted.extend(self.fence().check(&earlier, path)?.is_none().then_some(path));
        }
        let draft = start.with_paths_of(&earlier, &|path| permitted.contains(&path));
        let job = self.job()?;
        match self.judge(&draft, &remarks, &job, Trim::Nothing)? {
            Ok(kept) => self.keep(kept),
            // It could not be judged, and stays in the packet as it was.
            Err(Rejection {
                stop: Some(reason @ (StopReason::TimeBudget | StopReason::FlakyTest)),
                reason: detail,
                ..
            }) => {
                return self
                    .cleaning
                    .record_stops(vec![Stop { reason, detail }], &[])
                    .map(ControlFlow::Break);
            }
            Err(rejection) => {
                let why = if permitted.is_empty() {
                    "They lie outside the scope."
                } else {
                    &rejection.reason
                };
                self.team.note(format!("A model's earlier edits were left out. {why}"))?;
                self.cleaning.release()
            }
        }
        .map(ControlFlow::Continue)
    }
}
