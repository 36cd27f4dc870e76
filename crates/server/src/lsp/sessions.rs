//! Sessions as an editor sees them, whoever started them.

use std::collections::HashMap;
use std::sync::Arc;

use afterpass_protocol::methods::{CancelSession, GetEvidence, GetSession, Method};
use afterpass_protocol::notifications::{Notification, SessionChanged};
use afterpass_protocol::{Caller, Error, Outcome, Packet, SessionState};
use lsp_types::{MessageType, ProgressToken};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::broadcast::Receiver;
use tokio::sync::broadcast::error::RecvError;
use tower_lsp::jsonrpc::{self, Request};
use tower_service::Service;

use super::editor::Editor;
use super::progress::{Progress, Status};
use super::worktree::Worktree;

/// A progress token is this, a number that makes it unique, a slash and the session's id.
const TOKEN: &str = "afterpass/session/";

/// Follows the sessions of this process, whose notifications the connection forwards already.
pub fn follow_own(editor: &Arc<Editor>) {
    let (follower, notifications) = (Arc::clone(editor), editor.state.notifier.subscribe());
    editor.spawn(async move { follow(&follower, notifications, None).await });
}

/// Returns when the daemon is gone. That of `other` has its notifications forwarded too.
pub async fn follow(
    editor: &Arc<Editor>,
    mut notifications: Receiver<Arc<Value>>,
    other: Option<&Worktree>,
) {
    let mut running = HashMap::new();
    loop {
        let message = match notifications.recv().await {
            Ok(message) => message,
            // An end may be among the lost. Those that still run come back with their next step.
            Err(RecvError::Lagged(_)) => {
                running.clear();
                editor.worktrees().iter().for_each(|it| it.feed.session_may_have_changed());
                editor.session_ends.send_replace(());
                continue;
            }
            Err(RecvError::Closed) => return,
        };
        if let Some(worktree) = other {
            forward(editor, &message, worktree).await;
        }
        let changed = SessionChanged::deserialize(&message["params"]).ok();
        let Some(changed) = changed.filter(|_| message["method"] == SessionChanged::NAME) else {
            continue;
        };
        editor.worktrees().iter().for_each(|worktree| worktree.feed.heard(&changed));
        if changed.state == SessionState::Running {
            let progress = running.entry(changed.session).or_insert_with_key(|id| {
                let token = format!("{TOKEN}{}/{id}", editor.client.next_request_id());
                Progress::begin(editor, "Cleaning up", Some(token))
            });
            changed.activity.inspect(|activity| progress.report(Status::of(activity)));
        } else {
            running.remove(&changed.session);
            editor.session_ends.send_replace(());
            other.inspect(|worktree| worktree.refresh());
        }
    }
}

/// Each daemon counts its own `sequence`, so `worktree` tells them apart.
async fn forward(editor: &Editor, message: &Value, worktree: &Worktree) {
    let (Some(method), Some(params)) = (message["method"].as_str(), message["params"].as_object())
    else {
        return;
    };
    let mut params = params.clone();
    params.insert("worktree".into(), json!(worktree.root()));
    let notification = Request::build(method.to_owned()).params(params).finish();
    // It fails only when the client has left.
    editor.client.clone().call(notification).await.ok();
}

pub fn cancel(editor: &Arc<Editor>, token: ProgressToken) {
    let ProgressToken::String(token) = token else { return };
    let Some((_, id)) = token.strip_prefix(TOKEN).and_then(|rest| rest.split_once('/')) else {
        return;
    };
    let (canceller, id) = (Arc::clone(editor), id.to_owned());
    editor.spawn(async move {
        for worktree in canceller.worktrees() {
            let params = json!({"caller": worktree.caller, "session": id});
            // It is refused by all but the session's own.
            if canceller.call_table(CancelSession::NAME, params).await.is_ok() {
                return;
            }
        }
    });
}

/// Tells how a session ended, since a plain editor has nowhere else to show it.
pub fn announce(editor: &Arc<Editor>, caller: &Caller, id: &Value) {
    let (teller, params) = (Arc::clone(editor), json!({"caller": caller, "session": id}));
    editor.spawn(async move {
        match packet_at_end(&teller, params).await {
            Ok(Packet { error: Some(error), .. }) => teller.tell_error(&error).await,
            Ok(packet) => {
                let kind = if packet.outcome == Outcome::Handoff {
                    MessageType::WARNING
                } else {
                    MessageType::INFO
                };
                teller.tell(kind, &outcome(&packet)).await;
            }
            Err(failure) => {
                let error = failure.data.and_then(|data| serde_json::from_value(data).ok());
                teller.tell_error(&error.unwrap_or_else(|| Error::internal(failure.message))).await;
            }
        }
    });
}

async fn packet_at_end(editor: &Arc<Editor>, params: Value) -> jsonrpc::Result<Packet> {
    let mut ends = editor.session_ends.subscribe();
    while editor.call_table(GetSession::NAME, params.clone()).await?["state"]
        == json!(SessionState::Running)
    {
        ends.changed().await.ok();
    }
    let packet = editor.call_table(GetEvidence::NAME, params).await?;
    serde_json::from_value(packet).map_err(|_| jsonrpc::Error::internal_error())
}

fn outcome(packet: &Packet) -> String {
    let (id, fixed, open) = (&packet.session, packet.fixed.len(), packet.report.findings.len());
    let reason = packet.stop_reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    match packet.outcome {
        Outcome::NothingToDo => format!("session {id} found nothing to do."),
        Outcome::NeedsApproval => format!(
            "session {id} needs your approval: {fixed} fixed and verified, {open} open. \
             `afterpass show {id}` prints the patch, and `afterpass apply {id}` writes it."
        ),
        Outcome::Handoff => format!(
            "session {id} needs you{reason}: {fixed} fixed in its patch, {open} open. \
             `afterpass show {id}` says why."
        ),
    }
}
