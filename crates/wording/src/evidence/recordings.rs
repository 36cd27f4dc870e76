//! What debuggers saw.

use afterpass_protocol::{Recording, RecordingKind, RecordingStatus};

use crate::count;

/// As in "3 calls of 2 functions in `unit`, by Delve".
pub fn headline(recording: &Recording) -> String {
    let Recording { hits, calls, watched, debugger, .. } = recording;
    let place =
        watched.first().map(|it| format!("{}:{}", it.file.as_deref().unwrap_or_default(), it.line));
    let place = place.unwrap_or_default();
    let what = match recording.kind {
        RecordingKind::Trace if watched.len() == 1 => {
            format!("{} of {}", count(calls.len(), "call"), watched[0].function)
        }
        RecordingKind::Trace => {
            format!("{} of {}", count(calls.len(), "call"), count(watched.len(), "function"))
        }
        RecordingKind::Debug => format!("{} at {place}", count(hits.len(), "hit")),
        RecordingKind::FailingFrame => format!("the values at the failure in {place}"),
    };
    let run = recording.run.as_ref().map(|run| format!(" in `{}`", run.name));
    format!("{what}{}, with {debugger}", run.unwrap_or_default())
}

/// The traced functions of which no call was seen.
pub fn uncalled(recording: &Recording) -> Vec<&str> {
    let is_trace =
        recording.kind == RecordingKind::Trace && recording.status == RecordingStatus::Recorded;
    let is_idle = |at: usize| is_trace && recording.calls.iter().all(|call| call.function != at);
    recording
        .watched
        .iter()
        .enumerate()
        .filter(|it| is_idle(it.0))
        .map(|it| &*it.1.function)
        .collect()
}

/// For a session's evidence.
pub fn listed(recordings: &[Recording]) -> Vec<String> {
    let lines = recordings.iter().flat_map(|recording| {
        let details = recording.lines().into_iter().chain(recording.reason.clone());
        [headline(recording)]
            .into_iter()
            .chain(super::at_most(6, details).into_iter().map(|it| format!("  {it}")))
    });
    lines.collect()
}
