//! What the daemon and the store remember never changes an answer.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use crate::sandbox::{Output, Sandbox};

/// Enough for the daemon to build its table of postings.
const QUIET_FILES: usize = 240;
const PATHS: [&str; 6] =
    ["a.py", "b.py", "pkg/c.py", "pkg/deep/d.py", "vendor/e.py", "tests/test_f.py"];
const PIECES: [&str; 7] = [
    "import os\n",
    "import re\n",
    "def _helper():\n    return 1\n",
    "from a import _helper\nVALUE = _helper()\n",
    "def save(order):\n    try:\n        order.write()\n    except Exception:\n        pass\n",
    "def total(items, tax):\n    result = 0\n    for item in items:\n        if item.count > 0 and not item.free:\n            result += item.price * item.count\n    return round(result * (1 + tax), 2)\n",
    "def half(a, :\n",
];

#[derive(Debug, Clone)]
enum Step {
    Write(usize, Vec<usize>),
    Rename(usize, usize),
    Delete(usize),
    Stage,
    Commit,
    Checkout(&'static str),
    ResetToMain,
    Ignore(&'static str),
}

fn step() -> impl Strategy<Value = Step> {
    let path = || 0..PATHS.len();
    let pieces = prop::collection::vec(0..PIECES.len(), 1..4);
    prop_oneof![
        8 => (path(), pieces).prop_map(|(path, pieces)| Step::Write(path, pieces)),
        2 => (path(), path()).prop_map(|(from, to)| Step::Rename(from, to)),
        2 => path().prop_map(Step::Delete),
        1 => Just(Step::Stage),
        2 => Just(Step::Commit),
        3 => prop::sample::select(&["main", "work"][..]).prop_map(Step::Checkout),
        1 => Just(Step::ResetToMain),
        1 => prop::sample::select(&["", "pkg/\n", "b.py\n"][..]).prop_map(Step::Ignore),
    ]
}

fn take(sandbox: &Sandbox, step: &Step) {
    let exists = |path: &usize| sandbox.path(PATHS[*path]).exists();
    match step {
        Step::Write(path, pieces) => {
            sandbox
                .write(PATHS[*path], pieces.iter().map(|&piece| PIECES[piece]).collect::<String>());
        }
        Step::Rename(from, to) if exists(from) => {
            fs::create_dir_all(sandbox.path(PATHS[*to]).parent().unwrap()).unwrap();
            fs::rename(sandbox.path(PATHS[*from]), sandbox.path(PATHS[*to])).unwrap();
        }
        Step::Delete(path) if exists(path) => fs::remove_file(sandbox.path(PATHS[*path])).unwrap(),
        Step::Rename(..) | Step::Delete(_) => {}
        Step::Stage => drop(sandbox.git(&["add", "--all"])),
        Step::Commit => sandbox.commit(),
        Step::Checkout(branch) => drop(sandbox.git(&["checkout", "--quiet", "--force", branch])),
        // It moves the base and keeps the files, and so cannot conflict.
        Step::ResetToMain => drop(sandbox.git(&["reset", "--quiet", "--soft", "main"])),
        Step::Ignore(patterns) => sandbox.write(".gitignore", patterns),
    }
}

fn project() -> Sandbox {
    let quiet = (0..QUIET_FILES)
        .map(|n| (format!("lib/m{n}.py"), format!("def f{n}(x):\n    return f{}(x)\n", n + 1)));
    let quiet: Vec<(String, String)> = quiet.collect();
    let mut files: Vec<(&str, &str)> =
        quiet.iter().map(|(path, text)| (&**path, &**text)).collect();
    files.extend([("a.py", PIECES[2]), ("b.py", PIECES[3]), ("pkg/c.py", PIECES[5])]);
    Sandbox::new(&files)
}

/// In a new process, with nothing stored.
fn cold_report(sandbox: &Sandbox) -> Value {
    let home = tempfile::tempdir().unwrap();
    let mut check = sandbox.command("check --no-daemon --fail-on never --format json");
    Output::of(check.env("AFTERPASS_HOME", home.path())).exits(0).json()
}

proptest! {
    #![proptest_config(Config {
        cases: 5,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn after_any_steps_the_daemon_agrees_with_a_cold_run(steps in prop::collection::vec(step(), 16)) {
        let sandbox = project();
        let mut findings = 0;
        for step in &steps {
            take(&sandbox, step);
            let live = sandbox.json("check --fail-on never", 0);
            findings += live["findings"].as_array().unwrap().len();
            prop_assert_eq!(live, cold_report(&sandbox), "after {:?}", step);
        }
        prop_assert!(findings > 0);
        prop_assert!(sandbox.json("daemon status", 0)["pid"].is_u64());
    }
}

#[test]
fn a_damaged_store_is_rebuilt() {
    let sandbox = project();
    sandbox.write("copy.py", PIECES[5]);
    let expected = cold_report(&sandbox);
    let check = || sandbox.json("check --no-daemon --fail-on never", 0);
    assert_eq!(check(), expected);
    let store =
        fs::read_dir(sandbox.outside("home/cache/facts")).unwrap().next().unwrap().unwrap().path();
    let intact = fs::read(&store).unwrap();

    let mut flipped = intact.clone();
    flipped.iter_mut().skip(8192).step_by(61).for_each(|byte| *byte ^= 0x55);
    for damaged in [b"not a database".to_vec(), intact[..intact.len() / 2].to_vec(), flipped] {
        fs::write(&store, &damaged).unwrap();
        assert_eq!(check(), expected);
        assert_ne!(fs::read(&store).unwrap_or_default(), damaged);
        assert_eq!(check(), expected);
        assert!(fs::read(&store).unwrap().starts_with(b"SQLite"));
    }
}
