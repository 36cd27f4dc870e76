//! JaCoCo, for Maven and Gradle.
//!
//! A build's own reports hold only each module's own tests. So JaCoCo's command line makes one for
//! each changed module, from the data of all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use afterpass_protocol::Result;

use super::{Bench, Gauge, Reading, Setting, WRITE_A_REPORT, write};
use crate::coverage::names::jvm_package;
use crate::coverage::tally::Tally;
use crate::framework::Invocation;
use crate::plan::{file_name, folders_above, text};
use crate::results::pattern;

const VERSION: &str = "0.8.16";
const AGENT: [&str; 2] = ["org.jacoco.agent", "runtime"];
const REPORTER: [&str; 2] = ["org.jacoco.cli", "nodeps"];
const CLASS_FOLDERS: &[&str] = &[
    "target/classes",
    "build/classes/java/main",
    "build/classes/kotlin/main",
    "build/classes/kotlin/jvm/main",
    "build/classes/groovy/main",
    "build/classes/scala/main",
    "build/tmp/kotlin-classes/debug",
    "build/intermediates/javac/debug",
];

/// A JVM takes one agent, and a POM may set `argLine` in any way. So the agent goes where Surefire
/// would put a debugger's, unless JaCoCo's plugin may be at work: then that places it.
pub(super) fn maven(
    setting: &mut Setting,
    maven: &Invocation,
    files: Vec<String>,
) -> Result<Gauge> {
    let files = setting.own(&files);
    if files.is_empty() || maven.is_scripted || !fetch(&setting.bench(), maven)? {
        return Ok(Gauge::absent(files, unavailable()));
    }
    let snapshot = setting.site.snapshot;
    let poms = snapshot.entries().map(|(path, _)| path).filter(|path| {
        let is_sample = path.contains("src/test/") || path.contains("src/it/");
        matches!(file_name(path), "pom.xml" | "maven.config") && !is_sample
    });
    let build: String =
        poms.map(|path| text(snapshot, "", path)).chain(maven.arguments.clone()).collect();
    let build = pattern!(r"(?s)<!--.*?-->").replace_all(&build, "");
    let has_plugin = build.contains("jacoco");
    let has_fixed_line = pattern!(r"<argLine>[^<{]*</argLine>|-DargLine=").is_match(&build);
    let needs_property = has_plugin && pattern!(r"\{argLine\}|<propertyName>").is_match(&build);

    let mut further = Vec::new();
    if has_plugin || !has_fixed_line && has_foreign_parent(&build) {
        // Without a version, Maven takes the POM's, and the plugin then replaces its own agent.
        let launcher = setting.command.len() - maven.arguments.len();
        setting.command.insert(launcher, "org.jacoco:jacoco-maven-plugin:prepare-agent".into());
        if has_fixed_line && !needs_property {
            further.push("-Djacoco.propertyName=maven.surefire.debug".to_owned());
        }
    } else {
        let bench = setting.bench();
        let (agent, data) = (jar(&bench, AGENT), bench.data().join("jacoco.exec"));
        let options = format!("destfile={},includes={}", data.display(), classes(&bench, &files));
        let agent = format!("\"-javaagent:{}={options}\"", agent.display());
        further.extend(["surefire", "failsafe"].map(|it| format!("-Dmaven.{it}.debug={agent}")));
    }
    setting.command.extend(further);
    Ok(gauge(files))
}

pub(super) fn gradle(
    setting: &mut Setting,
    gradle: &Invocation,
    files: Vec<String>,
) -> Result<Gauge> {
    let (bench, files) = (setting.bench(), setting.own(&files));
    if !files.is_empty() {
        let quoted =
            |path: PathBuf| path.to_string_lossy().replace('\\', "\\\\").replace('\'', "\\'");
        let script = include_str!("jacoco.gradle")
            .replace("@VERSION@", VERSION)
            .replace("@INCLUDES@", &classes(&bench, &files).replace('$', "?"))
            .replace("@TOOLS@", &quoted(bench.kept()))
            .replace("@DATA@", &quoted(bench.data().join("jacoco.exec")));
        let path = bench.kept().join("jacoco.gradle");
        write(&path, &script)?;
        *setting.command = gradle.with(&["--init-script", &path.to_string_lossy()]);
    }
    Ok(gauge(files))
}

fn unavailable() -> String {
    format!("let the build fetch {} and {} {VERSION} from Maven Central", AGENT[0], REPORTER[0])
}

fn jar(bench: &Bench, [module, classifier]: [&str; 2]) -> PathBuf {
    bench.kept().join(format!("{module}-{VERSION}-{classifier}.jar"))
}

