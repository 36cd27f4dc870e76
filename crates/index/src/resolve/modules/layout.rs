//! What a project's manifests say about where its modules are. Each is read once for an index.

use std::sync::{Arc, Mutex, OnceLock};

use afterpass_workspace::{Snapshot, Text};
use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::cache::lock;
use crate::paths;

#[derive(Default)]
pub struct Layout {
    manifests: Mutex<FxHashMap<String, Option<Arc<Value>>>>,
    go_modules: OnceLock<Vec<(String, String)>>,
    crates: OnceLock<Vec<(String, String)>>,
    node_packages: OnceLock<Vec<(String, String)>>,
}

impl Layout {
    /// A JSON file, which may have comments, or a TOML file. `None` if it is absent or broken.
    pub(super) fn manifest(&self, snapshot: &Snapshot, path: &str) -> Option<Arc<Value>> {
        snapshot.get(path)?;
        let read = || {
            let text = read(snapshot, path)?;
            match path.ends_with(".toml") {
                true => toml::from_str(&text).ok(),
                false => Some(
                    jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default())
                        .ok()?
                        .value?
                        .into(),
                ),
            }
        };
        lock(&self.manifests).entry(path.to_owned()).or_insert_with(|| read().map(Arc::new)).clone()
    }

    /// Each module's path and folder.
    pub(super) fn go_modules(&self, snapshot: &Snapshot) -> &[(String, String)] {
        self.go_modules.get_or_init(|| {
            named_folders(snapshot, "go.mod", |path| {
                let text = read(snapshot, path)?;
                let line = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
                Some(line.split_whitespace().next()?.trim_matches('"').to_owned())
            })
        })
    }

    /// Each library's name, as code spells it, and its package's folder.
    pub(super) fn crates(&self, snapshot: &Snapshot) -> &[(String, String)] {
        self.crates.get_or_init(|| {
            named_folders(snapshot, "Cargo.toml", |path| {
                let manifest = self.manifest(snapshot, path)?;
                Some(
                    manifest["lib"]["name"]
                        .as_str()
                        .or(manifest["package"]["name"].as_str())?
                        .replace('-', "_"),
                )
            })
        })
    }

    pub(super) fn node_packages(&self, snapshot: &Snapshot) -> &[(String, String)] {
        self.node_packages.get_or_init(|| {
            named_folders(snapshot, "package.json", |path| {
                Some(self.manifest(snapshot, path)?["name"].as_str()?.to_owned())
            })
        })
    }
}

fn read(snapshot: &Snapshot, path: &str) -> Option<String> {
    Some(
        Text::decode(snapshot.read(path).ok()?)?.as_str().trim_start_matches('\u{feff}').to_owned(),
    )
}

fn named_folders(
    snapshot: &Snapshot,
    file: &str,
    name_in: impl Fn(&str) -> Option<String>,
) -> Vec<(String, String)> {
    let manifests = snapshot.entries().map(|(path, _)| path).filter(|path| path.ends_with(file));
    let own = manifests.filter(|path| {
        paths::file_name(path) == file && !paths::is_vendored(path) && !paths::is_sample(path)
    });
    own.filter_map(|path| Some((name_in(path)?, paths::folder(path).to_owned()))).collect()
}
