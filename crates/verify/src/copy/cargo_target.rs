//! Gives Cargo a target folder of its own, seeded with the user's compiled dependencies.
//!
//! Sharing the user's would overwrite their artifacts. Copying all of it would bring fingerprints
//! by which the project's own crates look built, so only crates from a registry or git are taken.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use afterpass_protocol::Result;
use serde_json::Value;
use walkdir::WalkDir;

use super::{Site, remove};
use crate::environment::Environment;
use crate::plan::{Plan, Runner, upwards};
use crate::process::Process;
use crate::results::pattern;

pub(super) fn make_private(site: &Site, plan: &Plan, environment: &mut Environment) -> Result<()> {
    // Two workspaces may each have a crate of one name at one relative path.
    let name = format!("target-{}", plan.folder.replace('%', "%25").replace('/', "%2F"));
    let target = site.side.join(name);
    if matches!(plan.runner, Runner::Cargo | Runner::Configured) && !target.exists() {
        seed(site, plan, environment, &target)?;
    }
    for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        environment.set(name, &target);
    }
    Ok(())
}

fn seed(site: &Site, plan: &Plan, environment: &Environment, target: &Path) -> Result<()> {
    let Some(origin) = site.origin else { return Ok(()) };
    let mut folders = upwards(&plan.folder).map(|folder| origin.join(folder));
    let Some(project) = folders.find(|folder| folder.join("Cargo.lock").is_file()) else {
        return Ok(());
    };
    let dependencies = dependencies(&project.join("Cargo.lock"));
    if dependencies.is_empty() {
        return Ok(());
    }
    let Some(theirs) = users_target(site, &project, environment) else { return Ok(()) };
    let partial = site.side.join("seed");
    remove(&partial)?;
    let copied = copy_units(site, &theirs.join("debug"), &partial.join("debug"), &dependencies);
    // A seed only saves time: without one, Cargo builds everything.
    if copied.and_then(|()| fs::rename(&partial, target)).is_err() {
        remove(&partial)?;
    }
    site.cancel.check()
}

/// The locked packages that come from outside, less any that shares a name with a local one.
fn dependencies(lock_file: &Path) -> HashSet<String> {
    let lock = fs::read_to_string(lock_file).unwrap_or_default();
    let lock: toml::Table = lock.parse().unwrap_or_default();
    let names = |from_outside: bool| -> HashSet<String> {
        let packages = lock.get("package").and_then(toml::Value::as_array).into_iter().flatten();
        let packages = packages.filter(|package| package.get("source").is_some() == from_outside);
        packages.filter_map(|package| Some(package.get("name")?.as_str()?.to_owned())).collect()
    };
    &names(true) - &names(false)
}

/// Cargo knows best: variables and several configuration files can move the folder.
fn users_target(site: &Site, project: &Path, environment: &Environment) -> Option<PathBuf> {
    let arguments = ["metadata", "--format-version=1", "--no-deps", "--frozen"].map(String::from);
    let lines = Process {
        program: &environment.find_program("cargo", project)?,
        arguments: &arguments,
        folder: project,
        environment,
        cancel: site.cancel,
        stop_at: Some(std::time::Instant::now() + crate::execution::QUESTION_LIMIT),
    }
    .answer();
    let metadata =
        lines.into_iter().flatten().find_map(|it| serde_json::from_str::<Value>(&it).ok());
    let named = metadata.as_ref().and_then(|metadata| {
        metadata["build_directory"].as_str().or(metadata["target_directory"].as_str())
    });
    // The answer for a large workspace is longer than a line that we read.
    Some(project.join(named.or(environment.get("CARGO_TARGET_DIR")).unwrap_or("target")))
}

/// Every file of a unit has the unit's hash in its path. Times are kept: Cargo compares them.
fn copy_units(site: &Site, from: &Path, to: &Path, packages: &HashSet<String>) -> io::Result<()> {
    let mut hashes = HashSet::new();
    for entry in fs::read_dir(from.join(".fingerprint"))? {
        let name = entry?.file_name();
        let unit = name.to_str().and_then(|name| name.rsplit_once('-'));
        hashes.extend(unit.filter(|unit| packages.contains(unit.0)).map(|unit| unit.1.to_owned()));
    }
    for part in [".fingerprint", "build", "deps"] {
        let is_wanted = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let hash = pattern!(r"-([0-9a-f]{16})(\.|$)").captures(&name);
            entry.depth() != 1 || hash.is_some_and(|found| hashes.contains(&found[1]))
        };
        for entry in WalkDir::new(from.join(part)).into_iter().filter_entry(is_wanted) {
            if site.cancel.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let entry = entry?;
            let place = to.join(entry.path().strip_prefix(from).map_err(io::Error::other)?);
            if entry.file_type().is_dir() {
                fs::create_dir_all(place)?;
            } else {
                fs::copy(entry.path(), &place)?;
                File::open(place)?.set_modified(entry.path().metadata()?.modified()?)?;
            }
        }
    }
    Ok(())
}
