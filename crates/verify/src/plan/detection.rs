//! Finds the projects that a change concerns.

use std::collections::{BTreeMap, HashMap};

use afterpass_workspace::{Change, Snapshot};

use super::toolchain::{Toolchain, is_borrowed, is_code, is_prose};
use super::{Plan, Runner, cargo, folders_above, has, jvm, node, python};

/// The runs for the change, and the root's other runs, which can be asked for by name.
pub(super) fn detect(change: &Change, has_pytest: &dyn Fn(&str) -> bool) -> (Vec<Plan>, Vec<Plan>) {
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
    let mut at_root = projects.at("", &Toolchain::ALL);
    if chosen.is_empty() {
        return (at_root, Vec::new());
    }
    at_root.retain(|plan| !chosen.contains_key(&plan.name));
    (chosen.into_values().collect(), at_root)
}

struct Projects<'a> {
    snapshot: &'a Snapshot,
    has_pytest: &'a dyn Fn(&str) -> bool,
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
                Toolchain::Go => {
                    // Without a count, Go repeats the results that it has cached.
                    let command = ["go", "test", "-json", "-count=1", "./..."];
                    vec![Plan::detected("go", Runner::Go, folder, &command)]
                }
                Toolchain::Python => python::plans(snapshot, folder, self.has_pytest),
                Toolchain::Node => node::plans(snapshot, folder),
                Toolchain::Jvm => vec![jvm::plan(snapshot, folder)],
            }));
        }
        found
    }
}
