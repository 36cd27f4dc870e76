//! The commands that run tests, linters and type checkers, wherever a file spells them.

use afterpass_index::{Document, paths};
use afterpass_syntax::Names;

use super::Setting;
use super::formats::Format;

/// The keys whose values are commands.
const COMMAND_KEYS: Names = Names("run *script scripts command commands cmd cmds entry tasks");
/// The keys whose values are added to a test command.
const OPTION_KEYS: Names = Names("addopts pytestaddopts *testargs *testflags *testopts goflags");
const TEST_RUNNERS: Names =
    Names("pytest py.test unittest tox nox jest vitest mocha ava karma gotestsum ginkgo");
const LINTERS: Names = Names(
    "ruff flake8 pylint mypy pyright eslint tsc biome golangci-lint staticcheck ktlint detekt",
);
/// They run tests if one of these tasks is named.
const DRIVERS: Names = Names(
    "go cargo mvn mvnw gradle gradlew npm yarn pnpm bun deno make just task playwright node \
     manage.py",
);
const TEST_TASKS: Names = Names("test test:* test-* test_* tests *:test *Test nextest --test");
const JVM_TASKS: Names = Names("verify install package check build");
const LINT_TASKS: Names = Names("lint lint:* vet clippy typecheck type-check check-types");
/// After these, the name of a tool is only a word.
const NOT_RUNNING: Names = Names(
    "echo printf install add i ci pip* which command rm cd mkdir grep cat cp mv --with --group --extra -e",
);
const SUCCEEDS: Names = Names("true : echo printf");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Tests,
    Lints,
    /// Arguments that every run of the tests gets.
    Options,
    Other,
}

#[derive(Debug, Clone)]
pub struct Command {
    pub purpose: Purpose,
    pub tool: String,
    pub arguments: Vec<String>,
    /// The target, script or job that holds it.
    pub owner: String,
    pub line: u32,
    /// What keeps its failure from counting, and on which line.
    pub pardon: Option<(String, u32)>,
}

impl Command {
    pub fn text(&self) -> String {
        format!("{} {}", self.tool, self.arguments.join(" ")).trim().to_owned()
    }
}

pub fn find(document: &Document, format: Format, settings: &[Setting]) -> Vec<Command> {
    let mut commands = match format {
        Format::Script => in_script(document),
        _ => in_settings(settings),
    };
    for setting in settings.iter().filter(|it| OPTION_KEYS.has(it.key())) {
        let arguments = words(&setting.value);
        match commands
            .last_mut()
            .filter(|it| it.purpose == Purpose::Options && it.owner == setting.key())
        {
            Some(earlier) => earlier.arguments.extend(arguments),
            None => commands.push(Command {
                purpose: Purpose::Options,
                tool: if setting.key().contains("go") { "go" } else { "pytest" }.to_owned(),
                arguments,
                owner: setting.key().to_owned(),
                line: setting.line,
                pardon: None,
            }),
        }
    }
    commands
}

fn in_script(document: &Document) -> Vec<Command> {
    let name = paths::file_name(&document.path);
    let has_targets = Names("*akefile *.mk *ustfile").has(name);
    let is_code = matches!(name, "noxfile.py" | "Jenkinsfile");
    let (mut commands, mut owner, mut pending) = (Vec::new(), String::new(), None::<(String, u32)>);
    let mut unchecked = None;
    for (line, number) in document.text.as_str().lines().zip(1..) {
        let (earlier, start) = pending.take().unwrap_or((String::new(), number));
        if let Some(open) = line.trim_end().strip_suffix('\\') {
            pending = Some((format!("{earlier}{open} "), start));
            continue;
        }
        let mut line = earlier + line;
        if has_targets && !line.starts_with([' ', '\t']) {
            let Some((target, needs)) = line
                .split_once(':')
                .filter(|(_, rest)| !rest.starts_with('=') && !line.starts_with(['.', '#']))
            else {
                continue;
            };
            owner = target.trim().to_owned();
            let needed = needs.split('#').next().unwrap_or_default().split_whitespace();
            commands.extend(
                needed
                    .flat_map(|it| in_line(&format!("make {it}"), &owner, start))
                    .filter(|it| it.purpose != Purpose::Other),
            );
            continue;
        } else if name == "maven.config" {
            line = format!("mvn verify {line}");
        } else if name == "Jenkinsfile" {
            line = line.replace(['\'', '"', '(', ')'], " ");
        } else if is_code {
            line = line.replace([',', '(', ')', '.'], " ");
        }
        match line.trim() {
            "set +e" => unchecked = Some(("set +e".to_owned(), number)),
            text if text.starts_with("set -e") || text.contains("$?") => {
                // The script looks at the status itself.
                let is_looked_at = |it: &&mut Command| it.pardon == unchecked;
                commands.iter_mut().filter(is_looked_at).for_each(|it| it.pardon = None);
                unchecked = None;
            }
            _ => {}
        }
        let found = in_line(&line, &owner, start).into_iter();
        commands.extend(
            found.map(|it| Command { pardon: it.pardon.clone().or(unchecked.clone()), ..it }),
        );
    }
    commands
}

