//! Measures the release binary on a ten-file change to a copy of a real repository.

mod checkout;
pub mod context;
mod editor;
mod measure;
pub mod taint;
pub mod verify;

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;

use serde_json::Value;

use self::checkout::Checkout;
use self::measure::{Sample, memory, percentile, sample};
use crate::{Result, binary};

const COLD_RUNS: usize = 5;
const WARM_RUNS: usize = 30;
const EDITS: usize = 200;
const CLIENTS: usize = 32;

pub fn run(repository: &OsString) -> Result {
    let checkout = Checkout::of(Path::new(repository), &binary::build_release()?)?;
    println!(
        "{} lines of {} in {} files\n",
        checkout.lines, checkout.language.format, checkout.files
    );
    let result = cold(&checkout).and_then(|expected| warm(&checkout, &expected));
    checkout.afterpass(&["daemon", "stop"]).output()?;
    result
}

fn row(name: &str, samples: &[Sample]) {
    let median = percentile(samples.iter().map(|it| it.milliseconds), 50);
    let peak = samples.iter().map(|it| it.peak_megabytes).fold(0.0, f64::max);
    println!("{name:<44}{median:>8.0} ms{peak:>8.0} MB");
}

fn findings(command: &mut Command) -> Result<Value> {
    let mut report: Value =
        serde_json::from_slice(&command.args(["--format", "json"]).output()?.stdout)?;
    match report["findings"].take() {
        Value::Array(findings) if !findings.is_empty() => Ok(findings.into()),
        _ => Err(format!("the planted problems were not found: {report}").into()),
    }
}

/// The two tools take turns, so that the machine's moods hit both.
fn cold(checkout: &Checkout) -> Result<Value> {
    let check = || checkout.afterpass(&["check", "--no-daemon"]);
    let has_peer = Command::new("jscpd").arg("--version").output().is_ok();
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..COLD_RUNS {
        if checkout.home().exists() {
            fs::remove_dir_all(checkout.home())?;
        }
        ours.push(sample(&mut check())?);
        if has_peer {
            theirs.push(sample(checkout.command("jscpd").args([
                ".",
                "-f",
                checkout.language.format,
            ]))?);
        }
    }
    row("cold check", &ours);
    match has_peer {
        true => row("jscpd", &theirs),
        false => println!("jscpd is not on PATH"),
    }
    let cached = (0..COLD_RUNS).map(|_| sample(&mut check()));
    row("check with the stored facts, no daemon", &cached.collect::<Result<Vec<_>>>()?);
    findings(&mut check())
}

fn warm(checkout: &Checkout, expected: &Value) -> Result {
    // Without the store, the daemon's peak includes parsing everything.
    fs::remove_dir_all(checkout.home())?;
    let check = || checkout.afterpass(&["check"]);
    let agreeing = thread::scope(|scope| {
        let ask = || findings(&mut check()).is_ok_and(|found| found == *expected);
        let clients: Vec<_> = (0..CLIENTS).map(|_| scope.spawn(ask)).collect();
        clients.into_iter().filter_map(|client| client.join().ok()).filter(|&agrees| agrees).count()
    });
    println!("{agreeing} of {CLIENTS} clients at once got the cold run's findings");

    let (mut ours, mut git) = (Vec::new(), Vec::new());
    for _ in 0..WARM_RUNS {
        ours.push(measure::time(&mut check())?);
        git.push(measure::time(checkout.command("git").arg("status"))?);
    }
    for (name, times) in [("check with the daemon", ours), ("git status", git)] {
        println!("{name:<44}{:>8.0} ms", percentile(times, 50));
    }

    shares(checkout)?;

    let delays = editor::time_edits(checkout, EDITS)?;
    for percent in [50, 95] {
        let name = format!("edit to diagnostics, {percent}th percentile");
        println!("{name:<44}{:>8.0} ms", percentile(delays.clone(), percent));
    }

    let status = checkout.afterpass(&["daemon", "status", "--format", "json"]).output()?;
    let status: Value = serde_json::from_slice(&status.stdout)?;
    let daemon = status["pid"].as_u64().ok_or("no daemon is running")?;
    for (name, field) in
        [("daemon's memory at the end", "VmRSS"), ("daemon's memory at its peak", "VmHWM")]
    {
        let megabytes = memory(daemon, field).ok_or("memory can be read only on Linux")?;
        let per_million = megabytes * 1e6 / checkout.lines as f64;
        println!("{name:<55}{megabytes:>8.0} MB, {per_million:.0} per million lines");
    }
    if agreeing == CLIENTS { Ok(()) } else { Err("some clients got a wrong answer".into()) }
}

/// What some rules add to a warm check. The settings take turns, and are part of the change in each.
fn shares(checkout: &Checkout) -> Result {
    let settings = checkout.root().join("afterpass.toml");
    let offs = ["", "convention", "untrusted-data"];
    let mut times = offs.map(|_| Vec::new());
    for _ in 0..WARM_RUNS {
        for (off, times) in offs.iter().zip(&mut times) {
            let line = if off.is_empty() { String::new() } else { format!("{off} = \"off\"\n") };
            fs::write(&settings, format!("[rules]\n{line}"))?;
            times.push(measure::time(&mut checkout.afterpass(&["check"]))?);
        }
    }
    fs::remove_file(settings)?;
    for (off, times) in offs.iter().zip(times) {
        let name =
            if off.is_empty() { "with all rules".to_owned() } else { format!("without {off}") };
        println!("{:<44}{:>8.0} ms", format!("check {name}"), percentile(times, 50));
    }
    Ok(())
}
