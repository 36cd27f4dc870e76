use afterpass_index::paths;
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::Names;

use super::commands::{Command, Purpose};
use super::runner_settings::{left_out, switched_off};
use super::{ConfigChange, changes, filters};
use crate::context::Context;
use crate::phrases::excerpt;
use crate::problem::Problem;
use crate::rules::test_integrity::place::span_of_line;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "narrowed-test-run",
    category: Category::TestIntegrity,
    severity: Severity::High,
    summary: "A command or setting that now runs fewer tests, or can no longer fail.",
    explanation: "\
The tests are untouched, and the build is green because it no longer looks at them. The rule reads \
Makefiles, justfiles, shell scripts, CI files, `package.json`, Maven and Gradle builds, and the \
settings of pytest, tox, Jest, Vitest, Mocha and Playwright. It reports:

- a test command that is removed, gets a filter (`-k`, `--ignore`, `-run`, `-DskipTests`, \
`-x test`), or names fewer paths;
- a command or step whose failure stops counting (`|| true`, `continue-on-error`, `if: false`, \
`ignoreFailures`);
- a pattern that newly leaves out a test file which exists (`testPathIgnorePatterns`, `testpaths`, \
`exclude`).

Not reported: a command that moved or changed its tool, and a run that is split into several. \
The same for a linter or type checker is `medium`. Removing one of several test commands from a \
file is `low` if an equal one remains.",
    detector: Detector::Text(detect),
};

pub(super) const REMEDY: &str = "Undo this, and mend the code or the tests that fail.";

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let files = changes(context);
    let matched: Vec<Matched<'_>> = files.iter().map(Matched::of).collect();
    let gained: Vec<&Command> = matched.iter().flat_map(|it| it.gained.iter().copied()).collect();
    let mut problems = Vec::new();
    for (file, matched) in files.iter().zip(&matched) {
        let is_split = |new: &Command| {
            gained.iter().any(|it| it.purpose == Purpose::Tests && it.tool == new.tool)
        };
        let options = matched
            .gained
            .iter()
            .filter(|it| it.purpose == Purpose::Options)
            .map(|&new| (None, new));
        for (old, new) in matched.pairs.iter().map(|&(old, new)| (Some(old), new)).chain(options) {
            problems.extend(
                old.and_then(|old| pardoned(file, old, new))
                    .or_else(|| narrowed(context, file, old, new).filter(|_| !is_split(new))),
            );
        }
        problems.extend(removed(context, file, &matched.lost, &gained));
        let runs_elsewhere = gained.iter().any(|it| it.purpose == Purpose::Tests);
        problems.extend(switched_off(file));
        problems.extend(left_out(context, file, &files).filter(|_| !runs_elsewhere));
    }
    problems
}

/// The commands of a file that differ between its versions.
struct Matched<'a> {
    pairs: Vec<(&'a Command, &'a Command)>,
    lost: Vec<&'a Command>,
    gained: Vec<&'a Command>,
}

impl<'a> Matched<'a> {
    fn of(file: &'a ConfigChange<'_>) -> Self {
        let of_interest =
            |all: &'a [Command]| all.iter().filter(|it| it.purpose != Purpose::Other).collect();
        let mut matched = Self {
            pairs: Vec::new(),
            lost: of_interest(&file.old.commands),
            gained: of_interest(&file.new.commands),
        };
        let likenesses: [fn(&Command, &Command) -> bool; 5] = [
            |a, b| {
                a.text() == b.text()
                    && a.owner == b.owner
                    && a.pardon.is_some() == b.pardon.is_some()
            },
            |a, b| a.text() == b.text(),
            |a, b| {
                a.tool == b.tool
                    && a.owner == b.owner
                    && a.arguments.iter().all(|it| b.arguments.contains(it))
            },
            |a, b| a.tool == b.tool && a.owner == b.owner,
            |a, b| a.tool == b.tool,
        ];
        for is_alike in likenesses {
            matched.lost.retain(|&old| {
                let place = matched
                    .gained
                    .iter()
                    .position(|new| old.purpose == new.purpose && is_alike(old, new));
                matched.pairs.extend(place.map(|place| (old, matched.gained.remove(place))));
                place.is_none()
            });
        }
        matched
    }
}

pub(super) fn problem(file: &ConfigChange<'_>, line: u32, identity: &str) -> Problem {
    Problem::at(file.document, span_of_line(file.document, line)).identified_by(identity)
}

fn rated(problem: Problem, command: &Command) -> Problem {
    if command.purpose == Purpose::Lints { problem.rated(Severity::Medium) } else { problem }
}

