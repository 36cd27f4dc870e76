//! A module's classpath, and the JDK.

mod archive;
mod class;
mod gradle;
mod maven;
mod source;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use afterpass_index::paths;
use afterpass_protocol::ApiKind;
use afterpass_syntax::Names;
use rustc_hash::FxHashMap;

use self::archive::Listing;
pub use self::class::Class;
use self::class::simple;
use self::maven::Repositories;
pub use self::source::source;
use crate::answer::{Answer, Home, Item, Package, Shelf, Signature};
use crate::disk;
use crate::project::Unit;

const PLATFORM: Names =
    Names("java/* javax/* jdk/* sun/* com/sun/* org/w3c/* org/xml/* org/ietf/* kotlin/* android/*");
const MOST_SUPERTYPES: usize = 100;

type Loaded = (Arc<Class>, Rc<Package>);

struct Jar {
    package: Rc<Package>,
    listing: OnceCell<Option<Arc<Listing>>>,
}

pub struct Classpath {
    jars: Vec<Jar>,
    platform: Vec<Jar>,
    /// The manifest, if every JAR that it leads to is here.
    whole: Option<String>,
    missing: Vec<String>,
    classes: RefCell<FxHashMap<String, Option<Loaded>>>,
    faults: RefCell<BTreeSet<String>>,
}

pub fn java_home(machine: &crate::Machine) -> Option<PathBuf> {
    machine.path("JAVA_HOME").or_else(|| {
        Some(machine.program("java")?.canonicalize().ok()?.parent()?.parent()?.to_owned())
    })
}

impl Classpath {
    pub fn of(unit: &Unit<'_>) -> Self {
        let (repositories, pom) = (Repositories::of(unit), paths::join(&unit.folder, "pom.xml"));
        let (dependencies, is_known, manifest) =
            match unit.snapshot.get(&pom).and_then(|_| repositories.own_pom(&pom)) {
                Some(model) => {
                    let (direct, managed) = repositories.direct(&model);
                    (repositories.closure(direct, &managed, false), true, pom)
                }
                None => {
                    let resolved = gradle::resolve(unit, &repositories);
                    (
                        resolved.dependencies,
                        resolved.is_known,
                        paths::join(&unit.folder, "gradle.lockfile"),
                    )
                }
            };
        let jar = |name: String, version: &str, location, is_doubtful| Jar {
            package: Rc::new(Package { name, version: version.to_owned(), location, is_doubtful }),
            listing: OnceCell::new(),
        };
        let (mut jars, mut missing) = (Vec::new(), Vec::new());
        for it in dependencies.iter().filter(|it| it.kind != "pom") {
            let (name, classifier) = (format!("{}:{}", it.group, it.artifact), it.key().2);
            match repositories.file(
                it,
                &if classifier.is_empty() {
                    ".jar".to_owned()
                } else {
                    format!("-{classifier}.jar")
                },
            ) {
                Some(file) => jars.push(jar(name, &it.version, file, !is_known)),
                None => missing.push(format!("{name} {}", it.version)),
            }
        }
        let home = java_home(unit.machine).unwrap_or_default();
        let release = disk::text(&home.join("release"));
        let version = release
            .split_once("JAVA_VERSION=\"")
            .and_then(|it| it.1.split('"').next())
            .unwrap_or_default();
        let mut modules = disk::children(&home.join("jmods"));
        modules.extend(
            [home.join("jre/lib/rt.jar"), home.join("lib/rt.jar")]
                .into_iter()
                .filter(|it| it.is_file()),
        );
        modules.sort_by_key(|it| disk::name(it) != "java.base.jmod");
        Self {
            jars,
            platform: modules
                .into_iter()
                .map(|it| jar("JDK".to_owned(), version, it, true))
                .collect(),
            whole: Some(manifest).filter(|_| repositories.is_complete.get() && missing.is_empty()),
            missing,
            classes: RefCell::default(),
            faults: RefCell::default(),
        }
    }

