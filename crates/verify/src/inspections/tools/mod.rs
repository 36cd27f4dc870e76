//! The tools: when each applies, how it is called, and how its output is read.

mod cargo;
mod custom;
mod go;
mod javascript;
pub(super) mod jvm;
mod python;
mod typescript;

use serde_json::Value;

use super::Diagnostic;
use super::survey::{Survey, Use, seen_from};
use crate::plan::{Plan, Runner, join};

type Chooser = fn(&Survey) -> Vec<Inspection>;

/// By the names that `skip-inspections` knows. Of two that report one cause, the first is quoted.
const TOOLS: [(&[&str], Chooser); 13] = [
    (&["cargo-check", "clippy"], cargo::checks),
    (&["go-vet"], go::vets),
    (&["javac", "kotlinc"], jvm::builds),
    (&["tsc"], typescript::checks),
    (&["ruff"], python::ruff),
    (&["mypy"], python::mypy),
    (&["pyright"], python::pyright),
    (&["eslint"], javascript::eslint),
    (&["rustfmt"], cargo::rustfmt),
    (&["gofmt"], go::gofmt),
    (&["ruff-format"], python::ruff_format),
    (&["black"], python::black),
    (&["prettier"], javascript::prettier),
];

/// One call of a tool.
#[derive(Clone)]
pub(super) struct Inspection {
    /// Runs of one tool are compared with each other, whatever their folders.
    pub tool: String,
    pub plan: Plan,
    /// The file that takes the reports which are about no file of the project.
    pub anchor: String,
    pub job: Job,
}

#[derive(Clone)]
pub(super) enum Job {
    Print(Reader),
    /// With a second command, which lists all errors where the first stops at one.
    PrintOrElse(Reader, Vec<String>),
    /// To standard output, or to the files that match a glob.
    WriteSarif(Option<String>),
    /// Rewrites these files.
    Format(Vec<String>),
}

/// `None` if the output is no report, as when the tool crashed.
pub(super) type Reader = fn(&Output) -> Option<Vec<Diagnostic>>;

pub(super) struct Output<'a> {
    pub exit_code: i32,
    pub stdout: &'a str,
    pub stderr: &'a str,
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    TOOLS.into_iter().flat_map(|(names, _)| names).copied()
}

/// Formatters come last, since they write to the copy.
pub(super) fn choose(survey: &Survey) -> Vec<Inspection> {
    let wanted =
        TOOLS.into_iter().filter(|(names, _)| !names.iter().all(|name| survey.skips(name)));
    let mut chosen: Vec<_> = wanted.flat_map(|(_, choose)| choose(survey)).collect();
    chosen.extend(custom::commands(survey));
    chosen.retain(|inspection| !survey.skips(&inspection.tool));
    chosen.sort_by_key(|inspection| matches!(inspection.job, Job::Format(_)));
    chosen
}

impl Inspection {
    fn new(tool: &str, folder: &str, anchor: &str, command: &[&str], job: Job) -> Self {
        let plan = Plan::detected(tool, Runner::Script, folder, command);
        Self { tool: tool.to_owned(), plan, anchor: join(folder, anchor), job }
    }

    fn of(tool: &str, used: &Use, arguments: &[&str], job: Job) -> Self {
        let command = [&[&*used.program], arguments].concat();
        let anchor = used.settings.as_ref().or(used.files.first()).cloned().unwrap_or_default();
        Self { anchor, ..Self::new(tool, used.folder, "", &command, job) }
    }

    fn with(mut self, arguments: impl IntoIterator<Item = String>) -> Self {
        self.plan.command.extend(arguments);
        self
    }

    /// Ends the command with those of `files` that exist. `None` if none does.
    fn on(mut self, survey: &Survey, files: &[impl AsRef<str>]) -> Option<Self> {
        let exists = |path: &&str| survey.snapshot.get(path).is_some_and(|it| it.kind.is_file());
        let files: Vec<&str> = files.iter().map(AsRef::as_ref).filter(exists).collect();
        if let Job::Format(rewritten) = &mut self.job {
            rewritten.extend(files.iter().map(|&path| path.to_owned()));
        }
        let folder = self.plan.folder.clone();
        let spelled = files.iter().map(|path| match seen_from(&folder, path) {
            path if path.starts_with(['-', '@', '!']) => format!("./{path}"),
            path => path,
        });
        (!files.is_empty()).then(|| self.with(spelled))
    }
}

impl Output<'_> {
    /// What was found, unless the tool failed without saying what for.
    fn accounted_for(&self, found: Vec<Diagnostic>) -> Option<Vec<Diagnostic>> {
        (self.exit_code == 0 || !found.is_empty()).then_some(found)
    }

    /// Plugins and launchers may print before and after it.
    fn json(&self) -> Option<Value> {
        let starts = crate::results::pattern!(r"(?m)^[\[{]").find_iter(self.stdout);
        starts.take(100).find_map(|start| {
            serde_json::Deserializer::from_str(&self.stdout[start.start()..])
                .into_iter()
                .next()?
                .ok()
        })
    }
}

fn number(value: &Value) -> u32 {
    value.as_u64().and_then(|number| number.try_into().ok()).unwrap_or_default()
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The groups `line` and `column` of a match.
fn place(found: &regex::Captures) -> (u32, u32) {
    let part = |name| found.name(name).and_then(|it| it.as_str().parse().ok()).unwrap_or(1);
    (part("line"), part("column"))
}
