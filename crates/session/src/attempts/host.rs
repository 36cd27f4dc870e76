//! What a model's tools get from the session.

use std::time::{Duration, Instant};

use afterpass_agent::{DebugCall, Host, Journal, failing_frame, prompt};
use afterpass_protocol::notifications::Activity;
use afterpass_protocol::{
    CommandRequest, Error, ErrorKind, Recording, References, Result, Revision, Route, Routing,
    VerificationStatus,
};
use afterpass_workspace::Snapshot;

use super::Attempts;
use super::fence::{Fence, Trespass};
use crate::event::Event;
use crate::references::Paths;
use crate::scope::Permits;

/// How long a person has to answer.
const PATIENCE: Duration = Duration::from_secs(300);
/// A person must be able to read all of it.
const LONGEST_COMMAND: usize = 1000;

pub(super) struct Workbench<'b, 'a, 'c> {
    pub attempts: &'b mut Attempts<'a, 'c>,
    pub trespasses: Vec<Trespass>,
}

impl Host for Workbench<'_, '_, '_> {
    /// Under the scope as it is now, which a person may have changed a moment ago.
    fn may_write(&mut self, draft: &Snapshot, path: &str) -> Result<()> {
        let cleaning = &self.attempts.cleaning;
        let permits = Permits::new(&cleaning.steering.lock().scope, cleaning.subject)?;
        let Some(trespass) =
            Fence { permits: &permits, ..self.attempts.fence() }.check(draft, path)?
        else {
            return Ok(());
        };
        let refusal = refused(format!("Refused: {}", trespass.why));
        self.trespasses.push(trespass);
        Err(refusal)
    }

    fn delegating(&mut self) -> Result<()> {
        let has_small = self.attempts.team.chosen.small.is_some();
        let route = if has_small { Route::Small } else { Route::Flagship };
        let reason = "A side question goes to the smallest model.".to_owned();
        self.attempts.cleaning.record(Event::Routed(Routing {
            route,
            reason,
            findings: Vec::new(),
        }))
    }

    fn strayed(&mut self, typed: &str) {
        let typed = String::from_iter(typed.chars().take(200));
        self.trespasses.push(Trespass::of_scope(format!("{typed} is no file of the repository.")));
    }

    fn check(&mut self, draft: &Snapshot) -> Result<String> {
        let Attempts { cleaning, findings: on_head, team, .. } = &*self.attempts;
        let change = cleaning.subject.change.with_head(draft.clone())?;
        let mut findings = cleaning.subject.check(&change, cleaning.work)?.findings;
        findings.retain(|it| {
            team.settings.fail_on.is_reached_by(it.severity)
                || on_head.iter().all(|old| old.id != it.id)
        });
        let listed = prompt::listed(&findings);
        Ok(if listed.is_empty() {
            "The rules find nothing. Linters have not run.".into()
        } else {
            listed
        })
    }

    fn run_tests(&mut self, draft: &Snapshot, name: Option<&str>) -> Result<String> {
        let verifier = &mut self.attempts.cleaning.verifier;
        let names = Vec::from_iter(verifier.configurations().into_iter().map(|it| it.0));
        let verdict = match name {
            None => verifier.verify(draft, Revision::Candidate)?,
            Some(name) if names.iter().any(|it| it == name) => verifier.verify_only(name, draft)?,
            Some(_) => {
                return Err(refused(format!("The run configurations are: {}.", names.join(", "))));
            }
        };
        let found = &verdict.verification;
        let details = match found.status {
            VerificationStatus::NotRun => verdict.not_verified.join("\n"),
            _ => prompt::digests(&found.new_failures, &self.attempts.team.veil),
        };
        let frame = self.attempts.failing_frame(draft, &found.new_failures)?;
        let frame = frame.map(|it| format!("\n{}", failing_frame(&it, &self.attempts.team.veil)));
        Ok(format!(
            "The tests' status is `{}`.\n{details}{}",
            found.status,
            frame.unwrap_or_default()
        ))
    }

    fn record(&mut self, files: &Snapshot, call: &DebugCall) -> Result<Recording> {
        self.attempts.record(files, call)
    }

    fn references(&mut self, files: &Snapshot, symbol: &str) -> Result<References> {
        let (project, work) = (self.attempts.team.project, self.attempts.cleaning.work);
        let servers = &mut self.attempts.cleaning.verifier.servers;
        project.references_in((files, Paths::OfSnapshot), symbol, Some(servers), work)
    }

    fn api(&mut self, files: &Snapshot, symbol: &str, from: &str) -> Result<String> {
        let api = self.attempts.team.project.api_in(files, symbol, from)?;
        let mut lines = vec![format!("In {} {}:", api.package, api.version)];
        lines.extend(api.deprecated.map(|it| format!("Deprecated. {it}")));
        lines.extend(api.not_verified.iter().map(|it| format!("Not checked: {it}")));
        lines.extend(api.signatures.into_iter().chain([api.members.join(", "), api.source]));
        Ok(lines.join("\n"))
    }

    fn renamed(&mut self, files: &Snapshot, symbol: &str, new_name: &str) -> Result<Snapshot> {
        let (project, work) = (self.attempts.team.project, self.attempts.cleaning.work);
        let (files, servers) =
            ((files, Paths::OfSnapshot), &mut self.attempts.cleaning.verifier.servers);
        Ok(project.renaming(files, symbol, new_name, Some(servers), work)?.candidate)
    }

    fn run_command(&mut self, draft: &Snapshot, command: &str, reason: &str) -> Result<String> {
        if command.trim().is_empty() || command.len() > LONGEST_COMMAND || command.contains('\0') {
            return Err(refused(format!("Give a command of at most {LONGEST_COMMAND} bytes.")));
        }
        let deadline = self.attempts.allowance().deadline;
        let Attempts { cleaning, team, past, .. } = &mut *self.attempts;
        past.commands += 1;
        let reason = reason.chars().take(300).collect();
        let request = CommandRequest {
            number: past.commands,
            command: command.into(),
            reason,
            approved: None,
        };
        let mut approved = None;
        if team.is_attended.get() {
            let until = deadline.into_iter().fold(Instant::now() + PATIENCE, Instant::min);
            let announce = || team.tell(Activity::ApprovalNeeded { command: request.clone() });
            approved =
                cleaning.steering.await_approval(&request, announce, until, cleaning.work.cancel);
            team.is_attended.set(approved.is_some());
        }
        cleaning.record(Event::Commanded(CommandRequest {
            approved: Some(approved == Some(true)),
            ..request
        }))?;
        match approved {
            None => return Err(refused("Denied: nobody is there to approve a command.")),
            Some(false) => return Err(refused("Denied by the developer.")),
            Some(true) => {}
        }
        let errand = cleaning.verifier.run_command(draft, command, deadline)?;
        Ok(format!(
            "It {}.\n{}",
            errand.ending.err().as_deref().unwrap_or("succeeded"),
            errand.output
        ))
    }
}

fn refused(why: impl Into<String>) -> Error {
    Error::new(ErrorKind::Refused, why, "")
}
