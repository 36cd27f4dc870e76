//! What the project's own tools say about a change, as findings.

use std::collections::BTreeSet;

use afterpass_checks::Observation;
use afterpass_protocol::{Finding, Fix, Related, Result, Revision, Safety, Silenced};
use afterpass_verify::{Diagnostic, Unformatted, Verifier};
use afterpass_workspace::Change;

use crate::project::Subject;
use crate::{Work, causes};

pub const FORMATTING: &str = "formatting";

#[derive(Default)]
pub struct Inspected {
    pub findings: Vec<Finding>,
    pub silenced: Vec<Silenced>,
    pub not_verified: Vec<String>,
    /// The runs that gave no result.
    pub failed: BTreeSet<String>,
    pub worked: BTreeSet<String>,
    pub out_of_time: bool,
    /// The diagnostics of each cause. A finding quotes the first.
    causes: Vec<Vec<Diagnostic>>,
}

impl Subject {
    /// `change` is the subject's own, or the same with a candidate as its head.
    pub fn inspect(
        &self,
        verifier: &mut Verifier,
        change: &Change,
        revision: Revision,
        work: Work,
    ) -> Result<Inspected> {
        self.as_findings(change, verifier.inspect(change, revision)?, work)
    }

    /// `seen` is about the head of `change`.
    pub fn as_findings(
        &self,
        change: &Change,
        seen: afterpass_verify::Inspected,
        work: Work,
    ) -> Result<Inspected> {
        let causes = causes::grouped(seen.new);
        let reported = causes.iter().map(|cause| reported(cause));
        let observations = reported.chain(seen.unformatted.into_iter().map(unformatted)).collect();
        let (findings, silenced) = self.admit(change, observations, work)?;
        let afterpass_verify::Inspected { not_verified, failed, worked, out_of_time, .. } = seen;
        Ok(Inspected { findings, silenced, not_verified, failed, worked, out_of_time, causes })
    }
}

impl Inspected {
    /// Empty for a finding on formatting.
    pub fn diagnostics_of(&self, finding: &Finding) -> &[Diagnostic] {
        let is_it = |it: &Diagnostic| {
            (&it.file, it.line) == (&finding.file, finding.line) && claim(it) == finding.claim
        };
        self.causes.iter().find(|cause| is_it(&cause[0])).map_or(&[], Vec::as_slice)
    }
}

fn claim(diagnostic: &Diagnostic) -> String {
    let Diagnostic { tool, code, message, .. } = diagnostic;
    if code.is_empty() { format!("{tool}: {message}") } else { format!("{tool} {code}: {message}") }
}

/// `cause` is not empty.
fn reported(cause: &[Diagnostic]) -> Observation {
    let (first, others) = (&cause[0], &cause[1..]);
    let Diagnostic { tool, code, quote, .. } = first;
    let advice = cause.iter().find_map(|it| it.help.as_ref());
    let place = |it: &Diagnostic| Related { file: it.file.clone(), line: it.line, note: claim(it) };
    Observation {
        rule: "inspection",
        file: first.file.clone(),
        line: first.line,
        column: (first.column > 1 || first.end.is_some()).then_some(first.column),
        end: first.end,
        severity: cause.iter().map(|it| it.severity).max(),
        category: None,
        identity: format!("{tool} {code} {} {quote}", first.gist()),
        claim: claim(first),
        evidence: format!("{tool} reports this with the change, and not without it."),
        remedy: advice.map_or_else(
            || format!("Change the code so that {tool} accepts it."),
            |it| sentence(it),
        ),
        related: others.iter().map(place).collect(),
        fix: None,
    }
}

fn sentence(advice: &str) -> String {
    let mut letters = advice.chars();
    let start: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
    let is_closed = advice.ends_with(['.', '?']) || advice.contains("://");
    format!("{start}{}{}", letters.as_str(), if is_closed { "" } else { "." })
}

fn unformatted(Unformatted { tool, edits, widens }: Unformatted) -> Observation {
    let (first, others) = (&edits[0], &edits[1..]);
    let place = |line| Related { file: first.file.clone(), line, note: "not formatted".to_owned() };
    let wanted = match first.new_text.trim() {
        "" => "It wants another number of blank lines here.".to_owned(),
        text => format!("It would write: {}", text.lines().next().unwrap_or_default()),
    };
    let (claim, remedy, safety) = if widens {
        let claim = format!("With this change, {tool} would also rewrite lines around it.");
        (claim, format!("Run {tool} on the file."), Safety::Suggested)
    } else {
        let claim = format!("{tool} would format the changed lines of this file otherwise.");
        (claim, "`afterpass clean` formats just those lines.".to_owned(), Safety::Safe)
    };
    Observation {
        rule: FORMATTING,
        file: first.file.clone(),
        line: first.line,
        identity: safety.to_string(),
        claim,
        evidence: wanted,
        remedy,
        related: others.iter().map(|edit| place(edit.line)).collect(),
        fix: Some(Fix::new(edits, safety)),
        ..Observation::default()
    }
}