fn in_settings(settings: &[Setting]) -> Vec<Command> {
    let is_pardon = |it: &&Setting| match it.key() {
        "continueonerror" | "allowfailure" | "ignoreerror" | "softfail" => it.is_on(),
        "if" | "condition" | "enabled" => it.is_off(),
        "when" => matches!(it.value.as_str(), "manual" | "never"),
        _ => false,
    };
    let pardons: Vec<&Setting> = settings.iter().filter(is_pardon).collect();
    let is_command = |it: &&Setting| {
        it.path.iter().rev().take(2).any(|key| COMMAND_KEYS.has(key))
            && !matches!(it.key(), "name" | "desc" | "description")
    };
    let (mut commands, mut pending) = (Vec::new(), None::<(String, u32)>);
    for setting in settings.iter().filter(is_command) {
        let (earlier, start) = pending.take().unwrap_or((String::new(), setting.line));
        if let Some(open) = setting.value.strip_suffix('\\') {
            pending = Some((format!("{earlier}{open} "), start));
            continue;
        }
        let pardon = pardons
            .iter()
            .find(|it| it.blocks.last().is_some_and(|block| setting.blocks.contains(block)));
        let pardon = pardon.map(|it| (it.key().to_owned(), it.line));
        let found =
            in_line(&(earlier + &setting.value), &setting.path.join("."), start).into_iter();
        commands
            .extend(found.map(|it| Command { pardon: it.pardon.clone().or(pardon.clone()), ..it }));
    }
    commands
}

fn in_line(line: &str, owner: &str, number: u32) -> Vec<Command> {
    let line = line.trim_start().trim_start_matches('@');
    let is_ignored = line.starts_with('-') && !line.starts_with("--");
    let words = words(line.trim_start_matches(['-', '@', ' ']));
    let is_operator = |word: &String| matches!(word.as_str(), "&&" | "||" | ";" | "|");
    let parts: Vec<&[String]> = words.split_inclusive(is_operator).collect();
    let command = |(place, part): (usize, &&[String])| {
        let part = part.split(is_operator).next()?;
        let rescue = parts[place..].windows(2).find_map(|pair| {
            let (operator, next) = (pair[0].last()?.as_str(), pair[1]);
            let is_exit = next.len() > 1 && next[0] == "exit" && next[1] == "0";
            let fails_later =
                words.iter().any(|it| it == "exit" || it == "false" || it.contains("$?"))
                    && !is_exit;
            let succeeds =
                operator == "||" && SUCCEEDS.has(&next[0]) || operator == ";" && next[0] == "true";
            (!fails_later && (succeeds || is_exit && matches!(operator, "||" | ";")))
                .then(|| format!("{operator} {}", next[0]))
        });
        let (purpose, at) = classify(part);
        Some(Command {
            purpose,
            tool: program(part.get(at)?),
            arguments: part[at + 1..].to_vec(),
            owner: owner.to_owned(),
            line: number,
            pardon: rescue
                .or(is_ignored.then(|| "the dash in front of it".to_owned()))
                .map(|how| (how, number)),
        })
    };
    parts.iter().enumerate().filter_map(command).collect()
}

/// `./gradlew`, `$(GO)` and `${PYTEST}` name tools too.
fn program(word: &str) -> String {
    let name = paths::file_name(word.trim_matches(['$', '(', ')', '{', '}'])).to_lowercase();
    name.trim_end_matches(".bat")
        .trim_end_matches(".cmd")
        .replace("gradlew", "gradle")
        .replace("mvnw", "mvn")
}

/// What a command is for, and where its tool stands behind any wrappers.
fn classify(words: &[String]) -> (Purpose, usize) {
    for (at, word) in words.iter().enumerate().take_while(|(_, word)| !NOT_RUNNING.has(word)) {
        let tool = program(word);
        let tasks = words[at + 1..].iter().take_while(|it| *it != "-x");
        let has = |names: Names| {
            tasks
                .clone()
                .take(if Names("mvn gradle").has(&tool) { usize::MAX } else { 4 })
                .any(|it| names.has(it))
        };
        let is_installing =
            words.get(at + 1).is_some_and(|it| Names("add install i --version").has(it))
                && tool != "mvn";
        if is_installing {
            break;
        } else if TEST_RUNNERS.has(&tool)
            || DRIVERS.has(&tool) && has(TEST_TASKS)
            || Names("mvn gradle").has(&tool) && has(JVM_TASKS)
        {
            return (Purpose::Tests, at);
        } else if LINTERS.has(&tool) && !has(Names("format --fix --write"))
            || DRIVERS.has(&tool) && has(LINT_TASKS)
        {
            return (Purpose::Lints, at);
        }
    }
    (Purpose::Other, 0)
}

/// A shell's words and operators. Unlike a shell, it takes unbalanced quotes and templates.
fn words(line: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let (mut quote, mut depth) = (None, 0);
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            _ if quote == Some(character) => quote = None,
            _ if quote.is_some() => word.push(character),
            '"' | '\'' => quote = Some(character),
            '#' if word.is_empty() => break,
            '(' | '{' if depth > 0 || word.ends_with('$') => {
                depth += 1;
                word.push(character);
            }
            _ if depth > 0 => {
                depth -= usize::from(matches!(character, ')' | '}'));
                word.push(character);
            }
            '&' if word.ends_with('>') => word.push(character),
            '&' | '|' | ';' | ' ' | '\t' | '(' | ')' | '{' | '}' => {
                words.extend(Some(std::mem::take(&mut word)).filter(|it| !it.is_empty()));
                if matches!(character, '&' | '|' | ';') {
                    words.push(
                        std::iter::once(character)
                            .chain(characters.next_if_eq(&character))
                            .collect(),
                    );
                }
            }
            _ => word.push(character),
        }
    }
    words.extend(Some(word).filter(|it| !it.is_empty()));
    words
}