/// The agent's pattern for the classes in the packages of `files`.
fn classes(bench: &Bench, files: &[String]) -> String {
    let pattern = |file: &String| jvm_package(bench.site.snapshot, file).replace('/', ".") + "*";
    Vec::from_iter(files.iter().map(pattern).collect::<BTreeSet<_>>()).join(":")
}

fn has_foreign_parent(poms: &str) -> bool {
    let parent = pattern!(r"(?s)<parent>.*?<artifactId>\s*([^<\s]+).*?</parent>");
    let own = parent.replace_all(poms, "");
    parent.captures_iter(poms).any(|found| !own.contains(&format!(">{}<", &found[1])))
}

/// Through Maven, with its mirrors and its local repository. Whether both jars are there.
fn fetch(bench: &Bench, maven: &Invocation) -> Result<bool> {
    let are_there = || [AGENT, REPORTER].iter().all(|it| jar(bench, *it).is_file());
    if are_there() {
        return Ok(true);
    }
    let items = [AGENT, REPORTER].map(|[module, classifier]| {
        format!(
            "<artifactItem><groupId>org.jacoco</groupId><artifactId>{module}</artifactId>\
             <version>{VERSION}</version><classifier>{classifier}</classifier></artifactItem>"
        )
    });
    let pom = bench.kept().join("pom.xml");
    write(&pom, &include_str!("jacoco-pom.xml").replace("@ITEMS@", &items.concat()))?;
    let has_maven = bench.environment.find_program("mvn", &bench.folder()).is_some();
    let mut command = if has_maven { vec!["mvn"] } else { vec!["sh", "./mvnw"] };
    let pom = pom.to_string_lossy();
    command.extend(["--batch-mode", "--quiet", "--file", &pom, "validate"]);
    for (at, word) in maven.arguments.iter().enumerate() {
        if pattern!(r"^(-o|--offline|--settings=.*|-Dmaven\.repo\.local=.*)$").is_match(word) {
            command.push(word);
        } else if word == "-s" || word == "--settings" {
            command.extend(maven.arguments[at..].iter().take(2).map(String::as_str));
        }
    }
    Ok(bench.ask(&command).is_ok() && are_there())
}

fn gauge(files: Vec<String>) -> Gauge {
    // Which files are within reach shows only once they are compiled.
    Gauge::new(Vec::new(), move |bench, tally| {
        let mut modules: BTreeMap<Option<&str>, Vec<String>> = BTreeMap::new();
        for file in &files {
            let is_built = |at: &&str| class_folders(&bench.site.root.join(at)).next().is_some();
            modules.entry(folders_above(file).find(is_built)).or_default().push(file.clone());
        }
        for (module, files) in modules {
            match report(bench, module, &files, tally) {
                Ok(()) => tally.reached(&files),
                Err(why) => tally.missed(&files, &why),
            }
        }
        Ok(())
    })
}

fn class_folders(module: &Path) -> impl Iterator<Item = PathBuf> {
    CLASS_FOLDERS.iter().map(|folder| module.join(folder)).filter(|folder| folder.is_dir())
}

fn report(bench: &Bench, module: Option<&str>, files: &[String], tally: &mut Tally) -> Reading {
    let reporter =
        Some(jar(bench, REPORTER)).filter(|jar| jar.is_file()).ok_or_else(unavailable)?;
    let ours = bench.data().join("jacoco.exec");
    let is_data =
        |path: &&PathBuf| path.is_file() && path.extension().is_some_and(|it| it == "exec");
    let data: Vec<&PathBuf> = bench.written.iter().chain([&ours]).filter(is_data).collect();
    if data.is_empty() {
        return Err("no test ran with JaCoCo's agent; let tests fork, and keep the agent among \
                    their JVM's arguments"
            .to_owned());
    }
    let module = module.ok_or(WRITE_A_REPORT)?;
    let packages: BTreeSet<_> =
        files.iter().map(|it| jvm_package(bench.site.snapshot, it)).collect();
    let java = bench.environment.get("JAVA_HOME").map(|home| Path::new(home).join("bin/java"));
    let report = bench.data().join("jacoco.xml");
    let mut command = vec![java.unwrap_or("java".into()), "-XX:TieredStopAtLevel=1".into()];
    command.extend(["-jar".into(), reporter, "report".into(), "--xml".into(), report.clone()]);
    command.extend(data.into_iter().cloned());
    let mut folders: Vec<PathBuf> = class_folders(&bench.site.root.join(module))
        .flat_map(|classes| packages.iter().map(move |package| classes.join(package)))
        .filter(|folder| folder.is_dir())
        .collect();
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    if folders.is_empty() {
        return Ok(());
    }
    command.extend(folders.into_iter().flat_map(|folder| ["--classfiles".into(), folder]));
    bench.ask(&command)?;
    bench.add(&report, module, tally)
}
