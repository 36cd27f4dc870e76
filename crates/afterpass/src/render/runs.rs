//! The text of `runs`.

use afterpass_protocol::{Purpose, RunConfiguration, RunList};

use super::Palette;
use super::escape::{plain, shell_word};

/// The JSON has all of it.
const LONGEST_WORD: usize = 200;

pub fn runs(list: &RunList, palette: Palette) -> String {
    let mut blocks: Vec<String> = list.runs.iter().map(|run| block(run, palette)).collect();
    if list.runs.is_empty() {
        blocks.push(
            "No run configuration was found. Add a [[run]] entry to afterpass.toml.\n".into(),
        );
    }
    let unread = list.not_verified.iter();
    blocks.extend(unread.map(|it| format!("{} {}\n", palette.bad("Not checked:"), plain(it))));
    blocks.extend((!list.runs.is_empty()).then(|| "afterpass verify --run NAME\n".to_owned()));
    blocks.join("\n")
}

fn block(run: &RunConfiguration, palette: Palette) -> String {
    let source = match (&run.source, run.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (file, _) => file.clone().unwrap_or("detected".into()),
    };
    let mut text = palette.strong(plain(&run.name));
    text += &format!("  {}", palette.faint(plain(&format!("{}, {source}", run.kind))));
    if run.default {
        text += &format!("  {}", palette.good("runs by default"));
    }
    if !run.runnable {
        text += &format!("  {}", palette.bad("cannot run"));
    }
    text.push('\n');
    let mut row = |label: &str, value: &str| {
        if !value.is_empty() {
            text += &format!("  {label:<12}  {}\n", plain(value));
        }
    };
    row("Command", &line(&run.command));
    row("Members", &run.members.join(", "));
    row("Folder", if run.folder == "." { "" } else { &run.folder });
    for (label, value) in [("Module", &run.module), ("SDK", &run.sdk), ("Profile", &run.profile)] {
        row(label, &short(value.as_deref().unwrap_or_default()));
    }
    let variables = run.env.iter().map(|(name, value)| format!("{name}={}", word(value)));
    row("Environment", &variables.collect::<Vec<_>>().join(" "));
    row("Env files", &run.env_files.join(", "));
    for step in &run.before {
        let (name, command) = (&step.name, line(&step.command));
        row(
            "Before",
            &if command.starts_with(name) { command } else { format!("{name}: {command}") },
        );
    }
    if run.purpose == Purpose::Application && run.runnable {
        row("Time limit", &format!("{} s, since it may never end", run.timeout_seconds));
    }
    run.not_honoured.iter().for_each(|sentence| row("Not honoured", &short(sentence)));
    text
}

fn line(command: &[String]) -> String {
    command.iter().map(|it| word(it)).collect::<Vec<_>>().join(" ")
}

/// Quoted only where a reader could not tell where it ends.
fn word(text: &str) -> String {
    let mut text = short(text);
    if text.len() > LONGEST_WORD {
        text.replace_range(text.floor_char_boundary(LONGEST_WORD).., "…");
    }
    let is_clear = !text.is_empty() && !text.contains([' ', '"', '\'']);
    if is_clear { text } else { shell_word(&text) }
}

fn short(text: &str) -> String {
    text.replace("${afterpass:copy}", "<copy>").replace("${afterpass:side}", "<side>")
}
