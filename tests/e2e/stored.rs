//! What earlier releases stored must open in this one. Never edit `tests/stored`: add a version.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::{Sandbox, assert_has, each};

/// Where the stored session was made.
const ORIGIN: &str = "/tmp/shop/repository";

fn stored(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/stored/format-1").join(path)
}

fn text(path: &str) -> String {
    fs::read_to_string(stored(path)).unwrap()
}

fn shop() -> Sandbox {
    let base =
        ["shop.py", "test_shop.py", "afterpass.toml"].map(|it| (it, text(&format!("base/{it}"))));
    let shop = Sandbox::new(&base.each_ref().map(|it| (it.0, &*it.1)));
    shop.write("shop.py", text("changed.py"));
    shop
}

#[test]
fn a_session_of_format_1_is_shown_applied_and_undone() {
    needs!("python3");
    let shop = shop();
    // Only to learn where this worktree's sessions go.
    shop.run("clean --no-daemon");
    let own = shop.state_files("log.jsonl")[0].with_file_name("");
    fs::remove_dir_all(&own).unwrap();
    let session = own.with_file_name("20261231T111407.677688Z-b7e1c641");
    for folder in ["artifacts", "runs"] {
        fs::create_dir_all(session.join(folder)).unwrap();
        for file in fs::read_dir(stored("session").join(folder)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), session.join(folder).join(file.file_name())).unwrap();
        }
    }
    let here = shop.path("").canonicalize().unwrap();
    let log = text("session/log.jsonl").replace(ORIGIN, here.to_str().unwrap());
    fs::write(session.join("log.jsonl"), log).unwrap();

    let packet = shop.json("show b7e1c641", 0);
    assert_eq!(each(&packet["findings"], "id"), ["a0484f6b"]);
    assert_eq!(packet["verification"]["status"], "passed");
    assert_has(&packet["patch"], "-import os");
    shop.run("apply b7e1c641").exits(0);
    assert_eq!(shop.read("shop.py"), text("changed.py").replace("import os\n\n\n", ""));
    shop.run("undo").exits(0);
    assert_eq!(shop.read("shop.py"), text("changed.py"));
}

#[test]
fn settings_and_dismissals_of_format_1_still_hold() {
    let shop = shop();
    shop.configure(&text("config.toml"));
    shop.write("afterpass.toml", text("afterpass.toml"));
    shop.write(".afterpass/dismissals.json", text("dismissals.json"));
    shop.write("till.py", "import pdb\n\npdb.set_trace()\n");
    shop.write("third_party/till.py", "import pdb\n\npdb.set_trace()\n");
    let report = shop.json("check", 1);
    assert_eq!(each(&report["findings"], "file"), ["shop.py", "till.py"]);
    assert_has(&report["silenced"], "A total is optional.");
    shop.run("runs").exits(0).prints("pytest");
}
