//! What the runs showed, as sentences that are not yet escaped.

pub mod coverage;
pub mod digests;
pub mod proof;
pub mod recordings;
pub mod runs;

/// The first `limit` lines, and how many more there are.
fn at_most(limit: usize, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines = lines.into_iter();
    let mut kept = Vec::from_iter(lines.by_ref().take(limit));
    let more = lines.count();
    kept.extend((more > 0).then(|| format!("and {more} more")));
    kept
}

#[cfg(test)]
mod tests {
    use afterpass_protocol::{Frame, TestFailure};
    use serde_json::{from_value, json};

    use super::{coverage, digests, proof};

    #[test]
    fn coverage_names_the_lines_that_did_not_run_as_ranges() {
        let branches = |line, covered| json!({"line": line, "covered": covered, "total": 2});
        let coverage = json!({
            "covered": {"a.py": [1, 2]},
            "uncovered": {"a.py": [9], "b.py": [1, 2, 3, 5, 7, 9]},
            "branches": {"a.py": [branches(1, 2), branches(2, 1), branches(9, 0)]},
            "unreported": ["b.py"],
        });
        assert_eq!(
            coverage::lines(&from_value(coverage).unwrap(), coverage::Room { files: 3, ranges: 2 }),
            [
                "2 of 9 changed lines ran, and 3 of their 6 branches",
                "not run: b.py:1-3, 5, and 2 more (in no coverage report)",
                "not run: a.py:9",
                "a branch not taken: a.py:2",
            ]
        );
    }

    #[test]
    fn proof_counts_everything_and_spells_out_what_is_weak() {
        let test =
            |name, result| json!({"name": name, "file": "t.py", "line": 1, "result": result});
        let mutant = |fate| json!({"file": "a.py", "line": 2, "column": 1, "original": "<", "replacement": "<=", "fate": fate});
        let proof = json!({
            "newTests": [test("a", "failed"), test("b", "passed"), test("c", "not-run")],
            "oldTests": [test("d", "failed"), test("e", "failed")],
            "mutants": (["caught", "survived", "invalid"].map(mutant)),
            "untriedMutants": 4,
        });
        assert_eq!(
            proof::lines(&from_value(proof).unwrap(), &[], 1),
            [
                "1 of 3 new tests fails without the change; 1 could not be run",
                "passes without it: b",
                "2 of 2 edited tests fail on the new code when the edit is undone",
                "old version: d",
                "and 1 more",
                "1 mutant caught, 1 survived, 1 did not build, 4 untried for lack of time",
                "survived: a.py:2 `<` changed to `<=`",
            ]
        );
    }

    #[test]
    fn a_short_digest_says_nothing_twice() {
        let short = |exception: &str, message: &str| {
            digests::short(&TestFailure {
                name: "t".into(),
                message: message.into(),
                exception: (!exception.is_empty()).then(|| exception.into()),
                frame: Some(Frame { file: "src/a.go".into(), line: 3, function: None }),
                ..TestFailure::default()
            })
        };
        assert_eq!(short("", "a.go:3: got 2"), "t at src/a.go:3: got 2");
        assert_eq!(short("java.lang.Error", "no"), "t at src/a.go:3: Error: no");
        assert_eq!(short("KeyError", "KeyError: 1"), "t at src/a.go:3: KeyError: 1");
    }
}
