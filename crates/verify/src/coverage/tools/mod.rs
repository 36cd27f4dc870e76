//! Switches measuring on, by arguments and variables alone, and only for the changed files.

mod cargo;
mod go;
mod jvm;
mod node;
mod python;
mod v8;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use afterpass_protocol::{Error, Result};

use super::formats::Flaw;
use super::sources::language;
use super::tally::Tally;
use super::written::read_file;
use crate::copy::Site;
use crate::environment::Environment;
use crate::execution::QUESTION_LIMIT;
use crate::framework::{Framework, Invocation};
use crate::plan::{Plan, file_name};
use crate::process::{Ending, Process};
use crate::results::Failure;

pub(super) const WRITE_A_REPORT: &str = "have a [[run]] entry write an LCOV, Cobertura, JaCoCo or \
                                         Go report, and name it in `coverage`";

/// The error completes "Coverage of FILES was not measured: …".
type Reading<T = ()> = Result<T, String>;
type Reader = Box<dyn FnOnce(&Bench, &mut Tally) -> Reading>;

/// One tool's measuring of some changed files.
pub(super) struct Gauge {
    files: Vec<String>,
    reader: Reader,
}

/// A run that is about to start.
pub(super) struct Setting<'a> {
    pub site: &'a Site<'a>,
    pub plan: &'a Plan,
    pub command: &'a mut Vec<String>,
    pub environment: &'a mut Environment,
}

/// Where tools are asked, before the run or after it.
pub(super) struct Bench<'a> {
    pub site: &'a Site<'a>,
    pub plan: &'a Plan,
    pub environment: &'a Environment,
    /// The reports and raw data that the run wrote in the copy.
    pub written: &'a [PathBuf],
    pub failures: &'a [Failure],
}

impl Gauge {
    /// If `reader` succeeds, those of `files` that it does not list did not run.
    fn new(
        files: Vec<String>,
        reader: impl FnOnce(&Bench, &mut Tally) -> Reading + 'static,
    ) -> Self {
        Self { files, reader: Box::new(reader) }
    }

    fn absent(files: Vec<String>, why: impl Into<String>) -> Self {
        let why = why.into();
        Self::new(files, |_, _| Err(why))
    }

    pub fn read(self, bench: &Bench, tally: &mut Tally) {
        match (self.reader)(bench, tally) {
            Ok(()) => tally.reached(&self.files),
            Err(why) => tally.missed(&self.files, &why),
        }
    }
}

impl Setting<'_> {
    pub fn switch_on(&mut self, changed: &[String]) -> Result<Vec<Gauge>> {
        if self.environment.get("AFTERPASS_NO_COVERAGE").is_some_and(|value| value != "0") {
            return Ok(vec![Gauge::absent(self.own(changed), "AFTERPASS_NO_COVERAGE is set")]);
        }
        let (data, kept) = (self.bench().data(), self.bench().kept());
        let _ = fs::remove_dir_all(&data);
        let made = fs::create_dir_all(&data).and_then(|()| fs::create_dir_all(kept));
        made.map_err(|error| Error::io("create a folder for coverage", error))?;

        let invocation = self.plan.framework(self.site.snapshot);
        let mut gauges = Vec::new();
        for name in ["go", "java", "js", "py", "rs"] {
            let files: Vec<String> =
                changed.iter().filter(|path| language(path) == name).cloned().collect();
            if !files.is_empty() {
                gauges.extend(self.gauge(name, files, invocation.as_ref())?);
            }
        }
        Ok(gauges)
    }

    fn gauge(
        &mut self,
        language: &str,
        files: Vec<String>,
        invocation: Option<&Invocation>,
    ) -> Result<Option<Gauge>> {
        use Framework::*;
        Ok(Some(match (language, invocation.map(|it| (it.framework, it))) {
            ("go", Some((Go, it))) => go::switch_on(self, it, files),
            ("java", Some((Maven, it))) => jvm::maven(self, it, files)?,
            ("java", Some((Gradle, it))) => jvm::gradle(self, it, files)?,
            ("js", Some((Vitest, it))) => node::vitest(self, it, files),
            ("js", Some((Jest, it))) => node::jest(self, it, files),
            ("js", Some((Mocha | NodeTest, _)) | None) => v8::switch_on(self, files),
            ("py", Some((Pytest | Unittest, _)) | None) => python::switch_on(self, files)?,
            ("rs", Some((Cargo, it))) => cargo::switch_on(self, it, files)?,
            _ => return Ok(None),
        }))
    }

    fn bench(&self) -> Bench<'_> {
        Bench {
            site: self.site,
            plan: self.plan,
            environment: self.environment,
            written: &[],
            failures: &[],
        }
    }

    /// Those that lie below the run's folder, or that it was chosen for.
    fn own(&self, files: &[String]) -> Vec<String> {
        let is_own = |path: &&String| {
            Path::new(path).starts_with(&self.plan.folder) || self.plan.covers.contains(path)
        };
        files.iter().filter(is_own).cloned().collect()
    }
}

