//! Cargo packages and workspaces.

use afterpass_workspace::Snapshot;

use super::{Plan, Runner, inside, join, text, upwards};

/// A package is tested with its whole workspace, where its dependants are.
pub(crate) fn plan(snapshot: &Snapshot, package: &str) -> Plan {
    let workspace = upwards(package).find_map(|folder| {
        let mut manifest: toml::Table = text(snapshot, folder, "Cargo.toml").parse().ok()?;
        Some((folder, manifest.remove("workspace")?))
    });
    let workspace = workspace.filter(|(folder, workspace)| {
        let excluded = workspace.get("exclude").and_then(toml::Value::as_array);
        let member = std::path::Path::new(inside(folder, package).unwrap_or_default());
        let mut excluded = excluded.into_iter().flatten().filter_map(toml::Value::as_str);
        !excluded.any(|path| member.starts_with(path.trim_start_matches("./")))
    });
    let folder = workspace.map_or(package, |(folder, _)| folder);
    let command = ["cargo", "test", "--workspace", "--no-fail-fast"];
    Plan::detected("cargo", Runner::Cargo, folder, &command)
}

/// The run of one package's tests, if its workspace has others.
pub(super) fn member(snapshot: &Snapshot, package: &str) -> Option<Plan> {
    let manifest: toml::Table = text(snapshot, package, "Cargo.toml").parse().ok()?;
    let name = manifest.get("package")?.get("name")?.as_str()?;
    let root = plan(snapshot, package).folder;
    let has_members = manifest.get("workspace").is_some_and(|it| it.get("members").is_some());
    let command = ["cargo", "test", "--package", name, "--no-fail-fast"];
    (root != package || has_members).then(|| Plan {
        name: format!(
            "cargo:{}",
            if root == package { join(package, ".") } else { package.into() }
        ),
        module: Some(name.to_owned()),
        ..Plan::detected("cargo", Runner::Cargo, &root, &command)
    })
}
