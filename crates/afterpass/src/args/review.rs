//! The arguments of `review`, `gate` and `calibrate`.

use std::path::PathBuf;
use std::time::Duration;

use afterpass_protocol::{Approval, SessionBudget};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Subcommand, ValueHint};

use super::{ChangeFlags, MODELS, Threshold, dollars, duration};

#[derive(clap::Args)]
pub struct Review {
    /// What the change was meant to do [default: its commit messages]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub task: Option<String>,
    #[command(flatten)]
    pub threshold: Threshold,
    #[command(flatten)]
    pub budget: Budget,
    /// Decides the order of the files [default: follows from the change]
    #[arg(long, value_name = "N", help_heading = MODELS)]
    pub seed: Option<u32>,
    #[command(flatten)]
    pub change: ChangeFlags,
}

#[derive(clap::Args)]
pub struct Budget {
    /// Stop after this long, such as 90s or 10m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time_budget: Option<Duration>,
    /// The most tokens to spend [default: 500000, and 2000000 to calibrate]
    #[arg(long, value_name = "N", help_heading = MODELS)]
    token_budget: Option<u64>,
    /// The most dollars to spend
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = MODELS)]
    cost_budget: Option<f64>,
}

impl Budget {
    pub fn limits(&self) -> SessionBudget {
        let seconds = self.time_budget.map(|time| time.as_secs_f64());
        SessionBudget {
            seconds,
            attempts: None,
            tokens: self.token_budget,
            cost_usd: self.cost_budget,
        }
    }
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Gate {
    #[command(subcommand)]
    pub action: Option<GateAction>,
    /// Write the report to this folder, in every format
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub artifacts: Option<PathBuf>,
    /// The last push's report.json, or its folder, for counting rounds; it need not exist
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub previous: Option<PathBuf>,
    #[command(flatten)]
    pub posting: Posting,
    /// Keep this variable from the project's code, besides the usual keys and tokens; repeatable
    #[arg(long, value_name = "NAME")]
    pub withhold: Vec<String>,
    /// Call no model
    #[arg(long, help_heading = MODELS)]
    pub no_model: bool,
    #[command(flatten)]
    pub review: Review,
}

#[derive(clap::Args)]
pub struct Posting {
    /// Comment on the GitHub pull request, and set its status
    #[arg(long)]
    pub post: bool,
    /// The pull request's number [default: the workflow's]
    #[arg(long, value_name = "N", requires = "post")]
    pub pull_request: Option<u64>,
}

#[derive(Subcommand)]
pub enum GateAction {
    /// Record your decision beside a report
    Decide {
        #[arg(value_parser = approval())]
        decision: Approval,
        /// The report's id, or its start [default: the latest]
        id: Option<String>,
        /// In place of an id, the folder that `gate --artifacts` wrote
        #[arg(long, value_name = "DIR", conflicts_with = "id", value_hint = ValueHint::DirPath)]
        artifacts: Option<PathBuf>,
        /// Why
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        /// Who decides [default: git's user.name]
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
        #[command(flatten)]
        posting: Posting,
    },
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Calibrate {
    #[command(subcommand)]
    pub action: Option<CalibrateAction>,
    /// The labelled diffs [default: .afterpass/labels.tsv, or else a set built from the history]
    #[arg(value_hint = ValueHint::FilePath)]
    pub labels: Option<PathBuf>,
    /// Holds the clones that the labels name, each as OWNER/NAME, OWNER+NAME or NAME
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub repos: Option<PathBuf>,
    /// Count only the labels whose `findable` is Y for recall
    #[arg(long)]
    pub findable: bool,
    /// Also write the result to .afterpass/calibration.json, to be committed for CI
    #[arg(long)]
    pub share: bool,
    /// Score the rules alone
    #[arg(long, help_heading = MODELS)]
    pub no_model: bool,
    #[command(flatten)]
    pub budget: Budget,
}

#[derive(Subcommand)]
pub enum CalibrateAction {
    /// Write a labelled set from this repository's history
    Build {
        /// Where to write it [default: .afterpass/labels.tsv]
        #[arg(value_hint = ValueHint::FilePath)]
        file: Option<PathBuf>,
        /// How many diffs, from 30 to 50 [default: 40]
        #[arg(long, value_name = "N")]
        size: Option<usize>,
        /// Decides which commits are drawn [default: 1]
        #[arg(long, value_name = "N")]
        seed: Option<u32>,
    },
    /// Judge some recent findings, one by one
    Sample {
        /// How many, from 5 to 10 [default: 10]
        #[arg(long, value_name = "N")]
        count: Option<usize>,
        /// Write your answers to .afterpass/, to be committed for the team and for CI
        #[arg(long)]
        share: bool,
    },
}

fn approval() -> impl TypedValueParser<Value = Approval> {
    PossibleValuesParser::new(["approve", "reject"])
        .try_map(|word| serde_json::from_value::<Approval>(word.into()))
}