    /// Those that can hold a class of that name.
    fn listings(&self, name: &str) -> impl Iterator<Item = (&Rc<Package>, &Listing)> {
        let is_platforms = name.is_empty() || PLATFORM.has(name);
        let jars = self.platform.iter().filter(move |_| is_platforms).chain(&self.jars);
        jars.filter_map(|jar| {
            let read = || {
                let fault = |why| {
                    format!(
                        "{} is damaged ({why}); delete it and let the build fetch it again",
                        jar.package.location.display()
                    )
                };
                archive::listing(&jar.package.location)
                    .map_err(|why| self.faults.borrow_mut().insert(fault(why)))
                    .ok()
            };
            Some((&jar.package, &**jar.listing.get_or_init(read).as_ref()?))
        })
    }

    fn class(&self, name: &str) -> Option<Loaded> {
        let read = || {
            let (package, _) = self.listings(name).find(|it| it.1.has(name))?;
            let bytes =
                archive::entry(&package.location, &format!("{name}.class")).map_err(|why| {
                    format!("is damaged ({why}); delete its JAR and let the build fetch it again")
                });
            let class = bytes.and_then(|it| Class::read(&it, package.location.clone()));
            let fault = |why| {
                format!("the class file of {} in {} {why}", name.replace('/', "."), package.title())
            };
            Some((
                Arc::new(class.map_err(|why| self.faults.borrow_mut().insert(fault(why))).ok()?),
                package.clone(),
            ))
        };
        self.classes.borrow_mut().entry(name.to_owned()).or_insert_with(read).clone()
    }

    fn item(&self, name: &str) -> Option<Item> {
        let (class, package) = self.class(name)?;
        let mut signatures = Vec::from_iter(
            class.members.iter().filter(|it| it.name == "<init>").map(|it| it.signature.clone()),
        );
        // An inner class takes its outer one unseen.
        let is_exact = !signatures.is_empty() && !name.contains('$');
        signatures.extend(
            signatures
                .is_empty()
                .then(|| Signature { text: class.head.clone(), ..Signature::default() }),
        );
        Some(Item {
            name: name.replace(['/', '$'], "."),
            kind: ApiKind::Type,
            package,
            signatures,
            is_exact,
            deprecation: class.is_deprecated.then(String::new),
            home: Home::Class(class, None),
        })
    }

    fn in_package(&self, holder: &Item, name: &str) -> Answer {
        let folder = format!("{}/", holder.name.replace('.', "/"));
        let path = format!("{folder}{name}");
        if self.listings(&path).any(|it| it.1.has(&path)) {
            return self.item(&path).map_or(Answer::SILENT, Answer::Found);
        }
        if name.starts_with(char::is_lowercase) {
            return Answer::Found(Item::module(
                &holder.child_name(name),
                Rc::default(),
                Home::JvmPackage,
            ));
        }
        let is_own = |it: &&str| !it[folder.len()..].contains(['/', '$']);
        let providers = Vec::from_iter(
            self.listings(&path).filter(|it| it.1.starting(&folder).any(|it| is_own(&it))),
        );
        let is_whole = self.whole.as_ref().filter(|_| self.faults.borrow().is_empty());
        // A JAR that is not here could add to the package, if it is of the same makers.
        let is_shared = |package: &Package| {
            self.missing.iter().any(|it| it.split(':').next() == package.name.split(':').next())
        };
        match (providers.first(), is_whole) {
            _ if PLATFORM.has(&path) && providers.is_empty() => Answer::SILENT,
            (Some((package, _)), _)
                if is_whole.is_some() || !is_shared(package) && self.faults.borrow().is_empty() =>
            {
                let names = providers
                    .iter()
                    .flat_map(|it| it.1.starting(&folder).filter(is_own))
                    .map(|it| simple(it).to_owned());
                Item { package: (*package).clone(), ..holder.clone() }.lacks(name, names.collect())
            }
            (None, Some(manifest)) => Answer::Undeclared {
                module: holder.name.clone(),
                manifest: manifest.clone(),
                declared: Vec::new(),
            },
            _ => Answer::Unknown(Some(match self.missing.first() {
                Some(jar) => format!("{jar} is not installed here; build the project once"),
                None => "the whole classpath is not known without running the build".to_owned(),
            })),
        }
    }

