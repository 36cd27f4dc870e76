//! A class as text: from its sources, or else from a decompiler.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use afterpass_protocol::ApiOrigin;

use super::maven::{Repositories, rank};
use super::{Class, archive, java_home};
use crate::disk;
use crate::project::Unit;

const PATIENCE: Duration = Duration::from_secs(60);

/// The file's name and its text. The error says why there is neither.
pub fn source(unit: &Unit<'_>, class: &Class) -> Result<(String, String, ApiOrigin), String> {
    let outer = class.name.split('$').next().unwrap_or(&class.name);
    let name = format!("{}-sources.jar", disk::name(&class.archive).trim_end_matches(".jar"));
    // Gradle keeps each file in a folder of its own.
    let in_gradle =
        disk::children(&class.archive.with_file_name("..")).into_iter().map(|it| it.join(&name));
    let of_jdk = java_home(unit.machine)
        .filter(|it| class.archive.starts_with(it))
        .map(|it| it.join("lib/src.zip"));
    for sources in [class.archive.with_file_name(&name)]
        .into_iter()
        .chain(in_gradle)
        .chain(of_jdk)
        .filter(|it| it.is_file())
    {
        for file in ["java", "kt"].map(|it| format!("{outer}.{it}")) {
            if let Ok(bytes) = archive::entry(&sources, &file) {
                return Ok((
                    file,
                    String::from_utf8_lossy(&bytes).into_owned(),
                    ApiOrigin::SourcesJar,
                ));
            }
        }
    }
    let text = decompiled(unit, &class.archive, outer)?;
    Ok((format!("{outer}.java"), text, ApiOrigin::Decompiled))
}

/// With whether it is CFR.
fn decompiler(unit: &Unit<'_>) -> Option<(PathBuf, bool)> {
    if let Some(chosen) = unit.machine.path("AFTERPASS_DECOMPILER") {
        return Some((chosen.clone(), disk::name(&chosen).contains("cfr")));
    }
    let repositories = Repositories::of(unit);
    [("org.vineflower", "vineflower"), ("org.benf", "cfr")].into_iter().find_map(
        |(group, artifact)| {
            let versions = repositories.versions(group, artifact).into_iter();
            let jars = versions.flat_map(|it| {
                let wanted = format!("{artifact}-{}.jar", disk::name(&it));
                disk::files_below(&it, "jar")
                    .into_iter()
                    .filter(move |jar| disk::name(jar) == wanted)
                    .map(move |jar| (rank(disk::name(&it)), jar))
            });
            jars.max().map(|it| (it.1, artifact == "cfr"))
        },
    )
}

/// The decompiler gets copies of the class files to read, and they are not on its classpath.
fn decompiled(unit: &Unit<'_>, jar: &Path, outer: &str) -> Result<String, String> {
    let (tool, is_cfr) = decompiler(unit).ok_or("no decompiler is installed; run `mvn dependency:get -Dartifact=org.vineflower:vineflower:1.11.1`")?;
    let java = java_home(unit.machine)
        .ok_or("no Java is installed to run the decompiler")?
        .join("bin/java");
    let failed = |why: std::io::Error| format!("the decompiler could not be run ({why})");
    let folder = tempfile::tempdir().map_err(failed)?;
    let (input, output) = (folder.path().join("in"), folder.path().join("out"));
    // Only plain names of the package's, since a class file can call itself anything.
    let parts = Path::new(outer).parent().into_iter().flat_map(Path::components);
    let package =
        input.join(PathBuf::from_iter(parts.filter(|it| matches!(it, Component::Normal(_)))));
    fs::create_dir_all(&package).and(fs::create_dir(&output)).map_err(failed)?;
    let file =
        |name: &str| package.join(format!("{}.class", name.rsplit('/').next().unwrap_or(name)));
    let listing = archive::listing(jar)?;
    for name in listing.starting(&format!("{outer}$")).chain([outer]) {
        fs::write(file(name), archive::entry(jar, &format!("{name}.class"))?).map_err(failed)?;
    }
    let mut command = Command::new(java);
    command
        .arg("-jar")
        .arg(&tool)
        .env_clear()
        .current_dir(folder.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    if is_cfr { command.arg(file(outer)).arg("--outputdir") } else { command.arg(&input) }
        .arg(&output);
    let (mut child, start) = (command.spawn().map_err(failed)?, Instant::now());
    while child.try_wait().map_err(failed)?.is_none() {
        if start.elapsed() > PATIENCE {
            child.kill().and_then(|()| child.wait()).map_err(failed)?;
            return Err(format!("{} took more than a minute", disk::name(&tool)));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    let written = ["java", "kt"].iter().flat_map(|it| disk::files_below(&output, it)).next();
    written.map(|it| disk::text(&it)).ok_or_else(|| {
        format!(
            "{} wrote nothing; check that it is Vineflower or CFR, and runs on this Java",
            disk::name(&tool)
        )
    })
}
