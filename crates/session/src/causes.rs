//! One finding for each cause, however many tools and rules report it.

use afterpass_protocol::{Finding, Report};
use afterpass_verify::{Diagnostic, Topic};

use crate::inspect::Inspected;

/// Each group keeps the order of `diagnostics`.
pub fn grouped(mut diagnostics: Vec<Diagnostic>) -> Vec<Vec<Diagnostic>> {
    diagnostics.sort_by(|a, b| a.file.cmp(&b.file));
    let mut groups = Vec::new();
    for in_file in diagnostics.chunk_by(|a, b| a.file == b.file) {
        let mut causes: Vec<Vec<Diagnostic>> = in_file.iter().map(|it| vec![it.clone()]).collect();
        // Surest first, since a line may have several problems.
        for is_near in [|a: &Diagnostic, b: &Diagnostic| a.column == b.column, |_: &_, _: &_| true]
        {
            let mut merged: Vec<Vec<Diagnostic>> = Vec::new();
            for cause in causes {
                let is_same = |known: &&mut Vec<Diagnostic>| {
                    let (a, b) = (&known[0], &cause[0]);
                    let shares_tool =
                        known.iter().any(|it| cause.iter().any(|one| one.tool == it.tool));
                    a.is_syntax_error() && b.is_syntax_error()
                        || !shares_tool && is_near(a, b) && are_alike(a, b)
                };
                match merged.iter_mut().find(is_same) {
                    Some(known) => known.extend(cause),
                    None => merged.push(cause),
                }
            }
            causes = merged;
        }
        groups.extend(causes);
    }
    groups
}

fn are_alike(a: &Diagnostic, b: &Diagnostic) -> bool {
    // Type checkers differ on which line of a long call is at fault.
    let overlap = a.line <= b.last_line() && b.line <= a.last_line();
    overlap
        && match (a.topic(), b.topic()) {
            (Some(Topic::Broken), Some(Topic::Broken)) => true,
            (Some(one), Some(other)) => one == other && a.line == b.line,
            _ => a.line == b.line && a.message == b.message,
        }
}

/// Adds the tools' findings to the rules'. One that a rule has made too only adds to that
/// finding's evidence, and is returned with that finding's id.
pub fn merge(report: &mut Report, inspected: &Inspected) -> Vec<(String, Finding)> {
    let (mut added, mut absorbed) = (Vec::new(), Vec::new());
    for finding in &inspected.findings {
        let diagnostic = inspected.diagnostics_of(finding).first();
        let is_topic_of = |rule: &str| {
            topic_of(rule).is_some_and(|it| Some(it) == diagnostic.and_then(Diagnostic::topic))
        };
        let is_twin = |own: &&mut Finding| {
            is_topic_of(&own.rule) && diagnostic.is_some_and(|it| covers(own, it))
        };
        let mut silenced = report
            .silenced
            .iter()
            .filter(|it| (&it.file, it.line) == (&finding.file, finding.line));
        if let Some(own) = report.findings.iter_mut().find(is_twin) {
            own.severity = own.severity.max(finding.severity);
            own.evidence += &format!(" Also {}.", finding.claim.trim_end_matches('.'));
            absorbed.push((own.id.clone(), finding.clone()));
        } else if !silenced.any(|it| is_topic_of(&it.rule)) {
            added.push(finding.clone());
        }
    }
    report.findings.extend(added);
    report.silenced.extend_from_slice(&inspected.silenced);
    report.not_verified.extend_from_slice(&inspected.not_verified);
    absorbed
}

fn topic_of(rule: &str) -> Option<Topic> {
    Some(match rule {
        "unused-import" | "unused-local" | "unused-parameter" | "unused-symbol" => Topic::Unused,
        "debug-output" => Topic::Print,
        "debugger-statement" => Topic::Debugger,
        "swallowed-error" | "discarded-error" => Topic::IgnoredError,
        "commented-out-code" => Topic::CommentedOut,
        "stale-reference"
        | "stale-call"
        | "stale-implementation"
        | "unknown-symbol"
        | "mismatched-call"
        | "missing-case"
        | "conflict-marker" => Topic::Broken,
        _ => return None,
    })
}

fn covers(own: &Finding, diagnostic: &Diagnostic) -> bool {
    let Diagnostic { file, line, message, .. } = diagnostic;
    let is_inside =
        own.file == *file && own.line <= diagnostic.last_line() && *line <= own.end_line;
    let is_there = is_inside || own.related.iter().any(|it| it.file == *file && it.line == *line);
    // One line may hold several unused names.
    let name = message
        .split(['`', '\'', '"'])
        .nth(1)
        .filter(|_| diagnostic.topic() == Some(Topic::Unused));
    let name = name.and_then(|name| name.rsplit(['.', ':', '/']).next());
    is_there && name.is_none_or(|name| own.claim.contains(name))
}
