//! The test suite, with the test runners that it drives.
//!
//! Those that a package manager can fetch go into `target/test-tools`. A test whose toolchain is
//! absent says so and is skipped, or fails when `CI=true`. After Cargo's tests come the
//! clients' suites.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::{Result, cargo, succeed, workspace_root};

const NEUTRAL_FLAGS: &[&str] = &["--locked", "--offline", "--frozen", "--quiet", "--no-fail-fast"];

struct Tools {
    names: &'static str,
    /// The program that installs them.
    installer: &'static str,
    folder: &'static str,
    /// Within `folder`.
    programs: &'static str,
    /// Programs that tell their version once they are installed.
    probes: &'static [&'static str],
    install: fn(&Path) -> Result,
}

const TOOLS: &[Tools] = &[
    Tools {
        names: "the Python tools",
        installer: "python3",
        folder: "python",
        programs: "bin",
        probes: &["pytest", "coverage"],
        install: |folder| {
            succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(folder))?;
            let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];
            let packages = ["pytest>=8,<10", "pytest-cov>=6,<8", "setuptools>=71"];
            succeed(Command::new(folder.join("bin/python3")).args(pip).args(packages))
        },
    },
    Tools {
        names: "pnpm and yarn",
        installer: "npm",
        folder: "node",
        programs: "node_modules/.bin",
        probes: &["pnpm", "yarn"],
        install: |folder| {
            let install = ["install", "--silent", "--no-audit", "--no-fund", "pnpm@9", "yarn@1"];
            succeed(Command::new("npm").args(install).arg("--prefix").arg(folder))
        },
    },
    Tools {
        names: "Jest, Mocha and Vitest",
        installer: "npm",
        folder: "node-runners",
        programs: "node_modules/.bin",
        probes: &["jest", "mocha", "vitest"],
        install: |folder| {
            let install = ["install", "--silent", "--no-audit", "--no-fund"];
            let packages = ["jest@29", "mocha@12", "vitest@4", "@vitest/coverage-v8@4"];
            succeed(Command::new("npm").args(install).args(packages).arg("--prefix").arg(folder))
        },
    },
    Tools {
        names: "ruff, mypy and black",
        installer: "python3",
        folder: "python-linters",
        programs: "bin",
        probes: &["ruff", "mypy", "black"],
        install: |folder| {
            succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(folder))?;
            let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];
            let linters = ["ruff>=0.12,<1", "mypy>=1.15,<3", "black>=25"];
            succeed(Command::new(folder.join("bin/python3")).args(pip).args(linters))
        },
    },
    // Apart from the other Python tools, where it would give every failing session a debugger.
    Tools {
        names: "debugpy",
        installer: "python3",
        folder: "debugpy",
        programs: "bin",
        probes: &["debugpy"],
        install: |folder| {
            succeed(Command::new("python3").args(["-m", "venv", "--clear"]).arg(folder))?;
            let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];
            succeed(Command::new(folder.join("bin/python3")).args(pip).arg("debugpy>=1.8,<2"))
        },
    },
    Tools {
        names: "tsc, its language server, ESLint, Prettier and pyright",
        installer: "npm",
        folder: "node-linters",
        programs: "node_modules/.bin",
        probes: &["tsc", "eslint", "prettier", "pyright", "typescript-language-server"],
        install: |folder| {
            let install = ["install", "--silent", "--no-audit", "--no-fund"];
            let linters = [
                "typescript@5",
                "eslint@9",
                "prettier@3",
                "pyright@1",
                "typescript-language-server@5",
            ];
            succeed(Command::new("npm").args(install).args(linters).arg("--prefix").arg(folder))
        },
    },
];

pub fn run(arguments: &[OsString]) -> Result {
    let root = workspace_root().join("target/test-tools");
    let mut path = Vec::new();
    for tools in TOOLS {
        let folder = root.join(tools.folder);
        match tools.set_up(&folder) {
            Ok(()) => path.push(folder.join(tools.programs)),
            Err(why) if is_ci() => {
                return Err(format!("could not set up {}: {why}", tools.names).into());
            }
            // The tests that need them will say that they are skipped.
            Err(why) => eprintln!("Going on without {}: {why}", tools.names),
        }
    }
    path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    let path = env::join_paths(path)?;
    succeed(cargo().args(["test", "--workspace"]).args(arguments).env("PATH", &path))?;
    // Any other argument picks among Cargo's tests, or changes what Cargo builds.
    if !arguments.iter().all(|argument| NEUTRAL_FLAGS.iter().any(|flag| argument == flag)) {
        eprintln!("skipped the clients' suites: the arguments choose other tests");
        return Ok(());
    }
    crate::clients::run(&path)
}

pub fn is_ci() -> bool {
    env::var("CI").is_ok_and(|ci| ci == "true")
}

impl Tools {
    fn set_up(&self, folder: &Path) -> Result {
        if self.probes.iter().all(|probe| answers(&folder.join(self.programs).join(probe))) {
            return Ok(());
        }
        if !answers(Path::new(self.installer)) {
            return Err(format!("{} is not installed", self.installer).into());
        }
        eprintln!("Installing {} into {}", self.names, folder.display());
        std::fs::create_dir_all(folder)?;
        (self.install)(folder)
    }
}

fn answers(program: &Path) -> bool {
    Command::new(program).arg("--version").output().is_ok_and(|output| output.status.success())
}
