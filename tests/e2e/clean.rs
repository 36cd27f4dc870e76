//! `clean`: each outcome and stop reason, and which fixes stay.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, each};
use crate::shop::{CODE, CONFIG, shop, shop_with, shop_without_tests, test_module};

#[track_caller]
fn assert_ends(packet: &Value, outcome: &str, reasons: &[&str]) {
    let ending = json!([packet["outcome"], packet["stopReason"], packet["stopReasons"]]);
    assert_eq!(ending, json!([outcome, reasons.first(), reasons]), "{packet:#}");
}

/// A test that fails once the import that `litter` adds is gone.
fn needs_the_import() -> String {
    test_module(&["shop"], &["self.assertIn('o' + 's', vars(shop))"])
}

#[test]
fn safe_fixes_are_verified_and_the_checkout_is_untouched() {
    needs!("coverage");
    let shop = shop().improve().litter();
    let before = shop.everything();
    assert_screen!("clean_needs_approval", shop.run("clean").exits(0).stdout);
    assert_screen!("show", shop.run("show").exits(0).stdout);
    assert_eq!(shop.everything(), before);

    let packet = shop.json("show", 0);
    assert_ends(&packet, "needs-approval", &[]);
    assert_eq!(each(&packet["edits"], "finding"), each(&packet["fixed"], "id"));
    let runs = &packet["verification"]["runs"];
    assert_eq!(each(runs, "revision"), ["candidate", "head"]);
    assert_eq!(packet["verification"]["tree"], runs[1]["tree"]);

    let patch = shop.outside("fixes.patch");
    std::fs::write(&patch, packet["patch"].as_str().unwrap()).unwrap();
    shop.git(&["apply", patch.to_str().unwrap()]);
    assert_eq!(shop.read("shop.py"), CODE.replace("Prices in", "Prices, in whole"));
}

#[test]
fn open_findings_are_handed_off_with_the_lines_of_head() {
    needs!("coverage");
    let shop = shop().litter().swallow_errors();
    assert_screen!("clean_handoff", shop.run("clean").exits(3).stdout);
    let packet = shop.json("show", 0);
    assert_ends(&packet, "handoff", &["no-model"]);
    assert_eq!(packet["findings"], json!([shop.json("check", 1)["findings"][0]]));
    assert_ends(&shop.json("clean --fail-on critical", 0), "needs-approval", &[]);
}

#[test]
fn a_tidy_or_empty_change_is_nothing_to_do() {
    needs!("python3");
    let tidy = shop().improve().json("clean", 0);
    assert_ends(&tidy, "nothing-to-do", &[]);
    assert_eq!((&tidy["patch"], &tidy["verification"]["status"]), (&json!(""), &json!("passed")));
    let empty = shop().json("clean --staged", 0);
    assert_ends(&empty, "nothing-to-do", &[]);
    assert_eq!(empty["verification"]["runs"], json!([]));
}

#[test]
fn low_findings_are_fixed_if_safe_and_never_block() {
    needs!("python3");
    let config = format!("{CONFIG}\n[rules]\nswallowed-error = \"low\"\nunused-import = \"low\"\n");
    let shop = shop_with(&[("afterpass.toml", &config)]).swallow_errors();
    assert_ends(&shop.json("clean", 0), "nothing-to-do", &[]);
    assert_ends(&shop.json("clean --fail-on low", 3), "handoff", &["no-model"]);
    assert_eq!(
        each(&shop.litter().json("clean", 0)["fixed"], "rule"),
        ["debug-output", "unused-import"]
    );
}

#[test]
fn a_fix_that_breaks_a_test_is_dropped_and_the_others_stay() {
    needs!("coverage");
    let shop = shop().litter();
    shop.write("test_extra.py", needs_the_import());
    assert_screen!("clean_dropped_fix", shop.run("clean").exits(3).stdout);
    let packet = shop.json("show", 0);
    assert_ends(&packet, "handoff", &["no-model"]);
    assert_eq!(each(&packet["fixed"], "rule"), ["debug-output"]);
    assert_eq!(each(&packet["discarded"], "finding"), each(&packet["findings"], "id"));
    assert_eq!(packet["verification"]["status"], "passed");
    assert!(!packet["patch"].as_str().unwrap().contains("-import os"));
}

#[test]
fn fixes_are_told_apart_when_the_change_itself_fails_tests() {
    needs!("python3");
    let shop = shop().litter().break_total();
    shop.write("test_extra.py", needs_the_import());
    let packet = shop.json("clean", 3);
    assert_ends(&packet, "handoff", &["tests-failed", "no-model"]);
    assert_eq!(each(&packet["fixed"], "rule"), ["debug-output"]);
    let failing = each(&packet["verification"]["newFailures"], "name");
    assert!(matches!(failing[..], [only] if only.contains("test_total")), "{failing:?}");
    shop.run("apply").exits(0).prints("still fails tests");
}

