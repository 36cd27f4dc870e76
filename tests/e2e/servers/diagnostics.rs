//! What the servers find with a change, and not without it.

use afterpass_scripted::Reply;

use super::*;
use crate::inspections::{assert_findings, ran};
use crate::sandbox::{assert_has, each};

const FIND: &str = "def find(key: str) -> str:\n    return key\n\n\nOLD: int = 'wrong'\n";
const SHOUT: &str =
    "import absent\nfrom store import find\n\nLOUD = 'é😀' + find(absent.KEY).upper()\n";
const NULL_RISK: &str = "shout.py:4 high pyright-langserver reportOptionalMemberAccess";

/// The change makes a file that it leaves alone call a method on what may be `None`.
fn with_null_risk() -> Sandbox {
    let project = project(&[("store.py", FIND), ("shout.py", SHOUT)]);
    project.edit("store.py", "-> str:\n    return key", "-> str | None:\n    return key or None");
    project
}

#[test]
fn pyright_finds_a_null_risk_in_a_file_that_the_change_left_alone() {
    needs!("pyright-langserver");
    let project = with_null_risk();
    let before = project.everything();
    let report = project.served_json("verify");
    assert_findings(&report, "findings", &[NULL_RISK]);
    assert_eq!(report["findings"][0]["column"], 32);
    assert_eq!([ran(&report, "head"), ran(&report, "base")], [[PYRIGHT]; 2]);
    assert_eq!(starts(&report, PYRIGHT), 1);
    assert_has(&report["verification"]["runs"][1]["toolVersions"][PYRIGHT], "1.1.");
    assert!(before == project.everything());
    project.assert_reaped();

    let again = project.served_json("verify");
    assert_eq!(again["findings"], report["findings"]);
    assert_eq!(again["verification"]["runs"][1]["reused"], true);
}

#[test]
fn a_server_does_not_run_if_it_is_skipped_or_its_checker_has_run() {
    needs!("pyright-langserver");
    let project = with_null_risk();
    project.write("pyrightconfig.json", "{}");
    project.git(&["add", "pyrightconfig.json"]);
    project.git(&["commit", "--quiet", "--message", "Check types"]);
    let report = project.served_json("verify --base HEAD");
    assert_eq!(ran(&report, "head"), ["pyright"]);
    assert_has(&report["findings"], "pyright reportOptionalMemberAccess");

    let project = with_null_risk();
    let skipping = "[verify]\nskip-inspections = ['pyright-langserver']\n";
    project.write("afterpass.toml", format!("{}{skipping}", NO_TESTS.1));
    assert!(ran(&project.served_json("verify"), "head").is_empty());
}

#[test]
fn one_server_judges_each_proposal_of_a_session() {
    needs!("pyright-langserver");
    let project =
        project(&[("store.py", "def find(key: str) -> str | None:\n    return key or None\n")]);
    project.edit("store.py", "or None\n", "or None\n\n\nprint(find('a').upper())\n");
    let replies = [
        Reply::edits("store.py", "find('a').upper()", "(find('a') or 1).upper()"),
        Reply::says("Done."),
        Reply::edits("store.py", "find('a').upper()", "(find('a') or '').upper()"),
        Reply::says("Done."),
    ];
    project.write("afterpass.toml", format!("{}[rules]\ndebug-output = 'off'\n", NO_TESTS.1));
    let _model = project.with_model("openai", replies);
    let packet = project.served_json("clean --no-review");
    assert_findings(&packet, "fixed", &["store.py:5 high pyright-langserver reportOptional"]);
    assert_has(&packet["attempts"][0], "reportAttributeAccessIssue");
    assert_has(&packet["patch"], "or '').upper()");
    assert_eq!(starts(&packet, PYRIGHT), 1);
    project.assert_reaped();
}

#[test]
fn the_typescript_server_finds_a_type_error_where_no_tsc_is_set_up() {
    needs!("typescript-language-server");
    let price = "export const price = (cents: number) => cents;\nexport const old: string = 1;\n";
    let cart = "import { price } from './price';\nexport const total = price(1);\n";
    let project = project(&[("price.ts", price), ("cart.ts", cart)]);
    project.edit("price.ts", "cents: number", "cents: string");
    project.write("new.ts", "import absent from 'absent';\nexport const it = absent;\n");
    let report = project.served_json("verify");
    assert_findings(&report, "findings", &["cart.ts:2 high typescript-language-server TS2345"]);
    project.assert_reaped();
}

#[test]
fn gopls_adds_what_go_vet_does_not_say() {
    needs!("gopls");
    let project = project(&[("go.mod", "module shop\n\ngo 1.21\n"), ("shop.go", "package shop\n")]);
    let risky = "\nfunc Price(p *int) int {\n\tif p == nil {\n\t\treturn *p\n\t}\n\tp = p\n\treturn *p\n}\n";
    project.write("shop.go", format!("package shop\n{risky}"));
    let report = project.served_json("verify");
    let expected = ["shop.go:5 medium gopls nilderef", "shop.go:7 medium go-vet assign"];
    assert_findings(&report, "findings", &expected);
    assert_has(&logs(&report, "gopls")[0].clone().into(), "self-assignment");
    assert!(report["findings"].as_array().unwrap().iter().all(|it| it["related"][0].is_null()));
    project.assert_reaped();
}

#[test]
fn rust_analyzer_finds_an_error_unless_the_compiler_has_had_its_say() {
    needs!("cargo");
    let manifest = "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n";
    let code = "pub struct Item {\n    pub price: u32,\n}\n\npub fn free() -> Item {\n    Item { price: 0 }\n}\n";
    let project = project(&[("Cargo.toml", manifest), ("src/lib.rs", code)]);
    if !project.has_rust_analyzer() {
        return;
    }
    project.edit("src/lib.rs", "u32,\n", "u32,\n    pub count: u32,\n");
    let report = project.served_json("verify");
    assert_findings(&report, "findings", &["src/lib.rs:7 high cargo-check E0063"]);
    assert!(report["findings"][0]["related"][0].is_null());

    let skipping = "[verify]\nskip-inspections = ['cargo-check']\n";
    project.write("afterpass.toml", format!("{}{skipping}", NO_TESTS.1));
    let report = project.served_json("verify");
    assert_findings(&report, "findings", &["src/lib.rs:7 high rust-analyzer E0063"]);
    assert_eq!(each(&report["findings"], "source"), ["inspection"]);
    project.assert_reaped();
}

impl Sandbox {
    /// `needs!` would take rustup's empty proxy for it.
    fn has_rust_analyzer(&self) -> bool {
        let checkup = self.served_json("doctor");
        let mut checks = checkup["checks"].as_array().unwrap().iter();
        checks.any(|it| it["name"] == "Rust server" && it["health"] == "fine")
            || crate::sandbox::is_installed("a working rust-analyzer")
    }
}
