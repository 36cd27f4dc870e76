//! The command line.

pub mod debugging;
pub mod review;

use std::path::PathBuf;
use std::time::Duration;

use afterpass_protocol::{ChangeSpec, CodingAgent, FailOn, SessionBudget, SessionSettings};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand, ValueEnum, ValueHint};

/// Finds what a code change made worse, fixes what is safe, and runs your tests on the result.
///
/// Nothing in your tree changes until you run `afterpass apply` or `afterpass rename`.
#[derive(Parser)]
#[command(name = "afterpass", version, max_term_width = 100)]
#[command(
    after_help = "Exit status: 0 fine, 1 findings or failing tests, 2 could not run, 3 needs a person."
)]
pub struct Args {
    /// Run as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    #[arg(help_heading = "Everywhere")]
    pub directory: Option<PathBuf>,
    /// How to print the result; only commands that report findings go beyond text and json
    #[arg(long, global = true, default_value = "text", help_heading = "Everywhere")]
    pub format: Format,
    /// Do the work in this process instead of the daemon [env: AFTERPASS_NO_DAEMON=1]
    #[arg(long, global = true, help_heading = "Everywhere")]
    pub no_daemon: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Brief,
    Markdown,
    Sarif,
    Html,
    Github,
    Gitlab,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check the change, fix it in a copy, and test the result
    Clean(Clean),
    /// Report what the change made worse; runs no repository code
    Check {
        #[command(flatten)]
        threshold: Threshold,
        #[command(flatten)]
        change: ChangeFlags,
    },
    /// Run the project's inspections and tests on the change, in a copy
    Verify {
        #[command(flatten)]
        runs: RunFlags,
        /// Run only the tests that reach the change
        #[arg(long)]
        affected: bool,
        /// Give --prove this long, such as 90s [default: 5m]
        #[arg(long, value_name = "TIME", value_parser = duration, requires = "prove")]
        time_budget: Option<Duration>,
        #[command(flatten)]
        threshold: Threshold,
        #[command(flatten)]
        change: ChangeFlags,
    },
    /// Run to a line under a debugger, in a copy, and show the values there
    Debug(debugging::Debug),
    /// Record the calls of functions in a run, with arguments and results
    Trace(debugging::Trace),
    /// Have a model review the change; runs no repository code
    Review(review::Review),
    /// Check, test and review a pull request, and say who has to look at it next
    Gate(review::Gate),
    /// Measure how often the rules and the reviewer are right
    Calibrate(review::Calibrate),
    /// Say that a finding is real, which counts for calibration
    Confirm {
        /// The finding's id, or its start
        id: String,
        #[command(flatten)]
        feedback: Feedback,
        #[command(flatten)]
        change: ChangeFlags,
    },
    /// Show what clean-ups and reviews have cost and done; also takes --format html
    Stats {
        /// Look back only this far, such as 30d
        #[arg(long, value_name = "TIME", value_parser = duration)]
        since: Option<Duration>,
        /// Also count the gate's artifacts in these folders
        #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
        folders: Vec<PathBuf>,
    },
    /// Show a dependency's symbol, in the version that is installed; runs none of its code
    Api {
        /// As code imports it, such as requests.Session.get or serde_json::from_str
        symbol: String,
        /// A file or folder of the module that links it [default: the current folder]
        #[arg(long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
        from: Option<String>,
    },
    /// List what the project does by habit, with counts; --format markdown suits AGENTS.md
    Conventions {
        /// Only what bears on these files or folders, which need not exist yet
        #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath)]
        paths: Vec<String>,
    },
    /// List the run configurations that --run can name; runs no repository code
    Runs {
        #[command(flatten)]
        change: ChangeFlags,
    },
    /// List this worktree's sessions, newest first
    Sessions {
        /// Include the repository's other worktrees
        #[arg(long)]
        all_worktrees: bool,
    },
    /// Print a session's evidence and patch
    Show {
        #[command(flatten)]
        session: SessionId,
        /// The lowest severity to spell out [default: the session's]
        #[arg(long, value_name = "SEVERITY", value_parser = fail_on())]
        fail_on: Option<FailOn>,
    },
    /// Go on with a session that was interrupted, cancelled or handed off
    Resume {
        #[command(flatten)]
        session: SessionId,
        /// Edit only files that match, or the lines PATH:FIRST-LAST; repeatable [default: as before]
        #[arg(long, value_name = "GLOB")]
        scope: Vec<String>,
        /// Stop after this much more time [default: its limit once more]
        #[arg(long, value_name = "TIME", value_parser = duration)]
        time_budget: Option<Duration>,
        /// Answer the open question, in words or with an option's number; or give a hint
        #[arg(long, value_name = "TEXT", help_heading = MODELS, allow_hyphen_values = true)]
        answer: Option<String>,
        /// Allow so many more attempts [default: its limit once more]
        #[arg(long, value_name = "N", help_heading = MODELS)]
        max_attempts: Option<u32>,
        /// Allow so many more tokens [default: what is left]
        #[arg(long, value_name = "N", help_heading = MODELS)]
        token_budget: Option<u64>,
        /// Allow so many more dollars [default: what is left]
        #[arg(long, value_name = "USD", value_parser = dollars, help_heading = MODELS)]
        cost_budget: Option<f64>,
    },
    /// Make a packet's runs again, and say whether its evidence holds
    Replay {
        /// A session's id, or a file from `show --format json` [default: this worktree's latest]
        #[arg(value_name = "ID|FILE", value_hint = ValueHint::FilePath)]
        packet: Option<String>,
    },
    /// Stop a running session and its tests
    Cancel(SessionId),
    /// Merge a session's patch into the working tree, all or nothing
    Apply {
        #[command(flatten)]
        session: SessionId,
        /// Accept a patch that no test has run on
        #[arg(long)]
        unverified: bool,
    },
    /// Turn a session's patch down for good
    Reject(SessionId),
    /// Take an applied patch out of the working tree again
    Undo(SessionId),
    /// Stop reporting a finding in this repository
    Dismiss(Dismiss),
    /// List a symbol's definition, references, callers and implementations
    Refs {
        #[arg(help = TARGET)]
        target: String,
    },
    /// Rename a symbol in the working tree, everywhere or not at all
    Rename {
        #[arg(help = TARGET)]
        target: String,
        /// The new name alone, without a qualifier
        new_name: String,
        /// Write nothing, and print the diff
        #[arg(long)]
        dry_run: bool,
    },
    /// Start, stop or ask about this worktree's daemon
    #[command(subcommand)]
    Daemon(Daemon),
    /// Serve an editor over the Language Server Protocol, on stdin and stdout
    Lsp {
        /// Changes nothing; many editors pass it
        #[arg(long)]
        stdio: bool,
    },
    /// Write a commented afterpass.toml, and set coding agents up
    Init {
        /// Add the MCP server for these agents, separated by commas
        #[arg(long, value_name = "AGENT", value_delimiter = ',', value_parser = agent())]
        mcp: Vec<CodingAgent>,
        /// Add the stop hook for these agents, separated by commas
        #[arg(long = "hook", value_name = "AGENT", value_delimiter = ',', value_parser = agent())]
        hooks: Vec<CodingAgent>,
    },
    /// Test the set-up and the chosen models, or say what would enable one
    Doctor,
    /// Serve a coding agent over the Model Context Protocol, on stdin and stdout
    Mcp,
    /// Answer a coding agent's hook
    #[command(subcommand)]
    Hook(Hook),
    /// Describe a rule, or list them all
    Explain { rule: Option<String> },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a folder; for packaging
    #[command(hide = true)]
    ManPages { folder: PathBuf },
}

