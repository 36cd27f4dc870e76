//! Why a session ended in a handoff.

use std::time::Duration;

use afterpass_protocol::{Packet, StopReason};

use super::escape::shell_word;

pub fn stops(packet: &Packet) -> Vec<String> {
    let explain = |reason: &StopReason| {
        let details = packet.stops.iter().filter(|stop| stop.reason == *reason);
        let details = Vec::from_iter(details.take(3).map(|stop| &*stop.detail)).join(" ");
        let why = match reason {
            StopReason::Scope if packet.suggested_scope.is_empty() && details.is_empty() => {
                "what is open lies in files that a model may not see or edit".to_owned()
            }
            StopReason::Scope if !packet.suggested_scope.is_empty() => {
                let more =
                    if details.is_empty() { "more".into() } else { format!("{details} More") };
                format!("{more} can be fixed with `{}`", scope_flags(packet))
            }
            _ if !details.is_empty() => details,
            StopReason::Interrupted => match &packet.error {
                Some(error) => format!("{}. {}", error.cause, error.remedy),
                None => "its process ended first; `afterpass resume` continues it".to_owned(),
            },
            StopReason::Cancelled => "`afterpass resume` continues it".to_owned(),
            StopReason::FlakyTest => "a test both failed and passed on the same files".to_owned(),
            StopReason::TimeBudget => {
                let limit =
                    Duration::try_from_secs_f64(packet.settings.budget.seconds.unwrap_or(0.0));
                format!(
                    "{} was not enough; `--time-budget` raises it, up to any time \
                 in afterpass.toml",
                    humantime::format_duration(Duration::from_millis(
                        limit.unwrap_or_default().as_millis() as u64
                    )),
                )
            }
            StopReason::TestsFailed => {
                "the change fails tests, with or without the fixes".to_owned()
            }
            StopReason::Migration => "a person must approve a database migration".to_owned(),
            StopReason::PublicContract => {
                "a person must decide whether a public contract may change".to_owned()
            }
            StopReason::NoModel => "what is open needs a person or a coding agent".to_owned(),
            StopReason::Unverified => "no test could run".to_owned(),
            other => return other.to_string(),
        };
        format!("{reason}: {why}")
    };
    packet.stop_reasons.iter().map(explain).collect()
}

pub fn scope_flags(packet: &Packet) -> String {
    let flags = packet.suggested_scope.iter().map(|glob| format!("--scope {}", shell_word(glob)));
    Vec::from_iter(flags).join(" ")
}
