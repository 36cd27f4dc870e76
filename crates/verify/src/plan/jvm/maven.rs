//! One module of a Maven build. It is built from the top, so that its siblings come from source
//! and not from `~/.m2`.

use std::collections::{BTreeMap, BTreeSet};

use afterpass_workspace::Snapshot;

use super::classes;
use crate::plan::checkout::inner;
use crate::plan::{folders_above, inside, text};
use crate::results::pattern;

/// Far below what one argument may hold.
const LONGEST_EXCLUSIONS: usize = 60_000;

/// The topmost POM that lists `module`, perhaps through others.
pub(super) fn root<'a>(snapshot: &Snapshot, module: &'a str) -> &'a str {
    folders_above(module).fold(module, |root, above| {
        if listed(above, &pom(snapshot, above)).iter().any(|it| it == root) { above } else { root }
    })
}

pub(crate) fn artifact(snapshot: &Snapshot, folder: &str) -> Option<String> {
    let pom = pom(snapshot, folder);
    let others =
        pattern!(r"(?s)<parent>.*?</parent>|<dependencies>.*?</dependencies>|<build>.*?</build>");
    artifacts(&others.replace_all(&pom, "")).into_iter().next()
}

pub(crate) fn dependencies(snapshot: &Snapshot, folder: &str) -> Vec<String> {
    let managed = pattern!(r"(?s)<dependencyManagement>.*?</dependencyManagement>");
    let pom = managed.replace_all(&pom(snapshot, folder), "").into_owned();
    let lists = pattern!(r"(?s)<dependencies>.*?</dependencies>").find_iter(&pom);
    lists.flat_map(|list| artifacts(list.as_str())).collect()
}

fn pom(snapshot: &Snapshot, folder: &str) -> String {
    pattern!(r"(?s)<!--.*?-->").replace_all(&text(snapshot, folder, "pom.xml"), "").into_owned()
}

fn listed(folder: &str, pom: &str) -> Vec<String> {
    let names = pattern!(r"<(?:module|subproject)>\s*([^<\s]+)").captures_iter(pom);
    names.filter_map(|found| inner(folder, found[1].trim_end_matches("pom.xml"))).collect()
}

pub(crate) fn artifacts(pom: &str) -> Vec<String> {
    let names = pattern!(r"<artifactId>\s*([^<\s]+)").captures_iter(pom);
    names.map(|found| found[1].to_owned()).collect()
}

/// The modules of one build, by folder.
pub(in crate::plan) struct Reactor {
    root: String,
    members: BTreeMap<String, Member>,
    has_unusual_tests: bool,
}

struct Member {
    artifact: Option<String>,
    listed: Vec<String>,
    uses: Vec<String>,
    /// Each like `shop/PriceTest`.
    tests: Vec<String>,
}

impl Reactor {
    pub fn read(snapshot: &Snapshot, root: &str) -> Self {
        let (mut members, mut open) = (BTreeMap::new(), vec![root.to_owned()]);
        let mut has_unusual_tests = false;
        while let Some(folder) = open.pop() {
            if members.contains_key(&folder) {
                continue;
            }
            let pom = pom(snapshot, &folder);
            has_unusual_tests |= pattern!("testSourceDirectory|add-test-source").is_match(&pom);
            let managed = pattern!(r"(?s)<dependencyManagement>.*?</dependencyManagement>");
            let member = Member {
                artifact: artifact(snapshot, &folder),
                listed: listed(&folder, &pom),
                uses: artifacts(&managed.replace_all(&pom, "")),
                tests: Vec::new(),
            };
            open.extend_from_slice(&member.listed);
            members.insert(folder, member);
        }
        for (path, _) in snapshot.entries() {
            let Some((folder, file)) = path.split_once("/src/test/") else { continue };
            let Some(member) = members.get_mut(folder) else { continue };
            match file.strip_prefix("java/").and_then(|file| file.strip_suffix(".java")) {
                Some(class) => member.tests.push(class.to_owned()),
                // In the other languages, a file's place need not be its package.
                None if classes::is_source(path) => {
                    let declared = classes::declared_in(snapshot, path);
                    member.tests.extend(declared.iter().map(|class| class.replace('.', "/")));
                }
                None => {}
            }
        }
        Self { root: root.to_owned(), members, has_unusual_tests }
    }

    /// `start`, and all that `next` leads to from there.
    fn reach<'a>(
        &'a self,
        start: impl IntoIterator<Item = &'a str>,
        next: impl Fn(&'a Member) -> Vec<&'a str>,
    ) -> BTreeSet<&'a str> {
        let (mut found, mut open) = (BTreeSet::new(), Vec::from_iter(start));
        while let Some(folder) = open.pop() {
            if found.insert(folder) {
                open.extend(self.members.get(folder).into_iter().flat_map(&next));
            }
        }
        found
    }

    fn with_listed<'a>(&'a self, module: &'a str) -> BTreeSet<&'a str> {
        self.reach([module], |member| member.listed.iter().map(String::as_str).collect())
    }

    /// The flags that build only the module, and what it needs.
    pub fn selection(&self, module: &str) -> Vec<String> {
        if module == self.root {
            return Vec::new();
        }
        let own = self.with_listed(module).into_iter().filter_map(|it| inside(&self.root, it));
        vec!["--projects".to_owned(), Vec::from_iter(own).join(","), "--also-make".to_owned()]
    }

    /// Those flags, and one that leaves out the tests of what it needs. A POM's own `excludes` win
    /// over that one, and then those tests run too.
    pub fn own_tests(&self, module: &str) -> Vec<String> {
        let (mut flags, others) = (self.selection(module), self.tests_of_dependencies(module));
        if !others.is_empty() {
            // The first pattern is Surefire's default.
            flags.push(format!("-Dsurefire.excludes=**/*$*,{}", others.join(",")));
        }
        flags
    }

    /// Surefire patterns for the tests of the modules that `module` depends on, none of which
    /// matches one of its own. Maven has no way to build a module and skip only its tests.
    pub fn tests_of_dependencies(&self, module: &str) -> Vec<String> {
        if module == self.root || self.has_unusual_tests {
            return Vec::new();
        }
        let named = self.members.iter().filter_map(|(at, it)| Some((it.artifact.as_ref()?, &**at)));
        let named: BTreeMap<&String, &str> = named.collect();
        let own = self.with_listed(module);
        let needed = self.reach(own.iter().copied(), |member| {
            member.uses.iter().filter_map(|name| named.get(name).copied()).collect()
        });
        let tests = |folders: &BTreeSet<&str>| -> Vec<&str> {
            let members = folders.iter().filter_map(|folder| self.members.get(*folder));
            members.flat_map(|member| &member.tests).map(String::as_str).collect()
        };
        let kept = tests(&own).into_iter().flat_map(|class| folders_above(class).chain([class]));
        let kept: BTreeSet<&str> = kept.collect();
        let others = tests(&(&needed - &own)).into_iter().filter(|class| !kept.contains(class));
        let patterns = others.map(|class| {
            let packages = folders_above(class).filter(|it| !it.is_empty() && !kept.contains(it));
            // Surefire would match a plain pattern at any depth.
            match packages.last() {
                Some(package) => format!("%regex[{package}/.*]"),
                None => format!("%regex[{class}[$.].*]"),
            }
        });
        let patterns = Vec::from_iter(patterns.collect::<BTreeSet<_>>());
        let fits = patterns.iter().map(String::len).sum::<usize>() < LONGEST_EXCLUSIONS;
        if fits { patterns } else { Vec::new() }
    }
}
