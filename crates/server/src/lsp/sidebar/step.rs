//! What a person can do from a plugin, and what the plugin has to ask them first.

use std::path::{Path, PathBuf};

use afterpass_protocol::{Action, ActionKind, Input, InputKind};
use serde::{Deserialize, Serialize};

/// Each names the session, the command or the finding that the person saw.
#[derive(Clone, Serialize, Deserialize)]
pub enum Step {
    /// With the only lines that it may edit.
    Start(Option<String>),
    Cancel(String),
    Resume(String),
    Answer(String, Option<String>),
    /// Of one file, or of all.
    Diff(String, Option<String>),
    Approve {
        session: String,
        is_tested: bool,
    },
    Reject(String),
    Undo(String),
    Command {
        session: String,
        number: u32,
        is_allowed: bool,
    },
    Fix(String),
    Dismiss(String),
    Confirm(String),
    AddPaths,
    AddLines(String),
    /// An entry that was excluded.
    Include(String),
    Remove(String),
}

/// An action's token.
#[derive(Serialize, Deserialize)]
pub(super) struct Token(pub PathBuf, pub Step);

impl Step {
    pub fn action(self, root: &Path) -> Action {
        use ActionKind as Kind;
        let (kind, title) = match &self {
            Self::Start(_) => (Kind::Start, "Clean up the change"),
            Self::Cancel(_) => (Kind::Cancel, "Cancel"),
            Self::Resume(_) => (Kind::Resume, "Resume"),
            Self::Answer(..) => (Kind::Answer, "Answer and resume"),
            Self::Diff(..) => (Kind::Diff, "Show the patch"),
            Self::Approve { .. } => (Kind::Approve, "Approve and apply"),
            Self::Reject(_) => (Kind::Reject, "Reject"),
            Self::Undo(_) => (Kind::Undo, "Undo the patch"),
            Self::Command { is_allowed: true, .. } => (Kind::Allow, "Allow"),
            Self::Command { .. } => (Kind::Deny, "Deny"),
            Self::Fix(_) => (Kind::Fix, "Apply the fix"),
            Self::Dismiss(_) => (Kind::Dismiss, "Dismiss"),
            Self::Confirm(_) => (Kind::Confirm, "Confirm as real"),
            Self::AddPaths => (Kind::AddToScope, "Add a file or folder"),
            Self::AddLines(_) | Self::Include(_) => (Kind::AddToScope, "Add to the scope"),
            Self::Remove(_) => (Kind::RemoveFromScope, "Remove from the scope"),
        };
        let ask = |kind, prompt: &str| {
            Some(Input { kind, prompt: prompt.to_owned(), options: Vec::new() })
        };
        let input = match &self {
            Self::Dismiss(_) => ask(InputKind::Text, "Why is this no problem?"),
            Self::Answer(_, None) => ask(InputKind::Text, "Your answer"),
            Self::AddPaths => ask(InputKind::Paths, "Add to the edit scope"),
            _ => None,
        };
        let confirmation = match &self {
            Self::Approve { is_tested: false, .. } => {
                Some("No test has run on this patch. Apply it anyway?")
            }
            Self::Reject(_) => Some("Reject this patch for good?"),
            _ => None,
        };
        let saves = matches!(
            kind,
            Kind::Start | Kind::Resume | Kind::Answer | Kind::Approve | Kind::Undo | Kind::Dismiss
        ) || matches!(self, Self::AddLines(_));
        let token = serde_json::json!(Token(root.to_owned(), self)).to_string();
        Action {
            kind,
            title: title.to_owned(),
            token,
            input,
            confirmation: confirmation.map(str::to_owned),
            saves,
        }
    }
}