#[test]
fn failing_tests_are_a_handoff_even_without_findings() {
    needs!("python3");
    assert_ends(&shop().break_total().json("clean", 3), "handoff", &["tests-failed"]);
}

#[test]
fn a_change_that_fails_only_for_its_litter_ends_verified() {
    needs!("python3");
    let silent = [
        "with contextlib.redirect_stdout(io.StringIO()) as out:",
        "    shop.total([])",
        "self.assertEqual(out.getvalue(), '')",
    ];
    let shop =
        shop_with(&[("test_extra.py", &test_module(&["contextlib", "io", "shop"], &silent))])
            .litter();
    shop.run("verify").exits(1);
    assert_ends(&shop.json("clean", 0), "needs-approval", &[]);
}

#[test]
fn a_fix_that_exposes_another_takes_it_along() {
    needs!("python3");
    let shop = shop().improve();
    let tidy = shop.read("shop.py");
    shop.edit("shop.py", "import json\n", "import json\nimport pdb\n");
    shop.edit(
        "shop.py",
        "    return amount",
        "    pdb.set_trace()\n    pdb.set_trace()\n    return amount",
    );
    let packet = shop.json("clean", 0);
    assert!(each(&packet["fixed"], "rule").contains(&"debugger-statement"));
    shop.run("apply").exits(0);
    assert_eq!(shop.read("shop.py"), tidy);
}

#[test]
fn a_fix_that_would_leave_a_new_finding_is_dropped() {
    let shop = shop_without_tests().litter();
    shop.edit(
        "shop.py",
        "    return json",
        "    size = load(text[1:])\n    print(\"DEBUG\", size)\n    return json",
    );
    let packet = shop.json("clean", 3);
    assert_eq!(each(&packet["fixed"], "rule"), ["debug-output", "unused-import"]);
    assert_eq!(each(&packet["findings"], "quote"), ["    print(\"DEBUG\", size)"]);
    assert!(each(&packet["discarded"], "reason")[0].contains("new unused-local"), "{packet:#}");
}

/// With no configuration, and warnings denied so that an unused import stops the build.
fn strict_crate(tests: &str) -> Sandbox {
    let manifest =
        "[package]\nname = \"till\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[workspace]\n";
    let code = "#![deny(warnings)]\n\npub fn double(n: u32) -> u32 {\n    n * 2\n}\n";
    let till =
        Sandbox::new(&[("Cargo.toml", manifest), ("src/lib.rs", code), ("tests/till.rs", tests)]);
    till.edit("src/lib.rs", "pub fn", "use std::collections::HashMap;\n\npub fn");
    till
}

#[test]
fn the_fix_that_mends_the_build_is_not_blamed_for_what_it_reveals() {
    let till = strict_crate("#[test]\nfn doubles() {\n    assert_eq!(till::double(2), 4);\n}\n");
    assert_ends(&till.json("clean", 0), "needs-approval", &[]);

    till.edit("src/lib.rs", "n * 2", "n * 3");
    let packet = till.json("clean", 3);
    assert_ends(&packet, "handoff", &["tests-failed"]);
    assert_eq!(each(&packet["fixed"], "rule"), ["unused-import"]);
}

#[test]
fn a_narrow_scope_names_the_one_that_would_do() {
    needs!("python3");
    let shop = shop().litter();
    shop.edit("test_shop.py", "import unittest\n", "import sys\nimport unittest\n");
    shop.run("clean --scope test_*").exits(3).prints("--scope 'test_*' --scope shop.py");
    let packet = shop.json("show", 0);
    assert_ends(&packet, "handoff", &["scope"]);
    assert_eq!(each(&packet["edits"], "file"), ["test_shop.py"]);
    assert_ends(&shop.json("clean --scope test_* --fail-on high", 0), "needs-approval", &[]);
    assert_ends(&shop.json("clean --scope test_* --scope shop.py", 0), "needs-approval", &[]);
}

#[test]
fn no_scope_opens_a_read_only_file() {
    needs!("python3");
    let config = format!("{CONFIG}\n[scope]\nread-only = [\"shop.py\"]\n");
    let packet = shop_with(&[("afterpass.toml", &config)]).litter().json("clean --scope **", 3);
    assert_ends(&packet, "handoff", &["no-model"]);
    assert_eq!(each(&packet["discarded"], "reason"), ["shop.py is read-only."; 2]);
    assert_eq!(packet["patch"], "");
}

#[test]
fn without_tests_or_their_tool_the_patch_is_unverified() {
    let untested = shop_without_tests();
    assert_ends(&untested.improve().json("clean", 3), "handoff", &["unverified"]);
    assert_screen!("clean_unverified", shop_without_tests().litter().run("clean").exits(3).stdout);

    let shop =
        shop_with(&[("afterpass.toml", &CONFIG.replace("python3", "no-such-tool"))]).litter();
    let packet = shop.swallow_errors().json("clean", 3);
    assert_ends(&packet, "handoff", &["no-model", "unverified"]);
    assert!(packet["notVerified"].to_string().contains("no-such-tool"));
    assert!(packet["patch"].as_str().unwrap().contains("-import os"));
}

