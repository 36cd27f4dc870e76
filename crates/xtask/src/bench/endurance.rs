//! The daemon's memory over a long day of edits and sessions, and its CPU time afterwards.

use std::time::Duration;

use serde_json::Value;

use super::Options;
use super::checkout::{Checkout, USUAL_CHANGE};
use super::editor::Editor;
use super::measure::{LINUX_ONLY, against_target, memory, percentile, threads_cpu_milliseconds};
use crate::Result;

const SESSIONS: usize = 200;
const EDITS_PER_SESSION: usize = 50;
/// So many rounds are the warm-up, and make one figure.
const STRETCH: usize = 20;
const IDLE: Duration = Duration::from_secs(30);
/// The project's tests are not what is measured.
const SETTINGS: &str = "[[run]]\nname = \"nothing\"\ncommand = [\"true\"]\n";

pub fn run(options: &Options) -> Result {
    let mut checkout = Checkout::of(&options.repository, &options.binary.path()?, 1)?;
    checkout.write("afterpass.toml", SETTINGS)?;
    checkout.commit()?;
    checkout.spoil(USUAL_CHANGE)?;
    let mut editor = Editor::open(&checkout)?;
    let daemon = checkout.daemon()?;

    let mut levels = Vec::new();
    for stretch in 1..=SESSIONS / STRETCH {
        let mut readings = Vec::new();
        for _ in 0..STRETCH {
            for _ in 0..EDITS_PER_SESSION {
                editor.edit()?;
            }
            readings.push(memory(daemon, "VmRSS").ok_or(LINUX_ONLY)?);
            clean(&checkout)?;
        }
        let (sessions, level) = (stretch * STRETCH, percentile(readings, 50));
        let name = format!("{} edits and {sessions} sessions", sessions * EDITS_PER_SESSION);
        println!("{name:<44}{level:>8.0} MB");
        levels.push(level);
    }
    against_target(
        "last level to the first after warm-up",
        levels[levels.len() - 1] / levels[1],
        1.1,
    );

    // The last session's work may still be ending.
    std::thread::sleep(Duration::from_secs(3));
    let before = threads_cpu_milliseconds(daemon)?;
    std::thread::sleep(IDLE);
    let after = threads_cpu_milliseconds(daemon)?;
    let used = after.iter().map(|(thread, total)| total - before.get(thread).unwrap_or(&0.0));
    let name = format!("CPU time in {} idle seconds", IDLE.as_secs());
    println!("{name:<44}{:>8.1} ms", used.sum::<f64>());
    Ok(())
}

fn clean(checkout: &Checkout) -> Result {
    let output = checkout.afterpass(&["clean", "--no-model", "--format=json"]).output()?;
    let packet: Value = serde_json::from_slice(&output.stdout)?;
    match packet["fixed"].as_array() {
        Some(fixed) if !fixed.is_empty() => Ok(()),
        _ => Err(format!("a session fixed nothing: {packet}").into()),
    }
}
