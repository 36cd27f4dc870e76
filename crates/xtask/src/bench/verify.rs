//! What a second `verify` costs, beside the project's own test command.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use afterpass_protocol::{Report, RunKind, VerificationStatus};

use super::measure::{percentile, time};
use crate::Result;
use crate::binary::{Afterpass, Choice};

/// Times `verify` on a change, in turns with the project's own test command.
///
/// It works in the checkout, where the dependencies are, and restores FILE when it ends.
#[derive(clap::Parser)]
pub struct Options {
    repository: PathBuf,
    /// The base of the change
    #[arg(long, value_name = "REV")]
    base: String,
    /// A changed source file, to which each round adds a comment
    #[arg(long, value_name = "FILE")]
    edit: PathBuf,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    #[command(flatten)]
    binary: Choice,
    /// The project's own test command
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

struct Edited {
    path: PathBuf,
    original: Vec<u8>,
}

impl Drop for Edited {
    fn drop(&mut self) {
        if let Err(error) = fs::write(&self.path, &self.original) {
            eprintln!("could not restore {}: {error}", self.path.display());
        }
    }
}

pub fn run(options: &Options) -> Result {
    let afterpass = Afterpass::at(&options.binary.path()?, &options.repository)?;
    let path = options.repository.join(&options.edit);
    let file = Edited { original: fs::read(&path)?, path };
    let comment = if file.path.extension().is_some_and(|it| it == "py") { "#" } else { "//" };
    let own = || {
        let mut command = Command::new(&options.command[0]);
        command.args(&options.command[1..]).current_dir(&options.repository).stderr(Stdio::null());
        time(&mut command).map(|milliseconds| milliseconds / 1000.0)
    };
    // The whole time, and the part of it that inspections took.
    let verify = || -> Result<(f64, f64)> {
        let began = Instant::now();
        let report: Report = afterpass.ask(&["verify", "--base", &options.base])??;
        let seconds = began.elapsed().as_secs_f64();
        let verification = report.verification.filter(|it| it.status == VerificationStatus::Passed);
        let runs = verification.ok_or("the change's tests must pass")?.runs.into_iter();
        let inspections = runs.filter(|run| run.kind == RunKind::Inspection && !run.reused);
        Ok((seconds, inspections.map(|run| run.seconds).sum::<f64>().abs()))
    };

    own()?;
    let first = verify()?.0;
    let mut rounds = Vec::new();
    for round in 0..options.rounds.max(1) {
        let unchanged = verify()?.0;
        let line = format!("\n{comment} Round {round} of {}.\n", std::process::id());
        fs::write(&file.path, [&file.original, line.as_bytes()].concat())?;
        let (own, (edited, inspections)) = (own()?, verify()?);
        rounds.push([own, unchanged, edited, edited - inspections]);
    }
    let median = |column: usize| percentile(rounds.iter().map(|round| round[column]), 50);
    println!("The project's own tests, after an edit  {:7.2} s", median(0));
    println!("The same, plus 10% and a second         {:7.2} s", median(0) * 1.1 + 1.0);
    println!("First verify                            {first:7.2} s");
    println!("Second verify, nothing changed          {:7.2} s", median(1));
    println!("Second verify, after an edit            {:7.2} s", median(2));
    println!("The same, less its inspections          {:7.2} s", median(3));
    Ok(())
}
