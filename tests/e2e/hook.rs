use std::fs::{self, File};

use serde_json::{Value, json};

use crate::sandbox::{Output, Sandbox};
use crate::shop::shop;

/// Started outside the project, so that the event must say where that is.
fn hook(sandbox: &Sandbox, flags: &str, event: impl ToString) -> Value {
    fs::write(sandbox.outside("event"), event.to_string()).unwrap();
    let mut command = sandbox.command(&format!("hook stop --agent {flags}"));
    command.current_dir(sandbox.outside("")).stdin(File::open(sandbox.outside("event")).unwrap());
    Output::of(&mut command).exits(0).json()
}

fn event(sandbox: &Sandbox, conversation: &str, continued: bool) -> Value {
    let cwd = sandbox.path("");
    json!({"hook_event_name": "Stop", "session_id": conversation, "cwd": cwd, "stop_hook_active": continued})
}

#[test]
fn an_agent_is_sent_back_twice_in_each_turn_that_changes_something() {
    for agent in ["claude", "codex"] {
        let sandbox = shop().swallow_errors();
        let stop = |id, continued| hook(&sandbox, agent, event(&sandbox, id, continued));
        for turn in ["# One\n", "# Two\n"] {
            sandbox.write("README.md", turn);
            for continued in [false, true] {
                let reply = stop("../a", continued);
                assert_eq!(reply["decision"], "block");
                assert!(reply["reason"].as_str().unwrap().contains("shop.py:14 swallowed-error"));
            }
            let message = "Afterpass: 1 finding still open; `afterpass check` has the details.";
            assert_eq!(stop("../a", true), json!({"systemMessage": message}));
        }
        assert_eq!(stop("../a", false), json!({}), "a turn that changed nothing");
        assert_eq!(stop("../a", true), json!({}), "another hook made it go on");
        assert_eq!(stop("another", false)["decision"], "block");
    }
}

#[test]
fn cursor_gets_a_follow_up_unless_it_was_interrupted() {
    let sandbox = shop().swallow_errors();
    let stop = |status, loops| {
        let roots = [sandbox.path("")];
        let event = json!({"conversation_id": "a", "workspace_roots": roots, "status": status, "loop_count": loops});
        hook(&sandbox, "cursor", format!("\u{feff}{event}"))
    };
    assert_eq!(stop("aborted", 0), json!({}));
    for loops in [0, 1] {
        assert!(stop("completed", loops)["followup_message"].as_str().unwrap().contains("shop.py"));
    }
    assert_eq!(stop("completed", 2), json!({}));
}

#[test]
fn it_is_quiet_below_the_threshold_and_once_the_change_is_mended() {
    let sandbox = shop().litter();
    assert_eq!(hook(&sandbox, "claude --fail-on high", event(&sandbox, "a", false)), json!({}));
    assert_eq!(hook(&sandbox, "claude", event(&sandbox, "b", false))["decision"], "block");
    sandbox.git(&["checkout", "shop.py"]);
    assert_eq!(hook(&sandbox, "claude", event(&sandbox, "b", true)), json!({}));
}

#[test]
fn commits_count_on_a_branch_and_not_on_the_default_one() {
    let sandbox = shop().litter();
    sandbox.commit();
    assert_eq!(hook(&sandbox, "claude", event(&sandbox, "a", false))["decision"], "block");
    sandbox.git(&["checkout", "--quiet", "-B", "main"]);
    sandbox.run("check").exits(1);
    assert_eq!(hook(&sandbox, "claude", event(&sandbox, "b", false)), json!({}));
    let sandbox = sandbox.swallow_errors();
    assert_eq!(hook(&sandbox, "claude", event(&sandbox, "b", false))["decision"], "block");
}

#[test]
fn a_long_brief_is_cut_and_says_so() {
    let sandbox = shop();
    for number in 0..60 {
        sandbox.write(&format!("part{number}.py"), "import os\n");
    }
    let reply = hook(&sandbox, "claude", event(&sandbox, "a", false));
    let brief = reply["reason"].as_str().unwrap();
    assert!(brief.len() < 10_000 && brief.ends_with("has all 60 findings.\n"), "{brief}");
}

#[test]
fn no_failure_of_ours_holds_the_agent() {
    let sandbox = shop().litter();
    let fails = |event: String, cause: &str| {
        let reply = hook(&sandbox, "claude", event);
        assert!(reply["systemMessage"].as_str().unwrap().contains(cause), "{reply}");
        assert_eq!(reply["decision"], Value::Null);
    };
    for broken in ["", "{", "[]", "{}", r#"{"session_id": 1}"#] {
        fails(broken.into(), "no stop event");
    }
    fails(json!({"session_id": "a"}).to_string(), "repository");
    fails(json!({"session_id": "a", "cwd": sandbox.path("gone")}).to_string(), "cannot work in");

    fs::create_dir_all(sandbox.outside("home/state")).unwrap();
    fs::write(sandbox.outside("home/state/conversations"), "").unwrap();
    fails(event(&sandbox, "a", false).to_string(), "conversations");
    sandbox.write("afterpass.toml", "[rulez]\n");
    fails(event(&sandbox, "a", false).to_string(), "afterpass.toml");

    // To an agent, 2 means "go back to work".
    for wrong in ["hook stop --agent nobody", "hook stpo", "--wrong hook stop"] {
        sandbox.run(wrong).exits(1);
    }
    sandbox.run("hook stop --agent claude --format sarif").exits(0);
}
