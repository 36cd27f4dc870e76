//! pytest, unittest and Python configurations.

use super::Fields;
use crate::plan::checkout::{in_copy, inner};
use crate::plan::python::{INTERPRETER, PYTEST_FLAGS};
use crate::plan::{COPY, Purpose, Runner, folders_above, has, inside, join, python};
use crate::results::pattern;

pub(super) fn program(fields: &mut Fields) {
    (fields.run.kind, fields.run.plan.purpose) = ("python".into(), Purpose::Application);
    let script = fields.text("SCRIPT_NAME").unwrap_or_default();
    let is_module = fields.flag("MODULE_MODE") == Some(true);
    let file = inner("", &script).filter(|_| !is_module && script.starts_with(COPY));
    start(fields, file.as_deref().and_then(|file| folders_above(file).next()));
    if script.is_empty() {
        fields.run.block("names no script or module. Name one.");
    }
    let arguments = fields.words("PARAMETERS");
    fields.run.push(is_module.then_some("-m"));
    fields.run.push([script]);
    fields.run.push(arguments);
}

pub(super) fn tests(fields: &mut Fields) {
    let snapshot = fields.checkout.snapshot;
    let is_pytest = match fields.node.attribute("factoryName").unwrap_or("py.test") {
        "py.test" | "pytest" => true,
        "Unittests" => false,
        "Autodetect" => {
            let plans = python::plans(snapshot, &fields.project, &|_| false);
            plans.iter().all(|plan| plan.runner == Runner::Pytest)
        }
        other => return fields.run.block_type(other),
    };
    fields.run.plan.purpose = Purpose::Tests;
    let (target, kind) = (setting(fields, "target"), setting(fields, "targetType"));
    let target = fields.expand(&target);
    let path = (kind != "PYTHON"
        && kind != "CUSTOM"
        && (target.starts_with(COPY) || target.starts_with('/')))
    .then(|| fields.run.path("", &target));
    let is_folder = |path: &str| path.is_empty() || snapshot.has_folder(path);
    let home = path
        .as_deref()
        .and_then(|it| if is_folder(it) { Some(it) } else { folders_above(it).next() });
    start(fields, home);
    let target = Some(target).filter(|target| kind != "CUSTOM" && !target.is_empty());
    let arguments = setting(fields, "additionalArguments");
    let arguments = fields.split(&arguments);

    if is_pytest {
        (fields.run.kind, fields.run.plan.runner) = ("pytest".into(), Runner::Pytest);
        let (keywords, parameters) = (setting(fields, "keywords"), setting(fields, "parameters"));
        let mut target =
            if kind == "PYTHON" { target.map(|it| node_id(fields, &it)) } else { target };
        if let Some(target) = target.as_mut().filter(|_| !parameters.is_empty()) {
            *target += &format!("[{parameters}]");
        }
        let run = &mut fields.run;
        run.push(["-m", "pytest"].into_iter().chain(PYTEST_FLAGS));
        run.push(["-k", &keywords].into_iter().filter(|_| !keywords.is_empty()));
        run.push(target.into_iter().chain(arguments));
        return;
    }
    (fields.run.kind, fields.run.plan.runner) = ("unittest".into(), Runner::Unittest);
    let files = setting(fields, "pattern");
    let run = &mut fields.run;
    run.push(["-m", "unittest"]);
    let path =
        path.or_else(|| inner(&run.plan.folder, target.as_deref().filter(|_| kind == "PATH")?));
    if let Some(folder) = path.filter(|path| is_folder(path)) {
        run.push(["discover", "-s", &in_copy(&folder)]);
        run.push(["-p", &files].into_iter().filter(|_| !files.is_empty()));
        if has(snapshot, &folder, "__init__.py") && inside(&run.plan.folder, &folder).is_some() {
            run.push(["-t", "."]);
        }
    } else {
        run.push(target);
    }
    run.push(arguments);
}

