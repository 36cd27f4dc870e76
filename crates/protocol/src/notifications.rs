//! What the server tells its subscribers while work goes on.
//!
//! A reply can overtake the notifications sent before it, so each has a `sequence` number, which
//! rises by one with every notification of a server.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{BudgetUse, Revision, Run, SessionState};

pub trait Notification: Serialize + DeserializeOwned {
    const NAME: &'static str;
}

/// What is being done.
#[derive(Debug, Clone, PartialEq, Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Activity {
    Indexing { done: usize, total: usize },
    Fixing { fixes: usize },
    RunStarted { name: String, revision: Revision },
    RunFinished { run: Box<Run> },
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
}
