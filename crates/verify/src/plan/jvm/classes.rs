//! Finds classes among the sources, by their `package` lines and top-level declarations.

use afterpass_workspace::Snapshot;

use crate::plan::{file_name, text};
use crate::results::pattern;

pub(super) fn is_source(path: &str) -> bool {
    [".java", ".kt", ".groovy", ".scala"].iter().any(|extension| path.ends_with(extension))
}

fn sources(snapshot: &Snapshot) -> impl Iterator<Item = &str> {
    snapshot.entries().map(|(path, _)| path).filter(|path| is_source(path))
}

pub(in crate::plan) fn is_test(path: &str) -> bool {
    pattern!(r"(^|/)(src/\w*[tT]est\w*|tests?)/").is_match(path)
}

/// Qualified names. The first is the one that the file's name gives.
pub(in crate::plan) fn declared_in(snapshot: &Snapshot, path: &str) -> Vec<String> {
    let source = text(snapshot, "", path);
    let package = pattern!(r"(?m)^\s*package\s+([\w.]+)").captures(&source);
    let package = package.map(|found| format!("{}.", &found[1])).unwrap_or_default();
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let declared = pattern!(r"(?m)^(?:[a-z]+ )*(?:class|object) (\w+)").captures_iter(&source);
    let declared = declared.map(|found| found[1].to_owned()).filter(|name| name != stem);
    [stem.to_owned()].into_iter().chain(declared).map(|name| format!("{package}{name}")).collect()
}

/// The files that may hold `class`, which may be nested, or Kotlin's class for a file.
pub(in crate::plan) fn files_of<'a>(snapshot: &'a Snapshot, class: &str) -> Vec<&'a str> {
    let outer = class.split('$').next().unwrap_or(class);
    let names = [outer, outer.trim_end_matches("Kt")];
    let is_named = |path: &&str| {
        let stem = file_name(path).split('.').next().unwrap_or_default();
        names
            .iter()
            .any(|name| name.rsplit('.').next().is_some_and(|it| it.eq_ignore_ascii_case(stem)))
    };
    let declares = |path: &&str| {
        let declared = declared_in(snapshot, path);
        declared.iter().any(|it| names.iter().any(|name| name.eq_ignore_ascii_case(it)))
    };
    sources(snapshot).filter(is_named).filter(declares).collect()
}

pub(in crate::plan) fn tests_below(snapshot: &Snapshot, folder: &str) -> Vec<String> {
    let files = sources(snapshot).filter(|path| crate::plan::inside(folder, path).is_some());
    files.filter(|path| is_test(path)).flat_map(|path| declared_in(snapshot, path)).collect()
}
