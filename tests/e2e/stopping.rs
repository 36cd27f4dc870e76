//! Signals while the project's tests run.

use std::fs::File;
use std::process::{Child, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::sandbox::{Output, Sandbox};
use crate::shop::{shop_with, test_module};

/// Its test forks, and both processes hold a lock for as long as they live and the sandbox exists.
fn hanging_shop() -> Sandbox {
    let lines = [
        "sandbox = os.environ['SANDBOX']",
        "lock = open(sandbox + '/alive', 'w')",
        "fcntl.flock(lock, fcntl.LOCK_SH)",
        "if os.fork() == 0:",
        "    os.mkdir(sandbox + '/started')",
        "while os.path.exists(sandbox):",
        "    time.sleep(0.1)",
    ];
    shop_with(&[("test_extra.py", &test_module(&["fcntl", "os", "time"], &lines))]).litter()
}

fn start(shop: &Sandbox, arguments: &str) -> Child {
    let mut child =
        shop.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while !shop.outside("started").exists() {
        assert_eq!(child.try_wait().unwrap(), None, "it ended before its test started");
        std::thread::sleep(Duration::from_millis(20));
    }
    child
}

fn stop(child: Child, signal: Signal) -> Output {
    kill_process(Pid::from_child(&child), signal).unwrap();
    child.wait_with_output().unwrap().into()
}

fn assert_no_process_is_left(shop: &Sandbox) {
    File::open(shop.outside("alive")).unwrap().try_lock().expect("a test process is still alive");
}

#[test]
fn a_signal_cancels_clean_and_leaves_a_session_that_opens() {
    needs!("python3");
    for signal in [Signal::INT, Signal::TERM] {
        let shop = hanging_shop();
        let before = shop.everything();
        let packet = stop(start(&shop, "clean --format json"), signal).exits(3).json();
        assert_no_process_is_left(&shop);
        assert_eq!(packet["stopReasons"], json!(["cancelled"]));
        assert_eq!(shop.json("show", 0), packet);
        assert_eq!(shop.everything(), before);
    }
}

#[test]
fn a_signal_cancels_verify() {
    needs!("python3");
    let shop = hanging_shop();
    stop(start(&shop, "verify"), Signal::INT).refuses("cancelled");
    assert_no_process_is_left(&shop);
}

#[test]
fn a_killed_session_reads_as_interrupted() {
    needs!("python3");
    let shop = hanging_shop();
    let child = start(&shop, "clean");
    assert_eq!(shop.json("sessions", 0)["sessions"][0]["state"], "running");
    shop.run("apply").refuses("still running");
    stop(child, Signal::KILL);

    let packet = shop.json("show", 0);
    assert_eq!([&packet["outcome"], &packet["stopReason"]], ["handoff", "interrupted"]);
    assert_eq!(packet["findings"].as_array().unwrap().len(), 2);
    std::fs::remove_file(shop.path("test_extra.py")).unwrap();
    assert_eq!(shop.json("clean", 0)["outcome"], "needs-approval");
}
