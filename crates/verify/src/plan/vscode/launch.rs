//! `launch.json`. Each program runs without its debugger.

use serde_json::Value;

use super::fields::Fields;
use super::{File, Object, for_this_system, tasks};
use crate::plan::checkout::{Checkout, in_copy, inner};
use crate::plan::configuration::{Configuration, Link};
use crate::plan::jvm::{Module, classes};
use crate::plan::python::INTERPRETER;
use crate::plan::{Purpose, file_name, folders_above, has, join, shell};
use crate::results::pattern;

pub(super) fn read(checkout: Checkout, file: &File, tasks: &File) -> Vec<Configuration> {
    let entries = file.list("configurations").chain(file.list("compounds"));
    let each = entries.map(|(line, entry)| Configuration {
        line: Some(line),
        ..configuration(checkout, file, tasks, entry)
    });
    each.collect()
}

fn configuration(checkout: Checkout, file: &File, tasks: &File, entry: &Object) -> Configuration {
    let name = entry
        .get("name")
        .and_then(Value::as_str)
        .filter(|it| !it.trim().is_empty())
        .unwrap_or("launch");
    let mut fields = Fields::new(checkout, file, name, for_this_system(entry));
    fields.run.address.family.clone_from(&file.path);
    let task = Some(fields.take("preLaunchTask")).filter(|task| !task.is_null() && task != "");
    fields.run.before.extend(task.map(|task| tasks::link(checkout, tasks, &task)));
    let kind = fields.text("type").unwrap_or_default();
    let read = match kind.trim_start_matches("pwa-") {
        _ if fields.take("request") == "attach" => {
            fields.run.kind = kind;
            fields
                .run
                .block("attaches to a running program, and starts none. Choose one that launches.");
            return fields.run;
        }
        "" if entry.contains_key("configurations") => compound,
        "node" | "node2" => node,
        "node-terminal" => terminal,
        "python" | "debugpy" => python,
        "go" => go,
        "java" => java,
        "lldb" | "lldb-dap" | "cppdbg" | "gdb" => native,
        _ => {
            fields.run.block_type(&kind);
            return fields.run;
        }
    };
    let is_python = ["python", "debugpy"].contains(&kind.as_str());
    let mut files = match fields.take("envFile") {
        Value::Array(files) => files,
        one => vec![one],
    };
    // The Python extension reads this one unasked.
    if is_python && files == [Value::Null] && checkout.read(&join(&file.workspace, ".env")).is_ok()
    {
        files = vec![".env".into()];
    }
    for path in files {
        if let Some(path) = fields.word("envFile", &path).filter(|path| !path.is_empty()) {
            fields.run.load_env_file(checkout, &file.workspace, &path, is_python || kind == "go");
        }
    }
    fields.read_env();
    (fields.run.kind, fields.run.plan.purpose) = (kind, Purpose::Application);
    read(&mut fields);
    fields.finish(pattern!(
        r"(?x) (?i:sourcemap|console|^show|^trace|^log|^dlv|^stop|debugadapter|^mi) | ^(name | presentation | skipFiles
        | outFiles | smartStep | disableOptimisticBPs | justMyCode | purpose | jinja | django | subProcess
        | redirectOutput | autoAttachChildProcesses | port | protocol | restart | timeout | outputCapture
        | serverReadyAction | terminal | sourceLanguages | setupCommands | shortenCommandLine | stepFilters
        | autoStartBrowser | apiVersion | noDebug | killBehavior | hideSystemGoroutines )$"
    ))
}

fn compound(fields: &mut Fields) {
    (fields.run.kind, fields.run.plan.purpose) = ("compound".into(), Purpose::Task);
    for member in fields.take("configurations").as_array().into_iter().flatten() {
        let name = member.as_str().or(member["name"].as_str()).unwrap_or_default();
        fields.run.members.push(Link::to(&fields.file.path, name, ""));
    }
}

fn node(fields: &mut Fields) {
    let checkout = fields.checkout;
    fields.start_in("cwd");
    if let Some(version) = fields.text("runtimeVersion") {
        fields.run.use_node_version(checkout, &version);
    }
    let runtime = fields.text("runtimeExecutable").unwrap_or("node".into());
    if runtime.contains('/') && file_name(&runtime) == "node" {
        fields.run.use_node(checkout, &runtime);
    }
    let runtime = fields.run.installed_program(checkout, &runtime).unwrap_or(runtime);
    let (options, program) = (fields.words("runtimeArgs"), fields.text("program"));
    if runtime == "node" && options.is_empty() && program.is_none() {
        return;
    }
    fields.run.push([runtime].into_iter().chain(options).chain(program));
    arguments(fields);
}

/// A string goes to a shell as it is.
fn arguments(fields: &mut Fields) {
    let line = fields.unread.get("args").and_then(Value::as_str);
    if line.is_some_and(|line| pattern!(r"[|<>*`]|\$[^{]").is_match(line)) {
        let start: Vec<_> =
            fields.run.plan.command.drain(..).map(|it| shell::quoted(&it)).collect();
        let line = format!("{} {}", start.join(" "), fields.text("args").unwrap_or_default());
        return fields.run_line(Vec::new(), &line);
    }
    let words = fields.words("args");
    fields.run.push(words);
}

fn terminal(fields: &mut Fields) {
    fields.start_in("cwd");
    if let Some(line) = fields.text("command") {
        fields.run_line(Vec::new(), &line);
    }
}

