//! `debug` and `trace`.

use afterpass_protocol::methods::Method;
use afterpass_protocol::{DebugAt, Recording, RecordingStatus, TraceCalls};

use super::{Answer, Context, Status, progress_token};
use crate::args::debugging::{Debug, Trace};
use crate::render;

impl Context {
    pub(super) async fn debug(&mut self, flags: Debug) -> Answer {
        let Debug { at, condition, expressions, run, change } = flags;
        let (caller, change, run) = (self.caller.clone(), change.spec(), run.into());
        let progress_token = Some(progress_token());
        self.record(DebugAt { caller, change, at, condition, expressions, run, progress_token })
            .await
    }

    pub(super) async fn trace(&mut self, Trace { functions, run, change }: Trace) -> Answer {
        let (caller, change, run) = (self.caller.clone(), change.spec(), run.into());
        let progress_token = Some(progress_token());
        self.record(TraceCalls { caller, change, functions, run, progress_token }).await
    }

    async fn record(&mut self, request: impl Method<Result = Recording>) -> Answer {
        let recording = self.watch(request).await?;
        let status = match recording.status {
            RecordingStatus::Recorded => Status::Fine,
            RecordingStatus::NotReached => Status::Failed,
            RecordingStatus::Unavailable => Status::CouldNotRun,
        };
        Ok((self.listing(&recording, render::recording(&recording, self.palette))?.0, status))
    }
}
