//! `tasks.json`.

use serde_json::{Value, json};

use super::fields::Fields;
use super::{File, Object, for_this_system, lay_over};
use crate::plan::checkout::{Checkout, in_copy, inner};
use crate::plan::configuration::{Configuration, Link};
use crate::plan::jvm::{self, Module};
use crate::plan::{Purpose, shell};
use crate::results::pattern;

pub(super) fn read(checkout: Checkout, file: &File) -> Vec<Configuration> {
    let each = file
        .list("tasks")
        .map(|(line, entry)| Configuration { line: Some(line), ..task(checkout, file, entry) });
    each.collect()
}

fn family(file: &File) -> String {
    format!("tasks of {}", file.workspace)
}

/// A task of an extension's type needs no label.
fn label(entry: &Object) -> String {
    let part = |key| entry.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
    let made = || {
        let what = ["script", "task", "command", "tsconfig"].into_iter().find_map(part);
        let (kind, what) = (part("type").unwrap_or("process"), what.unwrap_or("task"));
        match (kind, part("path")) {
            ("shell" | "process", _) => what.to_owned(),
            ("typescript", _) => format!("tsc: {} - {what}", part("option").unwrap_or("build")),
            (_, Some(path)) => format!("{kind}: {what} - {}", path.trim_end_matches('/')),
            (_, None) => format!("{kind}: {what}"),
        }
    };
    part("label").or(part("taskName")).map_or_else(made, str::to_owned)
}

/// The task that `reference` names: one in the file, or one that an extension would provide.
pub(super) fn link(checkout: Checkout, file: &File, reference: &Value) -> Link {
    let mut tasks = file.list("tasks").map(|(_, entry)| entry);
    let name = match reference {
        Value::Object(wanted) => {
            let is_it = |entry: &&Object| wanted.iter().all(|(key, it)| entry.get(key) == Some(it));
            label(tasks.find(is_it).unwrap_or(wanted))
        }
        name if name == "${defaultBuildTask}" => {
            let is_default = |group: &Value| group["kind"] == "build" && group["isDefault"] == true;
            let default = tasks.find(|entry| entry.get("group").is_some_and(is_default));
            default.map_or("${defaultBuildTask}".to_owned(), label)
        }
        name => name.as_str().map_or_else(|| name.to_string(), str::to_owned),
    };
    let provided =
        pattern!(r"^(npm|tsc|rust|cargo): (?:cargo )?(.+?)(?: - (.+))?$").captures(&name);
    let Some(found) = provided.filter(|_| file.list("tasks").all(|(_, it)| label(it) != name))
    else {
        return Link::to(&family(file), &name, "");
    };
    let (what, place) = (&found[2], found.get(3).map(|place| place.as_str()));
    let entry = match &found[1] {
        "npm" => json!({"type": "npm", "script": what, "path": place, "label": name}),
        "tsc" => json!({"type": "typescript", "option": what, "tsconfig": place, "label": name}),
        _ => json!({"type": "cargo", "command": what, "label": name}),
    };
    Link::Inline(task(checkout, file, &entry.as_object().cloned().unwrap_or_default()).into())
}

fn task(checkout: Checkout, file: &File, entry: &Object) -> Configuration {
    let (mut settings, mut own) = (for_this_system(&file.top), for_this_system(entry));
    let is_whole = own.contains_key("command") || own.contains_key("dependsOn");
    settings.retain(|key, _| match key.as_str() {
        "options" | "type" => true,
        "command" | "args" => !is_whole,
        _ => false,
    });
    // A task that shares the file's command adds to its arguments.
    if let (Some(Value::Array(shared)), Some(Value::Array(more))) =
        (settings.get("args"), own.get_mut("args"))
    {
        more.splice(..0, shared.clone());
    }
    lay_over(&mut settings, own);
    if let Some(Value::Object(options)) = settings.remove("options") {
        lay_over(&mut settings, options);
    }
    let mut fields = Fields::new(checkout, file, &label(entry), settings);
    fields.run.address.family = family(file);
    fields.start_in("cwd");
    fields.read_env();
    let kind = fields.text("type").unwrap_or("process".into());
    fields.run.kind.clone_from(&kind);
    match kind.as_str() {
        "shell" => shell_task(&mut fields),
        "process" | "cppbuild" => {
            let words = [Vec::from_iter(fields.text("command")), fields.words("args")].concat();
            fields.run.push(words);
        }
        "npm" | "bun" => script(&mut fields, &kind),
        "cargo" | "go" | "deno" => {
            let command = fields.words("command");
            let words = [command, fields.words("args")].concat();
            if kind == "cargo" {
                fields.run.run_cargo(checkout, words);
            } else {
                fields.run.push([kind].into_iter().chain(words));
            }
        }
        "gradle" => {
            fields.start_in("projectFolder");
            let folder = fields.run.plan.folder.clone();
            let module = Module { build: jvm::gradle_plan(checkout.snapshot, &folder), folder };
            let words = [module.gradle(), fields.words("script"), fields.words("args")].concat();
            fields.run.use_build(&module);
            fields.run.push(words);
        }
        "typescript" => {
            fields.run.never_ends = fields.take("option") == "watch";
            let project =
                fields.path("tsconfig").map(|file| format!("--project={}", in_copy(&file)));
            installed(&mut fields, "tsc", project);
        }
        "gulp" | "grunt" | "jake" => {
            let name = fields.text("task");
            installed(&mut fields, &kind, name);
        }
        other => {
            fields.run.block_type(other);
            return fields.run;
        }
    }
    let group = fields.take("group");
    let is_test = group == "test" || group["kind"] == "test";
    if is_test {
        fields.run.plan.purpose = Purpose::Tests;
    }
    fields.run.never_ends |= fields.take("isBackground") == true;
    dependencies(&mut fields);
    fields.finish(pattern!(
        r"^(label|taskName|detail|presentation|problemMatcher|runOptions|icon|hide|promptOnClose|shell|statusbar|id|description|project|rootProject|buildFile|workspaceFolder|javaDebug)$"
    ))
}

