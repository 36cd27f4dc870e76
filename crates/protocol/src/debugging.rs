//! Values and calls from a real run.

use crate::{Caller, ChangeSpec, Run};

words! {
    pub enum RecordingKind {
        Debug,
        Trace,
        /// The values where a test failed, taken for a model.
        FailingFrame,
    }

    pub enum RecordingStatus {
        /// There is at least one hit or call.
        Recorded,
        /// The debugger worked, and the run did not come to the place.
        NotReached,
        /// The debugger is missing, crashed or hung, or the run did not start.
        Unavailable,
    }
}

objects! {
    /// What to run under the debugger, and how much to take from it.
    #[derive(Default)]
    #[serde(default)]
    pub struct DebugRun {
        /// A run configuration's name. The default is the tests of the code in question.
        pub run: Option<String>,
        /// `NAME`, `FILE` or `FILE:NAME`.
        pub test: Option<String>,
        /// The most hits or calls to record. The default is 1 hit, or 200 calls.
        pub hits: Option<u32>,
        /// The most frames of a stack, or levels of nested calls. The default is 10.
        pub depth: Option<u32>,
        /// For the whole run, with its build. The default is five minutes.
        pub seconds: Option<f64>,
    }

    /// Runs to a breakpoint, in a shadow copy.
    pub struct DebugAt {
        pub caller: Caller,
        #[serde(default)]
        pub change: ChangeSpec,
        /// `FILE:LINE`. The run stops before that line.
        pub at: String,
        /// In the program's language.
        pub condition: Option<String>,
        #[serde(default)]
        pub expressions: Vec<String>,
        #[serde(flatten)]
        pub run: DebugRun,
        pub progress_token: Option<String>,
    }

    /// Records the calls of some functions, in a shadow copy.
    pub struct TraceCalls {
        pub caller: Caller,
        #[serde(default)]
        pub change: ChangeSpec,
        /// Each as `name`, `Type.name`, `FILE:name` or `FILE:LINE`. Empty: the changed ones.
        #[serde(default)]
        pub functions: Vec<String>,
        #[serde(flatten)]
        pub run: DebugRun,
        pub progress_token: Option<String>,
    }

    /// What a debugger saw. Secret values are `***`.
    pub struct Recording {
        pub schema_version: u32,
        pub kind: RecordingKind,
        pub status: RecordingStatus,
        /// Cause and remedy, unless the status is `recorded`.
        pub reason: Option<String>,
        pub debugger: String,
        /// The breakpoint, or the functions.
        pub watched: Vec<StackFrame>,
        pub condition: Option<String>,
        pub hits: Vec<Hit>,
        /// In the order in which they began.
        pub calls: Vec<TracedCall>,
        /// `null` if nothing was started.
        pub run: Option<Run>,
        /// What a limit cut off, and what else was not seen.
        pub not_verified: Vec<String>,
    }

    pub struct Hit {
        /// Counts from 1.
        pub number: u32,
        /// Innermost first.
        pub stack: Vec<StackFrame>,
        /// Of the innermost frame.
        pub variables: Vec<Variable>,
        /// Each is named by its text.
        pub expressions: Vec<Variable>,
    }

    pub struct StackFrame {
        pub function: String,
        /// `null` outside the repository.
        pub file: Option<String>,
        pub line: u32,
    }

    pub struct Variable {
        pub name: String,
        /// On one line, cut where it is long or deep. The debugger's complaint if `failed`.
        pub value: String,
        #[serde(default)]
        pub failed: bool,
    }

    pub struct TracedCall {
        /// An index into `watched`.
        pub function: usize,
        /// How many traced calls it is inside of.
        pub depth: u32,
        /// Threads and processes are numbered from 1, as they first appear.
        pub thread: u32,
        pub arguments: Vec<Variable>,
        /// Empty if the function has none. `null` if it threw, or its end was not seen.
        pub result: Option<String>,
        pub thrown: Option<String>,
    }
}

impl Recording {
    /// The hits and calls, as people and models alike read them.
    pub fn lines(&self) -> Vec<String> {
        let has_threads = self.calls.iter().any(|call| call.thread > 1);
        let calls = self.calls.iter().map(|call| {
            let thread = if has_threads { format!("[{}] ", call.thread) } else { String::new() };
            let name = self.watched.get(call.function).map_or("", |it| &it.function);
            let arguments = call.arguments.iter().map(|it| format!("{}={}", it.name, it.value));
            let end = match (call.result.as_deref(), &call.thrown) {
                (Some(""), _) => " returned".to_owned(),
                (Some(result), _) => format!(" -> {result}"),
                (_, Some(thrown)) => format!(" threw {thrown}"),
                _ => String::new(),
            };
            let indent = "  ".repeat(call.depth as usize);
            format!("{thread}{indent}{name}({}){end}", Vec::from_iter(arguments).join(", "))
        });
        self.hits.iter().flat_map(Hit::lines).chain(calls).collect()
    }
}

impl Hit {
    fn lines(&self) -> Vec<String> {
        let frame = |it: &StackFrame| match &it.file {
            Some(file) => format!("{} at {file}:{}", it.function, it.line),
            None => it.function.clone(),
        };
        let mut lines = Vec::from_iter(
            self.stack.first().map(|top| format!("Hit {}: {}", self.number, frame(top))),
        );
        lines.extend(self.expressions.iter().chain(&self.variables).map(|it| match it.failed {
            true => format!("  {} failed: {}", it.name, it.value),
            false => format!("  {} = {}", it.name, it.value),
        }));
        let callers = self.stack.get(1..).unwrap_or_default();
        for frames in callers.chunk_by(|one, next| one.file.is_none() && next.file.is_none()) {
            let more =
                (frames.len() > 1).then(|| format!(" and {} more outside", frames.len() - 1));
            lines.push(format!("  from {}{}", frame(&frames[0]), more.unwrap_or_default()));
        }
        lines
    }
}
