//! Suppression comments and dismissals.

use std::sync::Arc;

use afterpass_formats::secrets::mask;
use afterpass_index::{Document, paths};
use afterpass_protocol::{
    Finding, Loosening, LooseningKind, Severity, Silenced, SilencedBy, Source,
};
use rustc_hash::FxHashMap;

use crate::Inputs;
use crate::context::Context;
use crate::novelty::take;

pub const MARKER: &str = "afterpass:";

/// `afterpass: ignore RULE, RULE -- reason`.
struct Suppression<'a> {
    line: u32,
    /// The line of code that a comment on a line of its own stands above.
    next_code_line: Option<u32>,
    names: Vec<&'a str>,
    reason: Option<&'a str>,
}

fn suppressions(document: &Document) -> Vec<Suppression<'_>> {
    let (text, facts) = (&document.text, &document.facts);
    let is_comment_line = |line| {
        ["#", "//", "/*", "*", "<!--", "--"]
            .iter()
            .any(|it| text.line(line).trim_start().starts_with(it))
    };
    let parse = |(offset, _): (usize, &str)| {
        let line = text.line_of(offset);
        let in_comment = match document.language {
            Some(_) => facts
                .comments
                .iter()
                .any(|it| (it.span.start..it.span.end).contains(&(offset as u32))),
            None => is_comment_line(line) && !paths::is_prose(&document.path),
        };
        let is_quoted = text.as_str()[..offset].ends_with('`');
        let rest = text.as_str()[offset + MARKER.len()..].lines().next()?;
        let rest =
            rest.trim_start().strip_prefix("ignore ").filter(|_| in_comment && !is_quoted)?;
        let rest = rest.trim_end_matches(['}', ' ']).trim_end_matches("*/").trim_end_matches("-->");
        let (names, reason) = rest.split_once("--").or(rest.split_once('—')).unwrap_or((rest, ""));
        Some(Suppression {
            line,
            next_code_line: (line..=text.line_count()).find(|&it| !is_comment_line(it)),
            names: names.split([',', ' ']).filter(|name| !name.is_empty()).collect(),
            reason: Some(reason.trim()).filter(|reason| !reason.is_empty()),
        })
    };
    text.as_str().match_indices(MARKER).filter_map(parse).collect()
}

impl Suppression<'_> {
    fn covers(&self, finding: &Finding) -> bool {
        let category = finding.category.to_string();
        self.names.iter().any(|name| *name == finding.rule || *name == category)
            && ((finding.line..=finding.end_line).contains(&self.line)
                || self.next_code_line == Some(finding.line))
    }
}

/// Splits `findings` into those to show and those that someone has silenced.
pub fn apply(
    findings: Vec<Finding>,
    inputs: &Inputs<'_>,
    document: &dyn Fn(&str) -> Option<Arc<Document>>,
) -> (Vec<Finding>, Vec<Silenced>) {
    let (mut shown, mut silenced) = (Vec::new(), Vec::new());
    for in_file in findings.chunk_by(|a, b| a.file == b.file) {
        let document = document(&in_file[0].file);
        let suppressions = document.as_deref().map(suppressions).unwrap_or_default();
        for finding in in_file {
            let comment = suppressions.iter().find(|suppression| suppression.covers(finding));
            let is_grave =
                finding.source == Source::Reviewer && finding.severity == Severity::Critical;
            // A dismissal follows its file to a new name, but not to a twin in another file.
            let dismissal = inputs.dismissals.iter().find(|it| {
                it.fingerprint == finding.fingerprint
                    && (!is_grave || it.severity == Some(Severity::Critical))
                    && (it.file == finding.file || inputs.change.head.get(&it.file).is_none())
            });
            let (by, reason) = match (comment.and_then(|comment| comment.reason), dismissal) {
                (Some(reason), _) => (SilencedBy::Comment, Some(mask(reason).into_owned())),
                (None, Some(dismissal)) => (SilencedBy::Dismissal, dismissal.reason.clone()),
                (None, None) => {
                    let mut finding = finding.clone();
                    if comment.is_some() {
                        finding.evidence +=
                            " Its suppression does not count without \" -- reason\".";
                    }
                    shown.push(finding);
                    continue;
                }
            };
            let Finding { id, rule, file, line, .. } = finding.clone();
            silenced.push(Silenced { id, rule, file, line, by, reason });
        }
    }
    (shown, silenced)
}

pub fn added_suppressions(context: &Context<'_>) -> Vec<Loosening> {
    let mut removed: FxHashMap<_, usize> = FxHashMap::default();
    let mut added = Vec::new();
    for file in &context.files {
        for old in file.base.iter().flat_map(|base| suppressions(base)) {
            if file.is_removed(old.line) {
                *removed.entry((old.names, old.reason)).or_default() += 1;
            }
        }
        if let Some(head) = &file.head {
            added.extend(
                suppressions(head)
                    .into_iter()
                    .filter(|it| file.is_added(it.line))
                    .map(|it| (head, it)),
            );
        }
    }
    added.retain(|(_, new)| !take(&mut removed, &(new.names.clone(), new.reason)));
    let describe = |(head, suppression): (&std::sync::Arc<Document>, Suppression<'_>)| {
        let names = suppression.names.join(", ");
        let is_known = |name: &&str| crate::rules::every().any(|rule| rule.answers_to(name));
        let description =
            match (suppression.names.iter().find(|it| !is_known(it)), suppression.reason) {
                (_, None) => {
                    format!("A comment would suppress {names}, but needs \" -- reason\" to count.")
                }
                (Some(unknown), _) => {
                    format!("A comment suppresses {names}, but no rule is called {unknown}.")
                }
                (None, Some(reason)) => format!("A comment suppresses {names}: {reason}"),
            };
        let (file, line) = (head.path.clone(), suppression.line);
        let description = mask(&description).into_owned();
        Loosening { kind: LooseningKind::Suppression, file, line, description }
    };
    added.into_iter().map(describe).collect()
}
