//! What every debugger reports, and the file that probes append it to.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use afterpass_protocol::{StackFrame, Variable};
use serde::Deserialize;

/// Values are as the program has them: the recorder masks and cuts them.
#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub(super) enum Sighting {
    /// A process is under the debugger.
    Attached,
    /// The debugger found code at a place.
    Bound,
    /// The file is loaded, and has no code at the breakpoint's line.
    NoCode,
    /// The line ran while the condition was false.
    Passed,
    Hit {
        stack: Vec<StackFrame>,
        variables: Vec<Variable>,
        expressions: Vec<Variable>,
    },
    /// `id` is unique within `thread`.
    Call {
        thread: String,
        id: u64,
        function: usize,
        depth: u32,
        arguments: Vec<Variable>,
    },
    /// A later one replaces it: an exception may yet be caught.
    End {
        thread: String,
        id: u64,
        result: Option<String>,
        thrown: Option<String>,
    },
    /// A call was left out for the limit on depth, or on hits.
    TooDeep,
    TooMany,
    /// Nothing more can be seen. A sentence with the cause, and one with the remedy.
    Failed {
        why: String,
    },
}

/// One file for all processes keeps their order.
pub(super) struct Mailbox {
    file: BufReader<File>,
    line: Vec<u8>,
}

impl Mailbox {
    pub fn create(folder: &Path) -> io::Result<Self> {
        let file = File::create_new(folder.join("sightings"))?;
        Ok(Self { file: BufReader::new(file), line: Vec::new() })
    }

    /// Those that have been written whole since the last time.
    pub fn take(&mut self) -> impl Iterator<Item = Sighting> {
        let lines = std::iter::from_fn(|| {
            self.file.read_until(b'\n', &mut self.line).ok()?;
            self.line.ends_with(b"\n").then(|| std::mem::take(&mut self.line))
        });
        lines.filter_map(|line| serde_json::from_slice(&line).ok())
    }
}
