//! Setting a project up for coding agents, and meeting them when they stop.

use crate::{Caller, FailOn, Report};

words! {
    pub enum CodingAgent {
        /// Claude Code.
        Claude,
        Codex,
        Cursor,
    }

    pub enum SetUpAction {
        Created,
        Updated,
        /// It was there already, and is left as it is.
        Kept,
    }

    pub enum StopVerdict {
        /// The agent changed nothing, or nothing reaches the threshold.
        Stop,
        SendBack,
        /// Findings are open, but the agent has had its tries in this turn.
        GiveUp,
    }
}

objects! {
    /// Writes `afterpass.toml` if there is none, and the agents' entries that are missing. If one
    /// file cannot be edited, none is.
    pub struct Init {
        pub caller: Caller,
        /// The agents to give the MCP server.
        #[serde(default)]
        pub mcp: Vec<CodingAgent>,
        /// The agents to give the stop hook.
        #[serde(default)]
        pub hooks: Vec<CodingAgent>,
    }

    pub struct SetUp {
        pub files: Vec<SetUpFile>,
        /// Sentences that say what is left for the user to do.
        pub steps: Vec<String>,
    }

    pub struct SetUpFile {
        pub file: String,
        pub action: SetUpAction,
        /// Such as "the stop hook for Codex".
        pub holds: String,
        /// Where the file really is, if a symbolic link leads there.
        pub linked_to: Option<String>,
    }

    /// Checks the default change, and says whether a coding agent should go back to work.
    pub struct AgentStopped {
        pub caller: Caller,
        pub agent: CodingAgent,
        /// The agent's own id for the conversation.
        pub conversation: String,
        /// Whether a stop hook has already made the agent go on in this turn.
        pub continued: bool,
        #[serde(default)]
        pub fail_on: FailOn,
    }

    pub struct StopAnswer {
        pub verdict: StopVerdict,
        /// `null` if the agent changed nothing.
        pub report: Option<Report>,
    }
}
