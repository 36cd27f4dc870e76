use afterpass_index::{Document, paths};
use afterpass_protocol::{Category, Severity};
use afterpass_syntax::{Family, Names, Span};
use afterpass_workspace::CONFIG_FILE;
use rustc_hash::FxHashMap;

use super::{ConfigChange, Setting, changes};
use crate::context::{Context, FileChange};
use crate::novelty::take;
use crate::phrases::excerpt;
use crate::problem::Problem;
use crate::rules::test_integrity::place::span_of_line;
use crate::rules::{Detector, Rule};

pub static RULE: Rule = Rule {
    name: "blanket-suppression",
    category: Category::TestIntegrity,
    severity: Severity::Medium,
    summary: "A new lint or type suppression that names no rule, or holds for a whole file.",
    explanation: "\
It hides today's warning, and every later one in the same place. Reported are suppressions that \
name no rule (`# noqa`, `# type: ignore`, `@ts-ignore`, `//nolint`, `@SuppressWarnings(\"all\")`), \
those for a whole file (`@ts-nocheck`, `/* eslint-disable */`, `#![allow(warnings)]`), and \
settings that turn a checker or its strict mode off. Switching everything off for a whole file or \
project is `high`.

It is `low` if the suppression holds for one line and gives a reason, stands in a test, or is the \
custom in its file or folder; and if it names its rules for a file that is new or a test. One \
that names its rule for one line or declaration is not reported.",
    detector: Detector::Text(detect),
};

/// How a comment starts, without spaces; the sign before its rules; whether it is file-wide.
const DIRECTIVES: &[(&str, &str, bool)] = &[
    ("mypy:ignore-errors", "\0", true),
    ("mypy:disable-error-code", "=", true),
    ("flake8:noqa", ":", true),
    ("ruff:noqa", ":", true),
    ("pylint:skip-file", "\0", true),
    ("pylint:disable", "=", false),
    ("type:ignore", "[", false),
    ("pyright:ignore", "[", false),
    ("noqa", ":", false),
    ("@ts-nocheck", "\0", true),
    ("@ts-ignore", "\0", false),
    ("eslint-disable-next-line", "", false),
    ("eslint-disable-line", "", false),
    ("eslint-disable", "", true),
    ("biome-ignore-all", "", true),
    ("deno-lint-ignore-file", "", true),
    ("nolint", ":", false),
    ("lint:file-ignore", "", true),
    ("checkstyle:off", ":", true),
];
const MOST_NEIGHBOURS: usize = 20;
/// So many suppressions without a rule in one folder.
const A_CUSTOM: usize = 5;
const EVERYTHING: Names = Names("all ALL warnings clippy::all unused");
const STRICTNESS: Names = Names(
    "strict noimplicitany strictnullchecks checkjs disallowuntypeddefs checkuntypeddefs \
     allwarningsaserrors warningsaserrors abortonerror failonviolation failonwarning",
);
const BLINDNESS: Names =
    Names("ignoreerrors nocheck ignorebuilderrors ignoreduringbuilds suppresswarnings");
const LINTERS: Names = Names("*lint* ruff flake8 mypy* pyright* checkstyle detekt spotbugs pmd");

struct Suppression {
    span: Span,
    /// The directive and its rules.
    form: String,
    is_file_wide: bool,
    names_rules: bool,
    gives_reason: bool,
}

fn detect(context: &Context<'_>) -> Vec<Problem> {
    let mut removed: FxHashMap<String, usize> = FxHashMap::default();
    for file in &context.files {
        let Some(base) = &file.base else { continue };
        let is_removed = |line| file.is_removed(line);
        suppressions(base, &is_removed)
            .into_iter()
            .for_each(|it| *removed.entry(it.form).or_default() += 1);
    }
    let mut problems = Vec::new();
    for (file, head) in context.sources().filter(|(_, head)| !paths::is_example(&head.path)) {
        let mut added = suppressions(head, &|line| file.is_added(line));
        added.retain(|it| !take(&mut removed, &it.form));
        added.sort_by(|a, b| a.form.cmp(&b.form));
        problems.extend(
            added.chunk_by(|a, b| a.form == b.form).filter_map(|same| in_code(context, file, same)),
        );
    }
    problems.extend(changes(context).iter().flat_map(in_settings));
    problems
}

