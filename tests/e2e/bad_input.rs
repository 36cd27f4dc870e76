//! Bad input gives exit 2 with the cause and the remedy, and starts no session.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use crate::sandbox::Output;
use crate::shop::shop;

#[test]
fn each_mistake_is_named() {
    let shop = shop().litter();
    let mistakes = [
        ("-C .. clean", "git repository"),
        ("-C nowhere check", "nowhere"),
        ("-C shop.py check", "not a folder"),
        ("clean --base no-such-branch", "no-such-branch"),
        ("check --commit no-such-commit", "no-such-commit"),
        ("check --staged --all", "cannot be used with"),
        ("check --fail-on severe", "medium"),
        ("clean --time-budget soon", "10m"),
        ("clean --cost-budget NaN", "0.50"),
        ("clean --scope ../x", "../x"),
        ("clean --run nightly", "unit"),
        ("verify --run nightly", "unit"),
        ("sessions --format sarif", "--format json"),
        ("dismiss", "<ID>"),
    ];
    for (arguments, hint) in mistakes {
        assert_eq!(shop.run(arguments).refuses(hint).stdout, "", "{arguments}");
    }
    assert_eq!(shop.json("sessions", 0)["sessions"], json!([]));
}

#[test]
fn a_typo_in_the_configuration_names_its_line() {
    let shop = shop();
    shop.write("afterpass.toml", "[budget]\n\natempts = 3\n");
    for command in ["check", "verify", "clean"] {
        shop.run(command).refuses("afterpass.toml:3").refuses("attempts");
    }
}

#[test]
fn errors_are_json_too() {
    let shop = shop();
    for (arguments, kind) in [("check --base nowhere", "revision"), ("check --nonsense", "usage")] {
        let error = &shop.json(arguments, 2)["error"];
        assert_eq!(error["kind"], kind);
        assert!(error["cause"].is_string() && error["remedy"].is_string());
    }
}

#[test]
fn a_file_that_cannot_be_read_as_code_is_listed_and_the_rest_is_checked() {
    let shop = shop().litter();
    shop.write("blob.py", b"\0\x01\x02");
    let report = shop.json("check", 1);
    assert!(report["notVerified"].to_string().contains("blob.py"), "{report:#}");
}

#[test]
fn odd_variables_and_a_closed_pipe_are_harmless() {
    let shop = shop().litter();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let odd = OsStr::from_bytes(b"\xFF");
    assert_eq!(Output::of(shop.command("check").env(odd, odd).stdout(writer)).exits(1).stderr, "");
    Output::of(shop.command("check").env("AFTERPASS_HOME", odd)).refuses("AFTERPASS_HOME");
}
