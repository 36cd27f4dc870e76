//! Maven and Gradle builds, and their modules.

pub(super) mod classes;
mod launch;
pub(crate) mod maven;

use std::collections::{BTreeSet, HashMap};

use afterpass_workspace::Snapshot;

use super::toolchain::{Toolchain, is_borrowed};
use super::{Plan, Runner, file_name, folders_above, has, inside, upwards};
pub(super) use launch::Selection;
use maven::Reactor;

/// Without the build cache, tests run even if Gradle has seen their inputs.
const GRADLE_FLAGS: [&str; 4] =
    ["--continue", "--no-daemon", "--no-build-cache", "--console=plain"];

/// The run of the whole build that the project in `folder` is part of.
pub(crate) fn plan(snapshot: &Snapshot, folder: &str) -> Plan {
    let has_either = |folder: &str, name: &str| {
        has(snapshot, folder, name) || has(snapshot, folder, &format!("{name}.kts"))
    };
    let is_gradle = has_either(folder, "build.gradle") || has_either(folder, "settings.gradle");
    // With both, a wrapper shows which one the project uses.
    if has(snapshot, folder, "pom.xml") && !(is_gradle && has(snapshot, folder, "gradlew")) {
        return maven_plan(snapshot, folder);
    }
    gradle_plan(snapshot, folder)
}

pub(super) fn gradle_plan(snapshot: &Snapshot, folder: &str) -> Plan {
    let has_settings = |at: &&str| {
        ["settings.gradle", "settings.gradle.kts"].iter().any(|it| has(snapshot, at, it))
    };
    let root = upwards(folder).find(has_settings).unwrap_or(folder);
    let command = [&["gradle", "cleanTest", "test"], &GRADLE_FLAGS[..]].concat();
    let wrapper = has(snapshot, root, "gradlew").then_some("./gradlew");
    Plan { wrapper, ..Plan::detected("gradle", Runner::Gradle, root, &command) }
}

pub(super) fn maven_plan(snapshot: &Snapshot, module: &str) -> Plan {
    let root = maven::root(snapshot, module);
    // A test that fails in one module must not keep the later modules from being tested.
    let command = ["mvn", "--batch-mode", "--fail-at-end", "-Dmaven.test.failure.ignore", "test"];
    let wrapper = has(snapshot, root, "mvnw").then_some("./mvnw");
    Plan { wrapper, ..Plan::detected("maven", Runner::Maven, root, &command) }
}

/// The run of each build, and of each module's tests alone.
pub(super) fn all_plans(snapshot: &Snapshot) -> Vec<Plan> {
    let mut reactors = HashMap::new();
    let plan = |module: Module| {
        let (tool, flags) = match module.build.runner {
            _ if module.is_root() => return module.build,
            Runner::Maven => {
                let reactor = reactors.entry(module.build.folder.clone());
                (
                    "maven",
                    reactor.or_insert_with(|| module.reactor(snapshot)).own_tests(&module.folder),
                )
            }
            _ => ("gradle", module.project_flags()),
        };
        let Module { mut build, folder } = module;
        build.command.extend(flags);
        Plan { name: format!("{tool}:{folder}"), module: Some(folder), ..build }
    };
    Module::all(snapshot).into_iter().map(plan).collect()
}

#[derive(Clone)]
pub(super) struct Module {
    pub build: Plan,
    pub folder: String,
}

impl Module {
    fn all(snapshot: &Snapshot) -> Vec<Self> {
        let paths = || snapshot.entries().map(|(path, _)| path);
        let manifests =
            paths().filter(|path| Toolchain::Jvm.manifests().contains(&file_name(path)));
        let folders = manifests.filter_map(|path| folders_above(path).next());
        let folders: BTreeSet<&str> = folders.filter(|folder| !is_borrowed(folder)).collect();
        let module =
            |folder: &&str| Self { build: plan(snapshot, folder), folder: (*folder).into() };
        let mut modules: Vec<Self> = folders.iter().map(module).collect();
        // A Gradle project needs no file of its own, if the settings include it.
        let with_sources = paths().filter_map(|path| Some(path.split_once("/src/")?.0));
        for folder in &with_sources.collect::<BTreeSet<_>>() - &folders {
            let build = gradle_plan(snapshot, folder);
            let settings = ["settings.gradle", "settings.gradle.kts"];
            let settings = settings.map(|name| super::text(snapshot, &build.folder, name)).concat();
            let name = inside(&build.folder, folder).unwrap_or(folder).replace('/', ":");
            if settings.split(['"', '\'']).any(|it| it.trim_start_matches(':') == name) {
                modules.push(Self { build, folder: folder.to_owned() });
            }
        }
        modules
    }