const TARGET: &str = "A name (parse, Parser.parse, FILE:parse) or a place (FILE:LINE[:COLUMN])";

#[derive(Subcommand)]
pub enum Daemon {
    /// Start it, unless it runs; other commands do so too
    Start,
    /// Stop it, which cancels its running sessions
    Stop,
    /// Say whether it runs, with its process id and socket
    Status,
    #[command(hide = true)]
    Serve { plan: String },
}

#[derive(Subcommand)]
pub enum Hook {
    /// Read its stop event on stdin, and send it back at most twice while findings are open
    Stop {
        /// Whose event it is
        #[arg(long, value_name = "NAME", value_parser = agent())]
        agent: CodingAgent,
        #[command(flatten)]
        threshold: Threshold,
    },
}

impl Command {
    pub fn takes(&self, format: Format) -> bool {
        match self {
            _ if matches!(format, Format::Text | Format::Json) => true,
            Self::Clean(_) | Self::Resume { .. } | Self::Show { .. } => true,
            Self::Check { .. } | Self::Verify { .. } | Self::Review(_) => true,
            Self::Gate(gate) => gate.action.is_none(),
            Self::Conventions { .. } => format == Format::Markdown,
            Self::Stats { .. } => format == Format::Html,
            _ => false,
        }
    }
}

#[derive(clap::Args)]
pub struct SessionId {
    /// The session's id, or its start [default: this worktree's latest]
    pub id: Option<String>,
}

#[derive(clap::Args)]
pub struct Threshold {
    /// The lowest severity that counts against the change
    #[arg(long, value_name = "SEVERITY", default_value = "medium", value_parser = fail_on())]
    pub fail_on: FailOn,
}

#[derive(clap::Args)]
pub struct RunFlags {
    /// Use only this run configuration; repeatable
    #[arg(long = "run", value_name = "NAME")]
    pub names: Vec<String>,
    /// Run again what an earlier run has a result for
    #[arg(long)]
    pub fresh: bool,
    /// Also try whether the tests notice when the change is missing or wrong
    #[arg(long)]
    pub prove: bool,
}

