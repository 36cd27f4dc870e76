//! A sample repository with a messy change, and the real `clean` on it.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Result, cargo, succeed};

/// Each holds files, every one after a line `//- PATH`.
const BEFORE: &str = include_str!("../sample/before.txt");
const AFTER: &str = include_str!("../sample/after.txt");

pub fn run() -> Result {
    succeed(cargo().args(["build", "--package", "afterpass"]))?;
    let binary = std::env::current_exe()?.with_file_name("afterpass");
    let folder = tempfile::Builder::new().prefix("afterpass-demo-").tempdir()?.keep();
    let (repository, home) = (folder.join("invoices"), folder.join("home"));
    make_sample(&repository)?;

    println!(
        "\nA branch has added refunds to a small crate, and left a mess.\n\n$ afterpass clean\n"
    );
    let status =
        in_sample(&binary, &repository).arg("clean").env("AFTERPASS_HOME", &home).status()?;
    // 3 is a handoff: the sample has findings that only a person can settle.
    if !matches!(status.code(), Some(0 | 3)) {
        return Err(format!("afterpass ended with {status}").into());
    }
    println!(
        "\nThe sample is unchanged so far. To go on:\n\n  cd {}\n  export AFTERPASS_HOME={} PATH={}:\"$PATH\"\n  \
         afterpass show     # the patch\n  afterpass apply    # write it\n  afterpass undo     # take it back",
        quoted(&repository),
        quoted(&home),
        quoted(binary.parent().unwrap_or(&binary)),
    );
    Ok(())
}

fn make_sample(repository: &Path) -> Result {
    let git = |arguments: &[&str]| {
        let identity = ["-c", "user.name=Afterpass demo", "-c", "user.email=demo@example.invalid"];
        succeed(in_sample(Path::new("git"), repository).args(identity).args(arguments))
    };
    write_files(repository, BEFORE)?;
    git(&["init", "--quiet", "--initial-branch=main"])?;
    git(&["add", "--all"])?;
    git(&["commit", "--quiet", "--message", "Total an invoice"])?;
    git(&["checkout", "--quiet", "-b", "refunds"])?;
    write_files(repository, AFTER)
}

fn write_files(repository: &Path, files: &str) -> Result {
    for (path, content) in files.split("//- ").filter_map(|file| file.split_once('\n')) {
        let path = repository.join(path);
        fs::create_dir_all(path.parent().unwrap_or(repository))?;
        fs::write(path, content)?;
    }
    Ok(())
}

/// Without the user's git settings, which may sign commits or point at another repository.
pub fn in_sample(program: &Path, repository: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GIT_"))
    {
        command.env_remove(name);
    }
    command
        .current_dir(repository)
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).map_or_else(|_| path.to_string(), Into::into)
}
