//! How often the rules and the reviewer are right, and what a person says about a finding.

use std::path::PathBuf;

use crate::{Caller, Category, ChangeSpec, Finding, SessionBudget, Spent};

words! {
    pub enum CalibrationState {
        /// No reviewer has been measured.
        None,
        /// Only one with another model, prompt or checklist has.
        Void,
        Valid,
    }
}

objects! {
    /// `hits` of `total`, with its 95% Wilson interval. Without a total, the rest is `null`.
    #[derive(Copy, Default)]
    pub struct Share {
        pub hits: u32,
        pub total: u32,
        pub value: Option<f64>,
        pub low: Option<f64>,
        pub high: Option<f64>,
    }

    pub struct Score {
        /// A finding's category; `defect` for labels that name none; or `all`.
        pub category: String,
        pub precision: Share,
        pub recall: Share,
    }

    /// What a measurement of the reviewer holds for.
    #[derive(Eq)]
    pub struct ReviewSetup {
        pub model: String,
        pub prompt_hash: String,
        pub checklists_hash: String,
    }

    /// What the reviewer has earned.
    pub struct Standing {
        pub state: CalibrationState,
        /// The lower bound of precision from which a category blocks.
        pub threshold: f64,
        pub categories: Vec<CategoryStanding>,
        /// Sentences.
        pub warnings: Vec<String>,
    }

    pub struct CategoryStanding {
        pub category: Category,
        /// From the last calibration, and from what people confirmed and dismissed.
        pub precision: Share,
        pub blocks: bool,
    }

    /// Scores the rules and the reviewer on labelled diffs. Runs no repository code.
    pub struct Calibrate {
        pub caller: Caller,
        /// The default is `.afterpass/labels.tsv`, or else a set built from the history.
        pub labels: Option<PathBuf>,
        /// Holds the clones that the labels name.
        pub repos: Option<PathBuf>,
        /// Counts only the labels marked `findable` for recall.
        #[serde(default)]
        pub findable: bool,
        #[serde(default)]
        pub no_model: bool,
        /// Also writes the result to the repository's own file.
        #[serde(default)]
        pub share: bool,
        #[serde(default)]
        pub budget: SessionBudget,
        pub progress_token: Option<String>,
    }

    pub struct Calibrated {
        pub schema_version: u32,
        pub labels: PathBuf,
        /// Set if the labels were built for this calibration.
        pub built: Option<LabelsBuilt>,
        pub diffs: usize,
        pub rules: Scores,
        /// `null` if it reviewed no diff.
        pub reviewer: Option<Scores>,
        pub setup: Option<ReviewSetup>,
        pub standing: Option<Standing>,
        /// The file in the repository that was written, if any.
        pub shared: Option<String>,
        pub spent: Spent,
        pub not_verified: Vec<String>,
    }

    pub struct Scores {
        /// How many diffs were scored.
        pub diffs: usize,
        pub categories: Vec<Score>,
        pub all: Score,
        /// The clean diffs that got no finding above `low`.
        pub quiet: Share,
        /// The labels that no finding met.
        pub missed: Vec<Mismatch>,
        /// The findings that met no label.
        pub unlabelled: Vec<Mismatch>,
    }

    pub struct Mismatch {
        pub commit: String,
        pub file: String,
        pub line: u32,
        pub category: String,
        pub claim: String,
    }

    /// Writes a labelled set from the repository's history.
    pub struct BuildLabels {
        pub caller: Caller,
        /// The default is `.afterpass/labels.tsv`. A file that exists is never replaced.
        pub file: Option<PathBuf>,
        /// From 30 to 50 diffs; the default is 40.
        pub size: Option<usize>,
        pub seed: Option<u32>,
        pub progress_token: Option<String>,
    }

    pub struct LabelsBuilt {
        pub schema_version: u32,
        pub file: PathBuf,
        /// How many diffs hold a bug that a later commit fixed.
        pub traced: usize,
        pub planted: usize,
        pub controls: usize,
        pub not_verified: Vec<String>,
    }

    /// Recent findings that nobody has confirmed or dismissed, the reviewer's first.
    pub struct SampleFindings {
        pub caller: Caller,
        /// From 5 to 10; the default is 10.
        pub count: Option<usize>,
    }

    pub struct FindingSample {
        pub schema_version: u32,
        pub findings: Vec<Finding>,
    }

    /// A person's word that a finding is real. It lifts a dismissal.
    pub struct Confirm {
        pub caller: Caller,
        #[serde(default)]
        pub change: ChangeSpec,
        /// A finding's id, or a unique prefix.
        pub finding: String,
        /// Writes it to the repository's own files, for the whole team.
        #[serde(default)]
        pub share: bool,
        /// A JSON report to look for the finding in, such as one from CI.
        pub report: Option<PathBuf>,
    }

    pub struct Confirmed {
        pub finding: Finding,
        pub shared: bool,
    }
}
