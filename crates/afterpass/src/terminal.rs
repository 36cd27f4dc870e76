//! This process's streams, folder and environment.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use afterpass_protocol::{Caller, Error, ErrorKind, Result};

use crate::render::Palette;

pub fn caller(directory: Option<&Path>) -> Result<Caller> {
    let directory = directory.unwrap_or(Path::new("."));
    let unusable = |why: &dyn std::fmt::Display| {
        let cause = format!("cannot work in {}: {why}", directory.display());
        Error::new(ErrorKind::Usage, cause, "Name a folder of the repository with -C.")
    };
    let cwd = directory.canonicalize().map_err(|error| unusable(&error))?;
    if !cwd.is_dir() {
        return Err(unusable(&"it is not a folder"));
    }
    if cwd.to_str().is_none() {
        return Err(unusable(&"its path is not UTF-8"));
    }
    // JSON cannot carry other bytes, so such variables are left out. That must not move the state.
    if env::var_os("AFTERPASS_HOME").is_some_and(|home| home.to_str().is_none()) {
        let remedy = "Point it at a folder whose path is.";
        return Err(Error::new(ErrorKind::Configuration, "AFTERPASS_HOME is not UTF-8", remedy));
    }
    let env = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    Ok(Caller { cwd, env: env.collect() })
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write the result", error))
        }
        _ => Ok(()),
    }
}

pub fn tell(text: &str) {
    // If stderr is closed, there is nobody left to tell.
    io::stderr().write_all(inert_in_ci(text.to_owned()).as_bytes()).ok();
}

/// GitHub's runner takes commands from a job's output.
pub fn inert_in_ci(text: String) -> String {
    match env::var_os("GITHUB_ACTIONS") {
        Some(_) => crate::render::no_workflow_commands(&text),
        None => text,
    }
}

/// Whether someone can be asked.
pub fn has_person() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn stdout_palette() -> Palette {
    palette(io::stdout().is_terminal())
}

pub fn stderr_palette() -> Palette {
    palette(io::stderr().is_terminal())
}

fn palette(is_terminal: bool) -> Palette {
    let value = |name| env::var_os(name).filter(|value| !value.is_empty());
    let is_forced = value("CLICOLOR_FORCE").is_some_and(|value| value != "0");
    let is_capable = is_terminal && value("TERM").is_none_or(|term| term != "dumb");
    Palette { colour: value("NO_COLOR").is_none() && (is_forced || is_capable) }
}
