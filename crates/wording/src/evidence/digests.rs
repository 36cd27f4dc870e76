//! Failures: each in one line for a person, or whole.

use afterpass_protocol::{Revision, TestFailure, Verification, VerificationStatus};

use super::{at_most, runs};
use crate::cut;

const LISTED: usize = 5;
const MESSAGE_CHARACTERS: usize = 160;

pub fn failing(verification: &Verification) -> Vec<String> {
    let mut lines = listed(&verification.new_failures);
    lines.extend(shifted(verification).map(str::to_owned));
    if verification.status != VerificationStatus::Passed {
        let failed = verification.verdict_runs().filter(|run| runs::has_failed(run));
        let started = failed.filter(|run| run.exit_code.is_some() || !run.failures.is_empty());
        lines.extend(started.map(|run| format!("full output: {}", run.log)));
    }
    lines
}

/// Every other line number in a report is one of head.
pub fn shifted(verification: &Verification) -> Option<&'static str> {
    let is_patched = verification.verdict_runs().any(|run| run.revision == Revision::Candidate);
    let has_lines = verification.new_failures.iter().any(|failure| failure.frame.is_some());
    (is_patched && has_lines).then_some("(lines are counted with the clean-up applied)")
}

pub fn listed(failures: &[TestFailure]) -> Vec<String> {
    at_most(LISTED, failures.iter().map(short))
}

/// As in "test_total at shop.py:3: KeyError: 'net'".
pub fn short(failure: &TestFailure) -> String {
    let (mut line, mut error) = (failure.name.clone(), error(failure));
    if let Some(frame) = &failure.frame {
        line += &format!(" at {}:{}", frame.file, frame.line);
        // Compilers and Go start their messages with the place.
        if let Some((first, rest)) = error.split_once(' ')
            && first.split_once(':').is_some_and(|(file, _)| frame.file.ends_with(file))
        {
            error = rest.to_owned();
        }
    }
    match error.lines().map(str::trim).find(|line| !line.is_empty()) {
        Some(error) => format!("{line}: {}", cut(error, MESSAGE_CHARACTERS)),
        None => line,
    }
}

/// The message, after the exception's class unless it has that already.
pub fn error(failure: &TestFailure) -> String {
    let class = failure.exception.as_deref().map(|class| class.rsplit('.').next().unwrap_or(class));
    match (class, &*failure.message) {
        (Some(class), "") => class.to_owned(),
        (Some(class), message)
            if !message.split(' ').next().is_some_and(|it| it.contains(class)) =>
        {
            format!("{class}: {message}")
        }
        (_, message) => message.to_owned(),
    }
}

/// Every part but the name and the message, with its label.
pub fn particulars(failure: &TestFailure) -> Vec<(&'static str, String)> {
    let frame = failure.frame.as_ref().map(|frame| {
        let function = frame.function.as_ref().map(|name| format!(" in {name}"));
        format!("{}:{}{}", frame.file, frame.line, function.unwrap_or_default())
    });
    let parts = [
        ("Exception", failure.exception.clone()),
        ("At", frame),
        ("Test file", failure.file.clone()),
        ("Module", failure.module.clone()),
        ("Failed task", failure.task.clone()),
        ("Configuration", Some(failure.run.clone())),
        ("Since the last run", failure.since_previous.clone()),
    ];
    parts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}
