//! Where the project's Python has its packages, found without starting it.

use std::path::{Path, PathBuf};

use crate::disk;
use crate::project::Unit;

/// The name of the standard library, as a package.
pub const STANDARD: &str = "Python";

#[derive(Default)]
pub struct Sites {
    pub packages: Vec<PathBuf>,
    pub standard: Option<PathBuf>,
    /// It is an environment that was made or activated for the project.
    pub is_own: bool,
}

/// As in `lib/python3.12`, newest first.
fn libraries(prefix: &Path) -> Vec<PathBuf> {
    let mut found = disk::children(&prefix.join("lib"));
    found.retain(|it| ["python3.", "pypy3."].iter().any(|start| disk::name(it).starts_with(start)));
    found.sort_by_key(|it| std::cmp::Reverse((disk::name(it).len(), it.clone())));
    found
}

/// The installation behind the `python3` on `PATH`.
fn system(unit: &Unit<'_>) -> Option<PathBuf> {
    let program = unit.machine.program("python3")?;
    let folder = program.parent()?;
    if !folder.ends_with("shims") {
        let prefix = folder.parent()?;
        return Some(if prefix.join("pyvenv.cfg").is_file() {
            prefix.to_owned()
        } else {
            program.canonicalize().ok()?.parent()?.parent()?.to_owned()
        });
    }
    // A version manager chooses by these.
    let root = folder.parent()?;
    let chosen = unit
        .machine
        .env
        .get("PYENV_VERSION")
        .cloned()
        .or_else(|| unit.text(unit.around(".python-version").first()?));
    let chosen = chosen.unwrap_or_else(|| disk::text(&root.join("version")));
    let chosen = chosen.split_whitespace().next()?;
    disk::children(&root.join("versions"))
        .into_iter()
        .rfind(|it| disk::name(it).starts_with(chosen))
}

impl Sites {
    pub fn of(unit: &Unit<'_>) -> Self {
        let beside = unit
            .folders()
            .into_iter()
            .flat_map(|it| [".venv", "venv", ".env", "env"].map(|name| it.join(name)));
        let mut own = unit
            .machine
            .path("VIRTUAL_ENV")
            .into_iter()
            .chain(beside)
            .chain(unit.machine.path("CONDA_PREFIX"));
        let own = own.find(|it| !libraries(it).is_empty());
        let Some(prefix) = own.clone().or_else(|| system(unit)) else { return Self::default() };
        let settings = disk::text(&prefix.join("pyvenv.cfg"));
        let setting = |key: &str| {
            settings
                .lines()
                .find_map(|it| Some(it.strip_prefix(key)?.trim_start_matches([' ', '=']).trim()))
        };
        let base = setting("home").and_then(|it| Path::new(it).parent()).unwrap_or(&prefix);
        let Some(library) = libraries(&prefix).into_iter().next() else { return Self::default() };
        let standard = base.join("lib").join(disk::name(&library));

        let mut packages = Vec::from_iter(
            unit.machine.env.get("PYTHONPATH").into_iter().flat_map(std::env::split_paths),
        );
        packages.push(library.join("site-packages"));
        if settings.is_empty() || setting("include-system-site-packages") == Some("true") {
            let version = Path::new("lib").join(disk::name(&library));
            packages.extend(
                unit.machine
                    .path("HOME")
                    .map(|it| it.join(".local").join(&version).join("site-packages")),
            );
            packages.extend([
                standard.join("site-packages"),
                base.join("local").join(version).join("dist-packages"),
                base.join("lib/python3/dist-packages"),
            ]);
        }
        packages.dedup();
        let lists = packages
            .iter()
            .flat_map(|it| disk::children(it))
            .filter(|it| it.extension().is_some_and(|it| it == "pth"));
        let listed = Vec::from_iter(lists.flat_map(|list| {
            Vec::from_iter(
                disk::text(&list)
                    .lines()
                    .filter(|it| !it.is_empty())
                    .map(|it| list.with_file_name(it.trim())),
            )
        }));
        packages.extend(listed);
        packages.retain(|it| it.is_absolute() && it.is_dir());
        Self {
            packages,
            standard: Some(standard).filter(|it| it.is_dir()),
            is_own: own.is_some() || !settings.is_empty(),
        }
    }
}
