//! The `test` scripts of npm, pnpm and yarn packages.

use afterpass_workspace::Snapshot;
use serde_json::Value;

use super::toolchain::is_borrowed;
use super::{Plan, Runner, folders_above, has, inside, text, upwards};
use crate::results::pattern;

pub(crate) fn manifest(snapshot: &Snapshot, folder: &str) -> Value {
    serde_json::from_str(&text(snapshot, folder, "package.json")).unwrap_or_default()
}

pub(crate) fn is_workspace_root(snapshot: &Snapshot, folder: &str) -> bool {
    !manifest(snapshot, folder)["workspaces"].is_null()
        || has(snapshot, folder, "pnpm-workspace.yaml")
}

/// In a workspace, the package's dependants are tested with it.
pub(super) fn plans(snapshot: &Snapshot, package: &str) -> Vec<Plan> {
    let Some(root) = upwards(package).find(|folder| is_workspace_root(snapshot, folder)) else {
        return script(snapshot, package).into_iter().collect();
    };
    let members = snapshot.entries().filter_map(|(path, _)| path.strip_suffix("/package.json"));
    let members = members.filter(|folder| inside(root, folder).is_some() && !is_borrowed(folder));
    let mut others: Vec<_> = members.map(|folder| (folder, manifest(snapshot, folder))).collect();
    let mut affected: Vec<_> = others.extract_if(.., |(folder, _)| *folder == package).collect();
    let mut next = 0;
    while let Some((_, used)) = affected.get(next) {
        let name = used["name"].as_str().unwrap_or_default().to_owned();
        let kinds = ["dependencies", "devDependencies", "peerDependencies"];
        let uses_it = |user: &Value| kinds.iter().any(|kind| !user[kind][&name].is_null());
        affected.extend(others.extract_if(.., |(_, user)| uses_it(user)));
        next += 1;
    }
    let own: Vec<Option<Plan>> = affected.iter().map(|(at, _)| script(snapshot, at)).collect();
    // The root's script stands in for packages that have none.
    match script(snapshot, root) {
        Some(whole) if package == root || own.iter().any(Option::is_none) => {
            [whole].into_iter().chain(own.into_iter().flatten()).collect()
        }
        None if package == root => others.iter().filter_map(|it| script(snapshot, it.0)).collect(),
        _ => own.into_iter().flatten().collect(),
    }
}

pub(super) fn script(snapshot: &Snapshot, folder: &str) -> Option<Plan> {
    let manifest = manifest(snapshot, folder);
    let script = manifest["scripts"]["test"].as_str().filter(|script| !is_placeholder(script))?;
    let manager = package_manager(snapshot, folder);
    let mut command = vec![manager, "run", "test"];
    if let Some(flag) = flag_to_run_once(script)? {
        command.extend((manager == "npm").then_some("--"));
        command.push(flag);
    }
    let env = [("CI".to_owned(), "true".to_owned())].into();
    Some(Plan { env, ..Plan::detected(manager, Runner::Script, folder, &command) })
}

pub(super) fn is_placeholder(script: &str) -> bool {
    pattern!(r#"^\s*((echo( ("[^"]*"|'[^']*'|[^&|;"'])*)?|exit( \d+)?|true|:)\s*(&&|;|$)\s*)*$"#)
        .is_match(script)
}

/// `CI=true` turns off watching wherever it is only a default; a flag needs a flag. `None` for a
/// watcher that has none, and would never end.
pub(super) fn flag_to_run_once(script: &str) -> Option<Option<&'static str>> {
    let last = script.rsplit(['&', ';', '|']).next().unwrap_or(script);
    let watch = pattern!(r" (--watchAll|--watch|watch)(=true)?( |$)").captures(last);
    match watch.as_ref().map(|found| &found[1]) {
        Some(_) if last.contains("vitest") => Some(Some("--run")),
        Some("--watchAll") => Some(Some("--watchAll=false")),
        Some("--watch") if last.contains("jest") => Some(Some("--watch=false")),
        Some("--watch") if last.contains("mocha") => Some(Some("--no-watch")),
        Some(_) => None,
        None => Some(None),
    }
}

pub(super) fn package_manager(snapshot: &Snapshot, package: &str) -> &'static str {
    let signs = [
        ("pnpm", "pnpm-lock.yaml"),
        ("pnpm", "pnpm-workspace.yaml"),
        ("yarn", "yarn.lock"),
        ("npm", "package-lock.json"),
    ];
    let chosen = [package].into_iter().chain(folders_above(package)).find_map(|folder| {
        let manifest = manifest(snapshot, folder);
        let declared = manifest["packageManager"].as_str().and_then(|it| it.split('@').next());
        let declared = signs.iter().find(|(name, _)| Some(*name) == declared);
        declared.or_else(|| signs.iter().find(|(_, file)| has(snapshot, folder, file)))
    });
    chosen.map_or("npm", |(name, _)| name)
}
