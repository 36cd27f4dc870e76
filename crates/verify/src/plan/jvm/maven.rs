//! One module of a Maven build. It is built from the top, so that its siblings come from source
//! and not from `~/.m2`.

use std::collections::BTreeSet;

use afterpass_workspace::Snapshot;

use super::Module;
use crate::plan::checkout::inner;
use crate::plan::{folders_above, inside, join, text};
use crate::results::pattern;

/// Far below what one argument may hold.
const LONGEST_EXCLUSIONS: usize = 60_000;

/// The topmost POM that lists `module`, perhaps through others.
pub(super) fn root<'a>(snapshot: &Snapshot, module: &'a str) -> &'a str {
    folders_above(module).fold(module, |root, above| {
        if listed(snapshot, above).iter().any(|listed| listed == root) { above } else { root }
    })
}

fn listed(snapshot: &Snapshot, folder: &str) -> Vec<String> {
    let pom = pom(snapshot, folder);
    let names = pattern!(r"<(?:module|subproject)>\s*([^<\s]+)").captures_iter(&pom);
    names.filter_map(|found| inner(folder, found[1].trim_end_matches("pom.xml"))).collect()
}

/// `folder`, and the modules that it lists, and theirs.
fn with_members(snapshot: &Snapshot, folder: &str) -> BTreeSet<String> {
    let (mut found, mut open) = (BTreeSet::new(), vec![folder.to_owned()]);
    while let Some(folder) = open.pop() {
        if found.insert(folder.clone()) {
            open.extend(listed(snapshot, &folder));
        }
    }
    found
}

fn pom(snapshot: &Snapshot, folder: &str) -> String {
    pattern!(r"(?s)<!--.*?-->").replace_all(&text(snapshot, folder, "pom.xml"), "").into_owned()
}

pub(super) fn artifact(snapshot: &Snapshot, folder: &str) -> Option<String> {
    let pom = pom(snapshot, folder);
    let own = pattern!(r"(?s)<parent>.*?</parent>").replace(&pom, "");
    Some(pattern!(r"<artifactId>\s*([^<\s]+)").captures(&own)?[1].to_owned())
}

/// The flags that build only the module, and what it needs.
pub(in crate::plan) fn selection(snapshot: &Snapshot, module: &Module) -> Vec<String> {
    if module.is_root() {
        return Vec::new();
    }
    let members = with_members(snapshot, &module.folder);
    let members: Vec<_> =
        members.iter().filter_map(|it| inside(&module.build.folder, it)).collect();
    vec!["--projects".to_owned(), members.join(","), "--also-make".to_owned()]
}

/// Those flags, and one that leaves out the tests of what it needs. A POM's own `excludes` win
/// over that one, and then those tests run too.
pub(in crate::plan) fn own_tests(snapshot: &Snapshot, module: &Module) -> Vec<String> {
    let others = tests_of_dependencies(snapshot, module);
    let mut flags = selection(snapshot, module);
    if !others.is_empty() {
        // The first pattern is Surefire's default.
        flags.push(format!("-Dsurefire.excludes=**/*$*,{}", others.join(",")));
    }
    flags
}

/// Surefire patterns for the test classes of the modules that `module` depends on, none of which
/// matches one of its own. Maven has no way to build a module and skip only its tests.
pub(super) fn tests_of_dependencies(snapshot: &Snapshot, module: &Module) -> Vec<String> {
    if module.is_root() {
        return Vec::new();
    }
    let own = with_members(snapshot, &module.folder);
    let others = &with_members(snapshot, &module.build.folder) - &own;
    let mut others: Vec<_> = others.into_iter().map(|it| (artifact(snapshot, &it), it)).collect();
    let (mut needed, mut open) = (Vec::new(), Vec::from_iter(own.iter().cloned()));
    while let Some(user) = open.pop() {
        let pom = pom(snapshot, &user);
        let is_used =
            |name: &Option<String>| name.iter().any(|it| pom.contains(&format!(">{it}<")));
        for (_, folder) in others.extract_if(.., |(name, _)| is_used(name)) {
            open.push(folder.clone());
            needed.push(folder);
        }
    }
    let own: Vec<_> = own.iter().flat_map(|folder| test_classes(snapshot, folder)).collect();
    let kept: BTreeSet<&str> = own.iter().flat_map(|it| folders_above(it).chain([*it])).collect();
    let classes = needed.iter().flat_map(|folder| test_classes(snapshot, folder));
    let patterns = classes.filter(|class| !kept.contains(class)).map(|class| {
        let packages = folders_above(class).filter(|it| !it.is_empty() && !kept.contains(it));
        // Surefire would match a plain pattern at any depth.
        match packages.last() {
            Some(package) => format!("%regex[{package}/.*]"),
            None => format!("%regex[{class}([$].*)?[.]class]"),
        }
    });
    let patterns = Vec::from_iter(patterns.collect::<BTreeSet<_>>());
    let fits = patterns.iter().map(String::len).sum::<usize>() < LONGEST_EXCLUSIONS;
    if fits { patterns } else { Vec::new() }
}

/// Each like `shop/PriceTest`.
fn test_classes<'a>(snapshot: &'a Snapshot, module: &str) -> Vec<&'a str> {
    let sources = join(module, "src/test");
    let files = snapshot.entries().filter_map(|(path, _)| inside(&sources, path));
    let class = pattern!(r"^(?:java|kotlin|groovy|scala)/([\w/]+)\.(?:java|kt|groovy|scala)$");
    files.filter_map(|path| Some(class.captures(path)?.get(1)?.as_str())).collect()
}
