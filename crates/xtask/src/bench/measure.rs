//! The time and memory of a process.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use serde_json::Value;

use crate::Result;

pub const LINUX_ONLY: &str = "memory and CPU time can be read only on Linux";
/// Linux counts in hundredths of a second here, whatever its clock.
const TICK_MILLISECONDS: f64 = 10.0;

/// Of a process and its children together.
#[derive(Clone, Copy)]
pub struct Sample {
    pub milliseconds: f64,
    pub cpu_milliseconds: f64,
    pub peak_megabytes: f64,
}

impl Sample {
    /// The median times, and the highest memory.
    pub fn typical(all: &[Self]) -> Self {
        Self {
            milliseconds: percentile(all.iter().map(|it| it.milliseconds), 50),
            cpu_milliseconds: percentile(all.iter().map(|it| it.cpu_milliseconds), 50),
            peak_megabytes: percentile(all.iter().map(|it| it.peak_megabytes), 100),
        }
    }

    /// `self` had ten times the input of `smaller`.
    pub fn print_growth(&self, smaller: &Self) {
        against_target("  growth of time", self.milliseconds / smaller.milliseconds, 12.0);
        against_target("  growth of memory", self.peak_megabytes / smaller.peak_megabytes, 12.0);
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { milliseconds: wall, cpu_milliseconds: cpu, peak_megabytes: peak } = self;
        write!(formatter, "{wall:>8.0} ms{cpu:>8.0} ms of CPU{peak:>8.0} MB")
    }
}

pub fn against_target(name: &str, figure: f64, target: f64) {
    let verdict = if figure <= target { "met" } else { "MISSED" };
    println!("{name:<44}{figure:>8.3}  at most {target}: {verdict}");
}

/// A measurement counts only if the planted problems are found.
pub fn findings(command: &mut Command) -> Result<Value> {
    let mut report: Value =
        serde_json::from_slice(&command.args(["--format", "json"]).output()?.stdout)?;
    match report["findings"].take() {
        Value::Array(findings) if !findings.is_empty() => Ok(findings.into()),
        _ => Err(format!("the planted problems were not found: {report}").into()),
    }
}

/// Of this process's children that have ended.
fn childrens_cpu_milliseconds() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat").or(Err(LINUX_ONLY))?;
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    Ok(fields.skip(13).take(2).flat_map(str::parse::<f64>).sum::<f64>() * TICK_MILLISECONDS)
}

/// Of each living thread, which is counted far more finely.
pub fn threads_cpu_milliseconds(process: u64) -> Result<BTreeMap<PathBuf, f64>> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).or(Err(LINUX_ONLY))?;
    let read = |thread: PathBuf| {
        let stat = fs::read_to_string(thread.join("schedstat")).ok()?;
        Some((thread, stat.split(' ').next()?.parse::<f64>().ok()? / 1e6))
    };
    let times = BTreeMap::from_iter(threads.flatten().filter_map(|it| read(it.path())));
    if times.is_empty() { Err("this kernel keeps no `schedstat`".into()) } else { Ok(times) }
}

pub fn time(command: &mut Command) -> Result<f64> {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).status()?;
    finished(command, status, started)
}

pub fn sample(command: &mut Command) -> Result<Sample> {
    let (cpu_before, started) = (childrens_cpu_milliseconds()?, Instant::now());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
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
        let cpu_milliseconds = childrens_cpu_milliseconds()? - cpu_before;
        Ok(Sample { milliseconds: milliseconds??, cpu_milliseconds, peak_megabytes })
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
