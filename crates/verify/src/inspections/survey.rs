//! Finds out which tools the projects of some files have configured.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::rc::Rc;

use afterpass_workspace::{Config, Snapshot};

use super::calls::{self, Call};
use crate::plan::toolchain::is_borrowed;
use crate::plan::{file_name, folders_above, has, inside, join, node_manifest, text, upwards};

const INSTALLED_IN: [&str; 3] = ["node_modules/.bin", ".venv/bin", "venv/bin"];
/// The first is empty.
const SETTINGS_ENDINGS: &str = " .js .mjs .cjs .ts .mts .cts .json .json5 .yaml .yml .toml";

pub(super) struct Survey<'a> {
    pub snapshot: &'a Snapshot,
    pub config: &'a Config,
    /// The files to inspect. One that the snapshot lacks still brings its project.
    pub touched: Vec<&'a str>,
    /// Whether an edit of a linter's settings has it read every file.
    widens: bool,
    checkout: Option<&'a Path>,
    scripts: RefCell<HashMap<String, Rc<[Vec<String>]>>>,
}

/// How a project shows that it uses a tool.
pub(super) struct Signs {
    pub program: &'static str,
    pub extensions: &'static [&'static str],
    /// The names of its settings files, and the line or key that they must hold. `*` stands for
    /// any usual extension.
    pub settings: &'static [(&'static str, &'static str)],
    /// How scripts and hooks call it.
    pub commands: &'static [&'static str],
}

