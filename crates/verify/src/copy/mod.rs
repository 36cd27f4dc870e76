//! Makes a shadow copy runnable, so that its own code runs and the user's build is left alone.

mod cargo_target;
mod ignored;
mod maven_output;
mod node_modules;
pub(crate) mod python;
mod stamps;
mod strays;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, Result, Sandbox};
use afterpass_workspace::Snapshot;
use tempfile::TempDir;

use crate::Cancel;
use crate::environment::Environment;
use crate::plan::{self, Plan};
use crate::sandbox::Walls;
pub(crate) use ignored::{Ignored, Lent};
pub(crate) use stamps::Stamps;
pub(crate) use strays::Strays;

/// A shadow copy that holds `snapshot`.
pub(crate) struct Site<'a> {
    pub root: &'a Path,
    /// A private folder beside the copy.
    pub side: PathBuf,
    /// The user's checkout, unless the repository is bare.
    pub origin: Option<&'a Path>,
    /// The runs' own temporary folder.
    pub temp: &'a Path,
    pub sandbox: Sandbox,
    /// What every run may write to, besides its own.
    pub writable: &'a [String],
    pub snapshot: &'a Snapshot,
    pub cancel: &'a Cancel,
    pub lent: &'a Ignored,
}

impl Site<'_> {
    /// Everything that `plan` runs with. What the plan itself sets has the last word.
    pub fn environment(&self, plan: &Plan, caller: &Environment) -> Result<Environment> {
        let mut environment = caller.clone();
        if let Some(origin) = self.origin {
            environment.redirect(origin, self.root);
        }
        let above = self.root.parent().unwrap_or(self.root);
        environment.prepend("GIT_CEILING_DIRECTORIES", above.to_owned());
        // pnpm would otherwise reinstall, through our links, into the user's folders.
        environment.set("pnpm_config_verify_deps_before_run", "false");
        environment.append("GRADLE_OPTS", "-Dorg.gradle.daemon=false");
        for name in ["TMPDIR", "TMP", "TEMP"] {
            environment.set(name, self.temp);
        }

        python::activate(&mut environment, self.origin, &plan.folder, self.cancel);
        cargo_target::make_private(self, plan, &mut environment)?;
        for (name, value) in &plan.env {
            environment.set(name, self.expand(value));
        }
        python::confine(self, plan, &mut environment)?;
        strays::watch(self, &mut environment)?;
        if self.sandbox != Sandbox::None {
            // A JVM heeds no variable for this.
            let option = format!("\"-Djava.io.tmpdir={}\"", self.temp.display());
            environment.append("JAVA_TOOL_OPTIONS", &option);
            environment.walls = Some(Walls::around(self, plan, &environment).into());
        }
        Ok(environment)
    }

    pub fn expand(&self, text: &str) -> String {
        let text = text.replace(plan::COPY, &self.root.to_string_lossy());
        text.replace(plan::SIDE, &self.side.to_string_lossy())
    }

    /// The reverse of `expand`, so that evidence reads the same in every clone.
    pub fn abridge(&self, text: &str) -> String {
        let text = text.replace(&*self.root.to_string_lossy(), plan::COPY);
        text.replace(&*self.side.to_string_lossy(), plan::SIDE)
    }

    /// Whether the snapshot has this file, or any file in this folder.
    fn holds(&self, path: &str) -> bool {
        let is_on_disk = self.root.join(path).symlink_metadata().is_ok();
        is_on_disk && self.snapshot.entries().any(|(held, _)| Path::new(held).starts_with(path))
    }
}

/// Short, since sockets are made in it. Caches that tools keep there lead to `side`, and stay warm.
pub(crate) fn temporary_folder(environment: &Environment, side: &Path) -> Result<TempDir> {
    let usual = environment.get("TMPDIR").and_then(|it| Path::new(it).canonicalize().ok());
    let parent = usual.unwrap_or_else(|| "/tmp".into());
    let create = || {
        let folder = tempfile::Builder::new()
            .prefix("afterpass-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(&parent)?;
        let mut user = rustix::process::getuid().as_raw();
        let mut jest = String::new();
        while user > 0 || jest.is_empty() {
            jest.insert(0, char::from_digit(user % 36, 36).unwrap_or('0'));
            user /= 36;
        }
        for cache in [&format!("jest_{jest}"), "node-compile-cache"] {
            fs::create_dir_all(side.join(cache))?;
            symlink(side.join(cache), folder.path().join(cache))?;
        }
        Ok(folder)
    };
    create().map_err(|error: std::io::Error| {
        Error::io(format_args!("create a temporary folder in {}", parent.display()), error)
    })
}

/// A file, link or folder, if there is one. Links are not followed.
fn remove(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.map_err(|error| Error::io(format_args!("remove {}", path.display()), error))
}
