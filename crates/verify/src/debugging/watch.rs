//! What a debugger is to look at. The probes read it as JSON.

use std::path::Path;

use afterpass_protocol::RecordingKind;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Watch {
    pub kind: RecordingKind,
    /// The breakpoint, or the functions to trace. Never empty, and all in one language.
    pub places: Vec<Place>,
    pub condition: Option<String>,
    pub expressions: Vec<String>,
    /// The most hits or calls.
    pub hits: u32,
    /// The most frames, or levels of calls.
    pub depth: u32,
}

/// A line, or a function by the line of its name. Lines and columns count from 1.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub file: String,
    pub line: u32,
    /// The function's own name, and that with its type's.
    pub name: String,
    pub qualified: String,
    /// With its annotations.
    pub first_line: u32,
    pub last_line: u32,
    pub body_line: u32,
    pub body_column: u32,
    /// The words of its header up to the end of the parameters, and those after. Most debuggers
    /// do not tell parameters from other variables.
    pub parameters: Vec<String>,
    pub results: Vec<String>,
    /// On the JVM.
    pub package: String,
}

impl Watch {
    pub(super) fn is_trace(&self) -> bool {
        self.kind == RecordingKind::Trace
    }

    pub(super) fn write(&self, folder: &Path, root: &Path) -> std::io::Result<()> {
        let mut json = serde_json::to_value(self)?;
        json["root"] = root.to_string_lossy().into();
        std::fs::write(folder.join("watch.json"), json.to_string())
    }
}
