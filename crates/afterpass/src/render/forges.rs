//! The report as GitHub's workflow commands, and as GitLab's Code Quality.

use afterpass_protocol::{Finding, Severity, TestFailure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::escape::{plain, plain_lines};
use super::evidence::digests;
use super::verdict::verdict;
use super::{View, kind};

/// GitHub shows only ten of each level, so the verdict comes first, and then the worst.
pub fn annotations(view: &View) -> String {
    let verdict = verdict(view);
    let mut words = vec![format!("{}{}", verdict.words, verdict.rest())];
    words.extend(view.gate().map(|it| it.reasons.join(" ")));
    words.extend(view.report.not_verified.iter().map(|it| format!("Not checked: {it}")));
    let mut lines = vec![command("notice", &[("title", "Afterpass".into())], &words.join("\n"))];
    for failure in failures(view) {
        let mut properties = Vec::from_iter(
            place(failure)
                .into_iter()
                .flat_map(|(file, line)| [("file", file.to_owned()), ("line", line.to_string())]),
        );
        properties.push(("title", "A test fails".into()));
        lines.push(command("error", &properties, &digests::short(failure)));
    }
    for finding in view.shown_and_folded().0 {
        let Finding { file, line, end_line, column, end_column, id, severity, .. } = finding;
        let mut properties = vec![
            ("file", file.clone()),
            ("line", line.to_string()),
            ("endLine", end_line.to_string()),
        ];
        // GitHub takes columns only within one line.
        if line == end_line {
            properties.extend([("col", column.to_string()), ("endColumn", end_column.to_string())]);
        }
        properties.push(("title", format!("{severity} {} ({id})", kind(finding))));
        let level = if finding.blocks(view.fail_on) { "error" } else { "warning" };
        lines.push(command(level, &properties, &description(finding)));
    }
    for it in &view.report.loosened {
        let properties = [
            ("file", it.file.clone()),
            ("line", it.line.to_string()),
            ("title", "A looser check".into()),
        ];
        lines.push(command("warning", &properties, &it.description));
    }
    lines.join("\n") + "\n"
}

fn command(name: &str, properties: &[(&str, String)], message: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
    let property = |(key, value): &(&str, String)| {
        format!("{key}={}", data(&plain(value)).replace(':', "%3A").replace(',', "%2C"))
    };
    format!(
        "::{name} {}::{}",
        Vec::from_iter(properties.iter().map(property)).join(","),
        data(&plain_lines(message))
    )
}

pub fn code_quality(view: &View) -> Value {
    let entry = |(check, identity): (&str, &str),
                 severity: &str,
                 description: String,
                 (path, line): (&str, u32)| {
        json!({
            "description": description,
            "check_name": check,
            "fingerprint": format!("{:.32x}", Sha256::digest([check, identity, path].join("\0"))),
            "severity": severity,
            "location": {"path": path, "lines": {"begin": line}},
        })
    };
    let failing = failures(view).filter_map(|it| {
        Some(entry(
            ("failing-test", &format!("{} {}", it.run, it.name)),
            "critical",
            digests::short(it),
            place(it)?,
        ))
    });
    let findings = view.report.findings.iter().map(|it| {
        let severity = match it.severity {
            _ if it.advice => "info",
            Severity::Low => "minor",
            Severity::Medium => "major",
            Severity::High => "critical",
            Severity::Critical => "blocker",
        };
        entry((&it.rule, &it.id), severity, description(it), (&it.file, it.line))
    });
    failing.chain(findings).collect()
}

fn description(Finding { claim, evidence, suggested_fix, .. }: &Finding) -> String {
    format!("{claim} {evidence} {suggested_fix}").trim_end().to_owned()
}

fn failures<'a>(view: &View<'a>) -> impl Iterator<Item = &'a TestFailure> {
    view.report.verification.iter().flat_map(|it| &it.new_failures)
}

fn place(failure: &TestFailure) -> Option<(&str, u32)> {
    failure
        .frame
        .as_ref()
        .map(|it| (&*it.file, it.line))
        .or(failure.file.as_deref().map(|file| (file, 1)))
}
