//! Lays what the runs measured over the changed lines.

use std::collections::BTreeMap;

use afterpass_protocol::{Coverage, LineBranches, Result};
use afterpass_workspace::Change;

use super::Measured;
use super::lines::Lines;
use super::sources::{self, Source};
use super::tools::WRITE_A_REPORT;
use crate::judgement::some_of;
use crate::plan::Plan;

/// From the runs on the change's head. The sentences say what was not measured.
pub(crate) fn of_change(
    change: &Change,
    runs: &[(&Plan, &Measured)],
) -> Result<(Option<Coverage>, Vec<String>)> {
    let sources = if runs.is_empty() { Vec::new() } else { sources::changed(change) };
    let mut coverage: Option<Coverage> = None;
    let mut unmeasured: BTreeMap<(&str, &str), Vec<&str>> = BTreeMap::new();
    for source in &sources {
        let path = &source.path;
        let is_measured = record(source, runs, &mut coverage);
        let has_uncovered = coverage.as_ref().is_some_and(|it| it.uncovered.contains_key(path));
        if source.executable.is_empty() || is_measured && !has_uncovered {
            continue;
        }
        let blind = runs.iter().filter(|(_, run)| {
            !run.files.contains_key(path)
                && !run.in_reach.contains(path)
                && run.not_verified.is_empty()
        });
        let why = blind.clone().find_map(|(_, run)| run.gaps.get(path).map(String::as_str));
        let why = match is_measured {
            // A run that lacked its tool may have run what the others did not.
            true => why.filter(|why| *why != WRITE_A_REPORT).map(|why| (" in every run", why)),
            false => why
                .or(blind
                    .clone()
                    .any(|(plan, run)| run.is_finished && plan.covers.contains(path))
                    .then_some(WRITE_A_REPORT))
                .map(|why| ("", why)),
        };
        if let Some(why) = why {
            unmeasured.entry(why).or_default().push(path);
        }
    }
    let flaws = runs.iter().flat_map(|(_, run)| run.not_verified.iter().cloned());
    let gaps = unmeasured.into_iter().map(|((extent, why), files)| {
        format!("Coverage of {} was not measured{extent}: {why}.", some_of(files.into_iter()))
    });
    Ok((coverage, flaws.chain(gaps).collect()))
}

/// Whether any run measured the file.
fn record(source: &Source, runs: &[(&Plan, &Measured)], coverage: &mut Option<Coverage>) -> bool {
    let path = &source.path;
    let runs = || runs.iter().map(|(_, run)| run);
    let listed = runs().filter_map(|run| run.files.get(path).cloned()).reduce(|mut all, lines| {
        all.merge(lines);
        all
    });
    let is_in_doubt = runs().any(|run| run.in_doubt.contains(path));
    if listed.is_none() && (is_in_doubt || !runs().any(|run| run.in_reach.contains(path))) {
        return false;
    }
    let coverage = coverage.get_or_insert_default();
    let Some(Lines(lines)) = listed else {
        if !source.executable.is_empty() {
            coverage.uncovered.insert(path.clone(), source.executable.iter().copied().collect());
            coverage.unreported.push(path.clone());
        }
        return true;
    };
    for (number, line) in lines.into_iter().filter(|(number, _)| source.written.contains(number)) {
        if let Some(ran) = line.ran {
            let lines = if ran { &mut coverage.covered } else { &mut coverage.uncovered };
            lines.entry(path.clone()).or_default().push(number);
        }
        if !line.branches.is_empty() {
            coverage.branches.entry(path.clone()).or_default().push(LineBranches {
                line: number,
                covered: line.branches.iter().filter(|taken| **taken).count() as u32,
                total: line.branches.len() as u32,
            });
        }
    }
    true
}
