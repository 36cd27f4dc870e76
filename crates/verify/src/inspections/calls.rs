//! How a project's own scripts, hooks and CI files call a tool. They are read, never run.

use afterpass_workspace::Snapshot;
use globset::GlobBuilder;

use crate::plan::{file_name, has, inside, join, node_manifest, text};
use crate::results::pattern;

const SCRIPTS: &[&str] = &[
    ".circleci/config.yml",
    ".gitlab-ci.yml",
    ".lefthook.yml",
    ".lintstagedrc",
    ".lintstagedrc.json",
    "GNUmakefile",
    "Justfile",
    "Makefile",
    "Taskfile.yml",
    "justfile",
    "lefthook.yml",
    "noxfile.py",
    "tox.ini",
];
/// Every file in these is a script.
const SCRIPT_FOLDERS: [&str; 4] = [".github/workflows", ".ci", ".husky", "ci"];

pub(super) struct Call {
    arguments: Vec<String>,
    /// The files, folders and globs among them. Without any, it may be given every file.
    pub targets: Vec<String>,
}

/// The words of every command in the scripts of `folder`.
pub(super) fn commands(snapshot: &Snapshot, folder: &str) -> Vec<Vec<String>> {
    let is_script = |path: &&str| {
        SCRIPTS.contains(path)
            || SCRIPT_FOLDERS.iter().any(|scripts| inside(scripts, path).is_some())
            || pattern!(r"^scripts/(lint|format|fmt|check)[^/]*$").is_match(path)
    };
    let files = snapshot.entries().filter_map(|(path, _)| inside(folder, path)).filter(is_script);
    let mut scripts: Vec<String> = files.map(|name| text(snapshot, folder, name)).collect();
    let manifest = node_manifest(snapshot, folder);
    let of_npm = manifest["scripts"].as_object().into_iter().flat_map(|it| it.values());
    scripts.extend(of_npm.filter_map(|script| Some(script.as_str()?.to_owned())));
    scripts.push(manifest["lint-staged"].to_string().replace('"', "\n"));
    // Of these strings, only a command has an option or a path after its first word.
    let tasks = text(snapshot, folder, "pyproject.toml");
    let tasks =
        pattern!(r#"(?m)^(?:[^#"'\n]*?)["']([a-z]+ (?:check|format|[-./]|src)[^"'\n]*)["']"#)
            .captures_iter(&tasks);
    scripts.extend(tasks.map(|found| found[1].to_owned()));
    let hooks = text(snapshot, folder, ".pre-commit-config.yaml");
    let hooks = pattern!(r"(?m)#.*$").replace_all(&hooks, "");
    for hook in pattern!(r"\bid:").split(&hooks).skip(1) {
        let part =
            |part: &regex::Regex| part.captures(hook).map(|it| it[1].replace(['\n', ','], " "));
        let command = part(pattern!(r"\bentry:(.*)")).or_else(|| part(pattern!(r"^(.*)")));
        let arguments = part(pattern!(r"\bargs:\s*(\[[^\]]*\]|(?:\s*- .*)+)")).unwrap_or_default();
        let command = command.unwrap_or_default();
        let command = if command.trim() == "ruff" { "ruff check" } else { &command };
        scripts.push(format!("{command} {}", arguments.replace("- ", " ")));
    }

    let is_no_call =
        pattern!(r"^\s*(#|-?\s*name:|@?echo |\.PHONY)|\b(install|add) |^[\w-]+:[\w\s-]*$");
    let mut commands = Vec::new();
    for script in scripts {
        let script = pattern!(r"\\\r?\n").replace_all(&script, " ");
        let parts =
            pattern!(r"&&|[\n;|]| #.*").split(&script).filter(|it| !is_no_call.is_match(it));
        commands.extend(parts.map(|command| {
            let words = command.split_whitespace().map(|it| it.rsplit("run(").next().unwrap_or(it));
            let words = words.map(|word| word.trim_matches(['"', '\'', ',', '[', ']', '@', ')']));
            words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
        }));
    }
    commands
}

/// Each of `names` is a program, or a program and its subcommand.
pub(super) fn of(
    commands: &[Vec<String>],
    names: &[&str],
    snapshot: &Snapshot,
    folder: &str,
) -> Vec<Call> {
    let arguments = |words: &Vec<String>| {
        let words: Vec<&String> = words.iter().filter(|word| !word.starts_with('+')).collect();
        names.iter().find_map(|name| {
            let is_it = |run: &[&String]| run.iter().map(|it| file_name(it)).eq(name.split(' '));
            let length = name.split(' ').count();
            let rest = &words[words.windows(length).position(is_it)? + length..];
            Some(rest.iter().map(|&word| word.clone()).collect::<Vec<_>>())
        })
    };
    let call = |arguments: Vec<String>| {
        let takes_a_path =
            pattern!(r"^-(c$|-[\w-]*(config|ignore-pat|exclude|plugin|dir|location)[\w-]*$)");
        let before = [""].into_iter().chain(arguments.iter().map(String::as_str));
        let free =
            arguments.iter().zip(before).filter(|(_, before)| !takes_a_path.is_match(before));
        let mut targets: Vec<String> = (free.filter(|(word, _)| !word.starts_with('-')))
            .map(|(word, _)| word.trim_start_matches("./").trim_end_matches('/').to_owned())
            .filter(|it| {
                let is_glob = it.contains('*') && !it.starts_with('!');
                is_glob || has(snapshot, folder, it) || snapshot.has_folder(&join(folder, it))
            })
            .collect();
        // A variable may name anything.
        if arguments.iter().any(|word| matches!(&**word, "." | "./") || word.contains('$')) {
            targets.clear();
        }
        Call { arguments, targets }
    };
    commands.iter().filter_map(arguments).map(call).collect()
}

/// `path` is relative to the calls' folder.
pub(super) fn cover(calls: &[Call], path: &str) -> bool {
    let names = |target: &String| {
        let glob = || GlobBuilder::new(target).literal_separator(true).build().ok();
        target == path
            || inside(target, path).is_some()
            || target.contains('*') && glob().is_some_and(|it| it.compile_matcher().is_match(path))
    };
    calls.is_empty() || calls.iter().any(|it| it.targets.is_empty() || it.targets.iter().any(names))
}

/// The options that change what a tool finds, from the first call that has any: those that match
/// `flags`, and those that match `valued`, with their values.
pub(super) fn options(calls: &[Call], flags: &regex::Regex, valued: &regex::Regex) -> Vec<String> {
    let mut each = calls.iter().map(|call| {
        let (mut options, mut words) = (Vec::new(), call.arguments.iter());
        while let Some(word) = words.next() {
            let (name, value) =
                word.split_once('=').map_or((&**word, None), |it| (it.0, Some(it.1)));
            if valued.is_match(name) {
                let value = value.or_else(|| words.next().map(String::as_str));
                let value =
                    value.filter(|it| !it.contains('$')).map(|it| it.trim_matches(['"', '\'']));
                options
                    .extend(value.into_iter().flat_map(|value| [name, value]).map(str::to_owned));
            } else if flags.is_match(word) {
                options.push(word.clone());
            }
        }
        options
    });
    each.find(|options| !options.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calls(name: &str, script: &str) -> Vec<Call> {
        let files = [(name, script), ("src/a.py", ""), ("tests/b.py", "")];
        let files = files.map(|(path, text)| (path.to_owned(), Some(Vec::from(text))));
        let snapshot = Snapshot::default().with_files(files);
        of(&commands(&snapshot, ""), &["black"], &snapshot, "")
    }

    #[test]
    fn calls_are_found_with_their_options() {
        for (name, script) in [
            ("Makefile", "\u{feff}fmt:\r\n\t@.venv/bin/black -S \\\r\n\t  -l 100 . # all\r\n"),
            ("package.json", r#"{"scripts": {"a": "b && black --check -S -l 100"}}"#),
            ("noxfile.py", r#"    session.run("black", "-S", "-l", "100")"#),
            ("pyproject.toml", "[tool.poe.tasks]\nfmt = \"black -S -l 100 .\""),
            (".github/workflows/a.yml", "  - name: black\n    run: python -m black -S -l=100"),
            (".pre-commit-config.yaml", "- id: black\n  args: [-S,'-l', '100']\n- id: b"),
            (".pre-commit-config.yaml", "- id: black\n  args:\n    - -S\n    - -l=100\n"),
        ] {
            let calls = calls(name, script);
            assert_eq!(
                options(&calls, pattern!("^-S$"), pattern!("^-l$")),
                ["-S", "-l", "100"],
                "{script}"
            );
        }
    }

    #[test]
    fn a_mention_is_no_call() {
        for (name, script) in [
            ("Makefile", "# black .\nall: black\n\tpip install black\n\trm -r .black"),
            ("pyproject.toml", "dev = [\"black\", \"black >= 24\"]\ndescription = \"black box\""),
            (".pre-commit-config.yaml", "# - id: black\n- id: other"),
        ] {
            assert!(calls(name, script).is_empty(), "{script}");
        }
    }

    #[test]
    fn a_call_covers_what_it_names() {
        let covered =
            |script| ["src/a.py", "tests/b.py"].map(|it| cover(&calls("Makefile", script), it));
        assert_eq!(covered("\tblack ./src/ --exclude tests"), [true, false]);
        assert_eq!(covered("\tblack 'tests/**/*.{py,pyi}'"), [false, true]);
        assert_eq!(covered("\tblack src $(MORE)"), [true, true]);
    }
}
