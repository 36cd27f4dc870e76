//! Vitest and Jest.
//!
//! Where the project measures by itself, only the report's format and place are set, so that its
//! thresholds hold. Otherwise they never applied, and must not now.

use std::path::PathBuf;

use afterpass_index::paths;

use super::{Gauge, Setting, as_glob};
use crate::framework::Invocation;
use crate::plan::{text, upwards};
use crate::results::pattern;

/// Beyond this, a command would grow too long to name them all.
const MOST_FILES: usize = 100;

pub(super) fn vitest(setting: &mut Setting, vitest: &Invocation, files: Vec<String>) -> Gauge {
    let has_provider = |name| installed(setting, &format!("@vitest/coverage-{name}")).is_some();
    let providers: Vec<&str> =
        ["v8", "istanbul"].into_iter().filter(|it| has_provider(*it)).collect();
    if providers.is_empty() {
        let why = "add `@vitest/coverage-v8` to the project's devDependencies";
        return Gauge::absent(setting.own(&files), why);
    }
    let mut further = vec!["--coverage.reportOnFailure".to_owned()];
    // An option that takes one value must not be given twice.
    let is_placed = vitest.has(&["--coverage.reportsDirectory"]);
    if !is_placed {
        further.push(format!("--coverage.reportsDirectory={}", setting.bench().data().display()));
    }
    further.push("--coverage.reporter=lcovonly".to_owned());
    let is_enabled =
        pattern!(r"(?s)coverage\W*:\s*\{[^}]*?(\{[^}]*\}[^}]*?)*?\benabled\W*:\s*[^\sf]");
    let is_own = vitest.arguments.iter().any(|it| it.starts_with("--coverage"))
        || is_enabled.is_match(&settings(setting, "vite"));
    if !is_own {
        let flags = ["enabled", "thresholds=", "allowExternal", "exclude=**/node_modules/**"];
        further.extend(flags.map(|flag| format!("--coverage.{flag}")));
        if let [only] = providers[..] {
            further.push(format!("--coverage.provider={only}"));
        }
        let whole = |path: &String| as_glob(&setting.site.root.join(path).to_string_lossy());
        let named = files.iter().filter(|_| files.len() <= MOST_FILES);
        further.extend(named.map(|path| format!("--coverage.include={}", whole(path))));
    }
    further.retain(|flag| flag.ends_with("lcovonly") || !vitest.has(&[flag]));
    *setting.command = vitest.with(&further);
    gauge(setting, &files)
}

pub(super) fn jest(setting: &mut Setting, jest: &Invocation, files: Vec<String>) -> Gauge {
    let mut further = vec!["--coverageReporters=lcovonly".to_owned()];
    if !jest.has(&["--coverageDirectory", "--coverage-directory"]) {
        further.push(format!("--coverageDirectory={}", setting.bench().data().display()));
    }
    let settings = settings(setting, "jest")
        + &text(setting.site.snapshot, &setting.plan.folder, "package.json");
    let is_own =
        jest.has(&["--coverage", "--collectCoverage", "--collect-coverage", "--no-coverage"])
            || pattern!(r#"\bcollectCoverage["']?\s*:\s*[^\sf]"#).is_match(&settings);
    if !is_own {
        further.push("--coverage".to_owned());
        // Jest's default rewrites functions, which breaks those that are sent elsewhere as text.
        if !jest.has(&["--coverageProvider"]) && !settings.contains("coverageProvider") {
            further.push("--coverageProvider=v8".to_owned());
        }
        further
            .extend((!jest.has(&["--coverageThreshold"])).then(|| "--coverageThreshold={}".into()));
        // These count from `rootDir`, which may be any folder above the file.
        for path in files.iter().filter(|_| files.len() <= MOST_FILES) {
            let starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1));
            further
                .extend(starts.map(|at| format!("--collectCoverageFrom={}", as_glob(&path[at..]))));
        }
    }
    *setting.command = jest.with(&further);
    gauge(setting, &files)
}

fn gauge(setting: &Setting, files: &[String]) -> Gauge {
    Gauge::new(setting.own(files), |bench, tally| {
        bench.add(&bench.data().join("lcov.info"), &bench.plan.folder, tally)
    })
}

/// The tool's configuration files in and above the run's folder, which may import each other.
fn settings(setting: &Setting, tool: &str) -> String {
    let snapshot = setting.site.snapshot;
    let is_setting = |path: &&str| {
        paths::file_name(path).starts_with(tool)
            && upwards(&setting.plan.folder).any(|folder| folder == paths::folder(path))
    };
    let files = snapshot.entries().map(|(path, _)| path).filter(is_setting);
    let all: String = files.map(|path| text(snapshot, "", path) + "\n").collect();
    pattern!(r"(?m)^\s*//.*$").replace_all(&all, "").into_owned()
}

/// Where Node finds `name` from the run's folder.
pub(super) fn installed(setting: &Setting, name: &str) -> Option<PathBuf> {
    let folders = upwards(&setting.plan.folder).map(|folder| setting.site.root.join(folder));
    folders.map(|folder| folder.join("node_modules").join(name)).find(|path| path.exists())
}
