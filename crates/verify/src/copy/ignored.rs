//! Lends the copy those ignored files of the checkout that tests need and that hold none of the
//! project's own logic.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use afterpass_protocol::{Error, Result};
use afterpass_workspace::Repository;

use super::{Site, node_modules, remove};
use crate::environment::Environment;
use crate::plan::file_name;
use crate::results::pattern;

const COPIED: &[&str] = &[
    ".node-version",
    ".nvmrc",
    ".python-version",
    ".tool-versions",
    "Cargo.lock",
    "__version__.py",
    "_version.py",
    "go.work",
    "go.work.sum",
    "gradle-wrapper.jar",
    "local.properties",
    "maven-wrapper.jar",
    "rust-toolchain.toml",
    "version.py",
];

#[derive(Clone, Copy, PartialEq)]
enum Loan {
    Copied,
    /// Built from the checkout's sources, not the copy's.
    Compiled,
    VirtualEnvironment,
    NodeModules,
}

#[derive(Default)]
pub(crate) struct Ignored(Vec<(String, Loan)>);

/// Dropping it takes back what was lent, so that nothing leads from an idle copy to the checkout.
pub(crate) struct Lent(Vec<PathBuf>);

impl Drop for Lent {
    fn drop(&mut self) {
        // Whatever stays is replaced by the next loan.
        self.0.iter().for_each(|path| drop(remove(path)));
    }
}

impl Ignored {
    pub fn of(repository: &Repository, environment: &Environment) -> Result<Self> {
        let Some(origin) = repository.root() else { return Ok(Self::default()) };
        let paths = [ignored(origin, environment)?, repository.unignored_dependencies()?].concat();
        let loans = paths.into_iter().filter_map(|path| loan(origin, path)).collect();
        Ok(Self(loans))
    }

    pub fn compiled(&self) -> Vec<&str> {
        let compiled = self.0.iter().filter(|(_, loan)| *loan == Loan::Compiled);
        compiled.map(|(path, _)| path.as_str()).collect()
    }

    /// Relative to the checkout.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(path, _)| path.as_str())
    }

    pub fn lend(&self, site: &Site) -> Result<Lent> {
        self.lend_some(site, &|_| true)
    }

    pub fn lend_some(&self, site: &Site, is_due: &dyn Fn(&str) -> bool) -> Result<Lent> {
        let mut lent = Lent(Vec::new());
        let Some(origin) = site.origin else { return Ok(lent) };
        let packages = std::cell::LazyCell::new(|| node_modules::own_packages(site.snapshot));
        for (path, loan) in self.0.iter().filter(|(path, _)| is_due(path)) {
            site.cancel.check()?;
            let (from, to) = (origin.join(path), site.root.join(path));
            // A folder that this snapshot lacks needs nothing, and a link may lead anywhere.
            let is_real = |folder: &Path| folder.canonicalize().is_ok_and(|real| real == folder);
            if !to.parent().is_some_and(is_real) || !from.exists() || site.holds(path) {
                continue;
            }
            remove(&to)?;
            lent.0.push(to.clone());
            match loan {
                Loan::Copied | Loan::Compiled => copy_all(&from, &to),
                Loan::VirtualEnvironment => symlink(&from, &to),
                Loan::NodeModules => {
                    node_modules::Mirror { origin, copy: site.root, packages: &packages }
                        .folder(&from, &to)
                }
            }
            .map_err(|error| Error::io(format_args!("bring {path} into the shadow copy"), error))?;
        }
        Ok(lent)
    }
}

/// A folder without any tracked file is listed in place of its content.
fn ignored(origin: &Path, environment: &Environment) -> Result<Vec<String>> {
    let failed = |why: &dyn std::fmt::Display| Error::io("list the ignored files", why);
    let git = environment.find_program("git", origin).unwrap_or_else(|| "git".into());
    let listing = Command::new(git)
        .args(["--no-optional-locks", "-c", "core.fsmonitor=false", "ls-files", "-z"])
        .args(["--others", "--exclude-standard", "--directory", "--ignored"])
        .current_dir(origin)
        .env_clear()
        .envs(environment.variables())
        .stdin(Stdio::null())
        .output()
        .map_err(|error| failed(&error))?;
    if !listing.status.success() {
        return Err(failed(&String::from_utf8_lossy(&listing.stderr).trim()));
    }
    let paths = listing.stdout.split(|&byte| byte == 0).flat_map(str::from_utf8);
    let paths = paths.map(|path| path.trim_end_matches('/')).filter(|path| !path.is_empty());
    Ok(paths.map(str::to_owned).collect())
}

fn loan(origin: &Path, path: String) -> Option<(String, Loan)> {
    let name = file_name(&path);
    let loan = if name == "node_modules" {
        Loan::NodeModules
    } else if origin.join(&path).join("pyvenv.cfg").is_file() {
        Loan::VirtualEnvironment
    } else if COPIED.contains(&name) || name.ends_with(".egg-info") {
        Loan::Copied
    } else if pattern!(r"\.(cpython-[^.]+|abi3)\.so$").is_match(name) {
        Loan::Compiled
    } else {
        return None;
    };
    Some((path, loan))
}

fn copy_all(from: &Path, to: &Path) -> std::io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let name = entry?.file_name();
        copy_all(&from.join(&name), &to.join(&name))
    })
}
