//! ruff, mypy, pyright and black.

use std::collections::HashSet;

use afterpass_protocol::Severity;

use super::{Inspection, Job, Output, number, place, string};
use crate::inspections::calls;
use crate::inspections::diagnostic::{Columns, Diagnostic, Hides};
use crate::inspections::survey::{Signs, Survey, Use, is_of, seen_from};
use crate::plan::{SIDE, folders_above, has, inside, text};
use crate::results::pattern;

const EXTENSIONS: &[&str] = &["py", "pyi"];
const PROJECT: &str = "pyproject.toml";

const RUFF: Signs = Signs {
    program: "ruff",
    extensions: EXTENSIONS,
    settings: &[(".ruff.toml", ""), ("ruff.toml", ""), (PROJECT, "[tool.ruff")],
    commands: &["ruff check", "ruff-check"],
};

const RUFF_FORMAT: Signs = Signs {
    settings: &[
        (".ruff.toml", "[format]"),
        ("ruff.toml", "[format]"),
        ("ruff.toml", "format."),
        (PROJECT, "format.quote-style"),
        (PROJECT, "format.indent-style"),
        (PROJECT, "[tool.ruff.format]"),
    ],
    commands: &["ruff format", "ruff-format"],
    ..RUFF
};

const BLACK: Signs = Signs {
    program: "black",
    extensions: EXTENSIONS,
    settings: &[(PROJECT, "[tool.black]")],
    commands: &["black"],
};

const MYPY: Signs = Signs {
    program: "mypy",
    extensions: EXTENSIONS,
    settings: &[
        ("mypy.ini", ""),
        (".mypy.ini", ""),
        (PROJECT, "[tool.mypy]"),
        (PROJECT, "[[tool.mypy."),
        ("setup.cfg", "[mypy"),
    ],
    commands: &["mypy"],
};

const PYRIGHT: Signs = Signs {
    program: "pyright",
    extensions: EXTENSIONS,
    settings: &[("pyrightconfig.json", ""), (PROJECT, "[tool.pyright]")],
    commands: &["pyright"],
};

pub(super) fn ruff(survey: &Survey) -> Vec<Inspection> {
    let each = survey.uses(&RUFF).into_iter().filter_map(|used| {
        let used = survey.for_linter(&RUFF, used);
        let arguments = [
            "check",
            "--no-fix",
            "--no-fix-only",
            "--no-cache",
            "--force-exclude",
            "--output-format=json",
        ];
        let valued = pattern!("^--((extend-)?(select|ignore)|config|line-length|target-version)$");
        let options = calls::options(&used.calls, pattern!("^--preview$"), valued);
        Inspection::of("ruff", &used, &arguments, Job::Print(read_ruff))
            .with(options)
            .on(survey, &used.files)
    });
    each.collect()
}

/// Ruff calls everything an error, so the code decides.
fn read_ruff(output: &Output) -> Option<Vec<Diagnostic>> {
    let report = output.json()?;
    let each = report.as_array()?.iter().map(|it| {
        let at = |key: &str| (number(&it[key]["row"]), number(&it[key]["column"]));
        let code = string(&it["code"]);
        let found = Diagnostic {
            end: Some(at("end_location")),
            help: it["fix"]["message"].as_str().map(str::to_owned),
            ..Diagnostic::new(string(&it["filename"]), at("location"), code, string(&it["message"]))
        };
        match code {
            "" | "invalid-syntax" | "E999" | "E902" => found.hiding(Hides::File),
            _ if pattern!(r"^(F(50|52[1245]|63|7|82)|PLE)\d*$").is_match(code) => {
                found.rated("error")
            }
            _ => found,
        }
    });
    output.accounted_for(each.collect())
}

pub(super) fn ruff_format(survey: &Survey) -> Vec<Inspection> {
    let each = survey.uses(&RUFF_FORMAT).into_iter().filter_map(|used| {
        let used = survey.as_called(used);
        let valued = pattern!("^--(config|line-length|target-version)$");
        let options = calls::options(&used.calls, pattern!("^--preview$"), valued);
        let arguments = ["format", "--no-cache", "--force-exclude"];
        Inspection::of("ruff-format", &used, &arguments, Job::Format(Vec::new()))
            .with(options)
            .on(survey, &used.files)
    });
    each.collect()
}

