//! Completes each failure's digest from its clues and the project's files.

use std::collections::BTreeMap;

use afterpass_protocol::Frame;

use super::failure::{Clues, Owner};
use super::modules::{JVM, Modules};
use super::sources::{Found, Sources};
use super::trace::{Place, Thrown};
use super::{Cause, Failure, shorten};
use crate::Secrets;
use crate::copy::Site;
use crate::plan::{Plan, file_name, folders_above};

const LONGEST_MESSAGE: usize = 300;

pub(crate) fn locate(failures: &mut [Failure], site: &Site, plan: &Plan, secrets: &Secrets) {
    if failures.is_empty() {
        return;
    }
    let sources = Sources::new(site.snapshot, site.root, site.origin, &plan.folder);
    let modules = Modules::new(&sources);
    let mut homes = BTreeMap::new();
    for failure in failures {
        let clues = std::mem::take(&mut failure.clues);
        let home = clues.owner.as_ref().and_then(|owner| {
            homes.entry(owner.clone()).or_insert_with(|| modules.folder(owner)).clone()
        });
        let search = Search { sources: &sources, modules: &modules, secrets, clues: &clues, home };
        search.complete(failure);
        failure.module = failure.module.take().or_else(|| plan.module.clone());
    }
}

struct Search<'a, 'c> {
    sources: &'a Sources<'a>,
    modules: &'a Modules<'a>,
    secrets: &'a Secrets,
    clues: &'c Clues,
    /// The folder of the failure's module.
    home: Option<String>,
}

