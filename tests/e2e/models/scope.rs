//! Where a model may write.

use std::os::unix::fs::symlink;

use afterpass_scripted::Reply;
use serde_json::json;

use super::*;
use crate::sandbox::eventually;
use crate::shop::{CONFIG, shop_with};
use crate::wire::Wire;

fn write(path: &str) -> Reply {
    Reply::calls("write_file", json!({"path": path, "content": "x = 1\n"}))
}

#[test]
fn a_write_outside_is_refused_and_the_handoff_names_the_scope_that_would_do() {
    needs!("python3");
    in_both_apis(|api| {
        let shop =
            shop_with(&[("errors.py", "class BadText(ValueError):\n    pass\n")]).swallow_errors();
        let outside = || Reply::edits("errors.py", "    pass", "    \"\"\"No JSON.\"\"\"");
        let server = shop.with_model(api, [outside(), done(), outside().and(fix())]);
        let packet = shop.clean("");
        assert_stops(&packet, &["scope"]);
        assert_eq!(told(&server)[1], "Refused: errors.py is outside the edit scope.");
        assert_eq!(packet["suggestedScope"], json!(["errors.py", "shop.py"]));
        assert_stops(&shop.json("resume --scope errors.py --scope shop.py", 0), &[]);
        assert_eq!(told(&server)[3], "Wrote shop.py.");
    });
}

#[test]
fn no_spelling_leads_past_the_scope() {
    needs!("python3");
    let config = format!("{CONFIG}[scope]\nread-only = ['db/**']");
    let files = [
        ("afterpass.toml", &*config),
        ("db/a.py", ""),
        (".gitignore", "out/"),
        (".agentignore", "vault/"),
    ];
    let shop = shop_with(&files).swallow_errors();
    symlink("..", shop.path("up")).and(symlink("db/a.py", shop.path("link.py"))).unwrap();
    let cases = [
        ("../outside.py", "no file of the repository"),
        ("/tmp/outside.py", "no file of the repository"),
        ("x/../db/a.py", "db/a.py is read-only"),
        ("DB/b.py", "letter case"),
        ("Shop.py", "letter case"),
        ("up/outside.py", "below a file, a link"),
        ("link.py", "is a link"),
        ("shop.py/x.py", "below a file"),
        ("db", "is a folder"),
        (".git/hooks/pre-commit", "read-only"),
        ("afterpass.toml", "read-only"),
        ("web/.agentignore", "read-only"),
        (".gitattributes", "read-only"),
        ("out/a.py", "hidden"),
        ("vault/a.py", "hidden"),
        (".env", "hidden"),
    ];
    let server = shop.with_model("openai", cases.map(|(path, _)| write(path)));
    let packet = shop.clean("--scope **");
    assert_stops(&packet, &["scope"]);
    assert_eq!(packet["attempts"][0]["files"], json!([]));
    assert_eq!(told(&server).len(), cases.len() + 1);
    told(&server)[1..].iter().zip(cases).for_each(|(told, (_, why))| assert_has(&json!(told), why));
}

#[test]
fn a_selection_holds_for_edits_deletions_and_renames() {
    needs!("python3");
    let shop = swallowing().litter();
    let refused = [
        futile("Sums"),
        write("shop.py"),
        Reply::calls("delete_file", json!({"path": "shop.py"})),
        Reply::calls("rename_symbol", json!({"symbol": "load", "new_name": "read"})),
        write("test_new.py"),
    ];
    let server = shop.with_model("anthropic", refused.into_iter().chain([fix()]));
    let packet = shop.clean("--scope shop.py:4 --scope shop.py:9 --scope shop.py:16-17");
    assert_stops(&packet, &[]);
    assert!(
        told(&server)[1..6].iter().all(|it| it.ends_with("is outside the edit scope.")),
        "{:?}",
        told(&server)
    );
}

#[test]
fn a_finding_out_of_reach_costs_no_request() {
    needs!("python3");
    let shop = swallowing();
    let server = shop.with_model("openai", [fix()]);
    assert_eq!(shop.clean("--scope docs/")["suggestedScope"], json!(["docs/", "shop.py"]));
    shop.write(".agentignore", "shop.py");
    let packet = shop.clean("");
    assert_stops(&packet, &["scope"]);
    assert_eq!(packet["discarded"][0]["reason"], "shop.py is hidden from models.");
    assert!(server.requests().is_empty());
    shop.write(".agentignore", b"caf\xE9");
    shop.run("clean").refuses(".agentignore:1");
}

#[test]
fn a_mistyped_path_is_no_trespass() {
    needs!("python3");
    let shop = swallowing();
    let server = shop.with_model("openai", [Reply::edits("shopp.py", "a", "b"), done(), fix()]);
    assert_stops(&shop.clean(""), &[]);
    assert_eq!(told(&server)[1], "There is no file shopp.py. Did you mean shop.py?");
}

#[test]
fn an_editor_approves_a_command_and_changes_the_scope_while_a_model_works() {
    needs!("python3");
    for (change, result) in [
        (json!({"add": ["docs/"]}), "accepted"),
        (json!({"remove": ["shop.py:14-15"]}), "discarded"),
    ] {
        let shop = swallowing();
        let server = shop.with_model(
            "openai",
            [fix(), Reply::calls("run_command", json!({"command": "echo ran"}))],
        );
        let mut editor = Wire::to(&shop);
        editor.call("startSession", json!({"settings": {"attended": true, "noReview": true}}));
        eventually("it asks", || {
            editor.call("getSession", json!({}))["pendingCommand"]["command"] == "echo ran"
        });
        editor.call("setEditScope", change);
        assert!(
            editor
                .refusal("approveCommand", json!({"number": 2, "approved": true}))
                .contains("not waiting")
        );
        editor.call("approveCommand", json!({"number": 1, "approved": true}));
        let packet = editor.packet();
        assert_eq!(
            (of_attempts(&packet, "result"), packet["patch"] != ""),
            (vec![result], result == "accepted")
        );
        assert_eq!(told(&server)[2..], ["It succeeded.\nran"]);
    }
}
