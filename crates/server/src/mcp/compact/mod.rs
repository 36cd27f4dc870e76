//! Answers cut down for a model's context. Whatever is cut is named under `leftOut`.

mod evidence;

use afterpass_protocol::{
    Error, Excerpt, FailOn, Finding, Impact, Packet, References, Renamed, Report, Symbol,
};
use serde::Serialize;
use serde_json::{Value, json};

const FINDINGS_BYTES: usize = 10_000;
const PATCH_BYTES: usize = 6_000;
/// For each other list.
const LIST_BYTES: usize = 2_000;
const TEXT_BYTES: usize = 400;
const RELATED_PLACES: usize = 3;

/// For `check` and `verify`.
pub fn report(report: &Report, fail_on: FailOn, offset: usize) -> Value {
    let mut cuts = Cuts::default();
    let mut answer = cuts.report(report);
    cuts.findings(&mut answer, report, fail_on, offset);
    cuts.finish(answer)
}

pub fn evidence(packet: &Packet, fail_on: FailOn, offset: usize) -> Value {
    let mut cuts = Cuts::default();
    let mut answer = cuts.report(&packet.report);
    cuts.findings(&mut answer, &packet.report, fail_on, offset);
    let fixed = packet.fixed.iter().map(|it| format!("{}:{} {}", it.file, it.line, it.rule));
    for (key, value) in [
        ("session", json!(packet.session)),
        ("state", json!(packet.state)),
        ("outcome", json!(packet.outcome)),
        ("stopReasons", json!(packet.stop_reasons)),
        ("fixed", cuts.list("fixed", fixed)),
        ("discarded", cuts.list("discarded", &packet.discarded)),
        ("patch", cuts.patch(&packet.patch, "afterpass show")),
        ("patchTested", json!(packet.patch_tested)),
    ] {
        answer[key] = value;
    }
    if !packet.attempts.is_empty() || !packet.stops.is_empty() {
        let attempts = packet.attempts.iter().map(|it| format!("{}: {}", it.result, it.detail));
        answer["attempts"] = cuts.list("attempts", attempts);
        answer["stops"] = cuts.list("stops", &packet.stops);
        answer["questions"] = cuts.list("questions", &packet.questions);
    }
    if let Some(review) = &packet.review {
        answer["review"] = json!(review.verdict);
    }
    if let Some(impact) = &packet.impact {
        answer["impact"] = cuts.impact(impact);
    }
    if let Some(error) = &packet.error {
        answer["error"] = cuts.clipped(error);
    }
    cuts.finish(answer)
}

pub fn references(found: &References, offset: usize) -> Value {
    let mut cuts = Cuts::default();
    let page = found.references.iter().skip(offset);
    let page = page.map(|it| {
        format!("{} {}{} {}", it.certainty, it.kind, by(&it.source), quoted(&it.excerpt))
    });
    let page = cuts.fitting(page, FINDINGS_BYTES);
    let (next, total) = (offset.saturating_add(page.len()), found.references.len());
    cuts.note(offset.min(total), "references before `offset`");
    cuts.note(total.saturating_sub(next), &format!("further references, from `offset` {next}"));
    let callers = found.callers.iter().map(|it| {
        let through = it.through.as_ref().map(|member| format!(" through {member}"));
        format!(
            "{}{} {}{}",
            it.certainty,
            by(&it.source),
            located(&it.symbol),
            through.unwrap_or_default()
        )
    });
    let implementations =
        found.implementations.iter().map(|it| located(&it.symbol) + &by(&it.source));
    let mut answer = json!({
        "symbol": cuts.clipped(format!("{} {}", found.symbol.kind, found.symbol.qualified_name())),
        "definitions": cuts.list("definitions", found.definitions.iter().map(quoted)),
        "references": page,
        "callers": cuts.list("callers", callers),
        "implementations": cuts.list("implementations", implementations),
        "overrides": cuts.list("overrides", found.overrides.iter().map(located)),
        "notVerified": cuts.list("notVerified", &found.not_verified),
    });
    if found.settled.iter().any(|it| !it.is_use) {
        answer["ruledOut"] =
            cuts.list("ruledOut", found.settled.iter().filter(|it| !it.is_use).map(settled));
    }
    cuts.finish(answer)
}

