//! Go Test and Go Build configurations.

use super::Fields;
use crate::plan::checkout::in_copy;
use crate::plan::{file_name, folders_above, inside, join, text};
use crate::results::pattern;

/// What the configuration builds.
struct Target {
    folder: String,
    is_recursive: bool,
    files: Vec<String>,
}

pub(super) fn tests(fields: &mut Fields) {
    let target = target(fields);
    // For a folder, the IDE runs `go test ./...`, which starts each package in its own.
    if !fields.start_in("working_directory") || target.is_recursive {
        fields.run.plan.folder.clone_from(&target.folder);
    }
    let mut flags = build_flags(fields);
    let sources = target.files.iter().map(|file| text(fields.checkout.snapshot, "", file));
    let sources: String = sources.collect();
    let names = pattern!(r"(?m)^func ((?:Test|Example|Fuzz)\w*)\(").captures_iter(&sources);
    let names = names.map(|found| found[1].to_owned()).collect::<Vec<_>>().join("|");
    let in_files = (!target.files.is_empty()).then(|| format!("^({names})$"));
    let pattern = Some(fields.raw("pattern").to_owned()).filter(|it| !it.is_empty()).or(in_files);
    match fields.raw("framework") {
        "" | "gotest" | "gofuzz" => flags.extend(pattern.map(|it| format!("-run={it}"))),
        "gocheck" => flags.extend(pattern.map(|it| format!("-check.f={it}"))),
        other => fields.run.block_type(other),
    }
    let arguments = fields.words("parameters");
    let packages = if target.is_recursive { "./..." } else { "." };
    fields.run.run_go_tests(&target.folder, packages, flags, arguments);
}

pub(super) fn program(fields: &mut Fields) {
    let target = target(fields);
    fields.start_in("working_directory");
    let mut sources: Vec<_> = target.files.iter().map(|file| in_copy(file)).collect();
    sources.extend(sources.is_empty().then(|| ".".to_owned()));
    let (flags, arguments) = (build_flags(fields), fields.words("parameters"));
    fields.run.run_go_program(&target.folder, sources, flags, arguments);
}

/// `-i` was the IDE's default until Go dropped it.
fn build_flags(fields: &mut Fields) -> Vec<String> {
    fields.words("go_parameters").into_iter().filter(|flag| flag != "-i").collect()
}

/// The IDE keeps the values of all three kinds, of which one counts.
fn target(fields: &mut Fields) -> Target {
    let [kind, package, folder, files] =
        ["kind", "package", "directory", "filePath"].map(|it| fields.raw(it));
    let project = fields.project.clone();
    let mut path = |raw: &str| {
        let path = fields.expand(raw);
        fields.run.path(&project, &path)
    };
    match kind {
        "FILE" => {
            let files: Vec<String> = files.split('|').map(path).collect();
            let folder = folders_above(&files[0]).next().unwrap_or_default().to_owned();
            Target { folder, is_recursive: false, files }
        }
        "PACKAGE" => {
            let name = package.trim_end_matches("/...");
            let folder =
                if name.starts_with('.') { path(name) } else { package_folder(fields, name) };
            Target { folder, is_recursive: name != package, files: Vec::new() }
        }
        _ => Target { folder: path(folder), is_recursive: true, files: Vec::new() },
    }
}

fn package_folder(fields: &mut Fields, package: &str) -> String {
    let snapshot = fields.checkout.snapshot;
    let manifests = snapshot.entries().map(|(path, _)| path).filter(|it| file_name(it) == "go.mod");
    let folders = manifests.filter_map(|manifest| {
        let (source, root) = (text(snapshot, "", manifest), folders_above(manifest).next()?);
        let module = pattern!(r#"(?m)^\s*module\s+"?([^\s"]+)"#).captures(&source)?;
        if module[1] == *package {
            return Some(root.to_owned());
        }
        Some(join(root, inside(&module[1], package)?)).filter(|folder| snapshot.has_folder(folder))
    });
    folders.last().unwrap_or_else(|| {
        fields
            .run
            .block(format!("builds `{package}`, which no module here has. Correct its package."));
        fields.project.clone()
    })
}
