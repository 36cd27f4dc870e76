//! Which program a plan starts, and its version.

use std::collections::BTreeMap;

use super::{Execution, QUESTION_LIMIT};
use crate::environment::is_executable;
use crate::framework::Framework;
use crate::plan::{file_name, upwards};
use crate::results::pattern;
use crate::reuse::site_packages;

/// What a plan's program said of itself.
#[derive(Clone, Default)]
pub(crate) struct Tool {
    /// Stands for the command's first word.
    pub launcher: Vec<String>,
    pub versions: BTreeMap<String, String>,
    pub not_verified: Vec<String>,
}

impl Execution<'_> {
    /// Chooses between a wrapper and the installed tool, and asks for versions. Only well-known
    /// programs are asked: to any other, `--version` could mean anything.
    pub fn tool(&self) -> Tool {
        let Some(program) = self.plan.command.first() else { return Tool::default() };
        let mut tool = Tool { launcher: vec![program.clone()], ..Tool::default() };
        tool.versions.extend(self.framework_version());
        if let Some(wrapper) = self.plan.wrapper {
            let shell = (!is_executable(&self.folder().join(wrapper))).then_some("sh");
            let launcher: Vec<_> = shell.into_iter().chain([wrapper]).map(String::from).collect();
            if let versions @ [_, ..] = &self.versions(program, &launcher)[..] {
                tool.versions.extend(versions.iter().cloned());
                return Tool { launcher, ..tool };
            }
            tool.not_verified.push(format!(
                "`{wrapper} --version` fails, so `{}` uses the `{program}` on PATH, which may be \
                 another version. Make the wrapper work to test with the project's own.",
                self.plan.name
            ));
        }
        let name = file_name(program);
        let mut asked = vec![(name, self.site.expand(program))];
        if ["npm", "npx", "pnpm", "yarn"].contains(&name) {
            asked.push(("node", "node".into()));
        }
        let known = pattern!(
            r"^(black|cargo|eslint|go|gradlew?|java|mvnw?|mypy|node|npm|pnpm|prettier|pyright|pytest|python[\d.]*|ruff|rustfmt|tsc|uv|yarn)$"
        );
        for (name, program) in asked.into_iter().filter(|(name, _)| known.is_match(name)) {
            tool.versions.extend(self.versions(name, &[program]));
        }
        tool
    }

    /// The program's own, and that of the JVM which it runs on.
    fn versions(&self, name: &str, launcher: &[String]) -> Vec<(String, String)> {
        let flag = if name == "go" { "version" } else { "--version" };
        let arguments = [&launcher[1..], &[flag.to_owned()]].concat();
        let limit = QUESTION_LIMIT.min(self.plan.timeout);
        let program = self.environment.find_program(&launcher[0], &self.folder());
        let ask = |program: std::path::PathBuf| {
            self.with_process(&program, &arguments, limit, |process| process.answer())
        };
        let lines = program.and_then(ask).unwrap_or_default();
        let own = pattern!(
            r"(?:^v?|(?:^[a-z]+,?|Gradle|Maven|Python|PyPy|^Version) |version go)(\d+\.\d+[\w.-]*)"
        );
        let java = pattern!(r"^(?:Java version|(?:Launcher )?JVM): +([\w.]+)");
        let find = |name: &str, pattern: &regex::Regex| {
            let version = lines.iter().find_map(|line| pattern.captures(line))?;
            Some((name.to_owned(), version[1].to_owned()))
        };
        find(name, own).into_iter().chain(find("java", java)).collect()
    }

    /// From its package, which is quicker than asking.
    fn framework_version(&self) -> Option<(String, String)> {
        let name = match self.plan.framework(self.site.snapshot)?.framework {
            Framework::Jest => "jest",
            Framework::Vitest => "vitest",
            Framework::Mocha => "mocha",
            Framework::Pytest => {
                let folders = site_packages(&self.environment).into_iter();
                return folders.flat_map(std::fs::read_dir).flatten().flatten().find_map(|entry| {
                    let name = entry.file_name().into_string().ok()?;
                    let version = name.strip_prefix("pytest-")?.strip_suffix(".dist-info")?;
                    Some(("pytest".into(), version.into()))
                });
            }
            _ => return None,
        };
        upwards(&self.plan.folder).find_map(|folder| {
            let package = self.site.root.join(folder).join("node_modules").join(name);
            let manifest = std::fs::read(package.join("package.json")).ok()?;
            let manifest: serde_json::Value = serde_json::from_slice(&manifest).ok()?;
            Some((name.to_owned(), manifest["version"].as_str()?.to_owned()))
        })
    }
}
