//! The targets, scripts, flags and keys that files other than source code define.

use afterpass_index::{Document, paths};
use afterpass_syntax::Names;

use super::code::is_name;
use super::named::{Kind, Named};
use crate::phrases::has_part;

const TARGET_FILES: Names = Names("Makefile makefile GNUmakefile *.mk justfile Justfile");
const SETTINGS_FORMATS: Names = Names("*.yaml *.yml *.toml *.json *.ini *.cfg *.conf *.properties");
const SETTINGS_WORDS: Names =
    Names("config configs configuration conf settings application defaults");

type NamesOn<'a> = dyn FnMut(&str) -> Vec<&str> + 'a;

pub fn is_target_file(path: &str) -> bool {
    TARGET_FILES.has(paths::file_name(path))
}

/// Whether the file configures the project's own program, rather than a tool.
pub fn is_settings_file(path: &str) -> bool {
    let name = paths::file_name(path);
    let is_for_a_tool = name.starts_with('.') || path.starts_with('.') || name.contains(".config.");
    let is_named_so = has_part(name, SETTINGS_WORDS) || paths::is_under(path, SETTINGS_WORDS);
    name.starts_with(".env") || SETTINGS_FORMATS.has(name) && is_named_so && !is_for_a_tool
}

pub fn defined_in(document: &Document) -> Vec<Named> {
    let path = document.path.as_str();
    let mut in_scripts = false;
    let (kind, names_on): (Kind, &mut NamesOn<'_>) = if is_target_file(path) {
        (Kind::Target, &mut |line| targets_on(line, path.ends_with("ustfile")))
    } else if paths::file_name(path) == "package.json" {
        (Kind::Script, &mut |line| scripts_on(line, &mut in_scripts))
    } else if path.ends_with(".sh") {
        (Kind::Flag, &mut flags_on)
    } else if is_settings_file(path) {
        (Kind::Setting, &mut |line| key_on(line).into_iter().collect())
    } else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for number in 1..=document.text.line_count() {
        let span = document.span_of_lines(number..number + 1);
        let names = names_on(document.text.line(number)).into_iter();
        found.extend(names.map(|name| Named { kind, name: name.to_owned(), span }));
    }
    found
}

/// A recipe has parameters where a Make rule has further targets.
fn targets_on(line: &str, is_recipe: bool) -> Vec<&str> {
    let rule = line.split_once(':').filter(|(targets, rest)| {
        is_name(targets.split(' ').next().unwrap_or_default())
            && !rest.trim_start_matches(':').starts_with('=')
            && (is_recipe || !targets.contains('='))
    });
    let targets = rule.into_iter().flat_map(|(targets, _)| targets.split_whitespace());
    targets.take(if is_recipe { 1 } else { usize::MAX }).filter(|it| is_name(it)).collect()
}

/// The keys of the `scripts` object, which may open and close on any line.
fn scripts_on<'a>(line: &'a str, in_scripts: &mut bool) -> Vec<&'a str> {
    let mut scripts = Vec::new();
    let (mut start, mut escaped) = (None, false);
    for (at, character) in line.char_indices() {
        match (character, start) {
            _ if std::mem::take(&mut escaped) => {}
            ('\\', Some(_)) => escaped = true,
            ('"', None) => start = Some(at + 1),
            ('"', Some(from)) => {
                let is_key = line[at + 1..].trim_start().starts_with(':');
                scripts.extend((is_key && *in_scripts).then(|| &line[from..at]));
                *in_scripts |= is_key && &line[from..at] == "scripts";
                start = None;
            }
            ('}', None) => *in_scripts = false,
            _ => {}
        }
    }
    scripts
}

/// From an arm of a shell `case`, such as `-n|--dry-run)`.
fn flags_on(line: &str) -> Vec<&str> {
    let arm = line.trim().split_once(')').map(|(arm, _)| arm).filter(|it| it.starts_with('-'));
    let flags = arm.into_iter().flat_map(|arm| arm.split('|'));
    let flags = flags.map(|it| it.trim().trim_end_matches("=*"));
    flags.filter(|it| it.strip_prefix("--").is_some_and(is_name)).collect()
}

fn key_on(line: &str) -> Option<&str> {
    let (key, _) = line.trim_start().trim_start_matches("export ").split_once([':', '='])?;
    Some(key.trim().trim_matches('"')).filter(|key| is_name(key))
}
