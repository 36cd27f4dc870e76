//! Whether a word in some text means the flag, command, key or target that is gone.

use afterpass_index::paths;
use afterpass_syntax::Names;

use super::Occurrence;
use super::code::{is_distinctive, is_name};
use super::manifests::{is_settings_file, is_target_file};
use super::named::{Gone, Kind};
use crate::context::Context;
use crate::rules::incomplete::tokens::unquoted;

const OTHER_PROGRAMS: Names = Names(
    "git gh npm npx yarn pnpm bun deno pip pip3 pipx uv poetry pytest ruff mypy cargo rustup go \
     mvn gradle gradlew docker docker-compose kubectl helm terraform aws gcloud curl wget apt \
     apt-get brew tar rsync grep rm cp ls tsc eslint prettier jest vite vitest systemctl make",
);
/// After these, the rest of the line belongs to another program.
const HAND_OVERS: Names = Names("run exec start --");
const MANIFESTS: [&str; 6] =
    ["pyproject.toml", "setup.py", "setup.cfg", "package.json", "Cargo.toml", "go.mod"];

/// The words that may start a command line of the program that lost a flag or command.
pub struct Programs(Vec<String>);

impl Programs {
    pub fn of(context: &Context<'_>, gone: &Gone<'_>) -> Self {
        if !matches!(gone.named.kind, Kind::Flag | Kind::Command) {
            return Self(Vec::new());
        }
        let (path, text) = (gone.base.path.as_str(), gone.base.text.as_str());
        let mut names: Vec<String> = path.split('/').map(str::to_owned).collect();
        names.push(paths::stem(path).to_owned());
        for opening in ["prog=", "name=", "name = ", "Use:", ".name(", "::new(", "scriptName("] {
            let values = text.split(opening).skip(1).map(str::trim_start);
            let strings = values.filter_map(|it| it.strip_prefix(['"', '\'']));
            names.extend(
                strings.filter_map(|it| it.split(['"', '\'', ' ']).next()).map(str::to_owned),
            );
        }
        let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
        for folder in std::iter::once("").chain(folders) {
            let manifests = MANIFESTS.iter().map(|name| format!("{folder}{name}"));
            for manifest in manifests.filter_map(|path| context.index.document(&path)) {
                names.extend(
                    manifest.text.as_str().lines().filter_map(program_on).map(str::to_owned),
                );
            }
        }
        Self(names)
    }

    fn has(&self, word: &str) -> bool {
        let last = word.rsplit('/').next().unwrap_or(word);
        self.0.iter().any(|name| {
            name == last
                || afterpass_syntax::Language::of_path(last).is_some() && paths::stem(last) == name
                || last.rsplit('.').next() == Some(name)
        })
    }
}

/// The name of a package, or of an entry point such as `tool = "package.cli:main"`.
fn program_on(line: &str) -> Option<&str> {
    let (key, value) = line.trim().split_once(['=', ':', ' '])?;
    let (key, value) = (key.trim_matches('"'), value.trim_matches([' ', '=', '"', '\'', ',']));
    let is_entry_point =
        value.contains(':') && !value.contains([' ', '/']) || value.ends_with(".js");
    match key {
        "name" | "module" => value.rsplit('/').next(),
        _ => is_entry_point.then_some(key),
    }
    .filter(|it| is_name(it))
}

pub fn names(place: &Occurrence<'_>, gone: &Gone<'_>, programs: &Programs) -> bool {
    let (document, name) = (place.document, gone.named.name.as_str());
    let is_message = place.string().is_some_and(|it| it.contains(' '));
    let is_text = document.language.is_none()
        || (is_message || place.is_in_comment()) && !document.is_test_code(place.span);
    let is_read = place.string().is_some_and(|it| unquoted(it) == name) || is_required(place);
    let words = command_before(place);
    let continues = place.after.starts_with(['.', ':', '/'])
        && place.after[1..].starts_with(char::is_alphanumeric);
    match gone.named.kind {
        Kind::Setting if document.language.is_some() && is_read => {
            !document.is_test_code(place.span)
        }
        _ if !is_text || continues => false,
        Kind::Flag => {
            let is_ours = words.iter().any(|word| programs.has(word));
            let is_described = place.is_in_prose() || document.path == gone.base.path;
            !is_foreign(place)
                && (is_ours
                    || is_distinctive(name)
                    || words.is_empty() && is_described
                    || is_message)
        }
        Kind::Command => {
            let mut words = words.iter().rev().filter(|word| !word.starts_with('-'));
            let follows_program = words.next().is_some_and(|word| programs.has(word));
            follows_program && place.before.ends_with(' ') && is_command_line(place)
        }
        Kind::Variable => name.contains('_') || is_quoted(place) || is_assigned(place),
        Kind::Key | Kind::Setting => names_key(place, name),
        Kind::Target => {
            let runs_it = words.iter().any(|word| Names("make gmake MAKE just").has(word));
            let needs_it = is_target_file(&document.path)
                && document.path == gone.base.path
                && place
                    .before
                    .split_once(':')
                    .is_some_and(|(rule, needs)| is_name(rule) && !needs.contains(['#', '=']));
            runs_it && words.len() <= 4 && is_command_line(place) || needs_it && !name.contains('.')
        }
        Kind::Script => match words[..] {
            [.., "npm" | "yarn" | "pnpm" | "bun", "run" | "run-script"] | [.., "yarn" | "pnpm"] => {
                true
            }
            [.., "npm"] => matches!(name, "test" | "start"),
            _ => words.iter().any(|word| Names("run-s run-p npm-run-all").has(word)),
        },
    }
}

