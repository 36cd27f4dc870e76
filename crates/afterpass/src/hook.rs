//! The stop hook: each coding agent's JSON in, and its own way of being sent back out.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use afterpass_protocol::{
    AgentStopped, ChangeSpec, CodingAgent, Error, ErrorKind, FailOn, Report, Result, StopVerdict,
};
use afterpass_server::Client;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::render::{self, Origin, View, count};
use crate::terminal;

const LISTED_FINDINGS: usize = 20;
/// Claude Code cuts a hook's output at 10,000 characters.
const BRIEF_BYTES: usize = 9_000;

/// The keys of all three in one, since Cursor also runs Claude Code's hooks.
#[derive(Deserialize)]
struct Event {
    session_id: Option<String>,
    conversation_id: Option<String>,
    cwd: Option<PathBuf>,
    workspace_roots: Option<Vec<PathBuf>>,
    stop_hook_active: Option<bool>,
    loop_count: Option<u64>,
    status: Option<String>,
}

enum Reply {
    Nothing,
    SendBack(String),
    TellUser(String),
}

/// Cannot fail: to an agent, our usual exit status for that means "go back to work".
pub async fn stop(agent: CodingAgent, fail_on: FailOn, folder: Option<&Path>, no_daemon: bool) {
    let reply = ask(agent, fail_on, folder, no_daemon).await.unwrap_or_else(|error| {
        let Error { cause, remedy, .. } = error;
        Reply::TellUser(format!("Afterpass could not check this change: {cause}. {remedy}"))
    });
    if let Reply::TellUser(message) = &reply {
        terminal::tell(&format!("{}\n", render::plain(message)));
    }
    let output = match (agent, reply) {
        (_, Reply::Nothing) | (CodingAgent::Cursor, Reply::TellUser(_)) => json!({}),
        (CodingAgent::Cursor, Reply::SendBack(brief)) => json!({"followup_message": brief}),
        (_, Reply::SendBack(brief)) => json!({"decision": "block", "reason": brief}),
        (_, Reply::TellUser(message)) => json!({"systemMessage": render::plain(&message)}),
    };
    // An agent that hears nothing stops.
    terminal::print(&format!("{output}\n")).ok();
}

async fn ask(
    agent: CodingAgent,
    fail_on: FailOn,
    folder: Option<&Path>,
    no_daemon: bool,
) -> Result<Reply> {
    let event = read_event()?;
    if event.status.as_ref().is_some_and(|status| status != "completed") {
        return Ok(Reply::Nothing);
    }
    let caller = terminal::caller(folder.or(event.folder()))?;
    let conversation = event.conversation_id.or(event.session_id);
    let conversation = conversation.ok_or_else(|| bad_event(&"it names no conversation"))?;
    // Unless it says that the turn is new, the count goes on.
    let continued = event.loop_count.map(|it| it > 0).or(event.stop_hook_active).unwrap_or(true);

    let client = Client::attach(&caller, no_daemon).await?;
    let answer =
        client.call(AgentStopped { caller, agent, conversation, continued, fail_on }).await;
    client.close().await;
    let answer = answer?;
    let Some(mut report) = answer.report else { return Ok(Reply::Nothing) };
    report.findings.retain(|finding| fail_on.is_reached_by(finding.severity));
    Ok(match answer.verdict {
        StopVerdict::Stop => Reply::Nothing,
        StopVerdict::SendBack => Reply::SendBack(brief(report, fail_on)),
        StopVerdict::GiveUp => Reply::TellUser(format!(
            "Afterpass: {} still open; `afterpass check` has the details.",
            count(report.findings.len(), "finding")
        )),
    })
}

/// With as many of the worst findings as fit.
fn brief(mut report: Report, fail_on: FailOn) -> String {
    let open = report.findings.len();
    report.findings.truncate(LISTED_FINDINGS);
    loop {
        let origin = Origin::Check(&ChangeSpec::Auto);
        let mut text = render::brief(&View { report: &report, origin, fail_on });
        let left_out = open - report.findings.len();
        if text.len() > BRIEF_BYTES && report.findings.len() > 1 {
            report.findings.pop();
            continue;
        }
        if left_out > 0 || text.len() > BRIEF_BYTES {
            text.truncate(text.floor_char_boundary(BRIEF_BYTES));
            let all = count(open, "finding");
            text +=
                &format!("\nThis is cut short: `afterpass check --format brief` has all {all}.\n");
        }
        return format!("Afterpass checked your change.\n\n{text}");
    }
}

impl Event {
    /// `None` is where the hook was started, which is right if that is one of the workspace's.
    fn folder(&self) -> Option<&Path> {
        let roots = self.workspace_roots.as_deref().unwrap_or_default();
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let is_here = roots.iter().flat_map(|it| it.canonicalize()).any(|it| here.starts_with(it));
        let cwd = self.cwd.as_ref().filter(|cwd| !cwd.as_os_str().is_empty());
        cwd.or(roots.first().filter(|_| !is_here)).map(PathBuf::as_path)
    }
}

fn read_event() -> Result<Event> {
    if io::stdin().is_terminal() {
        return Err(bad_event(&"it is a terminal"));
    }
    let text = io::read_to_string(io::stdin()).map_err(|error| bad_event(&error))?;
    let event: serde_json::Map<String, Value> =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|it| bad_event(&it))?;
    serde_json::from_value(event.into()).map_err(|error| bad_event(&error))
}

fn bad_event(why: &dyn std::fmt::Display) -> Error {
    let remedy = "Let a coding agent run this command; `afterpass init --hook AGENT` sets that up.";
    Error::new(ErrorKind::Usage, format!("standard input holds no stop event ({why})"), remedy)
}