    fn in_class(&self, holder: &Item, class: &Arc<Class>, name: &str) -> Answer {
        let (mut lineage, mut is_whole, mut next) =
            (vec![(class.clone(), holder.package.clone())], true, 0);
        while let Some((class, _)) = lineage.get(next).filter(|_| next < MOST_SUPERTYPES).cloned() {
            next += 1;
            if let Some(nested) = self.item(&format!("{}${name}", class.name)) {
                return Answer::Found(nested);
            }
            for above in class
                .supertypes
                .iter()
                .filter(|name| lineage.iter().all(|it| it.0.name != **name))
                .collect::<Vec<_>>()
            {
                let found = self.class(above);
                is_whole &= found.is_some();
                lineage.extend(found);
            }
        }
        let members = || {
            lineage.iter().flat_map(|(class, package)| {
                class.members.iter().map(move |it| (class, package, it))
            })
        };
        let mut named = Vec::from_iter(members().filter(|it| it.2.name == name));
        let mut seen = BTreeSet::new();
        named.retain(|it| seen.insert(it.2.signature.text.split_once('(').map(|it| it.1)));
        let Some(&(home, package, first)) = named.first() else {
            let names = members()
                .filter(|it| it.2.name != "<init>" && it.0.name != "java/lang/Object")
                .map(|it| it.2.name.clone());
            return if is_whole { holder.lacks(name, names.collect()) } else { Answer::SILENT };
        };
        Answer::Found(Item {
            name: holder.child_name(name),
            kind: if first.is_method { ApiKind::Function } else { ApiKind::Value },
            package: package.clone(),
            signatures: named.iter().map(|it| it.2.signature.clone()).collect(),
            is_exact: is_whole && named.iter().all(|it| it.2.is_method),
            deprecation: named.iter().all(|it| it.2.signature.is_deprecated).then(String::new),
            home: Home::Class(home.clone(), Some(name.to_owned())),
        })
    }
}

impl Shelf for Classpath {
    fn module(&self, name: &str) -> Answer {
        if name.starts_with(char::is_lowercase) {
            Answer::Found(Item::module(name, Rc::default(), Home::JvmPackage))
        } else {
            Answer::SILENT
        }
    }

    fn member(&self, holder: &Item, name: &str) -> Answer {
        match &holder.home {
            Home::JvmPackage => self.in_package(holder, name),
            Home::Class(class, None) => self.in_class(holder, class, name),
            _ => Answer::SILENT,
        }
    }

    fn result(&self, function: &Item) -> Option<Item> {
        let Home::Class(class, Some(name)) = &function.home else { return None };
        let own = Vec::from_iter(class.members.iter().filter(|it| it.name == *name));
        let result =
            own.first()?.result.as_ref().filter(|_| own.len() == function.signatures.len())?;
        self.item(result).filter(|_| own.iter().all(|it| it.result.as_ref() == Some(result)))
    }

    fn readings(&self, typed: &str) -> Vec<(String, Vec<String>)> {
        let names = Vec::from_iter(typed.split(['.', '#', '$']).map(str::to_owned));
        let mut wholes = Vec::new();
        if typed.starts_with(char::is_uppercase) {
            let ending = format!("/{}", names[0]);
            let classes = self
                .listings("")
                .flat_map(|it| it.1.starting(""))
                .filter(|it| it.ends_with(&ending));
            wholes.extend(classes.map(|it| {
                Vec::from_iter(it.split('/').map(str::to_owned).chain(names[1..].iter().cloned()))
            }));
            // Of the JDK, only its public part.
            wholes.sort_by_key(|it| {
                (
                    matches!(&*it[0], "sun" | "jdk")
                        || it.iter().any(|it| it == "sun" || it == "internal"),
                    it[0] == "java",
                )
            });
        }
        wholes.into_iter().chain([names]).map(|it| (it[0].clone(), it[1..].to_vec())).collect()
    }

    fn faults(&self) -> Vec<String> {
        self.faults.borrow().iter().cloned().collect()
    }
}
