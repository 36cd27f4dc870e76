//! Reads SARIF 2.1.0.

use std::collections::HashMap;

use serde_json::Value;

use super::Diagnostic;
use super::diagnostic::Columns;
use crate::results::pattern;

/// Bases that name each other in a circle end here.
const DEEPEST_BASE: usize = 16;

/// The error completes "the report …".
pub(super) fn read(report: &str) -> Result<Vec<Diagnostic>, String> {
    // A launcher such as `npm run` may print lines of its own around it.
    let start = pattern!(r"(?m)^\s*\{").find(report).map_or(0, |found| found.start());
    let mut logs = serde_json::Deserializer::from_str(&report[start..]).into_iter::<Value>();
    let mut diagnostics = match logs.next() {
        None => Err("is empty".to_owned()),
        Some(Err(error)) if error.is_eof() => Err("is cut short".to_owned()),
        Some(Err(error)) => Err(format!("is not JSON ({error})")),
        Some(Ok(log)) => of_log(&log),
    }?;
    for log in logs {
        match log {
            Ok(log) if log.is_object() => diagnostics.extend(of_log(&log)?),
            Err(error) if error.is_eof() => return Err("is cut short".to_owned()),
            _ => break,
        }
    }
    Ok(diagnostics)
}

fn of_log(log: &Value) -> Result<Vec<Diagnostic>, String> {
    let is_known = log["version"].as_str().is_some_and(|version| version.starts_with("2.1"));
    if !is_known || log.get("runs").is_none() {
        return Err("is not SARIF 2.1.0".to_owned());
    }
    let runs = log["runs"].as_array().filter(|runs| !runs.is_empty()).ok_or("holds no run")?;
    let mut diagnostics = Vec::new();
    for run in runs {
        // No list, unlike an empty one, says that the tool did not get to analyse anything.
        let results = run["results"].as_array().ok_or("has no list of results")?;
        // Some tools call a run unsuccessful because it found something.
        let failed = list(&run["invocations"]).find(|it| it["executionSuccessful"] == false);
        if let Some(failed) = failed {
            let kinds = ["toolExecutionNotifications", "toolConfigurationNotifications"];
            let mut notes = kinds.iter().flat_map(|kind| list(&failed[kind]));
            match notes.find_map(|note| note["message"]["text"].as_str()) {
                Some(why) => return Err(format!("says that the tool failed ({why})")),
                None if results.is_empty() => return Err("says that the tool failed".to_owned()),
                None => {}
            }
        }
        let rules = Rules::of(run);
        diagnostics.extend(results.iter().filter_map(|result| diagnostic(run, &rules, result)));
    }
    Ok(diagnostics)
}

struct Rules<'a> {
    tool: &'a Value,
    by_id: HashMap<&'a str, &'a Value>,
}

impl<'a> Rules<'a> {
    fn of(run: &'a Value) -> Self {
        let tool = &run["tool"];
        let rules =
            list(&tool["extensions"]).chain([&tool["driver"]]).flat_map(|it| list(&it["rules"]));
        Self { tool, by_id: rules.filter_map(|rule| Some((rule["id"].as_str()?, rule))).collect() }
    }

    /// The id that a result has or points to, and its rule. An index that belies the id is wrong.
    fn find(&self, result: &'a Value) -> (&'a str, &'a Value) {
        let reference = &result["rule"];
        if let Some(id) = result["ruleId"].as_str().or(reference["id"].as_str()) {
            let parent = || self.by_id.get(id.rsplit_once('/')?.0);
            return (id, self.by_id.get(id).or_else(parent).copied().unwrap_or(&Value::Null));
        }
        let extension = at(&self.tool["extensions"], &reference["toolComponent"]["index"]);
        let rules = &extension.unwrap_or(&self.tool["driver"])["rules"];
        let rule = at(rules, &result["ruleIndex"]).or(at(rules, &reference["index"]));
        let rule = rule.unwrap_or(&Value::Null);
        (rule["id"].as_str().unwrap_or_default(), rule)
    }
}