pub fn renamed(renamed: &Renamed) -> Value {
    let mut cuts = Cuts::default();
    let mut answer = json!({
        "renamed": cuts.list("renamed", renamed.renamed.iter().map(located)),
        "places": renamed.edits.len(),
        "moved": renamed.moved,
        "written": cuts.list("written", &renamed.written),
        "mentions": cuts.list("mentions", renamed.mentions.iter().map(quoted)),
    });
    if !renamed.settled.is_empty() {
        answer["settled"] = cuts.list("settled", renamed.settled.iter().map(settled));
    }
    if renamed.written.is_empty() {
        answer["patch"] = cuts.patch(&renamed.patch, "afterpass rename --dry-run");
    }
    cuts.finish(answer)
}

fn by(source: &Option<String>) -> String {
    source.iter().map(|server| format!(" (by {server})")).collect()
}

fn settled(it: &afterpass_protocol::Settlement) -> String {
    let meant = it.means.as_ref().map_or("a library's".to_owned(), located);
    format!("{} means {meant} (by {})", quoted(&it.excerpt), it.source)
}

fn located(symbol: &Symbol) -> String {
    format!("{}:{}:{} {}", symbol.file, symbol.line, symbol.column, symbol.qualified_name())
}

fn quoted(Excerpt { file, line, column, text, .. }: &Excerpt) -> String {
    format!("{file}:{line}:{column} {text}")
}

pub fn error(error: &Error) -> Value {
    let (cause, remedy) = (clip(&error.cause, LIST_BYTES), clip(&error.remedy, LIST_BYTES));
    json!({"error": {"kind": error.kind, "cause": cause, "remedy": remedy}})
}

#[derive(Default)]
struct Cuts {
    left_out: Vec<String>,
    has_clipped: bool,
}

impl Cuts {
    fn report(&mut self, report: &Report) -> Value {
        let change = &report.change;
        let change = json!({
            "base": change.base_reason,
            "head": change.head,
            "files": change.files.len(),
            "linesAdded": change.lines_added,
            "linesRemoved": change.lines_removed,
        });
        let not_verified = self.list("notVerified", &report.not_verified);
        let mut answer = json!({"change": self.clipped(change), "notVerified": not_verified});
        if !report.loosened.is_empty() {
            answer["loosened"] = self.list("loosened", &report.loosened);
        }
        if !report.additions.is_empty() {
            answer["additions"] = self.list("additions", &report.additions);
        }
        if let Some(verification) = &report.verification {
            answer["verification"] = self.verification(verification);
        }
        answer
    }

    fn findings(&mut self, answer: &mut Value, report: &Report, fail_on: FailOn, offset: usize) {
        let reaches = |finding: &&Finding| fail_on.is_reached_by(finding.severity);
        let open = Vec::from_iter(report.findings.iter().filter(reaches));
        let page = Vec::from_iter(open.iter().skip(offset).map(|finding| outline(finding)));
        let page = self.fitting(page, FINDINGS_BYTES);
        let (next, lower) = (offset.saturating_add(page.len()), report.findings.len() - open.len());
        let notes = [
            (offset.min(open.len()), "findings before `offset`".to_owned()),
            (open.len().saturating_sub(next), format!("further findings, from `offset` {next}")),
            (lower, format!("findings below `failOn` {fail_on}")),
            (report.silenced.len(), "findings silenced by a comment or dismissed".to_owned()),
        ];
        notes.iter().for_each(|(number, what)| self.note(*number, what));
        answer["open"] = open.len().into();
        answer["findings"] = page.into();
    }

