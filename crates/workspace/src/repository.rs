//! Finds the caller's repository, and takes snapshots of it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::Arc;

use afterpass_protocol::{Caller, ChangeSpec, Error, ErrorKind, Result};
use sha2::{Digest, Sha256};

use crate::content::{Entry, ObjectFormat};
use crate::disk::Stamp;
use crate::git::{self, Git, IndexEntry, Objects, Remembered};
use crate::snapshot::{Item, Snapshot};
use crate::{Change, change, installed, working_tree};

#[derive(Clone)]
pub struct Repository(Arc<Inner>);

struct Inner {
    git: Git,
    objects: Objects,
    root: Option<PathBuf>,
    git_dir: PathBuf,
    common_dir: PathBuf,
    index_file: PathBuf,
    format: ObjectFormat,
    settings: BTreeMap<String, String>,
}

impl Repository {
    pub fn discover(caller: &Caller) -> Result<Self> {
        if !caller.cwd.is_dir() {
            let cause = format!("{} is not a folder", caller.cwd.display());
            return Err(Error::new(ErrorKind::Usage, cause, "Name a folder in a git repository."));
        }
        Self::open(Git::for_caller(caller)?, &caller.cwd)
    }

    fn open(mut git: Git, folder: &Path) -> Result<Self> {
        let (settings, answers) = git::together(|| read_settings(&git), || locate(&git, folder));
        let (mut answers, settings) = (answers?.into_iter(), settings?);
        let mut next = || answers.next().ok_or_else(|| Error::internal("git named no git folder"));
        let is_sha256 = next()? == Path::new("sha256");
        let (git_dir, common_dir, index_file, root) = (next()?, next()?, next()?, next().ok());

        // Later calls start from the root, where a relative variable would mean another place.
        git.set_variable("GIT_DIR", &git_dir);
        git.set_variable("GIT_COMMON_DIR", &common_dir);
        git.set_variable("GIT_INDEX_FILE", &index_file);
        if let Some(root) = &root {
            git = git.with_work_tree(root);
        }
        // A filter is a program, perhaps one of the repository's own.
        for key in settings.keys().filter(|key| key.starts_with("filter.")) {
            git.override_setting(key, if key.ends_with(".required") { "false" } else { "" });
        }
        let format = if is_sha256 { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 };
        let objects = Objects::new(git.clone());
        let inner = Inner { git, objects, root, git_dir, common_dir, index_file, format, settings };
        Ok(Self(Arc::new(inner)))
    }

    /// `None` in a bare repository.
    pub fn root(&self) -> Option<&Path> {
        self.0.root.as_deref()
    }

    /// Shared by all of the repository's worktrees.
    pub fn key(&self) -> String {
        short_hash(&self.0.common_dir)
    }

    pub fn worktree_key(&self) -> String {
        short_hash(self.root().unwrap_or(&self.0.git_dir))
    }

    pub fn change(&self, spec: &ChangeSpec) -> Result<Change> {
        let mut change = change::select(self, spec)?;
        change.origin = Some((self.clone(), spec.clone()));
        Ok(change)
    }

    /// With the untracked files that are not ignored.
    pub fn working_tree(&self) -> Result<Snapshot> {
        working_tree::scan(self)
    }

    /// The virtual environments and `node_modules` folders that are neither tracked nor ignored,
    /// and that `working_tree` leaves out.
    pub fn unignored_dependencies(&self) -> Result<Vec<String>> {
        let (root, is_sparse) = (self.require_root()?, self.has_sparse_index());
        let untracked = self.git().list_untracked(is_sparse)?;
        let index = self.git().list_index(is_sparse)?;
        let folders = installed::folders(root, git::records(&untracked), &index);
        let names = folders.into_iter().flat_map(str::from_utf8);
        Ok(names.map(str::to_owned).collect())
    }

    /// Those of the change's newest commits, oldest first and without merges.
    pub fn commit_messages(&self, spec: &ChangeSpec, change: &Change) -> Result<Vec<String>> {
        change::commit_messages(self, spec, &change.summary)
    }

