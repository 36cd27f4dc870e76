//! Finds the repository's file for each name in a report, and never guesses between two.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use afterpass_index::paths::{self, file_name};
use afterpass_workspace::Snapshot;

use super::formats::{Format, Listed, Report};
use crate::locations::is_installed;
use crate::plan::jvm::maven;
use crate::plan::{folders_above, text, upwards};
use crate::results::pattern;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Target<'a> {
    File(&'a str),
    OneOf(Vec<&'a str>),
    /// The file in the user's checkout, not in the copy.
    Checkout(&'a str),
    /// Generated, or a library's.
    Elsewhere,
}

pub(super) struct Names<'a> {
    snapshot: &'a Snapshot,
    copy: &'a Path,
    checkout: Option<&'a Path>,
    /// Where the run started.
    folder: &'a str,
    by_file_name: HashMap<&'a str, Vec<&'a str>>,
}

/// A name and a path that end alike. What is left of each says where the report was made.
struct Match<'a> {
    path: &'a str,
    rest_of_name: String,
    rest_of_path: &'a str,
}

impl<'a> Names<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        copy: &'a Path,
        checkout: Option<&'a Path>,
        folder: &'a str,
    ) -> Self {
        let mut by_file_name: HashMap<_, Vec<_>> = HashMap::new();
        for (path, _) in snapshot.entries() {
            by_file_name.entry(file_name(path)).or_default().push(path);
        }
        Self { snapshot, copy, checkout, folder, by_file_name }
    }

    /// One for each of the report's files. `home` is the repository's folder that it lies in, or
    /// was made for.
    pub fn targets(&self, report: &Report, home: &str) -> Vec<Target<'a>> {
        if report.format == Format::Jacoco {
            return report.files.iter().map(|file| self.in_package(file, home)).collect();
        }
        let modules = if report.format == Format::Go { self.go_modules() } else { Vec::new() };
        let spellings: Vec<Vec<String>> = (report.files.iter())
            .map(|file| spellings(&file.name.replace('\\', "/"), &report.sources, &modules))
            .collect();
        let mut bases: Vec<&str> = upwards(home).chain(upwards(self.folder)).collect();
        // The run's own folder is likelier than any that is only above the report.
        bases.sort_by_key(|base| !Path::new(base).starts_with(self.folder));
        // With some files in the copy, absolute names elsewhere are truly elsewhere.
        let is_local = spellings.iter().flatten().any(|it| Path::new(it).starts_with(self.copy));
        let matches = spellings.iter().map(|names| {
            let (bare, rooted) = names.split_last().expect("every name has a spelling");
            let is_elsewhere = |name: &String| is_local && name.starts_with('/');
            let usable = rooted.iter().filter(|name| !is_elsewhere(name));
            let found: Vec<_> = usable.flat_map(|name| self.matches(name, &bases)).collect();
            let is_settled = !found.is_empty() || names.iter().any(is_elsewhere);
            if is_settled { found } else { self.matches(bare, &bases) }
        });
        let matches: Vec<Vec<Match>> = matches.collect();
        let mut votes: HashMap<(&str, &str), usize> = HashMap::new();
        for found in matches.iter().flatten() {
            *votes.entry((&found.rest_of_name, found.rest_of_path)).or_default() += 1;
        }
        let targets = spellings.iter().zip(&matches).map(|(names, matches)| {
            self.exactly(names, &bases).unwrap_or_else(|| best(matches, &bases, &votes))
        });
        targets.collect()
    }

    /// For names that lead somewhere known by themselves.
    fn exactly(&self, names: &[String], bases: &[&str]) -> Option<Target<'a>> {
        let within = |root: &Path, name: &String| {
            let paths: Vec<String> = match name.starts_with("../") {
                true => bases
                    .iter()
                    .map(|base| format!("{}/{base}/{name}", self.copy.display()))
                    .collect(),
                false => Vec::from_iter(name.starts_with('/').then(|| name.clone())),
            };
            paths.iter().find_map(|path| {
                let path = Path::new("/").join(paths::join("", path));
                let real = || path.canonicalize().ok();
                let inner = |path: &Path| self.held(path.strip_prefix(root).ok()?.to_str()?);
                inner(&path).or_else(|| inner(&real()?))
            })
        };
        let held: BTreeSet<_> = names.iter().filter_map(|name| within(self.copy, name)).collect();
        if !held.is_empty() {
            return Some(one_of(held.into_iter().collect()));
        }
        let theirs = names.iter().find_map(|name| within(self.checkout?, name));
        theirs.map(Target::Checkout)
    }

    fn held(&self, path: &str) -> Option<&'a str> {
        self.namesakes(path).find(|held| *held == path)
    }

    fn namesakes(&self, name: &str) -> impl Iterator<Item = &'a str> + '_ {
        self.by_file_name.get(file_name(name)).into_iter().flatten().copied()
    }

    /// Either all of the name must match, or all of the path below a folder where tools start.
    fn matches(&self, name: &str, bases: &[&str]) -> Vec<Match<'a>> {
        if is_installed(name) || pattern!(r"(^|/)(pkg/mod|rustc)/").is_match(name) {
            return Vec::new();
        }
        let mut found = Vec::new();
        for path in self.namesakes(name) {
            if let Some(rest_of_path) = before(path, name.trim_start_matches('/')) {
                found.push(Match { path, rest_of_name: String::new(), rest_of_path });
                continue;
            }
            let mut roots: Vec<&str> =
                folders_above(path).filter(|it| bases.contains(it)).collect();
            roots.reverse();
            found.extend(roots.into_iter().find_map(|rest_of_path| {
                let inner = path[rest_of_path.len()..].trim_start_matches('/');
                Some(Match { path, rest_of_name: before(name, inner)?.to_owned(), rest_of_path })
            }));
        }
        found
    }

    /// Import paths, longest first, with their folders in the copy.
    fn go_modules(&self) -> Vec<(String, String)> {
        let modules = self
            .namesakes("go.mod")
            .map(paths::folder)
            .filter_map(|folder| Some((go_module(self.snapshot, folder)?, folder)));
        let mut modules: Vec<_> = modules.collect();
        // A fixture or a template may have the name of the module that ran.
        modules.sort_by_key(|(name, folder)| (usize::MAX - name.len(), *folder != self.folder));
        let placed = |(name, folder)| (name, format!("{}/{folder}", self.copy.display()));
        modules.into_iter().map(placed).collect()
    }

    /// JaCoCo knows only the package, which need not be the file's folder.
    fn in_package(&self, file: &Listed, home: &str) -> Target<'a> {
        let package = paths::folder(&file.name);
        let declares_it = |path: &&str| jvm_package(self.snapshot, path) == package;
        let mut found: Vec<&str> = self.namesakes(&file.name).filter(declares_it).collect();
        let mut prefer = |holds: &dyn Fn(&str) -> bool| {
            if found.len() > 1 && found.iter().any(|path| holds(path)) {
                found.retain(|path| holds(path));
            }
        };
        if let Some(group) = &file.group {
            prefer(&|path| self.module_of(path).is_some_and(|it| self.is_called(it, group)));
        }
        let module = self.module_of(&paths::join(home, "report"));
        prefer(&|path| self.module_of(path) == module);
        prefer(&|path| !paths::is_test(path));
        prefer(&|path| Path::new(path).starts_with(self.folder));
        one_of(found)
    }

    fn module_of(&self, path: &str) -> Option<&'a str> {
        let builds = ["pom.xml", "build.gradle", "build.gradle.kts"];
        let build = |folder| builds.iter().find_map(|name| self.held(&paths::join(folder, name)));
        folders_above(path).find_map(build).map(paths::folder)
    }

    fn is_called(&self, module: &str, name: &str) -> bool {
        file_name(module) == name
            || maven::artifact(self.snapshot, module).is_some_and(|it| it == name)
    }
}

