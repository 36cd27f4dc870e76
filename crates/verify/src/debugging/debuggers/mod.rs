//! The debugger of each language.

mod go;
mod jvm;
mod node;
mod python;
mod rust;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use afterpass_protocol::{Error, ErrorKind, Result};
use afterpass_syntax::{Family, Language};
use afterpass_workspace::Snapshot;

use super::Watch;
use super::recorder::{self, Recorder};
use super::sightings::Sighting;
use crate::Cancel;
use crate::environment::Environment;
use crate::execution::Execution;
use crate::plan::Plan;

pub(super) trait Debugger: Sync {
    fn name(&self) -> &'static str;

    /// Whether it is worth starting a run, which `attach` would otherwise have to find out.
    fn is_at_hand(&self, execution: &Execution) -> bool;

    /// Alters the run so that its processes come under the debugger. The error is two sentences:
    /// what is missing, and how to get it.
    fn attach(&self, launch: Launch, post: &Post) -> Result<(), String>;

    /// Works beside the run, from before `attach` until `post.stop`. A probe that lives inside the
    /// program needs nothing here.
    fn serve(&self, _post: &Post) {}

    /// A sentence on what its traces lack.
    fn blind_spot(&self) -> Option<&'static str> {
        None
    }
}

pub(super) struct Launch<'a> {
    pub plan: &'a mut Plan,
    pub environment: &'a mut Environment,
    pub snapshot: &'a Snapshot,
}

/// Where a debugger gets its orders, and reports.
pub(super) struct Post<'a, 'w> {
    pub watch: &'w Watch,
    /// The shadow copy.
    pub root: &'a Path,
    /// Private, and gone after the run. The run knows it as `AFTERPASS_DEBUG`.
    pub folder: &'a Path,
    /// The run's, with its sandbox and without the debugger.
    pub environment: &'a Environment,
    pub recorder: &'a Mutex<Recorder<'w>>,
    pub stop: &'a Cancel,
}

impl Post<'_, '_> {
    pub fn report(&self, sighting: Sighting) {
        recorder::lock(self.recorder).take(sighting);
    }

    /// Puts a script in the folder.
    fn install(&self, name: &str, text: &str) -> Result<PathBuf, String> {
        let path = self.folder.join(name);
        std::fs::write(&path, text)
            .and_then(|()| std::fs::set_permissions(&path, PermissionsExt::from_mode(0o700)))
            .map_err(|error| format!("{} could not be written: {error}.", path.display()))?;
        Ok(path)
    }
}

pub(super) fn of(watch: &Watch) -> Result<&'static dyn Debugger> {
    let file = watch.places.first().map_or("", |place| &place.file);
    Ok(match Language::of_path(file).map(|language| language.family) {
        Some(Family::Python) if watch.is_trace() => &python::Tracer,
        Some(Family::Python) => &python::Debugpy,
        Some(Family::JavaScript) => &node::Inspector,
        Some(Family::Jvm) => &jvm::Jdi,
        Some(Family::Go) => &go::Delve,
        Some(Family::Rust) => &rust::Lldb,
        None => {
            return Err(Error::new(
                ErrorKind::Usage,
                format!("there is no debugger for {file}"),
                "Name a file in Python, JavaScript, TypeScript, Java, Kotlin, Go or Rust.",
            ));
        }
    })
}

/// Never from the copy, where the repository could put a program of that name.
fn program(environment: &Environment, name: &str) -> Option<PathBuf> {
    environment.find_program(name, Path::new("/"))
}
