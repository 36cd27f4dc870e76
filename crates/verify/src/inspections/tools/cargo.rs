//! `cargo check`, clippy and rustfmt.

use std::collections::{BTreeMap, BTreeSet};

use afterpass_protocol::Severity;
use serde_json::Value;

use super::{Inspection, Job, Output, number, string};
use crate::inspections::calls;
use crate::inspections::diagnostic::{Diagnostic, Hides};
use crate::inspections::survey::{Signs, Survey};
use crate::plan::{self, Runner, folders_above, has, text, upwards};
use crate::results::pattern;

const MANIFEST: &str = "Cargo.toml";

const CLIPPY: Signs = Signs {
    program: "cargo",
    extensions: &["rs"],
    settings: &[
        ("clippy.toml", ""),
        (".clippy.toml", ""),
        (MANIFEST, "[lints.clippy"),
        (MANIFEST, "[workspace.lints.clippy"),
    ],
    commands: &["cargo clippy", "clippy"],
};

const RUSTFMT: Signs = Signs {
    program: "rustfmt",
    extensions: &["rs"],
    settings: &[("rustfmt.toml", ""), (".rustfmt.toml", "")],
    commands: &["cargo fmt", "rustfmt", "cargo-fmt"],
};

/// Clippy reports all that `cargo check` does, so only one of them runs.
pub(super) fn checks(survey: &Survey) -> Vec<Inspection> {
    let snapshot = survey.snapshot;
    let mut workspaces: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let kinds = ["rs", "Cargo.lock", "clippy.toml", ".clippy.toml"];
    for package in survey.projects(&kinds, &[MANIFEST]).into_keys() {
        workspaces.entry(plan::cargo::plan(snapshot, package).folder).or_default().push(package);
    }
    let each = workspaces.iter().map(|(root, packages)| {
        let calls =
            upwards(root).map(|at| survey.calls(at, CLIPPY.commands)).find(|it| !it.is_empty());
        let sets_lints = |package: &&str| {
            let sign = pattern!(r"(?m)^#!\[(warn|deny|forbid)\([^\]]*clippy::");
            upwards(package).any(|at| survey.settings(&CLIPPY, at).is_some())
                || ["src/lib.rs", "src/main.rs"]
                    .iter()
                    .any(|it| sign.is_match(&text(snapshot, package, it)))
        };
        let has_clippy =
            !survey.skips("clippy") && (calls.is_some() || packages.iter().any(sets_lints));
        let (tool, verb) = if has_clippy { ("clippy", "clippy") } else { ("cargo-check", "check") };
        let command = [
            "cargo",
            verb,
            "--workspace",
            "--all-targets",
            "--keep-going",
            "--message-format=json",
        ];
        let mut inspection = Inspection::new(tool, root, MANIFEST, &command, Job::Print(read));
        inspection.plan.runner = Runner::Cargo;

        let calls = calls.filter(|_| has_clippy).unwrap_or_default();
        let features =
            calls::options(&calls, pattern!("^--all-features$"), pattern!("^--features$"));
        // A denied lint would keep the crates that depend on its own from being checked.
        let levels = calls::options(
            &calls,
            pattern!(r"^-[ADW]\S"),
            pattern!("^(-[ADW]|--(allow|deny|warn))$"),
        );
        let levels =
            levels.iter().map(|word| pattern!("^(-D|--deny$)").replace(word, "-W").into_owned());
        let levels: Vec<String> = levels.collect();
        inspection.with(features).with((!levels.is_empty()).then(|| "--".to_owned())).with(levels)
    });
    each.collect()
}

