//! npm, Jest, Vitest and Node.js configurations.

use super::Fields;
use crate::plan::checkout::{in_copy, inner};
use crate::plan::{Purpose, file_name, folders_above, join, node, upwards};

pub(super) fn npm(fields: &mut Fields) {
    fields.run.kind = "npm".into();
    if let Some(manifest) = fields.path("package-json") {
        fields.run.plan.folder = folders_above(&manifest).next().unwrap_or_default().to_owned();
    }
    use_node(fields);
    let manager = fields.text("package-manager").unwrap_or_default();
    let manager =
        ["pnpm", "yarn", "npm", "bun"].into_iter().find(|it| file_name(&manager).contains(it));
    let (command, scripts) = (fields.raw("command"), fields.list("scripts"));
    let arguments = fields.words("arguments");
    let (checkout, run) = (fields.checkout, &mut fields.run);
    match (command, &scripts[..]) {
        ("run" | "run-script" | "", [script]) => {
            run.run_script(checkout, manager, script, arguments)
        }
        ("run" | "run-script" | "", _) => run.block("must name exactly one script. Correct that."),
        ("test" | "start", _) => run.run_script(checkout, manager, command, arguments),
        ("install" | "ci" | "update" | "uninstall" | "publish" | "link", _) => {
            run.push([manager.unwrap_or("npm"), command]);
            run.block(format!(
                "runs `{command}`, which would change your installed or published packages. Run \
                 that yourself, and take it out of the configuration."
            ));
        }
        _ => {
            let usual = node::package_manager(checkout.snapshot, &run.plan.folder);
            run.push([manager.unwrap_or(usual), command]);
            run.push(arguments);
        }
    }
}

pub(super) fn jest(fields: &mut Fields) {
    start_runner(fields, "jest");
    let config = fields.text("config-file");
    fields.run.push(config.map(|file| format!("--config={file}")));
    fields.run.push(["--watchAll=false"]);
    select(fields, "jest-options", &["--runTestsByPath"]);
}

pub(super) fn vitest(fields: &mut Fields) {
    start_runner(fields, "vitest");
    let config = fields.text("config");
    fields.run.push(["run"]);
    fields.run.push(config.map(|file| format!("--config={file}")));
    select(fields, "vitest-options", &[]);
}

pub(super) fn program(fields: &mut Fields) {
    (fields.run.kind, fields.run.plan.purpose) = ("node".into(), Purpose::Application);
    fields.start_in("working-dir");
    if let Some(node) = fields.text("path-to-node").filter(|node| node != "project") {
        fields.run.use_node(fields.checkout, &node);
    }
    let file = fields.text("path-to-js-file").into_iter().collect();
    let words = [fields.words("node-parameters"), file, fields.words("application-parameters")];
    fields.run.push(["node"]);
    fields.run.push(words.concat());
}

fn use_node(fields: &mut Fields) {
    if let Some(node) = fields.text("node-interpreter").filter(|node| node != "project") {
        fields.run.use_node(fields.checkout, &node);
    }
    if let Some(options) = fields.text("node-options") {
        let earlier = fields.run.plan.env.get("NODE_OPTIONS").map(|it| format!("{it} "));
        fields.run.set("NODE_OPTIONS", earlier.unwrap_or_default() + &options);
    }
}

/// The package may be a wrapper, such as `react-scripts`, which takes the runner's flags.
fn start_runner(fields: &mut Fields, runner: &str) {
    (fields.run.kind, fields.run.plan.purpose) = (runner.into(), Purpose::Tests);
    fields.start_in("working-dir");
    use_node(fields);
    let package = fields.text(&format!("{runner}-package"));
    let package = package.and_then(|package| inner(&fields.project, &package));
    let name = package.as_deref().map_or(runner, file_name).trim_end_matches("-cli");
    let beside = package.as_deref().and_then(|package| {
        let modules = upwards(package).find(|folder| file_name(folder) == "node_modules")?;
        Some(join(modules, &format!(".bin/{name}")))
    });
    let (checkout, run) = (fields.checkout, &mut fields.run);
    let installed = beside.as_deref().filter(|file| checkout.has(file)).map(in_copy);
    let installed = installed.or_else(|| run.installed_program(checkout, name));
    if installed.is_none() {
        run.block(format!("needs `{name}`, which is not in node_modules. Install the packages."));
    }
    run.push([installed.or(beside.as_deref().map(in_copy)).unwrap_or(name.to_owned())]);
    run.push((name != runner).then_some("test"));
}

fn select(fields: &mut Fields, options: &str, before_file: &[&str]) {
    let mut options = fields.words(options);
    options.retain(|it| !["--watch", "--watchAll", "run", "watch"].contains(&it.as_str()));
    let (folder, file) = (fields.text("test-directory"), fields.text("test-file"));
    // Runners join the names of a test and its suites with spaces.
    let names = regex::escape(&fields.list("test-names").join(" "));
    let scope = fields.raw("scope-kind");
    let run = &mut fields.run;
    match scope {
        "" | "ALL" => {}
        "DIRECTORY" => run.push(folder.map(|folder| {
            let path = inner(&run.plan.folder, &folder).unwrap_or(folder);
            let from_here = crate::plan::inside(&run.plan.folder, &path).map(|it| format!("{it}/"));
            from_here.unwrap_or_else(|| in_copy(&path))
        })),
        "TEST_FILE" | "SUITE" | "TEST" => {
            let end = if scope == "TEST" { "$" } else { " " };
            let filter = format!("--testNamePattern=^ ?{}{end}", names.replace(r"\-", "-"));
            run.push((scope != "TEST_FILE").then_some(filter));
            run.push(before_file.iter().copied());
            run.push(file);
        }
        other => run.block(format!(
            "chooses its tests by `{other}`, which Afterpass does not know. Choose them by folder, \
             file or name."
        )),
    }
    run.push(options);
}
