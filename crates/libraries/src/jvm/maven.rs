//! Maven's choice of versions, worked out from the POMs in the project and in the local repository.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;

use afterpass_formats::tree::{self, Node};
use afterpass_index::paths;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::disk;
use crate::project::Unit;

const DEEPEST: u32 = 24;

#[derive(Clone, Default, Debug)]
pub struct Dependency {
    pub group: String,
    pub artifact: String,
    pub version: String,
    pub scope: String,
    pub classifier: String,
    pub kind: String,
    pub is_optional: bool,
    pub exclusions: Vec<(String, String)>,
}

/// With what it inherits. Its texts still have their `${…}`.
#[derive(Clone, Default)]
pub struct Pom {
    properties: BTreeMap<String, String>,
    managed: Vec<Dependency>,
    dependencies: Vec<Dependency>,
}

pub struct Repositories<'a> {
    unit: &'a Unit<'a>,
    maven: Option<PathBuf>,
    gradle: Option<PathBuf>,
    /// Whether everything that was asked for has been found.
    pub is_complete: Cell<bool>,
    poms: RefCell<FxHashMap<String, Option<Rc<Pom>>>>,
    depth: Cell<u32>,
}

fn word(node: &Node, key: &str) -> String {
    node.get(key).and_then(Node::text).unwrap_or_default().trim().to_owned()
}

fn list<'n>(node: &'n Node, keys: &[&str]) -> impl Iterator<Item = &'n Node> + use<'n> {
    // Attributes are entries too, with nothing in them.
    disk::at(node, keys)
        .into_iter()
        .flat_map(Node::entries)
        .map(|it| &it.1)
        .filter(|it| !it.entries().is_empty())
}

fn dependency(node: &Node) -> Dependency {
    let [group, artifact, version, scope, classifier, kind, optional] =
        ["groupId", "artifactId", "version", "scope", "classifier", "type", "optional"]
            .map(|it| word(node, it));
    let exclusions = list(node, &["exclusions"])
        .map(|it| (word(it, "groupId"), word(it, "artifactId")))
        .collect();
    Dependency {
        group,
        artifact,
        version,
        scope,
        classifier,
        kind,
        is_optional: optional == "true",
        exclusions,
    }
}

/// For versions such as `1.10.2-jre`.
pub fn rank(version: &str) -> Vec<u64> {
    version.split(['.', '-']).map_while(|it| it.parse().ok()).collect()
}

impl Dependency {
    pub fn key(&self) -> (String, String, String) {
        (
            self.group.clone(),
            self.artifact.clone(),
            if self.kind == "test-jar" { "tests".to_owned() } else { self.classifier.clone() },
        )
    }
}

impl Pom {
    fn filled(&self, dependency: &Dependency) -> Dependency {
        let fill = |text: &String| {
            let mut text = text.clone();
            for _ in 0..8 {
                let Some((name, _)) = text.split_once("${").and_then(|it| it.1.split_once('}'))
                else {
                    break;
                };
                let Some(value) = self.properties.get(name) else { break };
                text = text.replace(&format!("${{{name}}}"), value);
            }
            text
        };
        Dependency {
            group: fill(&dependency.group),
            artifact: fill(&dependency.artifact),
            version: fill(&dependency.version),
            scope: fill(&dependency.scope),
            classifier: fill(&dependency.classifier),
            ..dependency.clone()
        }
    }
}

impl<'a> Repositories<'a> {
    pub fn of(unit: &'a Unit<'a>) -> Self {
        let machine = unit.machine;
        let options = ["MAVEN_OPTS", "MAVEN_ARGS"]
            .iter()
            .filter_map(|it| machine.env.get(*it).cloned())
            .chain(
                unit.around(".mvn/maven.config")
                    .iter()
                    .filter_map(|it| unit.text(it))
                    .collect::<Vec<_>>(),
            );
        let by_option = options.into_iter().find_map(|it| {
            Some(PathBuf::from(it.split_once("-Dmaven.repo.local=")?.1.split_whitespace().next()?))
        });
        let home = machine.path("HOME").map(|it| it.join(".m2"));
        let settings = home.as_ref().and_then(|it| disk::tree(&it.join("settings.xml")));
        let by_settings = settings
            .as_ref()
            .and_then(|it| it.get("settings").unwrap_or(it).get("localRepository")?.text());
        let by_settings = by_settings.map(|it| {
            PathBuf::from(
                it.trim().replace("${user.home}", machine.env.get("HOME").map_or("", |it| it)),
            )
        });
        Self {
            unit,
            maven: by_option.or(by_settings).or(home.map(|it| it.join("repository"))),
            gradle: machine
                .folder("GRADLE_USER_HOME", ".gradle")
                .map(|it| it.join("caches/modules-2/files-2.1")),
            is_complete: Cell::new(true),
            poms: RefCell::default(),
            depth: Cell::new(0),
        }
    }

