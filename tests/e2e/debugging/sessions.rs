//! What a model gets from debuggers, and what the evidence keeps of it.

use afterpass_scripted::Reply;
use serde_json::json;

use super::{node, python, value_of};
use crate::sandbox::assert_has;

#[test]
fn a_model_gets_the_failing_frame_and_may_debug_and_trace() {
    needs!("node");
    let cart = node::cart();
    cart.write(".agentignore", "vault.js\n");
    cart.write("vault.js", "exports.hidden = 1;\n");
    cart.commit();
    cart.git(&["branch", "--force", "main"]);
    cart.edit("cart.js", "item.cents * count", "item.price.cents * count");
    let replies = [
        Reply::calls("debug", json!({"at": "cart.js:9", "expressions": ["items.length"]})),
        Reply::calls("trace", json!({"test": "adds up"})),
        Reply::calls("debug", json!({"at": "cart.js:9", "expressions": ["require('./vault.js')"]})),
        Reply::calls("debug", json!({"at": "vault.js:1"})),
        Reply::edits("cart.js", "item.price.cents * count", "count * item.cents"),
    ];
    let server = cart.with_model("openai", replies);
    let packet = cart.json("clean --no-review", 0);
    let expected = [
        "Hit 1: price at cart.js:3\n  item = {cents: 5}\n  count = 1",
        "items.length = 2",
        "price(item={cents: 5}, count=1) threw TypeError",
        "could run code",
        "there is no file vault.js",
    ];
    let requests = server.requests();
    assert!(requests.len() > expected.len());
    requests.iter().zip(expected).for_each(|(it, part)| assert_has(&json!(it.last_text()), part));
    let kinds =
        Vec::from_iter(packet["recordings"].as_array().unwrap().iter().map(|it| &it["kind"]));
    assert_eq!(kinds, ["failing-frame", "debug", "trace"]);
    cart.run("show").exits(0).prints("the values at the failure in cart.js:3");

    // A session from before there were recordings.
    let logs = cart.state_files(".jsonl");
    let log = logs.iter().find(|it| !it.ends_with("transcript.jsonl")).unwrap();
    let events = std::fs::read_to_string(log).unwrap();
    let older = events.split_inclusive('\n').filter(|it| !it.contains(r#""event":"recorded""#));
    std::fs::write(log, String::from_iter(older)).unwrap();
    assert_eq!(cart.json("show", 0)["recordings"], json!([]));
}

#[test]
fn a_session_goes_on_with_or_without_debugpy() {
    needs!("debugpy");
    let cart = python::cart();
    cart.edit("cart.py", "item.cents * count", "item.cents + count");
    let fix = || Reply::edits("cart.py", "item.cents + count", "count * item.cents");
    let _server = cart.with_model("openai", [fix()]);
    let packet = cart.debugs(&["clean", "--no-review", "--format=json"]).exits(0).json();
    assert_eq!(value_of(&packet["recordings"][0]["hits"][0]["variables"], "amount"), "15");

    let bare = cart.outside("bare");
    cart.pinned("python3").args(["-m", "venv", "--without-pip"]).arg(&bare).status().unwrap();
    let server =
        cart.with_model("openai", [Reply::calls("debug", json!({"at": "cart.py:10"})), fix()]);
    let mut command = cart.command("--no-daemon clean --no-review");
    crate::sandbox::Output::of(command.env("VIRTUAL_ENV", bare)).exits(0);
    assert_has(&json!(server.requests()[1].last_text()), "debugpy is not installed");
}
