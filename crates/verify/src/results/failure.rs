//! One failure: what the runner said of it, and where in the project that turned out to be.

use std::borrow::Cow;

use afterpass_protocol::Frame;
use serde::{Deserialize, Serialize};

use super::trace::Trace;
use super::{LONGEST_NAME, shorten};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Cause {
    Test,
    /// A named step outside any test, such as building or collecting.
    Step,
    /// The command failed and its output does not say where.
    Unexplained,
    Timeout,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub cause: Cause,
    /// Tells apart tests that the runner gives one name.
    pub suite: String,
    pub name: String,
    pub message: String,
    pub task: Option<String>,
    pub exception: Option<String>,
    pub frame: Option<Frame>,
    pub module: Option<String>,
    /// The test's own file.
    pub file: Option<String>,
    /// Spent by `locate`, which fills the fields above from them.
    #[serde(skip)]
    pub(super) clues: Box<Clues>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Clues {
    pub trace: Trace,
    pub owner: Option<Owner>,
    /// Each may name the test's file: a path, a class or a Python module. The best comes first.
    pub labels: Vec<String>,
    /// The test's function in Go, or its path in Rust.
    pub function: Option<String>,
}

/// The part of the project that a failure comes from, as the runner names it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    /// Absolute, or relative to the run's folder.
    Folder(String),
    /// A crate, an npm package or a Maven artifact.
    Named(String),
    /// Such as `:app:core`.
    GradleProject(String),
    GoPackage(String),
}

impl Failure {
    pub fn new(cause: Cause, name: &str, message: &str) -> Self {
        Self {
            cause,
            suite: String::new(),
            name: shorten(name, LONGEST_NAME),
            message: shorten(message, LONGEST_NAME),
            task: None,
            exception: None,
            frame: None,
            module: None,
            file: None,
            clues: Box::default(),
        }
    }

    /// Without a message of its own, it takes the trace's.
    pub(super) fn with_trace(mut self, trace: Trace) -> Self {
        self.clues.trace = trace;
        self
    }

    /// A command that failed with these last lines of output, and named no test or step.
    pub fn unexplained(name: &str, last_lines: &[String]) -> Self {
        let is_telling = |line: &&String| pattern!(r"(?i)error|fail|panic|fatal").is_match(line);
        let is_epilogue =
            |line: &&String| pattern!(r"^(npm (error|ERR!)|error Command| ELIFE)").is_match(line);
        let lines = || last_lines.iter().filter(|line| !is_epilogue(line));
        // An uncaught error says more than any one line.
        let starts = pattern!(
            r"^(Traceback \(most|thread '|panic: |Exception in thread|(node:\S+|(file://)?/.+):\d+$)"
        );
        let crash = lines().skip_while(|line| !starts.is_match(line)).map(String::as_str);
        let trace = Trace::of(&Vec::from_iter(crash).join("\n"));
        if trace.chain().0.exception.is_some() {
            return Self::traced(Cause::Unexplained, name, trace);
        }
        let message = lines().find(is_telling).or(lines().next_back()).map_or("", String::as_str);
        Self::new(Cause::Unexplained, name, message).with_trace(Trace::mentioning(message))
    }

    pub(super) fn traced(cause: Cause, name: &str, trace: Trace) -> Self {
        Self::new(cause, name, "").with_trace(trace)
    }

    /// A step that failed with this line of a compiler's, which may name a place.
    pub(super) fn of_compiler(name: &str, error: &str) -> Self {
        Self::new(Cause::Step, name, error).with_trace(Trace::mentioning(error))
    }

    pub(super) fn labelled(mut self, label: &str) -> Self {
        self.clues.labels.extend((!label.is_empty()).then(|| shorten(label, LONGEST_NAME)));
        self
    }

    pub(super) fn owned_by(mut self, owner: Option<Owner>) -> Self {
        self.clues.owner = owner;
        self
    }

    /// The same on two trees for the same test. A documentation test's name holds a line number,
    /// which moves.
    pub fn identity(&self) -> (Cause, &str, Cow<'_, str>) {
        (self.cause, &self.suite, pattern!(r" \(line \d+\)").replace(&self.name, ""))
    }
}
