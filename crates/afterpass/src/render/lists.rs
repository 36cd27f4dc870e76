//! The text of the commands that report no findings.

use afterpass_protocol::methods::{Decided, SessionList};
use afterpass_protocol::{
    Decision, Dismissal, RuleDescription, SessionState, SessionSummary, StopReason,
};
use unicode_width::UnicodeWidthStr;

use super::escape::plain;
use super::{Palette, count};

pub fn sessions(list: &SessionList, all_worktrees: bool, palette: Palette) -> String {
    let rows = list.sessions.iter().map(|it| {
        let outcome = match (it.outcome, it.stop_reason) {
            (Some(outcome), Some(reason)) => format!("{outcome} ({reason})"),
            (outcome, _) => outcome.map(|outcome| outcome.to_string()).unwrap_or_default(),
        };
        let last =
            if all_worktrees { it.worktree.display().to_string() } else { it.base_name.clone() };
        let (open, fixed) = (it.open.to_string(), it.fixed.to_string());
        [
            it.session.clone(),
            it.started_at.clone(),
            it.state.to_string(),
            outcome,
            open,
            fixed,
            last,
        ]
    });
    let last = if all_worktrees { "Worktree" } else { "Base" };
    let mut text =
        table(["Session", "Started", "State", "Outcome", "Open", "Fixed", last], rows, palette);
    if list.sessions.is_empty() {
        text = "No sessions to show. `afterpass clean` starts one.\n".to_owned();
    }
    for error in &list.unreadable {
        text += &format!(
            "\n{} {}\n{}\n",
            palette.bad("Unreadable:"),
            plain(&error.cause),
            plain(&error.remedy)
        );
    }
    text
}

pub fn cancelled(summary: &SessionSummary, palette: Palette) -> String {
    let id = &summary.session;
    if summary.stop_reason == Some(StopReason::Cancelled) {
        format!("{} session {id}.\n\nafterpass resume {id}\n", palette.good("Cancelled"))
    } else {
        format!("Nothing to cancel: session {id} has already ended.\n")
    }
}

pub fn decided(decided: &Decided, palette: Palette) -> String {
    let (id, files) = (&decided.session, count(decided.written.len(), "file"));
    let (heading, next) = match (decided.decision, decided.state) {
        (Decision::Reject, _) => {
            return format!("{} session {id}. No file was touched.\n", palette.good("Rejected"));
        }
        (Decision::Apply, SessionState::Applied) => ("Applied", "undo"),
        (Decision::Apply, _) => return format!("Nothing to apply: session {id} has no patch.\n"),
        (Decision::Undo, _) => ("Undid", "apply"),
    };
    let mut text = format!("{} session {id}: {files} written\n", palette.good(heading));
    for file in &decided.written {
        let merged = if decided.merged.contains(file) { " (merged with your edits)" } else { "" };
        text += &format!("  {}{merged}\n", plain(file));
    }
    text.extend(decided.notes.iter().map(|note| plain(note) + "\n"));
    text + &format!("\nafterpass {next} {id}\n")
}

pub fn dismissed(dismissal: &Dismissal) -> String {
    let undo = format!("afterpass dismiss --undo {}", plain(&dismissal.id));
    let shared = if dismissal.shared {
        "Commit .afterpass/ to share it. The gate heeds it once it is on the base.\n"
    } else {
        ""
    };
    format!("Dismissed {}\n  {}\n{shared}\n{undo}\n", name(dismissal), plain(&dismissal.claim))
}

pub fn restored(dismissal: &Dismissal) -> String {
    format!("No longer dismissed: {}\n", name(dismissal))
}

fn name(Dismissal { id, rule, file, .. }: &Dismissal) -> String {
    plain(&format!("{id}, {rule} in {file}"))
}

pub fn dismissals(dismissals: &[Dismissal], palette: Palette) -> String {
    if dismissals.is_empty() {
        return "No finding is dismissed in this repository.\n".to_owned();
    }
    let rows = dismissals.iter().cloned();
    let whom = |shared| if shared { "team" } else { "you" }.to_owned();
    let rows = rows
        .map(|it| [it.id, it.at, whom(it.shared), it.rule, it.file, it.reason.unwrap_or_default()]);
    table(["Finding", "Dismissed", "For", "Rule", "File", "Reason"], rows, palette)
}

pub fn rules(rules: &[RuleDescription], palette: Palette) -> String {
    let rows = rules.iter().cloned();
    let rows =
        rows.map(|it| [it.name, it.category.to_string(), it.severity.to_string(), it.summary]);
    table(["Rule", "Category", "Severity", "Finds"], rows, palette) + "\nafterpass explain RULE\n"
}

pub fn rule_pages(rules: &[RuleDescription], palette: Palette) -> String {
    let page = |rule: &RuleDescription| {
        let (name, severity) =
            (palette.strong(&rule.name), palette.severity(rule.severity, rule.severity));
        format!(
            "{name}  {}  {severity}\n\n{}\n\n{}\n",
            rule.category,
            rule.summary,
            rule.explanation.trim()
        )
    };
    rules.iter().map(page).collect()
}

pub(super) fn table<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    palette: Palette,
) -> String {
    let mut cells = vec![heading.map(str::to_owned)];
    cells.extend(rows.map(|row| row.map(|cell| plain(&cell))));
    let widths: [usize; N] =
        std::array::from_fn(|n| cells.iter().map(|row| row[n].width()).max().unwrap_or(0));
    let lines = cells.iter().enumerate().map(|(number, row)| {
        let padded = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.width())));
        let line = String::from_iter(padded);
        if number == 0 {
            palette.strong(line.trim_end()) + "\n"
        } else {
            format!("{}\n", line.trim_end())
        }
    });
    lines.collect()
}
