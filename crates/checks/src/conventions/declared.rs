//! What a project's linters and EditorConfig say already, so that no finding repeats them.

use afterpass_index::paths;
use afterpass_protocol::ConventionKind as Kind;
use afterpass_syntax::{Family, Names};
use afterpass_workspace::Snapshot;

use super::tally::is_under;

const SETTINGS: [(Family, Names); 5] = [
    (
        Family::Python,
        Names(
            "pyproject.toml ruff.toml .ruff.toml setup.cfg .flake8 tox.ini .pylintrc pylintrc .importlinter",
        ),
    ),
    (Family::JavaScript, Names(".eslintrc* eslint.config.* biome.json* .dependency-cruiser.*")),
    (Family::Jvm, Names("checkstyle*.xml detekt*.yml .editorconfig")),
    (Family::Go, Names(".golangci.*")),
    (Family::Rust, Names("Cargo.toml")),
];

/// The names of lint rules, which are whole words, by what they check.
const LINTS: [(Kind, Names); 7] = [
    (
        Kind::FunctionNames,
        Names(
            "N N8 N802 ALL invalid-name function-naming-style camelcase *naming-convention useNamingConvention MethodName FunctionNaming ktlint_standard_function-naming var-naming stylecheck non_snake_case nonstandard_style",
        ),
    ),
    (
        Kind::TypeNames,
        Names(
            "N N8 N801 ALL invalid-name class-naming-style *naming-convention useNamingConvention TypeName ClassNaming ktlint_standard_class-naming var-naming stylecheck non_camel_case_types nonstandard_style",
        ),
    ),
    (
        Kind::FileNames,
        Names(
            "N N999 ALL module-naming-style *filename-case *filename-naming-convention useFilenamingConvention ktlint_standard_filename",
        ),
    ),
    (
        Kind::Causes,
        Names(
            "B B904 ALL raise-missing-from preserve-caught-error AvoidHidingCauseException SwallowedException errorlint",
        ),
    ),
    (Kind::Cycles, Names("cyclic-import *no-cycle noImportCycles no-circular")),
    (
        Kind::Layers,
        Names("importlinter *no-restricted-paths boundaries/element-types ImportControl"),
    ),
    (Kind::Translation, Names("*no-literal-string *jsx-no-literals")),
];

pub struct Declared {
    /// Each with the file that turns it on.
    lints: Vec<(Family, Kind, String)>,
}

impl Declared {
    /// The files that may set a linter up.
    pub fn settings(snapshot: &Snapshot) -> Vec<(Family, &str)> {
        let files = snapshot.entries().map(|it| it.0);
        let settings =
            files.filter(|it| !it.ends_with(".py") && !it.ends_with(".java")).filter_map(|file| {
                Some((SETTINGS.iter().find(|it| it.1.has(paths::file_name(file)))?.0, file))
            });
        settings.collect()
    }

    /// From those of `settings` in the folders above `path`, or else from all.
    pub fn around(snapshot: &Snapshot, settings: &[(Family, &str)], path: Option<&str>) -> Self {
        let mut lints = Vec::new();
        let is_above = |file: &str| {
            path.is_none_or(|path| {
                is_under(path, paths::folder(file))
                    || file.contains("checkstyle")
                    || file.contains("detekt")
            })
        };
        for &(family, file) in settings.iter().filter(|it| is_above(it.1)) {
            if super::corpus::is_handwritten(file) && !paths::is_vendored(file) {
                let text =
                    String::from_utf8_lossy(&snapshot.read(file).unwrap_or_default()).into_owned();
                let words = enabled(&text);
                let kinds = LINTS.iter().filter(|(_, names)| words.iter().any(|it| names.has(it)));
                lints.extend(kinds.map(|it| (family, it.0, file.to_owned())));
            }
        }
        Self { lints }
    }

    pub fn checks(&self, family: Family, kind: Kind) -> bool {
        self.lints.iter().any(|it| (it.0, it.1) == (family, kind))
    }

    pub fn sentences(&self, snapshot: &Snapshot) -> Vec<String> {
        let of_file = |lints: &[(Family, Kind, String)]| {
            let kinds = Vec::from_iter(lints.iter().map(|it| it.1.to_string())).join(", ");
            format!("The linter that {} sets up checks {kinds}.", lints[0].2)
        };
        self.lints.chunk_by(|a, b| a.2 == b.2).map(of_file).chain(editor_config(snapshot)).collect()
    }
}

/// The words of a settings file, but for comments, and for rules that are listed or set to be off.
fn enabled(text: &str) -> Vec<&str> {
    let (mut words, mut off_since) = (Vec::new(), None);
    for line in text.lines().filter_map(|it| it.split('#').next()?.split("// ").next()) {
        let Some(indentation) = line.find(|it: char| !it.is_whitespace()) else { continue };
        let own = Vec::from_iter(
            line.split(|it: char| !it.is_alphanumeric() && !"-_/".contains(it))
                .filter(|it| !it.is_empty()),
        );
        let is_listed = off_since
            .is_some_and(|it| indentation > it || line.trim_start().starts_with(['-', '"']));
        let opens_list =
            own.iter().take(2).any(|it| it.contains("ignore") || it.starts_with("disable"));
        off_since = off_since.filter(|_| is_listed).or(opens_list.then_some(indentation));
        if off_since.is_none()
            && !own.iter().any(|it| matches!(*it, "off" | "0" | "false" | "allow" | "disabled"))
        {
            words.extend(own);
        }
    }
    words
}

fn editor_config(snapshot: &Snapshot) -> Vec<String> {
    let layout = Names("indent_style indent_size max_line_length end_of_line");
    let text =
        String::from_utf8_lossy(&snapshot.read(".editorconfig").unwrap_or_default()).into_owned();
    let section = |section: &str| {
        let (files, rest) = section.split_once('\n')?;
        let settings =
            rest.lines().filter_map(|it| it.split_once('=')).filter(|it| layout.has(it.0.trim()));
        let settings =
            Vec::from_iter(settings.map(|(key, value)| format!("{} {}", key.trim(), value.trim())));
        (!settings.is_empty()).then(|| {
            format!(
                ".editorconfig gives `{}` {}.",
                files.trim().trim_end_matches(']'),
                settings.join(", ")
            )
        })
    };
    format!("\n{text}").split("\n[").skip(1).filter_map(section).collect()
}