fn dependencies(fields: &mut Fields) {
    let references = match fields.take("dependsOn") {
        Value::Array(references) => references,
        Value::Null => Vec::new(),
        one => vec![one],
    };
    let links = references.iter().map(|it| link(fields.checkout, fields.file, it)).collect();
    fields.run.is_sequence = fields.take("dependsOrder") == "sequence";
    if fields.run.plan.command.is_empty() && !references.is_empty() {
        (fields.run.kind, fields.run.members) = ("compound".into(), links);
    } else {
        fields.run.before = links;
    }
}

fn script(fields: &mut Fields, kind: &str) {
    fields.start_in("path");
    let Some(script) = fields.text("script") else { return };
    if script == "install" {
        return fields.run.block(
            "runs `install`, which would change your installed packages. Run that yourself, and \
             take it out of the configuration.",
        );
    }
    fields.run.run_script(fields.checkout, (kind == "bun").then_some("bun"), &script, Vec::new());
}

fn installed(fields: &mut Fields, program: &str, argument: Option<String>) {
    let own = fields.run.installed_program(fields.checkout, program);
    fields.run.push([own.unwrap_or(program.to_owned())].into_iter().chain(argument));
}

/// VS Code joins the command and its arguments, and quotes only those with a space.
fn shell_task(fields: &mut Fields) {
    let (command, arguments) = (fields.take("command"), fields.take("args"));
    let arguments = match arguments {
        Value::Array(arguments) => arguments,
        other => Vec::from_iter(Some(other).filter(|it| !it.is_null())),
    };
    let (checkout, folder) = (fields.checkout, fields.run.plan.folder.clone());
    let is_file = |line: &str| {
        let path = inner(&folder, line.trim_start_matches("${workspaceFolder}/"));
        checkout.has(path.as_deref().unwrap_or(line))
    };
    let mut words = Vec::new();
    match &command {
        Value::Null => return,
        Value::Array(parts) => {
            words.extend(parts.iter().filter_map(|it| fields.word("command", it)))
        }
        // It is often a whole line, which must then stay one.
        Value::String(line) if arguments.is_empty() || !is_file(line) => {
            words.push(fields.expand(line))
        }
        other => words.extend(quoted(fields, other)),
    }
    words.extend(arguments.iter().filter_map(|argument| quoted(fields, argument)));
    let settings = fields.take("shell");
    let program = fields.word("shell", &settings["executable"]);
    let program = program.map(|it| fields.run.use_program(fields.checkout, "the shell", &it));
    let flags = settings["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut program: Vec<_> = program.into_iter().chain(flags.map(String::from)).collect();
    if program.first().is_some_and(|first| first.starts_with('-')) {
        program.insert(0, shell::usual(fields.checkout).to_owned());
    }
    fields.run_line(program, &words.join(" "));
}

fn quoted(fields: &mut Fields, argument: &Value) -> Option<String> {
    let word = fields.word("args", argument)?;
    let has_bare_space = !pattern!(r#"^([^ "'\\]|\\.|"[^"]*"|'[^']*'|["'])*$"#).is_match(&word);
    Some(match argument["quoting"].as_str() {
        Some("escape") => pattern!(r#"[ "']"#).replace_all(&word, r"\$0").into_owned(),
        Some("weak") => format!("\"{word}\""),
        Some(_) => shell::quoted(&word),
        None if has_bare_space => shell::quoted(&word),
        None => word,
    })
}
