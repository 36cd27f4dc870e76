//! Everything that a run's result is taken to depend on, as one hash.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use afterpass_protocol::Run;
use sha2::{Digest, Sha256};

use crate::environment::Environment;
use crate::execution::Execution;
use crate::plan::Plan;
use crate::plan::python::INTERPRETER;
use crate::results::pattern;

/// What a package manager rewrites in `node_modules` whenever it installs.
const RECEIPTS: &[&str] =
    &["", ".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"];

/// `run` is the record before it starts, and `more` whatever else shapes the result.
pub(crate) fn binding(execution: &Execution, run: &Run, more: &str) -> String {
    let Execution { site, plan, environment, inherited, .. } = execution;
    // These differ from one terminal or one command to the next.
    let passing = pattern!(
        r"^(_|SHLVL|COLUMNS|LINES|WINDOWID|GPG_TTY|AFTERPASS_(NO_DAEMON|RUN_.*)|(SSH|TMUX|TERM|ITERM|KITTY|WEZTERM|VSCODE|STARSHIP|ATUIN|DIRENV|XDG_SESSION)(_.*)?)$"
    );
    let variables = inherited.variables().iter().filter(|(name, _)| !passing.is_match(name));

    let mut installed = site_packages(environment);
    let folder = site.root.join(&plan.folder);
    let program = plan.command.first().and_then(|it| environment.find_program(it, &folder));
    installed.extend(program.and_then(|it| it.canonicalize().ok()));
    // A script may start any tool, and none of those is asked for its version.
    installed.extend(inherited.list("PATH"));
    let rustup = inherited.get("RUSTUP_HOME").map(PathBuf::from);
    let rustup = rustup.or_else(|| Some(Path::new(inherited.get("HOME")?).join(".rustup")));
    let toolchains = rustup.and_then(|home| fs::read_dir(home.join("toolchains")).ok());
    installed.extend(toolchains.into_iter().flatten().flatten().map(|it| it.path().join("bin")));
    installed.retain(|path| !path.starts_with(site.root));
    installed.extend(site.origin.into_iter().flat_map(|origin| {
        site.lent.paths().flat_map(|path| {
            let path = origin.join(path);
            [
                packages_under(&path),
                RECEIPTS.iter().map(|file| path.join(file)).collect(),
                vec![path],
            ]
            .concat()
        })
    }));
    let stamp = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let stamps: Vec<(&PathBuf, Option<SystemTime>)> =
        installed.iter().map(|path| (path, stamp(path))).collect();

    let plan = Plan { essential: false, covers: Vec::new(), ..(*plan).clone() };
    let ours = (env!("CARGO_PKG_VERSION"), more, site.sandbox, site.writable);
    let theirs = (&run.tree, run.kind, &run.tool_versions, plan, Vec::from_iter(variables), stamps);
    hash(&format!("{ours:?}{theirs:?}"))
}

pub(crate) fn hash(text: &str) -> String {
    Sha256::digest(text)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Where the Python on `PATH` has its packages.
pub(crate) fn site_packages(environment: &Environment) -> Vec<PathBuf> {
    let Some(python) = environment.find_program(INTERPRETER, Path::new("/")) else {
        return Vec::new();
    };
    let own = python.ancestors().nth(2).map(Path::to_owned);
    let user = environment.get("HOME").map(|home| Path::new(home).join(".local"));
    let local = own.as_deref().map(|prefix| prefix.join("local"));
    [own, local, user].iter().flatten().flat_map(|prefix| packages_under(prefix)).collect()
}

fn packages_under(prefix: &Path) -> Vec<PathBuf> {
    let versions = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
    let versions = versions.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"py"));
    let folders =
        versions.flat_map(|it| ["site-packages", "dist-packages"].map(|n| it.path().join(n)));
    let mut folders: Vec<_> = folders.filter(|folder| folder.is_dir()).collect();
    folders.sort();
    folders
}
