//! The variables and limits that a command runs with.

use std::collections::BTreeMap;
use std::env::{join_paths, split_paths};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use afterpass_protocol::Caller;

use crate::sandbox::Walls;

/// Variables that tie a command to the caller's repository, or to a tool that started the caller.
/// Git sets the first group for its hooks.
const NOT_INHERITED: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    "INIT_CWD",
    "MAVEN_BASEDIR",
    "MAVEN_PROJECTBASEDIR",
    "NODE_TEST_CONTEXT",
    "OLDPWD",
    "PROJECT_CWD",
    "PWD",
    "npm_config_local_prefix",
    "npm_package_json",
];

const SHORTEST_KEY: usize = 12;

/// Variables that say where code is loaded from.
const CODE_PATHS: &[&str] = &["CLASSPATH", "GOWORK", "NODE_PATH", "PYTHONPATH"];

#[derive(Clone, Debug)]
pub(crate) struct Environment {
    variables: BTreeMap<String, String>,
    /// Every process that is started with this environment is behind them.
    pub walls: Option<Arc<Walls>>,
    /// The folder of the Python that a version manager chose in each folder. Asking it is slow.
    pub pythons: Arc<Mutex<BTreeMap<PathBuf, Option<PathBuf>>>>,
}

impl Environment {
    pub fn of(caller: &Caller) -> Self {
        let mut variables = caller.env.clone();
        variables.retain(|name, _| !NOT_INHERITED.contains(&name.as_str()));
        Self { variables, walls: None, pythons: Arc::default() }
    }

    /// Takes out `names`, and any other variable that holds one of their values. Returns the values.
    pub fn withhold(&mut self, names: &[String]) -> Vec<String> {
        Self::withhold_from(&mut self.variables, names)
    }

    pub fn withhold_from(
        variables: &mut BTreeMap<String, String>,
        names: &[String],
    ) -> Vec<String> {
        let values = Vec::from_iter(names.iter().filter_map(|name| variables.remove(name)));
        let values = Vec::from_iter(values.iter().map(|value| value.trim().to_owned()));
        // A local server's key may be a mere word, such as `ollama`.
        let keys = Vec::from_iter(values.into_iter().filter(|value| value.len() >= SHORTEST_KEY));
        variables.retain(|_, value| !keys.iter().any(|key| value.contains(key)));
        keys
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<Path>) {
        self.variables.insert(name.to_owned(), value.as_ref().to_string_lossy().into_owned());
    }

    pub fn variables(&self) -> &BTreeMap<String, String> {
        &self.variables
    }

    pub fn list(&self, name: &str) -> Vec<PathBuf> {
        self.get(name).map(|value| split_paths(value).collect()).unwrap_or_default()
    }

    pub fn set_list(&mut self, name: &str, paths: impl IntoIterator<Item = PathBuf>) {
        // Such a list cannot hold a path with a colon.
        let paths = paths.into_iter().filter(|path| join_paths([path]).is_ok());
        self.set(name, join_paths(paths).unwrap_or_default());
    }

    pub fn prepend(&mut self, name: &str, path: PathBuf) {
        self.set_list(name, [path].into_iter().chain(self.list(name)));
    }

    /// For a variable that holds options.
    pub fn append(&mut self, name: &str, option: &str) {
        let options = format!("{} {option}", self.get(name).unwrap_or_default());
        self.set(name, options.trim_start());
    }

    /// Points the search paths that lead into the checkout at the copy.
    pub fn redirect(&mut self, origin: &Path, copy: &Path) {
        let moved = |path: &Path| {
            let real = path.canonicalize().ok().filter(|_| path.is_absolute())?;
            let installed = real.iter().any(|part| part == "site-packages");
            let inside = real.strip_prefix(origin).ok()?;
            (!installed && !real.starts_with(copy)).then(|| copy.join(inside))
        };
        for name in CODE_PATHS.iter().chain(&["PATH"]) {
            let paths = self.list(name);
            if paths.is_empty() {
                continue;
            }
            // Programs that only the checkout has, such as downloaded tools, stay reachable.
            let usable = |path: &PathBuf| *name != "PATH" || path.is_dir();
            let redirected = |path: PathBuf| moved(&path).filter(usable).unwrap_or(path);
            self.set_list(name, paths.into_iter().map(redirected));
        }
    }

    /// The file that a shell in `folder` would run for `program`.
    pub fn find_program(&self, program: &str, folder: &Path) -> Option<PathBuf> {
        if program.contains('/') {
            return Some(folder.join(program)).filter(|path| path.is_file());
        }
        let folders = self.list("PATH").into_iter();
        folders.map(|each| folder.join(each).join(program)).find(|path| is_executable(path))
    }
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}
