//! What an editor does to sessions: the scope, the budget, inspections and unsaved files.

use std::fs;

use serde_json::{Value, json};

use crate::held::shop_held_in_run;
use crate::sandbox::each;
use crate::shop::{shop, shop_without_tests};
use crate::wire::Wire;

/// Where `litter` puts them.
const IMPORT: &str = "shop.py:4-4";
const PRINT: &str = "shop.py:9-9";

fn fixed(packet: &Value) -> Vec<&str> {
    each(&packet["fixed"], "rule")
}

#[test]
fn a_selection_limits_the_edits_to_its_lines() {
    let shop = shop_without_tests().litter();
    let packet = shop.json("clean --scope shop.py:1-8", 3);
    assert_eq!(fixed(&packet), ["unused-import"]);
    assert_eq!(packet["stopReason"], "scope");
    assert!(!packet["patch"].as_str().unwrap().contains("-    print"));
    let both = shop.json(&format!("clean --scope {IMPORT} --scope {PRINT}"), 3);
    assert_eq!(fixed(&both).len(), 2);
}

#[test]
fn a_scope_narrowed_while_the_patch_is_tested_holds() {
    needs!("python3");
    let shop = shop_held_in_run(2);
    let mut editor = Wire::to(&shop);
    let id = editor.call("startSession", json!({}))["session"].take();
    shop.wait_until_held();
    let set = editor.call("setEditScope", json!({"remove": [PRINT]}));
    assert_eq!(
        set,
        json!({"session": id, "changedFiles": true, "entries": [], "excluded": [PRINT]})
    );
    assert_eq!(editor.call("getSession", json!({}))["scope"]["excluded"], json!([PRINT]));
    assert!(editor.refusal("setEditScope", json!({"add": ["{"]})).contains("not a glob"));
    shop.let_go();

    let packet = editor.packet();
    assert_eq!((fixed(&packet), &packet["stopReason"]), (vec!["unused-import"], &json!("scope")));
    assert_eq!(packet["verification"]["status"], "passed");
    let log = fs::read_to_string(&shop.state_files("log.jsonl")[0]).unwrap();
    assert_eq!(log.matches(r#""event":"scope-changed""#).count(), 1);
    let late = json!({"session": id, "add": [PRINT]});
    assert!(editor.refusal("setEditScope", late).contains("not running"));
}

#[test]
fn a_scope_widened_while_the_tests_run_holds() {
    needs!("python3");
    for run in [1, 2] {
        let shop = shop_held_in_run(run);
        let mut editor = Wire::to(&shop);
        editor.call("startSession", json!({"settings": {"scope": [IMPORT]}}));
        shop.wait_until_held();
        editor.call("setEditScope", json!({"add": [PRINT]}));
        shop.let_go();
        let packet = editor.packet();
        assert_eq!((fixed(&packet).len(), &packet["outcome"]), (2, &json!("needs-approval")));
        assert_eq!(packet["discarded"], json!([]));
    }
}

#[test]
fn without_a_session_the_scope_is_kept_for_the_next_one_alone() {
    let shop = shop_without_tests().litter();
    let set = Wire::to(&shop).call("setEditScope", json!({"add": [IMPORT]}));
    assert_eq!([&set["session"], &set["entries"]], [&Value::Null, &json!([IMPORT])]);
    shop.run("daemon stop").exits(0);
    assert_eq!(fixed(&shop.json("clean --scope shop.py", 3)).len(), 2);
    assert_eq!(fixed(&shop.json("clean", 3)), ["unused-import"]);
    assert_eq!(fixed(&shop.json("clean", 3)).len(), 2);
}

#[test]
fn every_client_hears_of_the_budget() {
    needs!("python3");
    let shop = shop().litter();
    let mut editor = Wire::to(&shop);
    editor.call("getStatus", json!({}));
    let id = shop.json("clean --time-budget 1h --token-budget 500", 0)["session"].take();
    let packet = editor.packet();
    let is_budget = |it: &&Value| it["method"] == "afterpass/budgetChanged";
    let heard = Vec::from_iter(editor.notifications.iter().filter(is_budget).cloned());
    let limits = json!({"seconds": 3600.0, "attempts": null, "tokens": 500, "costUsd": null});
    assert!(heard.len() >= 2);
    for params in heard.iter().map(|it| &it["params"]) {
        assert_eq!([&params["session"], &params["budget"]["limits"]], [&id, &limits]);
    }
    assert!(heard.is_sorted_by_key(|it| it["params"]["budget"]["spent"]["seconds"].as_f64()));
    let budget = json!({"limits": limits, "attempts": 0, "spent": packet["spent"]});
    assert_eq!(editor.call("getSession", json!({}))["budget"], budget);
}

#[test]
fn inspections_count_on_changed_lines_of_the_same_content() {
    let shop = shop_without_tests().improve().litter();
    let mut editor = Wire::to(&shop);
    let diagnostics = json!([
        {"line": 1, "severity": "error", "message": "Typo", "source": "speller", "code": "S1"},
        {"line": 3, "message": "On an old line"},
        {"line": 4, "column": 8, "endColumn": 10, "message": "Unused"},
    ]);
    let content = shop.read("shop.py").replace('\n', "\r\n");
    let submit = |file| json!({"file": file, "content": content, "diagnostics": diagnostics});
    assert!(editor.refusal("submitDiagnostics", submit("../shop.py")).contains("not a file in"));
    editor.call("submitDiagnostics", submit("shop.py"));

    let packet = shop.json("clean", 3);
    assert_eq!(each(&packet["findings"], "claim"), ["Typo"]);
    let finding = &packet["findings"][0];
    assert_eq!([&finding["source"], &finding["category"]], ["inspection"; 2]);
    assert_eq!(finding["severity"], "high");
    assert!(each(&packet["fixed"], "claim").contains(&"Unused"));
    shop.run("show").exits(0).prints("Reported by speller as S1");

    shop.run(&format!("dismiss {}", finding["id"].as_str().unwrap())).exits(0);
    assert_eq!(each(&shop.json("clean", 3)["silenced"], "rule"), ["inspection"]);
    shop.edit("shop.py", "whole", "full");
    let packet = shop.json("clean", 3);
    assert_eq!([&packet["findings"], &packet["silenced"]], [&json!([]); 2]);
}

#[test]
fn apply_and_undo_refuse_a_file_with_unsaved_changes() {
    let shop = shop_without_tests().litter();
    shop.json("clean", 3);
    let mut editor = Wire::to(&shop);
    let uri = |path| format!("file://{}", shop.path(path).display());
    editor.request("initialize", json!({"capabilities": {}, "rootUri": uri("")}));
    editor.notify("initialized", json!({}));
    for command in ["apply --unverified", "undo"] {
        let on_disk = shop.read("shop.py");
        let document =
            json!({"uri": uri("shop.py"), "languageId": "python", "version": 1, "text": on_disk});
        editor.notify("textDocument/didOpen", json!({"textDocument": document}));
        let edit = json!({
            "textDocument": {"uri": uri("shop.py"), "version": 2},
            "contentChanges": [{"text": format!("{on_disk}# unsaved\n")}],
        });
        editor.notify("textDocument/didChange", edit);
        editor.call("getStatus", json!({}));
        shop.run(command).refuses("unsaved changes in shop.py");
        assert_eq!(shop.read("shop.py"), on_disk);

        editor.notify("textDocument/didClose", json!({"textDocument": {"uri": uri("shop.py")}}));
        editor.call("getStatus", json!({}));
        shop.run(command).exits(0);
    }
}
