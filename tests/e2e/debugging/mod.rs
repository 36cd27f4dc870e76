//! `debug` and `trace`, with real debuggers.

mod faults;
mod go;
mod jvm;
mod node;
mod python;
mod rust;
mod sessions;

use std::path::PathBuf;

use serde_json::Value;

use crate::sandbox::{Output, Sandbox};

impl Sandbox {
    /// In the environment that has debugpy, if there is one.
    fn debugs(&self, arguments: &[&str]) -> Output {
        let mut command = self.command("--no-daemon");
        let home = on_path("debugpy").and_then(|it| Some(it.parent()?.parent()?.to_owned()));
        Output::of(command.args(arguments).envs(home.map(|it| ("VIRTUAL_ENV", it))))
    }
}

impl Output {
    /// Whole lines, one after the other.
    #[track_caller]
    fn shows(self, lines: &[&str]) -> Self {
        self.prints(&format!("\n{}\n", lines.join("\n")))
    }
}

fn on_path(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|it| it.join(program)).find(|it| it.is_file())
}

#[track_caller]
fn value_of<'a>(variables: &'a Value, name: &str) -> &'a str {
    let found = variables.as_array().unwrap().iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {variables:#}"))["value"].as_str().unwrap()
}
