//! Runs under a debugger for a model, each of which goes into the evidence.

use afterpass_agent::DebugCall;
use afterpass_protocol::{ErrorKind, Recording, RecordingStatus, Result, Revision, TestFailure};
use afterpass_workspace::Snapshot;

use super::Attempts;
use crate::debugging::{Finder, Inquiry};
use crate::event::Event;

impl Attempts<'_, '_> {
    /// `files` lack the hidden ones, so that no value can come from them.
    pub(super) fn record(&mut self, files: &Snapshot, call: &DebugCall) -> Result<Recording> {
        let finder = Finder { files, work: self.cleaning.work, typed_in: None };
        let inquiry = match call {
            DebugCall::Debug { at, condition, expressions, run } => {
                finder.debug(at, Some(condition), expressions, run)?
            }
            DebugCall::Trace { functions, run } => {
                let change = self.cleaning.subject.change.with_head(files.clone())?;
                finder.trace(functions, &change, run)?
            }
        };
        let recording = self.make(&inquiry, files)?;
        self.cleaning.record(Event::Recorded(recording.clone()))?;
        Ok(recording)
    }

    /// The values where the first of `failures` failed on `draft`. They are a help and no more, so
    /// whatever keeps them from us is passed over.
    pub(super) fn failing_frame(
        &mut self,
        draft: &Snapshot,
        failures: &[TestFailure],
    ) -> Result<Option<Recording>> {
        let Some(failure) = failures.iter().find(|it| it.frame.is_some()) else { return Ok(None) };
        let key = format!("{} {} {}", draft.tree_id(), failure.run, failure.name);
        if let Some(known) = self.past.failing_frames.get(&key) {
            return Ok(known.clone());
        }
        let files = self.team.veil.without_hidden(draft);
        let finder = Finder { files: &files, work: self.cleaning.work, typed_in: None };
        let recording = match finder.failing_frame(failure).map(|it| self.make(&it, &files)) {
            Some(Err(error)) if error.kind == ErrorKind::Cancelled => return Err(error),
            made => made.and_then(Result::ok),
        };
        // The last hit is the failing one only if the run came to its end, and failed again.
        let recording = recording.filter(|it| {
            let mut again = it.run.iter().flat_map(|run| &run.failures);
            it.status == RecordingStatus::Recorded && again.any(|it| it.name == failure.name)
        });
        recording.iter().try_for_each(|it| self.cleaning.record(Event::Recorded(it.clone())))?;
        self.past.failing_frames.insert(key, recording.clone());
        Ok(recording)
    }

    fn make(&mut self, inquiry: &Inquiry, files: &Snapshot) -> Result<Recording> {
        let is_head = files.differences(&self.cleaning.subject.change.head).is_empty();
        let revision = if is_head { Revision::Head } else { Revision::Candidate };
        inquiry.make(&mut self.cleaning.verifier, files, revision)
    }
}
