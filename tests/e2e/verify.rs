//! `verify` and its exit statuses.

use crate::sandbox::{Output, each};
use crate::shop::{CONFIG, shop, shop_with, shop_without_tests, test_module};

#[test]
fn passing_tests_exit_0() {
    needs!("coverage");
    let shop = shop().improve();
    assert_screen!("verify", shop.run("verify").exits(0).stdout);
    let verification = &shop.json("verify", 0)["verification"];
    assert_eq!(verification["status"], "passed");
    assert_eq!(verification["runs"][0]["tests"]["passed"], 2);
    assert!(std::path::Path::new(verification["runs"][0]["log"].as_str().unwrap()).is_file());
}

#[test]
fn a_new_failure_exits_1() {
    needs!("coverage");
    let shop = shop().break_total();
    assert_screen!("verify_failed", shop.run("verify").exits(1).stdout);
    shop.run("verify --format brief").exits(1).prints("Make the tests pass").prints("test_total");
}

#[test]
fn a_failure_from_the_base_is_listed_and_does_not_block() {
    needs!("python3");
    let shop = shop_with(&[("test_extra.py", &test_module(&[], &["self.fail('old')"]))]).improve();
    shop.run("verify").exits(0).prints("Failed before").prints("test_extra");
}

#[test]
fn no_tests_exit_3() {
    let report = shop_without_tests().improve().json("verify", 3);
    assert_eq!(report["verification"]["status"], "not-run");
    assert_ne!(report["notVerified"].as_array().unwrap().len(), 0);
}

#[test]
fn run_chooses_among_configurations() {
    needs!("python3");
    let config = format!("{CONFIG}\n{}", CONFIG.replace("\"unit\"", "\"again\""));
    let shop = shop_with(&[("afterpass.toml", &config)]).improve();
    assert_eq!(each(&shop.json("verify", 0)["verification"]["runs"], "name"), ["again", "unit"]);
    assert_eq!(
        each(&shop.json("verify --run again", 0)["verification"]["runs"], "name"),
        ["again"]
    );
    assert_eq!(each(&shop.json("clean --run again", 0)["verification"]["runs"], "name"), ["again"]);
}

#[test]
fn dependencies_that_are_not_ignored_serve_the_tests_and_stay_out_of_the_change() {
    needs!("python3");
    let shop = shop_with(&[("kept/node_modules/old.txt", "tracked")]).improve();
    let mut venv = std::process::Command::new("python3");
    Output::of(venv.args(["-m", "venv", "--without-pip"]).arg(shop.path("env"))).exits(0);
    // Newer Pythons have the folder ignore itself.
    std::fs::remove_file(shop.path("env/.gitignore")).ok();
    shop.write("kept/node_modules/new.txt", "beside a tracked file");
    shop.write("web/index.html", "<p>Shop</p>");
    shop.write("web/node_modules/pad/index.js", "debugger;\n");
    std::os::unix::fs::symlink("web/node_modules", shop.path("node_modules")).unwrap();
    let lines = [
        "self.assertTrue(os.path.isfile('node_modules/pad/index.js'))",
        "self.assertEqual(os.path.basename(sys.prefix), 'env')",
        "self.assertTrue(os.path.isfile('web/node_modules/pad/index.js'))",
    ];
    shop.write("test_extra.py", test_module(&["os", "sys"], &lines));

    let report = shop.json("verify", 0);
    let files = ["kept/node_modules/new.txt", "shop.py", "test_extra.py", "web/index.html"];
    assert_eq!(report["change"]["files"], serde_json::json!(files));
    let runs = report["verification"]["runs"].as_array().unwrap();
    assert_eq!(runs.last().unwrap()["tests"]["passed"], 3);
    shop.run("check").exits(0).prints("env was skipped").prints("web/node_modules was skipped");
}

#[test]
fn tests_are_counted_even_if_another_step_fails() {
    needs!("python3");
    let config = "[[run]]\nname = 'unit'\ncommand = ['sh', '-c', 'python3 -m unittest; exit 7']";
    let shop = shop_with(&[("afterpass.toml", config)]).improve();
    shop.run("verify").exits(3).prints("unit: 2 passed; exit status 7");
}

#[test]
fn a_change_that_narrows_the_run_to_get_green_is_a_finding() {
    needs!("python3");
    let config = "[[run]]\nname = 'unit'\ncommand = ['sh', 'test.sh']";
    let shop = shop_with(&[("afterpass.toml", config), ("test.sh", "python3 -m unittest\n")]);
    let shop = shop.break_total();
    shop.write("test.sh", "python3 -m unittest -k test_load\n");
    let report = shop.json("verify", 1);
    assert_eq!(report["verification"]["status"], "passed");
    assert_eq!(each(&report["findings"], "rule"), ["narrowed-test-run"]);
}