fn read(output: &Output) -> Option<Vec<Diagnostic>> {
    let is_wanted =
        |line: &&str| pattern!(r#"^\{"reason":"(compiler-message|build-finished)"#).is_match(line);
    let events = output.stdout.lines().filter(is_wanted).map(serde_json::from_str);
    let events: Vec<Value> = events.collect::<Result<_, _>>().ok()?;
    events.iter().find(|event| event["reason"] == "build-finished")?;
    let messages = || events.iter().map(|event| &event["message"]);
    // Only a lint's first report says where its level comes from.
    let notes = messages().flat_map(|it| it["children"].as_array()).flatten();
    let by_default = pattern!(r"`#\[deny\(([\w:]+)\)\]`.* on by default");
    let serious: BTreeSet<&str> = notes
        .filter_map(|it| Some(by_default.captures(string(&it["message"]))?.get(1)?.as_str()))
        .collect();
    let found: Vec<_> = messages().filter_map(|message| diagnostic(message, &serious)).collect();
    // A build script can fail after another crate's warnings.
    let has_error = found.iter().any(|it| it.hides == Hides::Project);
    (output.exit_code == 0 || has_error).then_some(found)
}

fn diagnostic(message: &Value, serious: &BTreeSet<&str>) -> Option<Diagnostic> {
    let mut span = message["spans"].as_array()?.iter().find(|span| span["is_primary"] == true)?;
    // From inside another crate's macro, to where it is used.
    while string(&span["file_name"]).starts_with(['/', '<']) && span["expansion"].is_object() {
        span = &span["expansion"]["span"];
    }
    let (code, level) = (string(&message["code"]["code"]), string(&message["level"]));
    let start = (number(&span["line_start"]), number(&span["column_start"]));
    let label = span["label"].as_str().map(|label| format!(": {label}")).unwrap_or_default();
    let words = format!("{}{label}", string(&message["message"]));
    let mut advice = message["children"].as_array()?.iter().filter(|it| it["level"] == "help");
    let help =
        advice.find(|it| !pattern!("^(for further|to override)").is_match(string(&it["message"])));
    let help = help.map(|help| match help["spans"][0]["suggested_replacement"].as_str() {
        Some(code) if !code.is_empty() && !code.contains('\n') => {
            format!("{}: `{code}`", string(&help["message"]))
        }
        _ => string(&help["message"]).to_owned(),
    });
    let found = Diagnostic {
        end: Some((number(&span["line_end"]), number(&span["column_end"]))),
        help,
        ..Diagnostic::new(string(&span["file_name"]), start, code, &words)
    };
    if !level.starts_with("error") {
        return Some(found.rated(level));
    }
    let is_style = !pattern!(r"^(E\d+)?$").is_match(code) && !serious.contains(code);
    let severity = if is_style { Severity::Medium } else { Severity::High };
    Some(Diagnostic { severity, ..found.hiding(Hides::Project) })
}

pub(super) fn rustfmt(survey: &Survey) -> Vec<Inspection> {
    let mut inspections = Vec::new();
    for used in survey.uses(&RUSTFMT) {
        let mut editions: BTreeMap<String, Vec<&String>> = BTreeMap::new();
        used.files
            .iter()
            .for_each(|path| editions.entry(edition(survey, path)).or_default().push(path));
        inspections.extend(editions.iter().filter_map(|(edition, files)| {
            let arguments = ["--edition", edition, "--emit", "files"];
            let arguments = if edition.is_empty() { &arguments[2..] } else { &arguments };
            Inspection::of("rustfmt", &used, arguments, Job::Format(Vec::new())).on(survey, files)
        }));
    }
    inspections
}

/// As `cargo fmt` would pass it: the package's own, or else its workspace's.
fn edition(survey: &Survey, path: &str) -> String {
    let manifests = folders_above(path).filter(|folder| has(survey.snapshot, folder, MANIFEST));
    let mut manifests = manifests
        .filter_map(|at| toml::from_str::<Value>(&text(survey.snapshot, at, MANIFEST)).ok())
        .peekable();
    let own =
        manifests.peek().map(|manifest| manifest["package"]["edition"].clone()).unwrap_or_default();
    let shared =
        || manifests.map(|it| it["workspace"]["package"]["edition"].clone()).find(Value::is_string);
    string(&if own.is_object() { shared().unwrap_or_default() } else { own }).to_owned()
}
