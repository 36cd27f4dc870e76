//! A throwaway repository that ignores the user's git configuration.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;

use afterpass_protocol::{Caller, ChangeSpec, Error};
use afterpass_workspace::{Change, Home, Repository, Snapshot};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

#[derive(Clone)]
pub struct Project {
    pub root: PathBuf,
    pub env: BTreeMap<String, String>,
    sandbox: Arc<TempDir>,
}

impl Project {
    /// A folder that is not a repository yet.
    pub fn folder() -> Self {
        let sandbox = Arc::new(TempDir::new().unwrap());
        let top = sandbox.path().canonicalize().unwrap();
        let env = [
            ("PATH", &*std::env::var("PATH").unwrap()),
            ("HOME", top.to_str().unwrap()),
            ("GIT_CEILING_DIRECTORIES", top.to_str().unwrap()),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_AUTHOR_NAME", "Test"),
            ("GIT_AUTHOR_EMAIL", "test@example.com"),
            ("GIT_COMMITTER_NAME", "Test"),
            ("GIT_COMMITTER_EMAIL", "test@example.com"),
        ];
        let env = env.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        fs::create_dir(top.join("project")).unwrap();
        Self { root: top.join("project"), env, sandbox }
    }

    /// On `main`, with one commit unless `files` is empty.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self::folder();
        project.git("init -b main");
        if !files.is_empty() {
            project.commit(files);
        }
        project
    }

    pub fn at(&self, folder: &str) -> Self {
        let root = self.path(folder).canonicalize().unwrap();
        Self { root, env: self.env.clone(), sandbox: self.sandbox.clone() }
    }

    pub fn cloned(&self, name: &str, options: &str) -> Self {
        self.git(&format!("clone {options} file://{} ../{name}", self.root.display()));
        self.at(&format!("../{name}"))
    }

    pub fn with_env(&self, name: &str, value: &str) -> Self {
        let mut project = self.clone();
        project.env.insert(name.into(), value.into());
        project
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn try_git(&self, words: &str) -> Output {
        let mut git = Command::new("git");
        git.args(words.split_whitespace()).current_dir(&self.root).env_clear().envs(&self.env);
        git.output().unwrap()
    }

    pub fn git(&self, words: &str) -> String {
        let output = self.try_git(words);
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        let path = self.path(path);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.path(path)).unwrap();
    }

    pub fn set_mode(&self, path: &str, mode: u32) {
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn mode(&self, path: &str) -> u32 {
        self.path(path).metadata().unwrap().mode() & 0o777
    }

    /// Returns the commit's id.
    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(path, text)| self.write(path, text));
        self.git("add -A");
        self.git("commit -m work");
        self.git("rev-parse HEAD")
    }

    pub fn caller(&self) -> Caller {
        Caller { cwd: self.root.clone(), env: self.env.clone() }
    }

    pub fn home(&self) -> Home {
        Home::locate(&self.caller()).unwrap()
    }

    pub fn repository(&self) -> Repository {
        Repository::discover(&self.caller()).unwrap()
    }

    pub fn snapshot(&self) -> Snapshot {
        self.repository().working_tree().unwrap()
    }

    pub fn change(&self, spec: ChangeSpec) -> Change {
        self.repository().change(&spec).unwrap()
    }

    pub fn changed(&self, spec: ChangeSpec) -> Vec<String> {
        self.change(spec).summary.files
    }

    /// What differs from `HEAD`.
    pub fn uncommitted(&self) -> Vec<String> {
        self.changed(base("HEAD"))
    }

    pub fn refusal(&self, spec: ChangeSpec) -> Error {
        Repository::discover(&self.caller()).and_then(|it| it.change(&spec)).unwrap_err()
    }

    /// Every file and folder, git's too, with its modification time.
    pub fn listing(&self) -> BTreeMap<String, (i64, i64)> {
        let (mut listing, mut folders) = (BTreeMap::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for child in fs::read_dir(folder).unwrap().map(Result::unwrap) {
                let (path, metadata) = (child.path(), child.metadata().unwrap());
                let name = path.strip_prefix(&self.root).unwrap().to_string_lossy().into_owned();
                listing.insert(name, (metadata.mtime(), metadata.mtime_nsec()));
                folders.extend(metadata.is_dir().then_some(path));
            }
        }
        listing
    }
}

pub fn base(revision: &str) -> ChangeSpec {
    ChangeSpec::Base { revision: revision.into() }
}

pub fn commit(revision: &str) -> ChangeSpec {
    ChangeSpec::Commit { revision: revision.into() }
}

pub fn edited(snapshot: &Snapshot, files: &[(&str, Option<&str>)]) -> Snapshot {
    snapshot.with_files(files.iter().map(|&(path, text)| (path.into(), text.map(Into::into))))
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
