//! Limits where a run can write.

mod caches;
mod denials;

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use afterpass_protocol::Sandbox;

use crate::copy::Site;
use crate::environment::Environment;
use crate::plan::{Plan, file_name};
pub(crate) use denials::Denials;

/// Shared memory, terminals and sinks, none of which holds anyone's files.
const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"];

pub(crate) const ABSENT: &str = "There was no sandbox, so the runs could write wherever you can. \
    It needs Linux 5.19 or later, with Landlock on.";
pub(crate) const TURNED_OFF: &str = "There was no sandbox, because your config.toml turns it off: the runs could write wherever \
    you can.";

/// What this system offers.
pub fn available() -> Sandbox {
    if afterpass_platform::can_confine() { Sandbox::Landlock } else { Sandbox::None }
}

#[derive(Debug)]
pub(crate) struct Walls {
    writable: Vec<PathBuf>,
    /// A folder in which sockets can be made and renamed.
    sockets: Option<&'static Path>,
}

impl Walls {
    pub fn around(site: &Site, plan: &Plan, environment: &Environment) -> Self {
        let mut writable = vec![site.root.to_owned(), site.side.clone(), site.temp.to_owned()];
        writable.extend(caches::of(site.snapshot, environment));
        for path in plan.writable.iter().chain(site.writable) {
            let path = match (path.strip_prefix('~'), environment.get("HOME")) {
                (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
                    PathBuf::from(format!("{home}{rest}"))
                }
                _ => site.root.join(site.expand(path)),
            };
            // A rule can only name what exists. If this fails, the denied write is explained.
            if !path.exists() && path.extension().is_some_and(|it| it != "d") {
                path.parent().map(fs::create_dir_all);
                fs::File::create_new(&path).ok();
            } else if !path.exists() {
                fs::create_dir_all(&path).ok();
            }
            writable.push(path);
        }
        writable.extend(DEVICES.iter().map(PathBuf::from));
        let writable = writable.iter().filter_map(|path| path.canonicalize().ok()).collect();
        Self { writable, sockets: attach_folder(site) }
    }

    /// Around everything but the `guarded` places. A folder that holds one of them can get no new
    /// entry, since a right to a folder holds for all below it.
    pub fn beside(site: &Site, guarded: &[PathBuf]) -> Self {
        let guarded = Vec::from_iter(guarded.iter().filter_map(|path| path.canonicalize().ok()));
        let holders = BTreeSet::from_iter(guarded.iter().flat_map(|path| path.ancestors().skip(1)));
        let entries = holders.iter().flat_map(fs::read_dir).flatten().flatten();
        let entries = entries.filter_map(|entry| entry.path().canonicalize().ok());
        let is_apart = |path: &PathBuf| {
            guarded.iter().all(|it| !it.starts_with(path) && !path.starts_with(it))
        };
        let own = [site.root, &site.side, site.temp].map(Path::to_owned);
        Self { writable: entries.filter(is_apart).chain(own).collect(), sockets: None }
    }

    fn allow(&self, path: &Path) -> bool {
        self.writable.iter().any(|folder| path.starts_with(folder))
    }

    /// Whatever process `start` starts is behind the walls, and so are its descendants.
    pub fn enclose<T: Send>(&self, start: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
        // Landlock binds the calling thread for good, so that is one made for the purpose.
        std::thread::scope(|scope| {
            let thread = scope.spawn(|| {
                afterpass_platform::confine_thread(&self.writable, self.sockets)?;
                start()
            });
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

/// Mocking libraries attach to their own JVM, through a socket that it makes in `/tmp` whatever it
/// is told. Renaming that takes the right to delete, so a checkout there gets it only on a sign.
fn attach_folder(site: &Site) -> Option<&'static Path> {
    let folder = Path::new("/tmp");
    let paths = site.snapshot.entries().map(|(path, _)| path);
    let builds = crate::results::pattern!(r"^(pom\.xml|.*\.gradle(\.kts)?|libs\.versions\.toml)$");
    let attaches = |path| {
        let signs = crate::results::pattern!(r"mock|byte-?buddy|blockhound|starter-[\w-]*test");
        signs.is_match(&crate::plan::text(site.snapshot, "", path))
    };
    let is_exposed = site.origin.is_some_and(|origin| origin.starts_with(folder));
    let mut builds = paths.filter(|path| builds.is_match(file_name(path)));
    builds.any(|path| !is_exposed || attaches(path)).then_some(folder)
}
