//! What differs between recorded evidence and its replay.

use std::collections::BTreeSet;

use afterpass_protocol::{
    Proof, ReplayResult, Replayed, Report, Run, RunKind, Trial, Verification, VerificationStatus,
};

/// `trees` are head and the one that the verdict is about.
pub(super) fn compare(
    claimed: &Verification,
    found: Verification,
    trees: &[String],
    mut report: Report,
    session: Option<String>,
) -> Replayed {
    let (mut differences, mut conditions) = (Vec::new(), Vec::new());
    let mut is_whole =
        matches!(found.status, VerificationStatus::Passed | VerificationStatus::Failed)
            && claimed.status != VerificationStatus::Flaky;
    if is_whole && claimed.status != found.status {
        differences
            .push(format!("The status was `{}`, and is now `{}`.", claimed.status, found.status));
    }
    let is_claim = |run: &&Run| {
        trees.contains(&run.tree)
            && run.exit_code.is_some()
            && (matches!(run.kind, RunKind::Tests | RunKind::Inspection)
                || claimed.verdict_runs().any(|it| it == *run))
    };
    let recorded_runs: Vec<Run> = claimed.runs.iter().filter(is_claim).cloned().collect();
    if claimed.verdict_runs().next().is_none() {
        is_whole = false;
        conditions
            .push("The packet records no test run on the files that it speaks of.".to_owned());
    }
    for old in &recorded_runs {
        let is_twin = |new: &&Run| {
            (&new.name, new.kind, &new.tree) == (&old.name, old.kind, &old.tree)
                && new.exit_code.is_some()
        };
        let twins = || found.runs.iter().filter(is_twin);
        let Some(new) = twins().find(|new| new.command == old.command).or(twins().next()) else {
            // An inspection of a candidate is made only where there is something to inspect.
            is_whole &= old.kind == RunKind::Inspection && old.tree != trees[0];
            conditions.push(format!("`{}` could not be run again.", old.name));
            continue;
        };
        differences.extend(result_difference(old, new));
        conditions.extend(condition_differences(old, new));
    }
    match (&claimed.coverage, &found.coverage) {
        (Some(old), Some(new))
            if (&old.covered, &old.uncovered) != (&new.covered, &new.uncovered) =>
        {
            differences.push("The tests run other changed lines than they did.".to_owned());
        }
        (Some(_), None) => {
            is_whole = false;
            conditions.push("Coverage could not be measured again.".to_owned());
        }
        _ => {}
    }
    if let (Some(old), Some(new)) = (&claimed.proof, &found.proof) {
        differences.extend(proof_differences(old, new));
        let tried = |proof: &Proof| {
            let tests = proof.new_tests.iter().chain(&proof.old_tests);
            tests.filter(|test| test.result != Trial::NotRun).count() + proof.mutants.len()
        };
        if tried(new) < tried(old) {
            is_whole = false;
            conditions.push(format!(
                "Only {} of the proof's {} trials could be made again.",
                tried(new),
                tried(old)
            ));
        }
    }
    for sentences in [&mut differences, &mut conditions] {
        let mut seen = BTreeSet::new();
        sentences.retain(|sentence| seen.insert(sentence.clone()));
    }
    let result = match (differences.is_empty(), is_whole) {
        _ if found.status == VerificationStatus::Flaky => ReplayResult::Unknown,
        (false, _) if found.status != VerificationStatus::NotRun => ReplayResult::Differs,
        (true, true) => ReplayResult::Holds,
        _ => ReplayResult::Unknown,
    };
    report.verification = Some(found);
    let (holds, recorded_status) = (result == ReplayResult::Holds, claimed.status);
    Replayed {
        report,
        session,
        holds,
        result,
        recorded_status,
        recorded_runs,
        differences,
        conditions,
    }
}

fn result_difference(old: &Run, new: &Run) -> Option<String> {
    let result = |run: &Run| {
        let counts = run.tests.map(|it| {
            format!("{} passed, {} failed, {} skipped, ", it.passed, it.failed, it.skipped)
        });
        format!("{}exit status {}", counts.unwrap_or_default(), run.exit_code.unwrap_or_default())
    };
    let failing = |run: &Run| BTreeSet::from_iter(run.failures.iter().map(|it| it.name.clone()));
    let (name, before, now) = (&old.name, result(old), result(new));
    if before != now {
        return Some(format!("`{name}` gave {before}; now {now}."));
    }
    let other = failing(new).into_iter().find(|test| !failing(old).contains(test))?;
    Some(format!("`{name}` now fails {other}, which it did not."))
}

fn condition_differences(old: &Run, new: &Run) -> Vec<String> {
    let (name, mut sentences) = (&old.name, Vec::new());
    for (tool, before) in &old.tool_versions {
        let now = new.tool_versions.get(tool).map_or("absent", String::as_str);
        sentences
            .extend((now != before).then(|| format!("{tool} was {before}, and is now {now}.")));
    }
    if old.command != new.command {
        sentences.push(format!(
            "`{name}` was `{}`, and is now `{}`.",
            old.command.join(" "),
            new.command.join(" ")
        ));
    }
    let variables =
        old.env.keys().chain(new.env.keys()).filter(|it| old.env.get(*it) != new.env.get(*it));
    sentences.extend(variables.map(|variable| format!("`{name}` has another {variable}.")));
    if old.sandbox != new.sandbox {
        sentences.push(format!("The sandbox was `{}`, and is now `{}`.", old.sandbox, new.sandbox));
    }
    sentences
}

/// Of what both had the time to try.
fn proof_differences(old: &Proof, new: &Proof) -> Vec<String> {
    let mut sentences = Vec::new();
    let lists = [
        (&old.new_tests, &new.new_tests, "without the change"),
        (&old.old_tests, &new.old_tests, "with its old text"),
    ];
    for (before, now, how) in lists {
        let pairs = before.iter().zip(now).filter(|(a, b)| {
            a.result != b.result && ![a.result, b.result].contains(&Trial::NotRun)
        });
        sentences.extend(pairs.map(|(a, b)| {
            format!("`{}` had {} {how}, and has now {}.", a.name, a.result, b.result)
        }));
    }
    for a in &old.mutants {
        let twin = new.mutants.iter().find(|b| {
            (&b.file, b.line, b.column, &b.replacement)
                == (&a.file, a.line, a.column, &a.replacement)
        });
        let changed = twin.filter(|b| b.fate != a.fate);
        sentences.extend(changed.map(|b| {
            format!(
                "The mutant at {}:{} was `{}`, and is now `{}`.",
                a.file, a.line, a.fate, b.fate
            )
        }));
    }
    sentences
}
