//! Runs `check` over a repository's history, and counts what it finds.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use afterpass_protocol::{FailOn, Finding, Severity};
use afterpass_syntax::Language;

use crate::binary::{Afterpass, Choice, is_decision, one_line, short};
use crate::{Result, share};

/// Runs `check --commit` on the last commits that change source code, merges aside.
#[derive(clap::Parser)]
pub struct Options {
    /// A checkout or a bare repository
    repository: PathBuf,
    #[arg(long, value_name = "N", default_value_t = 150)]
    commits: usize,
    /// Leave out this many of the newest first
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: usize,
    /// Print each finding of this severity or above
    #[arg(long, value_name = "SEVERITY", num_args = 0..=1, default_missing_value = "medium")]
    #[arg(default_value = "never", hide_default_value = true, value_parser = severity)]
    list: FailOn,
    #[command(flatten)]
    binary: Choice,
}

fn severity(word: &str) -> Result<FailOn, &'static str> {
    serde_json::from_value(word.into()).or(Err("give low, medium, high or critical"))
}

pub fn run(options: &Options) -> Result {
    let mut commits =
        code_commits(&options.repository, options.skip.saturating_add(options.commits))?;
    commits.drain(..options.skip.min(commits.len()));
    if commits.is_empty() {
        return Err(format!("{} has no such commits", options.repository.display()).into());
    }
    let afterpass = Afterpass::at(&options.binary.path()?, &options.repository)?;
    let (mut checked, mut failures) = (Vec::new(), Vec::new());
    for commit in &commits {
        match afterpass.check(commit)? {
            Ok(report) => {
                let listed =
                    report.findings.iter().filter(|it| options.list.is_reached_by(it.severity));
                listed.for_each(|finding| println!("{}", one_line(commit, finding)));
                let faults = report.not_verified.iter().filter(|it| it.contains("is a bug"));
                faults.for_each(|fault| println!("{} {fault}", short(commit)));
                checked.push(report.findings);
            }
            Err(error) => failures.push(format!("  {} {error}", short(commit))),
        }
    }
    println!("\n{}", table(&checked));
    println!("{:<44}{}", "Commits checked", share(checked.len(), commits.len()));
    failures.iter().for_each(|failure| println!("{failure}"));
    println!("{}", totals(&checked));
    if checked.is_empty() { Err("no commit could be checked".into()) } else { Ok(()) }
}

/// Newest first. Only trees are read, so a commit whose files the clone lacks is among them.
fn code_commits(repository: &Path, wanted: usize) -> Result<Vec<String>> {
    let mut commits = Vec::new();
    let page = wanted.clamp(100, 2000);
    for skipped in (0..).step_by(page) {
        let mut log = Command::new("git");
        log.arg("-C").arg(repository).args(["log", "--no-merges", "--no-renames", "--root"]);
        log.args(["--no-show-signature", "--name-only", "-z", "--format=%x01%H"]);
        let output = log.args([format!("--skip={skipped}"), format!("-n{page}")]).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).trim().into());
        }
        let listing = String::from_utf8_lossy(&output.stdout);
        for (commit, paths) in listing.split('\x01').filter_map(|it| it.split_once('\0')) {
            if paths.split('\0').any(|path| Language::of_path(path).is_some()) {
                commits.push(commit.to_owned());
            }
        }
        if listing.is_empty() || commits.len() >= wanted {
            break;
        }
    }
    commits.truncate(wanted);
    Ok(commits)
}

fn table(commits: &[Vec<Finding>]) -> String {
    let mut rules: BTreeMap<&str, (BTreeMap<Severity, usize>, BTreeSet<usize>)> = BTreeMap::new();
    for (number, findings) in commits.iter().enumerate() {
        for finding in findings {
            let (counts, flagged) = rules.entry(&finding.rule).or_default();
            *counts.entry(finding.severity).or_default() += 1;
            flagged.extend((finding.severity > Severity::Low).then_some(number));
        }
    }
    let cells = |cell: &dyn Fn(&Severity) -> String| {
        String::from_iter(Severity::ALL.iter().rev().map(|it| format!("{:>10}", cell(it))))
    };
    let mut table = format!("{:<28}{}  commits above low\n", "rule", cells(&Severity::to_string));
    for (rule, (counts, flagged)) in rules {
        let counts = cells(&|severity| counts.get(severity).unwrap_or(&0).to_string());
        table += &format!("{rule:<28}{counts}{:>19}\n", flagged.len());
    }
    table
}

fn totals(commits: &[Vec<Finding>]) -> String {
    let flagged = |decisions: bool| {
        let counts = |it: &Finding| it.severity > Severity::Low && is_decision(it) == decisions;
        share(commits.iter().filter(|findings| findings.iter().any(counts)).count(), commits.len())
    };
    let lows = commits.iter().flatten().filter(|it| it.severity == Severity::Low).count();
    let rows = [
        ("With a finding at medium or above", flagged(false)),
        ("With a contract change or migration, apart", flagged(true)),
        ("Low findings a commit", format!("{:.2}", lows as f64 / commits.len().max(1) as f64)),
    ];
    rows.map(|(name, value)| format!("{name:<44}{value}")).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commits_that_change_source_are_replayed() {
        let folder = tempfile::tempdir().unwrap();
        let git = |arguments: &str| {
            let mut git = crate::demo::in_sample(Path::new("git"), folder.path());
            git.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]);
            String::from_utf8(git.args(arguments.split(' ')).output().unwrap().stdout).unwrap()
        };
        git("init");
        let [first, _, third, _] = ["a.py", "notes.md", "b é.go", "c.txt"].map(|file| {
            std::fs::write(folder.path().join(file), "").unwrap();
            git("add --all");
            git("commit --message Work");
            git("rev-parse HEAD").trim().to_owned()
        });
        assert_eq!(code_commits(folder.path(), 9).unwrap(), [&*third, &*first]);
        assert_eq!(code_commits(&folder.path().join(".git"), 1).unwrap(), [third]);
    }
}
