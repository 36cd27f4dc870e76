//! javac and kotlinc, through Maven or Gradle.

use std::collections::BTreeMap;

use afterpass_protocol::{Run, RunKind};

use super::{Inspection, Job, Output, place};
use crate::inspections::diagnostic::{Columns, Diagnostic, Hides};
use crate::inspections::places::of_uri;
use crate::inspections::survey::{Survey, is_of};
use crate::plan::{self, Plan, Runner, has, join, upwards};
use crate::results::pattern;

const SOURCES: [&str; 2] = ["java", "kt"];
const MANIFESTS: [&str; 5] =
    ["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];

pub(super) fn builds(survey: &Survey) -> Vec<Inspection> {
    let modules = survey.projects(&SOURCES, &MANIFESTS).into_keys();
    let plans = modules.map(|module| plan::jvm::plan(survey.snapshot, module));
    let builds: BTreeMap<String, Plan> = plans.map(|plan| (plan.folder.clone(), plan)).collect();
    let each = builds.into_iter().map(|(root, tests)| {
        // Neither repeats the warnings of what it has compiled before. Maven's output is deleted.
        let command: &[&str] = match tests.runner {
            Runner::Maven => &["mvn", "--batch-mode", "--fail-at-end", "test-compile"],
            _ => &[
                "gradle",
                "testClasses",
                "--rerun-tasks",
                "--continue",
                "--no-daemon",
                "--console=plain",
            ],
        };
        let has_kotlin = survey.own_files(&root).any(|path| is_of(path, &["kt"]));
        let tool = if has_kotlin { "kotlinc" } else { "javac" };
        let anchor = MANIFESTS.iter().find(|name| has(survey.snapshot, &root, name));
        Inspection {
            tool: tool.to_owned(),
            plan: Plan {
                wrapper: tests.wrapper,
                ..Plan::detected(tool, tests.runner, &root, command)
            },
            anchor: join(&root, anchor.unwrap_or(&"")),
            job: Job::Print(read),
        }
    });
    each.collect()
}

/// A run of the tests whose log shows Maven compiling every touched module, with that log. It
/// spares the inspection a build of its own.
pub(crate) fn test_run<'a>(
    inspection: &Inspection,
    survey: &Survey,
    runs: &'a [Run],
) -> Option<(&'a Run, String)> {
    let plan = Some(&inspection.plan).filter(|plan| plan.runner == Runner::Maven)?;
    let (tree, folder) =
        (survey.snapshot.tree_id(), if plan.folder.is_empty() { "." } else { &plan.folder });
    let alters_it = pattern!(
        r"^(-[qPflT]|-pl|--(quiet|projects|file|activate|log|threads)|-D(maven\.(compiler|main|test\.skip)|kotlin))"
    );
    let is_alike = |run: &&Run| {
        matches!(run.kind, RunKind::Tests | RunKind::AffectedTests)
            && (run.tree == tree && run.folder == folder && run.exit_code.is_some())
            && run.command.iter().take(2).any(|word| pattern!(r"(^|/)mvnw?$").is_match(word))
            && !run.command.iter().any(|word| alters_it.is_match(word))
    };
    let modules = survey
        .projects(&SOURCES, &MANIFESTS)
        .into_keys()
        .filter(|at| upwards(at).any(|at| at == plan.folder));
    let artifacts = modules.map(|module| plan::jvm::maven::artifact(survey.snapshot, module));
    let artifacts: Vec<String> = artifacts.collect::<Option<_>>()?;
    runs.iter().filter(is_alike).find_map(|run| {
        let log =
            std::fs::read_to_string(&run.log).ok().filter(|it| !it.contains("[afterpass: "))?;
        let is_compiled = |artifact: &String| {
            let mark = format!(" @ {artifact} ---");
            let goals = log
                .split("[INFO] --- ")
                .filter(|goal| goal.lines().next().is_some_and(|it| it.ends_with(&mark)));
            let compiles: Vec<&str> = goals
                .filter(|goal| pattern!(r"^\S+:(test-?)?[Cc]ompile ").is_match(goal))
                .collect();
            !compiles.is_empty() && !compiles.iter().any(|goal| goal.contains("Nothing to compile"))
        };
        let has_built = run.exit_code == Some(0)
            || read(&Output { exit_code: 1, stdout: &log, stderr: "" }).is_some();
        (has_built && artifacts.iter().all(is_compiled)).then_some((run, log))
    })
}

fn read(output: &Output) -> Option<Vec<Diagnostic>> {
    let forms = [
        pattern!(
            r"^\[(?<level>ERROR|WARNING)\] (?<file>/.+?\.java):\[(?<line>\d+)(?:,(?<column>\d+))?\] (?<says>.*)"
        ),
        pattern!(r"^(?<file>/.+?\.java):(?<line>\d+): (?<level>error|warning): (?<says>.*)"),
        pattern!(
            r"^\[?(?<level>ERROR|WARNING|[ew])[\]:] (?<file>(?:file:)?/.+?\.kt):(?: \()?(?<line>\d+)(?::|, )(?<column>\d+)\)?:? (?<says>.*)"
        ),
    ];
    let mut found: Vec<Diagnostic> = Vec::new();
    let mut is_in_tests = false;
    for line in output.stdout.lines().chain(output.stderr.lines()) {
        // What the tests print is not the compiler's.
        if let Some(goal) = pattern!(r"^\[INFO\] --- (\S+)").captures(line) {
            is_in_tests = pattern!("surefire|failsafe").is_match(&goal[1]);
        }
        if let Some(report) =
            forms.iter().find_map(|form| form.captures(line)).filter(|_| !is_in_tests)
        {
            found.push(diagnostic(&report));
        } else if let Some(symbol) = pattern!(r"^  symbol: +(.*)").captures(line)
            && let Some(last) = found.last_mut().filter(|it| it.message == "cannot find symbol")
        {
            last.message = format!("cannot find symbol: {}", &symbol[1]);
        }
    }
    // Maven says each error again at the end, in other words.
    let mut seen = std::collections::HashSet::new();
    found.retain(|it| {
        let start = it.message.split(':').next().unwrap_or_default().to_owned();
        seen.insert((it.file.clone(), it.line, it.column, start))
    });
    let has_error = found.iter().any(|it| it.hides == Hides::Project);
    (output.exit_code == 0 || has_error).then_some(found)
}

fn diagnostic(report: &regex::Captures) -> Diagnostic {
    let (file, says) = (&report["file"], &report["says"]);
    let file = if file.starts_with("file:") { of_uri(file) } else { file.to_owned() };
    let lint = pattern!(r"^\[([\w-]+)\] (.*)").captures(says);
    let (code, says) = lint.as_ref().map_or(("", says), |lint| (&lint[1], &lint[2]));
    let is_java = file.ends_with(".java");
    let found = Diagnostic {
        tool: if is_java { "javac" } else { "kotlinc" }.to_owned(),
        columns: if is_java { Columns::TabStops } else { Columns::Utf16 },
        ..Diagnostic::new(&file, place(report), code, says)
    };
    if report["level"].starts_with(['E', 'e']) { found.hiding(Hides::Project) } else { found }
}