/// A guide may define a flag or key of that name in its own sample code.
pub fn has_own_example(place: &Occurrence<'_>, gone: &Gone<'_>) -> bool {
    let (name, definition) =
        (&gone.named.name, gone.base.text.line(gone.base.line_of(gone.named.span)));
    let call =
        definition.split_once('(').and_then(|(callee, _)| callee.rsplit(['.', ' ', '\t']).next());
    let defines = |line: &str| {
        call.is_some_and(|call| {
            line.contains(&format!("{call}(")) || !is_distinctive(name) && line.contains('(')
        }) && [name, name.trim_start_matches('-')]
            .iter()
            .any(|it| line.contains(&format!("\"{it}\"")))
    };
    place.is_in_prose() && place.document.text.as_str().lines().any(defines)
}

fn names_key(place: &Occurrence<'_>, name: &str) -> bool {
    let path = place.document.path.as_str();
    let is_set = is_assigned(place)
        && place.before.trim_start_matches([' ', '\t', '"', '#', '-']).is_empty();
    match is_distinctive(name) {
        true if place.is_in_prose() => is_quoted(place) || is_set || name.contains('_'),
        true if place.document.language.is_some() => !place.is_in_comment(),
        true => is_set && !path.starts_with(".git"),
        false if place.is_in_prose() => is_quoted(place) && is_about_settings(place),
        false => is_set && is_settings_file(path),
    }
}

fn is_about_settings(place: &Occurrence<'_>) -> bool {
    let words = format!("{} {} {}", place.document.path, place.before, place.after).to_lowercase();
    Names("*config* *setting* *key* *.yaml* *.yml* *.toml* *.json*").has(&words)
}

fn is_quoted(place: &Occurrence<'_>) -> bool {
    place.before.ends_with('`') && place.after.starts_with(['`', '=', ':'])
}

fn is_assigned(place: &Occurrence<'_>) -> bool {
    place.after.trim_start_matches(['"', ' ']).starts_with([':', '='])
}

/// Whether code reads the key here with no default, as in `config["key"]` or `"${key}"`.
pub fn is_required(place: &Occurrence<'_>) -> bool {
    place.before.trim_end_matches(['"', '\'']).ends_with('[') && place.string().is_some()
        || place.before.ends_with("${") && place.after.starts_with("}\"")
}

/// The words of the command that runs up to this place, with the lines that it continues.
fn command_before<'a>(place: &Occurrence<'a>) -> Vec<&'a str> {
    let text = &place.document.text;
    let continued =
        (1..place.line()).rev().take_while(|&line| text.line(line).trim_end().ends_with('\\'));
    let first = text.line_start(continued.last().unwrap_or(place.line()));
    let line = &text.as_str()[first..place.span.start as usize];
    let command = line.rsplit(['`', '|', ';', '&']).next().unwrap_or(line);
    let words = command.split(|c: char| c.is_whitespace() || "\"',[]()$@\\*".contains(c));
    words.filter(|word| !word.is_empty() && !matches!(*word, "-" | "#" | ">")).collect()
}

/// Whether it stands on the command line of a well-known tool.
pub fn is_foreign(place: &Occurrence<'_>) -> bool {
    let words = command_before(place);
    let last = words.iter().rposition(|word| OTHER_PROGRAMS.has(paths::file_name(word)));
    last.is_some_and(|at| {
        let handed_over = words[at..].iter().position(|word| HAND_OVERS.has(word));
        handed_over.is_none_or(|from| {
            words[at + from..]
                .iter()
                .all(|it| *it != "--" && (it.starts_with('-') || HAND_OVERS.has(it)))
        })
    })
}

/// "make clean" is a command in a script or between quotes, and English in a sentence.
fn is_command_line(place: &Occurrence<'_>) -> bool {
    let is_sentence =
        place.is_in_prose() || place.document.language.is_some() || place.before.contains("# ");
    let text = &place.document.text.as_str()[..place.span.start as usize];
    let is_fenced =
        || text.lines().filter(|it| it.trim_start().starts_with("```")).count() % 2 == 1;
    let is_quoted =
        ['`', '\''].iter().any(|&it| place.before.contains(it) && place.after.contains(it));
    let is_told = Names("*run* *try* *usage* *use*").has(&place.before.to_lowercase())
        && place.string().is_some();
    !is_sentence
        || is_quoted
        || is_told
        || place.is_in_prose()
            && (place.before.starts_with(['\t', '$'])
                || place.before.starts_with("    ")
                || is_fenced())
}
