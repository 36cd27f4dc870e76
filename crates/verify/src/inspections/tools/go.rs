//! `go vet` and gofmt. Every Go module counts as having both.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Inspection, Job, Output, place, string};
use crate::inspections::diagnostic::{Columns, Diagnostic, Hides};
use crate::inspections::survey::{Survey, is_of};
use crate::plan::text;
use crate::results::pattern;

const MANIFEST: &str = "go.mod";

pub(super) fn vets(survey: &Survey) -> Vec<Inspection> {
    let mut modules: BTreeSet<&str> = survey.projects(&["go"], &[MANIFEST]).into_keys().collect();
    let manifest = |folder: &str| text(survey.snapshot, folder, MANIFEST);
    let name = |folder: &&str| {
        Some(pattern!(r"(?m)^module\s+(\S+)").captures(&manifest(folder))?[1].to_owned())
    };
    let names: Vec<String> = modules.iter().filter_map(name).collect();
    if !names.is_empty() {
        let all = survey.own_files("").filter(|path| is_of(path, &[MANIFEST]));
        let all = all.map(|path| path.trim_end_matches(MANIFEST).trim_end_matches('/'));
        modules.extend(all.filter(|at| {
            manifest(at).split_whitespace().any(|it| names.iter().any(|name| name == it))
        }));
    }
    let each = modules.into_iter().map(|folder| {
        // Vet names only the first error of a package that does not compile.
        let compile = ["go", "list", "-export", "-test", "./..."].map(String::from).into();
        let job = Job::PrintOrElse(read, compile);
        Inspection::new("go-vet", folder, MANIFEST, &["go", "vet", "-json", "./..."], job)
    });
    each.collect()
}

/// Which stream has the JSON depends on Go's version.
fn read(output: &Output) -> Option<Vec<Diagnostic>> {
    let at = |found: &regex::Captures, code: &str, message: &str| Diagnostic {
        columns: Columns::Bytes,
        ..Diagnostic::new(&found["file"], place(found), code, message)
    };
    let position = pattern!(
        r"^(?:vet: )?(?<file>[^\t#].*?\.go):(?<line>\d+)(?::(?<column>\d+))?(?:: (?<says>.+))?$"
    );
    let mut found = Vec::new();
    for stream in [output.stdout, output.stderr] {
        for report in pattern!(r"(?ms)^\{$.*?^\}").find_iter(stream) {
            let packages: serde_json::Map<String, Value> =
                serde_json::from_str(report.as_str()).ok()?;
            for (analyzer, reports) in packages.values().filter_map(Value::as_object).flatten() {
                // In place of a list stands the error of an analyzer that failed.
                for report in reports.as_array()? {
                    let start = position.captures(string(&report["posn"]));
                    let end = position.captures(string(&report["end"])).as_ref().map(place);
                    let placed =
                        start.map(|start| at(&start, analyzer, string(&report["message"])));
                    found.extend(placed.map(|placed| Diagnostic { end, ..placed }));
                }
            }
        }
    }
    let errors = output.stderr.lines().filter_map(|line| position.captures(line));
    let errors =
        errors.filter_map(|it| Some(at(&it, "", it.name("says")?.as_str()).hiding(Hides::Project)));
    let mut errors = output.accounted_for(errors.collect())?;
    errors.retain(|error| error.message != "too many errors");
    Some([errors, found].concat())
}

pub(super) fn gofmt(survey: &Survey) -> Vec<Inspection> {
    let each =
        survey.projects(&["go"], &[MANIFEST]).into_iter().filter_map(|(folder, mut files)| {
            files.retain(|path| is_of(path, &["go"]));
            let job = Job::Format(Vec::new());
            Inspection::new("gofmt", folder, MANIFEST, &["gofmt", "-l", "-w"], job)
                .on(survey, &files)
        });
    each.collect()
}
