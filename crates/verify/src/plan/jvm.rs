//! Maven and Gradle builds.

use afterpass_workspace::Snapshot;

use super::{Plan, Runner, folders_above, has, inside, text, upwards};

pub(super) fn plan(snapshot: &Snapshot, folder: &str) -> Plan {
    let has_either = |folder: &str, name: &str| {
        has(snapshot, folder, name) || has(snapshot, folder, &format!("{name}.kts"))
    };
    let is_gradle = has_either(folder, "build.gradle") || has_either(folder, "settings.gradle");
    // With both, a wrapper shows which one the project uses.
    if has(snapshot, folder, "pom.xml") && !(is_gradle && has(snapshot, folder, "gradlew")) {
        return maven(snapshot, folder);
    }
    let root = upwards(folder).find(|above| has_either(above, "settings.gradle")).unwrap_or(folder);
    // `cleanTest` and no build cache make the tests run even if Gradle has seen their inputs.
    let command = [
        "gradle",
        "cleanTest",
        "test",
        "--continue",
        "--no-daemon",
        "--no-build-cache",
        "--console=plain",
    ];
    let wrapper = has(snapshot, root, "gradlew").then_some("./gradlew");
    Plan { wrapper, ..Plan::detected("gradle", Runner::Gradle, root, &command) }
}

/// A module is built from the top, so that its siblings come from source and not from `~/.m2`.
fn maven(snapshot: &Snapshot, module: &str) -> Plan {
    let root = folders_above(module).fold(module, |root, above| {
        let name = inside(above, root).unwrap_or_default();
        let pom = text(snapshot, above, "pom.xml");
        let modules = crate::results::pattern!(r"<(?:module|subproject)>\s*(?:\./)?([^<\s]+)");
        let lists_it = modules
            .captures_iter(&pom)
            .any(|found| found[1].trim_end_matches("pom.xml").trim_end_matches('/') == name);
        if lists_it { above } else { root }
    });
    // A test that fails in one module must not keep the later modules from being tested.
    let command = ["mvn", "--batch-mode", "--fail-at-end", "-Dmaven.test.failure.ignore", "test"];
    let wrapper = has(snapshot, root, "mvnw").then_some("./mvnw");
    Plan { wrapper, ..Plan::detected("maven", Runner::Maven, root, &command) }
}
