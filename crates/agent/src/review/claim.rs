//! One finding of a reviewer's, read and held against the diff.

use afterpass_protocol::{Category, DropReason, Dropped, Pass, Severity};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::diff::{FileDiff, Row};
use super::relevance;
use crate::text::gist;

/// How far a quote may stand from the line that is named.
const SLACK: u32 = 1;
/// A shorter part of a line, such as `)`, could stand anywhere.
const SHORTEST_PART: usize = 3;
const TELLING_LINE: usize = 16;
const LONGEST_SENTENCE: usize = 600;

#[derive(Clone)]
pub struct Claim {
    pub pass: Pass,
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    pub severity: Severity,
    pub category: Category,
    pub claim: String,
    /// Whole lines of the diff.
    pub quote: String,
    /// Whether the change removed any of those.
    pub quotes_removal: bool,
    /// What tells the quoted code from other code, wherever it moves.
    pub landmark: String,
    pub evidence: String,
    pub suggested_fix: String,
}

type Refusal = (DropReason, String);

impl Claim {
    pub(super) fn read(given: &Value, pass: Pass, part: &[FileDiff]) -> Result<Self, Box<Dropped>> {
        Self::checked(given, pass, part).map_err(|(reason, detail)| {
            let text = |key: &str| given[key].as_str().map(|it| gist(it, LONGEST_SENTENCE));
            let (file, line, claim, quote) =
                (text("file"), line(given), text("claim"), text("quote"));
            Box::new(Dropped { reason, detail, file, line, claim, quote })
        })
    }

    pub fn dropped(self, reason: DropReason, detail: String) -> Dropped {
        let Self { file, line, claim, quote, .. } = self;
        let (file, line, claim, quote) = (Some(file), Some(line), Some(claim), Some(quote));
        Dropped { reason, detail, file, line, claim, quote }
    }

    fn checked(given: &Value, pass: Pass, part: &[FileDiff]) -> Result<Self, Refusal> {
        let malformed = |key: &str| (DropReason::Malformed, format!("It has no usable `{key}`."));
        let text = |key: &str| {
            given[key].as_str().filter(|it| !it.trim().is_empty()).ok_or_else(|| malformed(key))
        };
        let word =
            |key: &str| text(key).map(|it| it.trim().to_lowercase().replace(['_', ' '], "-"));
        let (claim, category, severity) = (text("claim")?, word("category")?, word("severity")?);
        if let Some(refusal) = relevance::objection(claim, [&category, &severity]) {
            return Err(refusal);
        }
        let category = named(usual_name(&category)).ok_or_else(|| malformed("category"))?;
        let severity = named(&severity).ok_or_else(|| malformed("severity"))?;
        let (file, line) = (text("file")?, line(given).ok_or_else(|| malformed("line"))?);
        let (quote, evidence) = (text("quote")?, text("evidence")?);

        let spellings =
            ["", "./", "/", "b/", "a/"].iter().filter_map(|it| file.trim().strip_prefix(it));
        let file = spellings.into_iter().find(|path| part.iter().any(|it| it.path() == *path));
        let file =
            file.ok_or((DropReason::FileNotInDiff, "Its file is not in the diff.".to_owned()))?;
        let hunks = part.iter().filter(|it| it.path() == file).flat_map(|it| &it.hunks);
        let places = Vec::from_iter(hunks.clone().flat_map(|rows| places(rows, quote)));
        let rows = places.iter().min_by_key(|rows| (distance(rows, line), rows[0].sign == '-'));
        let rows = rows.ok_or((
            DropReason::QuoteNotInDiff,
            "Its quote is not in the file's diff.".to_owned(),
        ))?;
        if distance(rows, line) > SLACK {
            let detail = format!("Its quote is at line {}, not {line}.", rows[0].line);
            return Err((DropReason::QuoteNotInDiff, detail));
        }
        let remedy = text("suggestedFix").or(text("suggested_fix")).unwrap_or_default();
        Ok(Self {
            pass,
            file: file.to_owned(),
            line: rows[0].line,
            end_line: rows[rows.len() - 1].line,
            severity,
            category,
            claim: gist(claim, LONGEST_SENTENCE),
            quote: Vec::from_iter(rows.iter().map(|row| &*row.text)).join("\n"),
            quotes_removal: rows.iter().any(|row| row.sign == '-'),
            landmark: landmark(hunks, rows[0]),
            evidence: gist(evidence, 2 * LONGEST_SENTENCE),
            suggested_fix: gist(remedy, LONGEST_SENTENCE),
        })
    }
}