fn diagnostic(run: &Value, rules: &Rules, result: &Value) -> Option<Diagnostic> {
    let kind = result["kind"].as_str().unwrap_or("fail");
    if matches!(kind, "pass" | "notApplicable")
        || result["baselineState"] == "absent"
        || is_suppressed(&result["suppressions"])
    {
        return None;
    }
    let (code, rule) = rules.find(result);
    let overrides =
        list(&run["invocations"]).flat_map(|it| list(&it["ruleConfigurationOverrides"]));
    let overridden = overrides.into_iter().find(|it| {
        let by_index = at(&run["tool"]["driver"]["rules"], &it["descriptor"]["index"]);
        by_index.unwrap_or(&it["descriptor"])["id"] == code
    });
    let level = (result["level"].as_str())
        .or((kind != "fail").then_some("none"))
        .or(overridden.and_then(|it| it["configuration"]["level"].as_str()))
        .or(rule["defaultConfiguration"]["level"].as_str());

    let place = &result["locations"][0]["physicalLocation"];
    let artifact = place.get("artifactLocation").unwrap_or(&result["analysisTarget"]);
    let number = |key: &str| position(&place["region"][key]);
    let line = number("startLine").unwrap_or(1);
    let start = (line, number("startColumn").unwrap_or(1));
    let end = (number("endLine").unwrap_or(line), number("endColumn").unwrap_or(u32::MAX));
    let counts_characters = run["columnKind"] == "unicodeCodePoints";
    let found = Diagnostic {
        end: Some(end),
        help: (result["fixes"][0]["description"]["text"].as_str().map(str::to_owned))
            .or(rule["helpUri"].as_str().map(|address| format!("See {address}"))),
        columns: if counts_characters { Columns::Characters } else { Columns::Utf16 },
        ..Diagnostic::new(
            &path(run, artifact),
            start,
            code,
            &message(run, rule, &result["message"]),
        )
    };
    // A level that SARIF lacks must not make a result harmless.
    let known = ["error", "note", "none"];
    let level = level.and_then(|level| known.into_iter().find(|it| it.eq_ignore_ascii_case(level)));
    Some(found.rated(level.unwrap_or("warning")))
}

/// Some tools write it as text, or with a fraction.
fn position(value: &Value) -> Option<u32> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 1.0).then_some(number as u32)
}

/// One that is accepted hides a result. One under review does not by itself, but outweighs a
/// rejection of another.
fn is_suppressed(suppressions: &Value) -> bool {
    let has =
        |status| list(suppressions).any(|it| it["status"].as_str().unwrap_or("accepted") == status);
    has("accepted") || has("underReview") && has("rejected")
}

fn message(run: &Value, rule: &Value, message: &Value) -> String {
    let id = message["id"].as_str().unwrap_or_default();
    let texts = [
        &message["text"],
        &rule["messageStrings"][id]["text"],
        &run["tool"]["driver"]["globalMessageStrings"][id]["text"],
        &message["markdown"],
        &rule["shortDescription"]["text"],
    ];
    let text = texts.into_iter().find_map(Value::as_str).unwrap_or(id);
    // Most tools that have no arguments do not double their braces either.
    let Some(arguments) = message["arguments"].as_array() else { return without_links(text) };
    let filled = pattern!(r"\{\{|\}\}|\{(\d+)\}").replace_all(text, |found: &regex::Captures| {
        let Some(index) = found.get(1) else { return found[0][..1].to_owned() };
        let argument = index.as_str().parse().ok().and_then(|index: usize| arguments.get(index));
        argument.and_then(Value::as_str).unwrap_or(&found[0]).to_owned()
    });
    without_links(&filled)
}

fn without_links(text: &str) -> String {
    pattern!(r"\[([^\]]+)\]\(\d+\)").replace_all(text, "$1").into_owned()
}