fn in_code(context: &Context<'_>, file: &FileChange, same: &[Suppression]) -> Option<Problem> {
    let (head, first) =
        (file.head.as_ref()?, same.iter().find(|it| !it.gives_reason).unwrap_or(&same[0]));
    let is_usual = || is_customary(context, head, first);
    let severity = match (first.is_file_wide, first.names_rules) {
        (true, false) => Severity::High,
        (true, true) if file.base.is_none() || head.is_test => Severity::Low,
        (false, _) if first.gives_reason || head.is_test_code(first.span) || is_usual() => {
            Severity::Low
        }
        _ => Severity::Medium,
    };
    let claim = match (first.is_file_wide, first.names_rules) {
        (true, false) => "This switches a checker off for the whole file.",
        (true, true) => "This switches a check off for the whole file.",
        (false, _) => "This suppression names no rule, so it hides every warning here.",
    };
    let evidence = format!(
        "{} is new, and also hides problems that come later.",
        excerpt(head.slice(first.span))
    );
    let problem = Problem::at(head, first.span).identified_by(&first.form).rated(severity).says(
        claim,
        evidence,
        "Mend what the checker reports, or name the one rule on the one line.",
    );
    let others = same.iter().filter(|it| it.span != first.span).take(5);
    Some(others.fold(problem, |problem, it| problem.see(head, it.span, "the same again")))
}

/// Whether the file had the same suppression in the base, or its folder had many of any form.
fn is_customary(context: &Context<'_>, head: &Document, suppression: &Suppression) -> bool {
    let count = |path: &str, endings: &[&str]| {
        let content = context.change.base.read(path).unwrap_or_default();
        let is_suppressed = |line: &&str| endings.iter().any(|it| line.trim_end().ends_with(it));
        String::from_utf8_lossy(&content).lines().filter(is_suppressed).count()
    };
    let line_wide = DIRECTIVES.iter().filter(|it| !it.2).map(|it| it.0.replace(':', ": "));
    let line_wide: Vec<String> = line_wide.collect();
    let line_wide: Vec<&str> = line_wide.iter().map(String::as_str).collect();
    let folder = paths::folder(&head.path);
    let neighbours =
        context.index.files_under(folder).iter().filter(|it| paths::folder(it.path) == folder);
    count(&head.path, &[head.slice(suppression.span)]) > 0
        || neighbours.take(MOST_NEIGHBOURS).map(|it| count(it.path, &line_wide)).sum::<usize>()
            >= A_CUSTOM
}

fn suppressions(document: &Document, is_wanted: &dyn Fn(u32) -> bool) -> Vec<Suppression> {
    let facts = &document.facts;
    let comments = facts.comments.iter().filter(|it| is_wanted(document.line_of(it.span)));
    let mut found: Vec<_> = comments.filter_map(|it| in_comment(document, it.span)).collect();
    if document.language.is_some_and(|it| matches!(it.family, Family::Rust | Family::Jvm)) {
        let lines = (1..=document.text.line_count()).filter(|&line| {
            document.text.line(line).trim_start().starts_with(['#', '@']) && is_wanted(line)
        });
        found
            .extend(lines.filter_map(|line| in_annotation(document, span_of_line(document, line))));
    }
    found.retain(|it| it.is_file_wide || !it.names_rules);
    found
}

fn in_comment(document: &Document, span: Span) -> Option<Suppression> {
    let text = document
        .slice(span)
        .trim_start_matches(['/', '*', '#', ' ', '\t'])
        .trim_end_matches(['*', '/']);
    let (directive, reason) =
        [" -- ", "//", " #", " - "].iter().find_map(|it| text.split_once(it)).unwrap_or((text, ""));
    let packed = directive.to_lowercase().split_whitespace().collect::<String>();
    let &(start, sign, is_file_wide) = DIRECTIVES.iter().find(|(start, ..)| {
        packed.starts_with(start) && !directive.starts_with(char::is_uppercase)
            || packed == *start
            || packed.starts_with(&format!("{start}:"))
    })?;
    let rest = &packed[start.len()..];
    let rules = rest.strip_prefix(sign).unwrap_or_default();
    // Above all code, these hold for all of it.
    let first_code = document
        .facts
        .tokens
        .first()
        .map(|it| it.span)
        .into_iter()
        .chain(document.facts.imports.first().map(|it| it.statement.span))
        .min();
    let is_on_top = first_code.is_none_or(|first| span.end <= first.start)
        && matches!(start, "type:ignore" | "pylint:disable" | "nolint");
    let is_ended = start == "eslint-disable"
        && document.text.as_str()[span.end as usize..].contains("eslint-enable");
    Some(Suppression {
        span,
        form: format!("{start} {rules}"),
        is_file_wide: is_file_wide && !is_ended || is_on_top,
        names_rules: !rules.is_empty() && !EVERYTHING.has(rules),
        gives_reason: !reason.trim().is_empty() || rules.is_empty() && rest.len() > 3,
    })
}

