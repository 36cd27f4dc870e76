//! A report in sentences, which the terminal, pages, comments and editors all share.
//!
//! It never knows a layout. Its sentences are not yet escaped; `escape` does that for each format.

pub mod api;
pub mod attempts;
pub mod conventions;
pub mod escape;
pub mod evidence;
pub mod facts;
mod impact;
pub mod review;
pub mod stops;
pub mod verdict;

use afterpass_protocol::methods::Verify;
use afterpass_protocol::{
    ChangeSpec, FailOn, Finding, Gated, Packet, Report, Review, Reviewed, Severity, Source,
};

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
    pub fn shown_and_folded(&self) -> (Vec<&'a Finding>, Vec<&'a Finding>) {
        let is_shown = |it: &&Finding| it.severity > Severity::Low || self.fail_on == FailOn::Low;
        self.report.findings.iter().partition(is_shown)
    }

    /// Why the finding's fix is not in the patch.
    pub fn discarded(&self, finding: &Finding) -> Option<&'a str> {
        let discarded = self.packet()?.discarded.iter().find(|it| it.finding == finding.id)?;
        Some(&discarded.reason)
    }
}

/// Its rule; for a reviewer's, also its category and whether it is advice.
pub fn kind(finding: &Finding) -> String {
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
pub fn cut(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
