//! Runs the `git` program so that it writes nothing and starts no other program.

mod listing;
mod objects;
mod remembered;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use afterpass_protocol::{Caller, Error, ErrorKind, Result};

pub(crate) use listing::{IndexEntry, records};
pub(crate) use objects::Objects;
pub(crate) use remembered::Remembered;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// The variables that tie git to one repository.
const LOCATION_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

#[derive(Clone)]
pub(crate) struct Git {
    program: PathBuf,
    folder: PathBuf,
    env: BTreeMap<String, OsString>,
    overrides: Vec<String>,
}

impl Git {
    pub fn for_caller(caller: &Caller) -> Result<Self> {
        let search_path = caller.env.get("PATH").map_or(DEFAULT_PATH, String::as_str);
        let runnable = |path: &PathBuf| {
            path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
        };
        // A relative entry would find a `git` that the repository itself holds.
        let folders = std::env::split_paths(search_path).filter(|folder| folder.is_absolute());
        let program = folders.map(|folder| folder.join("git")).find(runnable).ok_or_else(|| {
            let remedy = "Install git 2.31 or later, or add its folder to PATH.";
            Error::new(ErrorKind::Repository, "the `git` program is not on PATH", remedy)
        })?;

        let alters_output = |name: &str| {
            name.starts_with("GIT_")
                && (name.starts_with("GIT_TRACE")
                    || name.ends_with("_PATHSPECS")
                    || matches!(name, "GIT_CONFIG" | "GIT_FLUSH"))
        };
        let inherited = caller.env.iter().filter(|(name, _)| !alters_output(name));
        let mut git = Self {
            program,
            folder: caller.cwd.clone(),
            env: inherited.map(|(name, value)| (name.clone(), value.into())).collect(),
            overrides: Vec::new(),
        };
        git.set_variable("LC_ALL", "C");
        git.set_variable("GIT_OPTIONAL_LOCKS", "0");
        // A partial clone would otherwise download missing objects into the user's git folder.
        git.set_variable("GIT_NO_LAZY_FETCH", "1");
        git.set_variable("GIT_ALLOW_PROTOCOL", "none");
        git.override_setting("core.fsmonitor", "");
        git.override_setting("core.hooksPath", "/dev/null");
        git.override_setting("core.safecrlf", "false");
        git.override_setting("sparse.expectFilesOutsideOfPatterns", "true");
        git.override_setting("color.ui", "never");
        Ok(git)
    }

    pub fn set_variable(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.to_owned(), value.into());
    }

    /// `--config-env`, unlike `-c`, takes any key, also one with `=` in it.
    pub fn override_setting(&mut self, key: &str, value: &str) {
        let variable = format!("AFTERPASS_GIT_SETTING_{}", self.overrides.len());
        self.overrides.push(format!("--config-env={key}={variable}"));
        self.set_variable(&variable, value);
    }

    /// The same repository, with `folder` as its working tree.
    pub fn with_work_tree(&self, folder: &Path) -> Self {
        let mut git = Self { folder: folder.to_owned(), ..self.clone() };
        git.set_variable("GIT_WORK_TREE", folder);
        git
    }

    /// For the repository that is checked out in `folder`.
    pub fn for_nested(&self, folder: &Path) -> Self {
        let mut git = self.clone();
        git.env.retain(|name, _| !LOCATION_VARIABLES.contains(&name.as_str()));
        git.set_variable("GIT_DIR", folder.join(".git"));
        git.with_work_tree(folder)
    }

    /// Without the user's settings too, which could convert line ends.
    pub fn outside_any_repository(&self, folder: &Path) -> Self {
        let mut git = Self { folder: folder.to_owned(), ..self.clone() };
        git.env.retain(|name, _| !name.starts_with("GIT_") || name == "GIT_EXEC_PATH");
        git.set_variable("GIT_CEILING_DIRECTORIES", folder.parent().unwrap_or(folder));
        git.set_variable("GIT_CONFIG_GLOBAL", "/dev/null");
        git.set_variable("GIT_CONFIG_NOSYSTEM", "1");
        git
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.overrides).args(arguments);
        command.current_dir(&self.folder).env_clear().envs(&self.env);
        // Ctrl-C is for Afterpass to handle; git ends when its pipes close.
        command.process_group(0);
        command
    }

    /// Whatever the exit status.
    pub fn output(&self, arguments: &[&str], input: &[u8]) -> Result<Output> {
        let run = || {
            let mut command = self.command(arguments);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            let mut child = command.spawn()?;
            let stdin = child.stdin.take().filter(|_| !input.is_empty());
            std::thread::scope(|scope| {
                if let Some(mut stdin) = stdin {
                    // If git stops reading, its exit status says why.
                    scope.spawn(move || stdin.write_all(input));
                }
                child.wait_with_output()
            })
        };
        run().map_err(|error| Error::io(format!("run git in {}", self.folder.display()), error))
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = self.output(arguments, b"")?;
        if output.status.success() { Ok(output.stdout) } else { Err(failure(arguments, &output)) }
    }

    /// A one-line answer, or `None` if git says no.
    pub fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.output(arguments, b"")?;
        let answer = || String::from_utf8_lossy(&output.stdout).trim_end().to_owned();
        Ok(output.status.success().then(answer))
    }
}

pub(crate) fn failure(arguments: &[&str], output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said.lines().find(|line| line.starts_with("fatal:")).unwrap_or(said.trim());
    let said = said.trim_start_matches("fatal: ");
    let cause = format!("`git {}` failed: {said}", arguments[0]);
    let remedy = "Check that `git status` works here, with git 2.31 or later.";
    Error::new(ErrorKind::Repository, cause, remedy)
}

/// A path as git writes it in patches and reads it from lists.
pub(crate) fn quote_path(path: &[u8]) -> String {
    let is_plain = |character: char| !character.is_control() && !matches!(character, '"' | '\\');
    if let Some(plain) = str::from_utf8(path).ok().filter(|path| path.chars().all(is_plain)) {
        return plain.to_owned();
    }
    let escaped = path.iter().map(|&byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b'\t' => "\\t".to_owned(),
        b'\n' => "\\n".to_owned(),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// Runs both at once. Plain threads, because they mostly wait for git.
pub(crate) fn together<A: Send, B>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B,
) -> (A, B) {
    std::thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}