    /// The folders of an artifact's versions, in both tools' stores.
    pub fn versions(&self, group: &str, artifact: &str) -> Vec<PathBuf> {
        let stores = [
            self.maven.as_ref().map(|it| it.join(group.replace('.', "/"))),
            self.gradle.as_ref().map(|it| it.join(group)),
        ];
        stores
            .into_iter()
            .flatten()
            .flat_map(|it| disk::children(&it.join(artifact)))
            .filter(|it| it.is_dir())
            .collect()
    }

    /// `ending` is such as `.pom` or `-sources.jar`.
    pub fn file(&self, of: &Dependency, ending: &str) -> Option<PathBuf> {
        let name = format!("{}-{}{ending}", of.artifact, of.version);
        let in_maven = self.maven.as_ref().map(|it| {
            it.join(of.group.replace('.', "/")).join(&of.artifact).join(&of.version).join(&name)
        });
        let in_gradle = || {
            disk::children(
                &self.gradle.as_ref()?.join(&of.group).join(&of.artifact).join(&of.version),
            )
            .into_iter()
            .map(|it| it.join(&name))
            .find(|it| it.is_file())
        };
        in_maven.filter(|it| it.is_file()).or_else(in_gradle)
    }

    /// The path of the project's own POM for that artifact.
    pub fn module(&self, artifact: &str) -> Option<String> {
        let wanted = format!("<artifactId>{artifact}</artifactId>");
        let is_it = |path: &&str| {
            self.unit.text(path).is_some_and(|it| it.contains(&wanted))
                && self.unit.tree(path).is_some_and(|it| {
                    word(it.get("project").unwrap_or(&it), "artifactId") == artifact
                })
        };
        self.unit
            .snapshot
            .entries()
            .map(|it| it.0)
            .filter(|it| paths::file_name(it) == "pom.xml")
            .find(is_it)
            .map(str::to_owned)
    }

    fn remembered(&self, key: String, read: impl FnOnce() -> Option<Pom>) -> Option<Rc<Pom>> {
        if let Some(known) = self.poms.borrow().get(&key) {
            return known.clone();
        }
        self.depth.set(self.depth.get() + 1);
        let pom = (self.depth.get() < DEEPEST).then(read).flatten().map(Rc::new);
        self.depth.set(self.depth.get() - 1);
        self.is_complete.set(self.is_complete.get() && pom.is_some());
        self.poms.borrow_mut().insert(key, pom.clone());
        pom
    }

    pub fn own_pom(&self, path: &str) -> Option<Rc<Pom>> {
        self.remembered(path.to_owned(), || {
            self.read(&self.unit.tree(path)?, Some(paths::folder(path)))
        })
    }

    fn pom(&self, of: &Dependency) -> Option<Rc<Pom>> {
        self.remembered(format!("{}:{}:{}", of.group, of.artifact, of.version), || {
            self.read(&tree::parse("pom.xml", &disk::text(&self.file(of, ".pom")?)).ok()?, None)
        })
    }

