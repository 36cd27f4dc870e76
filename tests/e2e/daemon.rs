//! The daemon's life cycle.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::held::{finish, shop_held_in_run};
use crate::sandbox::{Output, Sandbox, eventually};
use crate::shop::{shop, shop_without_tests};
use crate::wire::Wire;

fn with(sandbox: &Sandbox, name: &str, value: impl AsRef<Path>, arguments: &str) -> Output {
    Output::of(sandbox.command(arguments).env(name, value.as_ref()))
}

fn socket(daemon: &Value) -> PathBuf {
    daemon["socket"].as_str().unwrap().into()
}

fn log(daemon: &Value) -> String {
    fs::read_to_string(daemon["log"].as_str().unwrap()).unwrap()
}

/// An orphan stays a zombie where nothing reaps it, which counts as ended.
fn has_ended(daemon: &Value) -> bool {
    let state = match fs::read_to_string(format!("/proc/{}/stat", daemon["pid"])) {
        Ok(stat) => stat.rsplit(") ").next().unwrap().to_owned(),
        Err(_) if cfg!(target_os = "linux") => return true,
        Err(_) => {
            let pid = daemon["pid"].to_string();
            Output::of(Command::new("ps").args(["-o", "stat=", "-p", &pid])).stdout
        }
    };
    state.is_empty() || state.starts_with('Z')
}

#[test]
fn it_starts_reports_and_stops() {
    let shop = shop();
    shop.run("daemon status").exits(0).prints("No daemon");
    shop.run("daemon stop").exits(0).prints("No daemon");
    let daemon = shop.json("daemon start", 0);
    assert_eq!(shop.json("daemon start", 0), daemon);
    assert_eq!(shop.json("daemon status", 0), daemon);
    let socket = socket(&daemon);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(&socket), mode(socket.parent().unwrap())], [0o600, 0o700]);

    assert_eq!(shop.json("daemon stop", 0)["pid"], daemon["pid"]);
    assert!(!socket.exists());
    assert_eq!(
        shop.json("daemon status", 0),
        json!({"running": false, "pid": null, "socket": null})
    );
    eventually("it has ended", || has_ended(&daemon));
}

#[test]
fn with_and_without_it_the_answers_are_the_same() {
    let shop = shop().litter().swallow_errors();
    let report = shop.json("check --no-daemon", 1);
    assert_eq!(with(&shop, "AFTERPASS_NO_DAEMON", "1", "check --format json").json(), report);
    let error = shop.json("check --base nowhere --no-daemon", 2);
    assert_eq!(shop.json("daemon status", 0)["running"], false);

    assert_eq!(shop.json("check", 1), report);
    assert_eq!(shop.json("check --base nowhere", 2), error);
    assert!(log(&shop.json("daemon status", 0)).contains("afterpass/check"));
    assert_eq!(shop.json("-C .. check", 2), shop.json("-C .. check --no-daemon", 2));
}

#[test]
fn ten_racing_clients_start_one_and_each_worktree_has_its_own() {
    let shop = shop().litter();
    let clients = Vec::from_iter((0..10).map(|_| shop.spawn("check")));
    clients.into_iter().for_each(|client| drop(finish(client).exits(1)));
    let daemon = shop.json("daemon status", 0);
    assert_eq!(log(&daemon).matches("started").count(), 1);
    assert_eq!(log(&daemon).matches("afterpass/check").count(), 10);

    shop.git(&["worktree", "add", "--quiet", "../other"]);
    let other = shop.json("-C ../other daemon start", 0);
    assert_ne!(other["pid"], daemon["pid"]);
    shop.git(&["worktree", "remove", "../other"]);
    eventually("it has ended with its worktree", || has_ended(&other));
    assert!(!has_ended(&daemon));
}

#[test]
#[cfg(target_os = "linux")]
fn it_keeps_nothing_of_its_starter() {
    let shop = shop().litter();
    // The output ends only if the daemon has not kept the extra copy of its pipe.
    let mut starter = shop.pinned("sh");
    starter.args(["-c", "\"$0\" check 7>&1", env!("CARGO_BIN_EXE_afterpass")]);
    starter.env("API_TOKEN", "hunter2").env("GIT_DIR", shop.path(".git"));
    Output::of(&mut starter).exits(1);
    with(&shop, "API_TOKEN", "hunter2", "check --base hunter2").exits(2);

    let daemon = shop.json("daemon status", 0);
    let process = PathBuf::from(format!("/proc/{}", daemon["pid"]));
    if rustix::process::geteuid().is_root() {
        assert_eq!(fs::read(process.join("environ")).unwrap(), b"");
        assert_eq!(fs::read_link(process.join("cwd")).unwrap(), Path::new("/"));
    } else {
        assert!(fs::read(process.join("environ")).is_err(), "only root may look into it");
    }
    // From /proc, since in a container a session whose leader is outside has the id 0.
    let session_of = |process: &Path| {
        let status = fs::read_to_string(process.join("stat")).unwrap();
        status.rsplit_once(") ").unwrap().1.split(' ').nth(3).unwrap().to_owned()
    };
    assert_ne!(session_of(&process), session_of(Path::new("/proc/self")));
    assert!(log(&daemon).contains("error=revision") && !log(&daemon).contains("hunter2"));
}

