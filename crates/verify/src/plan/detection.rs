//! Finds the projects that a change concerns, or all that there are.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use afterpass_workspace::{Change, Snapshot};

use super::toolchain::{Toolchain, is_borrowed, is_code, is_prose};
use super::{Plan, Runner, cargo, file_name, folders_above, has, jvm, node, python};

type HasPytest<'a> = &'a dyn Fn(&str) -> bool;

/// The runs for the change.
pub(super) fn detect(change: &Change, has_pytest: HasPytest) -> Vec<Plan> {
    let mut projects = Projects { snapshot: &change.head, has_pytest, plans: HashMap::new() };
    let mut chosen: BTreeMap<String, Plan> = BTreeMap::new();
    let paths = change.files.iter().flat_map(|file| {
        file.path.iter().chain(file.old_path.iter().filter(|old| Some(*old) != file.path.as_ref()))
    });
    for path in paths.filter(|path| !is_prose(path)) {
        let own = Toolchain::of(path).map(|toolchain| projects.nearest(path, &[toolchain]));
        let own = own.filter(|plans| !plans.is_empty());
        let is_own = own.is_some();
        // Data, or code without a project of its own: any project around it may use it.
        for plan in own.unwrap_or_else(|| projects.nearest(path, &Toolchain::ALL)) {
            let plan = chosen.entry(plan.name.clone()).or_insert(plan);
            plan.essential |= is_own;
            plan.covers.extend((is_own && is_code(path)).then(|| path.clone()));
        }
    }
    if chosen.is_empty() {
        projects.at("", &Toolchain::ALL)
    } else {
        chosen.into_values().collect()
    }
}

/// The runs of every project and every module, by name. `usual` are among them, and so are
/// Python's for each of the answers.
pub(super) fn all(snapshot: &Snapshot, answers: &[HasPytest], usual: &[Plan]) -> Vec<Plan> {
    let mut plans = usual.to_vec();
    let mut python_projects = BTreeSet::from([""]);
    for path in snapshot.entries().map(|(path, _)| path) {
        let toolchain =
            Toolchain::ALL.into_iter().find(|it| it.manifests().contains(&file_name(path)));
        let Some(toolchain) = toolchain else { continue };
        let Some(folder) = folders_above(path).next().filter(|it| !is_borrowed(it)) else {
            continue;
        };
        match toolchain {
            Toolchain::Cargo => {
                plans.push(cargo::plan(snapshot, folder));
                plans.extend(cargo::member(snapshot, folder));
            }
            Toolchain::Go => plans.push(go(folder)),
            Toolchain::Node => plans.extend(node::script(snapshot, folder)),
            Toolchain::Python => python_projects.extend([folder]),
            Toolchain::Jvm => {}
        }
    }
    plans.extend(jvm::all_plans(snapshot));
    for folder in python_projects {
        plans.extend(answers.iter().flat_map(|answer| python::plans(snapshot, folder, answer)));
    }
    plans.sort_by(|one, other| one.name.cmp(&other.name));
    plans.dedup_by(|one, other| one.name == other.name);
    plans
}

/// Without a count, Go repeats the results that it has cached.
fn go(folder: &str) -> Plan {
    Plan::detected("go", Runner::Go, folder, &["go", "test", "-json", "-count=1", "./..."])
}

struct Projects<'a> {
    snapshot: &'a Snapshot,
    has_pytest: HasPytest<'a>,
    plans: HashMap<(Toolchain, String), Vec<Plan>>,
}

impl Projects<'_> {
    fn nearest(&mut self, path: &str, toolchains: &[Toolchain]) -> Vec<Plan> {
        let folders = folders_above(path).filter(|folder| !is_borrowed(folder));
        let mut found = folders.map(|folder| self.at(folder, toolchains));
        found.find(|plans| !plans.is_empty()).unwrap_or_default()
    }

    /// The runs that test the projects in `folder`. They may start higher up, in a workspace.
    fn at(&mut self, folder: &str, toolchains: &[Toolchain]) -> Vec<Plan> {
        let snapshot = self.snapshot;
        let mut found = Vec::new();
        for &toolchain in toolchains {
            let has_manifest = toolchain.manifests().iter().any(|name| has(snapshot, folder, name));
            // Python needs no manifest.
            if !(has_manifest || toolchain == Toolchain::Python && folder.is_empty()) {
                continue;
            }
            let plans = self.plans.entry((toolchain, folder.to_owned()));
            found.extend_from_slice(plans.or_insert_with(|| match toolchain {
                Toolchain::Cargo => vec![cargo::plan(snapshot, folder)],
                Toolchain::Go => vec![go(folder)],
                Toolchain::Python => python::plans(snapshot, folder, self.has_pytest),
                Toolchain::Node => node::plans(snapshot, folder),
                Toolchain::Jvm => vec![jvm::plan(snapshot, folder)],
            }));
        }
        found
    }
}
