//! How evidence is shown, and which logs are given out.

use serde_json::json;

use crate::shop::shop;
use crate::wire::Wire;

#[test]
fn a_brief_and_a_page_have_the_whole_digest() {
    needs!("python3");
    let shop = shop().break_total();
    let brief = shop.run("verify --run unit --format brief").exits(1);
    let brief = brief.prints("Exception: AssertionError").prints("Test file: test_shop.py");
    brief.prints("in test_total").prints("run `afterpass verify --run unit`");
    let page = shop.run("verify --format html").exits(1);
    page.prints("<dt>Exception</dt><dd>AssertionError</dd>").prints("FAILED (failures=1)");
}

#[test]
fn a_reused_result_says_so() {
    needs!("python3");
    let shop = shop().improve();
    assert!(!shop.run("verify").exits(0).stdout.contains("Reused"));
    shop.run("verify").exits(0).prints("unit: earlier results for the same files; `--fresh` runs");
}

#[test]
fn stale_evidence_says_so_first() {
    needs!("python3");
    let shop = shop().litter();
    shop.run("clean").exits(0);
    shop.write("notes.txt", "later");
    let verdict = "Stale: the files have changed since \"Ready for your approval";
    assert!(shop.run("show").exits(0).prints("afterpass clean").stdout.starts_with(verdict));
    assert!(shop.run("show --format brief").stdout.starts_with("Stale: "));
    shop.run("show --format markdown").prints(verdict);
    shop.run("show --format html").prints("<h1><strong>Stale</strong>");
}

#[test]
fn only_this_repositorys_logs_are_given() {
    needs!("python3");
    let (shop, other) = (shop().improve(), shop().improve());
    let log_of = |report: serde_json::Value| {
        std::path::PathBuf::from(report["verification"]["runs"][0]["log"].as_str().unwrap())
    };
    let (of_verify, of_session) = (log_of(shop.json("verify", 0)), log_of(shop.json("clean", 0)));
    let mut wire = Wire::to(&shop);
    for log in [&of_verify, &of_session] {
        assert!(
            wire.call("getLog", json!({"log": log}))["start"].as_str().unwrap().contains("Ran 2")
        );
    }
    let (link, outside) = (of_verify.with_file_name("link.log"), shop.outside("private.log"));
    std::fs::write(&outside, "private").unwrap();
    std::os::unix::fs::symlink(&outside, &link).unwrap();
    let beside = of_session.parent().unwrap().join("../notes.log");
    std::fs::write(&beside, "private").unwrap();
    let absent = of_verify.with_file_name("absent.log");
    for log in [link, outside, beside, absent, log_of(other.json("verify", 0))] {
        let cause = wire.refusal("getLog", json!({"log": log}));
        assert!(cause.ends_with("is not among this repository's logs"), "{cause}");
    }
}
