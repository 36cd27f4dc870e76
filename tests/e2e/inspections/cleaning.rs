//! Inspections and formatters in `clean`.

use super::{NO_TESTS, assert_findings, report};
use crate::sandbox::{Sandbox, each};
use crate::shop::{CODE, shop_with};

#[test]
fn only_written_lines_are_formatted_and_every_other_byte_stays() {
    needs!("ruff");
    let old =
        format!("\u{feff}{CODE}\n\nOLD  =  ( 1,2 )\nGAP = 1\n\n\n\n\ndef narrow(a):\n  return a\n")
            .replace('\n', "\r\n");
    let settings = "[lint]\nselect = ['F']\n[format]\n";
    let shop = shop_with(&[("ruff.toml", settings), ("shop.py", &old)]);
    shop.edit("shop.py", "import json\r\n", "import json\r\nimport os\r\n");
    shop.edit("shop.py", "OLD ", "NEW=[ 'a' ]\r\nOLD ");
    shop.edit("shop.py", "  return a\r\n", "  a += 1\r\n  return a\r\n");
    shop.edit("shop.py", "sum(prices)", "sum( prices,0 )");
    shop.edit("shop.py", "GAP = 1", "GAP = 2");
    let packet = report(&shop, "clean --fail-on high");
    assert_eq!(each(&packet["fixed"], "rule"), ["formatting", "unused-import"]);
    assert!(packet["fixed"][0]["evidence"].as_str().unwrap().contains("Also ruff F401"));
    assert_findings(
        &packet,
        "findings",
        &["shop.py:16 low NEW", "shop.py:24 low With this change"],
    );
    shop.run("apply").exits(0);
    let expected = old
        .replace("GAP = 1", "GAP = 2")
        .replace("OLD ", "NEW = [\"a\"]\r\nOLD ")
        .replace("  return a\r\n", "  a += 1\r\n  return a\r\n")
        .replace("sum(prices)", "sum(prices, 0)");
    assert_eq!(shop.read("shop.py"), expected);
}

#[test]
fn formatting_keeps_to_the_scope_and_to_the_options_of_the_project() {
    needs!("black");
    let shop = shop_with(&[("Makefile", "format:\n\tblack -S .\n")]);
    shop.edit("shop.py", "sum(prices)", "sum( prices,0 )");
    shop.edit("shop.py", "loads(text)", "loads(text+' ')");
    report(&shop, "clean --scope shop.py:12");
    shop.run("apply").exits(0);
    let expected =
        CODE.replace("sum(prices)", "sum( prices,0 )").replace("loads(text)", "loads(text + ' ')");
    assert_eq!(shop.read("shop.py"), expected);
}

#[test]
fn what_a_fix_leaves_unformatted_is_formatted_too() {
    needs!("prettier");
    let old = "export const old  =  1\n";
    let project =
        Sandbox::new(&[NO_TESTS, (".prettierrc", "semi: false"), ("a.js", old), ("README.md", "")]);
    let new = "export function twice(n) {\n  debugger\n\n  return n * 2\n}\n";
    project.write("a.js", format!("{new}{old}"));
    project.write("README.md", "* not\n* ours");
    let packet = report(&project, "clean");
    assert_eq!(each(&packet["fixed"], "rule")[0], "debugger-statement");
    project.run("apply").exits(0);
    assert_eq!(
        project.read("a.js"),
        format!("export function twice(n) {{\n  return n * 2\n}}\n{old}")
    );
    assert_eq!(project.read("README.md"), "* not\n* ours");
}

#[test]
fn a_fix_that_brings_a_diagnostic_is_dropped_and_one_that_resolves_one_counts() {
    needs!("ruff");
    let shop = shop_with(&[("ruff.toml", "lint.select = ['F', 'G', 'UP032', 'RET504']")]);
    // Without the print, the assignment is one that ruff calls needless.
    shop.edit(
        "shop.py",
        "    return json.loads(text)",
        "    data = json.loads(text)\n    print(\"DEBUG\", data)\n    return data",
    );
    shop.edit("shop.py", "    amount = sum", "    print(f\"DEBUG here\")\n    amount = sum");
    let packet = shop.json("clean", 3);
    assert_findings(&packet, "fixed", &["shop.py:7 medium", "shop.py:7 medium ruff F541"]);
    assert_findings(&packet, "findings", &["shop.py:14 medium"]);
    let reason = packet["discarded"][0]["reason"].as_str().unwrap();
    assert!(
        reason.starts_with("The fix brings a new diagnostic in shop.py: ruff RET504"),
        "{reason}"
    );
}

#[test]
fn a_fix_that_mends_the_build_is_not_blamed_for_what_that_reveals() {
    needs!("go");
    let old = "package shop\n\nimport (\n\t\"fmt\"\n)\n\nfunc Old(n int) string { return fmt.Sprintf(\"%s\", n) }\n";
    let project =
        Sandbox::new(&[NO_TESTS, ("go.mod", "module shop\n\ngo 1.18\n"), ("shop.go", old)]);
    let more = "\nfunc init() { _ = fmt.Sprintf( \"%d\" ) }\n";
    project.write("shop.go", old.replace("\"fmt\"\n", "\"fmt\"\n\t\"os\"\n") + more);
    let packet = project.json("clean", 3);
    assert_eq!(each(&packet["fixed"], "rule"), ["formatting", "unused-import"]);
    assert_findings(&packet, "findings", &["shop.go:10 medium go-vet printf"]);
}