fn in_annotation(document: &Document, span: Span) -> Option<Suppression> {
    let (name, rest) = document.slice(span).split_once('(')?;
    let is_code =
        document.facts.tokens_in(span).first().is_some_and(|it| it.span.start == span.start);
    if !is_code || !Names("#[allow #![allow @SuppressWarnings @Suppress @file:Suppress").has(name) {
        return None;
    }
    let rules: Vec<&str> = rest
        .split(')')
        .next()?
        .split(',')
        .map(|it| it.trim_matches([' ', '"', '{', '}']))
        .collect();
    let is_file_wide = name.starts_with("#!") || name.starts_with("@file");
    Some(Suppression {
        span,
        form: format!("{name} {}", rules.join(",")),
        is_file_wide,
        // `unused` is a group in Rust, but on one item it is as good as a rule.
        names_rules: !rules
            .iter()
            .any(|it| EVERYTHING.has(it) && (*it != "unused" || name.starts_with("#!"))),
        gives_reason: rest.contains("reason") || rest.contains("//"),
    })
}

fn in_settings(file: &ConfigChange<'_>) -> Vec<Problem> {
    // The report lists what our own settings loosen.
    if file.name() == CONFIG_FILE {
        return Vec::new();
    }
    let was = |new: &Setting, holds: fn(&Setting) -> bool| {
        file.old.settings.iter().any(|old| old.path == new.path && holds(old))
    };
    let severity = |it: &Setting| {
        let (key, value) = (it.key(), it.value.to_lowercase());
        let is_of_linter = it.is_under(LINTERS)
            || LINTERS.has(paths::stem(file.name()).trim_start_matches('.'))
            || file.name().contains("lint")
            || file.name().contains("golangci");
        let is_ignored = it
            .is_under(Names("ignore extendignore perfileignores disable disableerrorcode"))
            && is_of_linter;
        let is_silenced =
            matches!(value.as_str(), "off" | "allow" | "0") && it.is_under(Names("rules lints"));
        if BLINDNESS.has(key)
            && it.is_on()
            && !it.is_under(Names("coverage report testenv tasks"))
            && file.name() != ".coveragerc"
            || key == "typecheckingmode" && value == "off"
            || key == "ignorefailures" && is_of_linter && it.is_on()
            || key == "issuesexitcode" && it.is_off()
            || is_ignored && value == "all"
            || is_silenced && EVERYTHING.has(key)
            || matches!(value.as_str(), "-xlint:none" | "-nowarn" | "-awarnings")
            || STRICTNESS.has(key) && it.is_off() && was(it, Setting::is_on)
        {
            Some(Severity::High)
        } else if STRICTNESS.has(key) && it.is_off() || is_silenced && was(it, |_| true) {
            Some(Severity::Medium)
        } else {
            (is_ignored || is_silenced).then_some(Severity::Low)
        }
    };
    let remedy = "Undo this, and mend what the checker reports.";
    let worst = file
        .added()
        .filter(|_| file.file.base.is_some())
        .filter_map(|it| Some((severity(it)?, it)))
        .min_by_key(|(severity, _)| std::cmp::Reverse(*severity));
    let switched = worst.map(|(severity, it)| {
        Problem::at(file.document, span_of_line(file.document, it.line))
            .identified_by(format!("{} {}", it.key(), it.value))
            .rated(severity)
            .says(
                "This setting switches a check off for all the code that it covers.",
                format!("{} is new.", excerpt(file.document.text.line(it.line))),
                remedy,
            )
    });
    // A base configuration, or another file, may say it now.
    let has_moved = file.added().any(|it| it.key() == "extends") || file.file.head.is_none();
    let is_dropped = |old: &&Setting| {
        old.key() == "strict"
            && old.is_on()
            && old.is_under(Names("compileroptions mypy"))
            && !has_moved
            && !file.new.settings.iter().any(|it| matches!(it.key(), "strict" | "extends"))
    };
    let dropped = file
        .old
        .settings
        .iter()
        .find(is_dropped)
        .filter(|_| file.new.settings.iter().any(|it| it.is_under(Names("compileroptions mypy"))))
        .map(|old| {
            Problem::at(file.document, file.scar(old.line))
                .identified_by("strict")
                .rated(Severity::High)
                .says(
                    "The type checker's strict mode is removed.",
                    "It was on in the base.",
                    remedy,
                )
        });
    switched.into_iter().chain(dropped).collect()
}