#[test]
fn each_request_brings_its_own_environment() {
    let shop = shop().litter();
    let index = shop.outside("index");
    fs::copy(shop.path(".git/index"), &index).unwrap();
    Output::of(shop.pinned("git").env("GIT_INDEX_FILE", &index).args(["add", "shop.py"])).exits(0);
    for _ in 0..2 {
        with(&shop, "GIT_INDEX_FILE", &index, "check --staged").exits(1);
        shop.run("check --staged").exits(0);
    }
}

#[test]
fn a_stale_or_deleted_socket_is_replaced() {
    let shop = shop();
    let first = shop.json("daemon start", 0);
    shop.signal_daemon(Signal::KILL);
    eventually("it has ended", || has_ended(&first));
    assert!(socket(&first).exists());
    shop.run("daemon status").exits(0).prints("No daemon");
    let second = shop.json("daemon start", 0);
    assert_ne!(second["pid"], first["pid"]);

    fs::remove_file(socket(&second)).unwrap();
    assert_eq!(shop.json("daemon start", 0)["pid"], second["pid"]);
}

#[test]
fn a_home_too_long_for_a_socket_works() {
    let shop = shop().litter();
    let home = shop.outside(&"long".repeat(40));
    let run = |arguments| with(&shop, "AFTERPASS_HOME", &home, arguments);
    run("check").exits(1);
    let daemon = run("daemon status --format json").json();
    assert!(log(&daemon).contains("afterpass/check") && !socket(&daemon).starts_with(&home));
    fs::remove_dir_all(&home).unwrap();
    eventually("it has ended with its home", || has_ended(&daemon));
    assert!(!socket(&daemon).exists());
}

#[test]
fn where_none_can_start_commands_work_in_process() {
    let shop = shop().litter();
    fs::create_dir_all(shop.outside("home/state")).unwrap();
    fs::create_dir(shop.outside("elsewhere")).unwrap();
    symlink(shop.outside("elsewhere"), shop.outside("home/state/daemons")).unwrap();
    shop.run("daemon start").refuses("is a link");
    shop.run("clean --detach").refuses("is a link");
    assert_eq!(shop.json("check", 1), shop.json("check --no-daemon", 1));
    assert_eq!(fs::read_dir(shop.outside("elsewhere")).unwrap().count(), 0);

    // A home that takes no socket, not even from root.
    fs::remove_file(shop.outside("home/state/daemons")).unwrap();
    fs::write(shop.outside("home/state/daemons"), "").unwrap();
    shop.run("daemon start").refuses("could not create");
    shop.run("check").exits(1);
    with(&shop, "AFTERPASS_IDLE_TIMEOUT", "soon", "check").refuses("not a duration");
}

#[test]
fn it_ends_when_idle_but_not_under_a_client_or_a_session() {
    needs!("python3");
    let shop = shop_held_in_run(1);
    let start = |shop: &Sandbox| {
        with(shop, "AFTERPASS_IDLE_TIMEOUT", "2s", "daemon start --format json").exits(0).json()
    };
    // A daemon that was left alone later is the clock: once it has ended, ours would have too.
    let clock = shop_without_tests();
    let outlast_the_timeout = || {
        let daemon = start(&clock);
        eventually("an idle daemon has ended", || has_ended(&daemon));
    };
    let daemon = start(&shop);
    let mut client = Wire::at(&shop, daemon["socket"].as_str().unwrap());
    outlast_the_timeout();
    client.call("startSession", json!({}));
    drop(client);
    shop.wait_until_held();
    outlast_the_timeout();
    assert!(!has_ended(&daemon));

    shop.let_go();
    eventually("it has ended", || has_ended(&daemon));
    assert_eq!(shop.json("show", 0)["outcome"], "needs-approval");
}

#[test]
fn another_build_has_its_own_daemon_and_respects_the_sessions_of_this_one() {
    needs!("python3");
    let shop = shop_held_in_run(1);
    let rebuilt = shop.outside("afterpass");
    // Copied by another process, since a file that a thread of this one has open cannot be run.
    Output::of(shop.pinned("cp").arg(env!("CARGO_BIN_EXE_afterpass")).arg(&rebuilt)).exits(0);
    let other = |arguments: &str| {
        Output::of(shop.pinned(rebuilt.to_str().unwrap()).args(arguments.split(' ')))
    };
    let child = shop.run_until_held("clean");
    let daemon = other("daemon start --format json").exits(0).json();
    assert_ne!(daemon["pid"], shop.json("daemon status", 0)["pid"]);
    other("resume").refuses("still running");
    other("reject").refuses("still running");
    other("cancel").refuses("another process");
    shop.let_go();
    finish(child).exits(0);
    other("apply").exits(0);
    other("daemon stop").exits(0);
}

#[test]
fn a_second_signal_leaves_a_daemon_that_does_not_answer() {
    needs!("python3");
    let shop = shop_held_in_run(1);
    let mut child = shop.run_until_held("clean");
    let daemon = shop.json("daemon status", 0)["pid"].as_i64().unwrap();
    let daemon = Pid::from_raw(daemon as i32).unwrap();
    kill_process(daemon, Signal::STOP).unwrap();
    eventually("the command has ended", || {
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        child.try_wait().unwrap().is_some()
    });
    kill_process(daemon, Signal::CONT).unwrap();
    finish(child).refuses("stopped waiting for the daemon");
}
