//! Tells a run that lacks a tool or its dependencies from one that fails. Each answer completes
//! "`NAME` did not run: …" and ends with the remedy.

use crate::copy::Site;
use crate::plan::{Plan, Runner, is_workspace_root, node_manifest, upwards};
use crate::results::pattern;

pub(crate) fn program(name: &str) -> String {
    if name.contains('/') {
        format!(
            "`{name}` is not in the shadow copy, which lacks most ignored files. Create it, or \
             name a program that is committed or on PATH."
        )
    } else {
        format!("`{name}` is not on PATH. Install it, or add its folder to PATH.")
    }
}

/// A script whose package has dependencies, none of them installed.
pub(crate) fn node_modules(site: &Site, plan: &Plan) -> Option<String> {
    let tool =
        plan.command.first().filter(|tool| ["npm", "pnpm", "yarn"].contains(&tool.as_str()))?;
    if plan.runner != Runner::Script && !matches!(plan.command.get(1)?.as_str(), "test" | "run") {
        return None;
    }
    let owners = upwards(&plan.folder)
        .filter(|folder| *folder == plan.folder || is_workspace_root(site.snapshot, folder));
    let has_dependencies = owners.map(|folder| node_manifest(site.snapshot, folder)).any(|found| {
        let kinds = ["dependencies", "devDependencies"];
        kinds.iter().any(|kind| found[kind].as_object().is_some_and(|names| !names.is_empty()))
    });
    let is_installed = upwards(&plan.folder).any(|folder| {
        ["node_modules", ".pnp.cjs"].iter().any(|name| site.root.join(folder).join(name).exists())
    });
    let place = if plan.folder.is_empty() { "the repository root" } else { &plan.folder };
    (has_dependencies && !is_installed)
        .then(|| format!("there is no node_modules folder. Run `{tool} install` in {place}."))
}

/// Reads the last lines of a failed command in which no test ran.
pub(crate) fn in_output(exit_code: Option<i32>, lines: &[String]) -> Option<String> {
    let signs = [
        (
            pattern!(r"python[\d.]*: No module named (\S+)"),
            "Install it in the project's virtual environment (.venv), or activate one that has it.",
        ),
        (
            pattern!(
                r"JAVA_HOME (environment variable )?is (not|set to an invalid)|No compiler is provided in this environment|Cannot find a Java installation|rustup could not choose|toolchain '.*' is not installed|linker `.*` not found|toolchain not available|go\.mod requires go >=|^pyenv: (version .* is not installed|\S+ command not found)"
            ),
            "Install that toolchain, or point the environment at it.",
        ),
        (
            pattern!(
                r"^error: (failed to download|failed to get `|no matching package)|(dial tcp|module lookup disabled by)|Could not (resolve (all )?(dependencies|files|artifacts)|transfer artifact)|could not be resolved|Non-resolvable parent POM|^Plugin \[id: .* was not found"
            ),
            "Download the project's dependencies, then try again.",
        ),
    ];
    let tool = pattern!(r"(: not found|: command not found|: No such file or directory)$");
    let tool = (exit_code == Some(127)).then_some((tool, "Install it, or add its folder to PATH."));
    tool.into_iter().chain(signs).find_map(|(sign, remedy)| {
        let line = lines.iter().find(|line| sign.is_match(line))?.trim();
        Some(format!("something is missing ({}). {remedy}", &line[..line.floor_char_boundary(300)]))
    })
}
