//! What the runs showed, cut down. A key that would say nothing is left out.

use std::collections::{BTreeMap, BTreeSet};

use afterpass_protocol::{
    Coverage, MutantFate, Proof, RunKind, TestFailure, Trial, TriedTest, Verification,
};
use serde_json::{Value, json};

use super::Cuts;

const FAILURES_BYTES: usize = 5_000;

impl Cuts {
    pub(super) fn verification(&mut self, verification: &Verification) -> Value {
        let runs = verification.verdict_runs().map(|run| {
            let mut outline =
                json!({"name": run.name, "exitCode": run.exit_code, "tests": run.tests, "log": run.log});
            let flags = [("affectedOnly", run.kind == RunKind::AffectedTests), ("reused", run.reused)];
            flags.into_iter().filter(|flag| flag.1).for_each(|(key, _)| outline[key] = true.into());
            outline
        });
        let new_failures = verification.new_failures.iter().map(digest);
        let already_failing = verification.already_failing.iter().map(|it| &it.name);
        let mut answer = json!({
            "status": verification.status,
            "runs": self.list("runs", runs),
            "newFailures": self.list_within(FAILURES_BYTES, "newFailures", new_failures),
            "alreadyFailing": self.list("alreadyFailing", already_failing),
        });
        if verification.stale {
            answer["stale"] = true.into();
        }
        let inspections = verification.runs.iter().filter(|run| run.kind == RunKind::Inspection);
        let inspected =
            BTreeSet::from_iter(inspections.filter(|it| it.exit_code.is_some()).map(|it| &it.name));
        if !inspected.is_empty() {
            answer["inspected"] = self.list("inspected", inspected);
        }
        if let Some(coverage) = &verification.coverage {
            answer["coverage"] = self.coverage(coverage);
        }
        if let Some(proof) = &verification.proof {
            answer["proof"] = self.proof(proof);
        }
        answer
    }

    fn coverage(&mut self, coverage: &Coverage) -> Value {
        let lines =
            |files: &BTreeMap<String, Vec<u32>>| files.values().map(Vec::len).sum::<usize>();
        let ranges = coverage.uncovered.iter().flat_map(|(file, lines)| {
            lines.chunk_by(|one, next| one.saturating_add(1) == *next).map(move |range| match range
            {
                [first, .., last] => format!("{file}:{first}-{last}"),
                _ => format!("{file}:{}", range[0]),
            })
        });
        let partial = coverage.branches.iter().flat_map(|(file, lines)| {
            let partial = lines.iter().filter(|it| 0 < it.covered && it.covered < it.total);
            partial.map(move |it| {
                format!("{file}:{} {} of {} branches", it.line, it.covered, it.total)
            })
        });
        json!({
            "changedLines": lines(&coverage.covered) + lines(&coverage.uncovered),
            "ran": lines(&coverage.covered),
            "uncovered": self.list("coverage.uncovered", ranges),
            "partlyCovered": self.list("coverage.partlyCovered", partial),
        })
    }

    fn proof(&mut self, proof: &Proof) -> Value {
        let named = |tests: &[TriedTest], result| {
            let tests = tests.iter().filter(|it| it.result == result);
            Vec::from_iter(tests.map(|it| format!("{}:{} {}", it.file, it.line, it.name)))
        };
        let met = |fate| proof.mutants.iter().filter(move |it| it.fate == fate);
        let survivors = met(MutantFate::Survived)
            .map(|it| format!("{}:{} `{}` to `{}`", it.file, it.line, it.original, it.replacement));
        let lists = [
            ("newTestsFailingWithoutChange", named(&proof.new_tests, Trial::Failed)),
            ("newTestsPassingWithoutChange", named(&proof.new_tests, Trial::Passed)),
            ("oldTestsNowFailing", named(&proof.old_tests, Trial::Failed)),
            ("survivingMutants", survivors.collect()),
        ];
        let mut answer = json!({"caughtMutants": met(MutantFate::Caught).count(), "untriedMutants": proof.untried_mutants});
        for (key, items) in lists {
            answer[key] = self.list(&format!("proof.{key}"), items);
        }
        answer
    }
}

fn digest(failure: &TestFailure) -> Value {
    let mut digest = json!(failure);
    if let Some(parts) = digest.as_object_mut() {
        parts.retain(|_, part| !part.is_null());
    }
    digest
}
