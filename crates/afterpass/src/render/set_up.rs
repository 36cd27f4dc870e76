//! What `init` wrote, and what it leaves to the user.

use afterpass_protocol::{SetUp, SetUpAction};

use super::plain;

pub fn set_up(set_up: &SetUp) -> String {
    let width = set_up.files.iter().map(|it| it.file.len()).max().unwrap_or(0);
    let mut text = String::new();
    for file in &set_up.files {
        let action = match file.action {
            SetUpAction::Created => "Created",
            SetUpAction::Updated => "Updated",
            SetUpAction::Kept => "Kept",
        };
        let link = file.linked_to.iter().map(|target| format!(" (a link to {})", plain(target)));
        let link = String::from_iter(link);
        text += &format!("{action:7}  {:width$}  {}{link}\n", file.file, file.holds);
    }
    if !set_up.steps.is_empty() {
        text += "\nLeft for you:\n";
        text.extend(set_up.steps.iter().map(|step| format!("- {step}\n")));
    } else if set_up.files.len() == 1 {
        text += "\nFor a coding agent, add --mcp AGENT or --hook AGENT: claude, codex or cursor.\n";
    }
    text
}
