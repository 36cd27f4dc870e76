//! Node's own counters, which need no package: for `node --test`, Mocha and any other script.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::Deserialize;

use super::{Bench, Gauge, Reading, Setting, WRITE_A_REPORT, files_in, node};
use crate::coverage::formats::{Format, Listed, Report};
use crate::coverage::lines::{Line, Lines};
use crate::coverage::sources::has_substance;
use crate::coverage::tally::Tally;
use crate::coverage::written::read_file;
use crate::plan::text;
use crate::results::pattern;

const NO_SOURCE_MAPS: &str = "have the compiler write source maps";

#[derive(Deserialize)]
struct Dump {
    result: Vec<Script>,
}

#[derive(Deserialize)]
struct Script {
    url: String,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    ranges: Vec<Range>,
}

/// In UTF-16 code units.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Range {
    start_offset: usize,
    end_offset: usize,
    count: u64,
}

pub(super) fn switch_on(setting: &mut Setting, files: Vec<String>) -> Gauge {
    let dumps = setting.bench().data().join("v8");
    setting.environment.set("NODE_V8_COVERAGE", &dumps);
    let scripts = text(setting.site.snapshot, &setting.plan.folder, "package.json");
    let [c8, nyc] = [".bin/c8", ".bin/nyc"].map(|name| node::installed(setting, name));
    let nyc_data = setting.bench().folder().join(".nyc_output");
    let nyc = nyc.filter(|_| {
        scripts.contains("nyc") || setting.command.iter().any(|it| it.ends_with("nyc"))
    });
    if nyc.is_some() {
        let _ = fs::remove_dir_all(&nyc_data);
    }
    Gauge::new(setting.own(&files), move |bench, tally| {
        let nyc = nyc.filter(|_| nyc_data.is_dir());
        if nyc.is_none() && read(bench, &dumps, &files, tally)? {
            return Ok(());
        }
        // What ran was compiled from the sources, and only source maps lead back to them.
        let reporter = nyc.or(c8).ok_or("add `c8` to the project's devDependencies")?;
        let data = bench.data();
        let mut command = vec![reporter.display().to_string(), "report".to_owned()];
        command.extend(["--reporter=lcovonly", "--check-coverage=false"].map(String::from));
        command.push(format!("--report-dir={}", data.display()));
        if reporter.ends_with("c8") {
            command.push(format!("--temp-directory={}", dumps.display()));
        }
        let mut environment = bench.environment.clone();
        environment.set("NODE_V8_COVERAGE", "");
        Bench { environment: &environment, ..*bench }.ask(&command)?;
        let mut report = read_file(&data.join("lcov.info")).map_err(|_| NO_SOURCE_MAPS)?;
        // c8 counts a compiler's own additions as branches of the first line.
        let lines = report.files.iter_mut().flat_map(|file| file.lines.0.values_mut());
        lines.filter(|_| reporter.ends_with("c8")).for_each(|line| line.branches.clear());
        let knows_sources = !tally.add(report, &bench.plan.folder).is_empty();
        if knows_sources { Ok(()) } else { Err(NO_SOURCE_MAPS.to_owned()) }
    })
}

/// Whether the sources ran as they are written. If not, the counts do not fit them.
fn read(bench: &Bench, dumps: &Path, changed: &[String], tally: &mut Tally) -> Reading<bool> {
    let site = bench.site;
    let (mut files, mut seen, mut is_compiled) = (Vec::new(), BTreeSet::new(), false);
    for dump in files_in(dumps, "json") {
        let dump = fs::read(dump).ok().and_then(|it| serde_json::from_slice::<Dump>(&it).ok());
        for script in dump.into_iter().flat_map(|dump| dump.result) {
            // These run code in contexts and workers of their own, which leave no counts.
            if pattern!(r"/node_modules/(jest|vitest)/").is_match(&script.url) {
                return Err(WRITE_A_REPORT.to_owned());
            }
            let path = url::Url::parse(&script.url).ok().and_then(|url| url.to_file_path().ok());
            let Some(path) = path.filter(|_| !script.url.contains("/node_modules/")) else {
                continue;
            };
            let roots = [site.root].into_iter().chain(site.origin);
            let Some(inner) =
                roots.filter_map(|root| path.strip_prefix(root).ok()?.to_str()).next()
            else {
                continue;
            };
            let is_changed = changed.iter().any(|file| file == inner);
            if !seen.insert(path.clone()) && !is_changed {
                continue;
            }
            let source =
                fs::read_to_string(&path).ok().filter(|_| site.snapshot.get(inner).is_some());
            match source.and_then(|source| lines(&source, &script)) {
                Some(lines) => {
                    files.push(Listed { name: path.display().to_string(), group: None, lines })
                }
                None => is_compiled = true,
            }
        }
    }
    if seen.is_empty() {
        return Err(WRITE_A_REPORT.to_owned());
    }
    tally.add(Report { format: Format::Lcov, sources: Vec::new(), files }, &bench.plan.folder);
    Ok(!is_compiled || changed.iter().all(|file| tally.lists(file)))
}

/// A line ran if any of its code did. `None` if another text than `source` ran.
fn lines(source: &str, script: &Script) -> Option<Lines> {
    let mut ranges: Vec<&Range> = script.functions.iter().flat_map(|it| &it.ranges).collect();
    let length = ranges.iter().map(|range| range.end_offset).max()?;
    // Only one of Node's two loaders drops a byte order mark. Stripping types adds a last line.
    let texts = [source, source.trim_start_matches('\u{feff}')];
    let stripped = format!("\n\n//# sourceURL={}", script.url).len();
    let source = texts.into_iter().find(|text| {
        let own = text.encode_utf16().count();
        length == own || length == own + stripped
    })?;
    ranges.sort_by_key(|range| (range.start_offset, usize::MAX - range.end_offset));
    let mut ran = vec![false; length];
    for range in ranges {
        ran.get_mut(range.start_offset..range.end_offset)?.fill(range.count > 0);
    }
    let (mut lines, mut offset) = (Lines::default(), 0);
    for (line, number) in source.split_inclusive('\n').zip(1..) {
        let units: Vec<u16> = line.encode_utf16().collect();
        let is_word = |unit: u16| char::from_u32(unit.into()).is_some_and(char::is_alphanumeric);
        if has_substance(line) {
            let any = units.iter().zip(&ran[offset..]).any(|(unit, ran)| *ran && is_word(*unit));
            lines.add(number, Line::counted(any, 0, 0));
        }
        offset += units.len();
    }
    Some(lines)
}