    /// `None` when `HEAD` is detached.
    pub fn branch(&self) -> Result<Option<String>> {
        self.git().ask(&["symbolic-ref", "--quiet", "--short", "HEAD"])
    }

    /// Those of `revision` and the commits before it, newest first.
    pub fn recent_subjects(&self, revision: &str, count: usize) -> Vec<String> {
        let count = format!("--max-count={count}");
        let list = ["log", &count, "--format=%s", "--no-show-signature", revision, "--"];
        // A branch may have no commit yet.
        let subjects = self.git().run(&list).unwrap_or_default();
        String::from_utf8_lossy(&subjects).lines().map(str::to_owned).collect()
    }

    pub(crate) fn commit_tree(&self, commit: &str) -> Result<Snapshot> {
        static TREES: Remembered<String, Snapshot> = Remembered::new();
        // Remembered without its repository, which holds processes and one caller's environment.
        let list = || Ok(self.stored(self.git().list_tree(commit)?).read_through(None));
        Ok(TREES.get_or_ask(commit.to_owned(), list)?.read_through(Some(self)))
    }

    /// Git replaces the index file on each write, and ends it with a checksum.
    pub(crate) fn index(&self) -> Result<Arc<[IndexEntry]>> {
        type Version = (PathBuf, Stamp, [u8; 20]);
        static INDEXES: Remembered<Version, Arc<[IndexEntry]>> = Remembered::new();
        let version = || {
            let file = std::fs::File::open(self.index_file()).ok()?;
            let (stamp, mut checksum) = (Stamp::from(&file.metadata().ok()?), [0; 20]);
            file.read_exact_at(&mut checksum, stamp.size.checked_sub(20)?).ok()?;
            Some((self.index_file().to_owned(), stamp, checksum))
        };
        let before = version();
        if let Some(known) = before.as_ref().and_then(|before| INDEXES.get(before)) {
            return Ok(known);
        }
        let entries: Arc<[_]> = self.git().list_index(self.has_sparse_index())?.into();
        if let Some(before) = before.filter(|before| version().as_ref() == Some(before)) {
            INDEXES.put(before, entries.clone());
        }
        Ok(entries)
    }

    pub(crate) fn staged_tree(&self) -> Result<Snapshot> {
        self.require_root()?;
        let index = self.git().list_index(self.has_sparse_index())?;
        if let Some(file) = index.iter().find(|file| file.unmerged) {
            return Err(Error::new(
                ErrorKind::Refused,
                format!("{} has an unresolved merge conflict", git::quote_path(&file.path)),
                "Resolve it and `git add` it, or leave out --staged to check the working tree.",
            ));
        }
        let staged = index.into_iter().filter(|file| !file.intent_to_add);
        Ok(self.stored(staged.map(|file| (file.path, file.entry))))
    }

    pub(crate) fn stored(&self, entries: impl IntoIterator<Item = (Vec<u8>, Entry)>) -> Snapshot {
        let items = entries.into_iter().map(|(path, entry)| (path, Item::stored(entry)));
        Snapshot::new(self, items, Vec::new())
    }

    /// `None` unless it is checked out.
    pub(crate) fn submodule(&self, path: &str) -> Option<Self> {
        let folder = self.root()?.join(path);
        let is_there = folder.join(".git").exists() && folder.canonicalize().ok()? == folder;
        is_there.then(|| Self::open(self.git().for_nested(&folder), &folder).ok())?
    }

    pub fn require_root(&self) -> Result<&Path> {
        self.root().ok_or_else(|| {
            Error::new(
                ErrorKind::Repository,
                format!("{} is a bare repository, with no working tree", self.git_dir().display()),
                "Run this in a checkout. Here, `check`, `verify` and `clean` take --commit REV.",
            )
        })
    }

    pub(crate) fn git(&self) -> &Git {
        &self.0.git
    }

