//! Makes a shadow copy runnable, so that its own code runs and the user's build is left alone.

mod cargo_target;
mod ignored;
mod node_modules;
pub(crate) mod python;

use std::fs;
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, Result};
use afterpass_workspace::Snapshot;

use crate::Cancel;
use crate::environment::Environment;
use crate::plan::{self, Plan, Runner};
pub(crate) use ignored::Ignored;

/// A shadow copy that holds `snapshot`.
pub(crate) struct Site<'a> {
    pub root: &'a Path,
    /// A private folder beside the copy.
    pub side: PathBuf,
    /// The user's checkout, unless the repository is bare.
    pub origin: Option<&'a Path>,
    pub snapshot: &'a Snapshot,
    pub cancel: &'a Cancel,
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
        let gradle = environment.get("GRADLE_OPTS").unwrap_or_default();
        let gradle = format!("{gradle} -Dorg.gradle.daemon=false");
        environment.set("GRADLE_OPTS", gradle.trim_start());

        python::activate(&mut environment, self.origin, &plan.folder, self.cancel);
        cargo_target::make_private(self, plan, &mut environment)?;
        for (name, value) in &plan.env {
            environment.set(name, value);
        }
        python::confine(self, plan, &mut environment)?;
        Ok(environment)
    }

    /// Maven keeps the classes and resources of deleted sources, and would run them.
    pub fn remove_maven_output(&self, plan: &Plan) -> Result<()> {
        if !matches!(plan.runner, Runner::Maven | Runner::Configured) {
            return Ok(());
        }
        let paths = self.snapshot.entries().map(|(path, _)| path);
        for pom in paths.filter(|path| plan::file_name(path) == "pom.xml") {
            let output = format!("{}target", pom.trim_end_matches("pom.xml"));
            if !self.holds(&output) {
                remove(&self.root.join(output))?;
            }
        }
        Ok(())
    }

    /// Whether the snapshot has this file, or any file in this folder.
    fn holds(&self, path: &str) -> bool {
        let is_on_disk = self.root.join(path).symlink_metadata().is_ok();
        is_on_disk && self.snapshot.entries().any(|(held, _)| Path::new(held).starts_with(path))
    }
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
