//! A person's decision, recorded beside the gate's report.

use std::path::PathBuf;

use afterpass_protocol::{DecideGate, Error, ErrorKind, GateDecision, Result, SCHEMA_VERSION};

use crate::records::{self, DECISION};
use crate::team_files::write_public;
use crate::{Project, prefix, store};

impl Project {
    /// A later decision replaces an earlier one. The stored copy of an artifact gets it too.
    pub fn decide_gate(&self, request: &DecideGate) -> Result<GateDecision> {
        let folder = match &request.folder {
            Some(folder) => self.caller.cwd.join(folder),
            None => self.find_gate(request.report.as_deref())?,
        };
        let record = records::in_folder(&folder)?;
        let route = record.route.ok_or_else(|| {
            let cause = format!("{} holds a report of `review`", folder.display());
            Error::new(ErrorKind::Usage, cause, "Name one of `gate`.")
        })?;
        let decision = GateDecision {
            schema_version: SCHEMA_VERSION,
            report: record.reviewed.id,
            push: record.rounds.push,
            route,
            decision: request.decision,
            reason: request.reason.clone(),
            by: request.by.clone().or(self.repository.user_name().map(str::to_owned)),
            at: store::now(),
            file: folder.join(DECISION),
        };
        let stored = self.find_gate(Some(&decision.report)).ok().filter(|stored| *stored != folder);
        for folder in [folder].iter().chain(&stored) {
            write_public(&folder.join(DECISION), &store::json(&decision)?)?;
        }
        Ok(decision)
    }

    fn find_gate(&self, id: Option<&str>) -> Result<PathBuf> {
        let named = self.record_folders()?.into_iter().filter_map(|folder| {
            Some((folder.file_name()?.to_str()?.split_once('-')?.1.to_owned(), folder))
        });
        let mut named = Vec::from_iter(named).into_iter();
        let found = match id {
            Some(id) => prefix::find(named, id, |it| &it.0)?,
            // A damaged one is never passed over in favour of an older one.
            None => named.find(|it| !records::in_folder(&it.1).is_ok_and(|it| it.route.is_none())),
        };
        found.map(|it| it.1).ok_or_else(|| {
            let cause = format!(
                "there is no such report of the gate here: {}",
                id.unwrap_or("none has run")
            );
            Error::new(
                ErrorKind::Usage,
                cause,
                "For one from CI, name its folder with --artifacts.",
            )
        })
    }
}
