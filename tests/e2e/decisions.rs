//! `apply`, `reject` and `undo`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::shop::{CODE, shop, shop_without_tests};

/// Has an unverified patch for `shop.py` and `app.py`.
fn cleaned() -> Sandbox {
    let shop = shop_without_tests().litter();
    shop.edit("app.py", "import shop\n", "import re\nimport shop\n");
    shop.run("clean").exits(3);
    shop
}

#[test]
fn apply_undo_and_apply_again() {
    needs!("python3");
    let shop = shop().litter();
    let messy = shop.everything();
    shop.run("clean").exits(0);
    shop.run("undo").refuses("is not applied");
    assert_screen!("apply", shop.run("apply").exits(0).stdout);
    assert_eq!(shop.read("shop.py"), CODE);
    shop.run("apply").refuses("already applied");
    shop.run("reject").refuses("afterpass undo");

    assert_eq!(shop.json("undo", 0)["state"], "undone");
    assert_eq!(shop.everything(), messy);
    shop.run("undo").refuses("is not applied");
    assert_eq!(shop.json("apply", 0)["written"], json!(["shop.py"]));
    assert_eq!(shop.read("shop.py"), CODE);
}

#[test]
fn an_untested_patch_needs_consent() {
    let shop = cleaned();
    let messy = shop.everything();
    shop.run("apply").refuses("--unverified");
    assert_eq!(shop.everything(), messy);
    shop.run("apply --unverified").exits(0).prints("No test has run");
    assert_eq!(shop.read("shop.py"), CODE);
}

#[test]
fn a_rejected_patch_is_never_applied() {
    let shop = cleaned();
    let messy = shop.everything();
    shop.run("reject").exits(0).prints("Rejected session");
    shop.run("apply --unverified").refuses("was rejected");
    assert_eq!(shop.everything(), messy);
    assert_eq!(shop.json("show", 0)["state"], "rejected");
}

#[test]
fn a_session_without_a_patch_applies_nothing_and_undo_names_the_one_that_did() {
    let shop = cleaned();
    let applied = shop.json("apply --unverified", 0);
    let shop = shop.improve();
    shop.run("clean").exits(3);
    shop.run("apply").exits(0).prints("Nothing to apply");
    shop.run("undo").refuses(&format!("afterpass undo {}", applied["session"].as_str().unwrap()));
}

#[test]
fn later_edits_are_merged_and_survive_undo() {
    let shop = cleaned();
    shop.edit("shop.py", "json.loads(text)", "json.loads(text.strip())");
    let edited = shop.read("shop.py");
    assert_eq!(shop.json("apply --unverified", 0)["merged"], json!(["shop.py"]));
    assert_eq!(shop.read("shop.py"), CODE.replace("loads(text)", "loads(text.strip())"));
    let shop = shop.improve();
    shop.run("undo").exits(0);
    assert_eq!(shop.read("shop.py"), edited.replace("Prices in", "Prices, in whole"));
}

#[test]
fn a_conflict_writes_no_file_and_can_be_retried() {
    let shop = cleaned();
    shop.edit("shop.py", "DEBUG amount", "DEBUG sum");
    let edited = shop.everything();
    shop.run("apply --unverified").refuses("shop.py:9");
    assert_eq!(shop.everything(), edited);
    shop.run("undo").refuses("is not applied");
    shop.edit("shop.py", "DEBUG sum", "DEBUG amount");
    shop.run("apply --unverified").exits(0);
}

#[test]
fn no_other_byte_changes_and_the_mode_stays() {
    let encodings: [(&str, &[u8], &[u8]); 4] = [
        ("crlf.py", b"# one\r\n", b"exit(0)\r\n"),
        ("bom.py", b"\xEF\xBB\xBF# one\n", b"exit(0)"),
        ("latin.py", b"# coding: latin-1\n# caf\xE9\n", b"exit('\xFC')\n"),
        ("-mixed 'é'.py", b"# one\r\n# two\n", b"exit(0)\r\n"),
    ];
    let shop = shop_without_tests();
    let messy = |start: &[u8], end: &[u8]| {
        let import: &[u8] =
            if start.ends_with(b"\r\n") { b"import os\r\n" } else { b"import os\n" };
        [start, import, end].concat()
    };
    for (name, start, end) in encodings {
        shop.write(name, messy(start, end));
        fs::set_permissions(shop.path(name), fs::Permissions::from_mode(0o750)).unwrap();
    }
    shop.run("clean").exits(3);
    for command in ["apply --unverified", "undo"] {
        shop.run(command).exits(0);
        for (name, start, end) in encodings {
            let expected =
                if command == "undo" { messy(start, end) } else { [start, end].concat() };
            assert_eq!(fs::read(shop.path(name)).unwrap(), expected, "{name} after {command}");
            assert_eq!(fs::metadata(shop.path(name)).unwrap().permissions().mode() & 0o777, 0o750);
        }
    }
}

#[test]
fn a_crash_between_the_files_and_the_log_is_settled_either_way() {
    for (command, state, has_litter) in [("apply", "applied", false), ("undo", "undone", true)] {
        let shop = cleaned();
        shop.run("apply --unverified").exits(0);
        let log = &shop.state_files("log.jsonl")[0];
        let lines = fs::read_to_string(log).unwrap();
        fs::write(log, &lines[..lines.rfind("decided").unwrap()]).unwrap();

        shop.run("show").exits(0).prints("has not finished");
        shop.run("reject").refuses("may be applied");
        assert_eq!(shop.json(command, 0)["state"], state);
        assert_eq!(shop.read("shop.py").contains("DEBUG"), has_litter);
        assert_eq!(shop.json("show", 0)["state"], state);
    }
}

#[test]
fn undo_leaves_fixes_that_apply_did_not_make() {
    let shop = shop_without_tests().improve();
    let tidy = shop.read("shop.py");
    let shop = shop.litter();
    shop.run("clean").exits(3);
    shop.write("shop.py", &tidy);
    shop.run("apply --unverified").exits(0);
    shop.run("undo").exits(0);
    assert_eq!(shop.read("shop.py"), tidy);
}