/// Absolute, or relative to a base that the report leaves open. Empty if there is none.
fn path(run: &Value, artifact: &Value) -> String {
    let listed = at(&run["artifacts"], &artifact["index"]).map(|it| &it["location"]);
    let mut location = listed.filter(|_| artifact["uri"].is_null()).unwrap_or(artifact);
    let mut uri = String::new();
    for _ in 0..DEEPEST_BASE {
        let part = location["uri"].as_str().unwrap_or_default();
        let gap = if part.is_empty() || uri.is_empty() || part.ends_with('/') { "" } else { "/" };
        uri = format!("{part}{gap}{uri}");
        match location["uriBaseId"].as_str() {
            Some(base) if !pattern!(r"^(/|[A-Za-z][\w+.-]*:)").is_match(&uri) => {
                location = &run["originalUriBaseIds"][base];
            }
            _ => break,
        }
    }
    super::places::of_uri(&uri)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn at<'a>(list: &'a Value, index: &Value) -> Option<&'a Value> {
    list.get(usize::try_from(index.as_u64()?).ok()?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn summary(report: &str) -> Vec<String> {
        let line = |it: Diagnostic| {
            let Diagnostic { file, line, column, severity, code, message, .. } = it;
            format!("{file}:{line}:{column} {severity} {code} {message}")
        };
        read(report).unwrap().into_iter().map(line).collect()
    }

    fn log(run: Value) -> String {
        json!({"version": "2.1.0", "runs": [run]}).to_string()
    }

    #[test]
    fn what_a_result_leaves_out_is_looked_up() {
        let at = |artifact: Value| json!([{"physicalLocation": {"artifactLocation": artifact}}]);
        let report = log(json!({
            "tool": {
                "driver": {
                    "globalMessageStrings": {"all": {"text": "shared"}},
                    "rules": [
                        {"id": "A", "defaultConfiguration": {"level": "error"},
                         "messageStrings": {"own": {"text": "{1} {{{0}}} in [it](1)"}}},
                        {"id": "B", "defaultConfiguration": {"level": "error"}},
                    ],
                },
                "extensions": [{"rules": [{"id": "C"}]}],
            },
            "invocations": [{"executionSuccessful": true, "ruleConfigurationOverrides": [
                {"descriptor": {"index": 1}, "configuration": {"level": "note"}},
            ]}],
            "originalUriBaseIds": {
                "TOP": {"uri": "file://localhost/top"},
                "SRC": {"uri": "my%20src/", "uriBaseId": "TOP"},
                "LOOP": {"uriBaseId": "LOOP"},
            },
            "artifacts": [{"location": {"uri": "a.c", "uriBaseId": "SRC"}}],
            "results": [
                {"ruleIndex": 0, "message": {"id": "own", "arguments": ["x", "y"]},
                 "locations": at(json!({"index": 0}))},
                {"ruleId": "B", "message": {"id": "all"},
                 "locations": at(json!({"uri": "b.c", "uriBaseId": "LOOP"}))},
                {"rule": {"index": 0, "toolComponent": {"index": 0}}, "message": {"text": "{}"}},
                {"ruleId": "A/sub", "kind": "review", "message": {"text": "look"}},
                {"ruleId": "A", "kind": "pass", "message": {"text": "fine"}},
                {"ruleId": "A", "baselineState": "absent", "message": {"text": "gone"}},
                {"ruleId": "A", "suppressions": [{"kind": "inSource"}], "message": {"text": "no"}},
            ],
        }));
        let expected = [
            "/top/my src/a.c:1:1 high A y {x} in it",
            "b.c:1:1 low B shared",
            ":1:1 medium C {}",
            ":1:1 low A/sub look",
        ];
        assert_eq!(summary(&format!("> lint\n\n{report}\nDone.")), expected);
    }

    #[test]
    fn levels_and_lines_are_read_in_other_spellings() {
        let result = |level, line| {
            let place = json!({"physicalLocation": {"region": {"startLine": line}}});
            json!({"ruleId": "A", "level": level, "message": {"text": "m"}, "locations": [place]})
        };
        let results = [result("ERROR", json!("22")), result("critical", json!(22.0))];
        assert_eq!(
            summary(&log(json!({"results": results}))),
            [":22:1 high A m", ":22:1 medium A m"]
        );
    }

    #[test]
    fn a_report_that_shows_nothing_is_refused() {
        let whole = log(json!({"results": []}));
        assert_eq!(read(&whole), Ok(Vec::new()));
        let failed = log(json!({"results": [], "invocations": [{"executionSuccessful": false}]}));
        for (report, why) in [
            ("\n", "is empty"),
            (&whole[..20], "is cut short"),
            ("<checkstyle/>", "is not JSON"),
            ("[]", "is not SARIF"),
            (r#"{"version": "1.0.0", "runs": []}"#, "is not SARIF"),
            (r#"{"version": "2.1.0", "runs": null}"#, "holds no run"),
            (&log(json!({"tool": {}})), "has no list of results"),
            (&failed, "says that the tool failed"),
        ] {
            assert!(read(report).unwrap_err().starts_with(why), "{report}");
        }
    }

    #[test]
    fn public_reports_are_read() {
        let Some(formats) = std::env::var_os("AFTERPASS_TEST_FORMATS") else { return };
        let folder = std::path::Path::new(&formats).join("sarif");
        let of = |name| summary(&std::fs::read_to_string(folder.join(name)).unwrap());
        let starts = |name, expected: &[&str]| {
            let found = of(name);
            let fits = found.iter().zip(expected).all(|(found, start)| found.starts_with(start));
            assert!(fits && found.len() == expected.len(), "{found:#?}");
        };
        starts("code-flows.sarif", &["collections/list.h:25:8 medium TUT1001 Use of"]);
        let script = "/C:/dev/sarif/sarif-tutorials/samples/Introduction/simple-example.js";
        starts("eslint-simple.sarif", &[&format!("{script}:1:5 medium no-unused-vars 'x'")]);
        let in_solution = [
            "/C:/my/workspace/project/whatever/€path.cs:5:1 medium FirstRule",
            "/C:/my/workspace/project/this/dir/file.cs:6:1 medium secondRule",
        ];
        starts("inspectcode-file-uri.sarif", &in_solution);
        starts("suppressions.sarif", &[":1:1 medium TUT1001 This result is visible"; 3]);
        starts("uri-base-ids.sarif", &["README.md:1:1", "src/io/kb.c:1:1", ".:1:1"]);
    }

    #[test]
    fn a_damaged_report_gives_a_reason_or_places_that_count_from_one() {
        afterpass_fuzzing::fuzz(
            &afterpass_fuzzing::samples("sarif", &["sarif"]),
            300,
            |_, text| match read(text) {
                Ok(found) => assert!(found.iter().all(|it| it.line > 0 && it.column > 0)),
                Err(why) => assert!(!why.is_empty()),
            },
        );
    }
}
