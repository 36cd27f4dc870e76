//! `--prove`: tests without the change, old tests with it, and mutants.

use serde_json::Value;

use crate::sandbox::{Sandbox, each};
use crate::shop::{shop, test_module};

const DISCOUNT: &str =
    "def total(prices):\n    if len(prices) >= 3:\n        return sum(prices) - min(prices)\n";

fn with_discount(assertions: &[&str]) -> Sandbox {
    let shop = shop();
    shop.edit("shop.py", "def total(prices):\n", DISCOUNT);
    shop.write("test_extra.py", test_module(&["shop"], assertions));
    shop
}

fn proof(report: &Value) -> &Value {
    &report["verification"]["proof"]
}

#[test]
fn tests_that_bite_give_no_finding() {
    needs!("python3");
    let shop = with_discount(&["self.assertEqual(shop.total([1, 2, 3]), 5)"]);
    let report = shop.json("verify --prove", 0);
    assert_eq!(each(&proof(&report)["newTests"], "result"), ["failed"]);
    assert_eq!(each(&proof(&report)["mutants"], "fate"), ["caught"; 3]);
    assert_eq!(report["findings"], serde_json::json!([]));
    assert!(proof(&shop.json("verify", 0)).is_null());
}

#[test]
fn idle_tests_and_surviving_mutants_are_findings_that_can_be_dismissed() {
    needs!("python3");
    let shop = with_discount(&["self.assertEqual(shop.total([0, 2, 3]), 5)"]);
    let report = shop.json("verify --prove", 1);
    let rules = ["surviving-mutant", "surviving-mutant", "tests-pass-without-change"];
    assert_eq!(each(&report["findings"], "rule"), rules);
    assert_eq!(each(&report["findings"], "category"), ["test-integrity"; 3]);
    let idle = &report["findings"][0];
    assert_eq!((&idle["file"], &idle["line"]), (&"test_extra.py".into(), &6.into()));
    assert_eq!(report["findings"][1]["claim"], "The tests pass with `>` in place of `>=`.");

    shop.run(&format!("dismiss {}", idle["id"].as_str().unwrap())).exits(0);
    shop.json("verify --prove --fail-on high", 0);
    let packet = shop.json("clean --prove", 3);
    assert_eq!(each(&packet["findings"], "rule"), rules[..2]);
    assert_eq!(proof(&packet), proof(&report));
}

#[test]
fn an_edited_test_is_tried_with_its_old_text() {
    needs!("python3");
    let shop = shop().break_total();
    shop.edit("test_shop.py", "[1, 2]), 3", "[1, 2]), 2");
    shop.edit("test_shop.py", "\"[1]\"), [1]", "\"[2]\"), [2]");
    let report = shop.json("verify --prove", 0);
    let old = proof(&report)["oldTests"].as_array().unwrap();
    let result = |name: &str| &old.iter().find(|test| test["name"] == name).unwrap()["result"];
    assert_eq!([result("test_total"), result("test_load")], ["failed", "passed"]);
}

#[test]
fn what_could_not_be_proved_is_said() {
    needs!("python3");
    let idle = ["self.assertEqual(shop.total([0, 2, 3]), 5)"];
    let late = with_discount(&idle).json("verify --prove --time-budget 0s", 0);
    assert_eq!(each(&proof(&late)["newTests"], "result"), ["not-run"]);
    assert_eq!(proof(&late)["untriedMutants"], 3);
    assert!(late["notVerified"].to_string().contains("3 of the mutants untried"));

    let tests_alone = shop();
    tests_alone.write("test_extra.py", test_module(&["shop"], &idle));
    tests_alone.run("verify --prove").exits(0).prints("no code besides tests");
    shop().break_total().run("verify --prove").exits(1).prints("must pass first");
}

#[test]
fn a_mutant_that_hangs_is_caught() {
    needs!("python3");
    let shop = shop();
    shop.edit(
        "shop.py",
        "    return amount",
        "    while not amount:\n        pass\n    return amount",
    );
    let report = shop.json("verify --prove", 0);
    assert_eq!(each(&proof(&report)["mutants"], "caughtBy"), ["the time limit"]);
}

#[test]
fn tests_inside_a_rust_file_are_tried_on_its_old_code() {
    needs!("cargo");
    let code = |body: &str, test: &str| {
        format!(
            "pub fn fee(n: u32) -> u32 {{\n    {body}\n}}\n\n#[cfg(test)]\nmod tests {{\n    #[test]\n    fn one() {{\n        assert_eq!(super::fee(1), 1);\n    }}\n{test}}}\n"
        )
    };
    let manifest = "[package]\nname = 'fees'\nedition = '2021'\n";
    let project = Sandbox::new(&[("Cargo.toml", manifest), ("src/lib.rs", &code("n", ""))]);
    let tried = |given: u32, expected: u32, exit: i32| {
        let test = format!(
            "    #[test]\n    fn capped() {{\n        let fee = super::fee({given});\n        assert!(fee == {expected});\n    }}\n"
        );
        project.write("src/lib.rs", code("n.min(5)", &test));
        let report = project.json("verify --prove", exit);
        [each(&proof(&report)["newTests"], "result"), each(&proof(&report)["mutants"], "fate")]
            .concat()
            .join(" ")
    };
    assert_eq!(tried(9, 5, 0), "failed caught");
    assert_eq!(tried(4, 4, 1), "passed survived");
}

#[test]
fn tests_of_one_name_are_told_apart_by_their_classes() {
    needs!("python3");
    let shop = with_discount(&[]);
    let class = |name: &str, prices: &str| {
        format!(
            "\n\nclass {name}(unittest.TestCase):\n    def test_sum(self):\n        \
             self.assertEqual(shop.total({prices}), 5)\n"
        )
    };
    let classes = class("Few", "[2, 3]") + &class("Many", "[1, 2, 3]");
    shop.write("test_extra.py", format!("import unittest\n\nimport shop\n{classes}"));
    let report = shop.json("verify --prove", 0);
    assert_eq!(proof(&report)["newTests"][0]["result"], "passed");
    assert_eq!(proof(&report)["newTests"][1]["result"], "failed");
}
