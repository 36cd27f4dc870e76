//! A Gradle module's dependencies, as far as its lock file or the text of its script tells.

use afterpass_formats::tree::Node;
use afterpass_index::paths;

use super::maven::{Dependency, Repositories, rank};
use crate::disk;
use crate::project::Unit;

/// With these, the build may choose other versions than those that are written.
const OVERRIDING: [&str; 6] = [
    "resolutionStrategy",
    "constraints",
    "dependency-management",
    "strictly",
    "enforcedPlatform",
    "substitute",
];
const ADDING: [&str; 5] = ["mplementation", "api", "ompileOnly", "untimeOnly", "Api"];

pub struct Resolved {
    pub dependencies: Vec<Dependency>,
    /// Whether their versions are certain.
    pub is_known: bool,
}

fn coordinates(text: &str) -> Option<Dependency> {
    let mut parts = text.split(':').map(str::to_owned);
    let (group, artifact, version) =
        (parts.next()?, parts.next()?, parts.next().unwrap_or_default());
    (!group.is_empty() && !text.contains([' ', '/'])).then(|| Dependency {
        group,
        artifact,
        version,
        classifier: parts.next().unwrap_or_default(),
        ..Dependency::default()
    })
}

fn in_catalog(catalog: &Node, alias: &str) -> Option<Dependency> {
    let entry = &catalog
        .get("libraries")?
        .entries()
        .iter()
        .find(|it| it.0.replace(['-', '_'], ".") == alias)?
        .1;
    let named =
        || Some(format!("{}:{}", disk::value(entry, &["group"])?, disk::value(entry, &["name"])?));
    let mut found = coordinates(
        &entry.text().or(disk::value(entry, &["module"])).map(str::to_owned).or_else(named)?,
    )?;
    let referred = || disk::value(catalog, &["versions", disk::value(entry, &["version", "ref"])?]);
    disk::value(entry, &["version"])
        .or_else(referred)
        .into_iter()
        .for_each(|it| found.version = it.to_owned());
    Some(found)
}

pub fn resolve(unit: &Unit<'_>, repositories: &Repositories<'_>) -> Resolved {
    if let Some(lock) = unit.text(&paths::join(&unit.folder, "gradle.lockfile")) {
        let lines = lock
            .lines()
            .filter_map(|it| it.split_once('='))
            .filter(|it| it.1.to_lowercase().contains("compileclasspath"));
        return Resolved {
            dependencies: lines.filter_map(|it| coordinates(it.0)).collect(),
            is_known: true,
        };
    }
    // Plugins and parent scripts add what the text does not show.
    repositories.is_complete.set(false);
    let scripts = Vec::from_iter(
        ["build.gradle.kts", "build.gradle", "gradle.properties"]
            .iter()
            .flat_map(|it| unit.around(it))
            .filter_map(|it| unit.text(&it)),
    );
    let catalog = unit.around("gradle/libs.versions.toml").first().and_then(|it| unit.tree(it));
    let variable = |name: &str| {
        let mut settings =
            scripts.iter().flat_map(|it| it.lines()).filter_map(|it| it.split_once('='));
        settings
            .find(|it| it.0.split([' ', '.', ':']).any(|it| it == name))
            .map(|it| it.1.trim().trim_matches(['"', '\'']))
    };
    let (mut direct, mut managed) = (Vec::new(), Vec::new());
    let mut is_known =
        !scripts.iter().any(|script| OVERRIDING.iter().any(|it| script.contains(it)));
    for line in scripts.first().into_iter().flat_map(|it| it.lines()).map(str::trim) {
        if !line
            .split([' ', '('])
            .next()
            .is_some_and(|word| ADDING.iter().any(|it| word.ends_with(it)))
        {
            continue;
        }
        let alias = line.split_once("libs.").and_then(|it| it.1.split([')', ' ']).next());
        let written = || coordinates(line.split(['"', '\'']).nth(1)?);
        let Some(mut found) =
            alias.and_then(|it| in_catalog(catalog.as_ref()?, it)).or_else(written)
        else {
            // Another module's dependencies take part in the choice.
            is_known &= !line.contains("project");
            continue;
        };
        if let Some(name) = found.version.strip_prefix('$') {
            found.version = variable(name.trim_matches(['{', '}'])).unwrap_or_default().to_owned();
        }
        if line.contains("latform(") {
            managed.extend(repositories.managed_by(&found))
        } else {
            direct.push(found)
        }
    }
    for it in
        direct.iter_mut().filter(|it| rank(&it.version).is_empty() || it.version.contains('+'))
    {
        let imposed =
            managed.iter().find(|rule| rule.key() == it.key()).map(|it| it.version.clone());
        is_known &= imposed.is_some();
        let newest = || {
            repositories
                .versions(&it.group, &it.artifact)
                .iter()
                .map(|it| disk::name(it).to_owned())
                .max_by_key(|it| rank(it))
        };
        it.version = imposed.or_else(newest).unwrap_or_default();
    }
    Resolved { dependencies: repositories.closure(direct, &managed, true), is_known }
}
