//! Input past each stated limit, in a process whose memory is capped.

use std::fs::File;

use crate::sandbox::{Output, Sandbox, assert_has};
use crate::shop::shop;

const DEEP: usize = 100_000;

impl Sandbox {
    fn capped(&self, arguments: &str) -> Output {
        let mut shell = self.pinned("sh");
        shell.args(["-c", r#"ulimit -d 400000 && exec "$@" --no-daemon"#, "sh"]);
        shell.arg(env!("CARGO_BIN_EXE_afterpass")).args(arguments.split(' '));
        // Each thread's stack counts towards the cap.
        Output::of(shell.env("RAYON_NUM_THREADS", "2"))
    }

    /// It takes no room on disk.
    fn write_huge(&self, path: &str, mebibytes: u64) {
        self.write(path, "#");
        File::options()
            .write(true)
            .open(self.path(path))
            .unwrap()
            .set_len(mebibytes << 20)
            .unwrap();
    }
}

#[test]
fn a_file_that_is_too_large_or_too_deep_is_named_and_the_rest_is_checked() {
    let shop = shop().litter();
    shop.write("large.py", "x = 1\n".repeat(400_000));
    shop.write("deep.py", format!("x = {}{}", "(\n".repeat(DEEP), ")\n".repeat(DEEP)));
    let nested = format!("{}{}", "[".repeat(DEEP), "]".repeat(DEEP));
    shop.write("package.json", format!("{{\"dependencies\": {nested}}}"));
    shop.write("openapi.yaml", format!("openapi: 3.0.0\npaths: {nested}"));
    shop.write("pom.xml", "<a>".repeat(DEEP));
    shop.write("Cargo.toml", format!("a = {nested}"));
    let report = shop.capped("check --format json").exits(1).json();
    assert_has(&report["findings"], "debug-output");
    for limit in ["larger than 2 MiB", "nested deeper than 1000"] {
        assert_has(&report["notVerified"], limit);
    }
}

#[test]
fn settings_that_are_too_large_or_too_deep_are_refused() {
    for (path, opening) in [("afterpass.toml", "a = "), (".afterpass/dismissals.json", "")] {
        let shop = shop();
        shop.write(path, format!("{opening}{}", "[".repeat(DEEP)));
        shop.capped("check").refuses(path);
        shop.write_huge(path, 17);
        shop.capped("check").refuses(path).refuses("larger than 16 MiB");
    }
}

#[test]
fn files_that_a_command_names_are_not_read_past_the_limit() {
    let shop = shop();
    shop.write_huge("../huge", 4000);
    for command in ["calibrate ../huge", "replay ../huge"] {
        shop.capped(command).refuses("huge").refuses("larger than");
    }
}

#[test]
fn run_configurations_that_are_too_large_or_too_deep_are_listed_as_unread() {
    let shop = shop();
    shop.write(".vscode/tasks.json", format!("{{\"tasks\": {}", "[".repeat(DEEP)));
    shop.write(".run/deep.run.xml", "<component>".repeat(DEEP));
    shop.write_huge(".vscode/launch.json", 5);
    let listed = shop.capped("runs").exits(0).prints("larger than 4 MiB");
    listed.prints("tasks.json").prints("deep.run.xml").prints("unit");
}

#[test]
fn a_change_that_is_too_large_is_refused_before_it_is_parsed() {
    let shop = shop();
    // One blob in the index stands for them all, so that nothing large is hashed.
    shop.write("rates.py", "x = 1\n".repeat(340_000));
    let blob = shop.git(&["hash-object", "-w", "rates.py"]);
    let entries = (0..140).map(|it| format!("100644,{},rates{it}.py", blob.trim()));
    let entries = Vec::from_iter(entries.flat_map(|it| ["--cacheinfo".to_owned(), it]));
    Output::of(shop.pinned("git").args(["update-index", "--add"]).args(entries)).exits(0);
    shop.capped("check --staged").refuses("273 MiB of source code, and the limit is 256 MiB");
}
