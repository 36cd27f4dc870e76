//! The units that a repository is built in: crates, packages and modules.

use std::sync::Arc;

use afterpass_syntax::Family;

use crate::{Document, Index, paths};

/// The file that describes a unit and lists its dependencies.
pub struct Manifest(Arc<Document>);

impl Index<'_> {
    /// The nearest one above `document`.
    pub fn manifest_of(&self, document: &Document) -> Option<Manifest> {
        let names: &[&str] = match document.language?.family {
            Family::Go => &["go.mod"],
            Family::Rust => &["Cargo.toml"],
            Family::JavaScript => &["package.json"],
            Family::Python => &["pyproject.toml", "setup.cfg", "setup.py"],
            Family::Jvm => &["pom.xml", "build.gradle.kts", "build.gradle"],
        };
        let path = document.path.as_str();
        let folders = path.rmatch_indices('/').map(|(at, _)| &path[..=at]).chain([""]);
        let mut paths = folders.flat_map(|it| names.iter().map(move |name| format!("{it}{name}")));
        paths.find_map(|path| self.document(&path)).map(Manifest)
    }
}

impl Manifest {
    pub fn folder(&self) -> &str {
        paths::folder(&self.0.path)
    }

    /// What others call the unit.
    pub fn name(&self) -> &str {
        let text = self.0.text.as_str();
        let declared = match paths::file_name(&self.0.path) {
            "go.mod" => text.lines().find_map(|line| line.trim().strip_prefix("module ")),
            "pom.xml" => {
                let own = text.split_once("</parent>").map_or(text, |(_, rest)| rest);
                own.split_once("<artifactId>").map(|(_, rest)| rest)
            }
            "package.json" => text.split_once("\"name\"").map(|(_, rest)| rest),
            "build.gradle" | "build.gradle.kts" => None,
            _ => text.lines().find_map(|line| {
                line.trim_start().strip_prefix("name").filter(|it| it.trim_start().starts_with('='))
            }),
        };
        declared
            .and_then(|it| names_in(it).next())
            .unwrap_or_else(|| paths::file_name(self.folder()))
    }

    /// As far as naming it outside of comments and the dependencies of tests tells.
    pub fn depends_on(&self, other: &Manifest) -> bool {
        let (name, mut is_for_tests) = (other.name(), false);
        self.0.text.as_str().lines().map(str::trim_start).any(|line| {
            if line.starts_with('[') {
                is_for_tests = line.contains("dev-dependencies") || line.starts_with("[workspace");
            }
            !is_for_tests
                && !["#", "//", "test", "<module>"].iter().any(|start| line.starts_with(start))
                && names_in(line)
                    .any(|it| it == name || it.strip_suffix(".workspace") == Some(name))
        })
    }
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |it: char| it.is_alphanumeric() || "-_./@".contains(it);
    text.split(move |it| !is_part(it)).filter(|it| !it.is_empty())
}
