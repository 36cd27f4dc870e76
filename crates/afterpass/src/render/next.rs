//! The commands that a report's reader is likely to want next.

use afterpass_protocol::methods::Verify;
use afterpass_protocol::{
    CalibrationState, ChangeSpec, GateRoute, SessionState, StopReason, VerificationStatus,
};

use super::attempts::question;
use super::escape::shell_word;
use super::evidence::runs::is_narrowed;
use super::verdict::{is_stale, safe_fixes};
use super::{Origin, View};

pub fn next_commands(view: &View) -> Vec<String> {
    let first = view.shown_and_folded().0.first().map(|finding| &finding.id);
    let mut commands = Vec::new();
    match view.origin {
        Origin::Verify(request) => {
            let (flags, verification) = (verify_flags(request), view.report.verification.as_ref());
            let status = verification.map(|it| it.status);
            let has_failed =
                matches!(status, Some(VerificationStatus::Failed | VerificationStatus::Flaky));
            if has_failed || first.is_some() {
                commands.push(format!("verify{flags} --format brief"));
                commands.extend(
                    first.map(|id| format!("dismiss {id}{}", change_flags(&request.change))),
                );
            } else if verification.is_some_and(is_narrowed) {
                let whole = Verify { affected: false, ..request.clone() };
                commands.push(format!("verify{}", verify_flags(&whole)));
            } else if status == Some(VerificationStatus::NotRun) {
                commands.push("runs".to_owned());
            } else if !request.prove && !view.report.change.files.is_empty() {
                commands.push(format!("verify{flags} --prove"));
            }
        }
        Origin::Review(reviewed, change) => {
            let flags = change_flags(change);
            commands.extend(
                first
                    .iter()
                    .flat_map(|id| ["confirm", "dismiss"].map(|it| format!("{it} {id}{flags}"))),
            );
            commands.extend(match &reviewed.review.reviewer {
                None => Some("doctor".to_owned()),
                Some(it) => {
                    (it.standing.state != CalibrationState::Valid).then(|| "calibrate".to_owned())
                }
            });
        }
        Origin::Gate(gated) => {
            let id = &gated.reviewed.id;
            match gated.route {
                GateRoute::ReturnToAuthor => commands.push("clean".to_owned()),
                GateRoute::AutoMergeEligible => {}
                _ => commands
                    .extend(["approve", "reject"].map(|it| format!("gate decide {it} {id}"))),
            }
            commands.extend(first.map(|id| format!("dismiss {id} --share")));
        }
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
            commands.extend(is_stale(view).then(|| "clean".to_owned()));
            if packet.state == SessionState::Finished && !question(packet).is_empty() {
                commands.push(format!("resume{id} --answer TEXT"));
            }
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

/// Those that repeat the request, each with a space before it.
pub fn verify_flags(request: &Verify) -> String {
    let runs = request.runs.iter().map(|name| format!(" --run {}", shell_word(name)));
    let switches = [(request.affected, " --affected"), (request.prove, " --prove")];
    let switches = switches.into_iter().filter(|it| it.0).map(|it| it.1.to_owned());
    change_flags(&request.change) + &String::from_iter(runs.chain(switches))
}
