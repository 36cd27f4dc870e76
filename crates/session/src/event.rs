//! The lines of a session's log. Old logs must stay readable: add fields with defaults, and raise
//! `FORMAT` for anything that an older version would misread.

use std::ops::Range;
use std::path::PathBuf;

use afterpass_protocol::{
    Attempt, ChangeSpec, ChangeSummary, CommandRequest, Decision, Edit, EditScope, Error, Finding,
    Impact, Question, Report, Routing, Run, SessionSettings, Silenced, Spent, Stop, Verification,
};
use serde::{Deserialize, Serialize};

use crate::prove::Proved;
use crate::review::Reviewed;

pub const FORMAT: u64 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Event {
    /// The first line, and only that.
    Started(Start),
    /// The findings on head: first the rules', then again with those of the project's tools.
    Checked {
        report: Report,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        impact: Option<Impact>,
    },
    /// What editors found on head. It replaces what they found before.
    Inspected {
        findings: Vec<Finding>,
        silenced: Vec<Silenced>,
    },
    /// Voids the fixes that were accepted or discarded under the scope before it.
    ScopeChanged {
        scope: EditScope,
    },
    Resumed {
        at: String,
        settings: SessionSettings,
        scope: EditScope,
        /// To the open question. Without one, it is advice.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        answer: Option<String>,
    },
    /// A model or an agent is configured, and may be asked.
    HasModels,
    Routed(Routing),
    /// It replaces any earlier one of that number, which counts from 1.
    Attempted {
        number: usize,
        attempt: Attempt,
    },
    /// The total so far. Before a request, it holds the most that the request can cost.
    Spent(Spent),
    Asked(Question),
    Commanded(CommandRequest),
    /// What a debugger saw for a model.
    Recorded(afterpass_protocol::Recording),
    /// What a model may be shown of a proposal that was not kept.
    ThrownAway {
        patch: String,
    },
    /// About models, for `notVerified`. It replaces any since the session last resumed.
    Noted {
        sentences: Vec<String>,
    },
    Stopped {
        stops: Vec<Stop>,
        outside_scope: Vec<String>,
    },
    Ran {
        run: Run,
    },
    /// The clean-up so far, which replaces any before it. The first is head itself.
    Accepted(Accepted),
    Discarded(Discard),
    /// Of the clean-up so far. It replaces any before it.
    Reviewed(Reviewed),
    /// What `--prove` found on head.
    Proved(Proved),
    OutOfTime,
    Ended {
        ending: Ending,
        seconds: f64,
    },
    /// Logged before any file is written, so that a crash leaves a trace.
    Writing {
        decision: Decision,
        worktree: PathBuf,
    },
    /// The writing was refused, and no file changed.
    NothingWritten,
    Decided {
        decision: Decision,
        at: String,
        /// The files that held their fixes before `apply`, and that `undo` must so leave alone.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        already_fixed: Vec<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    pub format: u64,
    pub version: String,
    pub session: String,
    pub at: String,
    pub worktree: PathBuf,
    pub spec: ChangeSpec,
    pub change: ChangeSummary,
    /// Identifies head's content.
    pub tree: String,
    pub settings: SessionSettings,
    /// What is taken out of the settings' scope.
    pub excluded: Vec<String>,
    /// From base to head, with secret values masked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accepted {
    /// The artifact that holds the unified diff.
    pub patch: Option<String>,
    pub files: Vec<PatchedFile>,
    pub edits: Vec<Edit>,
    pub fixed: Vec<Finding>,
    /// Open findings that only the patch brings to light, as when it makes the code build.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exposed: Vec<Finding>,
    /// Editors' and the reviewer's findings that it has edits for. The latter need a new review.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub answered: Vec<Finding>,
    #[serde(default)]
    pub at: Option<String>,
    /// Whether a model or an agent wrote any of it.
    #[serde(default)]
    pub has_proposal: bool,
    pub verification: Verification,
    pub not_verified: Vec<String>,
}

/// `before` and `after` name artifacts, or are `None` for a file that is not there.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PatchedFile {
    pub path: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// The lines of head that the patch deletes.
    pub deleted: Vec<Range<u32>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Discard {
    pub finding: String,
    pub reason: String,
    /// The files that the scope would have to include, if that is all the fix lacks.
    pub outside_scope: Vec<String>,
    /// Whether no model may be given it.
    #[serde(default)]
    pub is_out_of_reach: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Completed,
    Cancelled,
    Failed(Error),
}
