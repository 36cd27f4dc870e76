//! Counts and failing tests, read from a runner's output as it arrives or from its reports.

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($source:literal) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

mod cargo;
mod go;
mod jest;
pub(crate) mod junit;
mod jvm;
mod mocha;
mod node;
mod pytest;
pub(crate) mod reports;
mod unittest;
mod vitest;

use std::borrow::Cow;
use std::collections::VecDeque;

use afterpass_protocol::TestCounts;
use serde::{Deserialize, Serialize};

use crate::plan::Runner;

/// Bounds memory. Failures beyond it are still counted.
pub(crate) const MOST_FAILURES: usize = 10_000;
const LONGEST_MESSAGE: usize = 300;
const LONGEST_NAME: usize = 1000;
const LAST_LINES: usize = 40;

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
}

impl Failure {
    pub fn new(cause: Cause, name: &str, message: &str) -> Self {
        let (name, message) = (shorten(name, LONGEST_NAME), shorten(message, LONGEST_MESSAGE));
        Self { cause, suite: String::new(), name, message }
    }

    /// The same on two trees for the same test. A documentation test's name holds a line number,
    /// which moves.
    pub fn identity(&self) -> (Cause, &str, Cow<'_, str>) {
        (self.cause, &self.suite, pattern!(r" \(line \d+\)").replace(&self.name, ""))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Results {
    pub counts: Option<TestCounts>,
    pub failures: Vec<Failure>,
    #[serde(skip)]
    pub panics: Vec<go::Panic>,
    /// Whether the last failure still waits for its message.
    #[serde(skip)]
    wants_message: bool,
}

impl Results {
    pub fn count(&mut self, passed: u32, failed: u32, skipped: u32) {
        let counts = self.counts.get_or_insert_default();
        counts.passed = counts.passed.saturating_add(passed);
        counts.failed = counts.failed.saturating_add(failed);
        counts.skipped = counts.skipped.saturating_add(skipped);
    }

    /// With an empty `message`, the next call of `explain` gives it.
    pub fn fail(&mut self, cause: Cause, name: &str, message: &str) {
        let has_room = self.failures.len() < MOST_FAILURES;
        self.wants_message = has_room && message.is_empty();
        if has_room {
            self.failures.push(Failure::new(cause, name, message));
        }
    }

    fn explain(&mut self, message: &str) {
        if self.wants_message
            && !message.trim().is_empty()
            && let Some(failure) = self.failures.last_mut()
        {
            failure.message = shorten(message, LONGEST_MESSAGE);
            self.wants_message = false;
        }
    }

    pub fn absorb(&mut self, other: Self) {
        if let Some(counts) = other.counts {
            self.count(counts.passed, counts.failed, counts.skipped);
        }
        self.panics.extend(other.panics);
        self.failures.extend(other.failures);
        self.failures.truncate(MOST_FAILURES);
        self.wants_message = false;
    }

    /// How many tests passed or failed, if known.
    pub fn executed(&self) -> Option<u32> {
        self.counts.map(|counts| counts.passed.saturating_add(counts.failed))
    }
}

/// Knows one runner's output, and ignores any other line.
trait Dialect {
    fn line(&mut self, line: &str);
    fn finish(self: Box<Self>) -> Results;
}

pub(crate) struct Reader {
    /// Apart from the others because it also turns `go test -json` into text.
    go: Option<go::Go>,
    dialects: Vec<Box<dyn Dialect>>,
    is_script: bool,
    last_lines: VecDeque<String>,
}

impl Reader {
    /// A runner that we started ourselves has only its own dialect, so that what its tests print
    /// cannot pass for another runner's results.
    pub fn new(runner: Runner) -> Self {
        fn dialect<D: Dialect + Default + 'static>() -> Box<dyn Dialect> {
            Box::<D>::default()
        }
        let is_script = matches!(runner, Runner::Script | Runner::Configured);
        let dialects = match runner {
            Runner::Cargo => vec![dialect::<cargo::Cargo>()],
            Runner::Pytest => vec![dialect::<pytest::Pytest>()],
            Runner::Unittest => vec![dialect::<unittest::Unittest>()],
            Runner::Maven | Runner::Gradle => vec![dialect::<jvm::Jvm>()],
            Runner::Go => Vec::new(),
            Runner::Script | Runner::Configured => vec![
                dialect::<cargo::Cargo>(),
                dialect::<pytest::Pytest>(),
                dialect::<unittest::Unittest>(),
                dialect::<jvm::Jvm>(),
                dialect::<jest::Jest>(),
                dialect::<vitest::Vitest>(),
                dialect::<node::Node>(),
                dialect::<mocha::Mocha>(),
            ],
        };
        let go = (is_script || runner == Runner::Go).then(go::Go::default);
        Self { go, dialects, is_script, last_lines: VecDeque::new() }
    }

    /// Gives the line to `log` as a person would want to read it.
    pub fn line(&mut self, line: &str, log: &mut dyn FnMut(&str)) {
        let mut line = plain(line);
        if let Some(go) = &mut self.go {
            match go.event(&line) {
                Some(output) if output.is_empty() => return,
                Some(output) => line = plain(&output).into_owned().into(),
                None => go.line(&line),
            }
        }
        log(&line);
        let mut own = line.as_ref();
        // Tools that run a script in many packages put the package before each line.
        if self.is_script
            && let Some(prefix) = pattern!(r"^[\w@./-]+[ :]test(:[\w-]+)?:( |$)").find(own)
        {
            own = &own[prefix.end()..];
        }
        for dialect in &mut self.dialects {
            dialect.line(own);
        }
        if !own.trim_start().is_empty() {
            if self.last_lines.len() == LAST_LINES {
                self.last_lines.pop_front();
            }
            self.last_lines.push_back(own[..own.floor_char_boundary(LONGEST_NAME)].to_owned());
        }
    }

    /// The results, and the last lines of output.
    pub fn finish(self) -> (Results, Vec<String>) {
        let mut results = self.go.map(go::Go::finish).unwrap_or_default();
        for dialect in self.dialects {
            results.absorb(dialect.finish());
        }
        (results, self.last_lines.into())
    }
}

/// Without terminal escapes, control characters or space at the end.
pub(crate) fn plain(line: &str) -> Cow<'_, str> {
    let escapes = pattern!(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(\x07|\x1b\\)|[\p{Cc}--\t]");
    escapes.replace_all(line.trim_end(), "")
}

/// One plain line of at most about `limit` bytes.
fn shorten(text: &str, limit: usize) -> String {
    let start = &text[..text.floor_char_boundary(limit * 8)];
    let mut line = plain(&start.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned();
    if line.len() > limit {
        line.truncate(line.floor_char_boundary(limit));
        line.push('…');
    }
    line
}

/// The sum of the numbers that stand before any of `words`, as in "2 passed, 1 failed".
fn tally(summary: &str, words: &[&str]) -> u32 {
    let pairs = pattern!(r"(\d+) ([a-z]+)").captures_iter(summary);
    let wanted = pairs.filter(|pair| words.contains(&&pair[2]));
    wanted.filter_map(|pair| pair[1].parse().ok()).fold(0, u32::saturating_add)
}
