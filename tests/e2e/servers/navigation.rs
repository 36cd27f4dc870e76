//! `refs` and `rename`, where the index is in doubt.

use afterpass_scripted::Reply;
use serde_json::json;

use super::*;
use crate::sandbox::{assert_has, each};

#[test]
fn refs_keeps_the_uses_that_a_server_confirms_and_says_who_did() {
    needs!("pyright-langserver");
    let more = "\n\ndef guess(thing):\n    return thing.size()\n\n\nKNOWN = Shelf().size()\n";
    let project = project(&[("shelves.py", &format!("{SHELVES}{more}"))]);
    let alone = project.json("refs Shelf.size", 0);
    assert_eq!(
        each(&alone["references"], "certainty"),
        ["resolved", "unknown", "unknown", "unknown"]
    );

    let found = project.served_json("refs Shelf.size");
    let references = found["references"].as_array().unwrap().iter();
    let references = references.map(|it| json!([it["line"], it["certainty"], it["source"]]));
    assert_eq!(
        Value::from_iter(references),
        json!([[13, "resolved", PYRIGHT], [20, "unknown", null], [23, "resolved", null]])
    );
    assert_eq!(found["callers"][0]["source"], PYRIGHT);
    project
        .run_served("refs shelves.py:15:22")
        .exits(0)
        .prints("method Crate.size")
        .prints("shelves.py:15:22  resolved call (by pyright-langserver)")
        .prints("shelves.py:13:22  Shelf.size at shelves.py:2 (by pyright-langserver)");

    let refused =
        project.run_served("rename Shelf.size width").refuses("shelves.py:20:18  unknown-use");
    assert!(!refused.stderr.contains("shelves.py:13"), "{}", refused.stderr);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.assert_reaped();
}

#[test]
fn rename_goes_through_on_the_word_of_a_server() {
    needs!("pyright-langserver");
    let project = project(&[("shelves.py", SHELVES)]);
    project.run("rename Shelf.size width").refuses("unknown-use");
    let renamed = project.served_json("rename Shelf.size width");
    assert_eq!(each(&renamed["settled"], "source"), [PYRIGHT; 2]);
    let expected = SHELVES.replacen("def size", "def width", 1).replacen(".size", ".width", 1);
    assert_eq!(project.read("shelves.py"), expected);
}

#[test]
fn a_rename_is_refused_if_the_server_sees_a_use_change_its_meaning() {
    needs!("typescript-language-server");
    let code = "\
export class Shelf { size() { return 1; } }
interface Wide { width(): number }
type Same<T> = T extends infer U ? U : never;
export const count = (it: Same<Wide & Shelf>) => it.size();
";
    let project = project(&[("shelves.ts", code)]);
    project
        .run_served("rename Shelf.size width")
        .refuses("capture: typescript-language-server says");
    project.run_served("rename Shelf.size depth").exits(0).prints("Renamed on a server's word");
    assert_eq!(project.read("shelves.ts"), code.replace("size", "depth"));
}

#[test]
fn gopls_finds_an_implementation_that_the_index_cannot_infer() {
    needs!("gopls");
    let code = "\
package shop

import \"strings\"

type Sized interface{ Len() int }

type Label struct{ strings.Builder }
";
    let project = project(&[("go.mod", "module shop\n\ngo 1.21\n"), ("shop.go", code)]);
    assert_eq!(project.json("refs Sized", 0)["implementations"], json!([]));
    project.run_served("refs Sized").exits(0).prints("shop.go:7:6  Label (by gopls)");
}

#[test]
fn the_tools_of_the_agent_ask_the_server_of_the_session() {
    needs!("pyright-langserver");
    let project = project(&[("shelves.py", SHELVES)]);
    project.edit("shelves.py", "    return 0", "    return len(0)");
    let replies = [
        Reply::calls("symbol_facts", json!({"symbol": "Shelf.size"})),
        Reply::calls("rename_symbol", json!({"symbol": "Shelf.size", "new_name": "width"})),
        Reply::calls("symbol_facts", json!({"symbol": "Shelf.width"})),
        Reply::says("Done."),
    ];
    let model = project.with_model("openai", replies);
    project.served_json("clean --no-review --max-attempts 1");
    let told = Value::from_iter(model.requests().iter().map(|it| it.last_text()));
    assert_has(
        &told[1],
        "resolved call (by pyright-langserver) shelves.py:13: return thing.size()",
    );
    assert_has(&told[2], "Renamed it in shelves.py.");
    assert_has(
        &told[3],
        "resolved call (by pyright-langserver) shelves.py:13: return thing.width()",
    );
}
