//! Where build tools keep what they download and compile. Runs share these with the user.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use afterpass_workspace::Snapshot;

use crate::environment::Environment;
use crate::plan::file_name;
use crate::results::pattern;

/// The files that show a tool to be in use, and its folders: the first choice that is set, of each.
/// They are created, since a run could not do that.
const NEEDED: &[(&[&str], &[&str])] = &[
    (&["Cargo.toml"], &["$CARGO_HOME/registry ~/.cargo/registry", "$CARGO_HOME/git ~/.cargo/git"]),
    (&["go.mod"], &["$GOCACHE $XDG_CACHE_HOME/go-build ~/.cache/go-build", GO_MODULES]),
    (&["package.json"], &["$npm_config_cache $NPM_CONFIG_CACHE ~/.npm"]),
    (&["pom.xml"], &["~/.m2/repository", "$MAVEN_USER_HOME/wrapper ~/.m2/wrapper"]),
    (
        &["build.gradle", "build.gradle.kts", "settings.gradle.kts"],
        &["$GRADLE_USER_HOME ~/.gradle"],
    ),
    (&["uv.lock"], &["$UV_CACHE_DIR $XDG_CACHE_HOME/uv ~/.cache/uv"]),
];
const GO_MODULES: &str = "$GOPATH/pkg ~/go/pkg";

/// Writable if they exist.
const OTHERS: &str = "$CARGO_HOME/.package-cache $CARGO_HOME/.package-cache-mutate \
    ~/.cargo/.package-cache ~/.cargo/.package-cache-mutate $RUSTUP_HOME ~/.rustup $SCCACHE_DIR \
    $CCACHE_DIR ~/.ccache $GOMODCACHE $GOTMPDIR ~/.config/go/telemetry $PIP_CACHE_DIR \
    $POETRY_CACHE_DIR $YARN_CACHE_FOLDER ~/.yarn/berry $PNPM_HOME/store ~/.local/share/pnpm/store \
    ~/.pnpm-store $COREPACK_HOME ~/.bun/install/cache ~/.konan ~/.kotlin ~/.local/share/kotlin \
    ~/.android ~/.ivy2 ~/.sbt ~/.java ~/.local/state/mise";
/// In the user's cache folder, which as a whole is not writable: our own results are kept there.
const OTHERS_IN_CACHE: &str = "bazel bazelisk black ccache coursier Cypress deno go-build \
    golangci-lint JNA mise ms-playwright node pdm pip pipenv pnpm pre-commit pylint pypoetry \
    pyright-python sccache staticcheck typescript uv yarn";

pub(super) fn of(snapshot: &Snapshot, environment: &Environment) -> Vec<PathBuf> {
    let files: HashSet<&str> = snapshot.entries().map(|(path, _)| file_name(path)).collect();
    let is_used = |signs: &[&str]| signs.iter().any(|sign| files.contains(sign));
    let home = environment.get("HOME").map(PathBuf::from);
    // A JVM takes the home folder from the user database.
    let jvm_home = registered_home().or(home.clone());
    let mut needed = Vec::new();
    for (signs, folders) in NEEDED.iter().filter(|(signs, _)| is_used(signs)) {
        let is_jvm = signs.contains(&"pom.xml") || signs.contains(&"build.gradle");
        for home in [Some(&home), is_jvm.then_some(&jvm_home)].into_iter().flatten() {
            let place = |choice| resolve(choice, home.as_deref(), environment);
            needed.extend(folders.iter().filter_map(|it| it.split(' ').find_map(place)));
        }
    }
    if is_used(&["pom.xml", "go.mod", "package.json"]) {
        needed.extend(moved(environment, [&home, &jvm_home]));
    }
    // One that cannot be made is one that the tool could not have made.
    needed.iter().for_each(|folder| drop(fs::create_dir_all(folder)));

    let in_cache = OTHERS_IN_CACHE.split(' ');
    let in_cache =
        in_cache.flat_map(|it| [format!("$XDG_CACHE_HOME/{it}"), format!("~/.cache/{it}")]);
    let always = NEEDED.iter().flat_map(|(_, folders)| *folders).chain([&OTHERS]);
    for choice in always.flat_map(|it| it.split(' ')).map(str::to_owned).chain(in_cache) {
        let homes = [&home, &jvm_home].into_iter();
        needed.extend(homes.filter_map(|home| resolve(&choice, home.as_deref(), environment)));
    }
    needed.sort();
    needed.dedup();
    needed
}

fn resolve(choice: &str, home: Option<&Path>, environment: &Environment) -> Option<PathBuf> {
    let (first, rest) = choice.split_once('/').unwrap_or((choice, ""));
    let start = match first.strip_prefix('$') {
        Some(name) => environment.list(name).into_iter().next()?,
        None => home?.to_owned(),
    };
    start.is_absolute().then(|| start.join(rest))
}

/// Caches that the user's own settings have put elsewhere. A repository's are not believed.
fn moved(environment: &Environment, homes: [&Option<PathBuf>; 2]) -> Vec<PathBuf> {
    let setting = pattern!(
        r"(?m)(?:<localRepository>|-Dmaven\.repo\.local=|^(?:cache|store-dir|GOCACHE|GOMODCACHE) *= *)([^\s<]+)"
    );
    let mut places = Vec::new();
    for home in homes.into_iter().flatten() {
        let files = [".m2/settings.xml", ".npmrc", ".config/go/env"].into_iter();
        let files = files.filter_map(|file| fs::read_to_string(home.join(file)).ok());
        let variables = ["MAVEN_OPTS", "MAVEN_ARGS"].into_iter();
        for text in files.chain(variables.filter_map(|it| Some(environment.get(it)?.to_owned()))) {
            let text = pattern!(r"(?s)<!--.*?-->").replace_all(&text, "");
            places.extend(setting.captures_iter(&text).map(|found| {
                let path = pattern!(r"^(~|\$\{user\.home\}|\$\{HOME\})/").replace(&found[1], "");
                home.join(&*path)
            }));
        }
    }
    places
}

fn registered_home() -> Option<PathBuf> {
    let user = rustix::process::getuid().as_raw().to_string();
    fs::read_to_string("/etc/passwd").ok()?.lines().find_map(|line| {
        let fields: Vec<&str> = line.split(':').collect();
        fields.get(5).filter(|_| fields[2] == user).map(PathBuf::from)
    })
}