    pub fn is_root(&self) -> bool {
        self.folder == self.build.folder
    }

    pub fn whole_build(&self) -> Self {
        Self { build: self.build.clone(), folder: self.build.folder.clone() }
    }

    pub fn reactor(&self, snapshot: &Snapshot) -> Reactor {
        Reactor::read(snapshot, &self.build.folder)
    }

    /// The command that takes this module's tasks.
    pub fn gradle(&self) -> Vec<String> {
        let start = ["gradle"].into_iter().chain(GRADLE_FLAGS).map(String::from);
        start.chain(self.project_flags()).collect()
    }

    fn project_flags(&self) -> Vec<String> {
        let folder = inside(&self.build.folder, &self.folder).filter(|_| !self.is_root());
        folder.into_iter().flat_map(|folder| ["--project-dir", folder]).map(String::from).collect()
    }

    /// How well an IDE's name for a module fits this one: Maven's is the artifact, and Gradle's is
    /// like `shop.api.test`. 0 if it does not.
    fn fit(&self, snapshot: &Snapshot, name: &str) -> usize {
        if self.build.runner == Runner::Maven {
            let is_artifact = maven::artifact(snapshot, &self.folder).as_deref() == Some(name);
            return if is_artifact {
                usize::MAX
            } else {
                usize::from(file_name(&self.folder) == name)
            };
        }
        let mut parts: Vec<&str> = name.split(['.', ':']).collect();
        if parts.len() > 1 && source_set(name).is_some() {
            parts.pop();
        }
        match inside(&self.build.folder, &self.folder).filter(|_| !self.is_root()) {
            None => usize::from(parts.len() == 1),
            Some(path) => {
                let folders = path.rsplit(['/', '.']);
                2 * folders.zip(parts.iter().rev()).take_while(|(one, other)| one == *other).count()
            }
        }
    }

    /// The module that holds `class`, or has the IDE's `name`, or is the one build in `project`.
    pub fn find(snapshot: &Snapshot, project: &str, name: &str, class: &str) -> Option<Self> {
        let all = Self::all(snapshot);
        let holders = classes::files_of(snapshot, class).into_iter().filter_map(|file| {
            folders_above(file).find_map(|folder| all.iter().find(|it| it.folder == folder))
        });
        let is_near = |it: &Self| it.folder == project || inside(project, &it.folder).is_some();
        let rank = |it: &&Self| (is_near(it), it.fit(snapshot, name));
        let named = || all.iter().filter(|it| it.fit(snapshot, name) > 0).max_by_key(rank);
        let only = || {
            let near: Vec<_> = all.iter().filter(|it| is_near(it)).collect();
            let roots: Vec<_> = near.iter().copied().filter(|it| it.is_root()).collect();
            let top = near
                .iter()
                .find(|it| it.folder == project)
                .or(roots.first().filter(|_| roots.len() == 1));
            top.copied().filter(|_| name.is_empty() || near.len() == 1)
        };
        let named = || named().filter(|_| !name.is_empty());
        holders.max_by_key(rank).or_else(named).or_else(only).cloned()
    }
}

/// The end of a Gradle module's name in an IDE, such as `main` or `integrationTest`.
pub(super) fn source_set(module: &str) -> Option<&str> {
    let (_, last) = module.rsplit_once('.')?;
    (["main", "test"].contains(&last) || last.ends_with("Main") || last.ends_with("Test"))
        .then_some(last)
}
