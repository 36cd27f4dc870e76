//! Notices code that a run took from outside the copy, and that the tree's id so says nothing of.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, Result};
use afterpass_workspace::{EntryKind, write_atomically};

use super::{Site, remove};
use crate::environment::Environment;
use crate::framework::Framework;
use crate::judgement::some_of;
use crate::plan::jvm::maven;
use crate::plan::{Plan, file_name, folders_above, inside, text};
use crate::results::pattern;

const WITNESS: &str = include_str!("witness.cjs");
const MOST: usize = 100;

/// Has Python and Node write down what they load from elsewhere.
pub(super) fn watch(site: &Site, environment: &mut Environment) -> Result<()> {
    let file = site.side.join("witness.cjs");
    if fs::read_to_string(&file).ok().as_deref() != Some(WITNESS) {
        fs::create_dir_all(&site.side)
            .map_err(|error| Error::io("create a cache folder", error))?;
        write_atomically(&file, WITNESS.as_bytes())?;
    }
    let quoted = pattern!(r#"["\\]"#).replace_all(&file.to_string_lossy(), r"\$0").into_owned();
    environment.append("NODE_OPTIONS", &format!("--require \"{quoted}\""));
    environment.set("AFTERPASS_LOADED", list(site));
    remove(&list(site))
}

fn list(site: &Site) -> PathBuf {
    site.side.join("loaded.txt")
}

#[derive(Default)]
pub(crate) struct Strays(BTreeSet<String>);

impl Strays {
    /// A place in a source file of the checkout can only come from a trace or a compiler.
    pub fn line(&mut self, site: &Site, line: &str) {
        let Some(origin) = site.origin.and_then(Path::to_str) else { return };
        let Some((_, rest)) = line.split_once(origin).filter(|_| self.0.len() < MOST) else {
            return;
        };
        let place = pattern!(r#"^/([^"':]+\.\w+)(:\d+|", line \d+)"#).captures(rest);
        if let Some(found) = place.filter(|found| site.snapshot.get(&found[1]).is_some()) {
            self.0.insert(format!("{origin}/{}", &found[1]));
        }
    }

    pub fn explain(mut self, site: &Site, plan: &Plan) -> Option<String> {
        let mut noted = String::new();
        fs::File::open(list(site))
            .and_then(|file| file.take(1 << 20).read_to_string(&mut noted))
            .ok();
        self.0.extend(noted.lines().map(str::to_owned));
        self.0.extend(named_by_the_project(site, plan));
        let is_elsewhere = |path: &&String| {
            let path = Path::new(path);
            let is_tool =
                pattern!(r"^/(usr|opt|nix|etc)/|/\.(yarn|cache|pnp\.c?js|vscode[\w-]*)(/|$)");
            let is_theirs = site.origin.is_some_and(|origin| {
                path.starts_with(origin) && !path.starts_with(origin.join(".yarn"))
            });
            ![site.root, &site.side, site.temp].iter().any(|ours| path.starts_with(ours))
                && (is_theirs || !is_tool.is_match(&path.to_string_lossy()))
        };
        let strays = some_of(self.0.iter().filter(is_elsewhere).map(String::as_str));
        (!strays.is_empty()).then(|| {
            format!(
                "`{}` loaded code from outside the shadow copy, so its result may not be about this \
                 change: {strays}. Refer to that code by a path relative to the repository.",
                plan.name
            )
        })
    }
}

/// Compilers leave no trace of what they read, but links, manifests and the command say where.
fn named_by_the_project(site: &Site, plan: &Plan) -> Vec<String> {
    let framework = plan.framework(site.snapshot).map(|it| it.framework);
    let mut paths = Vec::new();
    for (path, entry) in
        site.snapshot.entries().filter(|(it, _)| inside(&plan.folder, it).is_some())
    {
        let absolute = match (file_name(path), framework) {
            _ if entry.kind == EntryKind::Symlink => {
                let real = site.root.join(path).canonicalize().ok();
                let is_code =
                    |real: &PathBuf| real.is_dir() || framework.is_some_and(|it| it.reads(path));
                paths.extend(real.filter(is_code).map(|real| real.to_string_lossy().into_owned()));
                continue;
            }
            ("Cargo.toml", Some(Framework::Cargo) | None) => {
                pattern!(r#"(?m)^[^#\n]*\bpath *= *["'](/[^"']+)"#)
            }
            ("go.mod" | "go.work", Some(Framework::Go) | None) => {
                pattern!(r#"(?m)^(?:[^/\n].*=>|\s*use|\s) *"?(/[^/\s"][^\s"]*)"#)
            }
            ("package.json", _) => pattern!(r#""(?:file|link):(/[^"]+)""#),
            ("pom.xml", Some(Framework::Maven) | None) => {
                pattern!(r"<(?:systemPath|\w*[sS]ourceDirectory)>\s*(/[^<]+)")
            }
            _ => continue,
        };
        paths.extend(
            absolute.captures_iter(&text(site.snapshot, "", path)).map(|it| it[1].to_owned()),
        );
    }
    let is_tracked = |word: &&String| {
        let inner =
            site.origin.and_then(|origin| Path::new(word).strip_prefix(origin).ok()?.to_str());
        inner.is_some_and(|inner| {
            inner.is_empty()
                || site.snapshot.get(inner).is_some()
                || site.snapshot.has_folder(inner)
        })
    };
    paths.extend(plan.command.iter().filter(is_tracked).cloned());
    if framework == Some(Framework::Maven) {
        paths.extend(installed_siblings(site, plan));
    }
    paths
}

/// Maven takes a module that it is not building from the local repository.
fn installed_siblings(site: &Site, plan: &Plan) -> Option<String> {
    let (snapshot, words) = (site.snapshot, &plan.command);
    let chosen = words.windows(2).filter(|pair| matches!(&*pair[0], "-pl" | "--projects"));
    let chosen = Vec::from_iter(chosen.flat_map(|pair| pair[1].split(',')));
    let is_inner = folders_above(&plan.folder).any(|above| {
        text(snapshot, above, "pom.xml").contains(&format!("{}</module>", file_name(&plan.folder)))
    });
    let makes_all = chosen.is_empty() || words.iter().any(|it| it == "-am" || it == "--also-make");
    if !is_inner && makes_all {
        return None;
    }
    let poms = snapshot.entries().filter(|(path, _)| file_name(path) == "pom.xml");
    let modules = poms.filter_map(|(path, _)| folders_above(path).next());
    let modules = modules.filter_map(|folder| Some((folder, maven::artifact(snapshot, folder)?)));
    let (built, others): (Vec<_>, Vec<_>) = modules.partition(|(folder, artifact)| {
        let inner = inside(&plan.folder, folder).or((*folder == plan.folder).then_some(""));
        let is_meant = |name: &&str| {
            let (is_excluded, name) =
                (name.starts_with(['!', '-']), name.trim_start_matches(['!', '-']));
            let is_named = inner == Some(name.trim_start_matches("./").trim_end_matches('/'))
                || name.ends_with(&format!(":{artifact}"));
            is_named != is_excluded
        };
        inner.is_some() && (chosen.is_empty() || chosen.iter().any(is_meant))
    });
    // A module inherits the dependencies of the POMs above it.
    let folders = built.iter().flat_map(|&(folder, _)| folders_above(folder).chain([folder]));
    let used =
        BTreeSet::from_iter(folders.flat_map(|folder| maven::dependencies(snapshot, folder)));
    let needed = some_of(others.iter().map(|(_, name)| &**name).filter(|it| used.contains(*it)));
    (!needed.is_empty()).then(|| format!("{needed}, from Maven's local repository"))
}
