//! A failure as its reader gets it.

use afterpass_protocol::TestFailure;

use crate::plan::Plan;
use crate::results::{Failure, pattern};

pub(crate) fn published(plan: &Plan, failure: &Failure, log: &str) -> TestFailure {
    let Failure { name, message, task, exception, frame, module, file, .. } = failure.clone();
    let (run, log) = (plan.name.clone(), Some(log.to_owned()).filter(|log| !log.is_empty()));
    TestFailure {
        run,
        name,
        message,
        task,
        exception,
        frame,
        module,
        file,
        since_previous: None,
        log,
    }
}

/// Says of each failure what differs from the configuration's `previous` run.
pub(crate) fn compare(failures: &mut [TestFailure], previous: &[TestFailure]) {
    let is_stop = |it: &&TestFailure| {
        pattern!(r"^(build |task :|before launch, |\S+:\S+ in \S+$|time limit$)").is_match(&it.name)
    };
    for failure in failures {
        let namesakes =
            previous.iter().filter(|it| it.name == failure.name && it.task == failure.task);
        let namesakes = Vec::from_iter(namesakes);
        let before = namesakes.iter().find(|it| is_same_error(it, failure)).or(namesakes.first());
        failure.since_previous = Some(match (before, previous.iter().find(is_stop)) {
            (Some(before), _) => difference(before, failure),
            (None, Some(stop)) => format!("New: the previous run failed in `{}`.", stop.name),
            (None, None) => "New: it did not fail in the previous run.".to_owned(),
        });
    }
}

fn difference(before: &TestFailure, now: &TestFailure) -> String {
    let place = |it: &TestFailure| it.frame.as_ref().map(|at| format!("{}:{}", at.file, at.line));
    let moved = place(before).filter(|old| place(now).as_ref() != Some(old));
    if is_same_error(before, now) {
        return match moved {
            Some(old) => format!("The same error as in the previous run, where it was at {old}."),
            None => "The same as in the previous run.".to_owned(),
        };
    }
    let class = before.exception.as_ref().filter(|it| !before.message.contains(*it));
    let class = class.filter(|_| before.exception != now.exception).map(|it| format!(" with {it}"));
    let moved = moved.map(|old| format!(" at {old}"));
    let message = Some(&before.message).filter(|it| !it.is_empty()).map(|it| format!(": {it}"));
    let how = String::from_iter([class, moved, message].into_iter().flatten());
    format!("Changed: in the previous run it failed{how}")
}

fn is_same_error(one: &TestFailure, other: &TestFailure) -> bool {
    // Addresses, identity hashes, durations and line numbers change by themselves.
    let incidental = pattern!(
        r"0x[0-9a-f]+|@[0-9a-f]{5,8}\b|\b\d+(\.\d+)? ?[mµn]?s\b|\.[a-z]+:\[?\d+([:,]\d+)?"
    );
    one.exception == other.exception
        && incidental.replace_all(&one.message, "") == incidental.replace_all(&other.message, "")
}
