//! A throwaway repository with its own state folder and none of the user's git settings.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// What toolchains and their version managers need to find themselves.
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "TMPDIR",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "LD_LIBRARY_PATH",
];

/// Only so that a broken test fails instead of hanging.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Ends the test early if the program is not installed.
macro_rules! needs {
    ($program:literal) => {
        if !crate::sandbox::is_installed($program) {
            return;
        }
    };
}

/// Compares a screen with its snapshot, without what differs from run to run.
macro_rules! assert_screen {
    ($name:literal, $screen:expr) => {
        insta::with_settings!({
            filters => vec![
                (r"\b[0-9a-f]{8}\b", "[id]"),
                // Only newer Pythons repeat the name of a test after its class.
                (r"(Test)\.test_\w+\)", "$1)"),
                (r"/\S+\.log\b", "[log]"),
                (r"\d{4}-\d\d-\d\dT[\d:]+Z", "[time]"),
            ],
            snapshot_path => concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/e2e/snapshots"),
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, { insta::assert_snapshot!($name, $screen) })
    };
}

pub fn is_installed(program: &str) -> bool {
    is_possible(Command::new(program).arg("--version").output().is_ok(), program)
}

/// Says so if the test has to be skipped, which in CI it may not be.
pub fn is_possible(is_at_hand: bool, what: &str) -> bool {
    if !is_at_hand {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI must have {what}");
        let thread = std::thread::current();
        let test = thread.name().unwrap_or("a test");
        // Not `eprintln!`, which the test harness hides when a test passes.
        writeln!(std::io::stderr(), "skipped {test}: it needs {what}").ok();
    }
    is_at_hand
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub struct Sandbox {
    folder: TempDir,
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// `files` are committed on `main`, and a branch is checked out.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(sandbox.path("")).unwrap();
        sandbox.git(&["init", "--quiet", "--initial-branch=main"]);
        for (path, content) in files {
            sandbox.write(path, content);
        }
        sandbox.commit();
        sandbox.git(&["checkout", "--quiet", "-b", "work"]);
        sandbox
    }

    /// For tests that leave word outside the copy.
    pub fn without_sandbox(self) -> Self {
        self.configure("sandbox = false\n");
        self
    }

    /// Writes the user's `config.toml`.
    pub fn configure(&self, settings: &str) {
        fs::create_dir_all(self.outside("home")).unwrap();
        fs::write(self.outside("home/config.toml"), settings).unwrap();
    }

    /// In the repository.
    pub fn path(&self, path: &str) -> PathBuf {
        self.outside("repository").join(path)
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "{path} lacks {old:?}");
        self.write(path, self.read(path).replacen(old, new, 1));
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "Work"]);
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        Output::of(self.pinned("git").args(arguments)).exits(0).stdout
    }

    /// The binary, with the space-separated `arguments`.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.pinned(env!("CARGO_BIN_EXE_afterpass"));
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        Output::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &str, code: i32) -> Value {
        self.run(&format!("{arguments} --format json")).exits(code).json()
    }

    /// The files with this name in the state folder, oldest session first.
    pub fn state_files(&self, name: &str) -> Vec<PathBuf> {
        let mut files = files_under(&self.outside("home/state"));
        files.retain(|file| file.to_string_lossy().ends_with(name));
        files
    }

    /// Every file of the checkout, git's own included, with its bytes.
    pub fn everything(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let files = files_under(&self.path("")).into_iter();
        let content = |file: &PathBuf| match fs::read_link(file) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) => fs::read(file).unwrap(),
        };
        files.map(|file| (file.clone(), content(&file))).collect()
    }

    pub fn pinned(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).stdin(Stdio::null()).env_clear();
        command.envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.env("AFTERPASS_HOME", self.outside("home")).env("SANDBOX", self.folder.path());
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_CEILING_DIRECTORIES", self.folder.path().parent().unwrap());
        // So that `doctor` asks no server that a test has not started.
        command.env("AFTERPASS_LOCAL_SERVERS", "");
        // Whatever is installed, a test gets only the language servers that it asks for.
        command.env("AFTERPASS_LANGUAGE_SERVERS", "");
        command.env("XDG_CONFIG_HOME", self.outside("config"));
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
        }
        command
    }
}

impl Drop for Sandbox {
    /// A daemon would also end by itself, soon after its folder is gone.
    fn drop(&mut self) {
        if self.path("").exists() && self.outside("home/state/daemons").exists() {
            self.command("daemon stop").output().ok();
        }
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten() {
        let path = entry.unwrap().path();
        files.extend(if path.is_dir() && !path.is_symlink() {
            files_under(&path)
        } else {
            vec![path]
        });
    }
    files.sort();
    files
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no {text:?} in:\n{}", self.stdout);
        self
    }

    /// Exit 2, with `text` in the error.
    #[track_caller]
    pub fn refuses(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}\n{}", self.stderr, self.stdout);
        self.exits(2)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// The string under `key` in each object of `list`, sorted.
pub fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    let objects = list.as_array().unwrap().iter();
    let mut values: Vec<&str> = objects.map(|object| object[key].as_str().unwrap()).collect();
    values.sort_unstable();
    values
}

#[track_caller]
pub fn assert_has(value: &Value, text: &str) {
    let whole = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    assert!(whole.contains(text), "no {text:?} in {value:#}");
}