fn python(fields: &mut Fields) {
    fields.start_in("cwd");
    let python = fields.text("python").or_else(|| fields.text("pythonPath"));
    let python = python.filter(|python| python != INTERPRETER).map(|python| {
        let own = inner(&fields.file.workspace, &python).filter(|_| python.contains('/'));
        let python = own.map_or(python, |own| in_copy(&own));
        fields.run.use_program(fields.checkout, "the interpreter", &python)
    });
    let options = fields.words("pythonArgs");
    let targets = [("module", Some("-m")), ("code", Some("-c")), ("program", None)];
    let target = targets.into_iter().find_map(|(key, flag)| Some((flag, fields.text(key)?)));
    let Some((flag, target)) = target else { return };
    fields.run.push([python.unwrap_or(INTERPRETER.into())].into_iter().chain(options));
    fields.run.push(flag);
    fields.run.push([target]);
    arguments(fields);
}

fn go(fields: &mut Fields) {
    let mode = fields.text("mode").unwrap_or("auto".into());
    let program = fields.path("program").unwrap_or(fields.file.workspace.clone());
    let is_file = program.ends_with(".go") || mode == "exec";
    let folder = folders_above(&program).next().filter(|_| is_file).unwrap_or(&program);
    let package = folder.trim_end_matches("...").trim_end_matches('/');
    if !fields.start_in("cwd") {
        fields.run.plan.folder = package.to_owned();
    }
    let (flags, arguments) = (fields.words("buildFlags"), fields.words("args"));
    let run = &mut fields.run;
    match mode.as_str() {
        "test" | "auto" if mode == "test" || program.ends_with("_test.go") => {
            let packages = if package == folder { "." } else { "./..." };
            run.run_go_tests(package, packages, flags, arguments);
        }
        "auto" | "debug" => {
            let source = if is_file { in_copy(&program) } else { ".".into() };
            run.run_go_program(package, vec![source], flags, arguments);
        }
        "exec" => run.push([in_copy(&program)].into_iter().chain(arguments)),
        other => {
            run.block(format!("has the mode `{other}`, which starts no program. Choose another."))
        }
    }
}

fn java(fields: &mut Fields) {
    let (checkout, snapshot) = (fields.checkout, fields.checkout.snapshot);
    fields.start_in("cwd");
    if let Some(java) = fields.text("javaExec") {
        fields.run.use_jdk(checkout, java.trim_end_matches("/bin/java"));
    }
    let Some(main) = fields.text("mainClass") else { return };
    let file = inner(&fields.file.workspace, &main).filter(|file| file.ends_with(".java"));
    let declared = file.and_then(|file| classes::declared_in(snapshot, &file).into_iter().next());
    let class = declared.unwrap_or_else(|| file_name(&main).to_owned());
    fields.run.plan.module = fields.text("projectName");
    let name = fields.run.plan.module.clone().unwrap_or_default();
    let Some(module) = Module::find(snapshot, &fields.file.workspace, &name, &class) else {
        return fields.run.block_for_module(&name);
    };
    let with_tests = classes::files_of(snapshot, &class).into_iter().any(classes::is_test);
    let words = [fields.words("vmArgs"), vec![class], fields.words("args")].concat();
    fields.run.run_main(checkout, &module, with_tests, words);
}

/// What Cargo builds is run through Cargo, since the copy's target folder is elsewhere.
fn native(fields: &mut Fields) {
    let workspace = fields.file.workspace.clone();
    fields.start_in("cwd");
    for variable in fields.take("environment").as_array().into_iter().flatten() {
        let value = fields.word("environment", &variable["value"]).unwrap_or_default();
        variable["name"].as_str().inspect(|name| fields.run.set(name, value));
    }
    let cargo = fields.take("cargo");
    let build = cargo.as_array().or(cargo["args"].as_array()).into_iter().flatten();
    let mut words: Vec<_> = build.filter_map(|word| fields.word("cargo", word)).collect();
    if words.is_empty() {
        let Some(program) = fields.text("program") else { return };
        let built = pattern!(r"target/(debug|release)/(examples/)?([\w-]+)$").captures(&program);
        let Some(built) = built.filter(|_| has(fields.checkout.snapshot, &workspace, "Cargo.toml"))
        else {
            fields.run.push([program]);
            return arguments(fields);
        };
        let kind = if built.get(2).is_some() { "--example" } else { "--bin" };
        words = ["run", kind, &built[3]].map(String::from).to_vec();
        words.extend((&built[1] == "release").then(|| "--release".to_owned()));
    }
    fields.take("program");
    words.retain(|word| word != "--no-run");
    if let Some(command) = words.iter_mut().take(2).find(|word| *word == "build") {
        *command = "run".into();
    }
    let home = fields.word("cargo", &cargo["cwd"]).map(|it| fields.run.path(&workspace, &it));
    let home = home.unwrap_or(workspace);
    if home != fields.run.plan.folder && !words.iter().any(|it| it.starts_with("--manifest-path")) {
        let at = words.iter().position(|word| word == "--").unwrap_or(words.len());
        words.insert(at, format!("--manifest-path={}", in_copy(&join(&home, "Cargo.toml"))));
    }
    let arguments = fields.words("args");
    let is_open = arguments.is_empty() || words.iter().any(|word| word == "--");
    words.extend((!is_open).then(|| "--".to_owned()).into_iter().chain(arguments));
    fields.run.run_cargo(fields.checkout, words);
}