    /// `folder` is its own, if it is the project's.
    fn read(&self, tree: &Node, folder: Option<&str>) -> Option<Pom> {
        let project = tree.get("project").unwrap_or(tree);
        let parent = project.get("parent").map(dependency);
        let inherited = parent.as_ref().and_then(|parent| {
            match folder.and_then(|_| self.module(&parent.artifact)) {
                Some(path) => self.own_pom(&path),
                None => self.pom(parent),
            }
        });
        let (mut pom, own, parent) = (
            inherited.map(Rc::unwrap_or_clone).unwrap_or_default(),
            dependency(project),
            parent.unwrap_or_default(),
        );
        let or =
            |own: &String, other: &String| if own.is_empty() { other.clone() } else { own.clone() };
        let names = [
            ("project.version", or(&own.version, &parent.version)),
            ("project.groupId", or(&own.group, &parent.group)),
            ("project.artifactId", own.artifact),
            ("project.parent.version", parent.version),
            ("project.parent.groupId", parent.group),
        ];
        pom.properties.extend(names.map(|it| (it.0.to_owned(), it.1)));
        let properties = project.get("properties").into_iter().flat_map(Node::entries);
        pom.properties.extend(
            properties.map(|it| (it.0.clone(), it.1.text().unwrap_or_default().trim().to_owned())),
        );
        pom.managed
            .splice(0..0, list(project, &["dependencyManagement", "dependencies"]).map(dependency));
        pom.dependencies.splice(0..0, list(project, &["dependencies"]).map(dependency));
        // Which profiles are on, only the build knows.
        if folder.is_some()
            && list(project, &["profiles"]).any(|it| it.get("dependencies").is_some())
        {
            self.is_complete.set(false);
        }
        Some(pom)
    }

    /// The first for an artifact counts.
    fn managed(&self, pom: &Pom, depth: u32) -> Vec<Dependency> {
        let (imports, own): (Vec<_>, Vec<_>) =
            pom.managed.iter().map(|it| pom.filled(it)).partition(|it| it.scope == "import");
        let imported = imports
            .iter()
            .filter(|_| depth < 6)
            .filter_map(|it| self.pom(it))
            .flat_map(|it| self.managed(&it, depth + 1));
        own.into_iter().chain(imported).collect()
    }

    pub fn managed_by(&self, platform: &Dependency) -> Vec<Dependency> {
        self.pom(platform).map(|it| self.managed(&it, 0)).unwrap_or_default()
    }

    /// Its dependencies, and the versions that it imposes.
    pub fn direct(&self, pom: &Pom) -> (Vec<Dependency>, Vec<Dependency>) {
        let managed = self.managed(pom, 0);
        let complete = |written: &Dependency| {
            let mut it = pom.filled(written);
            if let Some(rule) = managed.iter().find(|rule| rule.key() == it.key()) {
                it.exclusions.extend(rule.exclusions.iter().cloned());
                for (own, given) in [(&mut it.version, &rule.version), (&mut it.scope, &rule.scope)]
                {
                    if own.is_empty() {
                        own.clone_from(given);
                    }
                }
            }
            it
        };
        (pom.dependencies.iter().map(complete).collect(), managed)
    }

    /// In Maven the nearest version of an artifact wins, and in Gradle the highest.
    pub fn closure(
        &self,
        direct: Vec<Dependency>,
        managed: &[Dependency],
        highest_wins: bool,
    ) -> Vec<Dependency> {
        let own_groups = FxHashSet::from_iter(
            self.poms
                .borrow()
                .iter()
                .filter(|it| it.0.ends_with("pom.xml"))
                .filter_map(|it| it.1.as_ref()?.properties.get("project.groupId").cloned()),
        );
        let (mut pending, mut chosen) = (VecDeque::from(direct), Vec::<Dependency>::new());
        while let Some(next) = pending.pop_front() {
            match chosen.iter().position(|it| it.key() == next.key()) {
                Some(at) if highest_wins && rank(&chosen[at].version) < rank(&next.version) => {
                    _ = chosen.remove(at)
                }
                Some(_) => continue,
                None => {}
            }
            let module =
                own_groups.contains(&next.group).then(|| self.module(&next.artifact)).flatten();
            let pom = module.as_ref().map_or_else(|| self.pom(&next), |it| self.own_pom(it));
            for mut further in pom.map(|it| self.direct(&it).0).unwrap_or_default() {
                let is_excluded = next.exclusions.iter().any(|(group, artifact)| {
                    [&*further.group, "*"].contains(&&**group)
                        && [&*further.artifact, "*"].contains(&&**artifact)
                });
                if !is_excluded
                    && !further.is_optional
                    && matches!(&*further.scope, "" | "compile" | "runtime")
                {
                    managed
                        .iter()
                        .find(|it| it.key() == further.key())
                        .into_iter()
                        .for_each(|it| further.version.clone_from(&it.version));
                    further.exclusions.extend(next.exclusions.iter().cloned());
                    pending.push_back(further);
                }
            }
            chosen.push(Dependency {
                kind: if module.is_some() { "pom".to_owned() } else { next.kind.clone() },
                ..next
            });
        }
        chosen
    }
}
