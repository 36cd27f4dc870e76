//! What the server tells its subscribers while work goes on.
//!
//! A reply can overtake the notifications sent before it, so each has a `sequence` number, which
//! rises by one with every notification of a server.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{BudgetUse, CommandRequest, Revision, Run, SessionState};

pub trait Notification: Serialize + DeserializeOwned {
    const NAME: &'static str;
}

/// What is being done.
#[derive(Debug, Clone, PartialEq, Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Activity {
    Indexing {
        done: usize,
        total: usize,
    },
    Fixing {
        fixes: usize,
    },
    RunStarted {
        name: String,
        revision: Revision,
    },
    RunFinished {
        run: Box<Run>,
    },
    Attempting {
        number: usize,
        model: String,
    },
    ToolCalled {
        name: String,
    },
    Reviewing {
        part: usize,
        parts: usize,
        pass: crate::Pass,
    },
    /// Of a calibration's diffs.
    Scoring {
        done: usize,
        total: usize,
    },
    /// For a provider, before another try.
    Waiting {
        seconds: f64,
    },
    ApprovalNeeded {
        command: CommandRequest,
    },
}

objects! {
    pub struct SessionChanged {
        pub sequence: u64,
        pub session: String,
        pub state: SessionState,
        pub activity: Option<Activity>,
    }

    /// Sent as a session starts and ends, and every second between.
    pub struct BudgetChanged {
        pub sequence: u64,
        pub session: String,
        pub budget: BudgetUse,
    }

    /// For a request that gave a `progressToken`.
    pub struct Progress {
        pub sequence: u64,
        pub token: String,
        pub activity: Activity,
    }
}

/// Meets every notification's type, as the generator of `protocol/` does.
pub trait NotificationVisitor {
    fn notification<N: Notification + schemars::JsonSchema>(&mut self);
}

macro_rules! notifications {
    ($($name:literal: $params:ty,)*) => {
        $(impl Notification for $params {
            const NAME: &'static str = $name;
        })*

        pub fn visit(visitor: &mut impl NotificationVisitor) {
            $(visitor.notification::<$params>();)*
        }
    };
}

notifications! {
    "afterpass/sessionChanged": SessionChanged,
    "afterpass/budgetChanged": BudgetChanged,
    "afterpass/progress": Progress,
    "afterpass/folderSkipped": crate::FolderSkipped,
    "afterpass/sidebarChanged": crate::SidebarChanged,
}

/// One line of progress. A run's name is the repository's text, and is not escaped.
impl std::fmt::Display for Activity {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Indexing { done, total } => write!(out, "Indexing: {done} of {total} files"),
            Self::Fixing { fixes: 1 } => write!(out, "Fixing 1 finding"),
            Self::Fixing { fixes } => write!(out, "Fixing {fixes} findings"),
            Self::RunStarted { name, revision } => {
                let tree = match revision {
                    Revision::Base => "the base",
                    Revision::Head => "the change",
                    Revision::Candidate => "the change with fixes",
                };
                write!(out, "Running {name} on {tree}")
            }
            Self::Attempting { number, model } => write!(out, "Attempt {number}: asking {model}"),
            Self::ToolCalled { name } => write!(out, "The model calls {name}"),
            Self::Reviewing { parts: 1, pass, .. } => write!(out, "Reviewing for {pass}"),
            Self::Reviewing { part, parts, pass } => {
                write!(out, "Reviewing part {part} of {parts} for {pass}")
            }
            Self::Scoring { done, total } => write!(out, "Scoring: {done} of {total} diffs"),
            Self::Waiting { seconds } => write!(out, "Trying the model again in {seconds:.0} s"),
            Self::ApprovalNeeded { .. } => write!(out, "Waiting for a command's approval"),
            Self::RunFinished { run } => write!(out, "Finished {}", run.name),
        }
    }
}