    fn impact(&mut self, impact: &Impact) -> Value {
        let symbols = impact.symbols.iter().map(|it| {
            let (callers, tests) = (it.callers.len(), it.tests.len());
            format!("{} {}; callers: {callers}, tests: {tests}", it.change, located(&it.symbol))
        });
        json!({
            "symbols": self.list("impact.symbols", symbols),
            "tests": self.list("impact.tests", impact.tests.iter().map(located)),
            "limits": self.list("impact.limits", &impact.limits),
        })
    }

    /// Whole or not at all, since a part of a patch looks like a whole one.
    fn patch(&mut self, patch: &str, command: &str) -> Value {
        let whole = Value::from(patch);
        if whole.to_string().len() <= PATCH_BYTES {
            return whole;
        }
        self.note(patch.lines().count(), &format!("lines of the patch, which `{command}` prints"));
        Value::Null
    }

    fn list(&mut self, key: &str, items: impl IntoIterator<Item: Serialize>) -> Value {
        self.list_within(LIST_BYTES, key, items)
    }

    fn list_within(
        &mut self,
        bytes: usize,
        key: &str,
        items: impl IntoIterator<Item: Serialize>,
    ) -> Value {
        let items = Vec::from_iter(items);
        let kept = self.fitting(&items, bytes);
        self.note(items.len() - kept.len(), &format!("further entries of `{key}`"));
        kept.into()
    }

    /// At least one, so that paging always moves on.
    fn fitting(&mut self, items: impl IntoIterator<Item: Serialize>, bytes: usize) -> Vec<Value> {
        let (mut kept, mut used) = (Vec::new(), 0);
        for item in items {
            let item = self.clipped(item);
            used += item.to_string().len() + 1;
            if used > bytes && !kept.is_empty() {
                break;
            }
            kept.push(item);
        }
        kept
    }

    fn clipped(&mut self, item: impl Serialize) -> Value {
        let mut value = json!(item);
        self.clip_texts(&mut value);
        value
    }

    fn clip_texts(&mut self, value: &mut Value) {
        match value {
            Value::String(text) if text.len() > TEXT_BYTES => {
                *text = clip(text, TEXT_BYTES);
                self.has_clipped = true;
            }
            Value::Array(items) => items.iter_mut().for_each(|it| self.clip_texts(it)),
            Value::Object(members) => members.values_mut().for_each(|it| self.clip_texts(it)),
            _ => {}
        }
    }

    fn note(&mut self, number: usize, what: &str) {
        self.left_out.extend((number > 0).then(|| format!("{what}: {number}")));
    }

    fn finish(mut self, mut answer: Value) -> Value {
        self.left_out.extend(self.has_clipped.then(|| "the ends of long texts, at each …".into()));
        answer["leftOut"] = self.left_out.into();
        answer
    }
}

fn outline(finding: &Finding) -> Value {
    let mut outline = json!({
        "id": finding.id,
        "rule": finding.rule,
        "severity": finding.severity,
        "file": finding.file,
        "line": finding.line,
        "quote": finding.quote,
        "claim": finding.claim,
        "evidence": finding.evidence,
        "suggestedFix": finding.suggested_fix,
    });
    if finding.advice {
        outline["advice"] = true.into();
    }
    if let Some(cwe) = finding.cwe {
        outline["cwe"] = cwe.into();
    }
    if !finding.trace.is_empty() {
        outline["trace"] =
            finding.trace.iter().map(|it| format!("{}:{} {}", it.file, it.line, it.code)).collect();
    }
    let places = finding.related.iter().map(|it| format!("{}:{} {}", it.file, it.line, it.note));
    let more = finding.related.len().saturating_sub(RELATED_PLACES);
    let more = (more > 0).then(|| format!("and {more} more"));
    if !finding.related.is_empty() {
        outline["related"] = places.take(RELATED_PLACES).chain(more).collect();
    }
    outline
}

fn clip(text: &str, bytes: usize) -> String {
    let kept = &text[..text.floor_char_boundary(bytes)];
    format!("{kept}{}", if kept.len() < text.len() { "…" } else { "" })
}
