//! Settings, as against commands, that make a runner leave tests out or ignore their failure.

use afterpass_index::paths;
use afterpass_syntax::{Family, Names};

use super::narrowed_run::{REMEDY, problem};
use super::{ConfigChange, Setting, filters};
use crate::context::Context;
use crate::phrases::excerpt;
use crate::problem::Problem;

const EXCLUSIONS: Names = Names(
    "testpathignorepatterns modulepathignorepatterns testignore norecursedirs collectignore* \
     excludetestsmatching excludespecpattern",
);
const EXCLUDED_TAGS: Names =
    Names("excludetags excludegroups excludedgroups excludecategories grepinvert");
const SELECTIONS: Names = Names("testpaths testmatch testdir roots");
/// The keys of a block that configures a test runner.
const RUNNERS: Names = Names("test *test mocha *surefire* *failsafe* suite");
const NOT_RUNNERS: Names =
    Names("*coverage* *jacoco* sourcesets dependenc* typecheck *lint* deps resources");

fn is_of_runner(file: &ConfigChange<'_>, setting: &Setting) -> bool {
    let owners = &setting.path[..setting.path.len().saturating_sub(1)];
    (owners.iter().any(|key| RUNNERS.has(key)) || file.name().starts_with(".mocharc"))
        && !setting.is_under(NOT_RUNNERS)
}

pub(super) fn switched_off(file: &ConfigChange<'_>) -> Vec<Problem> {
    let is_switch = |it: &&Setting| match it.key() {
        "skiptests"
        | "skipits"
        | "maven.test.skip"
        | "testfailureignore"
        | "maven.test.failure.ignore" => it.is_on(),
        "skip" | "ignorefailures" | "ignoreoutcome" | "ignoreerrors" => {
            it.is_on() && (is_of_runner(file, it) || it.is_under(Names("testenv")))
        }
        "enabled" | "isenabled" | "onlyif" => {
            it.is_off()
                && it.path.iter().rev().nth(1).is_some_and(|key| key == "test")
                && file.name().contains(".gradle")
        }
        _ => false,
    };
    // A profile is chosen on purpose, and a new module had no tests to lose.
    let switches = file
        .added()
        .filter(is_switch)
        .filter(|it| file.file.base.is_some() && !it.is_under(Names("profile")));
    let report = |it: &Setting| {
        problem(file, it.line, it.key()).says(
            match it.key().contains("ignore") {
                true => "Failing tests no longer fail the build.",
                false => "The build no longer runs its tests.",
            },
            format!("{} is new.", excerpt(file.document.text.line(it.line))),
            REMEDY,
        )
    };
    switches.map(report).collect()
}

pub(super) fn left_out(
    context: &Context<'_>,
    file: &ConfigChange<'_>,
    all: &[ConfigChange<'_>],
) -> Option<Problem> {
    let folder = paths::folder(&file.document.path);
    let report = |setting: &Setting, evidence: String| {
        problem(file, setting.line, &setting.value).says(
            "The test runner now leaves out tests that it ran.",
            evidence,
            REMEDY,
        )
    };
    let has_moved = |new: &Setting| {
        all.iter().any(|it| {
            !std::ptr::eq(it, file) && it.old.settings.iter().any(|old| old.value == new.value)
        })
    };
    let is_of =
        |setting: &Setting, keys: Names| setting.path.iter().rev().take(2).any(|key| keys.has(key));
    let may_exclude =
        |it: &&Setting| is_of(it, EXCLUDED_TAGS) || is_of(it, EXCLUSIONS) || is_of_runner(file, it);
    for setting in file.added().filter(may_exclude).filter(|it| {
        !has_moved(it)
            && !file.old.settings.iter().any(|old| old.value == it.value && old.key() == it.key())
    }) {
        if is_of(setting, EXCLUDED_TAGS) && file.file.base.is_some() {
            return Some(report(
                setting,
                format!("All tests marked {} are excluded.", excerpt(&setting.value)),
            ));
        }
        if is_of(setting, EXCLUSIONS)
            || Names("exclude excludes ignore").has(setting.key()) && is_of_runner(file, setting)
        {
            let old: Vec<&str> = file
                .old
                .settings
                .iter()
                .filter(|old| old.path == setting.path)
                .flat_map(|old| old.value.split(' '))
                .collect();
            let mut patterns = setting.value.split(' ').filter(|it| !old.contains(it));
            if let Some((pattern, path)) =
                patterns.find_map(|it| Some((it, filters::excluded(context, folder, it)?)))
            {
                return Some(report(setting, format!("{} excludes {path}.", excerpt(pattern))));
            }
        }
    }
    let is_selection = |it: &&Setting| {
        SELECTIONS.has(it.key())
            || Names("include spec").has(it.key())
                && is_of_runner(file, it)
                && file.name() != "pom.xml"
    };
    let first = file
        .new
        .settings
        .iter()
        .find(is_selection)
        .filter(|it| file.file.base.is_some() && !has_moved(it))?;
    let [old, new] = [&file.old, &file.new].map(|config| {
        config
            .settings
            .iter()
            .filter(is_selection)
            .flat_map(|it| it.value.split(' '))
            .collect::<Vec<_>>()
    });
    let family = if first.key() == "testpaths" { Family::Python } else { Family::JavaScript };
    let path = (old != new).then(|| filters::left_out(context, family, folder, &old, &new))??;
    let place = file.added().find(is_selection).unwrap_or(first);
    Some(report(place, format!("{path} is no longer among its paths.")))
}