#[test]
fn the_time_budget_stops_a_test_that_hangs() {
    needs!("python3");
    let hangs = test_module(&["time"], &["time.sleep(600)"]);
    let config = format!("{CONFIG}\n[budget]\ntime = \"1s\"\n");
    let by_flag =
        shop_with(&[("test_extra.py", &hangs)]).litter().json("clean --time-budget 1s", 3);
    let by_file = shop_with(&[("test_extra.py", &hangs), ("afterpass.toml", &config)]).litter();
    for packet in [by_flag, by_file.json("clean --time-budget 1h", 3)] {
        assert_ends(&packet, "handoff", &["time-budget", "unverified"]);
        assert_eq!(
            (packet["fixed"].as_array().unwrap().len(), &packet["patchTested"]),
            (2, &json!(false))
        );
    }
}

#[test]
fn a_flaky_test_is_a_handoff() {
    needs!("python3");
    let lines = [
        "with open(os.environ['SANDBOX'] + '/runs', 'a') as runs:",
        "    runs.write('x')",
        "    self.assertGreater(runs.tell(), 1)",
    ];
    let shop = shop_with(&[("test_extra.py", &test_module(&["os"], &lines))]).litter();
    assert_ends(&shop.without_sandbox().json("clean", 3), "handoff", &["flaky-test"]);
}

#[test]
fn settings_are_kept_with_the_session() {
    let shop = shop_without_tests().improve();
    shop.run("clean --task Reword --no-model --no-review --max-attempts 2 --token-budget 9 --cost-budget 0.5").exits(3);
    let settings = &shop.json("show", 0)["settings"];
    assert_eq!(settings["task"], "Reword");
    assert_eq!(
        settings["budget"],
        json!({"seconds": null, "attempts": 2, "tokens": 9, "costUsd": 0.5})
    );
}

#[test]
fn a_fix_that_breaks_the_syntax_is_refused() {
    let shop = shop_without_tests();
    let block =
        "    if amount:\n        print(\"DEBUG a\", amount)\n        print(\"DEBUG b\", prices)\n";
    shop.edit("shop.py", "    return amount", &format!("{block}    return amount"));
    let packet = shop.json("clean", 3);
    assert_eq!(each(&packet["fixed"], "rule"), ["debug-output"]);
    assert_eq!(each(&packet["discarded"], "reason"), ["The fix breaks the syntax of shop.py."]);
    shop.run("apply --unverified").exits(0);
    assert_eq!(shop.read("shop.py").matches("DEBUG").count(), 1);
}

#[test]
fn a_flag_beats_the_users_budget_and_the_repository_only_lowers_it() {
    let shop = shop_without_tests().improve();
    shop.write("afterpass.toml", "[budget]\nattempts = 4\ntokens = 900\n");
    let settings = shop.outside("home/config.toml");
    std::fs::create_dir_all(shop.outside("home")).unwrap();
    std::fs::write(&settings, "[budget]\nattempts = 7\ntokens = 500\ntime = \"10m\"\n").unwrap();
    let limits = |flags: &str| {
        let budget = &shop.json(&format!("clean {flags}"), 3)["settings"]["budget"];
        json!([budget["attempts"], budget["tokens"], budget["seconds"]])
    };
    assert_eq!(limits(""), json!([4, 500, 600.0]));
    assert_eq!(limits("--token-budget 5000 --time-budget 1h"), json!([4, 900, 3600.0]));

    std::fs::write(&settings, "[budget]\ntokns = 500\n").unwrap();
    shop.run("clean").refuses("config.toml:2").refuses("`tokens`");
}

#[test]
fn the_task_defaults_to_the_commit_messages() {
    let shop = shop_without_tests().improve();
    let task = |flags: &str| {
        shop.run(&format!("clean {flags} --format json")).json()["settings"]["task"].take()
    };
    assert_eq!(task(""), Value::Null);
    shop.git(&["commit", "--all", "--message", "Name the unit\n\nIt was unclear."]);
    shop.edit("shop.py", "whole", "euro");
    shop.git(&["commit", "--all", "--message", "Name the currency"]);

    assert_eq!(task(""), "Name the unit\n\nIt was unclear.\n\nName the currency");
    shop.run("show").prints("Name the unit …\n");
    shop.run("show --format brief").prints("> Name the unit\n>\n> It was unclear.\n");
    assert_eq!(task("--commit HEAD"), "Name the currency");
    assert_eq!(task("--commit main"), "Work");
    assert_eq!(task("--task Reword"), "Reword");
    assert_eq!([task("--all"), task("--staged")], [Value::Null, Value::Null]);
}