/// The test runners keep each setting as JSON.
fn setting(fields: &mut Fields, name: &str) -> String {
    let raw = fields.raw(&format!("_new_{name}"));
    let json: Result<Option<String>, _> = serde_json::from_str(raw);
    json.map_or_else(|_| raw.to_owned(), Option::unwrap_or_default)
}

/// `tests/test_a.py::Case::test_b` for `tests.test_a.Case.test_b`.
fn node_id(fields: &mut Fields, dotted: &str) -> String {
    let snapshot = fields.checkout.snapshot;
    let roots =
        [vec![fields.run.plan.folder.clone(), fields.module_folder.clone()], source_roots(fields)]
            .concat();
    let parts: Vec<&str> = dotted.split('.').collect();
    let file = |length: usize| {
        let module = parts[..length].join("/");
        let file = format!("{module}.py");
        let mut places = roots.iter().map(|root| join(root, &file));
        let known = places.find(|path| snapshot.get(path).is_some());
        let mut packages = roots.iter().map(|root| join(root, &module));
        let package = packages.find(|path| length == parts.len() && snapshot.has_folder(path));
        let paths = || snapshot.entries().map(|(path, _)| path);
        let below = || paths().find(|path| path.ends_with(&format!("/{file}"))).map(str::to_owned);
        Some((known.or(package).or_else(below)?, length))
    };
    let Some((file, length)) = (1..=parts.len()).rev().find_map(file) else {
        fields.run.block(format!("runs `{dotted}`, which is in no file here. Correct its target."));
        return dotted.to_owned();
    };
    [&[in_copy(&file).as_str()], &parts[length..]].concat().join("::")
}

/// The folders that the module's file marks as sources.
fn source_roots(fields: &Fields) -> Vec<String> {
    let file = format!("{}.iml", fields.run.plan.module.as_deref().unwrap_or_default());
    let read = |folder: &str| fields.checkout.read(&join(folder, &file)).ok();
    let text = read(&join(&fields.project, ".idea")).or_else(|| read(&fields.module_folder));
    let text = text.unwrap_or_default();
    let marked =
        pattern!(r#"<sourceFolder url="file://\$MODULE_DIR\$([^"]*)""#).captures_iter(&text);
    marked.filter_map(|found| inner(&fields.module_folder, &format!(".{}", &found[1]))).collect()
}

/// Sets the working folder, which is `home` by default, and begins the command.
fn start(fields: &mut Fields, home: Option<&str>) {
    if !fields.start_in("WORKING_DIRECTORY")
        && let Some(home) = home
    {
        fields.run.plan.folder = home.to_owned();
    }
    let (path, name) = (fields.raw("SDK_HOME"), fields.raw("SDK_NAME"));
    let python = match fields.flag("IS_MODULE_SDK") {
        Some(true) => INTERPRETER.to_owned(),
        _ if !path.is_empty() => {
            let path = fields.expand(path);
            fields.run.use_program(fields.checkout, "the interpreter", &path)
        }
        _ if !name.is_empty() => fields.run.use_named_python(fields.checkout, name),
        _ => INTERPRETER.to_owned(),
    };
    let options = fields.words("INTERPRETER_OPTIONS");
    fields.run.push([python].into_iter().chain(options));

    let mut roots = Vec::new();
    if fields.flag("ADD_CONTENT_ROOTS") == Some(true) {
        roots.push(fields.module_folder.clone());
    }
    if fields.flag("ADD_SOURCE_ROOTS") == Some(true) {
        roots.extend(source_roots(fields));
    }
    if !roots.is_empty() {
        let inherited = fields.checkout.environment.get("PYTHONPATH");
        let own = fields.run.plan.env.get("PYTHONPATH").cloned();
        let own = own.or(inherited.map(|paths| fields.checkout.relocate(paths)));
        let paths: Vec<_> = roots.iter().map(|root| in_copy(root)).chain(own).collect();
        fields.run.set("PYTHONPATH", paths.join(":"));
    }
}
