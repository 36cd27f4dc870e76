//! Runs the project's own Python, and has it import from the copy.

use std::path::{Path, PathBuf};
use std::time::Instant;

use afterpass_protocol::{Error, Result};
use afterpass_workspace::write_atomically;

use super::Site;
use crate::Cancel;
use crate::environment::{Environment, is_executable};
use crate::execution::QUESTION_LIMIT;
use crate::plan::python::INTERPRETER;
use crate::plan::{Plan, join, upwards};
use crate::process::Process;

const STARTUP: &str = include_str!("sitecustomize.py");
const VENV_NAMES: [&str; 4] = [".venv", "venv", ".env", "env"];

/// Puts first on `PATH` the Python that the user would get in `folder` of their checkout.
pub(crate) fn activate(
    environment: &mut Environment,
    origin: Option<&Path>,
    folder: &str,
    cancel: &Cancel,
) {
    let beside = origin.into_iter().flat_map(|origin| {
        upwards(folder).flat_map(|folder| VENV_NAMES.map(|it| origin.join(folder).join(it)))
    });
    let mut known = environment.get("VIRTUAL_ENV").map(PathBuf::from).into_iter().chain(beside);
    if let Some(venv) = known.find(|venv| is_executable(&venv.join("bin").join(INTERPRETER))) {
        environment.prepend("PATH", venv.join("bin"));
        return environment.set("VIRTUAL_ENV", venv);
    }
    // A version manager's shim chooses by files in and above the working folder, and the copy is
    // somewhere else. So it chooses once, in the checkout.
    let Some(home) = origin.map(|origin| origin.join(folder)) else { return };
    let shims = environment.find_program(INTERPRETER, &home);
    let shims = shims.as_deref().and_then(Path::parent).filter(|at| at.ends_with("shims"));
    if let Some(shims) = shims
        && let Some(real) = chosen_by_shim(environment, &home, cancel)
    {
        let mut path = environment.list("PATH");
        path.insert(path.iter().position(|each| each == shims).unwrap_or(0), real);
        environment.set_list("PATH", path);
    }
}

fn chosen_by_shim(environment: &Environment, folder: &Path, cancel: &Cancel) -> Option<PathBuf> {
    let choose = || {
        let answer = ask(environment, folder, "import sys; print(sys.executable)", cancel)?;
        Some(Path::new(answer.last()?).parent()?.to_owned())
    };
    environment.pythons.lock().ok()?.entry(folder.to_owned()).or_insert_with(choose).clone()
}

pub(crate) fn has_pytest(environment: &Environment, cancel: &Cancel) -> bool {
    has_module(environment, "pytest", cancel)
}

pub(crate) fn has_module(environment: &Environment, name: &str, cancel: &Cancel) -> bool {
    let code = format!("import importlib.util as u, sys; sys.exit(not u.find_spec('{name}'))");
    ask(environment, Path::new("/"), &code, cancel).is_some()
}

/// Nothing in `folder` is imported.
fn ask(
    environment: &Environment,
    folder: &Path,
    code: &str,
    cancel: &Cancel,
) -> Option<Vec<String>> {
    Process {
        program: &environment.find_program(INTERPRETER, folder)?,
        arguments: &["-B", "-c", code].map(String::from),
        folder,
        environment,
        cancel,
        stop_at: Some(Instant::now() + QUESTION_LIMIT),
    }
    .answer()
}

/// Any run may start Python, so every run gets this.
pub(super) fn confine(site: &Site, plan: &Plan, environment: &mut Environment) -> Result<()> {
    let folder = site.side.join("python");
    let file = folder.join("sitecustomize.py");
    if std::fs::read_to_string(&file).ok().as_deref() != Some(STARTUP) {
        std::fs::create_dir_all(&folder)
            .map_err(|error| Error::io("create a cache folder", error))?;
        write_atomically(&file, STARTUP.as_bytes())?;
    }
    environment.prepend("PYTHONPATH", folder);

    let has = |folder: &str, name: &str| site.snapshot.get(&join(folder, name)).is_some();
    let is_project = |at: &&str| ["pyproject.toml", "setup.py"].iter().any(|name| has(at, name));
    let project = upwards(&plan.folder).find(is_project).unwrap_or(&plan.folder);
    let source = Some(join(project, "src")).filter(|source| !has(source, "__init__.py"));
    let roots = source.as_deref().into_iter().chain([project]).map(|root| site.root.join(root));
    environment.set_list("AFTERPASS_SOURCE_ROOTS", roots.filter(|root| root.is_dir()));
    environment.set("AFTERPASS_COPY", site.root);
    environment.set("AFTERPASS_CHECKOUT", site.origin.unwrap_or(Path::new("")));
    // No cache is written to the user's environment, and none in the copy can go stale.
    environment.set("PYTHONDONTWRITEBYTECODE", "1");
    // `uv run` would reinstall the project into the user's environment, pointing at the copy.
    environment.set("UV_NO_SYNC", "1");
    Ok(())
}
