//! The project's modules: their folders, and the names that their manifests give them.

use std::cell::OnceCell;

use super::failure::Owner;
use super::sources::Sources;
use crate::locations::normal;
use crate::plan::jvm::maven;
use crate::plan::{file_name, folders_above, join, upwards};

/// With the extensions of the files that each is for.
const MANIFESTS: [(&str, &[&str]); 7] = [
    ("Cargo.toml", &["rs"]),
    ("go.mod", &["go"]),
    ("pom.xml", JVM),
    ("build.gradle", JVM),
    ("build.gradle.kts", JVM),
    ("package.json", &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"]),
    ("pyproject.toml", &["py"]),
];
pub(super) const JVM: &[&str] = &["java", "kt", "groovy", "scala"];

struct Module<'a> {
    manifest: &'static str,
    folder: &'a str,
    name: Option<String>,
}

pub(super) struct Modules<'a> {
    sources: &'a Sources<'a>,
    all: OnceCell<Vec<Module<'a>>>,
}

impl<'a> Modules<'a> {
    pub fn new(sources: &'a Sources<'a>) -> Self {
        Self { sources, all: OnceCell::new() }
    }

    fn all(&self) -> &[Module<'a>] {
        self.all.get_or_init(|| {
            let of_kind = |manifest| {
                self.sources.named(manifest).iter().map(move |file| {
                    let folder = folders_above(file).next().unwrap_or_default();
                    Module {
                        manifest,
                        folder,
                        name: match manifest {
                            "pom.xml" => maven::artifact(self.sources.snapshot, folder),
                            _ => name(manifest, folder, &self.sources.text(file)),
                        },
                    }
                })
            };
            MANIFESTS.iter().flat_map(|(manifest, _)| of_kind(*manifest)).collect()
        })
    }

    pub fn folder(&self, owner: &Owner) -> Option<String> {
        let here = self.sources.folder;
        match owner {
            Owner::Folder(path) if path.starts_with('/') => normal(self.sources.within(path)?),
            Owner::Folder(path) => normal(&join(here, path)),
            // Cargo calls a crate by its package's name, with underscores.
            Owner::Named(wanted) => self.only(|it| {
                it.name
                    .as_ref()
                    .is_some_and(|name| name == wanted || name.replace('-', "_") == *wanted)
            }),
            Owner::GradleProject(project) => {
                let path = project.replace(':', "/");
                let usual = upwards(here).filter_map(|root| normal(&join(root, &path)));
                let mut usual = usual.filter(|folder| {
                    self.sources.all().any(|file| folders_above(file).any(|it| it == folder))
                });
                usual.next().or_else(|| self.only(|it| file_name(it.folder) == file_name(&path)))
            }
            Owner::GoPackage(package) => {
                let places =
                    self.all().iter().filter(|it| it.manifest == "go.mod").filter_map(|it| {
                        let rest = package.strip_prefix(it.name.as_ref()?)?;
                        (rest.is_empty() || rest.starts_with('/')).then_some((rest, it.folder))
                    });
                let (rest, folder) =
                    places.min_by_key(|(rest, folder)| (rest.len(), *folder != here))?;
                normal(&join(folder, rest))
            }
        }
    }

    fn only(&self, is_wanted: impl Fn(&Module) -> bool) -> Option<String> {
        let mut folders =
            Vec::from_iter(self.all().iter().filter(|it| is_wanted(it)).map(|it| it.folder));
        folders.dedup();
        if folders.len() > 1 {
            folders.retain(|folder| upwards(folder).any(|it| it == self.sources.folder));
        }
        folders.pop().filter(|_| folders.is_empty()).map(str::to_owned)
    }

    /// The name of the nearest module of the file's language.
    pub fn name_of(&self, file: &str) -> Option<String> {
        let extension = file.rsplit('.').next()?;
        let is_for_file = |module: &&Module| {
            MANIFESTS
                .iter()
                .any(|(name, kinds)| *name == module.manifest && kinds.contains(&extension))
        };
        let named = || self.all().iter().filter(is_for_file).filter(|it| it.name.is_some());
        folders_above(file).find_map(|folder| named().find(|it| it.folder == folder))?.name.clone()
    }

    /// The name of the module in exactly this folder.
    pub fn name_at(&self, folder: &str) -> Option<String> {
        self.all().iter().filter(|it| it.folder == folder).find_map(|it| it.name.clone())
    }

    /// The folder that Rust's paths start from, for the package in `folder`.
    pub fn cargo_workspace<'f>(&self, folder: &'f str) -> &'f str {
        let is_root = |folder: &&str| {
            let manifest = self.sources.at(folder, "Cargo.toml");
            manifest.is_some_and(|it| {
                pattern!(r"(?m)^\s*\[?workspace[\].]").is_match(&self.sources.text(it))
            })
        };
        upwards(folder).find(is_root).unwrap_or(folder)
    }
}

fn name(manifest: &str, folder: &str, text: &str) -> Option<String> {
    let text = text.trim_start_matches('\u{feff}');
    match manifest {
        "go.mod" => Some(pattern!(r#"(?m)^\s*module\s+"?([^\s"]+)"#).captures(text)?[1].to_owned()),
        "package.json" => {
            Some(serde_json::from_str::<serde_json::Value>(text).ok()?["name"].as_str()?.to_owned())
        }
        "Cargo.toml" | "pyproject.toml" => {
            let table: toml::Table = text.parse().ok()?;
            let poetry = table.get("tool").and_then(|tools| tools.get("poetry"));
            let about = table.get("package").or(table.get("project")).or(poetry)?;
            Some(about.get("name")?.as_str()?.to_owned())
        }
        _ => (!folder.is_empty()).then(|| file_name(folder).to_owned()),
    }
}
