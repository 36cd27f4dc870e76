//! The first line of a report and its last, in words that every format shares.

use afterpass_protocol::{
    ChangeSpec, Outcome, Packet, Safety, SessionState, StopReason, VerificationStatus,
};

use super::escape::shell_word;
use super::{Origin, View, count};

pub struct Verdict {
    pub words: &'static str,
    pub detail: String,
    pub is_good: bool,
}

pub fn verdict(view: &View) -> Verdict {
    let report = view.report;
    let (words, detail, is_good) = match (view.origin, &report.verification) {
        (Origin::Clean(packet) | Origin::Show(packet), _) => return session_verdict(view, packet),
        (_, Some(verification)) => {
            let failures = verification.new_failures.len();
            match verification.status {
                VerificationStatus::Passed => ("Tests pass", String::new(), true),
                VerificationStatus::Failed if failures == 0 => ("Tests fail", String::new(), false),
                VerificationStatus::Failed => ("Tests fail", count(failures, "new failure"), false),
                VerificationStatus::Flaky => ("Needs you", "a test is flaky".into(), false),
                VerificationStatus::NotRun => ("Needs you", "no test ran".into(), false),
            }
        }
        _ if report.change.files.is_empty() => {
            ("Nothing to check", "the change is empty".into(), true)
        }
        _ if report.findings.is_empty() => ("No findings", String::new(), true),
        _ if view.blocking() == 0 => ("Nothing that blocks", open(view).unwrap_or_default(), true),
        _ => ("Needs you", open(view).unwrap_or_default(), false),
    };
    Verdict { words, detail, is_good }
}

fn open(view: &View) -> Option<String> {
    let (shown, folded) = view.shown_and_folded();
    match (shown.len(), folded.len()) {
        (0, 0) => None,
        (0, low) => Some(count(low, "low finding")),
        (shown, _) => Some(count(shown, "finding")),
    }
}

fn session_verdict(view: &View, packet: &Packet) -> Verdict {
    let status = packet.report.verification.as_ref().map(|verification| verification.status);
    let passed = status == Some(VerificationStatus::Passed);
    let mut parts = Vec::new();
    parts.extend(packet.stop_reasons.iter().filter_map(|reason| match reason {
        StopReason::Interrupted | StopReason::Cancelled => Some(reason.to_string()),
        StopReason::TimeBudget => Some("out of time".into()),
        StopReason::FlakyTest => Some("a test is flaky".into()),
        StopReason::TestsFailed => Some("the change fails tests".into()),
        StopReason::Unverified => Some("no test ran".into()),
        _ => None,
    }));
    parts.extend(open(view).map(|open| format!("{open} open")));
    if !packet.fixed.is_empty() {
        let proof = if passed { " and verified" } else { "" };
        parts.push(format!("{} fixed{proof}", packet.fixed.len()));
    }
    if packet.report.change.files.is_empty() {
        parts.push("the change is empty".into());
    } else if parts.is_empty() && passed {
        parts.push("no findings, and the tests pass".into());
    }
    let words = match (packet.state, packet.outcome) {
        (SessionState::Running, _) => "Still running",
        (SessionState::Applied, _) => "Applied",
        (SessionState::Rejected, _) => "Rejected",
        (_, Outcome::NothingToDo) => "Nothing to do",
        (_, Outcome::NeedsApproval) => "Ready for your approval",
        (_, Outcome::Handoff) => "Needs you",
    };
    Verdict { words, detail: parts.join(", "), is_good: packet.outcome != Outcome::Handoff }
}

impl Verdict {
    /// What follows `words`.
    pub fn rest(&self) -> String {
        if self.detail.is_empty() { String::new() } else { format!(": {}", self.detail) }
    }
}

/// As in "4 files +80 -26 against main".
pub fn extent(view: &View) -> String {
    let change = &view.report.change;
    let files = count(change.files.len(), "file");
    format!(
        "{files} +{} -{} against {}",
        change.lines_added, change.lines_removed, change.base_name
    )
}

pub fn next_commands(view: &View) -> Vec<String> {
    let first = view.shown_and_folded().0.first().map(|finding| &finding.id);
    let mut commands = Vec::new();
    match view.origin {
        Origin::Verify => {}
        Origin::Check(change) => {
            let flags = change_flags(change);
            if safe_fixes(view) > 0 {
                commands.push(format!("clean{flags}"));
            }
            if let Some(id) = first {
                commands.extend([
                    format!("check{flags} --format brief"),
                    format!("dismiss {id}{flags}"),
                ]);
            }
        }
        Origin::Clean(packet) | Origin::Show(packet) => {
            // The session that `clean` has just ended is the latest, and needs no id.
            let is_shown = matches!(view.origin, Origin::Show(_));
            let id = if is_shown { format!(" {}", packet.session) } else { String::new() };
            let consent = if packet.patch_tested { "" } else { " --unverified" };
            match packet.state {
                SessionState::Applied => commands.push(format!("undo{id}")),
                SessionState::Finished | SessionState::Undone if !packet.patch.is_empty() => {
                    commands.push(format!("apply{id}{consent}"));
                    if first.is_none() {
                        commands.extend((!is_shown).then(|| "show".to_owned()));
                        commands.push(format!("reject{id}"));
                    }
                }
                _ => {}
            }
            if first.is_some() || packet.stop_reasons.contains(&StopReason::TestsFailed) {
                commands.push(format!("show{id} --format brief"));
            }
            commands.extend(first.map(|id| format!("dismiss {id}")));
        }
    }
    commands.iter().map(|command| format!("afterpass {command}")).collect()
}

pub fn safe_fixes(view: &View) -> usize {
    let fixes = view.report.findings.iter().filter_map(|finding| finding.fix.as_ref());
    fixes.filter(|fix| fix.safety == Safety::Safe).count()
}

/// With a space before them, or nothing.
pub fn change_flags(change: &ChangeSpec) -> String {
    match change {
        ChangeSpec::Auto => String::new(),
        ChangeSpec::Base { revision } => format!(" --base {}", shell_word(revision)),
        ChangeSpec::Staged => " --staged".into(),
        ChangeSpec::Commit { revision } => format!(" --commit {}", shell_word(revision)),
        ChangeSpec::All => " --all".into(),
    }
}
