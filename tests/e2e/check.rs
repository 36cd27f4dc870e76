//! `check`, the choice of change, and the commands that only inform.

use serde_json::json;

use crate::sandbox::{Output, each};
use crate::shop::{CONFIG, shop, shop_with, test_module};

#[test]
fn the_first_screen() {
    assert_screen!("check", shop().litter().swallow_errors().run("check").exits(1).stdout);
    assert_screen!("check_without_findings", shop().improve().run("check").exits(0).stdout);
}

#[test]
fn fail_on_sets_the_exit_status() {
    let shop = shop().litter();
    for (level, code) in [("low", 1), ("medium", 1), ("high", 0), ("critical", 0), ("never", 0)] {
        shop.run(&format!("check --fail-on {level}")).exits(code).prints("unused-import");
    }
}

#[test]
fn low_findings_are_folded_unless_they_count() {
    let config = format!("{CONFIG}\n[rules]\nswallowed-error = \"low\"\n");
    let shop = shop_with(&[("afterpass.toml", &config)]).swallow_errors();
    let folded = shop.run("check").exits(0).prints("1 swallowed-error");
    assert!(!folded.stdout.contains("except"));
    shop.run("check --fail-on low").exits(1).prints("except Exception");
}

#[test]
fn each_flag_takes_its_change() {
    let shop = shop().swallow_errors();
    shop.commit();
    shop.write("staged.py", "import os\n");
    shop.git(&["add", "staged.py"]);
    shop.write("untracked.py", "import re\n");
    let files = |flags: &str| {
        shop.json(&format!("check --fail-on never {flags}"), 0)["change"]["files"].take()
    };
    assert_eq!(files(""), json!(["shop.py", "staged.py", "untracked.py"]));
    assert_eq!(files("--base HEAD"), json!(["staged.py", "untracked.py"]));
    assert_eq!(files("--staged"), json!(["staged.py"]));
    assert_eq!(files("--commit HEAD"), json!(["shop.py"]));
    assert_eq!(files("--all").as_array().unwrap().len(), 5);
    shop.run("check --commit HEAD").prints("--commit HEAD --format brief");
}

#[test]
fn any_folder_of_the_repository_gives_the_same_report() {
    let shop = shop_with(&[("docs/notes.md", "Notes\n")]).litter();
    let mut elsewhere = shop.command("--no-daemon check -C repository/docs --format json");
    let report = Output::of(elsewhere.current_dir(shop.outside(""))).exits(1).json();
    assert_eq!(report, shop.json("check", 1));
    assert_eq!(each(&report["findings"], "rule"), ["debug-output", "unused-import"]);
}

#[test]
fn no_repository_code_runs() {
    let marks = test_module(&["os"], &["os.mkdir(os.environ['SANDBOX'] + '/ran')"]);
    let shop = shop_with(&[("test_extra.py", &marks)]).without_sandbox().litter();
    shop.run("check").exits(1);
    assert!(!shop.outside("ran").exists());
}

#[test]
fn what_the_change_loosens_is_shown() {
    let shop = shop().litter();
    shop.edit(
        "shop.py",
        "import os",
        "import os  # afterpass: ignore unused-import -- for plugins",
    );
    shop.write("afterpass.toml", format!("{CONFIG}\n[rules]\ndebug-output = \"off\"\n"));
    assert_screen!("check_loosened", shop.run("check").exits(0).stdout);
}

#[test]
fn explain_needs_no_repository() {
    let shop = shop();
    let run = |arguments| Output::of(shop.command(arguments).current_dir(shop.outside("")));
    run("explain").exits(0).prints("swallowed-error").prints("unused-import");
    run("explain swallowed-error").exits(0).prints("error-handling");
    assert_eq!(
        each(&run("explain unused-local --format json").json()["rules"], "name"),
        ["unused-local"]
    );
    run("explain swalowed-error").refuses("Did you mean `swallowed-error`?");
    for shell in ["completions bash", "completions zsh", "completions fish"] {
        run(shell).exits(0).prints("time-budget");
    }
    run("--version").exits(0).prints(env!("CARGO_PKG_VERSION"));
}