impl<'a> Search<'a, '_> {
    fn complete(mut self, failure: &mut Failure) {
        let (thrown, cause) = self.clues.trace.chain();
        let file = self.test_file();
        // Where the test lies tells which module's classes its frames are.
        if self.home.is_none() {
            let module = file
                .and_then(|file| file.split_once("/src/"))
                .filter(|_| thrown.frames.iter().any(|it| it.package.is_some()));
            self.home = module.map(|(folder, _)| folder.to_owned());
        }
        let frame_of = |thrown| self.frame(thrown, failure.cause);
        let (frame, origin) = (frame_of(thrown), cause.and_then(frame_of));
        let said = if failure.message.is_empty() { &thrown.message } else { &failure.message };
        let mut message = self.tidy(said);
        if let Some(cause) =
            cause.filter(|it| !it.message.is_empty() && !said.contains(&it.message))
        {
            message += &format!("; caused by {}", self.tidy(&cause.message));
            let other =
                origin.as_ref().filter(|origin| frame.as_ref().is_some_and(|it| it != *origin));
            message.extend(other.map(|it| format!(" ({}:{})", it.file, it.line)));
        }
        failure.message = message;
        failure.name = self.shown(&failure.name);
        failure.task = failure.task.as_deref().map(|task| self.shown(task));
        failure.exception =
            failure.exception.as_ref().or(thrown.exception.as_ref()).map(|it| self.shown(it));
        failure.frame = frame.or(origin);
        failure.file = file.or_else(|| self.test_file_among_frames(thrown)).map(str::to_owned);
        let file = failure.file.as_ref().or(failure.frame.as_ref().map(|it| &it.file));
        let own = self.home.as_ref().and_then(|home| self.modules.name_at(home));
        failure.module = match &self.clues.owner {
            Some(Owner::GoPackage(package)) => Some(package.clone()),
            Some(Owner::GradleProject(project)) if !project.is_empty() => {
                Some(project.trim_start_matches(':').to_owned())
            }
            _ => file.and_then(|file| self.modules.name_of(file)).or(own),
        };
    }

    /// Without secrets, and with paths from the repository's root.
    fn shown(&self, text: &str) -> String {
        let strip = |text: String, root: &String| {
            text.replace(&format!("file://{root}"), "").replace(root, "")
        };
        self.sources.roots.iter().fold(self.secrets.mask(text).into_owned(), strip)
    }

    fn tidy(&self, message: &str) -> String {
        shorten(&self.shown(message), LONGEST_MESSAGE)
    }

    /// `None` also if the innermost of the project's frames could be in either of two files.
    fn frame(&self, thrown: &Thrown, cause: Cause) -> Option<Frame> {
        // A syntax error's own place lies deeper than the frame that loaded its file.
        let is_about_text = cause != Cause::Test || thrown.frames.is_empty();
        let places = thrown.mentions.iter().filter(|_| is_about_text).chain(&thrown.frames);
        let mut found =
            places.filter(|place| place.line > 0).map(|place| (place, self.find(place)));
        let (place, found) = found.find(|(_, found)| *found != Found::Foreign)?;
        Some(Frame {
            file: found.file()?.to_owned(),
            line: place.line,
            function: place.function.as_deref().map(|it| self.shown(it)),
        })
    }

    fn find(&self, place: &Place) -> Found<'a> {
        match &place.package {
            Some(package) => self.sources.class_file(package, &place.path, self.home.as_deref()),
            None => self.find_path(&place.path),
        }
    }

    fn find_path(&self, path: &str) -> Found<'a> {
        let base = match self.home.as_deref() {
            // Only a backtrace, with `./`, starts from the package.
            Some(home) if path.ends_with(".rs") && !path.starts_with("./") => {
                Some(self.modules.cargo_workspace(home))
            }
            // Go's compiler starts from the run's folder, and its tests give only a name.
            _ if path.ends_with(".go") && path.contains('/') => None,
            home => home,
        };
        self.sources.path(path, base)
    }

    fn test_file(&self) -> Option<&'a str> {
        match (&self.clues.function, &self.clues.owner) {
            (Some(function), Some(Owner::GoPackage(_))) => self.go_test(function),
            (Some(function), _) => self.rust_test(function),
            (None, _) => self.clues.labels.iter().find_map(|label| self.labelled(label)),
        }
    }

    fn go_test(&self, function: &str) -> Option<&'a str> {
        let is_beside = |file: &&str| folders_above(file).next() == self.home.as_deref();
        let tests = self.sources.all().filter(|file| file.ends_with("_test.go")).filter(is_beside);
        let declaration = format!("\nfunc {function}(");
        only(tests.filter(|file| self.sources.text(file).contains(&declaration)))
    }

    /// The file of the innermost module that has one, if it holds the function's name.
    fn rust_test(&self, path: &str) -> Option<&'a str> {
        let root = self.clues.labels.first()?;
        let root = self.sources.path(root, self.home.as_deref()).file()?;
        let folder = folders_above(root).next()?;
        let parts = Vec::from_iter(path.split("::"));
        let module = (1..parts.len()).rev().find_map(|depth| {
            let stem = parts[..depth].join("/");
            [".rs", "/mod.rs"]
                .iter()
                .find_map(|end| self.sources.at(folder, &format!("{stem}{end}")))
        });
        let file = module.unwrap_or(root);
        self.sources.text(file).contains(parts.last()?).then_some(file)
    }

    /// A path, or a dotted name that starts with a class or a Python module.
    fn labelled(&self, label: &str) -> Option<&'a str> {
        if let Found::File(file) = self.find_path(label) {
            return Some(file);
        }
        let home = self.home.as_deref();
        let dotted = pattern!(r"^[\w.-]+").find(label)?.as_str();
        let parts = Vec::from_iter(dotted.split('.'));
        let by_name = (1..=parts.len()).rev().find_map(|length| {
            let (package, class) = (parts[..length - 1].join("."), parts[length - 1]);
            let in_jvm = JVM.iter().map(|extension| format!("{class}.{extension}")).map(|name| {
                match self.sources.class_file(&package, &name, home) {
                    // Gradle's console leaves the package out.
                    Found::Foreign if package.is_empty() => self.sources.ending_in(&name, home),
                    found => found,
                }
            });
            let in_python = self.sources.path(&format!("{}.py", parts[..length].join("/")), home);
            // A first word alone is more likely a package's name, or prose.
            let is_whole =
                length > 1 || dotted == label || label[class.len()..].starts_with(['.', '$']);
            in_jvm.chain([in_python]).find(|found| is_whole && *found != Found::Foreign)
        });
        // In Kotlin a class need not have its file's name, but its frames give that.
        let is_of_class = |place: &&Place| {
            let rest = place.function.as_ref().and_then(|name| name.strip_prefix(label));
            place.package.is_some() && rest.is_some_and(|rest| rest.starts_with(['.', '$']))
        };
        let frames = &self.clues.trace.chain().0.frames;
        by_name.or_else(|| Some(self.find(frames.iter().find(is_of_class)?)))?.file()
    }

    /// For runners that do not name the file.
    fn test_file_among_frames(&self, thrown: &Thrown) -> Option<&'a str> {
        let is_test = |place: &&Place| {
            pattern!(r"[._-](test|spec)\.\w+$|^test_|Tests?\.\w+$").is_match(file_name(&place.path))
                || place.function.as_ref().is_some_and(|name| name.starts_with("Context."))
        };
        thrown.frames.iter().rev().filter(is_test).find_map(|place| self.find(place).file())
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
