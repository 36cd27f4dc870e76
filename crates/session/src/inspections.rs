//! Editors' own inspection results, and which of them are about a change.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use afterpass_protocol::{
    Category, Error, ErrorKind, Finding, Inspection, InspectionSeverity, Result, Severity, Source,
};
use afterpass_workspace::{Snapshot, Text};
use sha2::{Digest, Sha256};

use crate::Project;
use crate::project::Subject;

const RULE: &str = "inspection";
const QUOTED_LINES: u32 = 3;

/// The latest results for each file, by its absolute path.
#[derive(Default)]
pub struct Inspections(Mutex<HashMap<PathBuf, Submitted>>);

#[derive(Clone)]
struct Submitted {
    content: String,
    results: Vec<Inspection>,
}

impl Inspections {
    /// Returns the file's path in the repository.
    pub fn submit(
        &self,
        project: &Project,
        file: &str,
        content: &str,
        results: Vec<Inspection>,
    ) -> Result<String> {
        let file = relative(project.worktree(), file)?;
        let last_line = content.split('\n').count() as u32;
        if let Some(wrong) = results.iter().find(|it| !(1..=last_line).contains(&it.line)) {
            let cause = format!("the submitted content of {file} has no line {}", wrong.line);
            let remedy = "Count lines from 1, and send the text that was inspected.";
            return Err(Error::new(ErrorKind::Usage, cause, remedy));
        }
        let path = project.worktree().join(&file);
        if results.is_empty() {
            self.files().remove(&path);
        } else {
            self.files().insert(path, Submitted { content: content_digest(content), results });
        }
        Ok(file)
    }

    /// Those on lines that the change wrote, in files that still hold what was inspected.
    pub(crate) fn findings(&self, root: &Path, subject: &Subject) -> Result<Vec<Finding>> {
        let (change, mut findings) = (&subject.change, Vec::new());
        for changed in &change.files {
            let Some(file) = &changed.path else { continue };
            let Some(submitted) = self.files().get(&root.join(file)).cloned() else { continue };
            let head = text(&change.head, Some(file))?;
            let base = text(&change.base, changed.old_path.as_deref())?;
            let (Some(head), Some(base)) = (head, base) else { continue };
            if content_digest(head.as_str()) != submitted.content {
                continue;
            }
            let hunks = base.diff(&head);
            let mut results = submitted.results;
            results.sort_by_key(|it| (it.line, it.column));
            results.dedup();
            let mut twins = BTreeMap::new();
            for result in &results {
                let mut finding = finding(file, &head, result);
                let twin: &mut u32 = twins.entry(finding.fingerprint.clone()).or_default();
                finding.id = digest([&*finding.fingerprint, file, &twin.to_string()])[..8].into();
                *twin += 1;
                let mut lines = finding.line..=finding.end_line;
                if lines.any(|line| hunks.iter().any(|hunk| hunk.new.contains(&line))) {
                    findings.push(finding);
                }
            }
        }
        Ok(findings)
    }

    fn files(&self) -> MutexGuard<'_, HashMap<PathBuf, Submitted>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether one of `ours` has it from a tool that ran here too.
pub fn is_known(theirs: &Finding, ours: &[Finding]) -> bool {
    let words = theirs.claim.lines().next().unwrap_or_default().trim_end_matches('.');
    let mut beside = ours.iter().filter(|it| (&it.file, it.line) == (&theirs.file, theirs.line));
    beside.any(|it| it.source == Source::Inspection && it.claim.contains(words))
}

/// Empty where there is no such file, and `None` for a binary one.
fn text(snapshot: &Snapshot, file: Option<&str>) -> Result<Option<Text>> {
    let file = file.filter(|file| snapshot.get(file).is_some_and(|entry| entry.kind.is_file()));
    Ok(Text::decode(file.map(|file| snapshot.read(file)).transpose()?.unwrap_or_default()))
}

/// Without its id.
fn finding(file: &str, text: &Text, result: &Inspection) -> Finding {
    let line = result.line;
    let end_line = result.end_line.unwrap_or(line).clamp(line, text.line_count().max(line));
    let end_of = |line| text.line(line).chars().count() as u32 + 1;
    let column = result.column.unwrap_or(1).clamp(1, end_of(line));
    let earliest_end = if end_line == line { column } else { 1 };
    let end_column = result.end_column.unwrap_or(u32::MAX).clamp(earliest_end, end_of(end_line));
    let tool = result.source.as_deref().unwrap_or("the editor");
    let check = result.code.as_ref().map(|code| format!(" as {code}")).unwrap_or_default();
    let quoted = text.lines(line..(end_line + 1).min(line + QUOTED_LINES));
    Finding {
        id: String::new(),
        fingerprint: digest([RULE, tool, &result.message, text.line(line).trim()])[..16].into(),
        rule: RULE.to_owned(),
        category: Category::Inspection,
        severity: match result.severity {
            InspectionSeverity::Error => Severity::High,
            InspectionSeverity::Warning => Severity::Medium,
            InspectionSeverity::Information | InspectionSeverity::Hint => Severity::Low,
        },
        source: Source::Inspection,
        file: file.to_owned(),
        line,
        end_line,
        column,
        end_column,
        symbol: None,
        claim: result.message.clone(),
        quote: Vec::from_iter(quoted.lines()).join("\n"),
        evidence: format!("Reported by {tool}{check}, on a line that the change wrote."),
        related: Vec::new(),
        suggested_fix: "Change the code so that the editor accepts it.".to_owned(),
        advice: false,
        cwe: None,
        trace: Vec::new(),
        fix: None,
    }
}

/// Editors hide the byte order mark, and some the line ends.
fn content_digest(content: &str) -> String {
    digest(content.trim_start_matches('\u{feff}').lines())
}

fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let add = |hash: Sha256, part| hash.chain_update(part).chain_update([0]);
    format!("{:x}", parts.into_iter().fold(Sha256::new(), add).finalize())
}

fn relative(root: &Path, file: &str) -> Result<String> {
    let path = root.join(file);
    // An editor may have opened the repository through a link.
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    let real = folder.zip(path.file_name()).map(|(folder, name)| folder.join(name));
    let inside = real.as_ref().unwrap_or(&path).strip_prefix(root).ok();
    let is_plain = |path: &&Path| path.components().all(|it| matches!(it, Component::Normal(_)));
    let name = inside.filter(is_plain).and_then(Path::to_str).filter(|name| !name.is_empty());
    name.map(str::to_owned).ok_or_else(|| {
        let cause = format!("`{file}` is not a file in {}", root.display());
        Error::new(ErrorKind::Usage, cause, "Give its path from the repository's root.")
    })
}
