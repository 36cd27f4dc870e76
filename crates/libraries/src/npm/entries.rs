//! From a path inside a package to the file that describes it.

use std::path::{Path, PathBuf};

use afterpass_formats::tree::Node;

use crate::disk;

const CONDITIONS: [&str; 6] = ["types", "import", "node", "module", "require", "default"];

/// Its declarations, or else its code.
pub fn file(path: &Path) -> Option<PathBuf> {
    let written = path.to_str()?;
    let is_declaration = disk::name(path).contains(".d.") && written.ends_with("ts");
    let beside = [(".js", ".d.ts"), (".mjs", ".d.mts"), (".cjs", ".d.cts")]
        .iter()
        .filter_map(|(code, types)| Some(format!("{}{types}", written.strip_suffix(code)?)));
    let completed =
        [".d.ts", "/index.d.ts", "", ".js", "/index.js"].map(|it| format!("{written}{it}"));
    let mut files = is_declaration
        .then(|| written.to_owned())
        .into_iter()
        .chain(beside)
        .chain(completed)
        .map(|it| PathBuf::from_iter(Path::new(&it).components()));
    files.find(|it| it.is_file() && ["ts", "js"].iter().any(|end| disk::name(it).ends_with(end)))
}

/// The targets under those conditions that hold for us, best first.
fn targets(node: &Node) -> Vec<&str> {
    let chosen = CONDITIONS.iter().filter_map(|it| node.get(it)).chain(node.items());
    node.text().into_iter().chain(chosen.flat_map(targets)).collect()
}

/// The error has the paths that the package exports, if `inner` is none of them.
pub fn of(folder: &Path, manifest: &Node, inner: &str) -> Result<Option<PathBuf>, Vec<String>> {
    let fields = ["types", "typings", "module", "main"]
        .iter()
        .filter_map(|it| manifest.get(it)?.text())
        .chain(["index"]);
    let plain =
        if inner.is_empty() { fields.map(str::to_owned).collect() } else { vec![inner.to_owned()] };
    let exports = manifest.get("exports").filter(|it| it.text() != Some("null"));
    let has_paths = exports.is_some_and(|it| it.entries().iter().any(|it| it.0.starts_with('.')));
    let wanted = if inner.is_empty() { ".".to_owned() } else { format!("./{inner}") };
    let listed = match exports {
        None => Vec::new(),
        Some(only) if !has_paths && inner.is_empty() => {
            targets(only).into_iter().map(str::to_owned).collect()
        }
        Some(exports) => {
            let matching = exports.entries().iter().filter_map(|(key, node)| {
                match key.split_once('*').or(key.ends_with('/').then_some((key, ""))) {
                    Some((start, end)) => {
                        Some((start.len(), wanted.strip_prefix(start)?.strip_suffix(end)?, node))
                    }
                    None => (*key == wanted).then_some((usize::MAX, "", node)),
                }
            });
            let Some((_, rest, node)) = matching.max_by_key(|it| it.0) else {
                let paths = exports.entries().iter().filter_map(|it| it.0.strip_prefix("./"));
                return if inner.is_empty() {
                    Ok(None)
                } else {
                    Err(paths.map(str::to_owned).collect())
                };
            };
            targets(node).iter().map(|it| it.replace('*', rest)).collect()
        }
    };
    let files = Vec::from_iter(listed.iter().chain(&plain).filter_map(|it| file(&folder.join(it))));
    Ok(files.iter().find(|it| disk::name(it).contains(".d.")).or(files.first()).cloned())
}

/// False only where a plain range rules the version out.
pub fn may_satisfy(version: &str, range: &str) -> bool {
    let exact = if range.starts_with(|it: char| it.is_ascii_digit()) { "=" } else { "" };
    let parsed = semver::VersionReq::parse(&format!("{exact}{range}"))
        .ok()
        .zip(semver::Version::parse(version).ok());
    parsed.is_none_or(|(range, version)| range.matches(&version) || !version.pre.is_empty())
}
