//! Which test framework a command ends in, and how to hand that framework further arguments.

use afterpass_workspace::Snapshot;

use crate::plan::{Plan, file_name, node_manifest};
use crate::results::pattern;

/// How far one package script may call another.
const DEEPEST_SCRIPT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framework {
    Cargo,
    Go,
    Pytest,
    Unittest,
    Jest,
    Vitest,
    Mocha,
    NodeTest,
    Maven,
    Gradle,
}

#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    pub framework: Framework,
    /// The framework's own arguments, also those that a package script gives it.
    pub arguments: Vec<String>,
    /// Whether a package script starts it, so that further arguments come last.
    pub is_scripted: bool,
    command: Vec<String>,
    /// Where in `command` further arguments go.
    opening: usize,
    /// How many `--` must come before them, for npm to pass them on.
    dashes: usize,
}

impl Plan {
    pub fn framework(&self, snapshot: &Snapshot) -> Option<Invocation> {
        Invocation::of(&self.command, &node_manifest(snapshot, &self.folder)["scripts"], 0)
    }
}

impl Invocation {
    fn of(command: &[String], scripts: &serde_json::Value, depth: usize) -> Option<Self> {
        let Some((framework, start)) = named_in(command) else {
            return Self::in_script(command, scripts, depth);
        };
        let arguments = command[start..].to_vec();
        let opening = match framework {
            // These take their own flags only before packages and files.
            Framework::Go | Framework::NodeTest => start,
            _ => start + arguments.iter().position(|word| word == "--").unwrap_or(arguments.len()),
        };
        let is_exec = file_name(&command[0]) == "npm" && !command[..start].contains(&"--".into());
        let command = command.to_vec();
        (!is_exec).then_some(Self {
            framework,
            arguments,
            is_scripted: false,
            command,
            opening,
            dashes: 0,
        })
    }

    /// Arguments reach only the last command of a script.
    fn in_script(command: &[String], scripts: &serde_json::Value, depth: usize) -> Option<Self> {
        let (manager, rest) = command.split_first()?;
        let manager = file_name(manager);
        if !["npm", "pnpm", "yarn"].contains(&manager) || depth == DEEPEST_SCRIPT {
            return None;
        }
        let is_run = rest.first().is_some_and(|word| word == "run" || word == "run-script");
        let (name, given) = rest[usize::from(is_run)..].split_first()?;
        let leaves_package =
            |word: &String| pattern!(r"^(-w|--workspaces?|--prefix)").is_match(word);
        if given.iter().take_while(|word| *word != "--").any(leaves_package) {
            return None;
        }
        let last = scripts[name].as_str()?.rsplit("&&").next()?;
        if last.contains(['|', ';', '>', '&']) {
            return None;
        }
        let inner = Self::of(&shlex::split(last)?, scripts, depth + 1)?;
        let needs_dashes = manager == "npm" && !given.contains(&"--".into());
        let given = given.iter().filter(|word| *word != "--").cloned();
        Some(Self {
            arguments: inner.arguments.into_iter().chain(given).collect(),
            is_scripted: true,
            command: command.to_vec(),
            opening: command.len(),
            dashes: inner.dashes + usize::from(needs_dashes),
            ..inner
        })
    }

    /// The whole command, with `further` among the framework's arguments.
    pub fn with(&self, further: &[impl AsRef<str>]) -> Vec<String> {
        let dashes = std::iter::repeat_n("--", self.dashes);
        let further = dashes.chain(further.iter().map(AsRef::as_ref)).map(str::to_owned);
        let mut command = self.command.clone();
        command.splice(self.opening..self.opening, further);
        command
    }

    /// Whether it is given one of `flags`, alone or as `FLAG=value`.
    pub fn has(&self, flags: &[&str]) -> bool {
        self.arguments.iter().any(|word| flags.contains(&word.split('=').next().unwrap_or(word)))
    }
}

/// The framework, and where its arguments start. Only launchers may stand before it.
fn named_in(command: &[String]) -> Option<(Framework, usize)> {
    let launcher = pattern!(
        r"^(-.*|\+.*|\w+=.*|env|cross-env|npx|npm|pnpm|yarn|exec|uv|poetry|pdm|pipenv|run|coverage|c8|nyc|node|tsx|sh|bash|py(thon|py)[\d.]*)$"
    );
    for (at, word) in command.iter().enumerate() {
        let rest = &command[at + 1..];
        let before = at.checked_sub(1).map(|before| command[before].as_str());
        // After `npm run`, a word names a script.
        if before == Some("run") && ["npm", "pnpm", "yarn"].contains(&file_name(&command[0])) {
            return None;
        }
        let subcommand = rest.iter().position(|word| !word.starts_with(['+', '-']));
        let after_test = subcommand.filter(|&it| rest[it] == "test").map(|it| at + it + 2);
        let name = pattern!(r"\.[cm]?js$").replace(file_name(word), "");
        let framework = match &*name {
            "cargo" => return Some((Framework::Cargo, after_test?)),
            "go" => return Some((Framework::Go, after_test?)),
            "pytest" | "py.test" => Framework::Pytest,
            "unittest" if before == Some("-m") => Framework::Unittest,
            "jest" => Framework::Jest,
            "vitest" => Framework::Vitest,
            "mocha" | "_mocha" => Framework::Mocha,
            "--test" if at > 0 => Framework::NodeTest,
            "mvn" | "mvnw" => Framework::Maven,
            "gradle" | "gradlew" => Framework::Gradle,
            "-c" => return None,
            _ if launcher.is_match(&name) || launcher.is_match(word) => continue,
            _ if before.is_some_and(|flag| flag.starts_with('-') && flag != "-m") => continue,
            _ => return None,
        };
        return Some((framework, at + 1));
    }
    None
}

#[cfg(test)]
mod tests {
    use super::{Framework::*, *};

    #[test]
    fn further_arguments_reach_the_framework() {
        let scripts = serde_json::json!({
            "test": "tsc && cross-env A=1 vitest run", "outer": "npm test", "piped": "jest | cat",
            "jest": "echo no",
        });
        let cases = [
            ("uv run python3 -m pytest -q", Some((Pytest, "uv run python3 -m pytest -q X"))),
            ("cargo +nightly test -- a", Some((Cargo, "cargo +nightly test X -- a"))),
            ("go test ./...", Some((Go, "go test X ./..."))),
            ("sh ./mvnw verify", Some((Maven, "sh ./mvnw verify X"))),
            ("node --import tsx --test a", Some((NodeTest, "node --import tsx --test X a"))),
            ("npm run test", Some((Vitest, "npm run test -- X"))),
            ("npm run outer", Some((Vitest, "npm run outer -- -- X"))),
            ("pnpm test", Some((Vitest, "pnpm test X"))),
            ("npm run piped", None),
            ("npm run jest", None),
            ("npm test --workspaces", None),
            ("sh -c pytest", None),
            ("make pytest", None),
            ("cargo build", None),
        ];
        for (command, expected) in cases {
            let found = Invocation::of(&shlex::split(command).unwrap(), &scripts, 0);
            let found = found.map(|it| (it.framework, it.with(&["X"]).join(" ")));
            assert_eq!(found, expected.map(|(it, with)| (it, with.to_owned())), "{command}");
        }
    }
}
