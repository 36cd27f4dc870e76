//! What models and agents were asked, what came of it, and what they need from a person.

use crate::{Caller, StopReason, TestFailure};

words! {
    pub enum Route {
        /// A deterministic fix.
        Tool,
        Small,
        Flagship,
        /// The user's installed coding agent.
        Agent,
    }

    pub enum AttemptResult {
        Accepted,
        /// Its patch failed a check.
        Discarded,
        NoChange,
        /// It put a question to the developer.
        Asked,
        /// A limit, or a fault of the provider's, ended it.
        Stopped,
        /// It is running, or the session ended first.
        Unfinished,
    }
}

objects! {
    /// One choice of the router's.
    pub struct Routing {
        pub route: Route,
        pub reason: String,
        /// The ids of the findings that it is for.
        pub findings: Vec<String>,
    }

    /// One proposal by a model or an agent.
    pub struct Attempt {
        #[serde(flatten)]
        pub routing: Routing,
        /// The model's name, or the agent's program.
        pub model: String,
        /// The size of its first request.
        pub context_tokens: u64,
        #[serde(flatten)]
        pub spent: Spent,
        pub result: AttemptResult,
        /// Why it has that result.
        pub detail: String,
        /// The files that it edited, whether or not that was kept.
        pub files: Vec<String>,
        /// The tests that its patch broke.
        pub failures: Vec<TestFailure>,
        /// Its own last words, which nothing has checked.
        pub summary: String,
    }

    #[derive(Default, Copy)]
    pub struct Spent {
        /// Input, cached or not, and output.
        pub tokens: u64,
        pub cached_tokens: u64,
        /// `null` without prices.
        pub cost_usd: Option<f64>,
        pub seconds: f64,
        /// Whether some of it was charged by estimate, for want of a report.
        #[serde(default)]
        pub estimated: bool,
    }

    /// Why the attempts ended.
    pub struct Stop {
        pub reason: StopReason,
        /// The cause, and what would get past it.
        pub detail: String,
    }

    /// A fork that the code does not settle.
    pub struct Question {
        pub question: String,
        pub options: Vec<String>,
        /// As given to `resume`.
        pub answer: Option<String>,
    }

    /// A shell command that a model wants to run in the shadow copy.
    pub struct CommandRequest {
        /// Counts from 1 in its session.
        pub number: u32,
        pub command: String,
        /// The model's words.
        pub reason: String,
        /// `null` while it waits.
        pub approved: Option<bool>,
    }

    /// Answers a session's `pendingCommand`. Send it only on a person's word.
    pub struct ApproveCommand {
        pub caller: Caller,
        pub session: Option<String>,
        pub number: u32,
        pub approved: bool,
    }
}
