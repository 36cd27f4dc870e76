//! Answers as text. Whatever came from the repository passes through an escape for its format.

mod brief;
pub mod calibration;
pub mod conventions;
pub mod diff;
mod doctor;
pub mod forges;
pub mod html;
pub mod lists;
mod markdown;
mod next;
mod palette;
mod recording;
mod references;
mod replay;
mod runs;
mod sarif;
mod screen;
mod set_up;
mod snippet;
pub mod stats;

use afterpass_protocol::{Error, SCHEMA_VERSION};
pub use afterpass_wording::{Origin, View, count, review};
use afterpass_wording::{attempts, cut, escape, evidence, facts, kind, verdict};

pub use self::brief::brief;
pub use self::doctor::checkup;
pub use self::escape::{json, markdown_text, no_workflow_commands, plain};
pub use self::markdown::{line_comment, markdown, markdown_within};
pub use self::palette::Palette;
pub use self::recording::recording;
pub use self::references::{references, renamed};
pub use self::replay::replayed;
pub use self::runs::runs;
pub use self::sarif::sarif;
pub use self::screen::{finding, screen};
pub use self::set_up::set_up;

pub fn error(error: &Error, palette: Palette) -> String {
    let (cause, remedy) = (escape::plain_lines(&error.cause), escape::plain_lines(&error.remedy));
    format!("{} {}\n{}\n", palette.bad("error:"), cause.trim_end(), remedy.trim_end())
}

pub fn json_error(error: &Error) -> String {
    json(&serde_json::json!({"schemaVersion": SCHEMA_VERSION, "error": error}))
}