/// A project that has moved on to ruff's formatter may still hold black's settings.
pub(super) fn black(survey: &Survey) -> Vec<Inspection> {
    let taken: HashSet<String> =
        survey.uses(&RUFF_FORMAT).into_iter().flat_map(|it| it.files).collect();
    let each = survey.uses(&BLACK).into_iter().filter_map(|used| {
        let mut used = survey.as_called(used);
        let excluded = excluded_by_black(survey, used.folder);
        let from_folder = |path: &str| format!("/{}", seen_from(used.folder, path));
        used.files.retain(|it| {
            !taken.contains(it) && !excluded.iter().any(|ex| ex.is_match(&from_folder(it)))
        });
        let flags =
            pattern!("^(-[SC]|--preview|--skip-(string-normalization|magic-trailing-comma))$");
        let options = calls::options(
            &used.calls,
            flags,
            pattern!("^(-[lt]|--(config|line-length|target-version))$"),
        );
        let mut inspection =
            Inspection::of("black", &used, &["--workers=1"], Job::Format(Vec::new()));
        inspection.plan.env.insert("BLACK_CACHE_DIR".to_owned(), format!("{SIDE}/black"));
        inspection.with(options).on(survey, &used.files)
    });
    each.collect()
}

/// Black does not hold these against the files that it is given by name.
fn excluded_by_black(survey: &Survey, folder: &str) -> Vec<regex::Regex> {
    let project: serde_json::Value =
        toml::from_str(&text(survey.snapshot, folder, PROJECT)).unwrap_or_default();
    let keys = ["exclude", "extend-exclude", "extend_exclude"];
    let patterns = keys.iter().filter_map(|key| project["tool"]["black"][key].as_str());
    let compile =
        |it: &str| regex::RegexBuilder::new(it).ignore_whitespace(it.contains('\n')).build().ok();
    patterns.filter(|it| !it.is_empty()).filter_map(compile).collect()
}

pub(super) fn mypy(survey: &Survey) -> Vec<Inspection> {
    let each = survey.uses(&MYPY).into_iter().filter(|it| has_python(survey, it)).map(|used| {
        let cache = format!("--cache-dir={SIDE}/mypy/{}", used.folder);
        let arguments = ["--no-pretty", "--no-color-output", "--show-column-numbers", "--show-error-codes", "--hide-error-context", &cache];
        let flags = pattern!(r"^--(strict|ignore-missing|(dis)?allow-|warn-|check-untyped|explicit-package|namespace-|no-(implicit|strict|warn))[\w-]*$");
        let valued = pattern!("^(-[pm]|--(package|config-file|python-version|exclude|follow-imports))$");
        let options = calls::options(&used.calls, flags, valued);
        let names_modules = options.iter().any(|it| matches!(&**it, "-p" | "-m" | "--package"));
        let targets = if names_modules { Vec::new() } else { mypy_targets(survey, &used) };
        Inspection::of("mypy", &used, &arguments, Job::Print(read_mypy)).with(options).with(targets)
    });
    each.collect()
}

fn has_python(survey: &Survey, used: &Use) -> bool {
    survey.own_files(used.folder).any(|path| is_of(path, EXTENSIONS))
}

