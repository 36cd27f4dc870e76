//! Tests that hang, fork or print without end.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use afterpass_protocol::ErrorKind;
use afterpass_protocol::VerificationStatus::{Failed, NotRun, Passed};

use crate::project::{Project, assert_failures, assert_says, counts, log};

/// Starts children that ignore SIGTERM, leave the group, and drop their variables as well. Each
/// writes its id to a file.
const FORK: &str = r#"child='trap "" TERM; echo $$ > "$0.new"; mv "$0.new" "$0"; exec sleep 600'
sh -c "$child" "$OUTSIDE/plain" &
(setsid sh -c "$child" "$OUTSIDE/detached" >/dev/null 2>&1 &)
(env -i setsid sh -c "$child" "$OUTSIDE/bare" &)
for it in plain detached bare; do until test -f "$OUTSIDE/$it"; do sleep 0.05; done; done
touch "$OUTSIDE/ready"
"#;

fn is_alive(outside: &Path, child: &str) -> bool {
    let id = fs::read_to_string(outside.join(child)).unwrap();
    let stat = fs::read_to_string(format!("/proc/{}/stat", id.trim()));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

fn assert_all_dead(project: &Project) {
    for child in ["plain", "detached", "bare"] {
        assert!(!is_alive(&project.notes(), child), "{child} lives");
    }
}

fn wait_until(condition: impl Fn() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn nothing_outlives_a_run() {
    let project = Project::scripted(&format!("{FORK}! read -r line"), "");
    project.expect(Passed);
    assert_all_dead(&project);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn nothing_outlives_a_cancellation() {
    let project = Project::scripted(&format!("{FORK}wait"), "");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until(|| project.notes().join("ready").exists());
            project.cancel.cancel();
        });
        assert_eq!(project.try_verify().unwrap_err().kind, ErrorKind::Cancelled);
    });
    assert_all_dead(&project);
}

/// Runs itself a second time, as the process to be killed.
#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn children_die_when_we_are_killed() {
    if let Ok(outside) = std::env::var("AFTERPASS_TEST_VICTIM") {
        let mut project = Project::scripted(&format!("{}wait", FORK.replace("env -i ", "")), "");
        project.set("OUTSIDE", &outside);
        project.expect(Passed);
        return;
    }
    let outside = tempfile::tempdir().unwrap();
    let mut victim = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "processes::children_die_when_we_are_killed"])
        .env("AFTERPASS_TEST_VICTIM", outside.path())
        .env("TMPDIR", outside.path())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| outside.path().join("ready").exists());
    victim.kill().unwrap();
    victim.wait().unwrap();
    wait_until(|| ["plain", "detached"].iter().all(|child| !is_alive(outside.path(), child)));
}

#[test]
fn a_timeout_is_never_a_pass() {
    let passes = "echo '1 passed in 0.1s'";
    let hangs = format!("{passes}; test ! -f changed || sleep 600");
    let verdict = Project::scripted(&hangs, "timeout = '3s'").expect(Failed);
    assert_failures(&verdict.verification.new_failures, &[("time limit", "3s")]);
    assert_eq!(verdict.verification.runs[0].exit_code, None);
    let always = Project::scripted(&format!("{passes}; sleep 600"), "timeout = '1s'");
    assert_says(&always.expect(NotRun), "Raise `timeout`");
}

#[test]
fn the_deadline_stops_a_run() {
    let mut project = Project::scripted("sleep 600", "");
    project.deadline = Some(Instant::now() + Duration::from_secs(1));
    let verdict = project.expect(NotRun);
    assert!(verdict.out_of_time);
    assert_says(&verdict, "time budget");
}

#[test]
fn a_flood_keeps_both_ends_and_every_count() {
    let script = "echo first
        flood() { yes \"$(printf '%0999d')\" | head -n 3000; }
        flood; echo '2 passed in 0.1s'; flood
        head -c 200000000 /dev/zero | tr '\\0' x; printf '\\n\\377\\033[31m3 passed in 0.1s\\n'
        echo '4 passed in 0.1s'; printf '\\033[31mlast'";
    let project = Project::scripted(script, "");
    let verdict = project.expect(Passed);
    assert_eq!(counts(&verdict), Some([6, 0, 0]));
    let log = log(&verdict.verification.runs[0]);
    assert!(log.starts_with("first\n") && log.ends_with("\nlast\n") && log.len() < 5_000_000);
    assert!(log.contains("bytes of output left out") && !log.contains("2 passed"));
}
