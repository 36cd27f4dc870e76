//! Evidence goes stale, and can be repeated.

use std::fs;

use crate::sandbox::{Output, Sandbox};
use crate::shop::{CONFIG, shop, shop_with, test_module};

fn in_clone(shop: &Sandbox, arguments: &str) -> Output {
    Output::of(
        shop.command(arguments)
            .current_dir(shop.outside("clone"))
            .env("AFTERPASS_HOME", shop.outside("other")),
    )
}

#[test]
fn evidence_is_stale_once_the_files_change_but_not_by_its_own_patch() {
    needs!("python3");
    let shop = shop().litter();
    let is_stale = || shop.json("show", 0)["verification"]["stale"] == true;
    shop.run("clean").exits(0);
    assert!(!is_stale());
    shop.run("apply").exits(0);
    assert!(!is_stale());
    assert_eq!(shop.json("verify", 0)["verification"]["stale"], false);

    let shop = shop.break_total();
    assert_eq!(shop.json("show", 0)["verification"]["stale"], true);
    shop.run("show").exits(0).prints("stale");
    shop.run("replay").exits(0).prints("The evidence holds").prints("not yours");
}

#[test]
fn an_exported_packet_holds_in_a_clone_that_never_had_the_change() {
    needs!("python3");
    let shop = shop().litter();
    shop.write("data/a b.bin", b"\0\xff\r\n");
    shop.write("data/windows.txt", "one\r\ntwo");
    std::os::unix::fs::symlink("windows.txt", shop.path("data/link")).unwrap();
    let mut packet = shop.json("clean", 0);
    shop.git(&["clone", "--quiet", ".", "../clone"]);
    let export = |packet: &serde_json::Value| {
        fs::write(shop.outside("packet.json"), packet.to_string()).unwrap()
    };
    export(&packet);
    let replayed = in_clone(&shop, "replay ../packet.json --format json").exits(0).json();
    assert_eq!(replayed["holds"], true);
    assert_eq!(replayed["verification"]["tree"], packet["verification"]["tree"]);
    assert_eq!(shop.git(&["-C", "../clone", "status", "--porcelain", "--ignored"]), "");

    let mut elsewhere = packet.clone();
    for run in elsewhere["verification"]["runs"].as_array_mut().unwrap() {
        run["tree"] = "1".repeat(40).into();
    }
    export(&elsewhere);
    in_clone(&shop, "replay ../packet.json").exits(3).prints("records no test run");

    packet["verification"]["runs"][0]["tests"]["passed"] = 7.into();
    export(&packet);
    in_clone(&shop, "replay ../packet.json")
        .exits(1)
        .prints("does not hold")
        .prints("gave 7 passed");
    packet["patch"] = packet["patch"].as_str().unwrap().replace("-import os", " import os").into();
    export(&packet);
    assert!(
        in_clone(&shop, "replay ../packet.json").exits(2).stderr.contains("altered or damaged")
    );
}

#[test]
fn a_result_that_depended_on_its_machine_does_not_hold() {
    needs!("python3");
    let shop = shop().improve();
    let test = ["self.assertTrue(os.path.exists(os.environ['SANDBOX'] + '/service'))"];
    shop.write("test_extra.py", test_module(&["os"], &test));
    fs::write(shop.outside("service"), "").unwrap();
    fs::write(shop.outside("report.json"), shop.json("verify", 0).to_string()).unwrap();
    shop.run("replay ../report.json").exits(0);
    fs::remove_file(shop.outside("service")).unwrap();
    shop.run("replay ../report.json").exits(1).prints("was `passed`, and is now `failed`");
}

#[test]
fn a_packet_that_cannot_be_replayed_is_refused_with_the_cause() {
    needs!("python3");
    let shop = shop().improve();
    let report = shop.json("verify", 0).to_string();
    let base = shop.git(&["rev-parse", "HEAD"]);
    let shop = shop.break_total();
    for (text, cause) in [
        (report[..200].to_owned(), "is no evidence packet"),
        (shop.json("check", 0).to_string(), "records no run"),
        (report.replace("\"schemaVersion\":1", "\"schemaVersion\":2"), "is newer"),
        (report.replace(base.trim(), &"1".repeat(40)), "lacks the packet's base commit"),
        (report, "the files that were tested"),
    ] {
        fs::write(shop.outside("packet.json"), text).unwrap();
        let refusal = shop.run("replay ../packet.json").exits(2).stderr;
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!(shop.run("replay absent.json").exits(2).stderr.contains("could not read absent.json"));
}

#[test]
fn a_secret_in_the_change_itself_stays_out_of_the_packet() {
    needs!("python3");
    let shop = shop_with(&[]).litter();
    shop.write("afterpass.toml", format!("{CONFIG}env = {{ API_KEY = \"not-for-reviewers\" }}\n"));
    assert!(!shop.json("clean", 0).to_string().contains("not-for-reviewers"));
    shop.run("replay").exits(0);
}
