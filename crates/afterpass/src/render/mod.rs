//! Answers as text. Whatever came from the repository passes through an escape for its format.

mod attempts;
mod brief;
pub mod calibration;
pub mod diff;
mod doctor;
mod escape;
mod evidence;
mod facts;
pub mod forges;
pub mod html;
pub mod lists;
mod markdown;
mod next;
mod palette;
mod references;
mod replay;
pub mod review;
mod runs;
mod sarif;
mod screen;
mod set_up;
mod snippet;
pub mod stats;
mod stops;
mod verdict;

use afterpass_protocol::methods::Verify;
use afterpass_protocol::{
    ChangeSpec, Error, FailOn, Finding, Gated, Packet, Report, Review, Reviewed, SCHEMA_VERSION,
    Severity, Source,
};

pub use self::brief::brief;
pub use self::doctor::checkup;
pub use self::escape::{json, markdown_text, no_workflow_commands, plain};
pub use self::markdown::{line_comment, markdown, markdown_within};
pub use self::palette::Palette;
pub use self::references::{references, renamed};
pub use self::replay::replayed;
pub use self::runs::runs;
pub use self::sarif::sarif;
pub use self::screen::{finding, screen};
pub use self::set_up::set_up;

/// A report, and what its reader asked for.
pub struct View<'a> {
    pub report: &'a Report,
    pub origin: Origin<'a>,
    pub fail_on: FailOn,
}

#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Check(&'a ChangeSpec),
    Verify(&'a Verify),
    Clean(&'a Packet),
    Show(&'a Packet),
    Review(&'a Reviewed, &'a ChangeSpec),
    Gate(&'a Gated),
}

impl<'a> View<'a> {
    pub fn packet(&self) -> Option<&'a Packet> {
        match self.origin {
            Origin::Clean(packet) | Origin::Show(packet) => Some(packet),
            _ => None,
        }
    }

    pub fn gate(&self) -> Option<&'a Gated> {
        if let Origin::Gate(gated) = self.origin { Some(gated) } else { None }
    }

    pub fn review(&self) -> Option<&'a Review> {
        match self.origin {
            Origin::Review(reviewed, _) | Origin::Gate(Gated { reviewed, .. }) => {
                Some(&reviewed.review)
            }
            _ => self.packet()?.review.as_ref(),
        }
    }

    /// How many findings reach the threshold.
    pub fn blocking(&self) -> usize {
        self.report.findings.iter().filter(|it| it.blocks(self.fail_on)).count()
    }

    /// The findings to spell out, and those to fold into a count.
    fn shown_and_folded(&self) -> (Vec<&'a Finding>, Vec<&'a Finding>) {
        let is_shown = |it: &&Finding| it.severity > Severity::Low || self.fail_on == FailOn::Low;
        self.report.findings.iter().partition(is_shown)
    }

    /// Why the finding's fix is not in the patch.
    fn discarded(&self, finding: &Finding) -> Option<&'a str> {
        let discarded = self.packet()?.discarded.iter().find(|it| it.finding == finding.id)?;
        Some(&discarded.reason)
    }
}

pub fn error(error: &Error, palette: Palette) -> String {
    let (cause, remedy) = (escape::plain_lines(&error.cause), escape::plain_lines(&error.remedy));
    format!("{} {}\n{}\n", palette.bad("error:"), cause.trim_end(), remedy.trim_end())
}

pub fn json_error(error: &Error) -> String {
    json(&serde_json::json!({"schemaVersion": SCHEMA_VERSION, "error": error}))
}

/// Its rule; for a reviewer's, also its category and whether it is advice.
fn kind(finding: &Finding) -> String {
    match (finding.source, finding.advice) {
        (Source::Reviewer, true) => format!("{} (reviewer's advice)", finding.category),
        (Source::Reviewer, false) => format!("{} (reviewer)", finding.category),
        _ => finding.rule.clone(),
    }
}

/// As in "1 file" and "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// At most so many characters, and an ellipsis for the rest.
fn cut(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
