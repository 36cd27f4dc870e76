//! `go test`, where a test in any package counts for the changed ones.

use std::collections::BTreeSet;

use afterpass_index::paths;

use super::{Gauge, Setting};
use crate::coverage::names::go_module;
use crate::framework::Invocation;
use crate::plan::{folders_above, join, text, upwards};
use crate::results::{Failure, pattern};

pub(super) fn switch_on(setting: &mut Setting, go: &Invocation, files: Vec<String>) -> Gauge {
    let (snapshot, folder) = (setting.site.snapshot, &setting.plan.folder);
    let has = |folder: &str, name: &str| setting.site.root.join(folder).join(name).is_file();
    let home = upwards(folder).find(|above| has(above, "go.mod")).unwrap_or(folder);
    let is_workspace = upwards(folder).any(|above| has(above, "go.work"));
    let manifest = text(snapshot, home, "go.mod");
    let (mut own, mut packages) = (Vec::new(), BTreeSet::new());
    for file in &files {
        let module = folders_above(file).find_map(|at| Some((at, go_module(snapshot, at)?)));
        let Some((at, module)) = module else { continue };
        if at == home || is_workspace || manifest.contains(&module) {
            let inner = paths::folder(file)[at.len()..].trim_start_matches('/');
            packages.insert(join(&module, inner).trim_end_matches('/').to_owned());
        }
        own.extend((at == home).then(|| file.clone()));
    }

    let has_profile = go.has(&["-coverprofile", "--coverprofile"]);
    if packages.is_empty() || has_profile && go.is_scripted {
        return Gauge::absent(own, super::WRITE_A_REPORT);
    }
    let profile = setting.bench().data().join("go.out");
    // Of two equal flags the last wins, so a `-coverpkg` of the project's stays in force.
    let mut command = go.with(&[
        format!("-coverprofile={}", profile.display()),
        format!("-coverpkg={}", Vec::from_iter(packages).join(",")),
    ]);
    // Nothing reads the project's own profile once the command is over.
    let is_profile = |word: &String| word.trim_start_matches('-').starts_with("coverprofile");
    if let Some(at) = command.iter().rposition(is_profile).filter(|_| has_profile) {
        let words = if command[at].contains('=') { 1 } else { 2 };
        command.drain(at..command.len().min(at + words));
    }
    setting.command.clone_from(&command);
    Gauge::new(own, move |bench, tally| {
        bench.add(&profile, &bench.plan.folder, tally)?;
        let Some(again) = without_panics(command, bench.failures) else { return Ok(()) };
        // Other tests may fail, and leave their counts all the same.
        let _ = bench.ask(&again);
        bench.add(&profile, &bench.plan.folder, tally)
    })
}

/// A panic loses the counts of its whole package. This runs those packages' other tests again.
fn without_panics(mut command: Vec<String>, failures: &[Failure]) -> Option<Vec<String>> {
    let panics = failures.iter().filter(|it| it.exception.as_deref() == Some("panic"));
    let name = pattern!(r"^(.*?)\.((?:Test|Example|Fuzz)\w*)(?:/|$)");
    let (packages, tests): (BTreeSet<String>, Vec<String>) = panics
        .filter_map(|failure| name.captures(&failure.name))
        .map(|found| (found[1].to_owned(), found[2].to_owned()))
        .unzip();
    let ours = command.iter().position(|word| word.starts_with("-coverprofile="));
    command.insert(ours.filter(|_| !tests.is_empty())?, format!("-skip=^({})$", tests.join("|")));
    if let Some(all) = command.iter().position(|word| word == "./...") {
        command.splice(all..=all, packages);
    }
    Some(command)
}