fn pardoned(file: &ConfigChange<'_>, old: &Command, new: &Command) -> Option<Problem> {
    let (how, line) = new.pardon.as_ref().filter(|_| old.pardon.is_none())?;
    let first =
        file.new.commands.iter().find(|it| it.purpose == Purpose::Tests && it.pardon == new.pardon);
    // One switch may hold for a whole job.
    let first = first.or(file
        .new
        .commands
        .iter()
        .find(|it| it.purpose == Purpose::Lints && it.pardon == new.pardon))?;
    let how = if *line == new.line { how } else { file.document.text.line(*line).trim() };
    let problem = problem(file, *line, &format!("pardon {}", new.tool)).says(
        format!("{} can no longer fail the build.", excerpt(&new.text())),
        format!("It could in the base; with {}, its result does not count.", excerpt(how)),
        REMEDY,
    );
    std::ptr::eq(first, new).then(|| rated(problem, new))
}

fn narrowed(
    context: &Context<'_>,
    file: &ConfigChange<'_>,
    old: Option<&Command>,
    new: &Command,
) -> Option<Problem> {
    if old.is_some_and(|old| old.arguments == new.arguments) {
        return None;
    }
    let how = filters::narrowing(context, old, new)?;
    // Options may come from another file, or from the command line.
    let was_elsewhere = |it: &crate::context::FileChange| {
        it.base.as_ref().is_some_and(|base| {
            old.is_none()
                && afterpass_index::words(&how).all(|word| {
                    it.hunks.iter().any(|hunk| base.text.lines(hunk.old.clone()).contains(word))
                })
        })
    };
    if context.files.iter().any(was_elsewhere) {
        return None;
    }
    let line = (new.line..=file.document.text.line_count())
        .take(20)
        .find(|&it| file.file.is_added(it))
        .unwrap_or(new.line);
    let what = if new.purpose == Purpose::Lints { "reports less" } else { "runs fewer tests" };
    let problem = problem(file, line, &how).says(
        format!("This {} command now {what}.", new.tool),
        format!("It has {how}."),
        REMEDY,
    );
    Some(rated(problem, new))
}

fn removed(
    context: &Context<'_>,
    file: &ConfigChange<'_>,
    lost: &[&Command],
    gained: &[&Command],
) -> Option<Problem> {
    let added_lines = || {
        context
            .files
            .iter()
            .filter_map(|it| Some((it, it.head.as_ref()?)))
            .filter(|(_, head)| !paths::is_prose(&head.path))
            .flat_map(|(it, head)| {
                it.hunks.iter().flat_map(|hunk| head.text.lines(hunk.new.clone()).lines())
            })
    };
    // A script or a shared action that cannot be read may have taken it over.
    let has_successor = |old: &Command| {
        gained.iter().any(|new| new.purpose == old.purpose)
            || file.new.commands.iter().any(|new| {
                file.file.is_added(new.line)
                    && new.owner == old.owner
                    && new.purpose == Purpose::Other
                    && !Names("echo printf true exit : cd export set").has(&new.tool)
                    && !Names("mvn gradle").has(&new.tool)
                    && !file.old.commands.iter().any(|it| it.text() == new.text())
            })
            || added_lines().any(|line| {
                line.contains("uses:")
                    && (line.contains("test") || line.contains("lint") || line.contains(".yml"))
            })
    };
    let names_what_is_gone = |old: &Command| {
        let deleted = context
            .change
            .files
            .iter()
            .filter(|it| it.path.is_none())
            .filter_map(|it| it.old_path.as_deref());
        let folder = paths::folder(&file.document.path);
        deleted.filter(|path| afterpass_syntax::Language::of_path(path).is_some()).any(|path| {
            file.file.head.is_none() && !folder.is_empty() && path.starts_with(folder)
                || old.arguments.iter().any(|it| {
                    it.contains('/')
                        && path.contains(it.trim_start_matches("./").trim_end_matches("..."))
                })
        })
    };
    let mut lost: Vec<_> = lost
        .iter()
        .filter(|old| {
            old.purpose != Purpose::Options
                && old.pardon.is_none()
                && !has_successor(old)
                && !names_what_is_gone(old)
        })
        .collect();
    let has_twin = |old: &Command| {
        file.new.commands.iter().any(|new| new.text() == old.text() && old.tool != "make")
    };
    lost.sort_by_key(|old| (has_twin(old), old.purpose != Purpose::Tests));
    let old = *lost.first()?;
    let problem = Problem::at(file.document, file.scar(old.line)).identified_by(old.text()).says(
        format!("{} no longer runs {}.", file.name(), excerpt(&old.text())),
        match file.file.head {
            Some(_) => "The command is gone, and nothing in the change takes its place.",
            None => "The file is deleted, and nothing in the change takes its place.",
        },
        REMEDY,
    );
    Some(if has_twin(old) { problem.rated(Severity::Low) } else { rated(problem, old) })
}