impl Bench<'_> {
    /// Emptied for each run.
    fn data(&self) -> PathBuf {
        self.site.side.join("coverage")
    }

    /// For programs and scripts, whose paths build tools remember.
    fn kept(&self) -> PathBuf {
        self.site.side.join("coverage-tools")
    }

    fn folder(&self) -> PathBuf {
        self.site.root.join(&self.plan.folder).components().collect()
    }

    /// The lines that a command prints. The error says how it failed.
    fn ask(&self, command: &[impl AsRef<Path>]) -> Reading<Vec<String>> {
        let word = |word: &_| self.site.expand(&AsRef::<Path>::as_ref(word).to_string_lossy());
        let (command, folder): (Vec<String>, _) =
            (command.iter().map(word).collect(), self.folder());
        let name = file_name(&command[0]);
        let program = self.environment.find_program(&command[0], &folder);
        let mut lines = Vec::new();
        let ending = Process {
            program: &program.ok_or_else(|| format!("install `{name}`"))?,
            arguments: &command[1..],
            folder: &folder,
            environment: self.environment,
            cancel: self.site.cancel,
            stop_at: Some(Instant::now() + QUESTION_LIMIT),
        }
        .run(&mut |line| lines.push(line.to_owned()));
        if matches!(ending, Ok(Ending::Exited(0))) {
            return Ok(lines);
        }
        let said = lines.iter().rfind(|line| !line.trim().is_empty() && !line.starts_with('\t'));
        let said: String = said.map_or("", |line| line.trim()).chars().take(160).collect();
        Err(format!("`{name}` failed ({said}); {WRITE_A_REPORT}"))
    }

    /// A report that one of our own arguments asked for. It is empty if no changed file ran.
    fn add(&self, report: &Path, home: &str, tally: &mut Tally) -> Reading {
        let name = &self.plan.name;
        match report.exists().then(|| read_file(report)) {
            Some(Ok(report)) => drop(tally.add(report, home)),
            Some(Err(Flaw::Empty)) => {}
            Some(Err(flaw)) => return Err(format!("the report of `{name}` {flaw}; see its log")),
            None => return Err(format!("`{name}` wrote no report; {WRITE_A_REPORT}")),
        }
        Ok(())
    }
}

/// Leaves an equal file alone, so that no build sees a change.
fn write(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    fs::write(path, text)
        .map_err(|error| Error::io(format_args!("write {}", path.display()), error))
}

/// Tools disagree on how to escape a character in a glob, but all know `?`.
fn as_glob(path: &str) -> String {
    path.replace(['*', '[', ']', '(', ')', '{', '}', '!', '+', '@', '|', ',', '\\', '\n'], "?")
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> =
        paths.filter(|it| it.extension().is_some_and(|it| it == extension)).collect();
    paths.sort();
    paths
}