/// A line such as `return true` stands in many places, so the one before it counts too.
fn landmark<'a>(hunks: impl Iterator<Item = &'a Vec<Row>>, first: &Row) -> String {
    let squeezed = |row: &Row| String::from_iter(row.text.split_whitespace());
    let before = hunks.flatten().take_while(|row| !std::ptr::eq(*row, first));
    let before = before.filter(|row| row.sign != '-' && !row.text.trim().is_empty()).last();
    let own = squeezed(first);
    before.filter(|_| own.len() < TELLING_LINE).map(squeezed).unwrap_or_default() + &own
}

fn line(given: &Value) -> Option<u32> {
    let written = || given["line"].as_str()?.split('-').next()?.trim().parse().ok();
    given["line"].as_u64().or_else(written)?.try_into().ok().filter(|&line| line > 0)
}

fn named<T: DeserializeOwned>(word: &str) -> Option<T> {
    serde_json::from_value(word.into()).ok()
}

fn usual_name(category: &str) -> &str {
    match category {
        "bug" | "defect" | "correctness" | "concurrency" | "performance" => "logic",
        "contract" | "contracts" | "compatibility" => "contract-change",
        "test" | "tests" | "testing" => "test-integrity",
        "injection" | "sql-injection" | "xss" | "vulnerability" | "secrets" | "privacy"
        | "access-control" => "security",
        other if other.starts_with("auth") => "security",
        other if relevance::is_style(other) => "logic",
        other => other,
    }
}

fn distance(rows: &[&Row], line: u32) -> u32 {
    let numbers = rows.iter().flat_map(|row| row.old_line.into_iter().chain([row.line]));
    numbers.map(|number| number.abs_diff(line)).min().unwrap_or(u32::MAX)
}

/// Where `quote` stands in the new code, in the old, or in the hunk as it is shown. Spacing does
/// not count, nor do the numbers and signs that a model may have copied along.
fn places<'a>(hunk: &'a [Row], quote: &str) -> Vec<Vec<&'a Row>> {
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    let bare = quote.lines().map(|line| {
        let numbered = line.split_once('|').filter(|it| it.0.trim().parse::<u32>().is_ok());
        let line = numbered.map_or(line, |it| it.1);
        line.strip_prefix(['+', '-']).unwrap_or(line)
    });
    let spellings = [squeezed(quote), squeezed(&String::from_iter(bare))];
    let mut places = Vec::new();
    for left_out in ['-', '+', '\0'] {
        let rows = Vec::from_iter(hunk.iter().filter(|row| row.sign != left_out));
        let (mut all, mut ends) = (String::new(), Vec::new());
        for row in &rows {
            all += &squeezed(&row.text);
            ends.push(all.len());
        }
        for wanted in spellings.iter().filter(|it| !it.is_empty()) {
            for (start, _) in all.match_indices(wanted) {
                let first = ends.partition_point(|&end| end <= start);
                let last = ends.partition_point(|&end| end < start + wanted.len());
                if wanted.len() >= SHORTEST_PART || squeezed(&rows[first].text) == *wanted {
                    places.push(rows[first..=last].to_vec());
                }
            }
        }
    }
    places
}

#[cfg(test)]
mod tests {
    use afterpass_workspace::{ChangedFile, Text};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_quote_is_found_at_its_place_however_it_was_copied() {
        let [old, new] = [
            "a = 1\nguard(a)\nb = f(a)\nc = 3\nd = 4\ne = 5\nf = 6\nfar = 7\n",
            "a = 1\nb = f(a,\n      é)\nc = 3\nd = 4\ne = 5\nf = 6\nfar = 7\n",
        ]
        .map(|text| Text::decode(text.into()).unwrap());
        let file = ChangedFile { old_path: Some("x.py".into()), path: Some("x.py".into()) };
        let part = [FileDiff::new(&file, &(old, new), &str::to_owned)];
        let place = |line: Value, quote: &str| {
            let given = json!({
                "file": "./x.py", "line": line, "severity": "High", "category": "bug",
                "claim": "It fails.", "evidence": "Because.", "quote": quote,
            });
            let claim = Claim::read(&given, Pass::Defects, &part).ok()?;
            Some((claim.line, claim.end_line, claim.quotes_removal))
        };
        for (line, quote, expected) in [
            (2, "b = f(a, é)", Some((2, 3, false))),
            (3, "2|+b = f(a,\n3|+      é)", Some((2, 3, false))),
            (1, "b = f(a", Some((2, 2, false))),
            (2, "-guard(a)", Some((2, 2, true))),
            (2, "-b = f(a)\n+b = f(a,", Some((2, 2, true))),
            (4, "c = 3", Some((4, 4, false))),
            (6, "b = f(a,", None),
            (8, "far = 7", None),
            (2, "b = g(a,", None),
            (2, "(", None),
            (2, "+", None),
        ] {
            assert_eq!(place(json!(line), quote), expected, "{line} {quote}");
        }
        assert_eq!(place(json!("2-3"), "b = f(a,"), Some((2, 2, false)));
    }
}