/// A tool in one project.
pub(super) struct Use<'a> {
    pub folder: &'a str,
    pub program: String,
    pub settings: Option<String>,
    /// The nearest calls in the project's own scripts.
    pub calls: Vec<Call>,
    /// The touched files that it would read.
    pub files: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        touched: impl IntoIterator<Item = &'a str>,
        widens: bool,
        (config, checkout): (&'a Config, Option<&'a Path>),
    ) -> Self {
        let is_own = |path: &&str| !folders_above(path).next().is_some_and(is_borrowed);
        let mut touched: Vec<&str> = touched.into_iter().filter(is_own).collect();
        touched.sort_unstable();
        touched.dedup();
        Self { snapshot, config, touched, widens, checkout, scripts: RefCell::default() }
    }

    pub fn skips(&self, tool: &str) -> bool {
        self.config.verify.skip_inspections.iter().any(|name| name == tool || name == "all")
    }

    /// The touched files with these extensions or names, by the nearest folder with a manifest.
    pub fn projects(&self, kinds: &[&str], manifests: &[&str]) -> BTreeMap<&'a str, Vec<&'a str>> {
        let mut projects: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &path in self.touched.iter().filter(|it| is_of(it, kinds) || is_of(it, manifests)) {
            let is_project = |at: &&str| manifests.iter().any(|name| has(self.snapshot, at, name));
            if let Some(folder) = folders_above(path).find(is_project) {
                projects.entry(folder).or_default().push(path);
            }
        }
        projects
    }

    pub fn uses(&self, signs: &Signs) -> Vec<Use<'a>> {
        let mut settings: HashMap<&str, Option<String>> = HashMap::new();
        let mut uses: BTreeMap<&str, Use> = BTreeMap::new();
        let is_settings = |path: &str| signs.settings.iter().any(|it| is_named(path, it.0));
        for &path in self.touched.iter().filter(|it| is_of(it, signs.extensions) || is_settings(it))
        {
            let configured = folders_above(path).find_map(|folder| {
                let found = settings.entry(folder).or_insert_with(|| self.settings(signs, folder));
                Some((folder, Some(found.clone()?)))
            });
            let called = || {
                let is_called = |at: &&str| !self.calls(at, signs.commands).is_empty();
                Some((folders_above(path).find(is_called)?, None))
            };
            let Some((folder, settings)) = configured.or_else(called) else { continue };
            let used = uses.entry(folder).or_insert_with(|| Use {
                folder,
                program: self.installed(signs.program, path, folder),
                settings,
                calls: self.calls(folder, signs.commands),
                files: Vec::new(),
            });
            used.files.extend(is_of(path, signs.extensions).then(|| path.to_owned()));
        }
        uses.into_values().collect()
    }

    /// Gives a linter that reads one file at a time the files that its project gives it: those
    /// that were touched, or all if its settings were.
    pub fn for_linter(&self, signs: &Signs, mut used: Use<'a>) -> Use<'a> {
        if self.widens && used.settings.as_ref().is_some_and(|it| self.touched.contains(&&**it)) {
            let mut is_nested = HashMap::new();
            let all = self.own_files(used.folder).filter(|path| is_of(path, signs.extensions));
            let mut is_its_own = |path: &&'a str| {
                !folders_above(path).take_while(|at| *at != used.folder).any(|at| {
                    *is_nested.entry(at).or_insert_with(|| self.settings(signs, at).is_some())
                })
            };
            used.files = all.filter(|path| is_its_own(path)).map(str::to_owned).collect();
        }
        self.as_called(used)
    }

    /// Without the files that the project's own calls leave out.
    pub fn as_called(&self, mut used: Use<'a>) -> Use<'a> {
        let Use { calls, files, folder, .. } = &mut used;
        let covers = |path: &str| inside(folder, path).is_some_and(|it| calls::cover(calls, it));
        files.retain(|path| covers(path));
        used
    }

    /// Those below `folder` that are neither samples nor someone else's.
    pub fn own_files(&self, folder: &str) -> impl Iterator<Item = &'a str> {
        let paths = self.snapshot.entries().map(|(path, _)| path);
        paths.filter(move |path| inside(folder, path).is_some() && !is_borrowed(path))
    }

    pub fn settings(&self, signs: &Signs, folder: &str) -> Option<String> {
        signs.settings.iter().find_map(|&(name, sign)| {
            let endings = if name.ends_with('*') { SETTINGS_ENDINGS } else { "" }.split(' ');
            let mut names = endings.map(|end| format!("{}{end}", name.trim_end_matches('*')));
            let holds_sign = |name: &str| match name {
                _ if sign.is_empty() => true,
                "package.json" => !node_manifest(self.snapshot, folder)[sign].is_null(),
                _ => text(self.snapshot, folder, name)
                    .lines()
                    .any(|it| it.trim_start().starts_with(sign)),
            };
            let name = names.find(|name| has(self.snapshot, folder, name) && holds_sign(name))?;
            Some(join(folder, &name))
        })
    }

    /// Those of the scripts, hooks and CI files in `folder`.
    pub fn calls(&self, folder: &str, commands: &[&str]) -> Vec<Call> {
        let mut scripts = self.scripts.borrow_mut();
        let read = || calls::commands(self.snapshot, folder).into();
        calls::of(
            scripts.entry(folder.to_owned()).or_insert_with(read),
            commands,
            self.snapshot,
            folder,
        )
    }

    /// The program that is installed nearest to `path`, from `folder`; else its name, for `PATH`.
    pub fn installed(&self, program: &str, path: &str, folder: &str) -> String {
        let places = folders_above(path).flat_map(|at| INSTALLED_IN.map(|bin| join(at, bin)));
        let mut programs = places.map(|bin| join(&bin, program));
        let found = self.checkout.and_then(|root| programs.find(|it| root.join(it).is_file()));
        found.map_or_else(|| program.to_owned(), |found| seen_from(folder, &found))
    }
}

/// `path`, relative to `folder`.
pub(super) fn seen_from(folder: &str, path: &str) -> String {
    let mut found =
        upwards(folder).enumerate().filter_map(|(up, at)| Some((up, inside(at, path)?)));
    let (up, rest) = found.next().unwrap_or((0, path));
    format!("{}{rest}", "../".repeat(up))
}

/// Whether `path` has one of these extensions or names.
pub(super) fn is_of(path: &str, kinds: &[&str]) -> bool {
    let name = file_name(path);
    kinds.contains(&name) || name.rsplit_once('.').is_some_and(|(_, it)| kinds.contains(&it))
}

fn is_named(path: &str, name: &str) -> bool {
    match name.strip_suffix('*') {
        Some(start) => file_name(path).starts_with(start),
        None => file_name(path) == name,
    }
}
