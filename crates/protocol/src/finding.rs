//! One problem, with its evidence and perhaps a fix.

words! {
    pub enum Severity {
        /// Worth a glance.
        Low,
        /// A careful reviewer would send it back.
        Medium,
        /// Likely wrong behaviour, or false assurance.
        High,
        /// A secret, or a traced injection.
        Critical,
    }

    pub enum Category {
        Duplicate,
        ErrorHandling,
        TestIntegrity,
        IncompleteChange,
        DeadCode,
        Leftover,
        Convention,
        ContractChange,
        Migration,
        Security,
        Dependency,
        Inspection,
        Logic,
    }

    pub enum Source {
        Rule,
        Inspection,
        Reviewer,
    }

    pub enum Safety {
        /// Cannot change what the author meant; `clean` makes it.
        Safe,
        /// A person decides.
        Suggested,
    }

    /// The lowest severity that fails a command.
    #[derive(Default)]
    pub enum FailOn {
        Low,
        #[default]
        Medium,
        High,
        Critical,
        Never,
    }
}

impl Fix {
    pub fn new(edits: Vec<TextEdit>, safety: Safety) -> Self {
        Self { edits, safety, moves: Default::default() }
    }
}

impl FailOn {
    pub fn is_reached_by(self, severity: Severity) -> bool {
        match self {
            Self::Low => true,
            Self::Medium => severity >= Severity::Medium,
            Self::High => severity >= Severity::High,
            Self::Critical => severity >= Severity::Critical,
            Self::Never => false,
        }
    }
}

impl Finding {
    pub fn blocks(&self, fail_on: FailOn) -> bool {
        !self.advice && fail_on.is_reached_by(self.severity)
    }

    /// The steps of its trace, and then the related places.
    pub fn places(&self) -> Vec<Related> {
        let step = |(it, number): (&TraceStep, u32)| Related {
            file: it.file.clone(),
            line: it.line,
            note: format!("step {number}: the data {} (`{}`)", it.note, it.code),
        };
        self.trace.iter().zip(1..).map(step).chain(self.related.iter().cloned()).collect()
    }

    /// Whether it is for a person to decide, and not for the author to fix.
    pub fn needs_decision(&self) -> bool {
        matches!(self.category, Category::ContractChange | Category::Migration)
    }
}

objects! {
    /// Lines and columns count from 1, in characters of the head version. `endColumn` is the
    /// first column after the finding.
    pub struct Finding {
        /// Survives line shifts and file moves, and is unique in a report.
        pub id: String,
        /// What the finding is about, without its place. Equal code in two files shares one.
        pub fingerprint: String,
        pub rule: String,
        pub category: Category,
        pub severity: Severity,
        pub source: Source,
        pub file: String,
        pub line: u32,
        pub end_line: u32,
        pub column: u32,
        pub end_column: u32,
        /// The definition that holds the finding.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub symbol: Option<String>,
        pub claim: String,
        /// Whole source lines from `line` on; only the first few of a long finding.
        pub quote: String,
        pub evidence: String,
        pub related: Vec<Related>,
        pub suggested_fix: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub fix: Option<Fix>,
        /// A reviewer's, in a category that has not earned the right to block.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub advice: bool,
        /// The number of its weakness in the CWE list.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub cwe: Option<u32>,
        /// The way of untrusted data, from its source to its sink.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub trace: Vec<TraceStep>,
    }

    pub struct TraceStep {
        pub file: String,
        pub line: u32,
        pub column: u32,
        /// The start of the code there.
        pub code: String,
        /// What happens to the data, as in `is returned`.
        pub note: String,
    }

    pub struct Related {
        pub file: String,
        pub line: u32,
        pub note: String,
    }

    /// A mechanical fix. Its edits never overlap.
    pub struct Fix {
        pub edits: Vec<TextEdit>,
        pub safety: Safety,
        /// Files to move once the edits are made: new paths by old ones.
        #[serde(default, skip_serializing_if = "std::collections::BTreeMap::is_empty")]
        pub moves: std::collections::BTreeMap<String, String>,
    }

    /// Replaces the text from (`line`, `column`) up to, but without, (`endLine`, `endColumn`).
    pub struct TextEdit {
        pub file: String,
        pub line: u32,
        pub column: u32,
        pub end_line: u32,
        pub end_column: u32,
        pub new_text: String,
    }

    /// A person's decision that a finding is not to be shown again.
    pub struct Dismissal {
        pub id: String,
        pub fingerprint: String,
        pub rule: String,
        pub file: String,
        pub claim: String,
        /// A reviewer's finding that has become critical since is shown again.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub severity: Option<Severity>,
        pub reason: Option<String>,
        /// RFC 3339.
        pub at: String,
        /// Whether it is in the repository's own file, for the whole team.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub shared: bool,
    }

    /// A rule's entry in the reference.
    pub struct RuleDescription {
        pub name: String,
        pub category: Category,
        /// The usual severity; a finding may be rated lower.
        pub severity: Severity,
        /// One sentence.
        pub summary: String,
        /// Markdown.
        pub explanation: String,
    }
}
