//! Run configurations: how they are listed, chosen and run.

mod builds;
mod damaged;
mod jetbrains;
mod names;
mod samples;
mod vscode;

use afterpass_protocol::{ChangeSpec, RunConfiguration, RunList, VerificationStatus};
use afterpass_verify::{Verdict, list_runs};
use afterpass_workspace::{Config, Repository};

use crate::project::Project;

impl Project {
    fn list(&self) -> RunList {
        let repository = Repository::discover(&self.caller).unwrap();
        let change = repository.change(&ChangeSpec::Base { revision: "HEAD".into() }).unwrap();
        let config = Config::load(&change.head, &[]).unwrap();
        list_runs(&self.caller, repository.root(), &change, &config)
    }

    #[track_caller]
    fn choosing(&mut self, names: &[&str], status: VerificationStatus) -> Verdict {
        self.only = names.iter().map(|&name| name.to_owned()).collect();
        self.expect(status)
    }

    /// Writes `.run/NAME.run.xml`. `kind` is the type, perhaps with further attributes.
    fn jetbrains(&self, name: &str, kind: &str, body: &str) {
        let kind =
            kind.split_once(' ').map_or(format!("'{kind}'"), |(it, more)| format!("'{it}' {more}"));
        let text = format!(
            "<component name='ProjectRunConfigurationManager'>\n\
             <configuration default='false' name='{name}' type={kind}>{body}</configuration>\n\
             </component>"
        );
        self.write(&[(&format!(".run/{name}.run.xml"), &text)]);
    }
}

fn options(settings: &[(&str, &str)]) -> String {
    let escaped = |text: &str| text.replace('&', "&amp;").replace('\'', "&apos;");
    let each = settings
        .iter()
        .map(|(name, it)| format!("<option name='{name}' value='{}'/>", escaped(it)));
    each.collect()
}

#[track_caller]
fn named<'a>(list: &'a RunList, name: &str) -> &'a RunConfiguration {
    list.runs.iter().find(|run| run.name == name).unwrap_or_else(|| panic!("{name} in {list:#?}"))
}

/// As `FOLDER$ VARIABLES COMMAND`, with `@` for the copy and `%` for the folder beside it.
fn summary(run: &RunConfiguration) -> String {
    let variables = run.env.iter().map(|(name, value)| format!("{name}={value}"));
    let quoted =
        |word: &String| if word.contains(' ') { format!("[{word}]") } else { word.clone() };
    let words: Vec<_> = variables.chain(run.command.iter().map(quoted)).collect();
    let line = format!("{}$ {}", run.folder, words.join(" "));
    line.trim_end().replace("${afterpass:copy}", "@").replace("${afterpass:side}", "%")
}

#[track_caller]
fn assert_runs(list: &RunList, name: &str, expected: &str) {
    let run = named(list, name);
    assert_eq!(summary(run), expected);
    assert!(run.runnable, "{run:#?}");
}

#[track_caller]
fn assert_blocked(list: &RunList, name: &str, words: &str) {
    let run = named(list, name);
    assert!(!run.runnable && run.not_honoured[0].contains(words), "{words:?} in {run:#?}");
}

#[track_caller]
fn assert_notes(list: &RunList, name: &str, words: &str) {
    let run = named(list, name);
    assert!(run.not_honoured.iter().any(|it| it.contains(words)), "{words:?} in {run:#?}");
}

/// Each run's name, and how many of its tests passed.
fn passed(verdict: &Verdict) -> Vec<(&str, u32)> {
    let runs = verdict.verification.verdict_runs();
    runs.map(|run| (run.name.as_str(), run.tests.map_or(0, |tests| tests.passed))).collect()
}
