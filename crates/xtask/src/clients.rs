//! The suites that drive the binary from outside: Node's clients, and the three editors'.
//!
//! They mostly wait, so they run side by side, and each one's output is printed when it ends.

use std::env;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Output};
use std::time::Instant;

use crate::test::is_ci;
use crate::{Result, workspace_root};

const INSTALL: &str = "npm ci --ignore-scripts --no-audit --no-fund --prefer-offline";

struct Suite {
    folder: &'static str,
    needs: &'static [&'static str],
    commands: &'static [&'static str],
}

const SUITES: [Suite; 4] = [
    Suite { folder: "tests/clients", needs: &["node", "npm"], commands: &[INSTALL, "npm test"] },
    Suite {
        folder: "editors/neovim",
        needs: &["nvim", "node", "coverage"],
        commands: &["nvim --clean -l tests/run.lua"],
    },
    Suite {
        folder: "editors/vscode",
        needs: &["node", "npm", "code-server", "chromium", "coverage"],
        commands: &[INSTALL, "npm test"],
    },
    Suite {
        folder: "editors/jetbrains",
        needs: &["gradle", "javac", "xvfb-run", "node", "coverage"],
        commands: &["xvfb-run -a gradle --no-daemon -p core cleanTest test"],
    },
];

pub fn run(path: &OsStr) -> Result {
    // `cargo test` has built it for the end-to-end tests, into the folder that holds xtask too.
    let binary = env::current_exe()?.with_file_name("afterpass");
    let failures = std::thread::scope(|scope| {
        let running = SUITES.each_ref().map(|suite| scope.spawn(|| suite.run(&binary, path)));
        let ended = running.map(|it| it.join().unwrap_or(Err("a suite panicked".to_owned())));
        Vec::from_iter(ended.into_iter().filter_map(|it| it.err()))
    });
    if failures.is_empty() { Ok(()) } else { Err(failures.join("; ").into()) }
}

impl Suite {
    fn run(&self, binary: &Path, path: &OsStr) -> std::result::Result<(), String> {
        let (Self { folder, needs, commands }, began) = (self, Instant::now());
        let is_installed = |program| env::split_paths(path).any(|it| it.join(program).is_file());
        if let Some(absent) = needs.iter().find(|it| !is_installed(**it)) {
            eprintln!("skipped {folder}: {absent} is not installed");
            return if is_ci() { Err(format!("{absent} must be installed in CI")) } else { Ok(()) };
        }
        for line in *commands {
            let words = Vec::from_iter(line.split(' '));
            let mut command = Command::new(words[0]);
            command.args(&words[1..]).current_dir(workspace_root().join(folder));
            let Output { status, stdout, stderr } =
                (command.env("AFTERPASS_BIN", binary).env("PATH", path).output())
                    .map_err(|error| format!("could not start `{line}`: {error}"))?;
            eprintln!("{folder}: {line}\n{}", String::from_utf8_lossy(&[stdout, stderr].concat()));
            if !status.success() {
                return Err(format!("`{line}` failed in {folder}"));
            }
        }
        eprintln!("{folder} passed in {} s", began.elapsed().as_secs());
        Ok(())
    }
}
