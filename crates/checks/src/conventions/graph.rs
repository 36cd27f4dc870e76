//! Which of the project's files and folders import which, worked out only as far as is asked.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use afterpass_index::{Load, Resolver, paths};
use afterpass_syntax::Family;

use super::corpus::{Corpus, Teacher};
use super::tally::is_under;

const FEWEST_DEPENDANTS: usize = 4;

pub struct Graph<'a> {
    pub corpus: &'a Corpus<'a>,
    resolver: Resolver<'a>,
    /// A folder of each JVM package, by its name with slashes.
    packages: OnceCell<BTreeMap<&'a str, &'a str>>,
}

/// Many files of `upper` import `lower`, and none there imports `upper`.
pub struct Direction<'a> {
    pub dependants: Vec<&'a Teacher<'a>>,
    pub upper_files: usize,
    pub lower_files: usize,
}

/// Its path, below the source root on the JVM, since a package may span modules.
pub fn unit(path: &str) -> &str {
    let is_jvm = [".java", ".kt", "/_"].iter().any(|end| path.ends_with(end));
    let root =
        ["/java/", "/kotlin/"].iter().filter_map(|root| Some(path.find(root)? + root.len())).min();
    &path[root.filter(|_| is_jvm).unwrap_or(0)..]
}

/// The two neighbouring folders that the paths lie in, if they do.
pub fn parting<'p>(one: &'p str, other: &'p str) -> Option<(&'p str, &'p str)> {
    let shared = one
        .split('/')
        .zip(other.split('/'))
        .take_while(|(a, b)| a == b)
        .map(|it| it.0.len() + 1)
        .sum::<usize>();
    let child = |path: &'p str| Some(&path[..shared + path.get(shared..)?.find('/')?]);
    child(one).zip(child(other))
}

impl<'a> Graph<'a> {
    pub fn new(corpus: &'a Corpus<'a>) -> Self {
        Self { corpus, resolver: Resolver::new(corpus.index), packages: OnceCell::new() }
    }

    /// A file of the project's. For a package, a name `_` in its folder.
    pub fn target(&self, from: &str, family: Family, load: &Load) -> Option<String> {
        match family {
            Family::Python | Family::JavaScript => {
                Some(self.resolver.loaded(from, family, load)?.0)
            }
            Family::Go => Some(paths::join(&self.resolver.loaded(from, family, load)?.0, "_")),
            Family::Jvm => {
                let package =
                    load.module.split('.').take_while(|it| it.starts_with(char::is_lowercase));
                Some(format!("{}/_", self.packages().get(&*Vec::from_iter(package).join("/"))?))
            }
            Family::Rust => self.rust_module(from, load),
        }
    }

    fn packages(&self) -> &BTreeMap<&'a str, &'a str> {
        self.packages.get_or_init(|| {
            let mut files = Vec::from_iter(
                self.corpus
                    .index
                    .files
                    .iter()
                    .filter(|it| it.family == Family::Jvm)
                    .map(|it| it.path),
            );
            files.dedup_by_key(|it| paths::folder(it));
            files.sort_by_cached_key(|it| !paths::is_test(it));
            files.into_iter().map(|it| (paths::folder(unit(it)), paths::folder(it))).collect()
        })
    }

    fn rust_module(&self, from: &str, load: &Load) -> Option<String> {
        let mut names = load.module.split("::").chain(load.member.as_deref()).peekable();
        let mut path = match *names.peek()? {
            "crate" => from[..from.rfind("src/")? + 3].to_owned(),
            "super" => from.trim_end_matches(".rs").trim_end_matches("/mod").to_owned(),
            _ => return None,
        };
        let mut found = None;
        for name in names.filter(|it| *it != "crate") {
            path = paths::join(&path, if name == "super" { ".." } else { name });
            let mut files = [format!("{path}.rs"), format!("{path}/mod.rs")].into_iter();
            found = files.find(|it| self.corpus.index.file(it).is_some()).or(found);
        }
        found
    }

    /// What the file imports for more than its types. Only imports that `may_lead` there are followed.
    pub fn targets(&self, file: &Teacher, may_lead: &dyn Fn(&str) -> bool) -> Vec<String> {
        let loads = file.summary.loads.iter().filter(|it| !it.is_for_types);
        let loads =
            loads.filter(|it| may_lead(&it.module) || it.member.as_deref().is_some_and(may_lead));
        loads.filter_map(|it| self.target(file.path, file.family, it)).collect()
    }

    pub fn production_in(&self, family: Family, folder: &str) -> Vec<&'a Teacher<'a>> {
        let name = paths::file_name(folder);
        let files = self.corpus.all().iter().filter(|it| {
            it.family == family && it.path.contains(name) && is_under(unit(it.path), folder)
        });
        files.filter(|it| self.corpus.is_production(it)).collect()
    }

    /// Of two neighbouring folders, as units.
    pub fn direction(&self, family: Family, upper: &str, lower: &str) -> Option<Direction<'a>> {
        // An import of a neighbour has to name it.
        let imports = |file: &Teacher, folder: &str| {
            let targets = self.targets(file, &|module| module.contains(paths::file_name(folder)));
            targets.iter().any(|it| is_under(unit(it), folder))
        };
        let below = self.production_in(family, lower);
        if below.len() < 2 || below.iter().any(|it| imports(it, upper)) {
            return None;
        }
        let mut dependants = self.production_in(family, upper);
        let upper_files = dependants.len();
        dependants.retain(|it| imports(it, lower));
        (dependants.len() >= FEWEST_DEPENDANTS).then_some(Direction {
            dependants,
            upper_files,
            lower_files: below.len(),
        })
    }

    /// The line on which the file imports a module of that name, or else its first.
    pub fn line_naming(&self, path: &str, is_it: &dyn Fn(&str) -> bool) -> u32 {
        let line = |document: &afterpass_index::Document| {
            let mut imports = document.facts.imports.iter();
            imports
                .find(|it| is_it(&it.module) || it.member.as_deref().is_some_and(is_it))
                .map(|it| document.line_of(it.item))
        };
        self.corpus.document(path).and_then(|it| line(&it)).unwrap_or(1)
    }
}

impl Direction<'_> {
    pub fn statement(&self, upper: &str, lower: &str) -> String {
        let Self { dependants, upper_files, lower_files } = self;
        format!(
            "{} of {upper_files} files in {upper}/ import {lower}/, and 0 of {lower_files} there import {upper}/.",
            dependants.len()
        )
    }
}