#[derive(clap::Args)]
pub struct Clean {
    /// Print the session's id and leave it running in the daemon
    #[arg(long)]
    pub detach: bool,
    /// Edit only files that match, or the lines PATH:FIRST-LAST; repeatable [default: the files of the change]
    #[arg(long, value_name = "GLOB")]
    scope: Vec<String>,
    #[command(flatten)]
    runs: RunFlags,
    /// Stop after this long, such as 90s or 10m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time_budget: Option<Duration>,
    /// What the change was meant to do [default: its commit messages]
    #[arg(long, value_name = "TEXT")]
    task: Option<String>,
    #[command(flatten)]
    threshold: Threshold,
    /// Call no model
    #[arg(long, help_heading = MODELS)]
    no_model: bool,
    /// Skip the review after the fixes
    #[arg(long, help_heading = MODELS)]
    no_review: bool,
    /// The most proposals to ask a model for [default: 3]
    #[arg(long, value_name = "N", help_heading = MODELS)]
    max_attempts: Option<u32>,
    /// The most tokens to spend [default: 500000]
    #[arg(long, value_name = "N", help_heading = MODELS)]
    token_budget: Option<u64>,
    /// The most dollars to spend
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = MODELS)]
    cost_budget: Option<f64>,
    /// Let a model call only this tool; repeatable [default: all]
    #[arg(long, value_name = "NAME", help_heading = MODELS)]
    allow_tool: Vec<String>,
    #[command(flatten)]
    pub change: ChangeFlags,
}

const MODELS: &str = "Models (`afterpass doctor` says how to choose one)";

impl Clean {
    pub fn settings(self, attended: bool) -> SessionSettings {
        SessionSettings {
            task: self.task,
            scope: self.scope,
            runs: self.runs.names,
            fresh: self.runs.fresh,
            prove: self.runs.prove,
            fail_on: self.threshold.fail_on,
            budget: SessionBudget {
                seconds: self.time_budget.map(|time| time.as_secs_f64()),
                attempts: self.max_attempts,
                tokens: self.token_budget,
                cost_usd: self.cost_budget,
            },
            no_model: self.no_model,
            no_review: self.no_review,
            tools: self.allow_tool,
            attended: attended && !self.detach,
        }
    }
}

#[derive(clap::Args)]
pub struct Dismiss {
    /// The finding's id, or its start
    #[arg(required_unless_present = "list")]
    pub id: Option<String>,
    /// Why it is not a problem
    #[arg(long, value_name = "TEXT")]
    pub reason: Option<String>,
    /// List the dismissed findings
    #[arg(long, conflicts_with_all = ["id", "reason", "undo", "share", "report"])]
    pub list: bool,
    /// Report the finding again
    #[arg(long, conflicts_with = "reason")]
    pub undo: bool,
    #[command(flatten)]
    pub feedback: Feedback,
    #[command(flatten)]
    pub change: ChangeFlags,
}

#[derive(clap::Args)]
pub struct Feedback {
    /// Write it to .afterpass/, to be committed for the team and for CI
    #[arg(long)]
    pub share: bool,
    /// Look for the finding in this JSON report of `gate` or `review`
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
}

#[derive(clap::Args)]
#[group(multiple = false)]
#[command(
    next_help_heading = "Which change [default: this branch's work, with what is uncommitted]"
)]
pub struct ChangeFlags {
    /// The working tree against the merge base of REV and HEAD
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The index against HEAD
    #[arg(long)]
    staged: bool,
    /// One commit against its first parent
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// The whole working tree, as if all of it were new
    #[arg(long)]
    all: bool,
}

impl ChangeFlags {
    pub fn spec(&self) -> ChangeSpec {
        match (self.base.clone(), self.commit.clone()) {
            (Some(revision), _) => ChangeSpec::Base { revision },
            (_, Some(revision)) => ChangeSpec::Commit { revision },
            _ if self.staged => ChangeSpec::Staged,
            _ if self.all => ChangeSpec::All,
            _ => ChangeSpec::Auto,
        }
    }
}

fn fail_on() -> impl TypedValueParser<Value = FailOn> {
    PossibleValuesParser::new(["low", "medium", "high", "critical", "never"])
        .try_map(|word| serde_json::from_value::<FailOn>(word.into()))
}

fn agent() -> impl TypedValueParser<Value = CodingAgent> {
    PossibleValuesParser::new(["claude", "codex", "cursor"])
        .try_map(|word| serde_json::from_value::<CodingAgent>(word.into()))
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text).map_err(|_| "give a number with a unit, such as 90s, 10m or 1h")
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0);
    amount.ok_or("give an amount of zero or more, such as 0.50")
}
