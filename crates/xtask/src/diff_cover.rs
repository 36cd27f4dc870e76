//! Compares `verify`'s changed-line coverage with diff-cover's, commit by commit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::binary::{Afterpass, Choice, short};
use crate::{Result, existing, share, succeed};

/// Checks each commit out, and gives diff-cover the report of the project's own command.
#[derive(clap::Parser)]
pub struct Options {
    /// A clone that may be written to, with its dependencies installed
    repository: PathBuf,
    #[arg(required = true)]
    commits: Vec<String>,
    /// The shell command that runs the tests with coverage
    #[arg(long, value_name = "COMMAND")]
    command: String,
    /// What that command writes
    #[arg(long, value_name = "PATH")]
    report: PathBuf,
    /// Further arguments for diff-cover, such as its source roots
    #[arg(last = true)]
    diff_cover: Vec<String>,
    #[command(flatten)]
    binary: Choice,
}

/// Whether each line ran.
type Lines = BTreeMap<(String, u64), bool>;

pub fn run(options: &Options) -> Result {
    let repository = existing(&options.repository)?;
    let afterpass = Afterpass::at(&options.binary.path()?, &repository)?;
    let (mut agreed, mut all) = (0, 0);
    for commit in &options.commits {
        let checkout = ["checkout", "--quiet", "--detach", commit];
        succeed(Command::new("git").args(checkout).current_dir(&repository))?;
        let theirs = theirs(options, &repository)?;
        let report: Value = afterpass.ask(&["verify", "--commit", commit])??;
        let coverage = &report["verification"]["coverage"];
        if coverage.is_null() {
            return Err(format!("no coverage for {commit}: {}", report["notVerified"]).into());
        }
        let mut ours = Lines::new();
        for (key, ran) in [("covered", true), ("uncovered", false)] {
            for (file, numbers) in coverage[key].as_object().into_iter().flatten() {
                add(&mut ours, file, numbers, ran);
            }
        }
        let places: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
        let differing: Vec<_> = places.iter().filter(|at| ours.get(at) != theirs.get(at)).collect();
        let (same, uncovered) = (places.len() - differing.len(), ours.values().filter(|it| !**it));
        println!(
            "{} {} agree; {} uncovered",
            short(commit),
            share(same, places.len()),
            uncovered.count()
        );
        for place @ (file, number) in differing {
            let word = |lines: &Lines| {
                lines.get(place).map_or("-", |ran| if *ran { "ran" } else { "missed" })
            };
            let source = std::fs::read_to_string(repository.join(file))?;
            let text = source.lines().nth(*number as usize - 1).unwrap_or_default().trim();
            println!("  {file}:{number} ours {}, theirs {}: {text}", word(&ours), word(&theirs));
        }
        (agreed, all) = (agreed + same, all + places.len());
    }
    println!("Lines that agree: {}", share(agreed, all));
    Ok(())
}

fn theirs(options: &Options, repository: &Path) -> Result<Lines> {
    let report = repository.join(&options.report);
    std::fs::remove_file(&report).ok();
    // An old commit may have tests that fail today, and still gives a report.
    let tested =
        Command::new("sh").args(["-c", &options.command]).current_dir(repository).output()?;
    if !report.is_file() {
        let said = String::from_utf8_lossy(&tested.stderr);
        return Err(format!("the command did not write {}: {said}", report.display()).into());
    }
    let answer = tempfile::NamedTempFile::new()?;
    let mut diff_cover = Command::new("diff-cover");
    diff_cover.arg(&report).args(["--quiet", "--compare-branch=HEAD~", "--ignore-unstaged"]);
    diff_cover.arg(format!("--format=json:{}", answer.path().display()));
    succeed(diff_cover.args(&options.diff_cover).current_dir(repository))?;
    std::fs::remove_file(&report)?;
    let answer: Value = serde_json::from_slice(&std::fs::read(answer.path())?)?;
    let mut lines = Lines::new();
    // `verify` leaves test files out.
    let files = answer["src_stats"].as_object().into_iter().flatten();
    for (file, stats) in files.filter(|(file, _)| !afterpass_index::paths::is_test(file)) {
        add(&mut lines, file, &stats["violation_lines"], false);
        add(&mut lines, file, &stats["covered_lines"], true);
    }
    Ok(lines)
}

fn add(lines: &mut Lines, file: &str, numbers: &Value, ran: bool) {
    let numbers = numbers.as_array().into_iter().flatten().filter_map(Value::as_u64);
    lines.extend(numbers.map(|number| ((file.to_owned(), number), ran)));
}
