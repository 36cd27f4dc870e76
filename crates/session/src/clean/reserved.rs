//! What is a person's to decide, and so is not edited.

use afterpass_protocol::{Category, Finding, TextEdit};

use crate::fixer::Refusal;

/// Refuses a fix that would edit a migration, or the lines of a broken contract.
pub fn refusal(fixable: &Finding, findings: &[Finding]) -> Option<Refusal> {
    let reason = |edit: &TextEdit, reserved: &Finding| {
        // An edit that ends where a line starts leaves that line alone.
        let last_line =
            edit.line.max(edit.end_line.saturating_sub(u32::from(edit.end_column == 1)));
        let overlaps = edit.line <= reserved.end_line && reserved.line <= last_line;
        match reserved.category {
            _ if edit.file != reserved.file => None,
            Category::Migration => Some(format!("{} is a database migration.", edit.file)),
            Category::ContractChange if overlaps => {
                Some(format!("{}:{} changes a public contract.", edit.file, reserved.line))
            }
            _ => None,
        }
    };
    let mut edits = fixable.fix.iter().flat_map(|fix| &fix.edits);
    edits.find_map(|edit| findings.iter().find_map(|it| reason(edit, it))).map(Refusal::because)
}