pub(super) fn go_module(snapshot: &Snapshot, folder: &str) -> Option<String> {
    let manifest = text(snapshot, folder, "go.mod");
    Some(pattern!(r#"(?m)^\s*module\s+"?([^\s"]+)"#).captures(&manifest)?[1].to_owned())
}

/// With slashes. Empty for the default package.
pub(super) fn jvm_package(snapshot: &Snapshot, path: &str) -> String {
    let source = text(snapshot, "", path);
    let source = pattern!(r"(?s)/\*.*?\*/|//[^\n]*").replace_all(&source, "");
    let declared = pattern!(r"(?m)^\s*package\s+([\w.`]+)").captures(&source);
    declared.map(|found| found[1].replace('`', "").replace('.', "/")).unwrap_or_default()
}

/// The paths that a name may stand for: below each source folder, and last by itself.
fn spellings(name: &str, sources: &[String], modules: &[(String, String)]) -> Vec<String> {
    let name = name.strip_prefix("file://").unwrap_or(name);
    let in_module = modules.iter().find_map(|(module, folder)| {
        Some(format!("{folder}/{}", name.strip_prefix(module)?.strip_prefix('/')?))
    });
    let rooted = sources.iter().filter(|source| !source.is_empty() && !name.starts_with('/'));
    let rooted = rooted.map(|source| format!("{}/{name}", source.replace('\\', "/")));
    let names = in_module.map_or_else(|| rooted.chain([name.to_owned()]).collect(), |it| vec![it]);
    let tidy =
        |name: String| pattern!(r"(^|/)(\./)+|(/)/+").replace_all(&name, "$1$3").into_owned();
    names.into_iter().map(tidy).collect()
}

/// The folders of `path` that come before `end`.
fn before<'a>(path: &'a str, end: &str) -> Option<&'a str> {
    let rest = path.strip_suffix(end)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_suffix('/') }
}

fn best<'a>(
    matches: &[Match<'a>],
    bases: &[&str],
    votes: &HashMap<(&str, &str), usize>,
) -> Target<'a> {
    let votes_for = |it: &Match| votes[&(it.rest_of_name.as_str(), it.rest_of_path)];
    // If `/ci` stands for the root, `/ci/generated/a.py` is not the root's `a.py`.
    let is_below_the_root = |it: &Match| {
        folders_above(&it.rest_of_name).chain([""]).any(|above| {
            let others = votes.get(&(above, it.rest_of_path)).copied().unwrap_or(0);
            above != it.rest_of_name && others >= votes_for(it)
        })
    };
    let rank = |it: &Match| match bases.iter().position(|base| *base == it.rest_of_path) {
        Some(base) => (votes_for(it), usize::MAX - it.rest_of_name.len(), usize::MAX - base),
        None => (0, 0, 0),
    };
    let likely = || matches.iter().filter(|it| !is_below_the_root(it));
    let highest = likely().map(rank).max();
    let paths = likely().filter(|it| Some(rank(it)) == highest).map(|it| it.path);
    one_of(paths.collect::<BTreeSet<_>>().into_iter().collect())
}

fn one_of(paths: Vec<&str>) -> Target<'_> {
    match paths[..] {
        [] => Target::Elsewhere,
        [path] => Target::File(path),
        _ => Target::OneOf(paths),
    }
}
