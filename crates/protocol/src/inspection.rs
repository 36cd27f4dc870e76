//! What an editor's own inspections found.

words! {
    /// As editors rate them. An error is a `high` finding, a warning `medium`, and the rest `low`.
    #[derive(Default)]
    pub enum InspectionSeverity {
        Error,
        #[default]
        Warning,
        Information,
        Hint,
    }
}

objects! {
    /// Lines and columns count from 1, in characters. Without columns it covers whole lines.
    pub struct Inspection {
        pub line: u32,
        pub end_line: Option<u32>,
        pub column: Option<u32>,
        pub end_column: Option<u32>,
        #[serde(default)]
        pub severity: InspectionSeverity,
        pub message: String,
        /// The tool that found it.
        pub source: Option<String>,
        /// That tool's name for the check.
        pub code: Option<String>,
    }
}
