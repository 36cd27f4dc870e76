//! Wall time and memory of a process.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::Result;

pub struct Sample {
    pub milliseconds: f64,
    /// Of the process and its children together.
    pub peak_megabytes: f64,
}

pub fn time(command: &mut Command) -> Result<f64> {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).status()?;
    finished(command, status, started)
}

pub fn sample(command: &mut Command) -> Result<Sample> {
    let started = Instant::now();
    let mut child = command.stdout(Stdio::null()).spawn()?;
    let (process, has_ended) = (u64::from(child.id()), AtomicBool::new(false));
    thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            let mut peak = 0.0_f64;
            while !has_ended.load(Ordering::Relaxed) {
                peak = peak.max(family_peak(process));
                thread::sleep(Duration::from_millis(10));
            }
            peak
        });
        let milliseconds = child.wait().map(|status| finished(command, status, started));
        has_ended.store(true, Ordering::Relaxed);
        let peak_megabytes = watcher.join().map_err(|_| "the memory watcher failed")?;
        Ok(Sample { milliseconds: milliseconds??, peak_megabytes })
    })
}

/// 1 means findings.
fn finished(command: &Command, status: std::process::ExitStatus, started: Instant) -> Result<f64> {
    match status.code() {
        Some(0 | 1) => Ok(started.elapsed().as_secs_f64() * 1000.0),
        _ => Err(format!("{} ended with {status}", command.get_program().display()).into()),
    }
}

/// A launcher script does its work in a child.
fn family_peak(process: u64) -> f64 {
    let children =
        fs::read_to_string(format!("/proc/{process}/task/{process}/children")).unwrap_or_default();
    let of_children: f64 = children.split_whitespace().flat_map(str::parse).map(family_peak).sum();
    memory(process, "VmHWM").unwrap_or(0.0) + of_children
}

/// A field of the process's status, in megabytes.
pub fn memory(process: u64, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find(|line| line.starts_with(field))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

pub fn percentile(values: impl IntoIterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() * percent).div_ceil(100) - 1]
}
