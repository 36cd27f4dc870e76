//! Whether a lock file has kept up with its manifest.

use afterpass_formats::tree::{self, Node};
use afterpass_index::paths;
use afterpass_workspace::Snapshot;

use crate::project::{Machine, Unit};
use crate::python::{normalised, requirement_name};
use crate::{cargo, disk, go, npm};

/// A dependency that a change added or altered, and that the lock file does not have so.
pub struct Unlocked {
    pub name: String,
    pub line: u32,
    pub lock: String,
    pub command: &'static str,
}

#[derive(PartialEq)]
struct Wish {
    name: String,
    range: String,
}

pub const LOCKS: [(&str, &str, &str); 9] = [
    ("package.json", "package-lock.json", "npm install"),
    ("package.json", "yarn.lock", "yarn install"),
    ("package.json", "pnpm-lock.yaml", "pnpm install"),
    ("package.json", "bun.lock", "bun install"),
    ("Cargo.toml", "Cargo.lock", "cargo check"),
    ("go.mod", "go.sum", "go mod tidy"),
    ("pyproject.toml", "uv.lock", "uv lock"),
    ("pyproject.toml", "poetry.lock", "poetry lock"),
    ("pyproject.toml", "pdm.lock", "pdm lock"),
];

/// Each with its line.
fn wishes(path: &str, text: &str) -> Vec<(Wish, u32)> {
    let wish = |name: &str, range: &str, line| {
        (Wish { name: name.to_owned(), range: range.to_owned() }, line)
    };
    if path.ends_with("go.mod") {
        let line = |words: &[&str]| {
            text.lines().position(|it| words.iter().all(|word| it.contains(word))).unwrap_or(0)
                as u32
                + 1
        };
        let is_replaced =
            |name: &str| go::directives(text, "replace").iter().any(|it| it[0] == name);
        return go::directives(text, "require")
            .iter()
            .filter(|it| it.len() > 1 && !is_replaced(it[0]))
            .map(|it| wish(it[0], it[1], line(it)))
            .collect();
    }
    let Ok(manifest) = tree::parse(path, text) else { return Vec::new() };
    let of_entry = |(name, node): &(String, Node)| {
        wish(
            disk::value(node, &["package"]).unwrap_or(name),
            node.text().or(disk::value(node, &["version"])).unwrap_or_default(),
            node.line,
        )
    };
    match paths::file_name(path) {
        "package.json" => npm::SECTIONS[..3]
            .iter()
            .filter_map(|it| manifest.get(it))
            .flat_map(Node::entries)
            .map(of_entry)
            .collect(),
        // What a workspace only offers is locked when a member takes it.
        "Cargo.toml" => cargo::dependencies(&manifest)
            .into_iter()
            .filter(|it| it.1.get("workspace").is_none())
            .map(of_entry)
            .collect(),
        _ => {
            let groups = [&["project", "optional-dependencies"][..], &["dependency-groups"]]
                .into_iter()
                .filter_map(|it| disk::at(&manifest, it));
            let lists = groups
                .flat_map(Node::entries)
                .map(|it| &it.1)
                .chain(disk::at(&manifest, &["project", "dependencies"]));
            let listed = lists.flat_map(Node::items).filter_map(|it| {
                let name = requirement_name(it.text()?)?;
                Some(wish(name, it.text()?.trim()[name.len()..].trim(), it.line))
            });
            let poetry = disk::at(&manifest, &["tool", "poetry", "dependencies"])
                .into_iter()
                .flat_map(Node::entries);
            listed.chain(poetry.filter(|it| it.0 != "python").map(of_entry)).collect()
        }
    }
}

fn is_locked(wish: &Wish, lock: &str, text: &str, manifest: &str) -> bool {
    let Wish { name, range } = wish;
    match paths::file_name(lock) {
        "go.sum" => text.contains(&format!("{name} {range}")),
        "Cargo.lock" => {
            let Ok(lock) = tree::parse("lock.toml", text) else { return true };
            let versions = Vec::from_iter(
                cargo::locked(&lock, name)
                    .into_iter()
                    .filter_map(|it| semver::Version::parse(disk::value(it, &["version"])?).ok()),
            );
            let is_offered = manifest.contains("[workspace.dependencies") && versions.is_empty();
            is_offered
                || versions.iter().any(|it| {
                    semver::VersionReq::parse(range).map_or(true, |range| range.matches(it))
                })
        }
        // They hold a hash of the whole manifest's wishes.
        "poetry.lock" | "pdm.lock" => false,
        "uv.lock" => {
            let bounds = range
                .split(';')
                .next()
                .unwrap_or_default()
                .rsplit(']')
                .next()
                .unwrap_or_default()
                .replace(' ', "");
            let is_named = |line: &&str| {
                line.split_once("name = \"")
                    .and_then(|it| it.1.split('"').next())
                    .is_some_and(|it| normalised(it) == normalised(name))
            };
            text.lines().filter(is_named).any(|line| {
                bounds.starts_with('@') || bounds.split(',').all(|it| line.contains(it))
            })
        }
        "pnpm-lock.yaml" => text.contains(name) && text.contains(range),
        "yarn.lock" => {
            !range.starts_with(['^', '~']) && text.contains(&format!("{name}@"))
                || [format!("{name}@{range}"), format!("{name}@npm:{range}")]
                    .iter()
                    .any(|it| text.contains(it))
        }
        _ => {
            text.contains(&format!("\"{name}\": \"{range}\""))
                || text.contains("\"lockfileVersion\": 1,") && text.contains(&format!("\"{name}\""))
        }
    }
}

/// For the manifest at `path`, whose lock file the change has left as it was.
pub fn unlocked(base: &Snapshot, head: &Snapshot, path: &str) -> Vec<Unlocked> {
    let machine = Machine::default();
    let [old, new] = [base, head].map(|snapshot| Unit {
        machine: &machine,
        snapshot,
        folder: paths::folder(path).to_owned(),
    });
    let mut locks = LOCKS
        .iter()
        .filter(|it| it.0 == paths::file_name(path))
        .flat_map(|it| new.around(it.1).into_iter().map(|lock| (lock, it.2)))
        .collect::<Vec<_>>();
    locks.sort_by_key(|it| std::cmp::Reverse(paths::folder(&it.0).len()));
    let is_kept = |lock: &String| base.get(lock).map(|it| it.id) == head.get(lock).map(|it| it.id);
    let (Some((lock, command)), Some(before), Some(now)) = (
        locks.first().filter(|_| locks.iter().all(|it| is_kept(&it.0))),
        old.text(path),
        new.text(path),
    ) else {
        return Vec::new();
    };
    let (text, before) = (new.text(lock).unwrap_or_default(), wishes(path, &before));
    // A lock file further up may be that of another project.
    let is_its = paths::folder(lock) == new.folder
        || !lock.ends_with("go.sum")
            && !before.is_empty()
            && before.iter().all(|it| is_locked(&it.0, lock, &text, &now));
    let altered = wishes(path, &now).into_iter().filter(|it| {
        is_its && before.iter().all(|old| old.0 != it.0) && !is_locked(&it.0, lock, &text, &now)
    });
    altered
        .map(|(wish, line)| Unlocked { name: wish.name, line, lock: lock.clone(), command })
        .collect()
}
