//! rustc's own instrumentation, read by the LLVM tools of the same version.
//!
//! `RUSTFLAGS` would rebuild every dependency. Cargo gives a workspace wrapper only the project's
//! own crates, and keeps their artifacts beside those built without it, so both stay warm.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use afterpass_protocol::{Error, Result};
use serde_json::Value;

use super::{Bench, Gauge, Reading, Setting, WRITE_A_REPORT, files_in, write};
use crate::coverage::tally::Tally;
use crate::framework::Invocation;
use crate::plan::{folders_above, text};
use crate::results::pattern;

/// Build scripts and macros run only when something is compiled, so they are left alone.
const WRAPPER: &str = r#"#!/bin/sh
case " $* " in
    *" --crate-name build_script_"* | *" --crate-type proc-macro "*) exec "$@" ;;
esac
exec "$@" -C instrument-coverage
"#;

pub(super) fn switch_on(
    setting: &mut Setting,
    cargo: &Invocation,
    files: Vec<String>,
) -> Result<Gauge> {
    let snapshot = setting.site.snapshot;
    let mut files = setting.own(&files);
    files.retain(|file| {
        let mut manifests = folders_above(file).map(|at| text(snapshot, at, "Cargo.toml"));
        let manifest = manifests.find(|text| !text.is_empty()).unwrap_or_default();
        !pattern!(r"(?m)^\s*proc[-_]macro\s*=\s*true").is_match(&manifest)
    });
    let is_taken = setting.environment.get("RUSTC_WORKSPACE_WRAPPER").is_some();
    if files.is_empty()
        || is_taken
        || cargo.is_scripted
        || cargo.has(&["--doc", "--message-format"])
    {
        return Ok(Gauge::absent(files, WRITE_A_REPORT));
    }
    let toolchain = setting.command.iter().find(|word| word.starts_with('+'));
    let tools = match llvm_tools(&setting.bench(), toolchain) {
        Ok(tools) => tools,
        Err(why) => return Ok(Gauge::absent(files, why)),
    };
    let wrapper = setting.bench().kept().join("instrument");
    write(&wrapper, WRAPPER)?;
    fs::set_permissions(&wrapper, Permissions::from_mode(0o755))
        .map_err(|error| Error::io("make a wrapper for rustc", error))?;
    let profiles = setting.bench().data().join("%4m.profraw");
    setting.environment.set("RUSTC_WORKSPACE_WRAPPER", wrapper);
    setting.environment.set("LLVM_PROFILE_FILE", profiles);
    // A doc test saves its counts only if it is instrumented itself. The first hides the second.
    let is_set = setting.environment.get("RUSTDOCFLAGS").is_some();
    let flags = if is_set { "RUSTDOCFLAGS" } else { "CARGO_BUILD_RUSTDOCFLAGS" };
    setting.environment.append(flags, "-Cinstrument-coverage");
    let listing = cargo.with(&["--no-run", "--message-format=json"]);
    Ok(Gauge::new(files.clone(), move |bench, tally| {
        export(bench, &tools, &listing, &files, tally)
    }))
}

/// `llvm-profdata` and `llvm-cov`. The format of profiles changes with LLVM's major version.
fn llvm_tools(bench: &Bench, toolchain: Option<&String>) -> Reading<[PathBuf; 2]> {
    let rustc = |question: &str| {
        let program = bench.environment.get("RUSTC").unwrap_or("rustc");
        let command = [program].into_iter().chain(toolchain.map(String::as_str)).chain([question]);
        bench.ask(&command.collect::<Vec<_>>()).map(|lines| lines.join("\n"))
    };
    let major = |said: &str| Some(pattern!(r"LLVM version:? (\d+)").captures(said)?[1].to_owned());
    let wanted = major(&rustc("-vV")?).ok_or(WRITE_A_REPORT)?;
    let libraries = PathBuf::from(rustc("--print=target-libdir")?);
    let find = |name: &str, variable: &str| {
        let places = bench.environment.get(variable).map(PathBuf::from).into_iter().chain([
            libraries.with_file_name("bin").join(name),
            format!("{name}-{wanted}").into(),
            name.into(),
        ]);
        places.into_iter().find(|tool| {
            let said = bench.ask(&[tool, Path::new("--version")]).unwrap_or_default();
            major(&said.join("\n")).as_ref() == Some(&wanted)
        })
    };
    let tools = find("llvm-profdata", "LLVM_PROFDATA").zip(find("llvm-cov", "LLVM_COV"));
    let why = || format!("run `rustup component add llvm-tools`, or install LLVM {wanted}");
    tools.map(Into::into).ok_or_else(why)
}

fn export(
    bench: &Bench,
    [profdata, cov]: &[PathBuf; 2],
    listing: &[String],
    files: &[String],
    tally: &mut Tally,
) -> Reading {
    let profiles = files_in(&bench.data(), "profraw");
    if profiles.is_empty() {
        return Err(format!("`{}` ran no instrumented test; {WRITE_A_REPORT}", bench.plan.name));
    }
    let merged = bench.data().join("merged.profdata");
    let mut merge = vec![profdata.clone()];
    merge.extend(["merge", "-sparse", "-failure-mode=all", "-o"].map(PathBuf::from));
    merge.extend([merged.clone()].into_iter().chain(profiles));
    bench.ask(&merge)?;

    let mut command = vec![cov.display().to_string(), "export".to_owned()];
    command.extend(["-format=lcov", "-skip-functions"].map(String::from));
    command.push(format!("-instr-profile={}", merged.display()));
    let objects = objects(bench, listing, files)?;
    command.extend(objects.iter().map(|object| format!("-object={}", object.display())));
    command.push("-sources".to_owned());
    command.extend(files.iter().map(|file| bench.site.root.join(file).display().to_string()));
    let mut lines = bench.ask(&command)?;
    lines.retain(|line| pattern!(r"^([A-Z]+:|end_of_record)").is_match(line));
    let report = bench.data().join("llvm.lcov");
    write(&report, &lines.join("\n")).map_err(|error| error.to_string())?;
    bench.add(&report, &bench.plan.folder, tally)
}

/// What maps the counts to lines. The target folder also holds what was built from other trees.
fn objects(bench: &Bench, listing: &[String], files: &[String]) -> Reading<Vec<PathBuf>> {
    let (mut objects, unpacked) = (Vec::new(), bench.data());
    for line in bench.ask(listing)? {
        let artifact: Value = serde_json::from_str(&line).unwrap_or_default();
        objects.extend(artifact["executable"].as_str().map(PathBuf::from));
        // Doc tests are deleted once they have run, and `llvm-cov` cannot read a library whole.
        let package = artifact["manifest_path"].as_str().and_then(|it| Path::new(it).parent());
        let is_changed =
            |package| files.iter().any(|it| bench.site.root.join(it).starts_with(package));
        let outputs = artifact["filenames"].as_array().into_iter().flatten();
        let library = outputs.filter_map(Value::as_str).find(|name| name.ends_with(".rlib"));
        if let Some(library) = library.filter(|_| package.is_some_and(is_changed)) {
            let unpack = r#"cd "$0" && ar x "$1""#;
            bench.ask(&["sh", "-c", unpack, &unpacked.to_string_lossy(), library])?;
        }
    }
    objects.extend(files_in(&unpacked, "o"));
    Ok(objects)
}