    /// The git folder that the worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.0.common_dir
    }

    pub fn git_dir(&self) -> &Path {
        &self.0.git_dir
    }

    pub(crate) fn objects(&self) -> &Objects {
        &self.0.objects
    }

    pub(crate) fn index_file(&self) -> &Path {
        &self.0.index_file
    }

    pub(crate) fn format(&self) -> ObjectFormat {
        self.0.format
    }

    /// `key` is in lower case.
    pub(crate) fn setting(&self, key: &str) -> Option<&str> {
        self.0.settings.get(key).map(String::as_str)
    }

    pub(crate) fn settings(&self) -> impl Iterator<Item = (&String, &String)> {
        self.0.settings.iter()
    }

    pub(crate) fn is_turned_off(&self, key: &str) -> bool {
        let is_no = |value: &str| matches!(&*value.to_lowercase(), "false" | "no" | "off" | "0");
        self.setting(key).is_some_and(is_no)
    }

    pub(crate) fn has_sparse_index(&self) -> bool {
        self.setting("index.sparse").is_some() && !self.is_turned_off("index.sparse")
    }

    /// `origin` first.
    pub(crate) fn remotes(&self) -> Vec<&str> {
        let keys = self.0.settings.keys();
        let mut names: Vec<_> =
            keys.filter_map(|key| key.strip_prefix("remote.")?.strip_suffix(".url")).collect();
        names.sort_by_key(|&name| name != "origin");
        names
    }
}

impl fmt::Debug for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Repository").field(&self.0.git_dir).finish()
    }
}

/// The object format, git folder, common folder, index file and, unless bare, the root.
fn locate(git: &Git, folder: &Path) -> Result<Vec<PathBuf>> {
    const QUESTIONS: [&[&str]; 5] = [
        &["--show-object-format"],
        &["--git-dir"],
        &["--git-common-dir"],
        &["--git-path", "index"],
        &["--show-toplevel"],
    ];
    let ask = |questions: &[&str]| {
        git.output(&[&["rev-parse", "--path-format=absolute"], questions].concat(), b"")
    };
    let path = |line: &[u8]| Some(PathBuf::from(OsStr::from_bytes(line.strip_suffix(b"\n")?)));

    // In a bare repository only the last question fails.
    let output = ask(&QUESTIONS.concat())?;
    let lines = crate::content::split_lines(&output.stdout);
    if lines.len() < QUESTIONS.len() - 1 {
        return Err(not_found(folder, &output));
    }
    if lines.len() <= QUESTIONS.len() {
        return Ok(lines.into_iter().filter_map(path).collect());
    }
    // A folder's name has a line break in it.
    let answers = QUESTIONS.iter().map(|question| Ok(path(&ask(question)?.stdout)));
    answers.filter_map(Result::transpose).collect()
}

fn not_found(folder: &Path, output: &Output) -> Error {
    let said = String::from_utf8_lossy(&output.stderr);
    let (problem, remedy) = if said.contains("not a git repository (or any") {
        (
            "is not a git repository, nor inside one",
            "Run Afterpass in a checkout, name one with -C DIR, or start one with `git init`.",
        )
    } else if said.contains("dubious ownership") {
        (
            "is in a repository that another user owns, so git does not trust it",
            "If you trust it, add its root with `git config --global --add safe.directory ROOT`.",
        )
    } else {
        return git::failure(&["rev-parse"], output);
    };
    Error::new(ErrorKind::Repository, format!("{} {problem}", folder.display()), remedy)
}

fn read_settings(git: &Git) -> Result<BTreeMap<String, String>> {
    let listing = git.run(&["config", "--list", "-z"])?;
    let settings = git::records(&listing).map(|record| {
        let record = String::from_utf8_lossy(record);
        let (key, value) = record.split_once('\n').unwrap_or((&record, "true"));
        (key.to_owned(), value.to_owned())
    });
    Ok(settings.collect())
}

fn short_hash(path: &Path) -> String {
    hex::encode(&Sha256::digest(path.as_os_str().as_bytes())[..8])
}
