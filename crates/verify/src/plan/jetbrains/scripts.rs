//! Cargo and Shell Script configurations, which hold a command line.

use super::Fields;
use crate::plan::checkout::{in_copy, inner};
use crate::plan::{file_name, folders_above, shell};

pub(super) fn cargo(fields: &mut Fields) {
    fields.start_in("workingDirectory");
    let mut words = fields.words("command");
    if words.is_empty() {
        return;
    }
    let command = usize::from(words[0].starts_with('+'));
    let profile =
        fields.text("buildProfileId").filter(|it| !["dev", "test"].contains(&it.as_str()));
    let has_profile = words.iter().any(|it| it == "--release" || it.starts_with("--profile"));
    let profile = profile.filter(|_| !has_profile).map(|name| ["--profile".to_owned(), name]);
    let features = (fields.flag("allFeatures") == Some(true)).then(|| "--all-features".to_owned());
    let features = features.filter(|flag| !words.contains(flag));
    let at = words.len().min(command + 1);
    words.splice(at..at, profile.into_iter().flatten().chain(features));
    let channel = fields.raw("channel").to_lowercase();
    if !matches!(channel.as_str(), "" | "default") && command == 0 {
        words.insert(0, format!("+{channel}"));
    }
    if let level @ ("SHORT" | "FULL") = fields.raw("backtrace") {
        fields.run.plan.env.entry("RUST_BACKTRACE".into()).or_insert(level.to_lowercase());
    }
    fields.run.run_cargo(fields.checkout, words);
}

pub(super) fn shell(fields: &mut Fields) {
    fields.run.kind = "shell".into();
    let checkout = fields.checkout;
    let has_folder = fields.start_in("SCRIPT_WORKING_DIRECTORY");
    let [line, file, options, program, program_options] =
        ["SCRIPT_TEXT", "SCRIPT_PATH", "SCRIPT_OPTIONS", "INTERPRETER_PATH", "INTERPRETER_OPTIONS"]
            .map(|key| fields.raw(key));
    if !fields.flag("EXECUTE_SCRIPT_FILE").unwrap_or(!file.is_empty()) {
        // The IDE gives such a line to the user's shell, whatever the interpreter.
        if !line.trim().is_empty() {
            let line = fields.expand(line);
            fields.run.push(shell::command(checkout, Vec::new(), &line));
        }
        return;
    }
    let file = fields.expand(file);
    let own = inner(&fields.project, &file);
    if let Some(folder) =
        own.as_deref().and_then(|it| folders_above(it).next()).filter(|_| !has_folder)
    {
        fields.run.plan.folder = folder.to_owned();
    }
    let mut program = fields.expand(program);
    // Systems keep their shells in different folders.
    let is_elsewhere =
        checkout.environment.find_program(file_name(&program), "/".as_ref()).is_some();
    if program.ends_with("sh") && !checkout.has(&program) && is_elsewhere {
        program = file_name(&program).to_owned();
    }
    let mut words = Vec::new();
    if !program.is_empty() {
        words.push(fields.run.use_program(checkout, "the interpreter", &program));
    } else if !own
        .as_ref()
        .and_then(|file| checkout.read(file).ok())
        .is_some_and(|it| it.starts_with("#!"))
    {
        words.push(shell::usual(checkout).to_owned());
    }
    words.extend(fields.split(program_options));
    words.push(own.map_or(file, |file| in_copy(&file)));
    if fields.flag("EXECUTE_IN_TERMINAL") == Some(true)
        && options.contains(['$', '*', '|', '>', '&', ';'])
    {
        let start: Vec<_> = words.iter().map(|word| shell::quoted(word)).collect();
        let line = format!("{} {}", start.join(" "), fields.expand(options));
        return fields.run.push(shell::command(checkout, Vec::new(), &line));
    }
    words.extend(fields.split(options));
    fields.run.push(words);
}
