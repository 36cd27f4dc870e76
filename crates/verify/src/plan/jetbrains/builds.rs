//! Maven and Gradle configurations, and the before-launch steps of those tools.

use super::Fields;
use super::java::use_project_jdk;
use crate::plan::jvm::{self, Module};
use crate::plan::{file_name, folders_above};
use crate::results::pattern;

pub(super) fn gradle(fields: &mut Fields) {
    let tasks = fields.list("taskNames").join(" ");
    let tasks = fields.split(&tasks);
    run_gradle(fields, tasks);
}

pub(super) fn gradle_step(fields: &mut Fields) {
    let tasks = fields.words("tasks");
    run_gradle(fields, tasks);
}

fn run_gradle(fields: &mut Fields, tasks: Vec<String>) {
    fields.run.kind = "gradle".into();
    let path = fields.path("externalProjectPath").unwrap_or(fields.project.clone());
    let is_file = file_name(&path).contains(".gradle");
    let folder = folders_above(&path).next().filter(|_| is_file).unwrap_or(&path).to_owned();
    let module = Module { build: jvm::gradle_plan(fields.checkout.snapshot, &folder), folder };
    use_module(fields, &module);
    let options = fields.words("vmOptions").into_iter();
    let (properties, options): (Vec<_>, Vec<_>) = options.partition(|it| it.starts_with("-D"));
    let arguments = fields.words("scriptParameters");
    let run = &mut fields.run;
    run.push(module.gradle());
    run.push(properties);
    run.push((!options.is_empty()).then(|| format!("-Dorg.gradle.jvmargs={}", options.join(" "))));
    run.push(tasks);
    run.push(arguments);
    use_project_jdk(fields);
}

pub(super) fn maven(fields: &mut Fields) {
    let folder = fields.path("workingDirPath").unwrap_or(fields.project.clone());
    let mut goals = Vec::new();
    for goal in ["goals", "cmdOptions"].map(|key| fields.list(key)).concat() {
        let is_one = goal.starts_with("-D") && !goal.contains('"');
        goals.extend(if is_one { vec![fields.expand(goal)] } else { fields.split(goal) });
    }
    let pom = fields.text("pomFileName").filter(|name| name != "pom.xml");
    goals.extend(pom.into_iter().flat_map(|name| ["--file".to_owned(), name]));

    let chosen = fields.map("profilesMap").into_iter();
    let chosen =
        chosen.map(|(name, is_on)| if is_on == "false" { format!("!{name}") } else { name });
    let profiles: Vec<_> =
        chosen.chain(fields.list("profiles").into_iter().map(String::from)).collect();
    goals.extend((!profiles.is_empty()).then(|| format!("-P{}", profiles.join(","))));
    let properties = fields.map("mavenProperties").into_iter();
    goals.extend(properties.map(|(name, value)| format!("-D{name}={value}")));
    let switches = [
        ("skipTests", "-DskipTests"),
        ("workOffline", "--offline"),
        ("alwaysUpdateSnapshots", "--update-snapshots"),
        ("nonRecursive", "--non-recursive"),
    ];
    for (key, flag) in switches {
        goals.extend((fields.flag(key) == Some(true)).then(|| flag.to_owned()));
    }
    let valued = [
        ("userSettingsFile", "--settings="),
        ("localRepository", "-Dmaven.repo.local="),
        ("threads", "--threads="),
    ];
    for (key, flag) in valued {
        goals.extend(fields.text(key).map(|value| format!("{flag}{value}")));
    }
    let failure = Some(fields.raw("failureBehavior")).filter(|it| it.starts_with("FAIL_"));
    goals.extend(failure.map(|it| format!("--{}", it.to_lowercase().replace('_', "-"))));
    if let Some(options) = fields.text("vmOptions") {
        fields.run.set("MAVEN_OPTS", options);
    }
    match fields.raw("jreName") {
        "" | "#USE_PROJECT_JDK" => use_project_jdk(fields),
        "#JAVA_HOME" | "#JAVA_INTERNAL" => {}
        jdk => fields.run.use_jdk(fields.checkout, jdk),
    }
    run_maven(fields, folder, goals);
}

pub(super) fn maven_step(fields: &mut Fields) {
    let pom = fields.path("file");
    let folder =
        pom.as_deref().and_then(|pom| folders_above(pom).next()).unwrap_or(&fields.project);
    let (folder, goals) = (folder.to_owned(), fields.words("goal"));
    use_project_jdk(fields);
    run_maven(fields, folder, goals);
}

fn run_maven(fields: &mut Fields, folder: String, goals: Vec<String>) {
    fields.run.kind = "maven".into();
    let snapshot = fields.checkout.snapshot;
    let module = Module { build: jvm::maven_plan(snapshot, &folder), folder };
    use_module(fields, &module);
    let (run, line) = (&mut fields.run, goals.join(" "));
    let profiles = pattern!(r"(?:^| )(?:-P ?|--activate-profiles[ =])(\S+)").captures_iter(&line);
    let profiles: Vec<_> = profiles.map(|found| found[1].to_owned()).collect();
    run.profile = Some(profiles.join(",")).filter(|it| !it.is_empty());

    run.push(["mvn", "--batch-mode"]);
    // A plugin's goal would run in every module that is built, and a path is the module's own.
    let is_tied_to_folder = pattern!(r"(^| )([\w.-]*\w:\S+|-pl|--projects|-f|--file|-s)( |=|$)");
    if !module.is_root() && is_tied_to_folder.is_match(&line) {
        (run.plan.folder, run.plan.wrapper) = (module.folder.clone(), None);
        run.note(
            "starts in its module, so its siblings come from ~/.m2 and not from the change. Run it \
             from the top POM to test them together.",
        );
    } else if !module.is_root() {
        run.push(module.reactor(snapshot).own_tests(&module.folder));
        let filters = goals.iter().any(|goal| goal.starts_with("-Dtest="));
        run.push(filters.then_some("-Dsurefire.failIfNoSpecifiedTests=false"));
    }
    if pattern!(r"(^| )(install|deploy)( |$)").is_match(&line) {
        run.push(["-Dmaven.install.skip", "-Dmaven.deploy.skip"]);
        run.note("builds without installing or deploying, so that your artifacts stay your own.");
    }
    run.push(goals);
}

fn use_module(fields: &mut Fields, module: &Module) {
    fields.run.use_build(module);
    if !module.is_root() {
        fields.run.plan.module = Some(module.folder.clone());
    }
}
