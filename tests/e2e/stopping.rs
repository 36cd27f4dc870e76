//! Signals, cancellation and deaths while the project's tests run, and going on afterwards.

use rustix::process::Signal;
use serde_json::json;

use crate::held::{finish, shop_held_in_run, stop};
use crate::sandbox::eventually;
use crate::shop::{shop, shop_without_tests};

#[test]
fn a_signal_cancels_clean_and_leaves_a_session_that_opens() {
    needs!("python3");
    for (signal, flag) in [(Signal::INT, ""), (Signal::TERM, ""), (Signal::INT, "--no-daemon")] {
        let shop = shop_held_in_run(1);
        let before = shop.everything();
        let child = shop.run_until_held(&format!("clean --format json {flag}"));
        let packet = stop(child, signal).exits(3).json();
        assert!(!shop.has_test_processes());
        assert_eq!(packet["stopReasons"], json!(["cancelled"]));
        assert_eq!(shop.json("show", 0), packet);
        assert_eq!(shop.everything(), before);
    }
}

#[test]
fn a_signal_cancels_verify() {
    needs!("python3");
    for command in ["verify", "verify --no-daemon"] {
        let shop = shop_held_in_run(1);
        stop(shop.run_until_held(command), Signal::INT).refuses("cancelled");
        assert!(!shop.has_test_processes());
    }
}

#[test]
fn a_client_that_dies_takes_its_verify_along() {
    needs!("python3");
    let shop = shop_held_in_run(1);
    stop(shop.run_until_held("verify"), Signal::KILL);
    eventually("the tests are dead", || !shop.has_test_processes());
    assert_eq!(shop.json("daemon status", 0)["running"], true);
}

#[test]
fn a_session_outlives_its_client() {
    needs!("python3");
    let shop = shop_held_in_run(1);
    stop(shop.run_until_held("clean"), Signal::KILL);
    assert_eq!(shop.json("show", 0)["state"], "running");
    shop.let_go();
    eventually("it has ended", || shop.json("show", 0)["state"] == "finished");
    assert_eq!(shop.json("show", 0)["outcome"], "needs-approval");
}

#[test]
fn a_detached_session_is_cancelled_from_elsewhere_and_resumed() {
    needs!("python3");
    let shop = shop_held_in_run(1);
    shop.run("clean --detach --no-daemon").refuses("needs the daemon");
    let id = shop.run("clean --detach").exits(0).stdout.trim().to_owned();
    shop.wait_until_held();
    assert_eq!(shop.json("daemon status", 0)["sessions"], json!([id]));
    shop.run("resume").refuses("still running");
    shop.run("cancel --no-daemon").refuses("another process");
    shop.run("cancel").exits(0).prints(&format!("Cancelled session {id}"));
    assert!(!shop.has_test_processes());

    // The same files, committed, are the same change.
    shop.commit();
    let packet = shop.json("resume", 0);
    assert_eq!([&packet["session"], &packet["outcome"]], [&id, "needs-approval"]);
    shop.run("cancel").exits(0).prints("already ended");
    shop.run("resume").refuses("nothing left to do");
    shop.run("apply").exits(0);
    shop.run("resume").refuses("already applied");
}

#[test]
fn a_killed_process_leaves_its_session_interrupted() {
    needs!("python3");
    let shop = shop_held_in_run(1);
    let child = shop.run_until_held("clean --no-daemon");
    assert_eq!(shop.json("sessions", 0)["sessions"][0]["state"], "running");
    shop.run("apply").refuses("still running");
    shop.run("resume").refuses("still running");
    stop(child, Signal::KILL);

    let packet = shop.json("show", 0);
    assert_eq!([&packet["outcome"], &packet["stopReason"]], ["handoff", "interrupted"]);
    assert_eq!(packet["findings"].as_array().unwrap().len(), 2);
    assert_eq!(shop.json("clean", 0)["outcome"], "needs-approval");
}

#[test]
fn a_killed_daemon_leaves_no_process_and_loses_no_session() {
    needs!("python3");
    let shop = shop_held_in_run(3);
    let earlier = shop.json("clean", 0);
    let child = shop.run_until_held("clean --fresh");
    shop.signal_daemon(Signal::KILL);
    finish(child).refuses("the daemon ended");
    eventually("the tests are dead", || !shop.has_test_processes());

    assert_eq!(shop.json(&format!("show {}", earlier["session"].as_str().unwrap()), 0), earlier);
    assert_eq!(shop.json("show", 0)["stopReason"], "interrupted");
    assert_eq!(shop.json("resume", 0)["patch"], earlier["patch"]);
}

#[test]
fn a_daemon_that_dies_during_a_call_is_reported() {
    needs!("python3");
    let shop = shop_held_in_run(1);
    let child = shop.run_until_held("verify");
    shop.signal_daemon(Signal::KILL);
    finish(child).refuses("the daemon ended before it answered");
}

#[test]
fn stopping_the_daemon_cancels_its_sessions_and_says_so() {
    needs!("python3");
    let shop = shop_held_in_run(1);
    let child = shop.run_until_held("clean --format json");
    let stopped = shop.run("daemon stop").exits(0);
    assert!(!shop.has_test_processes());
    let packet = finish(child).exits(3).json();
    assert_eq!(packet["stopReason"], "cancelled");
    stopped.prints(&format!("afterpass resume {}", packet["session"].as_str().unwrap()));
}

#[test]
fn a_terminated_daemon_cancels_its_calls() {
    needs!("python3");
    let shop = shop_held_in_run(1);
    let child = shop.run_until_held("verify");
    shop.signal_daemon(Signal::TERM);
    finish(child).refuses("cancelled");
    assert!(!shop.has_test_processes());
    eventually("its files are gone", || shop.state_files(".sock").is_empty());
}

#[test]
fn a_handoff_is_resumed_with_a_wider_scope_or_more_time() {
    needs!("python3");
    let shop = shop().litter();
    assert_eq!(shop.json("clean --scope other.py", 3)["stopReason"], "scope");
    shop.run("resume --scope shop.py:9-2").refuses("not a selection");
    let packet = shop.json("resume --scope shop.py", 0);
    assert_eq!(packet["fixed"].as_array().unwrap().len(), 2);

    assert_eq!(shop.json("clean --time-budget 1ms", 3)["stopReason"], "time-budget");
    let packet = shop.json("resume --time-budget 1h", 0);
    assert_eq!(packet["settings"]["budget"]["seconds"], 3600.0);
}

#[test]
fn a_session_is_not_resumed_on_another_change() {
    let shop = shop_without_tests().litter();
    let packet = shop.json("clean", 3);
    let shop = shop.improve();
    shop.run("resume").refuses("saw another change");
    assert_eq!(shop.json("show", 0), packet);
}
