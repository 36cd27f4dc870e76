//! The project's own chores, run as `cargo xtask`.
//!
//! It reads the protocol's types, and drives Cargo and the built binary. Only sampling names and
//! measuring the resolver reach into the index.

mod agreement;
mod bench;
mod binary;
mod clients;
mod demo;
mod diff_cover;
mod dist;
mod frames;
mod generate;
mod renames;
mod replay;
mod sampling;
mod test;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const USAGE: &str = "\
cargo xtask demo          Build Afterpass and clean up a sample change
cargo xtask dist          Build an archive and a wheel for this machine, in target/dist; takes --help
cargo xtask generate      Write the schemas and TypeScript types in protocol/
cargo xtask test [ARGS]   Set up the test tools and run `cargo test --workspace ARGS`

These measure speed and memory, on a Python or Java repository where they take one:
cargo xtask bench REPO            A check, beside jscpd, ctags, git status and a bare parse
cargo xtask bench-growth REPO     Ten times the repository, and ten times the change
cargo xtask bench-endurance REPO  The daemon over 10,000 edits and 200 sessions
cargo xtask bench-shapes          Near-identical functions, huge files, 50,000 references
cargo xtask bench-taint           Ever longer call chains and functions
cargo xtask bench-verify          A second `verify` against the tests' own time; takes --help
cargo xtask bench-context         The tokens that a model is sent over five attempts; takes --help

These measure accuracy, and each takes --help:
cargo xtask agreement     Compare name resolution with a language server's
cargo xtask diff-cover    Compare changed-line coverage with diff-cover's
cargo xtask renames       Rename sampled symbols in a copy of a repository, and run its tests
cargo xtask replay        Check a repository's last commits, and count the findings per rule";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let result = match arguments.split_first() {
        Some((task, rest)) if task == "agreement" => agreement::run(&options(task, rest)),
        Some((task, rest)) if task == "bench" => bench::peers::run(&options(task, rest)),
        Some((task, rest)) if task == "bench-endurance" => {
            bench::endurance::run(&options(task, rest))
        }
        Some((task, rest)) if task == "bench-growth" => bench::growth::run(&options(task, rest)),
        Some((task, rest)) if task == "bench-shapes" => bench::shapes::run(&options(task, rest)),
        Some((task, rest)) if task == "bench-verify" => bench::verify::run(&options(task, rest)),
        Some((task, rest)) if task == "bench-context" => bench::context::run(&options(task, rest)),
        Some((task, [])) if task == "bench-taint" => bench::taint::run(),
        Some((task, [])) if task == "demo" => demo::run(),
        Some((task, rest)) if task == "diff-cover" => diff_cover::run(&options(task, rest)),
        Some((task, rest)) if task == "dist" => dist::run(&options(task, rest)),
        Some((task, [])) if task == "generate" => generate::run(),
        Some((task, rest)) if task == "renames" => renames::run(&options(task, rest)),
        Some((task, rest)) if task == "replay" => replay::run(&options(task, rest)),
        Some((task, rest)) if task == "test" => test::run(rest),
        Some((task, [])) if task == "--help" || task == "-h" => {
            println!("{USAGE}");
            Ok(())
        }
        _ => Err(format!("expected one of:\n{USAGE}").into()),
    };
    result
        .inspect_err(|error| eprintln!("error: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn options<Options: clap::Parser>(task: &OsString, rest: &[OsString]) -> Options {
    Options::parse_from(std::iter::once(task).chain(rest))
}

fn existing(path: &Path) -> Result<PathBuf> {
    Ok(path
        .canonicalize()
        .map_err(|error| format!("could not open {}: {error}", path.display()))?)
}

fn share(part: usize, whole: usize) -> String {
    match whole {
        0 => "0 of 0".to_owned(),
        _ => format!("{part} of {whole} ({:.1}%)", 100.0 * part as f64 / whole as f64),
    }
}

fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is in crates/xtask")
}

fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(workspace_root());
    // Those that describe xtask itself would make build scripts that watch them run again.
    for (name, _) in std::env::vars_os() {
        if name
            .to_str()
            .is_some_and(|it| it.starts_with("CARGO_PKG_") || it.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
    }
    cargo
}

fn succeed(command: &mut Command) -> Result {
    let program = command.get_program().display().to_string();
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("{program} ended with {status}").into()),
        Err(error) => Err(format!("could not start {program}: {error}").into()),
    }
}