/// What its settings name, else what the project's scripts give it, else the whole folder.
fn mypy_targets(survey: &Survey, used: &Use) -> Vec<String> {
    let settings =
        used.settings.as_ref().map(|path| text(survey.snapshot, "", path)).unwrap_or_default();
    let section = pattern!(r"(?ms)^\[(?:tool\.)?mypy\](.*?)(?:^\[|\z)").captures(&settings);
    if section
        .is_some_and(|it| pattern!(r"(?m)^\s*(files|packages|modules)\s*[=:]").is_match(&it[1]))
    {
        return Vec::new();
    }
    let called = used.calls.iter().map(|call| &call.targets);
    if let Some(targets) =
        called.into_iter().find(|it| !it.is_empty() && !it.concat().contains('*'))
    {
        return targets.clone();
    }
    // Mypy gives up at two modules of one name, such as two `conftest.py` outside any package.
    let snapshot = survey.snapshot;
    let files = snapshot.entries().map(|it| it.0).filter(|it| it.ends_with(".py"));
    let mut files: Vec<&str> = files.filter(|path| inside(used.folder, path).is_some()).collect();
    files.sort_by_key(|path| !survey.touched.contains(path));
    let (mut modules, mut targets) = (HashSet::new(), vec![".".to_owned()]);
    for path in files {
        let above =
            folders_above(path).find(|at| !has(snapshot, at, "__init__.py")).unwrap_or_default();
        let module = inside(above, path)
            .unwrap_or(path)
            .trim_end_matches(".py")
            .trim_end_matches("/__init__");
        if !modules.insert(module) {
            targets.push(format!("--exclude=^{}$", regex::escape(&seen_from(used.folder, path))));
        }
    }
    targets
}

fn read_mypy(output: &Output) -> Option<Vec<Diagnostic>> {
    let form = pattern!(
        r"^(?<file>.+?\.pyi?):(?<line>\d+):(?:(?<column>\d+):)?(?:\d+:\d+:)? (?<level>error|warning): (?<says>.*?)(?:  \[(?<code>[\w-]+)\])?$"
    );
    let each = output.stdout.lines().filter_map(|line| form.captures(line)).map(|it| {
        let code = it.name("code").map_or("", |code| code.as_str());
        let found = Diagnostic {
            columns: Columns::Bytes,
            ..Diagnostic::new(&it["file"], place(&it), code, &it["says"])
        };
        let is_style = pattern!(
            "^(no-untyped-|unused-ignore|redundant-|import-untyped|type-arg|var-annotated)"
        );
        match output.exit_code {
            2 => found.hiding(Hides::Project),
            _ if is_style.is_match(code) => found,
            _ => found.rated(&it["level"]),
        }
    });
    output.accounted_for(each.collect()).filter(|_| !output.stderr.contains("INTERNAL ERROR"))
}

pub(super) fn pyright(survey: &Survey) -> Vec<Inspection> {
    let each = survey.uses(&PYRIGHT).into_iter().filter(|it| has_python(survey, it)).map(|used| {
        let mut inspection =
            Inspection::of("pyright", &used, &["--outputjson"], Job::Print(read_pyright));
        // The launcher from PyPI would ask for the latest release, and might fetch one.
        let offline = [("PYRIGHT_PYTHON_IGNORE_WARNINGS", "1"), ("npm_config_offline", "true")];
        inspection.plan.env.extend(offline.map(|(name, value)| (name.into(), value.into())));
        inspection
    });
    each.collect()
}

fn read_pyright(output: &Output) -> Option<Vec<Diagnostic>> {
    // It reports even when it could not read its settings.
    let report = output.json().filter(|_| output.exit_code <= 1)?;
    let each = report["generalDiagnostics"].as_array()?.iter().map(|it| {
        let at = |key: &str| {
            (number(&it["range"][key]["line"]) + 1, number(&it["range"][key]["character"]) + 1)
        };
        let message = string(&it["message"]).lines().next().unwrap_or_default();
        let found = Diagnostic::new(string(&it["file"]), at("start"), string(&it["rule"]), message);
        let found = Diagnostic { end: Some(at("end")), columns: Columns::Utf16, ..found }
            .rated(string(&it["severity"]));
        let is_style =
            pattern!("^report(Un(used|known|necessary)|Missing(Parameter)?Type|Private)")
                .is_match(&found.code);
        Diagnostic {
            severity: found.severity.min(if is_style { Severity::Medium } else { Severity::High }),
            ..found
        }
    });
    output.accounted_for(each.collect())
}
