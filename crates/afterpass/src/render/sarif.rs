//! The report as SARIF 2.1.0.

use std::collections::BTreeMap;

use afterpass_protocol::{Finding, Fix, RuleDescription, Severity};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::View;
use super::evidence::digests;

const URI_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn sarif(view: &View, rules: &[RuleDescription]) -> Value {
    let report = view.report;
    let notice = |level: &str, text: &str| json!({"level": level, "message": message(text)});
    let failures = report.verification.iter().flat_map(|it| &it.new_failures);
    let loosened = report.loosened.iter().map(|it| {
        let mut notice = notice("warning", &it.description);
        notice["locations"] = json!([location(&it.file, json!({"startLine": it.line.max(1)}))]);
        notice
    });
    let notices = failures
        .map(|it| notice("error", &format!("A test fails: {}", digests::short(it))))
        .chain(loosened)
        .chain(report.not_verified.iter().map(|sentence| notice("note", sentence)));

    let mut properties = json!({"change": report.change});
    if let Some(verification) = &report.verification {
        properties["verification"] = json!(verification.status);
    }
    if let Some(packet) = view.packet() {
        properties["session"] = json!(packet.session);
        properties["outcome"] = json!(packet.outcome);
        properties["stopReasons"] = json!(packet.stop_reasons);
    }
    if let Some(review) = view.review() {
        properties["verdict"] = json!(review.verdict);
    }
    if let Some(gated) = view.gate() {
        properties["route"] = json!(gated.route);
    }
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "Afterpass",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules.iter().map(rule)),
            }},
            "columnKind": "unicodeCodePoints",
            "originalUriBaseIds": {"SRCROOT": {"description": message("The repository's root.")}},
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": Vec::from_iter(notices),
            }],
            "results": Vec::from_iter(report.findings.iter().map(|it| result(it, rules))),
            "properties": properties,
        }],
    })
}

fn rule(rule: &RuleDescription) -> Value {
    json!({
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.summary},
        "help": {"text": rule.explanation, "markdown": rule.explanation},
        "defaultConfiguration": {"level": level(rule.severity)},
        "properties": {"tags": [rule.category]},
    })
}

fn result(finding: &Finding, rules: &[RuleDescription]) -> Value {
    let Finding { claim, evidence, suggested_fix, .. } = finding;
    let place = region(finding.line, finding.column, finding.end_line, finding.end_column);
    let related = finding.related.iter().zip(1..).map(|(related, id)| {
        let mut place = location(&related.file, json!({"startLine": related.line.max(1)}));
        (place["id"], place["message"]) = (json!(id), message(&related.note));
        place
    });
    let mut result = json!({
        "ruleId": finding.rule,
        "level": if finding.advice { "note" } else { level(finding.severity) },
        "message": message(&format!("{claim} {evidence} {suggested_fix}")),
        "locations": [location(&finding.file, place)],
        "relatedLocations": Vec::from_iter(related),
        "partialFingerprints": {"afterpassId/v1": finding.id},
        "properties": {"severity": finding.severity, "category": finding.category},
    });
    if let Some(cwe) = finding.cwe {
        result["properties"]["cwe"] = json!(cwe);
        result["properties"]["tags"] = json!(["security", format!("external/cwe/cwe-{cwe:03}")]);
    }
    if !finding.trace.is_empty() {
        let steps = finding.trace.iter().map(|step| {
            let mut place =
                location(&step.file, json!({"startLine": step.line, "startColumn": step.column}));
            place["message"] = message(&format!("The data {}: {}", step.note, step.code));
            json!({"location": place})
        });
        result["codeFlows"] = json!([{"threadFlows": [{"locations": Vec::from_iter(steps)}]}]);
    }
    if let Some(index) = rules.iter().position(|rule| rule.name == finding.rule) {
        result["ruleIndex"] = json!(index);
    }
    if let Some(mechanical) =
        finding.fix.as_ref().filter(|fix| !fix.edits.is_empty() && fix.moves.is_empty())
    {
        result["fixes"] = json!([fix(mechanical, suggested_fix)]);
    }
    result
}

fn fix(fix: &Fix, description: &str) -> Value {
    let mut files: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for edit in &fix.edits {
        files.entry(&edit.file).or_default().push(json!({
            "deletedRegion": region(edit.line, edit.column, edit.end_line, edit.end_column),
            "insertedContent": {"text": edit.new_text},
        }));
    }
    let changes = files.into_iter().map(|(file, replacements)| {
        json!({"artifactLocation": artifact(file), "replacements": replacements})
    });
    json!({
        "description": message(description),
        "artifactChanges": Vec::from_iter(changes),
        "properties": {"safety": fix.safety},
    })
}

fn location(file: &str, region: Value) -> Value {
    json!({"physicalLocation": {"artifactLocation": artifact(file), "region": region}})
}

fn artifact(file: &str) -> Value {
    json!({"uri": utf8_percent_encode(file, URI_PATH).to_string(), "uriBaseId": "SRCROOT"})
}

fn region(line: u32, column: u32, end_line: u32, end_column: u32) -> Value {
    json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column})
}

/// In a SARIF message, `[text](target)` is a link unless its brackets are escaped.
fn message(text: &str) -> Value {
    if !text.contains("](") {
        return json!({"text": text});
    }
    json!({"text": text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]")})
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Low => "note",
        Severity::Medium => "warning",
        Severity::High | Severity::Critical => "error",
    }
}
