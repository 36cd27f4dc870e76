//! A ten-file change, beside jscpd, ctags, `git status` and a bare parse.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use serde_json::Value;

use super::checkout::{Checkout, USUAL_CHANGE};
use super::measure::{self, Sample, findings, memory, percentile, sample};
use super::{Options, editor};
use crate::{Result, binary, cargo, succeed};

const COLD_RUNS: usize = 5;
const WARM_RUNS: usize = 30;
const EDITS: usize = 200;
const CLIENTS: usize = 32;

struct Cold {
    check: Sample,
    cached: Sample,
    parse: Sample,
    jscpd: Sample,
    findings: Value,
}

pub fn run(options: &Options) -> Result {
    for (peer, source) in [("jscpd", "npm's jscpd"), ("ctags", "Universal Ctags")] {
        let answer = Command::new(peer).arg("--version").output();
        answer.map_err(|_| format!("{peer} is not on PATH; install {source}"))?;
    }
    let mut checkout = Checkout::of(&options.repository, &options.binary.path()?, 1)?;
    checkout.spoil(USUAL_CHANGE)?;
    println!("{checkout}\n");
    let cold = cold(&checkout)?;
    let (daemon, git) = warm(&checkout, &cold.findings)?;

    let Cold { check, cached, parse, jscpd, .. } = cold;
    println!();
    for (name, figure, target) in [
        ("cold check to bare parse, CPU", check.cpu_milliseconds / parse.cpu_milliseconds, 1.6),
        ("cold check to jscpd, time", check.milliseconds / jscpd.milliseconds, 1.0),
        ("cold check to jscpd, memory", check.peak_megabytes / jscpd.peak_megabytes, 0.5),
        ("stored facts to jscpd", cached.milliseconds / jscpd.milliseconds, 0.2),
        ("daemon to jscpd", daemon / jscpd.milliseconds, 0.05),
        ("daemon over git status, ms", daemon - git, 50.0),
    ] {
        measure::against_target(name, figure, target);
    }
    Ok(())
}

fn build_bare_parse() -> Result<PathBuf> {
    let package = ["--package", "afterpass-syntax", "--example", "bare_parse"];
    succeed(cargo().args(["build", "--release"]).args(package))?;
    Ok(binary::release_folder().join("examples/bare_parse"))
}

/// The tools take turns, so that the machine's moods hit them all.
fn cold(checkout: &Checkout) -> Result<Cold> {
    let (bare_parse, format) = (build_bare_parse()?, checkout.language.format);
    let check = || checkout.afterpass(&["check", "--no-daemon"]);
    let with =
        |program: &str, arguments: &[&str]| sample(checkout.command(program).args(arguments));
    let mut samples: [Vec<Sample>; 5] = Default::default();
    for _ in 0..COLD_RUNS {
        checkout.forget()?;
        let round = [
            sample(&mut check())?,
            sample(&mut check())?,
            sample(checkout.command(&bare_parse).arg(format))?,
            with("jscpd", &[".", "-f", format])?,
            with("ctags", &["-R", "-f", "-", &format!("--languages={format}")])?,
        ];
        samples.iter_mut().zip(round).for_each(|(all, one)| all.push(one));
    }
    let samples = samples.map(|all| Sample::typical(&all));
    let names =
        ["cold check", "check with stored facts, no daemon", "bare parse", "jscpd", "ctags"];
    for (name, sample) in names.iter().zip(samples) {
        println!("{name:<44}{sample}");
    }
    let [cold, cached, parse, jscpd, _] = samples;
    Ok(Cold { check: cold, cached, parse, jscpd, findings: findings(&mut check())? })
}

/// The times of `check` with the daemon, and of `git status`.
fn warm(checkout: &Checkout, expected: &Value) -> Result<(f64, f64)> {
    // Without the store, the daemon's peak includes parsing everything.
    checkout.forget()?;
    let check = || checkout.afterpass(&["check"]);
    let agreeing = thread::scope(|scope| {
        let ask = || findings(&mut check()).is_ok_and(|found| found == *expected);
        let clients: Vec<_> = (0..CLIENTS).map(|_| scope.spawn(ask)).collect();
        clients.into_iter().filter_map(|client| client.join().ok()).filter(|&agrees| agrees).count()
    });
    if agreeing < CLIENTS {
        return Err(format!("only {agreeing} of {CLIENTS} clients got the cold findings").into());
    }

    let (mut ours, mut git) = (Vec::new(), Vec::new());
    for _ in 0..WARM_RUNS {
        ours.push(measure::time(&mut check())?);
        git.push(measure::time(checkout.command("git").arg("status"))?);
    }
    let (ours, git) = (percentile(ours, 50), percentile(git, 50));
    for (name, time) in [("check with the daemon", ours), ("git status", git)] {
        println!("{name:<44}{time:>8.0} ms");
    }

    shares(checkout)?;

    let mut editor = editor::Editor::open(checkout)?;
    let delays = (0..EDITS).map(|_| editor.edit()).collect::<Result<Vec<_>>>()?;
    for percent in [50, 95] {
        let name = format!("edit to diagnostics, {percent}th percentile");
        println!("{name:<44}{:>8.0} ms", percentile(delays.clone(), percent));
    }
    let peak = memory(checkout.daemon()?, "VmHWM").ok_or(measure::LINUX_ONLY)?;
    println!("{:<44}{peak:>8.0} MB", "the daemon's peak memory");
    Ok((ours, git))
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
